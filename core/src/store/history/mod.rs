//! Rebuilds an app's content at any version.

pub(super) mod entry;
pub(super) mod log;
pub(super) mod state;

use super::backend::Connection;
use super::refusals::{self, damaged};
use crate::cache::Cache;
use crate::text::quote::nearest;
use crate::{Error, Reason, Result};
use entry::Entry;
use log::{HeadRows, Log};
use state::{Replay, State};

/// Caches each recently used app's latest version and content. A hit must match the database's checksum.
pub(crate) type AppCache = Cache<(u64, State)>;

pub(crate) fn app_cache() -> AppCache {
    Cache::new(1024, 64 << 20)
}

/// Records fetched at once.
const PAGE: u64 = 1024;

/// One app's history as of when it was opened, with the means to rebuild any version's content.
pub(crate) struct Timeline<'a> {
    pub(super) log: Log<'a>,
    pub(super) head: Option<Entry>,
    cache: &'a AppCache,
}

/// Runs `read` without a lock. Retries if it finds rows missing because of a concurrent prune.
pub(super) fn read_with_retry<T>(
    connection: &mut dyn Connection,
    cache: &AppCache,
    name: &str,
    mut read: impl FnMut(&mut Timeline<'_>) -> Result<T>,
) -> Result<T> {
    loop {
        let mut timeline = Timeline::open(connection, cache, name)?;
        let (oldest, result) = (timeline.log.oldest, read(&mut timeline));
        let seems_damaged = result.as_ref().is_err_and(|error| error.reason() == Reason::StoreCorrupt);
        if !seems_damaged || Timeline::open(connection, cache, name)?.log.oldest == oldest {
            return result;
        }
    }
}

impl<'a> Timeline<'a> {
    pub(super) fn open(
        connection: &'a mut dyn Connection,
        cache: &'a AppCache,
        name: &'a str,
    ) -> Result<Self> {
        Self::open_with_command(connection, cache, name, None, false).map(|(timeline, _)| timeline)
    }

    /// Like `open`, and also returns the version that `command_id` wrote, if any.
    pub(super) fn open_with_command(
        connection: &'a mut dyn Connection,
        cache: &'a AppCache,
        name: &'a str,
        command_id: Option<&str>,
        allow_damaged: bool,
    ) -> Result<(Self, Option<Entry>)> {
        let (log, HeadRows { head, by_command }) = Log::open(connection, name, command_id, allow_damaged)?;
        Ok((Self { log, head, cache }, by_command))
    }

    pub(super) fn name(&self) -> &'a str {
        self.log.name
    }

    /// The latest version, even if it is a delete.
    pub(super) fn latest(&mut self) -> Result<Entry> {
        self.head.clone().ok_or_else(|| self.not_found())
    }

    /// The version with this number, even if it is a delete.
    pub(super) fn entry_at(&mut self, version: u64) -> Result<Entry> {
        match self.latest()? {
            head if head.version == version => Ok(head),
            head if !(self.log.oldest..head.version).contains(&version) => {
                Err(refusals::no_version(self.name(), version, self.log.oldest..=head.version))
            }
            _ => self.log.entry(version),
        }
    }

    /// The given version, or else the latest. Fails if it is a delete.
    pub(super) fn live_entry(&mut self, version: Option<u64>) -> Result<Entry> {
        match version {
            None => Some(self.latest()?).filter(|head| !head.is_delete()).ok_or_else(|| self.not_found()),
            Some(version) => Some(self.entry_at(version)?)
                .filter(|entry| !entry.is_delete())
                .ok_or_else(|| refusals::is_a_delete(self.name(), version, self.log.oldest)),
        }
    }

    pub(super) fn state(&mut self, entry: &Entry) -> Result<State> {
        let cached = self.cache.get(self.name());
        if let Some((_, state)) = cached.as_ref().filter(|(_, state)| is_content_of(state, entry)) {
            return Ok(state.clone());
        }
        // Replay from the cached version if possible. That fails if a restored backup has replaced its history.
        let base = entry.snapshot_version().max(self.log.oldest);
        let caught_up = cached.filter(|(version, _)| (base..entry.version).contains(version));
        let state = match caught_up
            .and_then(|(version, state)| self.replay(Replay::from_state(&state), version + 1, entry).ok())
        {
            Some(state) => state,
            None => self.replay(Replay::default(), base, entry)?,
        };
        if self.head.as_ref().is_some_and(|head| head.version == entry.version) {
            self.cache.put(self.name(), (entry.version, state.clone()), state.bytes());
        }
        Ok(state)
    }

    pub(super) fn state_at(&mut self, version: u64) -> Result<State> {
        let entry = self.entry_at(version)?;
        self.state(&entry)
    }

    /// The content at a version, or `None` if there is no entry or it is a delete.
    pub(super) fn content(&mut self, entry: Option<&Entry>) -> Result<Option<State>> {
        entry.filter(|entry| !entry.is_delete()).map(|entry| self.state(entry)).transpose()
    }

    pub(super) fn current(&mut self) -> Result<Option<State>> {
        self.content(self.head.clone().as_ref())
    }

    /// Calls `visit` on each version after `from`, in order, and returns the first `Some` that it gives.
    pub(super) fn find_after<T>(
        &mut self,
        from: u64,
        mut visit: impl FnMut(&mut Self, Entry) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let latest = self.latest()?.version;
        for first in (from + 1..=latest).step_by(PAGE as usize) {
            let versions = first..=latest.min(first + PAGE - 1);
            let mut entries = self.log.newest(versions.clone(), PAGE as usize)?;
            for version in versions {
                let entry = entries
                    .pop_if(|entry| entry.version == version)
                    .ok_or_else(|| damaged(self.name(), version))?;
                if let Some(found) = visit(self, entry)? {
                    return Ok(Some(found));
                }
            }
        }
        Ok(None)
    }

    /// Calls `visit` on each version after `from`, up to `to`, with the content before and after it.
    pub(super) fn walk_states(
        &mut self,
        from: (u64, State),
        to: u64,
        mut visit: impl FnMut(&Entry, &State, &State) -> Result<()>,
    ) -> Result<()> {
        let (name, (version, mut before)) = (self.name(), from);
        self.log.walk(version + 1..=to, |entry, payload| {
            let mut texts = Replay::from_state(&before);
            advance(&mut texts, name, &entry, &payload)?;
            let after = verified(texts, name, &entry)?;
            visit(&entry, &std::mem::replace(&mut before, after.clone()), &after)
        })
    }

    fn replay(&mut self, mut texts: Replay, from: u64, target: &Entry) -> Result<State> {
        let name = self.name();
        self.log.walk(from..=target.version, |entry, payload| advance(&mut texts, name, &entry, &payload))?;
        verified(texts, name, target)
    }

    pub(super) fn not_found(&mut self) -> Error {
        match &self.head {
            Some(head) => refusals::deleted(self.name(), head.version, self.log.oldest),
            None => {
                let names = self.log.other_names().unwrap_or_default();
                refusals::no_app(self.name(), nearest(self.name(), names.iter().map(String::as_str)))
            }
        }
    }
}

fn advance(texts: &mut Replay, name: &str, entry: &Entry, payload: &[u8]) -> Result<()> {
    let applied = if entry.snapshot_version() == entry.version {
        texts.load_snapshot(payload)
    } else {
        texts.apply_delta(payload)
    };
    applied.ok_or_else(|| damaged(name, entry.version))
}

fn verified(texts: Replay, name: &str, entry: &Entry) -> Result<State> {
    Some(texts.into_state())
        .filter(|state| is_content_of(state, entry))
        .ok_or_else(|| damaged(name, entry.version))
}

fn is_content_of(state: &State, entry: &Entry) -> bool {
    state.checksum().to_le_bytes() == entry.record.content_checksum
}
