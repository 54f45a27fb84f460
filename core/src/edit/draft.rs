//! The text so far while STRING edits run one after another, and how it maps to the original.

use std::borrow::Cow;
use std::ops::Range;

use crate::change::Change;
use crate::text::search::{CodeUnit, Needle};
use crate::{Error, StringEdit, Unit, limits};

/// Past this many changed stretches, neighbours are joined, so that no memory is taken for each.
const MOST_REGIONS: usize = limits::EDITS;

/// A stretch of the draft that one edit replaces, and its length afterwards.
struct Replaced {
    span: Range<u32>,
    length: u32,
}

/// How often an edit matches, and the first places, up to [`MOST_REGIONS`].
struct Matches {
    count: usize,
    starts: Vec<u32>,
}

/// A changed stretch: its positions in the original and in the draft.
#[derive(Clone, Debug)]
struct Region {
    old: Range<u32>,
    new: Range<u32>,
    edit: u32,
}

/// Why a STRING edit did not apply.
pub(crate) enum Miss {
    NoMatch,
    SeveralMatches,
    TooLarge(Error),
}

pub(crate) struct Draft<'a, T: CodeUnit> {
    text: Cow<'a, [T]>,
    regions: Vec<Region>,
    /// The most bytes that the draft may hold as UTF-8.
    limit: usize,
    /// No less than its bytes as UTF-8; made exact only when the limit comes near.
    bytes_bound: usize,
}

impl<'a, T: CodeUnit> Draft<'a, T> {
    /// The draft once `ranges`, which fit the limit, are applied.
    pub(crate) fn new(original: &'a [T], ranges: &Change, limit: usize) -> Self {
        let mut draft = Self { text: original.into(), regions: Vec::new(), limit, bytes_bound: 0 };
        if ranges.splices().len() > 0 {
            let mut text = Vec::with_capacity(original.len() + ranges.inserted().len());
            let mut from = 0;
            for splice in ranges.splices() {
                text.extend_from_slice(&original[from..splice.old.start]);
                let start = text.len() as u32;
                text.extend(T::encode(splice.new));
                from = splice.old.end;
                let old = splice.old.start as u32..from as u32;
                draft.regions.push(Region { old, new: start..text.len() as u32, edit: splice.edit as u32 });
            }
            text.extend_from_slice(&original[from..]);
            draft.text = text.into();
        }
        draft.bytes_bound = draft.text.len() * (size_of::<T>() + 1).min(4);
        draft
    }

    pub(crate) fn units(&self) -> &[T] {
        &self.text
    }

    /// Where the edit applies, if it does.
    fn matches(&mut self, old: &[T], edit: &StringEdit) -> Result<Matches, Miss> {
        let needle = Needle::new(old, &self.text);
        let growth = edit.new_string.len().saturating_sub(edit.old_string.len());
        let most = if edit.replace_all { self.text.len() / old.len() } else { 1 };
        let mut room = usize::MAX;
        if self.bytes_bound.saturating_add(growth.saturating_mul(most)) > self.limit && growth > 0 {
            self.bytes_bound = T::text(&self.text).measure(Unit::Utf8);
            room = self.limit.saturating_sub(self.bytes_bound) / growth;
        }
        let (starts, uncounted): (Vec<u32>, _) = if edit.replace_all {
            let mut found = needle.disjoint(&self.text).take(room.saturating_add(1));
            (found.by_ref().take(MOST_REGIONS).map(|start| start as u32).collect(), found.count())
        } else {
            (needle.overlapping(&self.text).take(2).map(|start| start as u32).collect(), 0)
        };
        match starts.len() + uncounted {
            0 => Err(Miss::NoMatch),
            2.. if !edit.replace_all => Err(Miss::SeveralMatches),
            count if count > room => Err(Miss::TooLarge(limits::too_large("The edited text", self.limit))),
            count => {
                self.bytes_bound += growth * count;
                Ok(Matches { count, starts })
            }
        }
    }

    /// Applies an edit, and returns how often it matched.
    pub(crate) fn replace(&mut self, edit: &StringEdit, index: usize) -> Result<usize, Miss> {
        let old = T::encode(&edit.old_string);
        let matches = self.matches(&old, edit)?;
        self.replace_matches(&matches, &old, &T::encode(&edit.new_string), index);
        Ok(matches.count)
    }

    fn replace_matches(&mut self, matches: &Matches, old: &[T], new: &[T], index: usize) {
        let replaced = match (&mut self.text, &matches.starts[..]) {
            (Cow::Owned(text), &[start]) => vec![replace_in_place(text, start as usize, old.len(), new)],
            _ => {
                let (text, replaced) = replace_in_copy(&self.text, matches, old, new);
                self.text = text.into();
                replaced
            }
        };
        self.regions = compose(&self.regions, &replaced, index as u32);
        if self.regions.len() > MOST_REGIONS {
            let joined = |pair: &[Region]| {
                let (first, last) = (&pair[0], &pair[pair.len() - 1]);
                let (old, new) = (first.old.start..last.old.end, first.new.start..last.new.end);
                Region { old, new, edit: first.edit.min(last.edit) }
            };
            self.regions = self.regions.chunks(2).map(joined).collect();
        }
    }

