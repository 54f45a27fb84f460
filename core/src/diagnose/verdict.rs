//! Decides what to say about an old text that is not there as sent, and whether to suggest an edit.

use std::ops::Range;

use super::describe;
use super::excerpt::{CONTEXT, LINE_BYTES, excerpt};
use super::finding::{Doubt, Fact, Finding, keep};
use super::locate::already_applied::{AlreadyApplied, is_framed_alike};
use super::locate::false_match::{is_same_place, repeats_line};
use super::locate::partial_match::PartialMatch;
use super::locate::whitespace::takes_part_for_line;
use super::locate::{Hints, LocatedEdit, locate};
use super::merge::merge;
use super::normalize::fold::Folded;
use crate::text::lines::{line_and_column, line_around};
use crate::text::offsets::floor_boundary;
use crate::text::search::common_prefix;
use crate::{Cause, Reason, Unit};

/// Bytes of numbered lines, for all places together.
const MOST_SHOWN: usize = 3000;

#[derive(Default)]
pub(super) struct Verdict {
    pub(super) cause: Option<Cause>,
    /// The nearest text.
    pub(super) span: Option<Range<usize>>,
    /// What should replace it, if that is certain.
    pub(super) corrected: Option<String>,
    /// The starts of exact matches of the old text, if the caller must choose among them.
    pub(super) choices: Vec<usize>,
    /// The unit that its offsets turn out to count, if not the call's.
    pub(super) counted_in: Option<Unit>,
    pub(super) facts: Vec<Fact>,
    /// A numbered excerpt to show after the facts.
    pub(super) lines: String,
}

impl Verdict {
    /// The old text is at `span`, and the edit needs no other correction than the text's line endings.
    pub(super) fn relocated(text: &str, span: Range<usize>, new: &str, fact: Fact) -> Self {
        let corrected =
            Some(with_endings_at(text, span.clone(), new)).filter(|new| *new != text[span.clone()]);
        let facts = [fact].into_iter().chain(corrected.is_none().then_some(Fact::SameTexts)).collect();
        Self { cause: Some(Cause::Moved), span: Some(span), corrected, facts, ..Self::default() }
    }

    /// The new text is at `span`, but it might be there without the edit too.
    pub(super) fn may_be_applied(text: &str, span: Range<usize>) -> Self {
        let doubt = Doubt::MayBeApplied(line_and_column(text, span.start));
        let lines = excerpt(text, span.clone(), [CONTEXT; 2], span.start);
        Self { span: Some(span), facts: vec![Fact::NoSuggestion(doubt)], lines, ..Self::default() }
    }

    fn of_partial_match(text: &str, partial: PartialMatch, fact: Fact) -> Self {
        let around = partial.missing.map(|lines| lines.clamp(CONTEXT, 4 * CONTEXT));
        let lines = excerpt(text, partial.span.clone(), around, partial.span.start);
        Self {
            span: Some(line_around(text, partial.span, LINE_BYTES)),
            facts: vec![fact],
            lines,
            ..Self::default()
        }
    }

    /// Adds excerpts of other candidate places, skipping lines already shown, while there is room.
    fn show_too(&mut self, text: &str, places: impl IntoIterator<Item = Range<usize>>) {
        for span in places {
            let more = excerpt(text, span.clone(), [CONTEXT, 2 * CONTEXT], span.start);
            let is_shown = |line: &str| {
                line.split_once('\t').is_none_or(|(number, _)| self.lines.contains(&format!("\n{number}\t")))
            };
            let more: String =
                more.lines().filter(|line| !is_shown(line)).map(|line| format!("\n{line}")).collect();
            let is_new = !self.lines.contains(&format!("\n{}\t", line_and_column(text, span.start).line));
            if is_new && self.lines.len() + more.len() <= MOST_SHOWN {
                let number = |line: Option<&str>| line?.split_once('\t')?.0.parse::<usize>().ok();
                let follows = number(self.lines.lines().next_back()).map(|last| last + 1)
                    == number(more.lines().nth(1));
                let has_gap = !(self.lines.is_empty() || self.lines.ends_with('…') || follows);
                self.lines.extend([if has_gap { "\n…" } else { "" }, &more]);
            }
        }
    }

