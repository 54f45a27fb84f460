//! A three-way merge: makes the caller's change in the text as it really is.

use std::ops::Range;

use super::align::{Alignment, MOST_COMPARED};
use super::fold::{Folded, fold};
use super::locate::Fit;
use super::style::Style;
use super::token::{Kind, Token, spell, tokenize};
use crate::Cause;
use crate::change::sequence::{Hunk, hunks_within};
use crate::text::offsets::{ceil_boundary, floor_boundary};

/// Bytes on each side of the place from which the document's style is read.
const STYLE_REACH: usize = 1500;

/// The text that should replace the fit's span, or `None` if the change collides with a difference.
pub(super) fn merge(document: &Folded<'_>, fit: &Fit) -> Option<String> {
    let source = document.source;
    let found = &source[fit.span.clone()];
    let alignment = Alignment::new(&fit.reading.old, found);
    let mut new = tokenize(&fit.reading.new);
    // An old text that starts with an indent starts a line, and so does the new text.
    let starts_with = |tokens: &[Token<'_>], kind| tokens.first().is_some_and(|token| token.kind == kind);
    if starts_with(&alignment.sent, Kind::Indent)
        && starts_with(&new, Kind::Visible)
        && alignment.indents().any(|pair| pair.0.is_empty())
    {
        new.insert(0, Token { kind: Kind::Indent, text: "", key: String::new() });
    }
    let (old_span, new_span) = without_absent_edges(&alignment, &new);
    let change: Vec<Hunk> = changed_tokens(&alignment.sent[old_span.clone()], &new[new_span.clone()])
        .into_iter()
        .map(|hunk| hunk.shifted(old_span.start, new_span.start))
        .collect();
    // A hunk too long to compare may hold text that the caller kept and the document spells otherwise.
    let is_rough = |hunk: &Hunk| {
        hunk.old.len() + hunk.new.len() > MOST_COMPARED
            && hunk.old.len().min(hunk.new.len()) > MOST_COMPARED / 100
    };
    let is_respelled =
        fit.causes.iter().any(|&cause| cause > Cause::LineEndings && cause != Cause::LineNumbers);
    if is_respelled && change.iter().any(is_rough) || collides(&alignment, &change, fit.is_close(), document)
    {
        return None;
    }

    let nearby = floor_boundary(source, fit.span.start.saturating_sub(STYLE_REACH))
        ..ceil_boundary(source, fit.span.end + STYLE_REACH);
    let style = Style::new(&alignment, &new, &source[nearby]);
    let (kept, mut extra) = spellings(&alignment, &change, &old_span);
    let mut merged = String::new();
    let mut from = 0;
    let end = Hunk { old: alignment.sent.len()..alignment.sent.len(), new: 0..0 };
    for hunk in change.iter().chain([&end]) {
        for index in from..hunk.old.start {
            merged += &std::mem::take(&mut extra[index]);
            merged += &kept[index].clone().or_else(|| style.write(&alignment.sent[index..]))?;
        }
        merged += &std::mem::take(&mut extra[hunk.old.start]);
        for index in hunk.new.clone() {
            merged += &style.write(&new[index..])?;
        }
        from = hunk.old.end;
    }
    (merged != found || change.is_empty()).then_some(merged)
}

/// The old and new tokens without edge whitespace that both have and the document does not, such
/// as a final newline.
fn without_absent_edges(alignment: &Alignment<'_>, new: &[Token<'_>]) -> (Range<usize>, Range<usize>) {
    let old = &alignment.sent;
    let absent =
        |link: Option<&Hunk>| link.filter(|link| link.new.is_empty()).map_or(0, |link| link.old.len());
    let same = |(a, b): &(&Token<'_>, &Token<'_>)| a == b && a.kind != Kind::Visible;
    let front = old.iter().zip(new).take(absent(alignment.links.first())).take_while(same).count();
    let ends = old[front..].iter().rev().zip(new[front..].iter().rev());
    let back = ends.take(absent(alignment.links.last())).take_while(same).count();
    (front..old.len() - back, front..new.len() - back)
}

