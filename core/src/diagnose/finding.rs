//! What diagnosis finds out about one edit.

use std::ops::Range;

use super::locate::history::Writer;
use crate::text::Text;
use crate::text::hash::span_hash;
use crate::text::lines::{LineCursor, Place};
use crate::text::offsets::Offset;
use crate::{AnyEdit, Candidate, Cause, RangeEdit, Reason, Unit};

/// The most candidate matches in a finding.
pub(super) const MOST_MATCHES: usize = 10;
/// Longer text is left out of a finding rather than cut, so that nobody copies a part as the whole.
const LONGEST_FOUND: usize = 64 * 1024;

/// A [`Problem`](crate::Problem) before it is put into words.
pub(crate) struct Finding {
    pub(crate) index: usize,
    pub(crate) reason: Reason,
    /// The rule that the edit broke, followed by what else is known.
    pub(crate) facts: Vec<Fact>,
    /// A numbered excerpt of the place, each line preceded by a line break. Not shown if there is a suggestion.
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

    /// Withdraws the suggestion, so that the excerpt is shown instead.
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
    TextIsAt(Place, Option<Doubt>),
    HashIsAt(Place, Option<Doubt>),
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
    /// Where some lines of the old text occur; where some of the new text's do; or a line similar to an old one.
    PartIsAt(Place),
    PartOfNewIsAt(Place),
    PartResembles(Place),
    /// Where most of its words occur, though no line is similar.
    WordsAreAt(Place),
    /// The old text was there until this write replaced it.
    ReplacedBy(Writer),
    MadeBy(Writer, Place),
    InOtherFile(String, Place),
    SameTexts,
    TextThere(Place, String),
    /// The span's current text and offsets. The hash is given only if all of the text is shown.
    SpanNow {
        place: Place,
        offsets: Range<Offset>,
        hash: Option<String>,
        shown: String,
    },
    SpanGone,
    /// With `LineEndings::Document`, the old text would match only by splitting a CRLF.
    SplitsLineBreak,
    NothingAlike,
}

pub(crate) struct Difference {
    pub(crate) place: Place,
    pub(crate) found: String,
    pub(crate) sent: String,
}

/// Why no edit is suggested although a place was found.
pub(crate) enum Doubt {
    OccursOften,
    #[cfg(feature = "workspace")]
    OccursElsewhere,
    SeveralFit(Vec<Place>),
    MayBeDeleted,
    MayBeEdited(Option<Place>),
    AlikeAtOffsets,
    TooUnlike,
    ChangeTouchesDifference,
    /// The new text is there, but may have been there all along.
    MayBeApplied(Place),
    FramedAlike,
    TwoReadings,
    ChangesNothing,
    RepeatsLine,
    PartOfLine,
    /// With the parser's message.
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

/// Candidates for the first few of `starts`, which are ascending, skipping those for which there is no edit.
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
