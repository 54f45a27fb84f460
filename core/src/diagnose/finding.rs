//! What diagnosis finds out about one edit.

use std::ops::Range;

use super::locate::history::Writer;
use crate::text::Text;
use crate::text::hash::span_hash;
use crate::text::lines::{LineCursor, Place};
use crate::text::offsets::Offset;
use crate::{AnyEdit, Candidate, Cause, RangeEdit, Reason, Unit};

/// How many places a finding offers.
pub(super) const MOST_MATCHES: usize = 10;
/// Longer text is left out of a finding rather than cut, so that nobody copies a part as the whole.
const LONGEST_FOUND: usize = 64 * 1024;

/// A [`Problem`](crate::Problem) before it is worded.
pub(crate) struct Finding {
    pub(crate) index: usize,
    pub(crate) reason: Reason,
    /// The broken rule, then what is known.
    pub(crate) facts: Vec<Fact>,
    /// The place that those speak of, as numbered lines, each after a line break. A suggestion is shown in their stead.
    pub(crate) lines: String,
    pub(crate) cause: Option<Cause>,
    pub(crate) found: Option<String>,
    pub(crate) sent: Option<String>,
    pub(crate) suggestion: Option<AnyEdit>,
    /// For a span, the suggestion as positions in the original and their new text.
    pub(crate) correction: Option<(Range<usize>, String)>,
    pub(crate) matches: Vec<Candidate>,
}

impl Finding {
    pub(crate) fn bare(index: usize, reason: Reason, fact: Fact) -> Self {
        Self {
            index,
            reason,
            facts: vec![fact],
            lines: String::new(),
            cause: None,
            found: None,
            sent: None,
            suggestion: None,
            correction: None,
            matches: Vec::new(),
        }
    }

    /// Takes the suggestion back, and shows its place instead.
    pub(crate) fn withhold(&mut self, doubt: Doubt) {
        if self.suggestion.take().is_some() {
            // It comes early, so that a shortened message keeps it.
            self.facts.insert(1, Fact::NoSuggestion(doubt));
        }
    }
}

/// One thing to tell the caller. A `String` in it is the user's text, quoted and cut for showing.
pub(crate) enum Fact {
    Backwards(Range<Offset>),
    /// With the end of a sentence about the offset.
    BadOffset(Offset, String),
    SharedStart {
        start: Offset,
        with: usize,
    },
    Overlap {
        span: Range<Offset>,
        with: usize,
        other: Range<Offset>,
    },
    OtherText(Range<Offset>),
    OtherHash(Range<Offset>),
    UnguardedInsertion,
    NoMatch,
    /// A hunk's old text is in the file, but not where the hunk says.
    #[cfg(feature = "workspace")]
    NotAtItsPlace(String),
    SeveralMatches {
        count: usize,
        may_be_more: bool,
    },

    AlreadyApplied(Place),
    CountedIn {
        sent: Unit,
        wanted: Unit,
    },
    OnlyEndIsOff,
    TextStandsAt(Place, Option<Doubt>),
    HashStandsAt(Place, Option<Doubt>),
    MovedSince {
        version: u64,
        place: Place,
    },
    ChangedSince {
        version: u64,
    },
    /// An insertion's offset, if it moved as another edit's text did.
    MayHaveMovedWith {
        other: usize,
        offset: Offset,
    },
    ClashesWith(usize),
    BuildsOn(usize),
    /// The nearest text, and the ways in which it differs.
    Nearest(Place, Vec<Cause>),
    Differs(Difference),
    NoSuggestion(Doubt),
    /// Where some of the old text's lines stand; of the new text's; or a line like one of the old.
    PartStands(Place),
    PartOfNewStands(Place),
    PartResembles(Place),
    /// Where the most of its words stand, though no line is like one of its own.
    WordsStand(Place),
    /// The old text stood there until this.
    ReplacedBy(Writer),
    MadeBy(Writer, Place),
    InOtherFile(String, Place),
    SameTexts,
    TextThere(Place, String),
    /// A span as a RANGE edit names it, with its hash only if all of it is shown.
    SpanNow {
        place: Place,
        offsets: Range<Offset>,
        hash: Option<String>,
        shown: String,
    },
    SpanGone,
    /// It matches only by taking the CR out of a CRLF, where line breaks stand for the text's own.
    SplitsLineBreak,
    NothingAlike,
}

pub(crate) struct Difference {
    pub(crate) place: Place,
    pub(crate) found: String,
    pub(crate) sent: String,
}

/// Why a place was found and no edit is suggested.
pub(crate) enum Doubt {
    StandsOften,
    #[cfg(feature = "workspace")]
    StandsElsewhere,
    SeveralFit(Vec<Place>),
    MayBeDeleted,
    MayBeEdited(Option<Place>),
    AlikeAtOffsets,
    TooUnlike,
    ChangeTouchesDifference,
    /// The new text stands there, which it may have done all along.
    MayBeApplied(Place),
    FramedAlike,
    TwoReadings,
    ChangesNothing,
    RepeatsLine,
    PartOfLine,
    /// With what the parser says.
    StopsParsing(String),
}

pub(super) fn keep(text: &str) -> Option<String> {
    (text.len() <= LONGEST_FOUND).then(|| text.to_owned())
}

pub(super) fn range_edit(text: &str, span: Range<usize>, new: &str, unit: Unit) -> AnyEdit {
    let (Range { start, end }, expect_hash) =
        (Text::Utf8(text).offsets(span.clone(), unit), span_hash(&text[span]));
    AnyEdit::Edit(
        RangeEdit { offset: start.0, length: end.0 - start.0, expect_hash, new_string: new.to_owned() }
            .into(),
    )
}

/// The first places among `starts`, which rise, for which there is an edit.
pub(super) fn candidates(
    text: &str,
    starts: &[usize],
    edit_at: impl Fn(usize) -> Option<AnyEdit>,
) -> Vec<Candidate> {
    let mut lines = LineCursor::new(text, Unit::Codepoint);
    let place = |&start: &usize| {
        lines.advance(start);
        Some(Candidate { line: lines.line, column: lines.column, edit: edit_at(start)? })
    };
    starts.iter().take(MOST_MATCHES).filter_map(place).collect()
}
