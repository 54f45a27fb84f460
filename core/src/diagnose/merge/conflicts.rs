//! Detects edits that cannot be merged, because their meaning may depend on where the old text was wrong.

use std::collections::HashSet;
use std::ops::Range;

use super::align::{Alignment, is_quote};
use super::intended_change::Intended;
use crate::change::token_diff::Hunk;
use crate::diagnose::normalize::equivalence::is_wordy;
use crate::diagnose::normalize::fold::{Folded, fold};
use crate::diagnose::normalize::token::{Kind, Token, spell};

/// The tokens of the line that `span` is in, without its ending.
fn line_of(tokens: &[Token<'_>], span: &Range<usize>) -> Range<usize> {
    let in_line = |token: &&Token<'_>| token.kind != Kind::Break;
    span.start - tokens[..span.start].iter().rev().take_while(in_line).count()
        ..span.end + tokens[span.end..].iter().take_while(in_line).count()
}

pub(super) fn collides(
    alignment: &Alignment<'_>,
    new: &[Token<'_>],
    change: &Intended,
    is_close: bool,
    document: &Folded<'_>,
) -> bool {
    let (sent, mut checked_to) = (&alignment.sent, 0);
    alignment.doubts.iter().any(|doubt| {
        let meets = |Hunk { old, .. }: &Hunk| {
            old.is_empty() || doubt.is_empty() || old.start < doubt.end && doubt.start < old.end
        };
        if change.near(doubt).iter().any(meets) {
            return true;
        } else if doubt.start < checked_to
            || sent[doubt.clone()].iter().any(|token| token.kind == Kind::Break)
        {
            return false;
        }
        let line = line_of(sent, doubt);
        checked_to = line.end;
        // A changed line that differs may be another line altogether, certainly so if it occurs elsewhere as sent. And
        // punctuation added to it may mean something else there, as `{n}` does in a string without its `f`.
        let adds_marks = || {
            change
                .added_to(&line, new)
                .any(|token| token.kind == Kind::Visible && !token.key.starts_with(is_wordy))
        };
        !change.near(&line).is_empty()
            && (!is_close || adds_marks() || document.text.contains(&fold(&spell(&sent[line.clone()]))))
    })
}

/// Whether the edit adds a word that the old text has only where it differs from the document.
pub(super) fn uses_disputed_word(alignment: &Alignment<'_>, new: &[Token<'_>], change: &Intended) -> bool {
    let there: HashSet<_> = alignment.found.iter().map(|token| &token.key).collect();
    let doubted =
        alignment.doubts.iter().flat_map(|doubt| &alignment.sent[doubt.clone()]).map(|token| &token.key);
    let disputed: HashSet<_> =
        doubted.filter(|key| key.starts_with(is_wordy) && !there.contains(key)).collect();
    change.hunks.iter().flat_map(|hunk| &new[hunk.new.clone()]).any(|token| disputed.contains(&token.key))
}

/// The lines that contain these old tokens, whose indices are ascending.
fn lines_with(old: &[Token<'_>], tokens: impl Iterator<Item = usize>) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    tokens.filter_map(move |at| (at >= end).then(|| line_of(old, &(at..at))).inspect(|line| end = line.end))
}

/// Whether a line that the document quotes with the other kind of quote would gain one, or lose half a pair.
pub(super) fn mixes_quotes(alignment: &Alignment<'_>, new: &[Token<'_>], change: &Intended) -> bool {
    lines_with(&alignment.sent, alignment.requoted.iter().copied()).any(|line| {
        alignment.requoted.range(line.clone()).filter(|&&at| change.drops(at)).count() % 2 == 1
            || change.added_to(&line, new).any(|token| is_quote(&token.key))
    })
}

/// Whether a typographic quote or dash of the document might end up in code, because its line gains code punctuation,
/// or loses the marker of a comment or a tag.
pub(super) fn turns_prose_to_code(alignment: &Alignment<'_>, new: &[Token<'_>], change: &Intended) -> bool {
    let old = &alignment.sent;
    let is_word = |at: usize| old.get(at).is_some_and(|token| token.key.starts_with(is_wordy));
    let marks = alignment.pairs().filter(|&(at, sent, found)| {
        let is_apostrophe = sent.key == "'" && at > 0 && is_word(at - 1) && is_word(at + 1);
        (is_quote(&sent.key) || sent.key == "-")
            && sent.key == found.key
            && sent.text != found.text
            && !is_apostrophe
            && !change.drops(at)
    });
    lines_with(old, marks.map(|(at, ..)| at)).any(|line| {
        change.added_to(&line, new).any(|token| matches!(token.text, "=" | "{" | "("))
            || line.filter(|&at| change.drops(at)).any(|at| matches!(old[at].text, "#" | "/" | "<"))
    })
}

/// Whether `new` opens a heredoc, or a multi-line string other than a docstring. Indentation inside those is content,
/// so it must not be converted.
pub(super) fn opens_literal(old: &str, new: &str) -> bool {
    let (known, mut is_open): (HashSet<_>, _) = (old.lines().map(str::trim).collect(), false);
    new.lines().map(str::trim).any(|line| {
        let quote = ["\"\"\"", "'''", "`"].into_iter().find(|quote| line.matches(quote).count() % 2 == 1);
        is_open ^= quote.is_some();
        !known.contains(line)
            && (is_open && quote.is_some_and(|quote| !line.starts_with(quote)) || has_heredoc(line))
    })
}

/// Whether a line has the like of `<<EOF` or `<<~'SQL'`. A regex would double the size of the smallest WebAssembly module.
fn has_heredoc(line: &str) -> bool {
    line.split("<<").skip(1).any(|rest| {
        let rest = [&['<'][..], &['-', '~'], &['\'', '"']]
            .iter()
            .fold(rest, |rest, marks| rest.strip_prefix(*marks).unwrap_or(rest));
        rest.bytes().take_while(u8::is_ascii_uppercase).nth(1).is_some()
    })
}
