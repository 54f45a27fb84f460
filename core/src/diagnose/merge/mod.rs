//! A three-way merge: applies the caller's edit (old text to new text) to the text that is really there.

pub(super) mod align;
mod conflicts;
pub(super) mod indent;
mod intended_change;
mod spellings;
mod style;

use std::collections::HashMap;
use std::mem::take;

use super::finding::Doubt;
use super::locate::LocatedEdit;
use super::normalize::equivalence::is_wordy;
use super::normalize::fold::Folded;
use super::normalize::token::{Kind, Token, tokenize};
use crate::Cause;
use crate::change::token_diff::Hunk;
use crate::text::lines::line_around;
use crate::text::offsets::{ceil_boundary, floor_boundary};
use align::{Alignment, MOST_COMPARED, respelling};
use conflicts::{collides, mixes_quotes, opens_literal, turns_prose_to_code, uses_disputed_word};
use indent::{Indents, steps_alike, strands_body};
use intended_change::Intended;
use spellings::Spellings;
use style::{Piece, Style};

/// Bytes on each side of the place from which the document's style is read.
const STYLE_REACH: usize = 1500;

/// The text that should replace the located span.
pub(super) fn merge(document: &Folded<'_>, fit: &LocatedEdit) -> Result<String, Doubt> {
    let source = document.source;
    let alignment = Alignment::new(&fit.reading.old, &source[fit.span.clone()]);
    let mut new = tokenize(&fit.reading.new);
    // An old text that starts with a whole indent starts a line, and so does the new text.
    let starts_with = |tokens: &[Token<'_>], kind| tokens.first().is_some_and(|token| token.kind == kind);
    let starts_line = fit.span.start == 0 || source[..fit.span.start].ends_with(['\r', '\n']);
    if starts_with(&alignment.sent, Kind::Indent) && starts_with(&new, Kind::Visible) && starts_line {
        new.insert(0, Token { kind: Kind::Indent, text: "", key: String::new() });
    }
    let compared = without_absent_edges(&alignment, &new);
    let change = Intended::new(&alignment, &new, compared.clone());
    // A hunk too long to diff may contain text that the caller kept and the document writes differently.
    let is_rough = |hunk: &Hunk| {
        hunk.old.len() + hunk.new.len() > MOST_COMPARED
            && hunk.old.len().min(hunk.new.len()) > MOST_COMPARED / 100
    };
    let is_respelled =
        fit.causes.iter().any(|&cause| cause > Cause::LineEndings && cause != Cause::LineNumbers);
    if is_respelled && change.hunks.iter().any(is_rough)
        || collides(&alignment, &new, &change, fit.is_close(), document)
        || uses_disputed_word(&alignment, &new, &change)
        || mixes_quotes(&alignment, &new, &change)
    {
        return Err(Doubt::ChangeTouchesDifference);
    }
    let is_reindented = fit.reading.undone.contains(&Cause::Whitespace)
        || alignment.indents().any(|pair| pair.sent != pair.found);
    if !fit.reading.is_certain
        || turns_prose_to_code(&alignment, &new, &change)
        || is_reindented && opens_literal(&fit.reading.old, &fit.reading.new)
    {
        return Err(Doubt::TwoReadings);
    }
    let nearby = floor_boundary(source, fit.span.start.saturating_sub(STYLE_REACH))
        ..ceil_boundary(source, fit.span.end + STYLE_REACH);
    let indents = Indents::new(&alignment, &new, &change, &source[nearby.clone()], starts_line);
    // If the caller's indents are consistent, they are intended, even where that leaves a body with no opener.
    let is_even = indents.is_even && steps_alike(&fit.reading.old, &source[fit.span.clone()]);
    let may_strand = is_reindented && !(is_even && strands_body(&fit.reading.old, &fit.reading.new));
    let style = Style::new(&alignment, indents, &source[nearby]);
    let pieces = pieces(&alignment, &new, &change, Spellings::new(&alignment, &new, &change, &compared.old));
    let is_stranded = |merged: &String| {
        let lines = line_around(source, fit.span.clone(), STYLE_REACH);
        let (before, after) = (&source[lines.start..fit.span.start], &source[fit.span.end..lines.end]);
        may_strand && strands_body(&source[lines.clone()], &[before, merged, after].concat())
    };
    pieces
        .and_then(|pieces| style.write(&pieces))
        .filter(|merged| !is_stranded(merged))
        .ok_or(Doubt::TwoReadings)
}

/// The merged text in pieces. `None` if the edit drops and re-adds punctuation that the document writes differently.
fn pieces<'a>(
    alignment: &'a Alignment<'a>,
    new: &'a [Token<'a>],
    change: &Intended,
    Spellings { mut kept, mut extra }: Spellings,
) -> Option<Vec<Piece<'a>>> {
    let (old, own) = (&alignment.sent, Spellings::of_document(alignment));
    let dropped = dropped_spellings(alignment, change);
    let (mut pieces, mut from) = (Vec::new(), 0);
    for hunk in change.hunks.iter().chain([&Hunk { old: old.len()..old.len(), new: 0..0 }]) {
        for at in from..hunk.old.start {
            let token = kept[at].take().map_or(Piece::Added(&old[at]), Piece::Kept);
            pieces.extend([Piece::Kept(take(&mut extra[at])), Piece::Passed(at), token]);
        }
        pieces.push(Piece::Kept(take(&mut extra[hunk.old.start])));
        if !old[hunk.old.clone()].iter().any(|token| token.kind == Kind::Break) {
            pieces.extend(hunk.old.clone().map(Piece::Passed));
        }
        for at in hunk.new.clone() {
            pieces.push(match (change.origins.get(&at), dropped.get(new[at].text)) {
                (Some(&origin), _)
                    if new[at].kind == Kind::Break && !own.kept[origin].as_ref()?.ends_with(['\r', '\n']) =>
                {
                    Piece::Added(&new[at])
                }
                (Some(&origin), _) => {
                    let is_inside =
                        at > 0 && new[at - 1].kind != Kind::Break && change.origins.contains_key(&(at - 1));
                    Piece::Kept(
                        [if is_inside { &own.extra[origin] } else { "" }, own.kept[origin].as_deref()?]
                            .concat(),
                    )
                }
                (None, Some(spelling)) => Piece::Kept((*spelling)?.to_owned()),
                (None, None) => Piece::Added(&new[at]),
            });
        }
        from = hunk.old.end;
    }
    Some(pieces)
}

