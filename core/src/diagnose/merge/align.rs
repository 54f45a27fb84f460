//! Aligns the old text that was sent with the text that was found, token by token.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Range;

use crate::Cause;
use crate::change::token_diff::{Hunk, hunks_within};
use crate::diagnose::normalize::equivalence::{self, Atom, entity, is_wordy};
use crate::diagnose::normalize::token::{Kind, Token, spell, tokenize, visible_tokens};

/// The most tokens or lines that are diffed in detail. A longer difference becomes one hunk.
pub(super) const MOST_COMPARED: usize = 10_000;

pub(crate) struct Alignment<'a> {
    pub(crate) sent: Vec<Token<'a>>,
    pub(crate) found: Vec<Token<'a>>,
    /// Corresponding ranges of `sent` (old) and `found` (new). Together they cover both.
    pub(super) links: Vec<Hunk>,
    /// Ranges of `sent` where the found text differs in content, not just in form.
    pub(super) doubts: Vec<Range<usize>>,
    /// The quotes of `sent` for which the text has the other kind.
    pub(super) requoted: BTreeSet<usize>,
    pub(crate) causes: BTreeSet<Cause>,
}

/// The indent of a line that is in both texts.
pub(crate) struct IndentPair<'a> {
    /// The indent's token index in `sent`.
    pub(crate) token: usize,
    pub(crate) sent: &'a str,
    pub(crate) found: &'a str,
}

impl<'a> Alignment<'a> {
    pub(crate) fn new(sent: &'a str, found: &'a str) -> Self {
        let (sent, found) = (tokenize(sent), tokenize(found));
        let pairs = pair_visible_tokens(&sent, &found);
        let end = (sent.len(), found.len());
        let mut alignment = Self {
            sent,
            found,
            links: Vec::new(),
            doubts: Vec::new(),
            requoted: BTreeSet::new(),
            causes: BTreeSet::new(),
        };
        let mut from = (0, 0);
        for (old, new) in pairs {
            alignment.link_between(Hunk { old: from.0..old, new: from.1..new });
            if alignment.sent[old].key == alignment.found[new].key {
                alignment.causes.extend(respelling(alignment.sent[old].text, alignment.found[new].text));
            } else {
                alignment.causes.insert(Cause::Similar);
                alignment.requoted.insert(old);
            }
            alignment.links.push(Hunk { old: old..old + 1, new: new..new + 1 });
            from = (old + 1, new + 1);
        }
        alignment.link_between(Hunk { old: from.0..end.0, new: from.1..end.1 });
        alignment
    }

