//! What is known of a file's hunks beyond their own lines.

use super::blocks::Layout;
use crate::LineEndings;
use crate::patch::PatchFormat;
use crate::plan::explain::RefusalContext;

/// How far a hunk's line number can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbers {
    /// Git wrote it for this very text.
    Certain,
    /// Until something in the patch speaks against it.
    Likely,
    /// It counts another text, so it chooses nothing.
    Stale,
}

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
    pub(crate) source: &'a RefusalContext<'a>,
}
