//! What a model knows of one file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::line_set::LineSet;
use crate::workspace::LineTarget;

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
    /// The lines that it has been shown whole, under the numbers that they have in this version.
    pub(crate) numbered: LineSet,
    /// The same for the first and last lines of symbols, of which it has been shown only the numbers.
    pub(crate) outlined: LineSet,
}

/// What one reply shows of a file.
#[derive(Clone, Default)]
pub(crate) struct Showing {
    /// For a read, the bytes that it shows and the size of the whole text.
    pub(crate) range_and_size: Option<(Range<usize>, usize)>,
    /// The lines that it shows whole, with their numbers.
    pub(crate) lines: Vec<Range<usize>>,
    pub(crate) outlined: Vec<Range<usize>>,
}

/// The fields in their order, which keeps a conversation's JSON small.
#[derive(Serialize, Deserialize)]
struct Stored(
    String,
    Vec<(usize, usize)>,
    bool,
    bool,
    u64,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<(LineSet, LineSet)>,
);

impl From<FileView> for Stored {
    fn from(
        FileView { sha256, unread, was_read, has_missed_changes, shown_at, numbered, outlined }: FileView,
    ) -> Self {
        Self(
            sha256,
            unread.iter().map(|span| (span.start, span.end)).collect(),
            was_read,
            has_missed_changes,
            shown_at,
            Some((numbered, outlined)).filter(|lines| *lines != Default::default()),
        )
    }
}

impl From<Stored> for FileView {
    fn from(Stored(sha256, unread, was_read, has_missed_changes, shown_at, lines): Stored) -> Self {
        let (numbered, outlined) = lines.unwrap_or_default();
        let unread = unread.into_iter().map(|(start, end)| start..end.max(start)).collect();
        Self { sha256, unread, was_read, has_missed_changes, shown_at, numbered, outlined }
    }
}

impl FileView {
    /// A text of which nothing has been shown, given what was known of the file before someone else changed it.
    pub(crate) fn unread(sha256: String, earlier: Option<&Self>) -> Self {
        let (unread, was_read) =
            (std::iter::once(0..END).collect(), earlier.is_some_and(|seen| seen.was_read));
        Self { unread, was_read, has_missed_changes: earlier.is_some(), ..Self::whole(sha256) }
    }

    /// A text that the model wrote.
    pub(crate) fn whole(sha256: String) -> Self {
        Self {
            sha256,
            unread: Vec::new(),
            was_read: true,
            has_missed_changes: false,
            shown_at: 0,
            numbered: LineSet::default(),
            outlined: LineSet::default(),
        }
    }

    /// A file that the model may have read in any version, since its conversation has forgotten what it read.
    pub(crate) fn forgotten() -> Self {
        Self::unread(String::new(), Some(&Self::whole(String::new())))
    }

    pub(crate) fn is_forgotten(&self) -> bool {
        self.sha256.is_empty()
    }

    /// The same, where the model also sent all of it, and so can count its lines.
    pub(crate) fn typed(sha256: String) -> Self {
        let mut view = Self::whole(sha256);
        view.numbered.add(std::slice::from_ref(&(1..END)));
        view
    }

    /// After the model's own change, keeps only the numbers that are `unmoved`.
    pub(crate) fn renumber(&mut self, unmoved: &[Range<usize>]) {
        self.numbered.keep_only(unmoved);
        self.outlined.keep_only(unmoved);
    }

    /// Makes all from this byte on unread.
    pub(crate) fn forget_from(&mut self, start: usize) {
        self.unread.retain(|span| span.start < start);
        self.unread.iter_mut().for_each(|span| span.end = span.end.min(start));
        self.unread.push(start..END);
    }

    /// Whether the model may replace these lines without quoting them.
    pub(crate) fn has_shown(&self, LineTarget { numbers, span, is_named }: &LineTarget) -> bool {
        let is_read =
            || self.unread.iter().all(|unread| unread.end <= span.start || span.end <= unread.start);
        self.numbered.covers(numbers) || *is_named && is_read()
    }

    /// Whether the model knows which line has this number.
    pub(crate) fn has_located(&self, line: usize) -> bool {
        [&self.outlined, &self.numbered].iter().any(|lines| lines.covers(&(line..line.saturating_add(1))))
    }

    pub(crate) fn show(&mut self, showing: &Showing) {
        self.numbered.add(&showing.lines);
        self.outlined.add(&showing.outlined);
        let Some((shown, size)) = showing.range_and_size.clone() else { return };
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
