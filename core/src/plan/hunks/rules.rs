//! The options and background for placing one file's hunks.

use super::blocks::Layout;
use crate::LineEndings;
use crate::patch::PatchFormat;
use crate::plan::explain::RefusalContext;

/// How far a hunk's line number can be trusted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbers {
    /// Git wrote it for this very text.
    Certain,
    /// Trusted unless something in the patch contradicts it.
    Likely,
    /// It refers to another version of the text, so it is ignored.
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
    /// Another text that the hunks may have been written for. They must then refer to the same lines in both.
    pub(crate) earlier: Option<&'a str>,
    pub(crate) source: &'a RefusalContext<'a>,
}