    /// Applies the last edit and gives the whole change. A lone edit seldom copies the text.
    pub(crate) fn finish(mut self, last: &StringEdit, index: usize) -> Result<Change, Miss> {
        let (mut change, old) = (Change::default(), T::encode(&last.old_string));
        let matches = self.matches(&old, last)?;
        if self.regions.is_empty() && matches.count <= MOST_REGIONS {
            for start in matches.starts {
                change.push(start as usize..start as usize + old.len(), &last.new_string, index);
            }
            return Ok(change);
        }
        self.replace_matches(&matches, &old, &T::encode(&last.new_string), index);
        for Region { old, new, edit } in &self.regions {
            let new = T::text(&self.text[new.start as usize..new.end as usize]).to_str();
            change.push(old.start as usize..old.end as usize, &new, *edit as usize);
        }
        Ok(change)
    }

    /// Where a span of the draft stands in the original, if no edit has touched it.
    pub(crate) fn untouched(&self, span: Range<usize>) -> Option<Range<usize>> {
        let before = self.regions.partition_point(|region| (region.new.end as usize) < span.start);
        if self.regions.get(before).is_some_and(|next| next.new.start as usize <= span.end) {
            return None;
        }
        let (old_end, new_end) =
            self.regions[..before].last().map_or((0, 0), |last| (last.old.end, last.new.end));
        let start = old_end as usize + span.start - new_end as usize;
        Some(start..start + span.len())
    }
}

/// Whether the edits after `edit`, which matched `count` times, surely multiply its new text past
/// `limit`. Known this way, none of the ever larger texts on the way there is built.
pub(crate) fn multiplies_past<'e>(
    limit: usize,
    mut count: usize,
    mut edit: &'e StringEdit,
    later: impl Iterator<Item = &'e StringEdit>,
) -> bool {
    for next in later.take_while(|next| next.replace_all) {
        let factor = edit.new_string.matches(&next.old_string).count();
        (count, edit) = (count.saturating_mul(factor), next);
        if count.saturating_mul(edit.new_string.len()) > limit {
            return true;
        } else if factor < 2 {
            break;
        }
    }
    false
}

fn replace_in_place<T: CodeUnit>(text: &mut Vec<T>, start: usize, removed: usize, new: &[T]) -> Replaced {
    let length = text.len();
    let resized = length - removed + new.len();
    text.reserve_exact(resized.saturating_sub(length));
    text.resize(length.max(resized), T::zeroed());
    text.copy_within(start + removed..length, start + new.len());
    text[start..start + new.len()].copy_from_slice(new);
    text.truncate(resized);
    Replaced { span: start as u32..(start + removed) as u32, length: new.len() as u32 }
}

fn replace_in_copy<T: CodeUnit>(
    text: &[T],
    matches: &Matches,
    old: &[T],
    new: &[T],
) -> (Vec<T>, Vec<Replaced>) {
    let Matches { count, starts } = matches;
    let size = text.len() - count * old.len() + count * new.len();
    let (mut copy, mut replaced) = (Vec::with_capacity(size + size / 16), Vec::<Replaced>::new());
    let (group, mut from) = (count.div_ceil(MOST_REGIONS), 0);
    let mut put = |(number, start): (usize, usize)| {
        let (kept, end) = (&text[from..start], start + old.len());
        copy.extend_from_slice(kept);
        copy.extend_from_slice(new);
        match replaced.last_mut().filter(|_| number % group > 0) {
            Some(last) => {
                (last.span.end, last.length) = (end as u32, last.length + (kept.len() + new.len()) as u32)
            }
            None => replaced.push(Replaced { span: start as u32..end as u32, length: new.len() as u32 }),
        }
        from = end;
    };
    match group {
        1 => starts.iter().map(|&start| start as usize).enumerate().for_each(&mut put),
        _ => Needle::new(old, text).disjoint(text).enumerate().for_each(&mut put),
    }
    copy.extend_from_slice(&text[from..]);
    (copy, replaced)
}

/// The regions once these stretches are replaced too. Those that overlap become one.
fn compose(regions: &[Region], replaced: &[Replaced], edit: u32) -> Vec<Region> {
    let mut composed = Vec::with_capacity(regions.len() + replaced.len());
    let (mut regions, mut replaced) = (regions.iter().peekable(), replaced.iter().peekable());
    // What turns a draft position into one in the original, and into one in the next draft.
    let (mut to_old, mut to_next) = (0u32, 0u32);
    loop {
        let start = match (regions.peek(), replaced.peek()) {
            (None, None) => return composed,
            (region, found) => {
                region.map_or(u32::MAX, |r| r.new.start).min(found.map_or(u32::MAX, |found| found.span.start))
            }
        };
        let (old_start, new_start) = (start.wrapping_add(to_old), start.wrapping_add(to_next));
        let (mut end, mut lowest, mut first) = (start, u32::MAX, true);
        loop {
            let joins = |at: u32| at < end || first && at == start;
            if let Some(region) = regions.next_if(|region| joins(region.new.start)) {
                (end, lowest) = (end.max(region.new.end), lowest.min(region.edit));
                to_old = region.old.end.wrapping_sub(region.new.end);
            } else if let Some(Replaced { span, length }) = replaced.next_if(|found| joins(found.span.start))
            {
                (end, lowest) = (end.max(span.end), lowest.min(edit));
                to_next = to_next.wrapping_add(*length).wrapping_sub(span.end - span.start);
            } else {
                break;
            }
            first = false;
        }
        let (old, new) = (old_start..end.wrapping_add(to_old), new_start..end.wrapping_add(to_next));
        composed.push(Region { old, new, edit: lowest });
    }
}
