//! Keeps a SQLite database with its log, which holds the latest commits until the database is closed.

use super::Transaction;
use crate::Result;
use crate::fs::tree::FileKind;
use crate::text::quote::quote_path;
use crate::workspace::paths::resolve::probe;
use crate::workspace::refusals::refused;

const HEADER: &[u8] = b"SQLite format 3\0";
/// The suffixes of a database's sidecar files.
const ENDINGS: [&str; 3] = ["-wal", "-shm", "-journal"];

impl Transaction<'_> {
    /// Refuses to move or delete some of a database's files and not the others.
    pub(super) fn expect_whole_databases(&self) -> Result<()> {
        let files = &self.inner.files;
        let is_file = |path: &str| probe(path, &|path| files.kind(path)).map(|kind| kind == FileKind::File);
        let sidecars = |database: &str| -> Result<Vec<_>> {
            let existing = |(file, ending): (String, _)| Ok(is_file(&file)?.then_some((file, ending)));
            ENDINGS
                .map(|ending| existing((format!("{database}{ending}"), ending)))
                .into_iter()
                .filter_map(Result::transpose)
                .collect()
        };
        let destination = |path: &str| {
            let entry = self.entries.iter().find(|entry| entry.from.as_deref() == Some(path));
            entry.map_or_else(|| Some(path.to_owned()), |entry| entry.to.clone())
        };
        for entry in self.entries.iter().filter(|entry| entry.from != entry.to) {
            let arrival = entry.to.as_deref().filter(|_| entry.now().bytes.starts_with(HEADER));
            let mut logs = arrival.map(sidecars).transpose()?.into_iter().flatten().map(|(file, _)| file);
            if let Some(stale) = logs.find(|file| destination(file).as_ref() == Some(file)) {
                let rest = format!(
                    "would be next to {}, which SQLite would take as its log and write into it. Delete that first, or choose another name.",
                    quote_path(&stale)
                );
                return Err(refused(entry.path(), rest));
            }
            let Some(path) = entry.from.as_deref() else { continue };
            let database = match ENDINGS.iter().find_map(|ending| path.strip_suffix(ending)) {
                _ if entry.original.bytes.starts_with(HEADER) => path,
                // One that is too large to read may well be a database.
                Some(name)
                    if is_file(name)?
                        && files.read_to_compare(name)?.is_none_or(|file| file.bytes.starts_with(HEADER)) =>
                {
                    name
                }
                _ => continue,
            };
            let (sidecars, goal) = (sidecars(database)?, destination(database));
            if sidecars
                .iter()
                .any(|(file, ending)| destination(file) != goal.clone().map(|goal| goal + ending))
            {
                let names: Vec<_> = sidecars.iter().map(|(file, _)| quote_path(file)).collect();
                return Err(refused(
                    path,
                    format_args!(
                        "is part of a SQLite database that is open or was not closed: {} loses data without {}. \
                         Leave these files alone until it is closed, or move or delete them all in one change.",
                        quote_path(database),
                        names.join(" and ")
                    ),
                ));
            }
        }
        Ok(())
    }
}
