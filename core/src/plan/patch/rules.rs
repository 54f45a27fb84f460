//! What is known of a file's hunks beyond their own lines.

use super::blocks::Layout;
use super::choices::{Chooser, Numbers};
use super::document::Document;
use crate::LineEndings;
use crate::dialect::{PatchFormat, PatchHunk};
use crate::plan::refuse::Source;

#[derive(Clone, Copy)]
pub(crate) struct HunkRules<'a> {
    pub(crate) format: PatchFormat,
    pub(crate) line_endings: LineEndings,
    pub(crate) layout: Layout,
    pub(crate) numbers: Numbers,
    /// Whether this is the very text that the hunks were written for.
    pub(crate) is_as_seen: bool,
    /// Another text that the hunks may have been written for. They must then mean the same lines in both.
    pub(crate) earlier: Option<&'a str>,
    pub(crate) source: &'a Source<'a>,
}

impl HunkRules<'_> {
    pub(super) fn chooser<'a>(&self, document: &'a Document<'a>, hunks: &'a [PatchHunk]) -> Chooser<'a> {
        Chooser::new(document, hunks, self)
    }
}
