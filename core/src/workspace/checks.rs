//! Looks at a change before it is written: its files' syntax, and the caller's own check.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::options::Syntax;
use super::record::Record;
use super::refusals::about;
use super::rules::Rules;
use crate::text::quote::{cut, quote_path};
use crate::{Error, Reason, Result, syntax};

/// Bytes of a check's message that a refusal keeps.
const CHECK_BYTES: usize = 3000;

impl Rules {
    /// The warnings about files that no longer parse, or their refusal.
    pub(super) fn check_syntax(&self, record: &Record) -> Result<Vec<String>> {
        let files = record.header.files.iter().zip(&record.contents).filter(|_| self.syntax != Syntax::Off);
        let broken = files.filter_map(|(file, contents)| {
            let [Some(_), Some(path)] = file.paths() else { return None };
            let bytes = &contents.as_ref().filter(|_| syntax::is_known(path))?.bytes;
            let [old, new] = bytes.each_ref().map(|bytes| self.encodings.text(path, bytes).ok());
            Some((path, syntax::broken(path, &old?, &new?)?))
        });
        // An undo brings back what was there, and must stay possible.
        if self.syntax == Syntax::Refuse && record.header.undoes.is_none() {
            let refusal = |(path, how)| {
                about(
                    Reason::CheckFailed,
                    path,
                    format_args!(
                        "would no longer parse {how}. Send the change so that it leaves the file valid."
                    ),
                )
            };
            return Error::if_any(broken.map(refusal).collect()).map(|()| Vec::new());
        }
        Ok(broken.map(|(path, how)| format!("{} no longer parses {how}.", quote_path(path))).collect())
    }

    /// The check sees paths, not files: a move is one path that loses its text, and one that gains it.
    pub(super) fn run_check(&self, record: &Record) -> Result<()> {
        let Some(check) = &self.check else { return Ok(()) };
        let mut paths: BTreeMap<&str, [Option<&[u8]>; 2]> = BTreeMap::new();
        for (file, contents) in record.header.files.iter().zip(&record.contents) {
            for (side, path) in file.paths().into_iter().enumerate() {
                if let Some((path, contents)) = path.zip(contents.as_ref()) {
                    paths.entry(path).or_default()[side] = Some(&contents.bytes[side]);
                }
            }
        }
        let objection = |(path, sides): (&str, [Option<&[u8]>; 2])| {
            let text =
                |bytes| self.encodings.text(path, bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes));
            let [old, new]: [Option<Cow<'_, str>>; 2] = sides.map(|bytes| bytes.map(text));
            let message = (check.0)(path, old.as_deref(), new.as_deref())?;
            Some(about(
                Reason::CheckFailed,
                path,
                format_args!("failed the check: {}", cut(&message, CHECK_BYTES)),
            ))
        };
        Error::if_any(paths.into_iter().filter(|(_, [old, new])| old != new).filter_map(objection).collect())
    }
}
