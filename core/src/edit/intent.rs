//! The intent, to which every form of edit is reduced: a locator that says where, and the text to put there.

use std::ops::Range;

use super::forms::{AnyEdit, Edit, RangeEdit, StringEdit, TextEdit};
use crate::text::Text;
use crate::text::hash::has_hash;
use crate::text::offsets::{BadOffset, Offset};

#[derive(Clone)]
pub(crate) struct Intent<'a, L = Locator<'a>> {
    /// The edit's index in the input.
    pub(crate) index: usize,
    pub(crate) locator: L,
    pub(crate) replacement: &'a str,
}

pub(crate) enum Locator<'a> {
    Span(Span<'a>),
    Search(Search<'a>),
}

/// These offsets of the original text, if the guard holds there.
#[derive(Clone)]
pub(crate) struct Span<'a> {
    pub(crate) offsets: Range<Offset>,
    pub(crate) guard: Guard<'a>,
}

#[derive(Clone, Copy)]
pub(crate) enum Guard<'a> {
    Text(&'a str),
    Hash(&'a str),
}

/// The one occurrence of `old` in the text as edited so far, or all occurrences.
#[derive(Clone, Copy)]
pub(crate) struct Search<'a> {
    pub(crate) old: &'a str,
    pub(crate) all: bool,
}

pub(crate) type SpanIntent<'a> = Intent<'a, Span<'a>>;
pub(crate) type SearchIntent<'a> = Intent<'a, Search<'a>>;

/// Why an intent could not be applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Miss {
    Backwards,
    Offset(Offset, BadOffset),
    SharedStart { with: usize },
    Overlap { with: usize },
    Guard,
    NoMatch,
    SeveralMatches,
}

/// The intents of one call. Spans apply first, then searches; each list is in the input's order.
#[derive(Clone)]
pub(crate) struct Intents<'a> {
    pub(crate) spans: Vec<SpanIntent<'a>>,
    pub(crate) searches: Vec<SearchIntent<'a>>,
}

impl<'a> Intents<'a> {
    pub(crate) fn of<E: ToIntent>(edits: &'a [E]) -> Self {
        let mut intents = Self { spans: Vec::with_capacity(edits.len()), searches: Vec::new() };
        for (index, edit) in edits.iter().enumerate() {
            let Intent { index, locator, replacement } = edit.intent(index);
            match locator {
                Locator::Span(locator) => intents.spans.push(Intent { index, locator, replacement }),
                Locator::Search(locator) => intents.searches.push(Intent { index, locator, replacement }),
            }
        }
        intents
    }
}

impl Span<'_> {
    /// In the call's unit; 0 if the span runs backwards.
    pub(crate) fn length(&self) -> usize {
        self.offsets.end.0.saturating_sub(self.offsets.start.0)
    }

    #[inline]
    pub(crate) fn holds(&self, there: Text<'_>) -> bool {
        match self.guard {
            Guard::Text(expected) => there.equals(expected),
            Guard::Hash(digits) => has_hash(there, digits),
        }
    }
}

/// A form of edit.
pub(crate) trait ToIntent {
    fn intent(&self, index: usize) -> Intent<'_>;
}

impl<S: AsRef<str>> ToIntent for TextEdit<S> {
    #[inline]
    fn intent(&self, index: usize) -> Intent<'_> {
        let span = Span {
            offsets: Offset(self.start)..Offset(self.end),
            guard: Guard::Text(self.expected.as_ref()),
        };
        Intent { index, locator: Locator::Span(span), replacement: self.replacement.as_ref() }
    }
}

impl ToIntent for Edit {
    fn intent(&self, index: usize) -> Intent<'_> {
        let (locator, replacement) = match self {
            Self::Range(RangeEdit { offset, length, expect_hash, new_string }) => {
                let span = Span { offsets: Offset(*offset).span(*length), guard: Guard::Hash(expect_hash) };
                (Locator::Span(span), new_string)
            }
            Self::String(StringEdit { old_string, new_string, replace_all }) => {
                (Locator::Search(Search { old: old_string, all: *replace_all }), new_string)
            }
        };
        Intent { index, locator, replacement }
    }
}

impl ToIntent for AnyEdit {
    fn intent(&self, index: usize) -> Intent<'_> {
        match self {
            Self::Guarded(edit) => edit.intent(index),
            Self::Edit(edit) => edit.intent(index),
            // A workspace turns these into RANGE edits first. A span that runs backwards applies nowhere.
            Self::Lines(_) | Self::Symbol(_) => {
                let span = Span { offsets: Offset(1)..Offset(0), guard: Guard::Text("") };
                Intent { index, locator: Locator::Span(span), replacement: "" }
            }
        }
    }
}
