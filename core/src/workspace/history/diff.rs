//! A whole change as `git diff` writes it.

use std::borrow::Cow;

use super::record::{Contents, FileHeader, Record, Side};
use crate::DiffOptions;
use crate::change::BeforeAfter;
use crate::change::text_diff::by_lines;
use crate::change::unified::between_files;
use crate::workspace::git_diff::{binary_files, git_header};
use crate::workspace::inner::WorkspaceInner;

impl WorkspaceInner {
    /// Whether this workspace may show a file of a change. Its author may have had other `deny` globs.
    pub(crate) fn shows(&self, file: &FileHeader) -> bool {
        !file.paths().into_iter().flatten().any(|path| self.policy.denies(path, false))
    }

    pub(crate) fn diff(&self, record: &Record) -> String {
        let files = record.files().filter(|(file, _)| self.shows(file));
        files.map(|(file, contents)| self.diff_file(file, self.shown_contents(file, contents))).collect()
    }

    /// The contents of a file whose bytes change, unless they are a secret.
    pub(crate) fn shown_contents<'c>(
        &self,
        file: &FileHeader,
        contents: &'c Option<Contents>,
    ) -> Option<&'c Contents> {
        let is_secret = |contents: &Contents| {
            Side::BOTH.into_iter().any(|side| self.is_secret(file.path(), &contents.bytes[side]))
        };
        contents.as_ref().filter(|contents| !file.keeps_bytes() && !is_secret(contents))
    }

    fn diff_file(&self, file: &FileHeader, contents: Option<&Contents>) -> String {
        let paths @ [old_path, new_path] = file.paths();
        if old_path == new_path && contents.is_none() && file.new_mode.is_none() {
            return String::new();
        }
        let (from, to) = (old_path.unwrap_or(file.path()), file.path());
        let diff = git_header(paths, file.git_modes());
        let Some(Contents { bytes: BeforeAfter { before, after }, exact }) = contents else { return diff };
        let context = DiffOptions::default().context;
        diff + &match (self.shown(from, before), exact) {
            (Some(old), Some(exact)) if matches!(old, Cow::Borrowed(text) if text.len() == before.len()) => {
                between_files(&old, exact, paths, context)
            }
            (old, _) => match old.zip(self.shown(to, after)) {
                Some((old, new)) => between_files(&old, &by_lines(&old, &new), paths, context),
                None => binary_files(from, to),
            },
        }
    }

    /// The text, in UTF-8 with its BOM, so that the diff applies to the file.
    pub(crate) fn shown<'a>(&self, path: &str, bytes: &'a [u8]) -> Option<Cow<'a, str>> {
        let codec = self.encodings.codec(path, bytes);
        match codec.is_utf8() && !codec.is_binary(bytes) {
            true => simdutf8::basic::from_utf8(bytes).ok().map(Cow::Borrowed),
            false => codec.decode(bytes).ok(),
        }
    }
}
