//! A whole change as `git diff` writes it.

use std::borrow::Cow;
use std::fmt::Write;

use super::record::{Contents, FileHeader, Record, Side};
use crate::DiffOptions;
use crate::change::BeforeAfter;
use crate::change::text_diff::by_lines;
use crate::change::unified::{between_files, file_name};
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
        let name = |side: &str, path: &str| file_name(side, path).trim_end_matches('\t').to_owned();
        let (from, to) = (old_path.unwrap_or(file.path()), file.path());
        let mut diff = format!("diff --git {} {}\n", name("a/", from), name("b/", to));
        let [mode, new_mode] = [file.mode, file.new_mode.or(file.mode)].map(|mode| match mode {
            _ if file.is_link => "120000",
            Some(mode) if mode & 0o100 != 0 => "100755",
            _ => "100644",
        });
        diff.extend((mode != new_mode).then(|| format!("old mode {mode}\nnew mode {new_mode}\n")));
        let _ = match paths {
            [None, _] => writeln!(diff, "new file mode {mode}"),
            [_, None] => writeln!(diff, "deleted file mode {mode}"),
            _ if from != to => writeln!(diff, "rename from {}\nrename to {}", name("", from), name("", to)),
            _ => Ok(()),
        };
        let Some(Contents { bytes: BeforeAfter { before, after }, exact }) = contents else { return diff };
        let context = DiffOptions::default().context;
        diff + &match (self.shown(from, before), exact) {
            (Some(old), Some(exact)) if matches!(old, Cow::Borrowed(text) if text.len() == before.len()) => {
                between_files(&old, exact, paths, context)
            }
            (old, _) => match old.zip(self.shown(to, after)) {
                Some((old, new)) => between_files(&old, &by_lines(&old, &new), paths, context),
                None => format!("Binary files {} and {} differ\n", name("a/", from), name("b/", to)),
            },
        }
    }

    /// The text, in UTF-8 with its BOM, so that the diff applies to the file.
    fn shown<'a>(&self, path: &str, bytes: &'a [u8]) -> Option<Cow<'a, str>> {
        let codec = self.encodings.codec(path, bytes);
        match codec.is_utf8() && !codec.is_binary(bytes) {
            true => simdutf8::basic::from_utf8(bytes).ok().map(Cow::Borrowed),
            false => codec.decode(bytes).ok(),
        }
    }
}
