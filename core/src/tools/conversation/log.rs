//! Saves a conversation's state in a blob, as a log of events, so that a call writes only what it changed.
//!
//! After the blob's first byte each record is packed JSON, a checksum and an end mark. A checksum is seeded by the one
//! before it, so the last one identifies the whole log.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::state::{Event, State};
use crate::Result;
use crate::armor::{END, SEAL_BYTES, packed, seal, unpacked};
use crate::blobs::{Blob, NEW};
use crate::json::to_json;

/// A log may grow to twice its first record, and this much more, before one record replaces it.
const SPARE_BYTES: usize = 16 << 10;

/// How much of a log a state has read.
pub(super) struct Position {
    length: usize,
    /// The log's last bytes: its last record's seal, or its first byte if it has no record.
    tail: Vec<u8>,
    first_record: usize,
}

impl Position {
    pub(super) fn start() -> Self {
        Self { length: 1, tail: vec![NEW], first_record: 0 }
    }

    fn advance(&mut self, record: &[u8]) {
        self.first_record = if self.length == 1 { record.len() } else { self.first_record };
        (self.length, self.tail) = (self.length + record.len(), record[record.len() - SEAL_BYTES..].to_vec());
    }

    fn encode(&mut self, value: &impl Serialize) -> Vec<u8> {
        let mut record = packed(to_json(value).as_bytes());
        record.extend(seal(&self.tail, &record));
        self.advance(&record);
        record
    }

    /// The records in `bytes`, which begin with this position's tail. None if they do not, or if any is damaged.
    fn decode<T: DeserializeOwned>(&mut self, bytes: &[u8]) -> Option<Vec<T>> {
        let records = bytes.strip_prefix(&*self.tail)?.split_inclusive(|&byte| byte == END);
        let decode = |record: &[u8]| {
            let (packed, own_seal) = record.split_at(record.len().checked_sub(SEAL_BYTES)?);
            (own_seal == seal(&self.tail, packed)).then(|| self.advance(record))?;
            serde_json::from_slice(&unpacked(packed).ok()?).ok()
        };
        records.map(decode).collect()
    }
}

/// Brings `state` up to date with the log. Afterwards there is no position if the log cannot be appended to.
pub(super) fn load(blob: &mut dyn Blob, state: &mut State, position: &mut Option<Position>) -> Result<()> {
    let mut has_lost = false;
    if let Some(mut known) = position.take() {
        if let Some(records) = known.decode::<Vec<Event>>(&blob.read_from(known.length - known.tail.len())?) {
            records.into_iter().flatten().for_each(|event| state.apply(event));
            *position = Some(known);
            return Ok(());
        }
        has_lost = known.length > 1;
    }
    let mut whole = Position::start();
    // A log that is empty again was deleted.
    let records =
        whole.decode::<Vec<Event>>(&blob.read_from(0)?).filter(|records| !has_lost || !records.is_empty());
    let was_lost = state.has_forgotten && whole.length == 1;
    *state = State::new(false);
    match records.filter(|_| !was_lost) {
        Some(records) => {
            records.into_iter().flatten().for_each(|event| state.apply(event));
            *position = Some(whole);
        }
        None => state.apply(Event::Forgot),
    }
    Ok(())
}

/// Writes the unsaved events. If that fails there is no position, so the next load starts again.
pub(super) fn save(blob: &mut dyn Blob, state: &mut State, position: &mut Option<Position>) -> Result<()> {
    let events = std::mem::take(&mut state.unsaved);
    let has_room = |known: &Position| known.length <= 2 * known.first_record + SPARE_BYTES;
    *position = Some(match position.take().filter(has_room) {
        Some(known) if events.is_empty() => known,
        Some(mut known) => blob.append(&known.encode(&events)).map(|()| known)?,
        None => write_one(blob, &state.events())?,
    });
    Ok(())
}

/// Replaces a blob by a log with one record.
pub(super) fn write_one(blob: &mut dyn Blob, value: &impl Serialize) -> Result<Position> {
    let mut position = Position::start();
    blob.replace(&[vec![NEW], position.encode(value)].concat()).map(|()| position)
}

/// What [`write_one`] wrote; none if that is absent or damaged.
#[cfg(any(feature = "cli", feature = "host"))]
pub(super) fn read_one<T: DeserializeOwned>(blob: &mut dyn Blob) -> Result<Option<T>> {
    Ok(Position::start().decode(&blob.read_from(0)?).and_then(|mut records| records.pop()))
}
