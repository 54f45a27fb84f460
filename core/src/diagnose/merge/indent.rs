//! Converts the indentation of added lines to the document's.
//!
//! The lines that both texts have show how the caller's indents map to the document's. Each rule that explains those is
//! a candidate, and an indent is converted only if the likeliest rules agree.

use std::collections::HashMap;

use super::align::{Alignment, IndentPair};
use super::intended_change::Intended;
use crate::change::token_diff::{gaps, hunks};
use crate::diagnose::normalize::token::{Kind, Token};

const LEVELS: [&str; 5] = ["\t", "    ", "  ", "        ", "   "];

pub(crate) fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// Whether, from the second line on, indentation rises, falls and stays level at the same lines in both texts.
pub(super) fn steps_alike(sent: &str, found: &str) -> bool {
    let [sent, found] = [sent, found].map(|text| {
        let depths: Vec<_> = text
            .lines()
            .skip(1)
            .filter(|line| !line.trim().is_empty())
            .map(|line| indent_of(line).len())
            .collect();
        depths.windows(2).map(|pair| pair[0].cmp(&pair[1])).collect::<Vec<_>>()
    });
    sent == found
}

/// Whether `merged` removes a line that opens a block in `found` without dedenting the body to take its place. Both are
/// whole lines. If the caller's indents are inconsistent, they cannot show how far the body should move.
pub(super) fn strands_body(found: &str, merged: &str) -> bool {
    let [old, new] =
        [found, merged].map(|text| text.lines().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>());
    let [old_keys, new_keys] =
        [&old, &new].map(|lines| lines.iter().map(|line| line.trim()).collect::<Vec<_>>());
    let (changed, depth) = (hunks(&old_keys, &new_keys), |line: &str| indent_of(line).len());
    let opens = |line: &&str| {
        line.ends_with([':', '{', '(', '[', '>', '|']) || line.ends_with(" do") || line.ends_with("then")
    };
    let mut is_gone = vec![false; old.len()];
    for hunk in changed.iter().filter(|hunk| !new_keys[hunk.new.clone()].iter().any(opens)) {
        is_gone[hunk.old.clone()].fill(true);
    }
    let kept: HashMap<_, _> =
        gaps(changed.into_iter(), old.len(), new.len()).flat_map(|same| same.old.zip(same.new)).collect();
    // For each removed opener around the current line: its depth, and how much deeper its body is.
    let mut gone: Vec<(usize, usize)> = Vec::new();
    old.iter().enumerate().any(|(at, line)| {
        gone.retain(|&(own, _)| own < depth(line));
        let step = old.get(at + 1).map_or(0, |next| depth(next).saturating_sub(depth(line)));
        gone.extend((is_gone[at] && step > 0 && opens(&old_keys[at])).then_some((depth(line), step)));
        let shift: usize = gone.iter().map(|(_, step)| step).sum();
        shift > 0 && kept.get(&at).is_some_and(|&now| depth(new[now]) + shift != depth(line))
    })
}

pub(super) struct Indents<'a> {
    /// The document's indent for each one that was sent; `None` where it has several.
    seen: HashMap<&'a str, Option<&'a str>>,
    /// The likeliest rules that explain every pair.
    rules: Vec<Rule>,
    /// Whether a rule also explains the lines that the edit replaces.
    pub(super) is_even: bool,
}

