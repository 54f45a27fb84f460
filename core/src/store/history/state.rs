//! An app's content at one version, and its two stored forms: a snapshot and a delta.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::change::ChangeSet;
use crate::change::text_diff::fine_hunks;
use crate::store::Slot;
use crate::text::offsets::size;
use crate::text::search::common_ends;
use crate::{Unit, limits};

/// The texts of an app are its three slots, in their order, and then its description.
pub(crate) const TEXTS: usize = 4;
pub(crate) const SLOTS: [Slot; 3] = [Slot::Ui, Slot::Manifest, Slot::Skill];
pub(crate) const MANIFEST: usize = Slot::Manifest as usize;
pub(crate) const DESCRIPTION: usize = 3;
/// A replacement this long is diffed before it is stored. A shorter one only loses its common ends.
const DIFFED_BYTES: usize = 512;

pub(crate) fn checksum(bytes: &[u8]) -> u64 {
    XxHash3_64::oneshot(bytes)
}

/// One text, with its size and checksum, which every write needs.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Content {
    pub(crate) text: String,
    /// In code points.
    pub(crate) size: usize,
    checksum: u64,
}

impl Content {
    pub(crate) fn new(text: String) -> Arc<Self> {
        Arc::new(Self { size: size(&text, Unit::Codepoint), checksum: checksum(text.as_bytes()), text })
    }

    /// Applies `change` to `original`, which has `size_before` code points, recounting only what changed.
    pub(crate) fn edited(original: &str, size_before: usize, change: &ChangeSet) -> Arc<Self> {
        let removed: usize =
            change.splices().map(|splice| size(&original[splice.old], Unit::Codepoint)).sum();
        let text = change.apply(original);
        Arc::new(Self {
            size: size_before - removed + size(change.inserted(), Unit::Codepoint),
            checksum: checksum(text.as_bytes()),
            text,
        })
    }
}

/// An app's texts at one version. Cheap to clone, since versions share their unchanged texts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct State(pub(crate) [Option<Arc<Content>>; TEXTS]);

/// For each text that changes: its index, and its splices or `None` if it is removed.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Delta<'a>(#[serde(borrow)] Vec<(u8, Option<Vec<StoredSplice<'a>>>)>);

/// The bytes kept since the last splice, the bytes removed, and the text inserted.
#[derive(Serialize, Deserialize)]
struct StoredSplice<'a>(u32, u32, &'a str);

impl State {
    pub(crate) fn get(&self, which: usize) -> Option<&str> {
        self.0[which].as_ref().map(|content| content.text.as_str())
    }

    pub(crate) fn text(&self, slot: Slot) -> &str {
        self.get(slot as usize).unwrap_or_default()
    }

    pub(crate) fn description(&self) -> &str {
        self.get(DESCRIPTION).unwrap_or_default()
    }

    pub(crate) fn size(&self, slot: Slot) -> usize {
        self.0[slot as usize].as_ref().map_or(0, |content| content.size)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.0.iter().flatten().map(|content| content.text.len()).sum()
    }

    pub(crate) fn checksum(&self) -> u64 {
        let checksums = self.0.each_ref().map(|text| text.as_ref().map_or(0, |text| text.checksum));
        checksum(checksums.map(u64::to_le_bytes).as_flattened())
    }

    pub(crate) fn snapshot(&self) -> Vec<u8> {
        let texts: [Option<&str>; TEXTS] = std::array::from_fn(|which| self.get(which));
        lz4_flex::compress_prepend_size(&encode(&texts))
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always encodes")
}

impl<'a> Delta<'a> {
    /// The delta from `old` to `new`, found by diffing.
    pub(crate) fn between(old: &State, new: &'a State) -> Self {
        let changed = (0..TEXTS).filter(|&which| old.0[which] != new.0[which]);
        let splices = |which| {
            let new = new.get(which)?;
            let hunks = fine_hunks(old.get(which).unwrap_or_default(), new);
            Some(stored_splices(hunks.into_iter().map(|hunk| (hunk.old, &new[hunk.new]))))
        };
        Self(changed.map(|which| (which as u8, splices(which))).collect())
    }

    /// The delta for an edit of one slot, without the text that its splices leave unchanged.
    pub(crate) fn of_change(slot: Slot, original: &str, change: &'a ChangeSet) -> Self {
        let mut parts = Vec::new();
        for splice in change.splices() {
            let (old, new, start) = (&original[splice.old.clone()], splice.new, splice.old.start);
            if new.len() >= DIFFED_BYTES {
                parts.extend(
                    fine_hunks(old, new)
                        .into_iter()
                        .map(|hunk| (start + hunk.old.start..start + hunk.old.end, &new[hunk.new])),
                );
            } else if old != new {
                let (prefix, suffix) = common_ends(old, new);
                parts.push((start + prefix..splice.old.end - suffix, &new[prefix..new.len() - suffix]));
            }
        }
        Self(vec![(slot as u8, Some(stored_splices(parts.into_iter())))])
    }
}

fn stored_splices<'a>(splices: impl Iterator<Item = (Range<usize>, &'a str)>) -> Vec<StoredSplice<'a>> {
    let mut end = 0;
    splices
        .map(|(old, new)| {
            StoredSplice((old.start - std::mem::replace(&mut end, old.end)) as u32, old.len() as u32, new)
        })
        .collect()
}

/// Working copies of the texts while stored versions are replayed. The stored bytes are not trusted.
#[derive(Default)]
pub(crate) struct Replay([Option<String>; TEXTS]);

impl Replay {
    pub(crate) fn from_state(state: &State) -> Self {
        Self(std::array::from_fn(|which| state.get(which).map(str::to_owned)))
    }

    pub(crate) fn into_state(self) -> State {
        State(self.0.map(|text| text.map(Content::new)))
    }

    pub(crate) fn load_snapshot(&mut self, bytes: &[u8]) -> Option<()> {
        let (size, block) = bytes.split_first_chunk()?;
        let size =
            Some(u32::from_le_bytes(*size) as usize).filter(|&size| size <= TEXTS * limits::SLOT_BYTES)?;
        self.0 = postcard::from_bytes(&lz4_flex::decompress(block, size).ok()?).ok()?;
        Some(())
    }

    pub(crate) fn apply_delta(&mut self, bytes: &[u8]) -> Option<()> {
        for (which, splices) in postcard::from_bytes::<Delta<'_>>(bytes).ok()?.0 {
            let slot = self.0.get_mut(usize::from(which))?;
            let Some(splices) = splices else {
                *slot = None;
                continue;
            };
            let text = slot.get_or_insert_default();
            let (mut change, mut end) = (ChangeSet::default(), 0usize);
            for StoredSplice(kept, removed, new) in &splices {
                let start = end.checked_add(*kept as usize)?;
                end = start.checked_add(*removed as usize)?;
                text.get(start..end)?;
                change.push(start..end, new, 0);
            }
            match (change.splices().next(), splices.len()) {
                (Some(only), 1) => text.replace_range(only.old, only.new),
                _ => *text = change.apply(text),
            }
        }
        Some(())
    }
}