    /// Like [`Self::relocated`], where the offsets give that span when counted in another unit.
    pub(super) fn recounted(text: &str, span: Range<usize>, new: &str, sent: Unit, wanted: Unit) -> Self {
        Self {
            cause: Some(Cause::OffsetUnit),
            counted_in: Some(sent),
            ..Self::relocated(text, span, new, Fact::CountedIn { sent, wanted })
        }
    }

    /// The finding for an edit that broke `rule`. The caller adds any suggestion.
    pub(super) fn finding(&mut self, text: &str, index: usize, (reason, rule): (Reason, Fact)) -> Finding {
        let mut finding = Finding::bare(index, reason, rule);
        finding.facts.append(&mut self.facts);
        let found = self.span.clone().and_then(|span| keep(&text[span]));
        Finding { cause: self.cause, found, lines: std::mem::take(&mut self.lines), ..finding }
    }
}

/// New text for `span`, with each bare LF as CRLF if all the lines in and around that span end in CRLF.
pub(super) fn with_endings_at(text: &str, span: Range<usize>, new: &str) -> String {
    let first =
        text[..span.start].rfind('\n').map_or(span.start, |at| floor_boundary(text, at.saturating_sub(1)));
    let last = text[span.end..].find('\n').map_or(span.end, |at| span.end + at + 1);
    let breaks = text[first..last].matches('\n').count();
    let is_crlf = breaks > 0 && breaks == text[first..last].matches("\r\n").count();
    let mut converted = new.replace("\r\n", "\n").replace('\n', "\r\n");
    if text[..span.start].ends_with('\r') && new.starts_with('\n') {
        converted.remove(0);
    }
    // An edit that differs from its span by the endings alone is meant to change them.
    if is_crlf && converted != text[span] { converted } else { new.to_owned() }
}

pub(super) fn judge(document: &Folded<'_>, old: &str, new: &str, hints: Hints) -> Verdict {
    let text = document.source;
    let fits = locate(document, old, new, hints);
    let (best, trace) = (fits.first(), AlreadyApplied::find(document, old, new, hints.replace_all));
    let outranking = trace.as_ref().filter(|trace| hints.anchor.is_none() && trace.outranks(best));
    if let Some(trace) = outranking.filter(|trace| trace.proves(best)) {
        return already_applied(text, trace.spans[0].clone());
    }
    let Some(fit) = best.filter(|fit| fit.is_likely()) else {
        return match outranking.filter(|trace| trace.keeps_context) {
            Some(trace) if best.is_none() => Verdict::may_be_applied(text, trace.spans[0].clone()),
            _ => unlike(document, best, old, new),
        };
    };
    let outcome = match (outranking, copy_of(text, fit, trace.as_ref(), hints, new)) {
        _ if old == new => Err(None),
        (Some(trace), _) => Err(Some(Doubt::MayBeApplied(line_and_column(text, trace.spans[0].start)))),
        _ if fits.len() > 1 => {
            let places = fits.iter().take(4).map(|fit| line_and_column(text, fit.span.start));
            Err(Some(Doubt::SeveralFit(places.collect())))
        }
        (_, Some(doubt)) => Err(Some(doubt)),
        _ => correct(document, fit).map_err(Some),
    };
    let mut verdict = described(text, fit, old, outcome);
    if verdict.corrected.is_none() {
        let rivals = fits[1..].iter().take(2).map(|rival| changed_part(text, rival));
        verdict.show_too(text, [changed_part(text, fit)].into_iter().chain(rivals));
    }
    verdict
}

/// The approximate position within a match at which the edit first changes something.
fn changed_part(text: &str, fit: &LocatedEdit) -> Range<usize> {
    let (old, found) = (&fit.reading.old, &text[fit.span.clone()]);
    let line = old[..common_prefix(old, &fit.reading.new)].matches('\n').count();
    let start =
        found.split_inclusive('\n').take(line).map(str::len).sum::<usize>().min(found.trim_end().len());
    fit.span.start + start..fit.span.start + start
}

/// Why the only match may be a duplicate of the intended place, if it may.
fn copy_of(
    text: &str,
    fit: &LocatedEdit,
    trace: Option<&AlreadyApplied>,
    hints: Hints,
    new: &str,
) -> Option<Doubt> {
    if hints.anchor == Some(fit.span.start) {
        return None;
    } else if hints.anchor.is_some_and(|anchor| is_framed_alike(text, anchor, &fit.span)) {
        return Some(Doubt::FramedAlike);
    }
    // An earlier attempt with the same mistake would have been refused, and so would have left no copy.
    let stands_as_sent = text.contains(new);
    let trace = trace.filter(|trace| {
        trace.keeps_context && fit.distance > 0 || stands_as_sent && (trace.keeps_context || trace.is_telling)
    })?;
    let is_other = |span: &&Range<usize>| match stands_as_sent {
        true => span.start < fit.span.start || fit.span.end < span.end,
        false => span.end <= fit.span.start || fit.span.end <= span.start,
    };
    let copy = trace.spans.iter().find(is_other)?;
    Some(Doubt::MayBeEdited(Some(line_and_column(text, copy.start))))
}

