//! The SQL that reads, adds and removes versions. Both back ends run the same statements.
//!
//! A version's content never changes, so reading needs no transaction. A concurrent prune may remove rows,
//! which looks like damage until the log is reopened: see `history::read_with_retry`.

use std::ops::RangeInclusive;

use super::entry::Entry;
use super::state::checksum;
use crate::Result;
use crate::idempotency::{Fingerprint, fingerprint};
use crate::store::backend::{Connection, PRUNED_FORMAT, Param, Row};
use crate::store::refusals::{corrupt, damaged};

/// A row's key is its app's id times this, plus its version: one integer, in history order.
const VERSIONS_PER_APP: i64 = 1 << 32;
pub(crate) const LAST_VERSION: u64 = VERSIONS_PER_APP as u64 - 1;
/// Rows fetched at once when a long history is walked.
const PAGE: u64 = 256;

/// Starts the entry of a `start` flag that has the version of the last purge in its other half.
const PURGED: &[u8; 8] = b"purged\0\0";

/// The versions of one app.
pub(crate) struct Log<'a> {
    pub(in crate::store) connection: &'a mut dyn Connection,
    pub(crate) name: &'a str,
    /// None until the app's first version is written.
    id: Option<i64>,
    /// The oldest version that has not been pruned.
    pub(crate) oldest: u64,
    /// Fingerprints of the pruned `command_id`s that created the app.
    creator_ids: Vec<Fingerprint>,
}

/// The versions that nearly every call needs, read in one round trip.
#[derive(Default)]
pub(crate) struct HeadRows {
    pub(crate) head: Option<Entry>,
    /// The version that the request's `command_id` already wrote, if any.
    pub(crate) by_command: Option<Entry>,
}

impl<'a> Log<'a> {
    /// With `allow_damaged`, a damaged latest version becomes a placeholder instead of an error.
    pub(crate) fn open(
        connection: &'a mut dyn Connection,
        name: &'a str,
        command_id: Option<&str>,
        allow_damaged: bool,
    ) -> Result<(Self, HeadRows)> {
        const SQL: &str = "SELECT v.key, v.command_id, v.record, a.id FROM guarded_edits_apps a \
            LEFT JOIN guarded_edits_versions v ON v.key IN ( \
                (SELECT key FROM guarded_edits_versions WHERE key BETWEEN a.id * 4294967296 AND a.id * 4294967296 + 4294967295 \
                    ORDER BY key DESC LIMIT 1), \
                (SELECT key FROM guarded_edits_versions WHERE key BETWEEN a.id * 4294967296 AND a.id * 4294967296 + 4294967295 \
                    ORDER BY key LIMIT 1), \
                (SELECT key FROM guarded_edits_versions WHERE app = a.id AND command_id = $1)) \
            WHERE a.name = $2";
        let params = [Param::Bytes(command_id.map(str::as_bytes)), Param::Text(name)];
        let mut rows = connection.query(SQL, &params)?;
        rows.sort_by_key(|row| row.int(0).ok());
        let mut log = Self { connection, name, id: None, oldest: 1, creator_ids: Vec::new() };
        let (mut head_rows, count) = (HeadRows::default(), rows.len());
        for (index, mut row) in rows.into_iter().enumerate() {
            log.id = Some(row.int(3)?);
            row.int(0).map_err(|_| damaged(name, 1))?;
            let is_by_command = command_id.is_some_and(|id| row.equals(1, id.as_bytes()));
            // Damage to the first version is no reason to refuse the others.
            let entry = match entry(name, &mut row) {
                Err(_) if index + 1 < count && !is_by_command => continue,
                Err(_) if allow_damaged => {
                    head_rows.head = Some(Entry::placeholder(version_of(row.int(0)?)));
                    continue;
                }
                read => read?,
            };
            if let Some(creator_ids) = entry.flags.start.as_ref().filter(|_| index == 0) {
                (log.oldest, log.creator_ids) = (entry.version, creator_ids.clone());
            }
            head_rows.by_command = is_by_command.then(|| entry.clone()).or(head_rows.by_command);
            head_rows.head = Some(entry);
        }
        Ok((log, head_rows))
    }

    /// Whether this `command_id` created the app, in a version that has been pruned.
    pub(crate) fn was_created_by(&self, command_id: &str) -> bool {
        !self.creator_ids.is_empty() && self.creator_ids.contains(&fingerprint(&command_id))
    }

    /// The version by which the app was last purged, if it ever was.
    #[cfg(all(feature = "tools", any(feature = "cli", feature = "host")))]
    pub(crate) fn last_purge(&self) -> Option<u64> {
        self.creator_ids
            .iter()
            .find_map(|entry| Some(u64::from_le_bytes(entry.strip_prefix(PURGED)?.try_into().ok()?)))
    }