    /// The tokens that correspond one to one, with their index in `sent`.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, &Token<'a>, &Token<'a>)> {
        let single = self.links.iter().filter(|link| link.old.len() == 1 && link.new.len() == 1);
        single
            .map(|link| (link.old.start, &self.sent[link.old.start], &self.found[link.new.start]))
            .filter(|(_, a, b)| a.kind == b.kind)
    }

    /// For each token of `sent`, whether the found text differs there or has extra text before it, line endings aside.
    pub(crate) fn respelled(&self) -> Vec<bool> {
        let mut respelled = vec![false; self.sent.len() + 1];
        let unended = |tokens: &[Token<'_>]| spell(tokens).replace(['\r', '\n'], "");
        let differs = |link: &&Hunk| {
            let (sent, found) = (&self.sent[link.old.clone()], &self.found[link.new.clone()]);
            sent != found && (sent.len() != found.len() || unended(sent) != unended(found))
        };
        for link in self.links.iter().filter(differs) {
            respelled[link.old.start..link.old.end.max(link.old.start + 1)].fill(true);
        }
        respelled
    }

    pub(super) fn is_in_doubt(&self, span: &Range<usize>) -> bool {
        let first = self.doubts.partition_point(|doubt| doubt.end < span.start);
        self.doubts.get(first).is_some_and(|doubt| doubt.start < span.end)
    }

    /// Whether the found text has the escape `\n` where a real line break was sent.
    pub(super) fn escapes_break(&self, link: &Hunk) -> bool {
        self.sent[link.old.clone()].iter().any(|token| token.kind == Kind::Break)
            && self.found[link.new.clone()]
                .iter()
                .any(|token| token.kind != Kind::Visible && token.text.contains("\\n"))
    }

    pub(crate) fn indents(&self) -> impl Iterator<Item = IndentPair<'a>> {
        self.links.windows(2).filter_map(|links| {
            let (sent, found) = (self.sent.get(links[0].old.clone())?, self.found.get(links[0].new.clone())?);
            let ([sent], [found]) = (sent, found) else { return None };
            let (next, there) = (self.sent.get(links[1].old.start)?, self.found.get(links[1].new.start)?);
            let is_same_line = next.key == there.key && links[1].old.len() == 1 && links[1].new.len() == 1;
            (sent.kind == Kind::Indent && found.kind == Kind::Indent && is_same_line).then_some(IndentPair {
                token: links[0].old.start,
                sent: sent.text,
                found: found.text,
            })
        })
    }

    /// Whether the old text is the found text with `indent` taken off every line, its first too.
    pub(crate) fn is_dedented_by(&self, indent: &str) -> bool {
        let mut indents = self.indents().peekable();
        let is_indent = !indent.is_empty() && indent.trim_start_matches([' ', '\t']).is_empty();
        is_indent
            && indents.peek().is_some()
            && indents.all(|pair| pair.found.strip_prefix(indent) == Some(pair.sent))
    }

    /// Links the tokens between two paired visible ones: matching whitespace from both ends, and the rest as one link.
    fn link_between(&mut self, Hunk { old, new }: Hunk) {
        let (sent, found) = (&self.sent[old.clone()], &self.found[new.clone()]);
        let alike = |(a, b): &(&Token<'_>, &Token<'_>)| a.kind == b.kind && a.kind != Kind::Visible;
        let back = sent.iter().rev().zip(found.iter().rev()).take_while(alike).count();
        let front = sent.iter().zip(found).take_while(alike).count();
        // A line ending belongs to the line before it, an indent to the line after it.
        let front = front.min(sent.len().min(found.len()).saturating_sub(back.min(1)));
        let back = back.min(sent.len().min(found.len()) - front);
        let rest = Hunk { old: old.start + front..old.end - back, new: new.start + front..new.end - back };

        let has = |kind, tokens: &[Token<'_>]| tokens.iter().any(|token| token.kind == kind);
        if has(Kind::Visible, sent) || has(Kind::Visible, found) {
            let spans_lines = has(Kind::Break, &self.sent[rest.old.clone()])
                || has(Kind::Break, &self.found[rest.new.clone()]);
            let is_whole_line = front > 0 && sent[0].kind == Kind::Break && has(Kind::Break, &sent[front..]);
            self.doubts.push(if spans_lines || is_whole_line {
                old.clone()
            } else {
                self.whole_words(rest.old.clone())
            });
            self.causes.insert(Cause::Similar);
        } else if sent != found {
            self.causes.extend(respacing(&spell(sent), &spell(found)));
        }
        let single = |old: usize, new: usize| Hunk { old: old..old + 1, new: new..new + 1 };
        self.links.extend((0..front).map(|step| single(old.start + step, new.start + step)));
        self.links.extend(Some(rest.clone()).filter(|rest| !rest.old.is_empty() || !rest.new.is_empty()));
        self.links.extend((0..back).map(|step| single(rest.old.end + step, rest.new.end + step)));
    }

    fn whole_words(&self, span: Range<usize>) -> Range<usize> {
        let wordy = |token: &&Token<'_>| token.key.starts_with(is_wordy);
        let before = self.sent[..span.start].iter().rev().take_while(wordy).count();
        span.start - before..span.end + self.sent[span.end..].iter().take_while(wordy).count()
    }
}

/// A text's visible tokens, grouped by line.
struct VisibleTokens<'a> {
    indices: Vec<usize>,
    keys: Vec<&'a str>,
    /// Where each line starts among the visible tokens, and where the last one ends.
    line_starts: Vec<usize>,
}

impl<'a> VisibleTokens<'a> {
    fn new(tokens: &'a [Token<'_>]) -> Self {
        let indices = visible_tokens(tokens);
        let starts_line =
            |&visible: &usize| visible == 0 || tokens[indices[visible] - 1].kind == Kind::Indent;
        let line_starts = (0..indices.len()).filter(starts_line).chain([indices.len()]).collect();
        // A formatter swaps one kind of quote for the other, which leaves a line the same line.
        let key =
            |&index: &usize| if is_quote(&tokens[index].key) { "'" } else { tokens[index].key.as_str() };
        Self { keys: indices.iter().map(key).collect(), indices, line_starts }
    }

    fn lines(&self) -> Vec<&[&'a str]> {
        self.line_starts.windows(2).map(|line| &self.keys[line[0]..line[1]]).collect()
    }

    fn of_lines(&self, lines: Range<usize>) -> Range<usize> {
        self.line_starts[lines.start]..self.line_starts[lines.end]
    }
}