fn correct(document: &Folded<'_>, fit: &LocatedEdit) -> Result<String, Doubt> {
    let merged = merge(document, fit)?;
    if takes_part_for_line(document.source, &fit.span, &fit.reading.old, &fit.reading.new) {
        Err(Doubt::PartOfLine)
    } else if merged == document.source[fit.span.clone()] {
        Err(Doubt::ChangesNothing)
    } else if fit.distance > 0 && !is_same_place(document, fit) {
        Err(Doubt::TooUnlike)
    } else if fit.distance > 0 && repeats_line(document.source, fit, &merged) {
        Err(Doubt::RepeatsLine)
    } else {
        Ok(merged)
    }
}

/// The verdict for a match: its correction, or else its excerpt and any doubt.
fn described(text: &str, fit: &LocatedEdit, old: &str, outcome: Result<String, Option<Doubt>>) -> Verdict {
    let (mut span, facts) = (fit.span.clone(), describe::difference(text, fit, old));
    let focus = span.start + common_prefix(&text[span.clone()], &fit.reading.old);
    let lines = excerpt(text, span.clone(), [CONTEXT; 2], focus);
    let mut verdict = Verdict { cause: Some(fit.cause()), facts, lines, ..Verdict::default() };
    match outcome {
        Ok(corrected) => verdict.corrected = Some(corrected),
        Err(doubt) => {
            verdict.facts.extend(doubt.map(Fact::NoSuggestion));
            if fit.distance > 0 {
                let end = span.start + text[span.clone()].trim_end_matches(['\r', '\n']).len();
                let whole = line_around(text, span.start..end, LINE_BYTES);
                span = whole.start..whole.end.max(span.end);
            }
        }
    }
    Verdict { span: Some(span), ..verdict }
}

/// The verdict when no match is good enough: the place that has the most of the old text, or else of the new.
fn unlike(document: &Folded<'_>, poor: Option<&LocatedEdit>, old: &str, new: &str) -> Verdict {
    let text = document.source;
    let place = |partial: &PartialMatch| line_and_column(text, partial.span.start);
    let beats = |partial: &PartialMatch| {
        poor.is_none_or(|fit| {
            partial.weight > fit.weight()
                && !(fit.span.start < partial.span.end && partial.span.start < fit.span.end)
        })
    };
    let of_new = PartialMatch::exact(document, new);
    let others = [
        poor.map(|fit| changed_part(text, fit)),
        of_new.as_ref().map(|partial| partial.span.clone()),
        PartialMatch::of_words(text, [old, new]),
    ];
    let mut verdict = if let Some(partial) = PartialMatch::exact(document, old).filter(beats) {
        let fact = Fact::PartIsAt(place(&partial));
        Verdict::of_partial_match(text, partial, fact)
    } else if let Some(fit) = poor {
        described(text, fit, old, Err(Some(Doubt::TooUnlike)))
    } else if let Some(partial) = of_new {
        let fact = Fact::PartOfNewIsAt(place(&partial));
        Verdict::of_partial_match(text, partial, fact)
    } else if let Some(partial) = PartialMatch::alike(document, old) {
        let fact = Fact::PartResembles(place(&partial));
        Verdict::of_partial_match(text, partial, fact)
    } else {
        let facts =
            others[2].iter().map(|span| Fact::WordsAreAt(line_and_column(text, span.start))).collect();
        Verdict { facts, ..Verdict::default() }
    };
    verdict.show_too(text, others.into_iter().flatten());
    verdict
}

pub(super) fn already_applied(text: &str, span: Range<usize>) -> Verdict {
    let facts = vec![Fact::AlreadyApplied(line_and_column(text, span.start))];
    let lines = excerpt(text, span.clone(), [0; 2], span.start);
    Verdict { cause: Some(Cause::AlreadyApplied), span: Some(span), facts, lines, ..Verdict::default() }
}
