//! Finds each hunk's candidate start lines from its content, line number, anchors and heading. `order` picks one.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;

use foldhash::HashMap;

use super::blocks::{Blocks, Layout};
use super::document::{Document, Starts, is_like};
use super::rules::{HunkRules, Numbers};
use crate::patch::{PatchFormat, PatchHunk, Sign};

/// With more distinct headings than this, none gets a scan of all lines.
const MOST_SOUGHT: usize = 64;

/// Why a hunk could not be placed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum HunkMiss {
    NoMatch,
    NoAnchor(String),
    /// It matches only at these lines, which break the constraint.
    Misplaced(Starts, Rule),
    /// It matches in several places: this range of the starts.
    Several(Starts, Range<usize>),
    /// It only adds lines, and has no context, anchor or usable line number.
    NoContext,
    /// It only adds lines, and the empty line after them may be either context or a separator.
    EmptyLine,
    /// The patch was truncated: the file has the lines that the header counts, and the hunk does not.
    CutOff,
}

/// The hunks that could not be placed, by index.
pub(super) type Misses = Vec<(usize, HunkMiss)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    Anchor,
    Heading,
    End,
    Order,
    Overlap,
    /// The hunk points to this line, where there is an edited version of its lines.
    ChangedCopy(usize),
}

#[derive(Clone)]
pub(super) struct Choice {
    pub(super) starts: Starts,
    /// Whether its line number, or a unique anchor or heading, confirms these starts.
    pub(super) is_pinned: bool,
    pub(super) anchor: Option<Anchor>,
}

/// The lines that a hunk must come after: their candidate starts, and their count.
#[derive(Clone)]
pub(super) struct Anchor {
    pub(super) starts: Starts,
    pub(super) length: usize,
}

/// What is looked for under an anchor.
struct Sought<'a> {
    starts: &'a Starts,
    length: usize,
    /// Its first line that has a depth.
    line: Option<&'a str>,
    /// Models repeat an `@@` anchor among the hunk's own lines.
    may_repeat_anchor: bool,
}

pub(super) struct Chooser<'a> {
    pub(super) document: &'a Document<'a>,
    pub(super) hunks: &'a [PatchHunk],
    pub(super) format: PatchFormat,
    pub(super) numbers: Numbers,
    pub(super) is_as_seen: bool,
    layout: Layout,
    matches: OnceCell<Vec<Starts>>,
    named: OnceCell<HashMap<&'a str, Starts>>,
    blocks: OnceCell<Blocks<'a>>,
    /// Results of [`Self::memoized`], keyed by both lists' addresses. It holds the lists, so no address is reused.
    known: RefCell<HashMap<[usize; 2], [Starts; 3]>>,
}

impl HunkRules<'_> {
    pub(super) fn chooser<'a>(&self, document: &'a Document<'a>, hunks: &'a [PatchHunk]) -> Chooser<'a> {
        Chooser::new(document, hunks, self)
    }
}

impl<'a> Chooser<'a> {
    fn new(document: &'a Document<'a>, hunks: &'a [PatchHunk], rules: &HunkRules<'_>) -> Self {
        let HunkRules { format, layout, numbers, is_as_seen, .. } = *rules;
        let (matches, named, blocks, known) = Default::default();
        let mut chooser =
            Self { document, hunks, format, numbers, is_as_seen, layout, matches, named, blocks, known };
        // If one hunk is not at its line number, the others may be at theirs only by chance.
        let has_moved = |(index, hunk): (usize, &PatchHunk)| {
            hunk.line.is_some() && chooser.at_number(hunk).is_none() && !chooser.matches(index).is_empty()
        };
        if numbers != Numbers::Stale && hunks.iter().enumerate().any(has_moved) {
            chooser.numbers = Numbers::Stale;
        }
        chooser
    }

    pub(super) fn matches(&self, index: usize) -> &Starts {
        &self.matches.get_or_init(|| self.document.matches(self.hunks))[index]
    }

