//! Turns an [`ExecuteError`] into a refusal that lists every failing edit.
//!
//! After each miss the executor resumes with the suggested edit in its place, so that the
//! suggestions work together.

use std::borrow::Cow;

use super::execute::{ExecuteError, ExecuteOptions, resume};
use crate::change::ChangeSet;
use crate::change::endings::with_lf;
use crate::diagnose::{self, Doubt, Fact, Finding, History, MissContext, Searches};
use crate::edit::intent::{Guard, Intents, Miss, Search, SearchIntent};
use crate::error::MAX_PROBLEMS;
use crate::messages::{self, MessageTerms};
use crate::sort::sort_by_numbers;
use crate::text::Text;
use crate::{AnyEdit, Cause, Error, ErrorKind, LineEndings, Reason, Result};

/// What a refusal needs to know about the caller and the text's history.
pub(crate) struct RefusalContext<'a> {
    pub(crate) terms: MessageTerms,
    pub(crate) history: History<'a>,
    pub(crate) surroundings: MissContext<'a>,
    /// Given an old and a new text, describes any syntax error that the new one introduces.
    pub(crate) broken: &'a dyn Fn(&str, &str) -> Option<String>,
}

impl RefusalContext<'_> {
    pub(crate) const PLAIN: Self = Self {
        terms: MessageTerms::OWN,
        history: &|_| None,
        surroundings: MissContext::NONE,
        broken: &|_, _| None,
    };
}

pub(crate) fn refuse(
    text: Text<'_>,
    intents: &Intents<'_>,
    halt: ExecuteError,
    rules: ExecuteOptions,
    source: &RefusalContext<'_>,
) -> Error {
    let original = text.to_str();
    let searches = Searches::new(rules.unit, &original, source.surroundings, rules.line_endings);
    let mut tally = Tally { findings: Vec::new(), failed: 0, searches, rules };
    let outcome = match halt {
        ExecuteError::TooLarge(error) => return error,
        ExecuteError::Search(change, number, miss) => {
            Err(ExecuteError::Search(change.in_utf8(text), number, miss))
        }
        ExecuteError::Spans(change, misses) => {
            tally.findings = diagnose::spans(&original, &intents.spans, &misses, rules.unit, source.history);
            tally.failed = misses.len().max(tally.findings.len());
            for finding in tally.findings.iter().filter(|finding| is_unsettled(finding)) {
                let number = intents.spans.partition_point(|span| span.index < finding.index);
                tally.searches.left_out(finding.index, intents.spans[number].replacement);
            }
            resume(
                Text::Utf8(&original),
                corrected(&change.in_utf8(text), &tally.findings),
                &intents.searches,
                rules,
            )
        }
    };
    let (draft, rest) = match tally.add_searches(&original, &intents.searches, outcome) {
        Ok(result) => result,
        Err(too_large) => return too_large,
    };
    if tally.findings.iter().any(|finding| finding.suggestion.is_some())
        && let Some(how) = (source.broken)(&original, &rest.apply(&draft))
    {
        tally.findings.iter_mut().for_each(|finding| finding.withhold(Doubt::StopsParsing(how.clone())));
    }
    // Bad ranges and overlaps stay in front; failed hashes and matches are sorted by index.
    if !intents.spans.iter().any(|span| matches!(span.locator.guard, Guard::Text(_))) {
        sort_by_numbers(&mut tally.findings, |finding| {
            if finding.reason.kind() == ErrorKind::InvalidInput { [0, 0] } else { [1, finding.index] }
        });
    }
    let problems = tally.findings.into_iter().map(|finding| messages::problem(finding, &source.terms));
    Error::of_edits(problems.collect(), tally.failed)
}

/// Whether the edit's new text would still be missing after all suggestions are applied.
fn is_unsettled(finding: &Finding) -> bool {
    finding.suggestion.is_none() && finding.cause != Some(Cause::AlreadyApplied)
}

/// The spans' change set, with each failing edit replaced by its suggestion.
fn corrected(change: &ChangeSet, findings: &[Finding]) -> ChangeSet {
    let corrections =
        findings.iter().filter_map(|finding| Some((finding.correction.as_ref()?, finding.index)));
    let mut splices: Vec<_> =
        corrections.map(|((span, new), index)| (span.clone(), new.as_str(), index)).collect();
    let replaced: Vec<_> = splices.iter().map(|splice| splice.2).collect();
    splices.extend(change.splices().filter(|s| !replaced.contains(&s.edit)).map(|s| (s.old, s.new, s.edit)));
    sort_by_numbers(&mut splices, |(span, ..)| [span.start, span.end]);
    let (mut corrected, mut end) = (ChangeSet::default(), 0);
    for (span, new, index) in splices {
        if span.start >= end {
            end = span.end;
            corrected.push(span, new, index);
        }
    }
    corrected
}

