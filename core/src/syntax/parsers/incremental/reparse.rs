//! Proves that an edit leaves a valid text valid, by parsing an excerpt of the new text.
//!
//! The excerpt leaves out statements, and only from the lists that contain the change. It keeps the changed statements,
//! a neighbour on each side, the statements around those, and any that have a name in common with the changed ones.
//!
//! Suppose that the excerpt parses, and that each unchanged statement in it has the same bounds and the same list as
//! before. Then the parser reaches each statement that was left out in the same state as it did in the old text, where
//! that statement was valid. So the new text is valid. Any other outcome proves nothing.

use std::ops::Range;

use crate::syntax::parsers::statements::{Names, Statement};
use crate::text::search::common_ends;

type Span = Range<u32>;

/// The statements of `new`, given those of `old`, if it is proved valid. `parse` gives a valid text's statements.
pub(super) fn reparse(
    known: &[Statement],
    old: &str,
    new: &str,
    parse: impl Fn(&str) -> Option<Vec<Statement>>,
) -> Option<Vec<Statement>> {
    let (prefix, suffix) = common_ends(old, new);
    let change =
        Change { old: prefix as u32..(old.len() - suffix) as u32, new_end: (new.len() - suffix) as u32 };
    let plan = Plan::new(known, &change)?;
    let mut names = plan.names;
    loop {
        let (kept, left_out): (Vec<_>, Vec<_>) =
            plan.others.iter().partition(|(index, _)| known[*index].names & names != 0);
        let excerpt = Excerpt::new(new, left_out.iter().map(|(_, cut)| cut.clone()).collect())?;
        let parsed = parse(&excerpt.text)?;
        let changed = plan.changed_statements(&excerpt, &parsed)?;
        names |= names_of(changed.iter().filter(|own| own.list == plan.list));
        // The change may declare a name that it did not before.
        if names_of(left_out.iter().map(|(index, _)| &known[*index])) & names != 0 {
            continue;
        }
        let mut statements = Vec::with_capacity(known.len() + changed.len());
        statements.extend(known.iter().map(|own| change.statement(own)));
        for &index in plan.unchanged.iter().chain(kept.iter().map(|(index, _)| index)) {
            let own = &mut statements[index];
            let (span, list) = (excerpt.span(&own.span), excerpt.span(&own.list));
            let found = &parsed[parsed.binary_search_by_key(&span.start, |found| found.span.start).ok()?];
            (found.span == span && found.list == list && found.is_strict == own.is_strict).then_some(())?;
            own.names |= found.names;
        }
        statements.splice(plan.replaced.clone(), changed);
        return Some(statements);
    }
}

fn names_of<'a>(statements: impl IntoIterator<Item = &'a Statement>) -> Names {
    statements.into_iter().fold(0, |names, own| names | own.names)
}

struct Change {
    old: Span,
    new_end: u32,
}

impl Change {
    fn is_within(&self, span: &Span) -> bool {
        span.start <= self.old.start && self.old.end <= span.end
    }

    /// Where a span is in the new text, if it contains the change or is apart from it.
    fn span(&self, span: &Span) -> Span {
        let moved = |at: u32| at.wrapping_sub(self.old.end).wrapping_add(self.new_end);
        let start = if span.start <= self.old.start { span.start } else { moved(span.start) };
        start..if span.end < self.old.end { span.end } else { moved(span.end) }
    }

    fn statement(&self, own: &Statement) -> Statement {
        Statement { span: self.span(&own.span), list: self.span(&own.list), ..*own }
    }
}

/// What an excerpt needs. Indexes are into the old statements, and spans are in the new text.
#[derive(Default)]
struct Plan {
    /// The innermost list that contains the change.
    list: Span,
    is_strict: bool,
    /// The part of that list between the two neighbours, and the old statements in it, with their names.
    between: Span,
    replaced: Range<usize>,
    names: Names,
    /// The neighbours, and the statements around the list.
    unchanged: Vec<usize>,
    /// The other statements of those lists, each with the span that leaves it out.
    others: Vec<(usize, Span)>,
}