/// The tokens that the document writes with a lookalike, if the edit drops them or the lookalike is the caller's. A
/// re-added word gets the document's form. Punctuation maps to `None`, since it may not be the same mark.
fn dropped_spellings<'a>(alignment: &Alignment<'a>, change: &Intended) -> HashMap<&'a str, Option<&'a str>> {
    let respelled = alignment.pairs().filter(|&(at, sent, found)| {
        sent.kind == Kind::Visible
            && sent.key == found.key
            && respelling(sent.text, found.text).is_some_and(|cause| cause != Cause::Escapes)
            && (change.drops(at) || found.text.is_ascii())
    });
    respelled
        .map(|(_, sent, found)| (sent.text, sent.key.starts_with(is_wordy).then_some(found.text)))
        .collect()
}

/// The old and new tokens without edge whitespace that both have and the document does not, such
/// as a final newline.
fn without_absent_edges(alignment: &Alignment<'_>, new: &[Token<'_>]) -> Hunk {
    let old = &alignment.sent;
    let absent =
        |link: Option<&Hunk>| link.filter(|link| link.new.is_empty()).map_or(0, |link| link.old.len());
    let same = |(a, b): &(&Token<'_>, &Token<'_>)| a == b && a.kind != Kind::Visible;
    let front = old.iter().zip(new).take(absent(alignment.links.first())).take_while(same).count();
    let ends = old[front..].iter().rev().zip(new[front..].iter().rev());
    let back = ends.take(absent(alignment.links.last())).take_while(same).count();
    Hunk { old: front..old.len() - back, new: front..new.len() - back }
}
