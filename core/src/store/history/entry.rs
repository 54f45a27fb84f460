//! One stored version. docs/store-format.md describes these bytes: change them only with the format.

use serde::{Deserialize, Serialize};

use super::state::{checksum, encode};
use crate::change::ChangeSet;
use crate::change::rebase::Step;
use crate::idempotency::{Fingerprint, timestamp};
use crate::store::{Action, ManifestAction, Receipt, Slot};

/// The stored part of a receipt: what it says besides the app and the version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct WriteOutcome {
    pub(crate) size: usize,
    pub(crate) prev_size: Option<usize>,
    pub(crate) applied: usize,
    pub(crate) manifest_action: ManifestAction,
    pub(crate) rebased_from: Option<u64>,
}

/// Everything about a version but its content.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) action: Action,
    pub(crate) actor: Option<String>,
    /// Milliseconds since 1970.
    pub(crate) written_at: i64,
    pub(crate) ui_size: usize,
    /// The count and total bytes of the deltas since the last snapshot. A count of 0 means a snapshot.
    pub(crate) chain: (u32, usize),
    /// A bit for each text that differs from the version before.
    pub(crate) changed: u8,
    /// For an edit, each changed span: bytes since the previous span, old length, new length.
    pub(crate) spans: Vec<(u32, u32, u32)>,
    pub(crate) outcome: WriteOutcome,
    pub(crate) request: Option<Fingerprint>,
    pub(crate) content_checksum: [u8; 8],
    pub(crate) payload_checksum: [u8; 8],
}

/// Rarely set fields, stored after the record only if one of them is set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct VersionFlags {
    pub(crate) undoes: Option<u64>,
    /// Set if all earlier versions were pruned, in which case the payload is a snapshot. Lists the pruned
    /// `command_id`s that created the app, since no `expected_version` would stop a resend of those.
    pub(crate) start: Option<Vec<Fingerprint>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) version: u64,
    pub(crate) command_id: Option<String>,
    pub(crate) record: Record,
    pub(crate) flags: VersionFlags,
}

impl Entry {
    /// A placeholder for a version whose record is damaged.
    pub(super) fn placeholder(version: u64) -> Self {
        let record = Record {
            action: Action::Save,
            actor: None,
            written_at: 0,
            ui_size: 0,
            chain: (0, 0),
            changed: 0,
            spans: Vec::new(),
            outcome: WriteOutcome::default(),
            request: None,
            content_checksum: [0; 8],
            payload_checksum: [0; 8],
        };
        Self { version, command_id: None, record, flags: VersionFlags::default() }
    }

    /// Encodes the record and flags, prefixed by a checksum that ties them to their app, version and command.
    pub(super) fn to_bytes(&self, name: &str) -> Vec<u8> {
        let mut record = encode(&self.record);
        if self.flags != VersionFlags::default() {
            record.extend(encode(&self.flags));
        }
        [&row_checksum(name, self.version, self.command_id.as_deref(), &record)[..], &record].concat()
    }

    pub(super) fn from_bytes(
        name: &str,
        version: u64,
        command_id: Option<String>,
        bytes: &[u8],
    ) -> Option<Self> {
        let (stored_checksum, record) = bytes.split_first_chunk()?;
        let intact = *stored_checksum == row_checksum(name, version, command_id.as_deref(), record);
        let (record, rest) = intact.then(|| postcard::take_from_bytes::<Record>(record).ok())??;
        let flags =
            if rest.is_empty() { VersionFlags::default() } else { postcard::from_bytes(rest).ok()? };
        (u64::from(record.chain.0) < version).then_some(Self { version, command_id, record, flags })
    }

    /// The latest snapshot at or before this version. It may have been pruned: see `Log::oldest`.
    pub(crate) fn snapshot_version(&self) -> u64 {
        if self.flags.start.is_some() { self.version } else { self.version - u64::from(self.record.chain.0) }
    }

    /// Whether rows from two stores record the same write, even if a prune has made either one a snapshot.
    pub(crate) fn is_same_write(&self, other: &Self) -> bool {
        let fixed = |entry: &Self| {
            encode(&(&entry.command_id, Record { payload_checksum: [0; 8], ..entry.record.clone() }))
        };
        fixed(self) == fixed(other)
    }

    pub(crate) fn is_delete(&self) -> bool {
        self.record.action == Action::Delete
    }

    /// Whether nothing is left of the app but its name.
    pub(crate) fn is_purge(&self) -> bool {
        self.is_delete() && self.flags.start.is_some()
    }

    pub(crate) fn changes(&self, slot: Slot) -> bool {
        self.record.changed & 1 << slot as u8 != 0
    }

    /// This edit's spans, for rebasing other edits over it.
    pub(crate) fn edit_step(&self) -> Step<'static> {
        Step::of_edit(self.spans())
    }

    /// If this version is an edit of `before`, the change set that reverts it.
    pub(crate) fn inverse_of_edit(&self, before: &str) -> Option<ChangeSet> {
        let (mut inverse, mut old_end, mut new_end) = (ChangeSet::default(), 0, 0);
        for (old, length) in self.spans() {
            let start = new_end + old.start - old_end;
            (old_end, new_end) = (old.end, start + length);
            inverse.push(start..new_end, before.get(old)?, 0);
        }
        (self.record.action == Action::Edit).then_some(inverse)
    }

    fn spans(&self) -> impl Iterator<Item = (std::ops::Range<usize>, usize)> {
        let mut end = 0;
        self.record.spans.iter().map(move |&(kept, old, new)| {
            let start = end + kept as usize;
            end = start + old as usize;
            (start..end, new as usize)
        })
    }

    pub(crate) fn updated_at(&self) -> String {
        timestamp(self.record.written_at)
    }

    pub(crate) fn receipt(&self, name: &str) -> Receipt {
        let WriteOutcome { size, prev_size, applied, manifest_action, rebased_from } = self.record.outcome;
        let note = match rebased_from {
            _ if self.record.changed == 0 && !self.is_delete() => {
                Some("The text is as it was: nothing changed.".to_owned())
            }
            Some(from) => Some(format!(
                "Merged with what was written since version {from}. Read again before using offsets."
            )),
            None => None,
        };
        Receipt {
            ok: true,
            name: name.to_owned(),
            version: self.version,
            created: prev_size.is_none(),
            size,
            prev_size,
            applied,
            manifest_action,
            replayed: false,
            rebased_from,
            note,
            diff: None,
        }
    }
}

fn row_checksum(name: &str, version: u64, command_id: Option<&str>, record: &[u8]) -> [u8; 8] {
    checksum(&encode(&(name, version, command_id, checksum(record)))).to_le_bytes()
}