impl Plan {
    fn new(known: &[Statement], change: &Change) -> Option<Self> {
        let mut path: Vec<_> =
            (0..known.len()).filter(|&index| change.is_within(&known[index].list)).collect();
        path.sort_by_key(|&index| std::cmp::Reverse(known[index].list.start));
        let mut plan = Self::default();
        for (depth, list) in path.chunk_by(|&a, &b| known[a].list == known[b].list).enumerate() {
            let span = |at: usize| &known[list[at]].span;
            // A change in the space after a statement may extend it.
            let first =
                list.partition_point(|&index| known[index].span.start < change.old.start).saturating_sub(1);
            let end = list.partition_point(|&index| known[index].span.start <= change.old.end).max(first + 1);
            let mut kept = first..end;
            if depth == 0 {
                kept = first.saturating_sub(1)..list.len().min(end + 1);
                plan.set_innermost(known, list, first..end, change);
            } else {
                (kept.len() == 1 && change.is_within(span(first))).then_some(())?;
                plan.unchanged.push(list[first]);
            }
            // Each takes the separator on the side of the change with it.
            plan.others.extend((0..kept.start).map(|at| (list[at], span(at).start..span(at + 1).start)));
            let after = |at: usize| change.span(span(at - 1)).end..change.span(span(at)).end;
            plan.others.extend((kept.end..list.len()).map(|at| (list[at], after(at))));
        }
        (!plan.others.is_empty()).then_some(plan)
    }

    fn set_innermost(&mut self, known: &[Statement], list: &[usize], changed: Range<usize>, change: &Change) {
        let (own, neighbours) = (&known[list[0]], [list[..changed.start].last(), list.get(changed.end)]);
        let between = neighbours[0].map_or(own.list.start, |&index| known[index].span.end)
            ..neighbours[1].map_or(own.list.end, |&index| known[index].span.start);
        let first_from = |at: u32| known.partition_point(|own| own.span.start < at);
        (self.list, self.is_strict) = (change.span(&own.list), own.is_strict);
        (self.between, self.replaced) =
            (change.span(&between), first_from(between.start)..first_from(between.end));
        self.names = names_of(list[changed].iter().map(|&index| &known[index]));
        self.unchanged.extend(neighbours.into_iter().flatten());
    }

    /// The new statements between the neighbours. None unless the innermost list still has its bounds, and is as strict.
    fn changed_statements(&self, excerpt: &Excerpt, parsed: &[Statement]) -> Option<Vec<Statement>> {
        let (list, between) = (excerpt.span(&self.list), excerpt.span(&self.between));
        parsed.iter().find(|own| own.list == list).filter(|own| own.is_strict == self.is_strict)?;
        let removed = self.between.start - between.start;
        let whole = |span: &Span| span.start + removed..span.end + removed;
        let changed = parsed.iter().filter(|own| between.contains(&own.span.start)).map(|own| Statement {
            span: whole(&own.span),
            list: if own.list == list { self.list.clone() } else { whole(&own.list) },
            ..*own
        });
        Some(changed.collect())
    }
}

/// A text without some spans.
struct Excerpt {
    text: String,
    /// Each span that is left out, and where that is in the excerpt.
    cuts: Vec<(Span, u32)>,
}

impl Excerpt {
    fn new(whole: &str, mut cuts: Vec<Span>) -> Option<Self> {
        cuts.sort_by_key(|cut| cut.start);
        let (mut text, mut from) = (String::new(), 0);
        let cut = |cut: Span| {
            text += whole.get(std::mem::replace(&mut from, cut.end as usize)..cut.start as usize)?;
            Some((cut, text.len() as u32))
        };
        let cuts = cuts.into_iter().map(cut).collect::<Option<_>>()?;
        Some(Self { text: text + whole.get(from..)?, cuts })
    }

    /// Where a span of the whole text is in the excerpt.
    fn span(&self, span: &Span) -> Span {
        let place = |at: u32| match self.cuts[..self.cuts.partition_point(|(cut, _)| cut.start <= at)].last()
        {
            Some((cut, place)) => place + at.saturating_sub(cut.end),
            None => at,
        };
        place(span.start)..place(span.end)
    }
}
