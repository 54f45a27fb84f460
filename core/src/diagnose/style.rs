//! Writes added text the way the document would: its line endings, indentation and escapes.

use std::collections::{BTreeMap, HashMap};

use super::align::{Alignment, respelling};
use super::token::{Kind, Token};
use crate::Cause;

pub(super) struct Style<'a> {
    /// The document's line ending near the place, if it has any.
    ending: Option<&'a str>,
    indents: Indents<'a>,
    /// Tokens that the document escapes and the edit did not; `None` where it does so only at times.
    escaped: HashMap<&'a str, Option<&'a str>>,
}

impl<'a> Style<'a> {
    /// `nearby` is the found text with some lines around it.
    pub(super) fn new(alignment: &Alignment<'a>, new: &[Token<'a>], nearby: &'a str) -> Self {
        let mut escaped = HashMap::new();
        let visible_pairs = || alignment.pairs().filter(|(sent, _)| sent.kind == Kind::Visible);
        for (sent, found) in
            visible_pairs().filter(|(sent, found)| respelling(sent.text, found.text) == Some(Cause::Escapes))
        {
            escaped.insert(sent.text, Some(found.text));
        }
        for (sent, found) in visible_pairs() {
            escaped
                .entry(sent.text)
                .and_modify(|spelling| *spelling = spelling.filter(|&text| text == found.text));
        }
        let breaks = |tokens: &[Token<'a>]| {
            tokens.iter().find(|token| token.kind == Kind::Break).map(|token| token.text)
        };
        let ending = match breaks(&alignment.found) {
            Some(text) => first_ending(text),
            None if breaks(&alignment.sent).is_some()
                && alignment.found.iter().any(|t| t.text.contains("\\n")) =>
            {
                Some("\\n")
            }
            None => first_ending(nearby),
        };
        Self { ending, indents: Indents::new(alignment, new, nearby), escaped }
    }

    /// The first token as the document would have it; `None` where that would be a guess.
    pub(super) fn write(&self, tokens: &[Token<'_>]) -> Option<String> {
        let Token { kind, text, .. } = tokens[0];
        match (kind, self.ending) {
            (Kind::Break, Some(ending)) => Some(format!("{}{ending}", text.trim_end_matches(['\r', '\n']))),
            (Kind::Indent, _) => Some(self.indents.translate(text)),
            (Kind::Visible, _) => match self.escaped.get(text) {
                // Whether this opens a tag or only shows one cannot be told.
                Some(_) if text == "<" && tokens.get(1).is_some_and(|next| next.kind == Kind::Visible) => {
                    None
                }
                Some(spelling) => spelling.map(str::to_owned),
                None if text.contains('\\') && self.escaped.values().flatten().any(|s| s.contains('\\')) => {
                    None
                }
                None => Some(text.to_owned()),
            },
            _ => Some(text.to_owned()),
        }
    }
}

fn first_ending(text: &str) -> Option<&str> {
    let rest = &text[text.find(['\r', '\n'])?..];
    Some(&rest[..if rest.starts_with("\r\n") { 2 } else { 1 }])
}

/// Turns the edit's indentation into the document's.
struct Indents<'a> {
    /// The document's indent for each one that the old text has, by the latter's length.
    seen: BTreeMap<usize, (&'a str, &'a str)>,
    /// One level in the edit, in characters, and in the document; `None` where they agree.
    level: Option<(usize, String)>,
}

impl<'a> Indents<'a> {
    fn new(alignment: &Alignment<'a>, new: &[Token<'a>], nearby: &str) -> Self {
        let seen: BTreeMap<_, _> = alignment.indents().map(|pair| (pair.0.len(), pair)).collect();
        let of_kind = |token: &&Token<'a>| token.kind == Kind::Indent;
        let sent: Vec<&str> =
            alignment.sent.iter().chain(new).filter(of_kind).map(|token| token.text).collect();
        let lines = nearby.lines().skip(1).filter(|line| !line.trim().is_empty());
        let around: Vec<&str> =
            lines.map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]).collect();

        let own: Vec<&str> = seen.values().map(|&(_, found)| found).collect();
        let (sent_tabs, tabs) = (uses_tabs(&sent), uses_tabs(&own).or(uses_tabs(&around)));
        let filler = if tabs.or(sent_tabs) == Some(true) { "\t" } else { " " };
        let (shallow, deep) = (seen.values().next(), seen.values().next_back());
        let steps = match shallow.zip(deep) {
            Some((a, b)) if a.0.len() < b.0.len() && a.1.len() < b.1.len() => {
                Some((b.0.len() - a.0.len(), b.1.len() - a.1.len()))
            }
            _ => {
                let step_of = |indents: &[&str], tabs| if tabs == Some(true) { 1 } else { step(indents) };
                let usual = (step_of(&sent, sent_tabs), step_of(&around, tabs));
                let scaled =
                    deep.filter(|(sent, found)| !sent.is_empty() && !found.is_empty() && sent != found);
                let retabbed = sent_tabs.zip(tabs).is_some_and(|(a, b)| a != b);
                let own = scaled.map(|(sent, found)| (sent.len(), found.len()));
                let is_level =
                    |spaces: usize, tabs: usize| [2, 4, 8].iter().any(|width| spaces == width * tabs);
                match own {
                    Some((from, to)) if from * usual.1 == to * usual.0 => Some(usual),
                    Some((from, to)) if retabbed && (is_level(from, to) || is_level(to, from)) => own,
                    _ => retabbed.then_some(usual),
                }
            }
        };
        let level = steps.map(|(from, to)| {
            let shared = (1..=from.min(to)).rev().find(|n| from % n == 0 && to % n == 0).unwrap_or(1);
            (from / shared, filler.repeat(to / shared))
        });
        Self { seen, level }
    }

    /// The document's indent for the nearest known one, deeper or shallower by as many levels.
    fn translate(&self, indent: &str) -> String {
        let nearest = self.seen.range(..=indent.len()).next_back().or(self.seen.first_key_value());
        let (sent, found) = nearest.map_or(("", ""), |(_, &pair)| pair);
        let convert = |part: &str| match &self.level {
            Some((step, level)) => level.repeat(part.len() / step) + &" ".repeat(part.len() % step),
            None => part.to_owned(),
        };
        match (indent.strip_prefix(sent), sent.strip_prefix(indent)) {
            (Some(deeper), _) => found.to_owned() + &convert(deeper),
            (_, Some(lost)) => {
                found.get(..found.len().saturating_sub(convert(lost).len())).unwrap_or(found).to_owned()
            }
            _ => indent.to_owned(),
        }
    }
}

/// Whether most indents start with a tab; `None` if nothing is indented.
fn uses_tabs(indents: &[&str]) -> Option<bool> {
    let starting = |first| indents.iter().filter(|indent| indent.starts_with(first)).count();
    (starting('\t') + starting(' ') > 0).then(|| starting('\t') > starting(' '))
}

/// The usual number of spaces in a level: the commonest change from one line to the next.
fn step(indents: &[&str]) -> usize {
    let changes: Vec<usize> = indents.windows(2).map(|pair| pair[0].len().abs_diff(pair[1].len())).collect();
    let votes = |step: usize| changes.iter().filter(|&&change| change == step).count();
    let commonest = [8, 3, 2, 4].into_iter().filter(|&step| votes(step) > 0).max_by_key(|&step| votes(step));
    commonest.unwrap_or(if indents.iter().all(|indent| indent.len() % 4 == 0) { 4 } else { 2 })
}
