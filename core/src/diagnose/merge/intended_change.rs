//! The diff from the caller's old text to its new text: which tokens are kept, removed or moved.

use std::collections::HashMap;
use std::ops::Range;

use super::align::{Alignment, MOST_COMPARED};
use crate::change::token_diff::{Hunk, hunks_within};
use crate::diagnose::normalize::equivalence::is_wordy;
use crate::diagnose::normalize::token::{Kind, Token};

pub(super) struct Intended {
    pub(crate) hunks: Vec<Hunk>,
    /// For each new token of a moved or repeated line, the old token that it came from.
    pub(super) origins: HashMap<usize, usize>,
}

/// A line's tokens, and among those its content: all but its indent and its ending.
struct Line {
    all: Range<usize>,
    content: Range<usize>,
}

impl Intended {
    /// Diffs by lines and then by tokens, so that a line still counts as kept when its indent changes.
    pub(crate) fn new(alignment: &Alignment<'_>, new: &[Token<'_>], compared: Hunk) -> Self {
        let (old, is_respelled) = (&alignment.sent[..], alignment.respelled());
        let (old_lines, new_lines) = (lines(old, compared.old.clone()), lines(new, compared.new.clone()));
        let old_keys: Vec<_> = old_lines.iter().map(|line| &old[line.content.clone()]).collect();
        let new_keys: Vec<_> = new_lines.iter().map(|line| &new[line.content.clone()]).collect();
        let respelled_lines: HashMap<_, _> = (old_keys.iter().zip(&old_lines))
            .filter(|(_, line)| {
                is_respelled[line.content.start..line.all.end].contains(&true)
                    && old[line.content.clone()].iter().any(|token| token.key.starts_with(is_wordy))
                    && !alignment.is_in_doubt(&line.all)
            })
            .map(|(key, line)| (*key, line.content.start..line.all.end))
            .collect();

        let by_token = |Hunk { old: a, new: b }: Hunk| {
            let parts = hunks_within(&old[a.clone()], &new[b.clone()], MOST_COMPARED);
            parts.into_iter().map(move |part| part.shifted(a.start, b.start))
        };
        let tokens = |lines: &[Line], range: Range<usize>, end: usize| {
            let start_of = |number: usize| lines.get(number).map_or(end, |line| line.all.start);
            start_of(range.start)..start_of(range.end)
        };
        let (mut intended, mut from) = (Self { hunks: Vec::new(), origins: HashMap::new() }, (0, 0));
        let end = Hunk { old: old_lines.len()..old_lines.len(), new: new_lines.len()..new_lines.len() };
        for changed in hunks_within(&old_keys, &new_keys, MOST_COMPARED).into_iter().chain([end]) {
            for (a, b) in old_lines[from.0..changed.old.start].iter().zip(&new_lines[from.1..]) {
                intended.hunks.extend(by_token(Hunk {
                    old: a.all.start..a.content.start,
                    new: b.all.start..b.content.start,
                }));
                intended
                    .hunks
                    .extend(by_token(Hunk { old: a.content.end..a.all.end, new: b.content.end..b.all.end }));
            }
            from = (changed.old.end, changed.new.end);
            let known = intended.origins.len();
            for number in changed.new.clone() {
                let origin = respelled_lines.get(new_keys[number]).cloned().unwrap_or_default();
                let Line { all, content } = &new_lines[number];
                intended.origins.extend(
                    (content.start..all.end).zip(origin).filter(|&(at, origin)| new[at] == old[origin]),
                );
            }
            let whole = Hunk {
                old: tokens(&old_lines, changed.old, compared.old.end),
                new: tokens(&new_lines, changed.new, compared.new.end),
            };
            if intended.origins.len() > known {
                intended.hunks.push(whole);
            } else {
                let parts = by_token(whole.clone()).collect();
                intended.hunks.extend(without_chance_matches(parts, &whole, [old, new], &is_respelled));
            }
        }
        intended.hunks.dedup_by(|next, last| {
            let touches = (last.old.end, last.new.end) == (next.old.start, next.new.start);
            if touches {
                (last.old.end, last.new.end) = (next.old.end, next.new.end);
            }
            touches
        });
        intended
    }

    pub(super) fn drops(&self, token: usize) -> bool {
        self.near(&(token..token)).iter().any(|hunk| hunk.old.contains(&token))
    }

    /// The tokens of `new` that are inserted into a line of the old text, or that split it.
    pub(super) fn added_to<'a, 'b>(
        &'a self,
        line: &Range<usize>,
        new: &'a [Token<'b>],
    ) -> impl Iterator<Item = &'a Token<'b>> {
        let Range { start, end } = *line;
        let own = move |hunk: &Hunk| {
            let added = &new[hunk.new.clone()];
            let mut parts = added.split(|token| token.kind == Kind::Break);
            match (start < hunk.old.start, hunk.old.end < end) {
                (true, false) => parts.next().unwrap_or(added),
                (false, true) => parts.next_back().unwrap_or(added),
                _ => added,
            }
        };
        self.near(line).iter().flat_map(own).filter(|token| !token.text.is_empty())
    }

    /// The hunks that overlap or touch these old tokens.
    pub(crate) fn near(&self, span: &Range<usize>) -> &[Hunk] {
        let later = &self.hunks[self.hunks.partition_point(|hunk| hunk.old.end < span.start)..];
        &later[..later.partition_point(|hunk| hunk.old.start <= span.end)]
    }
}

fn lines(tokens: &[Token<'_>], within: Range<usize>) -> Vec<Line> {
    let mut end = within.start;
    let line = |own: &[Token<'_>]| {
        let start = end;
        end += own.len();
        let [indent, ending] =
            [own[0].kind == Kind::Indent, own[own.len() - 1].kind == Kind::Break].map(usize::from);
        Line { all: start..end, content: start + indent..end - ending }
    };
    tokens[within].split_inclusive(|token| token.kind == Kind::Break).map(line).collect()
}

/// Punctuation that both texts have between changed words may match by chance: the apostrophe of `it's` is not the
/// quote of `f('x')`. If the document writes it differently, it counts as changed.
fn without_chance_matches(
    parts: Vec<Hunk>,
    whole: &Hunk,
    [old, new]: [&[Token<'_>]; 2],
    is_respelled: &[bool],
) -> Vec<Hunk> {
    let is_word = |tokens: &[Token<'_>], at: Option<usize>| {
        at.and_then(|at| tokens.get(at)).is_some_and(|token| token.key.starts_with(is_wordy))
    };
    // Inside a word, opening one, or neither.
    let role = |tokens, at: usize| is_word(tokens, Some(at + 1)).then(|| is_word(tokens, at.checked_sub(1)));
    let (mut hunks, mut from) = (Vec::new(), (whole.old.start, whole.new.start));
    let end = Hunk { old: whole.old.end..whole.old.end, new: whole.new.end..whole.new.end };
    for part in parts.into_iter().chain([end]) {
        let kept = Hunk { old: from.0..part.old.start, new: from.1..part.new.start };
        let changes_role = |(a, b): (usize, usize)| {
            is_respelled[a] && old[a].kind == Kind::Visible && role(old, a) != role(new, b)
        };
        if !kept.old.clone().any(|at| is_word(old, Some(at)))
            && kept.old.clone().zip(kept.new.clone()).any(changes_role)
        {
            hunks.push(kept);
        }
        from = (part.old.end, part.new.end);
        hunks.extend(Some(part).filter(|part| !part.old.is_empty() || !part.new.is_empty()));
    }
    hunks
}