    pub(super) fn blocks(&self) -> &Blocks<'a> {
        self.blocks.get_or_init(|| Blocks::new(&self.document.lines, self.layout))
    }

    /// The first lines of the blocks around a line, innermost first.
    pub(super) fn blocks_around(&self, line: usize) -> impl Iterator<Item = &'a str> {
        self.blocks().around(line).map(|opener| self.document.lines[opener].trim())
    }

    /// Whether the hunk matches only once in some block around `start` whose opening line is unique.
    pub(super) fn is_alone_in_block(&self, index: usize, start: usize) -> bool {
        self.blocks().around(start).any(|opener| self.is_named_by(opener, index))
    }

    pub(super) fn is_named_by(&self, opener: usize, index: usize) -> bool {
        let [from, to] = [opener, self.blocks().end_of(opener).unwrap_or(opener)]
            .map(|end| self.matches(index).partition_point(|&other| other < end));
        to == from + 1 && self.document.equal_to(self.document.lines[opener].trim()).len() == 1
    }

    /// The lines that an anchor or heading refers to. Whole-line matches are found without sorting the text.
    fn named(&self, name: &str) -> &Starts {
        let find = || {
            let anchors = self.hunks.iter().flat_map(|hunk| hunk.anchors.iter().chain(&hunk.heading));
            let headings: foldhash::HashSet<_> =
                self.hunks.iter().filter_map(|hunk| hunk.heading.as_deref()).collect();
            let complete = |(name, mut lines): (&'a str, Vec<usize>)| {
                if lines.is_empty() {
                    lines = self.document.anchored(name);
                    // A definition that has been collapsed to one line has no block for a hunk to be in.
                    let is_head = name.ends_with('{') || name.ends_with("):");
                    lines.retain(|&line| !is_head || self.blocks().end_of(line).is_some());
                }
                if lines.is_empty() && headings.contains(name) {
                    lines = self.document.headed(name, headings.len() <= MOST_SOUGHT);
                }
                (name, lines.into())
            };
            self.document.whole_lines(anchors.map(String::as_str)).into_iter().map(complete).collect()
        };
        &self.named.get_or_init(find)[name]
    }

    fn at_number(&self, hunk: &PatchHunk) -> Option<usize> {
        let is_there = |&start: &usize| {
            self.document.holds(hunk, start)
                && (!hunk.at_end || start + hunk.old_lines().count() == self.document.lines.len())
        };
        hunk.line?.checked_sub(1).filter(is_there)
    }

    /// The candidates of every hunk. A context-only hunk acts as the anchor of the next one.
    pub(super) fn all(&self) -> Vec<Result<Choice, HunkMiss>> {
        let mut choices: Vec<Result<Choice, HunkMiss>> = Vec::with_capacity(self.hunks.len());
        for index in 0..self.hunks.len() {
            let choice = self.anchor(index, choices.last()).and_then(|anchor| self.choice(index, anchor));
            choices.push(choice);
        }
        choices
    }

    /// The innermost of a hunk's anchors, given the choice of the hunk before it.
    pub(super) fn anchor(
        &self,
        index: usize,
        before: Option<&Result<Choice, HunkMiss>>,
    ) -> Result<Option<Anchor>, HunkMiss> {
        let context = self.hunks[..index]
            .last()
            .filter(|hunk| hunk.is_context() && self.format != PatchFormat::SearchReplace);
        let mut anchor = context
            .zip(before.and_then(|choice| choice.as_ref().ok()))
            .map(|(hunk, choice)| Anchor { starts: choice.starts.clone(), length: hunk.old_lines().count() });
        for name in &self.hunks[index].anchors {
            let mut starts = self.named(name).clone();
            if let Some((outer, &first)) = anchor.as_ref().zip(starts.first()) {
                let deepest = starts
                    .iter()
                    .take(16)
                    .map(|&at| self.document.lines[at])
                    .max_by_key(|line| line.len() - line.trim_start().len());
                let line = deepest.or(Some(self.document.lines[first]));
                starts =
                    self.under(outer, &Sought { starts: &starts, length: 1, line, may_repeat_anchor: false });
            }
            if starts.is_empty() {
                return Err(HunkMiss::NoAnchor(name.clone()));
            }
            anchor = Some(Anchor { starts, length: 1 });
        }
        Ok(anchor)
    }

    fn choice(&self, index: usize, anchor: Option<Anchor>) -> Result<Choice, HunkMiss> {
        let hunk = &self.hunks[index];
        let pinned = |starts: Starts| Ok(Choice { starts, is_pinned: true, anchor: None });
        let numbered = self.at_number(hunk).filter(|_| hunk.anchors.is_empty());
        if numbered.is_some_and(|start| self.is_cut(hunk, start)) {
            return Err(HunkMiss::CutOff);
        }
        let heading =
            hunk.heading.as_deref().filter(|_| self.numbers != Numbers::Certain || numbered.is_none());
        let headed = heading.map(|name| self.named(name)).filter(|lines| !lines.is_empty());
        let is_headed = |start: usize| headed.is_none_or(|lines| self.is_headed(lines, hunk, start));
        match numbered.filter(|_| self.numbers != Numbers::Stale) {
            _ if headed.is_none() && heading.is_some_and(|heading| !is_remark(heading)) => {
                return Err(HunkMiss::NoAnchor(heading.unwrap_or_default().to_owned()));
            }
            Some(start) if is_headed(start) => return pinned([start].into()),
            Some(start) => return Err(HunkMiss::Misplaced([start].into(), Rule::Heading)),
            None if hunk.old.is_empty() => {
                return self.addition(index, anchor.clone()).map(|starts| Choice {
                    starts,
                    is_pinned: true,
                    anchor,
                });
            }
            None => {}
        }
        let all = Some(self.matches(index)).filter(|all| !all.is_empty()).ok_or(HunkMiss::NoMatch)?;
        let (starts, rule) = match (&anchor, headed) {
            (Some(anchor), _) => {
                let (length, line) = (hunk.old_lines().count(), self.blocks().telling(hunk.old_lines()));
                let may_repeat_anchor = !hunk.anchors.is_empty();
                (self.under(anchor, &Sought { starts: all, length, line, may_repeat_anchor }), Rule::Anchor)
            }
            (None, Some(lines)) => {
                let find = || {
                    let [from, to] =
                        self.below_headings(lines, hunk).map(|end| all.partition_point(|&start| start < end));
                    all[from..to]
                        .iter()
                        .copied()
                        .filter(|&start| self.is_headed(lines, hunk, start))
                        .collect()
                };
                (self.once([lines, all], find), Rule::Heading)
            }
            (None, None) => (all.clone(), Rule::Anchor),
        };
        let is_pinned =
            anchor.as_ref().map(|anchor| &anchor.starts).or(headed).is_some_and(|lines| lines.len() == 1);
        let starts = if hunk.at_end { self.at_end(hunk, all, &starts, anchor.as_ref())? } else { starts };
        match starts.is_empty() {
            true => Err(HunkMiss::Misplaced(all.clone(), rule)),
            false => Ok(Choice { starts, is_pinned, anchor }),
        }
    }

    fn is_cut(&self, hunk: &PatchHunk, start: usize) -> bool {
        let is_missing =
            |count: usize| count > hunk.old_lines().count() && start + count <= self.document.lines.len();
        hunk.promised.is_some_and(is_missing) && hunk.lines.last().is_some_and(|line| line.sign != Sign::Kept)
    }

    /// The candidate starts of a hunk that only adds lines.
    fn addition(&self, index: usize, anchor: Option<Anchor>) -> Result<Starts, HunkMiss> {
        let (hunk, lines) = (&self.hunks[index], &self.document.lines);
        let is_before_context =
            self.hunks.get(index + 1).is_some_and(PatchHunk::is_context) && index + 2 == self.hunks.len();
        let starts: Starts = match anchor.filter(|_| !hunk.at_end) {
            Some(Anchor { starts, length }) => {
                self.once([&starts, &starts], || starts.iter().map(|start| start + length).collect())
            }
            None if lines.is_empty() || hunk.at_end && hunk.line.is_none() => return Ok([lines.len()].into()),
            None if self.format == PatchFormat::V4a && hunk.line.is_none() && !is_before_context => {
                [lines.len()].into()
            }
            None => return Err(HunkMiss::NoContext),
        };
        // Codex treats a trailing empty line as context, and inserts before the file's next empty line.
        let from = if starts[0] == lines.len() && hunk.anchors.is_empty() { 0 } else { starts[0] };
        let is_elsewhere = || {
            let empty = self.document.equal_to("");
            empty.get(empty.partition_point(|&at| at < from)).is_some_and(|&at| at != starts[0])
        };
        match hunk.loose_lines > 0 && is_elsewhere() {
            true => Err(HunkMiss::EmptyLine),
            false => Ok(starts),
        }
    }

    /// Applies `*** End of File`. Models append it to any hunk, so a hunk that matches only once need not be at the
    /// end.
    fn at_end(
        &self,
        hunk: &PatchHunk,
        all: &Starts,
        starts: &Starts,
        anchor: Option<&Anchor>,
    ) -> Result<Starts, HunkMiss> {
        let (lines, length) = (&self.document.lines, hunk.old_lines().count());
        let last = lines.len() - length;
        if all.last() == Some(&last)
            && anchor.is_none_or(|anchor| anchor.starts[0] < lines.len())
            && (anchor.is_none() || starts.contains(&last))
        {
            return Ok([last].into());
        }
        let may_be_last = |start: usize| {
            let end = lines[start + length..].iter().rfind(|line| !line.trim().is_empty());
            let has_context =
                hunk.lines.iter().any(|line| line.sign == Sign::Kept && !line.text.trim().is_empty());
            !has_context && end.zip(hunk.old_lines().next_back()).is_some_and(|(end, own)| is_like(end, own))
        };
        match starts[..] {
            [start] if hunk.is_unended == [false; 2] && !may_be_last(start) => Ok(starts.clone()),
            [] => Err(HunkMiss::Misplaced(all.clone(), Rule::Anchor)),
            _ => Err(HunkMiss::Misplaced(starts.clone(), Rule::End)),
        }
    }

    /// Whether a hunk at `start` could have one of these lines as its heading. A model names the enclosing function;
    /// git names the last line above that starts with a letter.
    fn is_headed(&self, headings: &[usize], hunk: &PatchHunk, start: usize) -> bool {
        let (blocks, lines) = (self.blocks(), &self.document.lines);
        let above = headings.partition_point(|&line| line < start);
        if headings.get(above).is_some_and(|&line| line < start + hunk.old_lines().count()) {
            return true;
        }
        let Some(&nearest) = headings[..above].last() else { return false };
        let added = hunk.lines.iter().map(|line| &*line.text);
        let line = if hunk.old.is_empty() { blocks.telling(added) } else { blocks.telling(hunk.old_lines()) };
        let is_inside = |end: usize| start < end + usize::from(hunk.old.is_empty());
        blocks.end_of(nearest).is_some_and(is_inside)
            || is_gits(lines[nearest]) && !lines[nearest + 1..start].iter().any(|line| is_gits(line))
            || blocks.end_of(nearest).is_none() && !is_gits(lines[nearest])
            || !blocks.could_hold(nearest, line)
            || blocks.around(start).any(|opener| headings.binary_search(&opener).is_ok())
    }

    /// The range of lines outside which [`Self::is_headed`] is false.
    fn below_headings(&self, headings: &[usize], hunk: &PatchHunk) -> [usize; 2] {
        let (blocks, lines, last) = (self.blocks(), &self.document.lines, headings[headings.len() - 1]);
        let outermost = blocks
            .around(last)
            .filter(|opener| headings.binary_search(opener).is_ok())
            .last()
            .unwrap_or(last);
        let end = blocks.end_of(outermost).filter(|_| {
            blocks.end_of(last).is_some() && blocks.could_hold(last, blocks.telling(hunk.old_lines()))
        });
        let next = (last + 1..lines.len()).find(|&at| !is_gits(lines[last]) || is_gits(lines[at]));
        [
            headings[0].saturating_sub(hunk.old_lines().count()),
            end.zip(next).map_or(lines.len(), |(end, next)| end.max(next + 1)),
        ]
    }

    /// Caches `find` for this pair of lists, since many hunks may share them.
    fn once(&self, lists: [&Starts; 2], find: impl FnOnce() -> Starts) -> Starts {
        let key = lists.map(|list| list.as_ptr().addr());
        if let Some([.., known]) = self.known.borrow().get(&key) {
            return known.clone();
        }
        let found = find();
        self.known.borrow_mut().insert(key, [lists[0].clone(), lists[1].clone(), found.clone()]);
        found
    }

    /// The starts that an anchor allows: all those in its block if it opens one, or else only the first after it.
    fn under(&self, anchor: &Anchor, sought: &Sought<'_>) -> Starts {
        let between = |lines: Range<usize>| {
            let [from, to] =
                [lines.start, lines.end].map(|end| sought.starts.partition_point(|&start| start < end));
            &sought.starts[from..to.max(from)]
        };
        let own = |start: usize| {
            let lines = start..start + anchor.length;
            let (repeating, scope) = (
                between(lines.end.saturating_sub(sought.length)..lines.end),
                self.blocks().scope(lines.clone(), sought.line),
            );
            match between(lines.end..scope.end) {
                after if after.is_empty() || sought.may_repeat_anchor && !repeating.is_empty() => repeating,
                after if scope.is_named => after,
                after => &after[..1],
            }
        };
        // With many anchors, it is faster to start from each match and look only at the anchors above it.
        let above = |&start: &usize| {
            let before = anchor.starts.partition_point(|&line| line < start + sought.length);
            let around = self.blocks().around(start).flat_map(|opener| {
                let [from, to] = [(opener + 1).saturating_sub(anchor.length), opener + 1]
                    .map(|end| anchor.starts.partition_point(|&line| line < end));
                &anchor.starts[from..to]
            });
            anchor.starts[before.saturating_sub(sought.length + 1)..before].iter().chain(around).copied()
        };
        let sorted = |mut lines: Vec<usize>| {
            lines.sort_unstable();
            lines.dedup();
            lines
        };
        self.once([&anchor.starts, sought.starts], || {
            let anchors = match anchor.starts.len() > sought.starts.len() * (sought.length + 1) {
                true => sorted(sought.starts.iter().flat_map(above).collect()),
                false => anchor.starts.to_vec(),
            };
            sorted(anchors.into_iter().flat_map(own).copied().collect()).into()
        })
    }
}

/// Whether git would take a line as a heading.
fn is_gits(line: &str) -> bool {
    line.starts_with(|first: char| first.is_ascii_alphabetic() || "_$".contains(first))
}

/// Whether a heading is a model's comment on its hunk, rather than a line of the file.
fn is_remark(heading: &str) -> bool {
    let is_defined = ["def ", "class ", "module ", "func ", "function ", "fn "]
        .iter()
        .any(|word| heading.starts_with(word));
    !is_defined && heading.chars().all(|character| character.is_alphanumeric() || " ,.'-".contains(character))
}
