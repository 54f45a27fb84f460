//! Rebuilds an app's content at any version.

use super::backend::Connection;
use super::cache::Cache;
use super::entry::Entry;
use super::log::{Landmarks, Log};
use super::refusals::{self, damaged};
use super::state::{Replay, State};
use crate::text::quote::nearest;
use crate::{Error, Result};

/// One app's log, seen as of its latest version.
pub(super) struct Timeline<'a> {
    pub(super) log: Log<'a>,
    pub(super) head: Option<Entry>,
    cache: &'a Cache,
}

impl<'a> Timeline<'a> {
    pub(super) fn open(connection: &'a mut dyn Connection, cache: &'a Cache, name: &'a str) -> Result<Self> {
        Self::open_for(connection, cache, name, None).map(|(timeline, _)| timeline)
    }

    /// The same, with the version that `command_id` made.
    pub(super) fn open_for(
        connection: &'a mut dyn Connection,
        cache: &'a Cache,
        name: &'a str,
        command_id: Option<&str>,
    ) -> Result<(Self, Option<Entry>)> {
        let (log, Landmarks { head, commanded }) = Log::open(connection, name, command_id)?;
        Ok((Self { log, head, cache }, commanded))
    }

    pub(super) fn name(&self) -> &'a str {
        self.log.name
    }

    /// The latest version, also if it is a delete.
    pub(super) fn latest(&mut self) -> Result<Entry> {
        self.head.clone().ok_or_else(|| self.not_found())
    }

    /// A version by its number, also if it is a delete.
    pub(super) fn numbered(&mut self, version: u64) -> Result<Entry> {
        match self.latest()? {
            head if head.version == version => Ok(head),
            head if version == 0 || version > head.version => {
                Err(refusals::no_version(self.name(), version, head.version))
            }
            _ => self.log.entry(version),
        }
    }

    /// A version that has content: the one asked for, or the latest.
    pub(super) fn existing(&mut self, version: Option<u64>) -> Result<Entry> {
        match version {
            None => Some(self.latest()?).filter(|head| !head.is_delete()).ok_or_else(|| self.not_found()),
            Some(version) => Some(self.numbered(version)?)
                .filter(|entry| !entry.is_delete())
                .ok_or_else(|| refusals::is_a_delete(self.name(), version)),
        }
    }

    pub(super) fn state(&mut self, entry: &Entry) -> Result<State> {
        let cached = self.cache.get(self.name());
        if let Some((_, state)) = cached.as_ref().filter(|(_, state)| is_content_of(state, entry)) {
            return Ok(state.clone());
        }
        // The cached text may be from a history that a restored backup has replaced.
        let caught_up = cached.filter(|(version, _)| (entry.base()..entry.version).contains(version));
        let state = match caught_up
            .and_then(|(version, state)| self.replay(Replay::from_state(&state), version + 1, entry).ok())
        {
            Some(state) => state,
            None => self.replay(Replay::default(), entry.base(), entry)?,
        };
        if self.head.as_ref().is_some_and(|head| head.version == entry.version) {
            self.cache.put(self.name(), entry.version, state.clone());
        }
        Ok(state)
    }

    pub(super) fn state_at(&mut self, version: u64) -> Result<State> {
        let entry = self.numbered(version)?;
        self.state(&entry)
    }

    /// Hands each version after `from`, up to `to`, to `visit` with the content before and after it.
    pub(super) fn steps(
        &mut self,
        from: (u64, State),
        to: u64,
        mut visit: impl FnMut(&Entry, &State, &State) -> Result<()>,
    ) -> Result<()> {
        let (name, (version, mut before)) = (self.name(), from);
        self.log.walk(version + 1..=to, |entry, payload| {
            let mut texts = Replay::from_state(&before);
            advance(&mut texts, name, &entry, &payload)?;
            let after = checked(texts, name, &entry)?;
            visit(&entry, &std::mem::replace(&mut before, after.clone()), &after)
        })
    }

    fn replay(&mut self, mut texts: Replay, from: u64, target: &Entry) -> Result<State> {
        let name = self.name();
        self.log.walk(from..=target.version, |entry, payload| advance(&mut texts, name, &entry, &payload))?;
        checked(texts, name, target)
    }

    fn not_found(&mut self) -> Error {
        match &self.head {
            Some(head) => refusals::deleted(self.name(), head.version),
            None => {
                let names = self.log.other_names().unwrap_or_default();
                refusals::no_app(self.name(), nearest(self.name(), names.iter().map(String::as_str)))
            }
        }
    }
}

fn advance(texts: &mut Replay, name: &str, entry: &Entry, payload: &[u8]) -> Result<()> {
    let applied =
        if entry.base() == entry.version { texts.load_snapshot(payload) } else { texts.apply_delta(payload) };
    applied.ok_or_else(|| damaged(name, entry.version))
}

fn checked(texts: Replay, name: &str, entry: &Entry) -> Result<State> {
    Some(texts.into_state())
        .filter(|state| is_content_of(state, entry))
        .ok_or_else(|| damaged(name, entry.version))
}

fn is_content_of(state: &State, entry: &Entry) -> bool {
    state.checksum().to_le_bytes() == entry.record.content_checksum
}
