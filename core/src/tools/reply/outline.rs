//! A file's outline as a model is shown it, with as many levels as fit.

use std::ops::{Range, RangeInclusive};

use crate::OutlineSymbol;
use crate::syntax::{Located, Symbols};
use crate::text::lines::lines;
use crate::text::quote::cut;

#[derive(Default)]
pub(super) struct Listed {
    pub(super) text: String,
    pub(super) symbols: Vec<OutlineSymbol>,
}

impl Listed {
    /// The lines whose numbers it gives.
    pub(super) fn edges(&self) -> Vec<Range<usize>> {
        self.symbols
            .iter()
            .flat_map(|own| [own.start_line, own.end_line])
            .map(|line| line..line + 1)
            .collect()
    }
}

/// The symbols that start `within` these lines, in about `room` characters. For a notebook, `cells` is its text as shown.
pub(super) fn listed(
    symbols: &Symbols,
    within: RangeInclusive<usize>,
    cells: Option<&str>,
    room: usize,
) -> Listed {
    let cells: Vec<_> = cells.into_iter().flat_map(lines).collect();
    let line = |own: &Located| {
        // An id says nothing of a cell.
        let start = cells
            .get(own.lines.start)
            .filter(|_| own.lines.len() > 1)
            .map(|line| format!(": {}", cut(line.trim(), 60)));
        format!(
            "{}-{}\t{} {}{}\n",
            own.lines.start,
            own.lines.end - 1,
            own.kind,
            own.name(),
            start.unwrap_or_default()
        )
    };
    let chosen = symbols.all.iter().filter(|own| within.contains(&own.lines.start));
    let mut rows: Vec<_> = chosen.map(|own| (own, line(own))).collect();
    let (count, top) = (rows.len(), rows.iter().map(|(own, _)| own.depth).min());
    while rows.iter().map(|(_, line)| line.len()).sum::<usize>() > room
        && let Some(deepest) =
            rows.iter().map(|(own, _)| own.depth).max().filter(|&deepest| Some(deepest) > top)
    {
        rows.retain(|(own, _)| own.depth < deepest);
    }
    let mut left = room;
    let fitting = rows
        .iter()
        .take_while(|(_, line)| left.checked_sub(line.len()).map(|rest| left = rest).is_some())
        .count();
    let advice = match rows.get(fitting.max(1)) {
        Some((next, _)) => Some(format!("Cut. For the rest, send outline with start_line {}.", next.lines.start)),
        None if rows.len() < count => Some("Inner symbols are left out. For those, send outline with symbol, or with start_line and end_line.".to_owned()),
        None => rows.is_empty().then(|| "No symbols.".to_owned()),
    };
    rows.truncate(fitting.max(1));
    let notes = advice.into_iter().chain(symbols.note()).map(|note| format!("[{note}]\n"));
    Listed {
        symbols: rows.iter().map(|(own, _)| own.symbol()).collect(),
        text: rows.into_iter().map(|(_, line)| line).chain(notes).collect(),
    }
}
