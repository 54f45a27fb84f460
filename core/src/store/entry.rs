//! One stored version. docs/store-format.md describes these bytes: change them only with the format.

use serde::{Deserialize, Serialize};

use super::state::{checksum, encode};
use super::{Action, ManifestAction, Receipt, Slot};
use crate::change::rebase::Step;
use crate::writes::{Fingerprint, timestamp};

/// What a receipt says besides the app and the version.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Outcome {
    pub(super) size: usize,
    pub(super) prev_size: Option<usize>,
    pub(super) applied: usize,
    pub(super) manifest_action: ManifestAction,
    pub(super) rebased_from: Option<u64>,
}

/// Everything about a version but its content.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) action: Action,
    pub(super) actor: Option<String>,
    /// Milliseconds since 1970.
    pub(super) written_at: i64,
    pub(super) ui_size: usize,
    /// Deltas since the last snapshot, and their bytes; no deltas means that this is one.
    pub(super) chain: (u32, usize),
    /// A bit for each text that differs from the version before.
    pub(super) changed: u8,
    /// For an edit, each span that it changed: bytes since the last, old length, new length.
    pub(super) spans: Vec<(u32, u32, u32)>,
    pub(super) outcome: Outcome,
    pub(super) request: Option<Fingerprint>,
    pub(super) content_checksum: [u8; 8],
    pub(super) payload_checksum: [u8; 8],
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) version: u64,
    pub(super) command_id: Option<String>,
    pub(super) record: Record,
}

impl Entry {
    /// The record's bytes, after a checksum that ties them to their app, version and command.
    pub(super) fn seal(&self, name: &str) -> Vec<u8> {
        let record = encode(&self.record);
        [&seal_of(name, self.version, self.command_id.as_deref(), &record)[..], &record].concat()
    }

    pub(super) fn unseal(
        name: &str,
        version: u64,
        command_id: Option<String>,
        sealed: &[u8],
    ) -> Option<Self> {
        let (seal, record) = sealed.split_first_chunk()?;
        let intact = *seal == seal_of(name, version, command_id.as_deref(), record);
        let record: Record = intact.then(|| postcard::from_bytes(record).ok())??;
        (u64::from(record.chain.0) < version).then_some(Self { version, command_id, record })
    }

    /// The latest snapshot at or before this version.
    pub(super) fn base(&self) -> u64 {
        self.version - u64::from(self.record.chain.0)
    }

    pub(super) fn is_delete(&self) -> bool {
        self.record.action == Action::Delete
    }

    pub(super) fn changes(&self, slot: Slot) -> bool {
        self.record.changed & 1 << slot as u8 != 0
    }

    /// An edit's spans, for carrying other edits over it.
    pub(super) fn edit_step(&self) -> Step<'static> {
        let mut end = 0;
        Step::of_edit(self.record.spans.iter().map(|&(kept, old, new)| {
            let start = end + kept as usize;
            end = start + old as usize;
            (start..end, new as usize)
        }))
    }

    pub(super) fn updated_at(&self) -> String {
        timestamp(self.record.written_at)
    }

    pub(super) fn receipt(&self, name: &str) -> Receipt {
        let Outcome { size, prev_size, applied, manifest_action, rebased_from } = self.record.outcome;
        let note = match rebased_from {
            _ if self.record.changed == 0 => Some("The text is as it was: nothing changed.".to_owned()),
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

fn seal_of(name: &str, version: u64, command_id: Option<&str>, record: &[u8]) -> [u8; 8] {
    checksum(&encode(&(name, version, command_id, checksum(record)))).to_le_bytes()
}