    /// Like `prune_before`, and also records the purge, which later prunes carry along.
    pub(crate) fn purge_before(&mut self, version: u64) -> Result<Vec<Fingerprint>> {
        let (mut kept, mark) = (self.prune_before(version)?, [*PURGED, version.to_le_bytes()]);
        kept.retain(|entry| !entry.starts_with(PURGED));
        kept.push(std::array::from_fn(|index| mark.as_flattened()[index]));
        Ok(kept)
    }

    pub(crate) fn entry(&mut self, version: u64) -> Result<Entry> {
        self.newest(version..=version, 1)?.pop().ok_or_else(|| damaged(self.name, version))
    }

    /// At most `limit` of these versions, newest first.
    pub(crate) fn newest(&mut self, versions: RangeInclusive<u64>, limit: usize) -> Result<Vec<Entry>> {
        self.records(versions, limit)?.into_iter().map(|mut row| entry(self.name, &mut row)).collect()
    }

    fn records(&mut self, versions: RangeInclusive<u64>, limit: usize) -> Result<Vec<Row>> {
        const SQL: &str = "SELECT key, command_id, record FROM guarded_edits_versions \
                           WHERE key BETWEEN $1 AND $2 ORDER BY key DESC LIMIT $3";
        const ONE: &str = "SELECT key, command_id, record FROM guarded_edits_versions \
                           WHERE key BETWEEN $1 AND $2 ORDER BY key DESC LIMIT 1";
        let Some([first, last]) = self.keys(&versions) else { return Ok(Vec::new()) };
        // SQLite replans a statement whenever its LIMIT is bound, which costs more than the read.
        match limit {
            1 => self.connection.query(ONE, &[first, last]),
            _ => self.connection.query(SQL, &[first, last, Param::count(limit)]),
        }
    }

    /// Calls `visit` on each of these versions in order, with its payload, after verifying both checksums.
    pub(crate) fn walk(
        &mut self,
        versions: RangeInclusive<u64>,
        mut visit: impl FnMut(Entry, Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        const SQL: &str = "SELECT key, command_id, record, payload FROM guarded_edits_versions \
                           WHERE key BETWEEN $1 AND $2 ORDER BY key";
        let mut from = *versions.start();
        while from <= *versions.end() {
            // A page ends before the next snapshot, so that it never loads more than one snapshot.
            let mut to = (from + PAGE - 1).min(*versions.end());
            while let Some(base) =
                self.entry(to).ok().map(|entry| entry.snapshot_version()).filter(|&base| base > from)
            {
                to = base - 1;
            }
            let keys = self.keys(&(from..=to)).ok_or_else(|| damaged(self.name, from))?;
            let mut rows = self.connection.query(SQL, &keys)?.into_iter();
            for version in from..=to {
                let mut row = rows.next().ok_or_else(|| damaged(self.name, version))?;
                let (entry, payload) = (entry(self.name, &mut row)?, row.bytes(3)?.unwrap_or_default());
                if entry.version != version
                    || checksum(&payload).to_le_bytes() != entry.record.payload_checksum
                {
                    return Err(damaged(self.name, version));
                }
                visit(entry, payload)?;
            }
            from = to + 1;
        }
        Ok(())
    }

    pub(crate) fn append(&mut self, entry: &Entry, payload: &[u8]) -> Result<()> {
        const NEW_APP: &str =
            "INSERT INTO guarded_edits_apps (name, description, deleted) VALUES ($1, '', 0) RETURNING id";
        const SQL: &str = "INSERT INTO guarded_edits_versions (key, app, command_id, record, payload) VALUES ($1, $2, $3, $4, $5)";
        let id = match self.id {
            Some(id) => id,
            None => *self.id.insert(only_int(self.connection.query(NEW_APP, &[Param::Text(self.name)])?)?),
        };
        if entry.flags.start.is_some() {
            self.connection.raise_format(PRUNED_FORMAT)?;
        }
        let (key, record) = (id * VERSIONS_PER_APP + entry.version as i64, entry.to_bytes(self.name));
        let command_id = Param::Bytes(entry.command_id.as_deref().map(str::as_bytes));
        let params = [
            Param::Int(key),
            Param::Int(id),
            command_id,
            Param::Bytes(Some(&record)),
            Param::Bytes(Some(payload)),
        ];
        self.connection.execute(SQL, &params)
    }

    /// Rewrites a version's row, when a prune makes it the oldest.
    pub(crate) fn replace(&mut self, entry: &Entry, payload: &[u8]) -> Result<()> {
        self.remove(entry.version..=entry.version)?;
        self.append(entry, payload)
    }

    pub(crate) fn remove(&mut self, versions: RangeInclusive<u64>) -> Result<()> {
        const SQL: &str = "DELETE FROM guarded_edits_versions WHERE key BETWEEN $1 AND $2";
        self.keys(&versions).map_or(Ok(()), |keys| self.connection.execute(SQL, &keys))
    }

    /// Removes all earlier versions, and returns the `command_id`s to keep in `VersionFlags::start`.
    pub(crate) fn prune_before(&mut self, version: u64) -> Result<Vec<Fingerprint>> {
        let mut creator_ids = self.creator_ids.clone();
        for first in (self.oldest..version).step_by(PAGE as usize) {
            for mut row in self.records(first..=(first + PAGE).min(version) - 1, PAGE as usize)? {
                let command_id = row.clone().text(1).ok().flatten();
                let may_have_created =
                    entry(self.name, &mut row).map_or(true, |entry| entry.record.outcome.prev_size.is_none());
                creator_ids.extend(command_id.filter(|_| may_have_created).map(|id| fingerprint(&id)));
            }
        }
        self.remove(0..=version - 1).map(|()| creator_ids)
    }

    /// Updates the app's row, which listings read, to match its latest version.
    pub(crate) fn set_listing(&mut self, description: &str, deleted: bool) -> Result<()> {
        const SQL: &str = "UPDATE guarded_edits_apps SET description = $1, deleted = $2 WHERE name = $3";
        let params =
            [Param::Bytes(Some(description.as_bytes())), Param::Int(deleted.into()), Param::Text(self.name)];
        self.connection.execute(SQL, &params)
    }

    /// Up to 1,000 app names, from which to suggest one for a misspelt name.
    pub(crate) fn other_names(&mut self) -> Result<Vec<String>> {
        let rows = self
            .connection
            .query("SELECT name FROM guarded_edits_apps WHERE deleted = 0 ORDER BY name LIMIT 1000", &[])?;
        rows.into_iter().map(|mut row| Ok(row.text(0)?.unwrap_or_default())).collect()
    }

    fn keys(&self, versions: &RangeInclusive<u64>) -> Option<[Param<'static>; 2]> {
        let first = self.id?.checked_mul(VERSIONS_PER_APP)?;
        let key = |version: u64| Param::Int(first + version.min(LAST_VERSION) as i64);
        Some([key(*versions.start()), key(*versions.end())])
    }
}

/// An app as a listing shows it.
pub(crate) struct Listing {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) deleted: bool,
    pub(crate) head: Result<Entry>,
    pub(crate) oldest: u64,
}

