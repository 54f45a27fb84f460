//! A state that is either this process's own, or saved in a blob that other processes share.

use std::sync::{Arc, Mutex};

use super::file_view::FileView;
use super::log::{self, Position};
use super::state::{Event, State};
use crate::Result;
use crate::blobs::{BlobAccess, Blobs, Key};
use crate::fs::tree::locked;

pub(crate) struct Saved {
    state: Mutex<(State, Option<Position>)>,
    blob: Option<(Arc<dyn Blobs>, Key)>,
    /// If its name is inferred: the files that any such conversation has seen, which it adds to.
    pub(super) inferred: Option<Arc<Saved>>,
}

impl std::fmt::Debug for Saved {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Saved").finish_non_exhaustive()
    }
}

impl Saved {
    pub(super) fn new(blob: Option<(Arc<dyn Blobs>, Key)>, is_shared: bool) -> Self {
        Self { state: Mutex::new((State::new(is_shared), None)), blob, inferred: None }
    }

    /// Looks at the state as it was last loaded.
    pub(crate) fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&locked(&self.state).0)
    }

    /// Loads what other processes have saved.
    pub(crate) fn refresh(&self) -> Result<()> {
        let Some((blobs, key)) = &self.blob else { return Ok(()) };
        let (state, position) = &mut *locked(&self.state);
        blobs.with_blob(*key, BlobAccess::Read, &mut |blob| log::load(blob, state, position))
    }

    /// Loads, changes and saves the state, all under the blob's lock.
    pub(crate) fn update<T>(&self, access: BlobAccess, mut change: impl FnMut(&mut State) -> T) -> Result<T> {
        let Some(inferred) = &self.inferred else { return self.update_own(access, change) };
        let without_version = |event: &Event| match event {
            Event::File(path, Some(view)) if view.was_read => {
                Some(Event::File(path.clone(), Some(FileView::forgotten())))
            }
            _ => None,
        };
        let (result, seen): (T, Vec<_>) = self.update_own(access, |state| {
            (change(state), state.unsaved.iter().filter_map(without_version).collect())
        })?;
        if !seen.is_empty() {
            inferred.update_own(BlobAccess::Write, |all| {
                seen.iter().cloned().for_each(|event| all.record(event))
            })?;
        }
        Ok(result)
    }

    /// If it is new, its model may have seen any version of any file that was seen under another inferred name.
    pub(crate) fn inherit(&self) -> Result<()> {
        let Some(inferred) = self.inferred.as_ref().filter(|_| self.read(State::is_empty)) else {
            return Ok(());
        };
        inferred.refresh()?;
        let seen = inferred.read(State::events);
        let inherit = |state: &mut State| {
            if state.is_empty() {
                seen.iter().cloned().for_each(|event| state.record(event));
            }
        };
        if seen.is_empty() { Ok(()) } else { self.update_own(BlobAccess::Write, inherit) }
    }

    /// Takes the calls in the model's messages. If the last one that was reached is not among them, they were rewound,
    /// as when an answer is regenerated. With `is_trusted`, the state is kept all the same.
    pub(crate) fn reach(&self, calls: &[String], is_trusted: bool) -> Result<()> {
        let Some(last) = calls.last().filter(|&last| self.read(|state| state.reached.as_ref() != Some(last)))
        else {
            return Ok(());
        };
        self.update_own(BlobAccess::Write, |state| {
            if !is_trusted && state.reached.as_ref().is_some_and(|reached| !calls.contains(reached)) {
                state.record(Event::Rewound);
            }
            state.record(Event::Reached(last.clone()));
        })
    }

    fn update_own<T>(&self, access: BlobAccess, mut change: impl FnMut(&mut State) -> T) -> Result<T> {
        let (state, position) = &mut *locked(&self.state);
        let mut result = None;
        if let Some((blobs, key)) = &self.blob {
            let saved = blobs.with_blob(*key, access, &mut |blob| {
                log::load(blob, state, position)?;
                result = Some(change(state));
                log::save(blob, state, position)
            });
            saved.inspect_err(|_| *position = None)?;
        }
        let result = result.unwrap_or_else(|| change(state));
        state.unsaved.clear();
        Ok(result)
    }

    pub(crate) fn record(&self, event: &Event) -> Result<()> {
        self.update(BlobAccess::Flush, |state| state.record(event.clone()))
    }

    /// Makes the state that of these events alone.
    pub(crate) fn replace(&self, events: Vec<Event>) -> Result<()> {
        let (state, position) = &mut *locked(&self.state);
        (*state, *position) = (State::new(false), None);
        events.into_iter().for_each(|event| state.apply(event));
        let Some((blobs, key)) = &self.blob else { return Ok(()) };
        blobs.with_blob(*key, BlobAccess::Flush, &mut |blob| log::save(blob, state, &mut None))
    }
}

/// Replaces a blob by one value.
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) fn write_value(blobs: &dyn Blobs, key: Key, value: &impl serde::Serialize) -> Result<()> {
    blobs.with_blob(key, BlobAccess::Flush, &mut |blob| log::write_one(blob, value).map(drop))
}

#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) fn read_value<T: serde::de::DeserializeOwned>(blobs: &dyn Blobs, key: Key) -> Result<Option<T>> {
    let mut value = None;
    blobs.with_blob(key, BlobAccess::Read, &mut |blob| log::read_one(blob).map(|read| value = read))?;
    Ok(value)
}