impl<'a> Indents<'a> {
    /// `nearby` is the found text with some lines around it.
    pub(crate) fn new(
        alignment: &Alignment<'a>,
        new: &[Token<'a>],
        change: &Intended,
        nearby: &str,
        starts_line: bool,
    ) -> Self {
        // A first line has no token for an indent that it lacks.
        let first = match (alignment.sent.first(), alignment.found.first()) {
            (Some(sent), Some(found))
                if starts_line && found.kind == Kind::Visible && sent.kind != Kind::Break =>
            {
                Some(IndentPair {
                    token: 0,
                    sent: if sent.kind == Kind::Indent { sent.text } else { "" },
                    found: "",
                })
            }
            _ => None,
        };
        let mut pairs: Vec<_> = first.into_iter().chain(alignment.indents()).collect();
        let indents = |tokens: &[Token<'a>]| -> Vec<&str> {
            tokens.iter().filter(|token| token.kind == Kind::Indent).map(|token| token.text).collect()
        };
        let around: Vec<_> =
            nearby.lines().skip(1).filter(|line| !line.trim().is_empty()).map(indent_of).collect();
        let levels = [usual_level(&[&indents(&alignment.sent), &indents(new)]), usual_level(&[&around])];
        let mut rules = if pairs.is_empty() { vec![Rule::default()] } else { likeliest(&pairs, levels) };
        let is_even = !rules.is_empty();
        if !is_even {
            // A misremembered indent does no harm if the edit replaces it.
            pairs.retain(|pair| !change.drops(pair.token));
            rules = likeliest(&pairs, levels);
        }
        let mut seen = HashMap::new();
        for pair in pairs.iter().filter(|_| !rules.is_empty()) {
            let known: &mut Option<&str> = seen.entry(pair.sent).or_insert(Some(pair.found));
            known.take_if(|known| *known != pair.found);
        }
        Self { seen, rules, is_even }
    }

    pub(super) fn translate(&self, indent: &str) -> Option<String> {
        if let Some(Some(found)) = self.seen.get(indent) {
            return Some((*found).to_owned());
        }
        let mut results = self.rules.iter().map(|rule| rule.apply(indent));
        results.next()?.filter(|first| results.all(|other| other.as_ref() == Some(first)))
    }
}

/// Maps an indent: converts each level (four spaces to a tab, say), then drops or adds a margin.
#[derive(Default)]
struct Rule {
    levels: Option<[&'static str; 2]>,
    dropped: String,
    added: String,
}

impl Rule {
    /// The rule with these levels that explains `pair`.
    fn fitted(levels: Option<[&'static str; 2]>, pair: &IndentPair<'_>) -> Option<Self> {
        let rule = Self { levels, ..Self::default() };
        if rule.explains(pair) {
            return Some(rule);
        }
        let scaled = rule.apply(pair.sent)?;
        match (pair.found.strip_suffix(&scaled), scaled.strip_suffix(pair.found)) {
            (Some(added), _) => Some(Self { added: added.to_owned(), ..rule }),
            (_, dropped) => Some(Self { dropped: dropped?.to_owned(), ..rule }),
        }
    }

    /// None if the line would start left of the margin.
    fn apply(&self, indent: &str) -> Option<String> {
        let scaled = self.levels.map_or(indent.to_owned(), |[sent, found]| {
            let rest = indent.trim_start_matches(sent);
            found.repeat((indent.len() - rest.len()) / sent.len()) + rest
        });
        Some([&self.added, scaled.strip_prefix(&self.dropped)?].concat())
    }

    fn explains(&self, pair: &IndentPair<'_>) -> bool {
        // After its tabs, a document may align with any number of spaces.
        let widened = |indent: &str| match self.levels {
            Some([spaces, "\t"]) if indent.starts_with('\t') => indent.replace('\t', spaces),
            _ => indent.to_owned(),
        };
        self.apply(pair.sent).is_some_and(|indent| widened(&indent) == widened(pair.found))
    }

    /// Lower is likelier: one mistake before two, and the texts' usual levels before any others.
    fn rank(&self, usual: [Option<&str>; 2]) -> u8 {
        let margin = [&*self.dropped, &self.added].concat();
        let is_usual = self.levels.is_some_and(|levels| levels.map(Some) == usual);
        let mixes = usual[0].is_some_and(|level| !margin.starts_with(&level[..1]));
        match (self.levels, margin.is_empty()) {
            (None, true) => 0,
            (Some(_), true) if is_usual => 1,
            (None, false) if !mixes => 2,
            (Some(_), true) => 3,
            (Some(_), false) if is_usual => 3,
            (None, false) => 4,
            (Some(_), false) => 5,
        }
    }
}

fn likeliest(pairs: &[IndentPair<'_>], usual: [Option<&str>; 2]) -> Vec<Rule> {
    let Some(first) = pairs.iter().min_by_key(|pair| pair.sent.len()) else { return Vec::new() };
    let scales =
        LEVELS.into_iter().flat_map(|sent| LEVELS.map(|found| [sent, found])).filter(|[a, b]| a != b);
    let fitted = [None].into_iter().chain(scales.map(Some)).filter_map(|levels| Rule::fitted(levels, first));
    let mut rules: Vec<_> = fitted.filter(|rule| pairs.iter().all(|pair| rule.explains(pair))).collect();
    let best = rules.iter().map(|rule| rule.rank(usual)).min();
    rules.retain(|rule| Some(rule.rank(usual)) == best);
    rules
}

/// The commonest step from one line's indent to the next one's.
fn usual_level(texts: &[&[&str]]) -> Option<&'static str> {
    let steps = texts.iter().flat_map(|indents| indents.windows(2));
    let steps: Vec<_> =
        steps.filter_map(|pair| pair[0].strip_prefix(pair[1]).or(pair[1].strip_prefix(pair[0]))).collect();
    let votes = |level: &&str| steps.iter().filter(|&step| step == level).count();
    LEVELS.into_iter().rev().filter(|level| votes(level) > 0).max_by_key(votes)
}
