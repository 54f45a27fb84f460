//! Decides what to say about an old text that is not there as sent, and whether to suggest an edit.

use std::ops::Range;

use super::atom::splits_word;
use super::describe;
use super::finding::{Doubt, Fact, Finding, keep};
use super::fold::{Folded, fold};
use super::locate::{Fit, Hints, locate};
use super::merge::merge;
use super::reading::Reading;
use crate::change::between::fine_hunks;
use crate::text::lines::line_and_column;
use crate::text::offsets::floor_boundary;
use crate::text::search::{common_ends, occurrences};
use crate::{Cause, Reason, Unit};

#[derive(Default)]
pub(super) struct Verdict {
    pub(super) cause: Option<Cause>,
    /// The nearest text.
    pub(super) span: Option<Range<usize>>,
    /// What should replace it, if that is certain.
    pub(super) corrected: Option<String>,
    /// Where the old text stands exactly, if the choice among those places is the caller's.
    pub(super) choices: Vec<usize>,
    /// The unit that its offsets turn out to count, if not the call's.
    pub(super) counted_in: Option<Unit>,
    pub(super) facts: Vec<Fact>,
}

impl Verdict {
    /// The old text is at `span`, and the edit needs no other correction than the text's line endings.
    pub(super) fn relocated(text: &str, span: Range<usize>, new: &str, fact: Fact) -> Self {
        let new = with_endings_at(text, span.clone(), new);
        Self {
            cause: Some(Cause::Moved),
            span: Some(span),
            corrected: Some(new),
            facts: vec![fact],
            ..Self::default()
        }
    }

    /// The same, where the offsets name that span in another unit.
    pub(super) fn recounted(text: &str, span: Range<usize>, new: &str, sent: Unit, wanted: Unit) -> Self {
        Self {
            cause: Some(Cause::OffsetUnit),
            counted_in: Some(sent),
            ..Self::relocated(text, span, new, Fact::CountedIn { sent, wanted })
        }
    }

    /// The finding about an edit that broke `rule`, still without any edit to send.
    pub(super) fn finding(&mut self, text: &str, index: usize, (reason, rule): (Reason, Fact)) -> Finding {
        let mut finding = Finding::bare(index, reason, rule);
        finding.facts.append(&mut self.facts);
        Finding { cause: self.cause, found: self.span.clone().and_then(|span| keep(&text[span])), ..finding }
    }
}

/// New text for `span`, with CRLF for each bare LF if the lines in and around that span end so.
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
    let trace = Trace::find(document, old, new, hints.replace_all);
    if let Some(trace) = trace.as_ref().filter(|trace| hints.anchor.is_none() && trace.outranks(fits.first()))
    {
        return already_applied(text, trace.spans[0].clone());
    }
    let Some(fit) = fits.first() else { return Verdict::default() };
    let anchored = hints.anchor == Some(fit.span.start);
    // Sent before with the same misspelling, the edit would have been refused, copy and all.
    let may_be_resent = !anchored && (fit.distance > 0 || text.contains(new));
    let copy = trace.filter(|trace| may_be_resent && trace.keeps_context).and_then(|trace| {
        trace.spans.into_iter().find(|span| span.end <= fit.span.start || fit.span.end <= span.start)
    });
    let corrected = if fits.len() > 1 {
        Err(Doubt::SeveralFit(fits.iter().take(4).map(|fit| line_and_column(text, fit.span.start)).collect()))
    } else if let Some(copy) = copy {
        Err(Doubt::MayBeEdited(Some(line_and_column(text, copy.start))))
    } else if !fit.is_likely() {
        Err(Doubt::TooUnlike)
    } else {
        merge(document, fit).ok_or(Doubt::ChangeTouchesDifference)
    };
    let mut facts = describe::difference(text, fit, old);
    let withheld = |doubt| Fact::NoSuggestion { doubt, nearest: describe::excerpt(&text[fit.span.clone()]) };
    let corrected = corrected.map_err(|doubt| facts.push(withheld(doubt))).ok();
    Verdict { cause: Some(fit.cause()), span: Some(fit.span.clone()), corrected, facts, ..Verdict::default() }
}

pub(super) fn already_applied(text: &str, span: Range<usize>) -> Verdict {
    let facts = vec![Fact::AlreadyApplied(line_and_column(text, span.start))];
    Verdict { cause: Some(Cause::AlreadyApplied), span: Some(span), facts, ..Verdict::default() }
}

/// Where an edit's new text stands already: the trace that sending it before would have left.
struct Trace {
    spans: Vec<Range<usize>>,
    /// The folded bytes that the edit changes.
    change: usize,
    /// Whether the new text keeps enough of the old to name the same place.
    keeps_context: bool,
}

impl Trace {
    fn find(document: &Folded<'_>, old: &str, new: &str, replace_all: bool) -> Option<Self> {
        let text = document.source;
        let reading = Reading::all(old, new).pop()?;
        let (old_key, new_key) = (fold(&reading.old), fold(&reading.new));
        // An edit of spelling alone is told from its own old text by nothing but the spelling.
        let spans: Vec<_> = if old_key == new_key || new_key.is_empty() {
            let starts = if new.is_empty() || new == old { Vec::new() } else { occurrences(text, new, 8) };
            starts.into_iter().map(|at| at..at + new.len()).collect()
        } else {
            let span = |at: usize| {
                Some(
                    document.at_folded(at)?.source.start
                        ..document.at_folded(at + new_key.len() - 1)?.source.end,
                )
            };
            occurrences(&document.text, &new_key, 8).into_iter().filter_map(span).collect()
        };
        let (prefix, suffix) = common_ends(&old_key, &new_key);
        let keeps_context = !new_key.is_empty()
            && 3 * (prefix + suffix) >= old_key.len().min(new_key.len())
            && prefix + suffix > 1;
        let inside_word = |span: &Range<usize>| splits_word(text, span.start) || splits_word(text, span.end);
        let spans: Vec<_> = spans.into_iter().filter(|span| keeps_context || !inside_word(span)).collect();
        // A short, common new text such as `0` is no sign of anything.
        if spans.is_empty() || spans.len() > 1 && !replace_all && !keeps_context {
            return None;
        }
        let change =
            fine_hunks(&old_key, &new_key).iter().map(|hunk| hunk.old.len().max(hunk.new.len())).sum();
        Some(Self { spans, change, keeps_context })
    }

    /// Whether nothing closer to the old text exists than the new text itself.
    fn outranks(&self, best: Option<&Fit>) -> bool {
        let Some(fit) = best else { return true };
        let overlapped =
            self.spans.iter().find(|span| span.start < fit.span.end && fit.span.start < span.end);
        match overlapped {
            Some(span) if fit.distance == 0 => span.len() >= fit.span.len() + usize::from(self.change > 0),
            // An edit that trims its old text leaves a trace inside that text before it is applied too.
            Some(_) => 2 * fit.distance >= self.change || !fit.reading.old.contains(fit.reading.new.trim()),
            None => fit.distance > 0 && (fit.distance >= self.change || !fit.is_likely()),
        }
    }
}