/// The caller's change, by lines and then by tokens, so that untouched lines stay whole.
fn changed_tokens(old: &[Token<'_>], new: &[Token<'_>]) -> Vec<Hunk> {
    let [old_lines, new_lines] =
        [old, new].map(|tokens| tokens.split_inclusive(|t| t.kind == Kind::Break).collect::<Vec<_>>());
    let [old_starts, new_starts] = [&old_lines, &new_lines].map(|lines| {
        let ends = lines.iter().scan(0, |total, line| Some(*total + line.len()).inspect(|&end| *total = end));
        [0].into_iter().chain(ends).collect::<Vec<_>>()
    });
    let inside = |lines: Hunk| {
        let (a, b) = (old_starts[lines.old.start], new_starts[lines.new.start]);
        let found = hunks_within(
            &old[a..old_starts[lines.old.end]],
            &new[b..new_starts[lines.new.end]],
            MOST_COMPARED,
        );
        found.into_iter().map(move |hunk| hunk.shifted(a, b))
    };
    hunks_within(&old_lines, &new_lines, MOST_COMPARED).into_iter().flat_map(inside).collect()
}

fn collides(alignment: &Alignment<'_>, change: &[Hunk], is_close: bool, document: &Folded<'_>) -> bool {
    let sent = &alignment.sent;
    let near = |span: &Range<usize>| {
        let first = change.partition_point(|hunk| hunk.old.end < span.start);
        &change[first..first + change[first..].partition_point(|hunk| hunk.old.start <= span.end)]
    };
    let in_line = |token: &&Token<'_>| token.kind != Kind::Break;
    let mut checked_to = 0;
    alignment.doubts.iter().any(|doubt| {
        let meets = |Hunk { old, .. }: &Hunk| {
            old.is_empty() || doubt.is_empty() || old.start < doubt.end && doubt.start < old.end
        };
        if near(doubt).iter().any(meets) {
            return true;
        } else if doubt.start < checked_to || !sent[doubt.clone()].iter().all(|token| in_line(&token)) {
            return false;
        }
        let start = doubt.start - sent[..doubt.start].iter().rev().take_while(in_line).count();
        let line = start..doubt.end + sent[doubt.end..].iter().take_while(in_line).count();
        checked_to = line.end;
        // A changed line that differs may be another line altogether, surely so if it stands elsewhere as sent.
        !near(&line).is_empty() && (!is_close || document.text.contains(&fold(&spell(&sent[line]))))
    })
}

/// How the document spells each old token (`None`: it has no spelling of its own there), and what
/// it has before each that the old text lacks.
fn spellings(
    alignment: &Alignment<'_>,
    change: &[Hunk],
    compared: &Range<usize>,
) -> (Vec<Option<String>>, Vec<String>) {
    let count = alignment.sent.len();
    let (mut kept, mut extra) = (vec![None; count], vec![String::new(); count + 1]);
    for link in &alignment.links {
        let text = spell(&alignment.found[link.new.clone()]);
        let later = &change[change.partition_point(|hunk| hunk.old.end < link.old.start)..];
        let cuts = |hunk: &Hunk| {
            let beyond_edge = hunk.old.is_empty() && (hunk.old.start == 0 || hunk.old.start == count);
            let absent = link.new.is_empty() && compared.contains(&link.old.start);
            hunk.old.start < link.old.end && link.old.start < hunk.old.end || beyond_edge && absent
        };
        if link.old.is_empty() {
            extra[link.old.start] = text;
        } else if !later.iter().take_while(|hunk| hunk.old.start <= link.old.end).any(cuts) {
            kept[link.old.clone()].fill(Some(String::new()));
            kept[link.old.start] = Some(text);
        }
    }
    (kept, extra)
}