struct Tally<'a> {
    /// The first [`MAX_PROBLEMS`] of the `failed` edits.
    findings: Vec<Finding>,
    failed: usize,
    searches: Searches<'a>,
    rules: ExecuteOptions,
}

impl<'a> Tally<'a> {
    /// Explains the search at which `outcome` stopped, resumes after it, and repeats until the last search. Returns a
    /// text, and the change set on it that gives the result with all suggestions applied.
    fn add_searches(
        &mut self,
        original: &'a str,
        all: &[SearchIntent<'a>],
        mut outcome: Result<ChangeSet, ExecuteError>,
    ) -> Result<(Cow<'a, str>, ChangeSet)> {
        let (mut draft, mut rest) = (Cow::from(original), all);
        while let Err(ExecuteError::Search(change, number, miss)) = outcome {
            let (intent, is_first) = (&rest[number], number == 0 && rest.len() == all.len());
            (rest, self.failed) = (&rest[number + 1..], self.failed + 1);
            if change.splices().len() > 0 {
                draft = change.apply(&draft).into();
            }
            let mut step = None;
            if self.findings.len() < MAX_PROBLEMS {
                let mut finding = self.explain(&draft, intent, miss, is_first.then_some((original, &change)));
                step = finding.suggestion.as_ref().and_then(|suggestion| self.try_out(&draft, suggestion));
                finding.suggestion.take_if(|_| step.is_none());
                if is_unsettled(&finding) {
                    self.searches.left_out(intent.index, intent.replacement);
                }
                self.findings.push(finding);
            }
            outcome = resume(Text::Utf8(&draft), step.unwrap_or_default(), rest, self.rules);
        }
        if let Err(ExecuteError::TooLarge(error)) = outcome {
            Err(error)
        } else {
            Ok((draft, outcome.unwrap_or_default()))
        }
    }

    /// Explains one miss. With [`LineEndings::Document`], differences in line endings are ignored.
    fn explain(
        &mut self,
        draft: &str,
        intent: &SearchIntent<'_>,
        miss: Miss,
        spans: Option<(&str, &ChangeSet)>,
    ) -> Finding {
        if self.rules.line_endings == LineEndings::Exact {
            return self.searches.explain(draft, intent, miss, spans);
        }
        if miss == Miss::NoMatch && intent.locator.old.ends_with('\r') && draft.contains(intent.locator.old) {
            return Finding::bare(intent.index, Reason::NoMatch, Fact::SplitsLineBreak);
        }
        let [text, old, new] = [draft, intent.locator.old, intent.replacement].map(with_lf);
        let locator = Search { old: &old, ..intent.locator };
        let intent = SearchIntent { index: intent.index, locator, replacement: &new };
        self.searches.explain(&text, &intent, miss, spans.filter(|_| text.len() == draft.len()))
    }

    fn try_out(&self, draft: &str, suggestion: &AnyEdit) -> Option<ChangeSet> {
        let AnyEdit::Edit(edit) = suggestion else { return None };
        let searches = Intents::of(std::slice::from_ref(edit)).searches;
        resume(Text::Utf8(draft), ChangeSet::default(), &searches, self.rules).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::super::execute::execute;
    use super::*;
    use crate::{Edit, StringEdit, Unit};

    #[test]
    fn a_refusal_speaks_in_the_callers_terms() {
        let edits: [Edit; 2] = [StringEdit::new("a", "b").into(), StringEdit::new("zzz", "b").into()];
        let (text, intents, rules) =
            (Text::Utf8("a a"), Intents::of(&edits), ExecuteOptions::of_text(Unit::Utf8));
        let terms = MessageTerms { old: "`old_str`", all: None, reader: "`view`", ..MessageTerms::OWN };
        let Err(halt) = execute(text, &intents, rules) else { panic!("it applied") };
        let refusal = refuse(text, &intents, halt, rules, &RefusalContext { terms, ..RefusalContext::PLAIN });
        assert_eq!(
            refusal.problems().iter().map(|problem| &problem.message).collect::<Vec<_>>(),
            [
                "`old_str` matches 2 places. Send the edit for the one that you mean.",
                "`old_str` is not in the text. Nothing like it is there. Read the text again with `view` and copy from that."
            ]
        );
    }
}
