//! What a model knows of one file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Beyond the end of any file, and a number that every host keeps exactly.
const END: usize = u32::MAX as usize;

/// A file as the model last saw it, or left it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub(crate) struct FileView {
    /// Empty if the version that the model saw, if any, is no longer known.
    pub(crate) sha256: String,
    /// The byte ranges of the displayed text that the model has not been shown, in order.
    pub(crate) unread: Vec<Range<usize>>,
    /// Whether it has been shown any of it, and has not only edited it.
    pub(crate) was_read: bool,
    /// Whether it knows an earlier text too, and may not have seen what someone else changed since.
    pub(crate) has_missed_changes: bool,
    /// The conversation's count of reads when this file was last shown.
    pub(crate) shown_at: u64,
}

/// The fields in their order, which keeps a conversation's JSON small.
#[derive(Serialize, Deserialize)]
struct Stored(String, Vec<(usize, usize)>, bool, bool, u64);

impl From<FileView> for Stored {
    fn from(FileView { sha256, unread, was_read, has_missed_changes, shown_at }: FileView) -> Self {
        Self(
            sha256,
            unread.iter().map(|span| (span.start, span.end)).collect(),
            was_read,
            has_missed_changes,
            shown_at,
        )
    }
}

impl From<Stored> for FileView {
    fn from(Stored(sha256, unread, was_read, has_missed_changes, shown_at): Stored) -> Self {
        let unread = unread.into_iter().map(|(start, end)| start..end.max(start)).collect();
        Self { sha256, unread, was_read, has_missed_changes, shown_at }
    }
}

impl FileView {
    /// A text of which nothing has been shown, given what was known of the file before someone else changed it.
    pub(crate) fn unread(sha256: String, earlier: Option<&Self>) -> Self {
        let (unread, was_read) =
            (std::iter::once(0..END).collect(), earlier.is_some_and(|seen| seen.was_read));
        Self { sha256, unread, was_read, has_missed_changes: earlier.is_some(), shown_at: 0 }
    }

    /// A text that the model wrote.
    pub(crate) fn whole(sha256: String) -> Self {
        Self { sha256, unread: Vec::new(), was_read: true, has_missed_changes: false, shown_at: 0 }
    }

    /// A file that the model may have read in any version, since its conversation has forgotten what it read.
    pub(crate) fn forgotten() -> Self {
        Self::unread(String::new(), Some(&Self::whole(String::new())))
    }

    pub(crate) fn is_forgotten(&self) -> bool {
        self.sha256.is_empty()
    }

    /// Records that the `shown` range of a text of `size` bytes was shown.
    pub(crate) fn show(&mut self, shown: &Range<usize>, size: usize) {
        let sides = |span: &Range<usize>| {
            [span.start..span.end.min(shown.start), span.start.max(shown.end)..span.end.min(size)]
        };
        self.unread = self.unread.iter().flat_map(sides).filter(|span| !span.is_empty()).collect();
        self.was_read = true;
        self.has_missed_changes &= !self.unread.is_empty();
    }

    /// Whether a number that the model gives for these bytes must refer to this version, and not an earlier one.
    pub(crate) fn is_certain(&self, span: &Range<usize>) -> bool {
        !self.has_missed_changes || !self.unread.iter().any(|unread| unread.contains(&span.start))
    }
}
