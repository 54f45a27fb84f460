//! Checks a change before it is written: its files' syntax, and the caller's own check.

use std::collections::BTreeMap;
use std::convert::Infallible;

use crate::change::BeforeAfter;
use crate::fs::parallel;
use crate::text::quote::{cut, quote_path};
use crate::workspace::history::record::{Contents, FileHeader, Record};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::options::Syntax;
use crate::workspace::refusals::about;
use crate::{Error, LineEndings, Reason, Result, syntax};

/// Bytes of a check's message that a refusal keeps.
const CHECK_BYTES: usize = 3000;
/// Fewer files are not worth a thread, and more threads would hold too many syntax trees at once.
const FILES_PER_THREAD: usize = 8;
const MOST_PARSERS: usize = 4;

impl WorkspaceInner {
    /// The warnings about files that do not parse, or their refusal.
    pub(super) fn check_syntax<'r>(&self, record: &'r Record) -> Result<Vec<String>> {
        let is_checked =
            |(file, _): &(&FileHeader, _)| self.syntax != Syntax::Off && syntax::is_known(file.path());
        let (files, encodings) = (Vec::from_iter(record.files().filter(is_checked)), &self.encodings);
        let check = |(file, contents): (&'r FileHeader, &Option<Contents>)| {
            let [from, Some(path)] = file.paths() else { return None };
            let is_restored = from.is_none() && record.header.undoes.is_some();
            let BeforeAfter { before, after } =
                encodings.texts(path, &contents.as_ref()?.bytes).filter(|_| !is_restored)?;
            Some((path, before.is_empty(), syntax::broken(path, &before, &after)?))
        };
        let share = FILES_PER_THREAD.max(files.len().div_ceil(MOST_PARSERS));
        let Ok(broken) = parallel::each(&files, share, |&file| Ok::<_, Infallible>(check(file)));
        let broken = broken.into_iter().flatten();
        // An undo restores what was there, and must always be possible.
        let refuses = self.syntax == Syntax::Refuse && record.header.undoes.is_none();
        let (refused, warned): (Vec<_>, Vec<_>) =
            broken.partition(|(path, ..)| refuses && !syntax::only_warns(path));
        let refusal = |(path, is_new, how)| {
            let not = if is_new { "not" } else { "no longer" };
            about(
                Reason::CheckFailed,
                path,
                format_args!("would {not} parse {how}. Send the change so that it leaves the file valid."),
            )
        };
        Error::if_any(refused.into_iter().map(refusal).collect())?;
        let warning = |(path, is_new, how)| format!("{} {} {how}.", quote_path(path), syntax::fails(is_new));
        Ok(warned.into_iter().map(warning).collect())
    }

    /// Warnings about files that gain a kind of line ending, which a diff does not show.
    pub(super) fn changed_endings(&self, record: &Record) -> Vec<String> {
        let kinds = |bytes: &[u8]| {
            let crlfs = memchr::memmem::find_iter(bytes, b"\r\n").count();
            [
                if crlfs == 0 { bytes.contains(&b'\n') } else { bytecount::count(bytes, b'\n') > crlfs },
                crlfs > 0,
            ]
        };
        let is_asked = self.line_endings == LineEndings::Document && record.header.undoes.is_none();
        let files = record.files().filter(|(file, _)| is_asked && !file.keeps_bytes());
        let warning = |(file, contents): (&FileHeader, &Option<Contents>)| {
            let BeforeAfter { before, after } = &contents.as_ref()?.bytes;
            let now = match [kinds(before), kinds(after)] {
                [[true, false] | [false, true], [true, true]] => "both LF and CRLF",
                [[true, false], [false, true]] => "CRLF",
                [[false, true], [true, false]] => "LF",
                _ => return None,
            };
            Some(format!("{} now has {now} line endings, as they were sent.", quote_path(file.path())))
        };
        files.filter_map(warning).collect()
    }

    /// The check sees paths, not files: a move is one path that loses its text, and one that gains it.
    pub(super) fn run_check(&self, record: &Record) -> Result<()> {
        let Some(check) = &self.check else { return Ok(()) };
        let mut paths: BTreeMap<&str, BeforeAfter<Option<&[u8]>>> = BTreeMap::new();
        for (file, contents) in record.files() {
            let ([from, to], Some(Contents { bytes, .. })) = (file.paths(), contents) else { continue };
            from.into_iter().for_each(|path| paths.entry(path).or_default().before = Some(&bytes.before));
            to.into_iter().for_each(|path| paths.entry(path).or_default().after = Some(&bytes.after));
        }
        let objection = |(path, sides): (&str, BeforeAfter<Option<&[u8]>>)| {
            let text =
                |bytes| self.encodings.text(path, bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes));
            let message =
                (check.0)(path, sides.before.map(text).as_deref(), sides.after.map(text).as_deref())?;
            Some(about(
                Reason::CheckFailed,
                path,
                format_args!("failed the check: {}", cut(&message, CHECK_BYTES)),
            ))
        };
        let changed = paths.into_iter().filter(|(_, sides)| sides.before != sides.after);
        Error::if_any(changed.filter_map(objection).collect())
    }
}
