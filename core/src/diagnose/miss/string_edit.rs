//! Explains searches that match nowhere or in several places.

use std::cell::OnceCell;
use std::ops::Range;

use crate::change::ChangeSet;
use crate::change::endings::with_lf;
use crate::diagnose::excerpt::{CONTEXT, excerpt};
use crate::diagnose::finding::{Fact, Finding, MOST_MATCHES, candidates, keep, range_edit};
use crate::diagnose::locate::history::{PastVersion, Replaced, Writer, replaced};
use crate::diagnose::locate::{DISTINCTIVE_BYTES, Hints};
use crate::diagnose::normalize::fold::{Folded, Kept, fold};
use crate::diagnose::verdict::{Verdict, already_applied, judge};
use crate::edit::intent::{Miss, Search, SearchIntent};
use crate::text::lines::{Place, line_and_column, line_around};
use crate::text::offsets::{ceil_boundary, floor_boundary};
use crate::text::search::occurrences;
use crate::{AnyEdit, Cause, LineEndings, Reason, StringEdit, Unit};

/// The most context, on each side, that is added to make a match unique.
const WIDEST_CONTEXT: usize = 2048;

/// Sources beyond the text itself. They are consulted only for a miss that the text does not explain.
#[derive(Clone, Copy)]
pub(crate) struct MissContext<'a> {
    /// The text's past versions, newest first.
    pub(crate) earlier: &'a dyn Fn() -> Vec<PastVersion>,
    /// Finds another file that contains a text, and where.
    pub(crate) elsewhere: &'a dyn Fn(&str) -> Option<(String, Place)>,
}

impl MissContext<'_> {
    pub(crate) const NONE: Self = Self { earlier: &Vec::new, elsewhere: &|_| None };
}

/// Diagnoses the failed searches of one call, keeping state from one miss to the next.
pub(crate) struct Searches<'a> {
    unit: Unit,
    /// The last normalized text, so that only what has changed is normalized again.
    kept: Kept,
    /// The index and new text of each earlier edit that failed with no suggestion.
    left_out: Vec<(usize, &'a str)>,
    /// The text before the call's edits.
    original: &'a str,
    surroundings: MissContext<'a>,
    line_endings: LineEndings,
    earlier: OnceCell<Vec<PastVersion>>,
}

impl<'a> Searches<'a> {
    pub(crate) fn new(
        unit: Unit,
        original: &'a str,
        surroundings: MissContext<'a>,
        line_endings: LineEndings,
    ) -> Self {
        Self {
            unit,
            kept: Kept::default(),
            left_out: Vec::new(),
            original,
            surroundings,
            line_endings,
            earlier: OnceCell::new(),
        }
    }

    pub(crate) fn left_out(&mut self, index: usize, new: &'a str) {
        self.left_out.push((index, new));
    }

    /// Explains a miss in `text`, the text as edited so far. For a call's first search, `spans` has the original and
    /// the change set that turned it into `text`: only that search can be replaced by a RANGE edit.
    pub(crate) fn explain(
        &mut self,
        text: &str,
        edit: &SearchIntent<'_>,
        miss: Miss,
        spans: Option<(&str, &ChangeSet)>,
    ) -> Finding {
        let mut finding = match miss {
            Miss::SeveralMatches => several(text, edit, |span| {
                let (original, change) = spans?;
                Some(range_edit(
                    original,
                    untouched(span, &change.invert(original))?,
                    edit.replacement,
                    self.unit,
                ))
            }),
            _ => {
                let folded = Folded::after(&self.kept, text);
                let finding = self.absent(&folded, edit);
                self.kept = folded.keep();
                finding
            }
        };
        if edit.locator.old == edit.replacement {
            finding.facts.insert(1, Fact::SameTexts);
        }
        Finding { sent: keep(edit.locator.old), ..finding }
    }

    fn absent(&self, folded: &Folded<'_>, edit: &SearchIntent<'_>) -> Finding {
        let (text, Search { old, all }, key) = (folded.source, edit.locator, fold(edit.locator.old));
        let mut verdict = judge(folded, old, edit.replacement, Hints { anchor: None, replace_all: all });
        let builds_on = |new: &&(usize, &str)| {
            let new = fold(new.1);
            !key.is_empty()
                && !new.is_empty()
                && (new.contains(&key) || verdict.cause == Some(Cause::Similar) && key.contains(&new))
        };
        if let Some(&(earlier, _)) = self.left_out.iter().find(builds_on) {
            verdict = Verdict { facts: vec![Fact::BuildsOn(earlier)], ..Verdict::default() };
        } else if verdict.cause.is_none_or(|cause| matches!(cause, Cause::Similar | Cause::AlreadyApplied)) {
            verdict = self.looking_further(text, edit, verdict, key.len() >= DISTINCTIVE_BYTES);
        }
        let mut finding = verdict.finding(text, edit.index, (Reason::NoMatch, Fact::NoMatch));
        if let (Some(span), Some(new)) = (verdict.span, verdict.corrected) {
            let everywhere =
                || StringEdit { replace_all: true, ..StringEdit::new(&text[span.clone()], &new) };
            finding.suggestion =
                if all { Some(AnyEdit::Edit(everywhere().into())) } else { alone(text, span, &new) };
        }
        finding
    }

