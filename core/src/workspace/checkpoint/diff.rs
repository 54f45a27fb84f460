//! The differences as a diff with hunks.

use super::differences::Differences;
use super::requests::{CheckpointDiff, DiffSince};
use super::state::File;
use crate::Result;
use crate::text::hash::hex;
use crate::workspace::file_diff::FileDiff;
use crate::workspace::git_diff::{REGULAR, git_mode};
use crate::workspace::inner::WorkspaceInner;

/// A file before and after, with none where there is no file.
pub(super) type Versions<'d> = [Option<&'d File>; 2];

impl Differences {
    /// Each file that differs. A link is never edited: what was there was deleted, and what is there created.
    pub(super) fn files(&self) -> impl Iterator<Item = (&str, Versions<'_>)> {
        self.paths.iter().flat_map(|(path, [then, later])| {
            let parts = match [then.file(), later.file()] {
                [Some(then), Some(later)] if then.is_link || later.is_link => {
                    vec![[Some(then), None], [None, Some(later)]]
                }
                [None, None] => Vec::new(),
                versions => vec![versions],
            };
            parts.into_iter().map(move |versions| (&**path, versions))
        })
    }
}

impl WorkspaceInner {
    pub(crate) fn diff_since(&self, request: &DiffSince) -> Result<CheckpointDiff> {
        let differences = self.differences(&*self.lock()?, request)?;
        let mut files: Vec<_> = differences
            .files()
            .map(|(path, versions)| self.file_diff_of(&differences, path, versions))
            .collect();
        let Differences { skipped, warnings, .. } = differences;
        Ok(CheckpointDiff { diff: FileDiff::add_hunks(&mut files), files, skipped, warnings })
    }

    pub(super) fn file_diff_of(
        &self,
        differences: &Differences,
        path: &str,
        versions: Versions<'_>,
    ) -> FileDiff {
        let texts = versions.map(|file| file.map(|file| self.shown(path, differences.bytes(file))));
        let [old_sha256, new_sha256] = versions.map(|file| file.map(|file| hex(&file.hash)));
        let is_text = old_sha256 != new_sha256 && texts.iter().flatten().all(Option::is_some);
        let texts = texts.map(|text| text.flatten().filter(|_| is_text).map(Into::into));
        let files = [versions[0].or(versions[1]), versions[1].or(versions[0])]
            .map(|file| file.map(|file| (file.mode(), file.is_link)).unwrap_or_default());
        let [old_mode, new_mode] = match files.map(|(mode, is_link)| git_mode(mode, is_link)) {
            // git knows only whether a file may be run.
            [old, new] if old == new && files[0] != files[1] => {
                files.map(|(mode, _)| format!("10{:04o}", mode.unwrap_or_default()))
            }
            modes => modes.map(str::to_owned),
        }
        .map(|mode| Some(mode).filter(|mode| mode != REGULAR));
        FileDiff {
            old_sha256,
            new_sha256,
            old_mode,
            new_mode,
            ..FileDiff::new(versions.map(|file| file.map(|_| path)), texts)
        }
    }
}