impl Listing {
    pub(crate) fn versions(&self) -> u64 {
        self.head.as_ref().map_or(0, |head| (head.version + 1).saturating_sub(self.oldest))
    }
}

/// At most `limit` apps whose names follow `after`.
pub(crate) fn listings(
    connection: &mut dyn Connection,
    after: &str,
    limit: usize,
    with_deleted: bool,
) -> Result<Vec<Listing>> {
    const SQL: &str = "SELECT v.key, v.command_id, v.record, a.name, a.description, a.deleted, \
        (SELECT coalesce(min(key), 0) FROM guarded_edits_versions WHERE key > a.id * 4294967296) FROM guarded_edits_apps a \
        LEFT JOIN guarded_edits_versions v ON v.key = (SELECT max(key) FROM guarded_edits_versions \
            WHERE key BETWEEN a.id * 4294967296 AND a.id * 4294967296 + 4294967295) \
        WHERE a.name > $1 AND a.deleted <= $2 ORDER BY a.name LIMIT $3";
    let listing = |mut row: Row| {
        let (name, description) = (row.text(3)?.unwrap_or_default(), row.text(4)?.unwrap_or_default());
        let (deleted, oldest) = (row.int(5)? != 0, version_of(row.int(6)?));
        Ok(Listing { head: entry(&name, &mut row), name, description, deleted, oldest })
    };
    connection
        .query(SQL, &[Param::Text(after), Param::Int(with_deleted.into()), Param::count(limit)])?
        .into_iter()
        .map(listing)
        .collect()
}

/// One app, unless it is deleted.
pub(crate) fn listing(connection: &mut dyn Connection, name: &str) -> Result<Option<Listing>> {
    // No name lies between this and `name`, since none has a tilde.
    let (start, last) = name.split_at(name.len().saturating_sub(1));
    let before = format!("{start}{}~", char::from(last.bytes().next().unwrap_or(b'a') - 1));
    Ok(listings(connection, &before, 1, false)?.pop().filter(|app| app.name == name))
}

pub(crate) fn count_apps(connection: &mut dyn Connection) -> Result<usize> {
    let rows = connection.query("SELECT count(*) FROM guarded_edits_apps WHERE deleted = 0", &[])?;
    Ok(only_int(rows)? as usize)
}

fn version_of(key: i64) -> u64 {
    key.rem_euclid(VERSIONS_PER_APP) as u64
}

fn only_int(rows: Vec<Row>) -> Result<i64> {
    rows.into_iter().next().ok_or_else(|| corrupt("a query gave no row"))?.int(0)
}

fn entry(name: &str, row: &mut Row) -> Result<Entry> {
    let version = version_of(row.int(0)?);
    let mut read = || Entry::from_bytes(name, version, row.text(1).ok()?, &row.bytes(2).ok()??);
    read().ok_or_else(|| damaged(name, version))
}
