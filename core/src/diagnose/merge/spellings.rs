//! The document's own text for each old token that the edit keeps.

use std::ops::Range;

use super::align::Alignment;
use super::intended_change::Intended;
use crate::change::token_diff::Hunk;
use crate::diagnose::normalize::equivalence::is_wordy;
use crate::diagnose::normalize::token::{Kind, Token, spell};

pub(super) struct Spellings {
    /// For each old token; `None` where the document has no text for that token alone.
    pub(crate) kept: Vec<Option<String>>,
    /// Text that the document has and the old text lacks, before each token and at the end.
    pub(super) extra: Vec<String>,
}

impl Spellings {
    /// The document's text for every token, before the edit.
    pub(super) fn of_document(alignment: &Alignment<'_>) -> Self {
        let count = alignment.sent.len();
        let (mut kept, mut extra) = (vec![Some(String::new()); count], vec![String::new(); count + 1]);
        for link in &alignment.links {
            let text = spell(&alignment.found[link.new.clone()]);
            if link.old.is_empty() {
                extra[link.old.start] = text;
            } else {
                kept[link.old.start] = Some(text);
            }
        }
        Self { kept, extra }
    }

    /// What remains valid after `change`, which was computed for the old tokens in `compared`.
    pub(crate) fn new(
        alignment: &Alignment<'_>,
        new: &[Token<'_>],
        change: &Intended,
        compared: &Range<usize>,
    ) -> Self {
        let (mut spellings, old) = (Self::of_document(alignment), &alignment.sent);
        for link in &alignment.links {
            let cuts = |hunk: &Hunk| {
                let beyond_edge = hunk.old.is_empty() && (hunk.old.start == 0 || hunk.old.start == old.len());
                let absent = link.new.is_empty() && compared.contains(&link.old.start);
                hunk.old.start < link.old.end && link.old.start < hunk.old.end || beyond_edge && absent
            };
            // A blank line that only the caller has is meant to separate the lines that it adds there.
            let is_break = |token: &Token<'_>| token.kind == Kind::Break;
            let around = link.old.start.saturating_sub(1)..old.len().min(link.old.end + 1);
            let sets_off = link.new.is_empty()
                && compared.contains(&link.old.start)
                && old[around.clone()].iter().filter(|token| is_break(token)).count() > 1
                && change.near(&around).iter().any(|hunk| hunk.old.is_empty() && hunk.new.len() > 1);
            if sets_off || change.near(&link.old).iter().any(cuts) {
                spellings.kept[link.old.clone()].fill(None);
            }
        }
        for hunk in &change.hunks {
            spellings.drop_doubled_spaces(hunk, &new[hunk.new.clone()], old);
        }
        // Where the document wraps lines differently, an added comment or bracket could end up anywhere.
        let is_word = |token: &Token<'_>| token.kind == Kind::Space || token.key.starts_with(is_wordy);
        for (line, is_senders_wrap) in rewrapped_lines(alignment) {
            // After lines that only the caller wraps, an added line may be meant to join their block.
            let next = line.end..line.end + 1;
            if line.clone().any(|at| change.drops(at) && !is_word(&old[at]))
                || !change.added_to(&line, new).all(is_word)
                || is_senders_wrap && change.near(&next).iter().any(|hunk| hunk.new.len() > 1)
            {
                for at in (line.start + 1..line.end).filter(|&at| !alignment.is_in_doubt(&(at..at + 1))) {
                    spellings.extra[at].clear();
                    spellings.kept[at].take_if(|_| old[at].kind != Kind::Visible);
                }
            }
        }
        spellings
    }

    /// Drops the document's extra space where the edit adds its own, or removes the text that the space separated.
    fn drop_doubled_spaces(&mut self, hunk: &Hunk, added: &[Token<'_>], old: &[Token<'_>]) {
        let is_blank = |token: &Token<'_>| token.kind != Kind::Visible;
        let starts_line = old[..hunk.old.start].last().is_none_or(is_blank);
        let sides = [
            (hunk.old.start, added.first().is_none_or(is_blank)),
            (hunk.old.end, added.last().map_or(starts_line, is_blank)),
        ];
        for (at, _) in sides.into_iter().filter(|&(_, is_doubled)| is_doubled) {
            if self.extra[at].trim_start_matches([' ', '\t']).is_empty() {
                self.extra[at].clear();
            }
        }
    }
}

/// Ranges of old tokens between two shared line breaks in which only one text has a further break, each with whether
/// that text is the old one.
fn rewrapped_lines(alignment: &Alignment<'_>) -> Vec<(Range<usize>, bool)> {
    let has_break = |tokens: &[Token<'_>]| tokens.iter().any(|token| token.kind == Kind::Break);
    let is_inner_gap = |tokens: &[Token<'_>], gap: &Range<usize>| {
        let is_visible = |token: &Token<'_>| token.kind == Kind::Visible;
        [tokens[..gap.start].last(), tokens.get(gap.end)].iter().all(|side| side.is_some_and(is_visible))
            && !tokens[gap.clone()].iter().any(is_visible)
    };
    let (mut lines, mut start, mut wrap) = (Vec::new(), 0, None);
    for link in &alignment.links {
        let breaks =
            [has_break(&alignment.sent[link.old.clone()]), has_break(&alignment.found[link.new.clone()])];
        if breaks == [true; 2] {
            lines.extend(wrap.take().map(|is_senders| (start..link.old.start, is_senders)));
            start = link.old.end;
        } else if breaks[0] != breaks[1]
            && !alignment.escapes_break(link)
            && is_inner_gap(&alignment.sent, &link.old)
            && is_inner_gap(&alignment.found, &link.new)
        {
            wrap = Some(breaks[0] || wrap == Some(true));
        }
    }
    lines.extend(wrap.map(|is_senders| (start..alignment.sent.len(), is_senders)));
    lines
}
