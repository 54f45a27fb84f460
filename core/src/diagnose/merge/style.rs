//! Writes added text in the document's style (endings, indents, escapes), as far as the kept text proves that style.

use std::collections::{HashMap, HashSet};

use super::align::{Alignment, is_escaped, respelling};
use super::indent::Indents;
use crate::Cause;
use crate::diagnose::normalize::token::{Kind, Token};

/// A part of the merged text.
pub(super) enum Piece<'a> {
    /// Text as the document has it.
    Kept(String),
    /// Marks the position of the old token with this index, whether it is kept or dropped.
    Passed(usize),
    /// A token that is not in the document.
    Added(&'a Token<'a>),
}

pub(super) struct Style<'a> {
    /// The document's line ending near the place, if it has any.
    ending: Option<&'a str>,
    indents: Indents<'a>,
    /// Tokens that the document escapes and the edit did not; `None` where the document is inconsistent.
    escaped: HashMap<&'a str, Option<&'a str>>,
    /// The indices of the old tokens that show such escaping.
    evidence: HashSet<usize>,
    /// Whether some line break of the edit is `\n` in the document.
    escapes_breaks: bool,
}

impl<'a> Style<'a> {
    /// `nearby` is the found text with some lines around it.
    pub(crate) fn new(alignment: &Alignment<'a>, indents: Indents<'a>, nearby: &'a str) -> Self {
        let (mut escaped, mut evidence, mut escapes_breaks) = (HashMap::new(), HashSet::new(), false);
        let visible_pairs = || alignment.pairs().filter(|(_, sent, _)| sent.kind == Kind::Visible);
        for (index, sent, found) in visible_pairs() {
            if respelling(sent.text, found.text) == Some(Cause::Escapes) && sent.key == found.key {
                escaped.insert(sent.text, Some(found.text));
                evidence.insert(index);
            }
        }
        for (_, sent, found) in visible_pairs() {
            escaped.entry(sent.text).and_modify(|spelling| _ = spelling.take_if(|text| *text != found.text));
        }
        for link in alignment.links.iter().filter(|link| alignment.escapes_break(link)) {
            evidence.extend(link.old.clone());
            escapes_breaks = true;
        }
        let own_break = alignment.found.iter().find(|token| token.kind == Kind::Break);
        let ending = first_ending(own_break.map_or(nearby, |token| token.text));
        Self { ending, indents, escaped, evidence, escapes_breaks }
    }

    /// `None` where writing an added token would be a guess.
    ///
    /// What is escaped in one string or text node says nothing about the next, so an escape is written only in a
    /// segment that already has one.
    pub(crate) fn write(&self, pieces: &[Piece<'_>]) -> Option<String> {
        let mut text = String::new();
        for stretch in pieces.split_inclusive(|piece| self.ends_stretch(piece)) {
            let is_proven =
                stretch.iter().any(|piece| matches!(piece, Piece::Passed(at) if self.evidence.contains(at)));
            for (number, piece) in stretch.iter().enumerate() {
                match piece {
                    Piece::Kept(kept) => text += kept,
                    Piece::Passed(_) => {}
                    Piece::Added(token) => text += &self.added(token, is_proven, stretch.get(number + 1))?,
                }
            }
        }
        Some(text)
    }

    fn ends_stretch(&self, piece: &Piece<'_>) -> bool {
        let is_delimiter = |text: &str| {
            text.contains(['\r', '\n'])
                || !is_escaped(text) && text.contains(['"', '\'', '`', '<', '>', '{', '}'])
        };
        match piece {
            Piece::Kept(text) => is_delimiter(text),
            Piece::Passed(_) => false,
            Piece::Added(token) if token.kind == Kind::Break => !self.escapes_breaks,
            Piece::Added(token) => is_delimiter(token.text) && !self.escaped.contains_key(token.text),
        }
    }

    fn added(&self, token: &Token<'_>, is_proven: bool, next: Option<&Piece<'_>>) -> Option<String> {
        let ended = |ending: &str| [token.text.trim_end_matches(['\r', '\n']), ending].concat();
        match (token.kind, self.escaped.get(token.text)) {
            (Kind::Break, _) if self.escapes_breaks => is_proven.then(|| ended("\\n")),
            (Kind::Break, _) => Some(self.ending.map_or(token.text.to_owned(), ended)),
            (Kind::Indent, _) => self.indents.translate(token.text),
            // This may open a tag or be a literal `<`, and there is no way to tell.
            (_, Some(_)) if token.text == "<" && !next.is_some_and(starts_with_space) => None,
            (_, Some(spelling)) => spelling.filter(|_| is_proven).map(str::to_owned),
            _ if token.text.contains('\\') && self.doubles_backslashes() => None,
            _ => Some(token.text.to_owned()),
        }
    }

    fn doubles_backslashes(&self) -> bool {
        self.escapes_breaks || self.escaped.values().flatten().any(|spelling| spelling.contains('\\'))
    }
}

fn starts_with_space(piece: &Piece<'_>) -> bool {
    match piece {
        Piece::Kept(text) => text.starts_with(' '),
        Piece::Passed(_) => false,
        Piece::Added(token) => token.kind == Kind::Space,
    }
}

fn first_ending(text: &str) -> Option<&str> {
    let rest = &text[text.find(['\r', '\n'])?..];
    Some(&rest[..if rest.starts_with("\r\n") { 2 } else { 1 }])
}