/// Pairs the visible tokens that are certainly the same in both: first by whole lines, then within lines that replace
/// each other one for one.
fn pair_visible_tokens(sent: &[Token<'_>], found: &[Token<'_>]) -> Vec<(usize, usize)> {
    let (old, new) = (VisibleTokens::new(sent), VisibleTokens::new(found));
    let mut unpaired = Vec::new();
    let line_hunks = if old.keys == new.keys { Vec::new() } else { sure_hunks(&old.lines(), &new.lines()) };
    for lines in line_hunks {
        let whole = Hunk { old: old.of_lines(lines.old.clone()), new: new.of_lines(lines.new.clone()) };
        if old.keys[whole.old.clone()] == new.keys[whole.new.clone()] && lines.old.len() != lines.new.len() {
            continue;
        } else if lines.old.len() != lines.new.len() {
            unpaired.push(whole);
            continue;
        }
        for (a, b) in lines.old.zip(lines.new).map(|(a, b)| (old.of_lines(a..a + 1), new.of_lines(b..b + 1)))
        {
            let inside = sure_hunks(&old.keys[a.clone()], &new.keys[b.clone()]);
            let differing: usize = inside.iter().map(|hunk| hunk.old.len()).sum();
            let words = |keys: &[&str]| keys.iter().filter(|key| key.starts_with(is_wordy)).count();
            let words_lost: usize =
                inside.iter().map(|hunk| words(&old.keys[a.clone()][hunk.old.clone()])).sum();
            if 2 * differing > a.len() || words_lost > 0 && words_lost == words(&old.keys[a.clone()]) {
                // What two dissimilar lines share, such as brackets, is coincidence.
                unpaired.push(Hunk { old: a, new: b });
            } else {
                unpaired.extend(inside.into_iter().map(|hunk| hunk.shifted(a.start, b.start)));
            }
        }
    }
    unpaired.push(Hunk { old: old.keys.len()..0, new: new.keys.len()..0 });
    let mut pairs = Vec::new();
    let mut from = (0, 0);
    for hunk in unpaired {
        let kept = old.indices[from.0..hunk.old.start].iter().zip(&new.indices[from.1..hunk.new.start]);
        pairs.extend(kept.map(|(&a, &b)| (a, b)));
        from = (hunk.old.end, hunk.new.end);
    }
    pairs
}

/// Diff hunks, with each pure insertion or deletion widened over every position that it could slide to.
fn sure_hunks<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<Hunk> {
    let found = hunks_within(old, new, MOST_COMPARED);
    let mut sure: Vec<Hunk> = Vec::new();
    for (index, hunk) in found.iter().enumerate() {
        let (mut left, mut right) = (0, 0);
        if hunk.old.is_empty() || hunk.new.is_empty() {
            let (side, span) = if hunk.old.is_empty() { (new, &hunk.new) } else { (old, &hunk.old) };
            let before = hunk.old.start - sure.last().map_or(0, |last| last.old.end);
            let after = found.get(index + 1).map_or(old.len(), |next| next.old.start) - hunk.old.end;
            left = (1..=before).take_while(|step| side[span.start - step] == side[span.end - step]).count();
            right = (0..after).take_while(|step| side[span.start + step] == side[span.end + step]).count();
        }
        sure.push(Hunk {
            old: hunk.old.start - left..hunk.old.end + right,
            new: hunk.new.start - left..hunk.new.end + right,
        });
    }
    sure
}

pub(super) fn is_quote(key: &str) -> bool {
    matches!(key, "'" | "\"")
}

pub(super) fn is_escaped(spelling: &str) -> bool {
    spelling.contains('\\') || spelling.match_indices('&').any(|(at, _)| entity(&spelling[at..]).is_some())
}

/// Why two visible tokens with the same key are written differently, if they are.
pub(super) fn respelling(sent: &str, found: &str) -> Option<Cause> {
    if sent == found {
        None
    } else if equivalence::nfd(sent) == equivalence::nfd(found) {
        Some(Cause::UnicodeForm)
    } else if is_escaped(sent) || is_escaped(found) {
        Some(Cause::Escapes)
    } else {
        Some(Cause::Lookalike)
    }
}

/// Why two runs of whitespace differ.
fn respacing(sent: &str, found: &str) -> Vec<Cause> {
    let spellings = |text, wanted: fn(&str) -> bool| -> Vec<&str> {
        equivalence::atoms(text).map(|(_, spelling)| spelling).filter(|spelling| wanted(spelling)).collect()
    };
    let differ = |wanted| spellings(sent, wanted) != spellings(found, wanted);
    let layout = |text| -> String {
        let plain = |(atom, spelling): (Atom, &str)| match atom {
            Atom::Break => Some('\n'),
            Atom::Space => Some(if matches!(spelling, "\t" | "\\t") { '\t' } else { ' ' }),
            _ => None,
        };
        equivalence::atoms(text).filter_map(plain).collect()
    };
    let both_break = sent.contains(['\r', '\n']) && found.contains(['\r', '\n']);
    let endings = |text: &str| (text.contains('\r'), text.contains('\n'));
    let causes = [
        (Cause::LineEndings, both_break && endings(sent) != endings(found)),
        (Cause::Whitespace, layout(sent) != layout(found)),
        (Cause::Lookalike, differ(|spelling| !spelling.is_ascii())),
        (Cause::Escapes, differ(is_escaped)),
    ];
    let named: Vec<_> = causes.into_iter().filter_map(|(cause, holds)| holds.then_some(cause)).collect();
    if named.is_empty() && sent != found {
        vec![if both_break { Cause::LineEndings } else { Cause::Whitespace }]
    } else {
        named
    }
}