    /// The past versions, with line endings as the searches see them.
    fn past(&self) -> &[PastVersion] {
        self.earlier.get_or_init(|| {
            let original = PastVersion { text: self.original.to_owned(), writer: Writer::ThisCall };
            let mut past: Vec<_> = [original].into_iter().chain((self.surroundings.earlier)()).collect();
            for earlier in past.iter_mut().filter(|_| self.line_endings == LineEndings::Document) {
                earlier.text = with_lf(&earlier.text).into_owned();
            }
            past
        })
    }

    /// Adds what past versions and other files reveal about an old text that is missing.
    fn looking_further(
        &self,
        text: &str,
        edit: &SearchIntent<'_>,
        mut verdict: Verdict,
        is_distinctive: bool,
    ) -> Verdict {
        let past = self.past().iter().map(|earlier| (&*earlier.text, earlier.writer));
        if let Some(Replaced { writer, span, is_this_edit }) =
            replaced(text, past, edit.locator.old, edit.replacement)
        {
            let is_there = |own: &Range<usize>| own.start <= span.end && span.start <= own.end;
            if is_this_edit {
                let facts = vec![Fact::MadeBy(writer, line_and_column(text, span.start))];
                return Verdict { facts, ..already_applied(text, span) };
            } else if verdict.corrected.is_some() && verdict.span.as_ref().is_some_and(is_there) {
                verdict.facts.insert(0, Fact::ReplacedBy(writer));
                return verdict;
            }
            let cause = verdict.cause.filter(|_| verdict.span.as_ref().is_some_and(is_there));
            let applied = verdict.facts.into_iter().filter(|_| cause == Some(Cause::AlreadyApplied));
            let lines = excerpt(text, span.clone(), [CONTEXT; 2], span.start);
            let facts = [Fact::ReplacedBy(writer)].into_iter().chain(applied).collect();
            return Verdict { cause, span: Some(span), facts, lines, ..Verdict::default() };
        }
        if is_distinctive && let Some((path, place)) = (self.surroundings.elsewhere)(edit.locator.old) {
            // That file has the exact old text, and this one at most something similar.
            verdict.corrected = None;
            verdict.facts.insert(0, Fact::InOtherFile(path, place));
        }
        verdict.facts.extend(verdict.facts.is_empty().then_some(Fact::NothingAlike));
        verdict
    }
}

fn several(
    text: &str,
    edit: &SearchIntent<'_>,
    as_range: impl Fn(Range<usize>) -> Option<AnyEdit>,
) -> Finding {
    // Counting matches that overlap costs the needle's length each.
    let old = edit.locator.old;
    let most = (4 * text.len() / old.len()).clamp(MOST_MATCHES + 1, 1000);
    let starts = occurrences(text, old, most);
    let rule = Fact::SeveralMatches { count: starts.len(), may_be_more: starts.len() == most };
    let span_at = |start: usize| start..start + old.len();
    let mut verdict = Verdict { span: Some(span_at(starts[0])), ..Verdict::default() };
    let edit_at = |start| alone(text, span_at(start), edit.replacement).or_else(|| as_range(span_at(start)));
    Finding {
        matches: if old == edit.replacement { Vec::new() } else { candidates(text, &starts, edit_at) },
        ..verdict.finding(text, edit.index, (Reason::MultiMatch, rule))
    }
}

/// Maps a span through `change`, if no splice touches it.
fn untouched(span: Range<usize>, change: &ChangeSet) -> Option<Range<usize>> {
    let is_clear = change.splices().all(|splice| splice.old.end < span.start || span.end < splice.old.start);
    is_clear.then(|| change.map_position(span.start)..change.map_position(span.end))
}

/// The STRING edit that replaces `span` alone, with as little context as makes it unique.
fn alone(text: &str, span: Range<usize>, new: &str) -> Option<AnyEdit> {
    let reaches =
        std::iter::successors(Some(16), |reach| Some(reach * 2).filter(|&reach| reach <= WIDEST_CONTEXT));
    let widened = reaches.map(|reach| {
        let rough =
            floor_boundary(text, span.start.saturating_sub(reach))..ceil_boundary(text, span.end + reach);
        line_around(text, rough, 40)
    });
    let mut contexts = [span.clone(), line_around(text, span.clone(), 40)].into_iter().chain(widened);
    let context = contexts
        .find(|context| !context.is_empty() && occurrences(text, &text[context.clone()], 2).len() == 1)?;
    let new = [&text[context.start..span.start], new, &text[span.end..context.end]].concat();
    Some(AnyEdit::Edit(StringEdit::new(&text[context], new).into()))
}
