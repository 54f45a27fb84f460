//! Appends events to the log, and keeps the items and the summaries in step with it.

use std::collections::{BTreeMap, HashSet};

use super::declarations;
use super::tables::{self, Change, Event, LogRow, PAGE, STORE, StoredItem, Summary, bytes, number, sealed};
use crate::Result;
use crate::idempotency::Fingerprint;
use crate::store::backend::{Connection, Param};
use crate::store::history::AppCache;

/// It must be used under the data's lock, and ended with `finish`.
pub(in crate::store) struct Writer<'a> {
    pub(in crate::store) connection: &'a mut dyn Connection,
    summaries: BTreeMap<String, Summary>,
}

impl<'a> Writer<'a> {
    pub(in crate::store) fn new(connection: &'a mut dyn Connection) -> Self {
        Self { connection, summaries: BTreeMap::new() }
    }

    /// Moves the store to the format that has data, if it is not there yet. It needs the lock of the whole store.
    pub(in crate::store) fn migrating(connection: &'a mut dyn Connection, cache: &AppCache) -> Result<Self> {
        if !tables::exist(connection)? {
            tables::create(connection)?;
            declarations::update_all(connection, cache)?;
        }
        Ok(Self::new(connection))
    }

    pub(in crate::store) fn summary(&mut self, name: &str) -> Result<&mut Summary> {
        let summary =
            self.summaries.get(name).copied().map_or_else(|| tables::summary(self.connection, name), Ok)?;
        Ok(self.summaries.entry(name.to_owned()).or_insert(summary))
    }

    pub(in crate::store) fn next_seq(&mut self) -> Result<u64> {
        Ok(self.summary(STORE)?.seq + 1)
    }

    /// `command` is the hash of a `command_id`, that of its request, and the count of its events.
    pub(in crate::store) fn record(
        &mut self,
        change: Change,
        actor: Option<&str>,
        command: Option<(Fingerprint, Fingerprint, u64)>,
    ) -> Result<Event> {
        let event = Event {
            seq: self.next_seq()?,
            previous: self.summary(change.collection())?.seq,
            written_at: crate::clock::now().max(self.summary(STORE)?.written_at),
            actor: actor.map(str::to_owned),
            request: command.map(|(_, request, count)| (request, count)),
            change,
        };
        self.append(&LogRow {
            seq: event.seq,
            command: command.map(|(id, ..)| id.into()),
            event: Some(event.clone()),
        })?;
        Ok(event)
    }

    pub(in crate::store) fn append(&mut self, LogRow { seq, command, event }: &LogRow) -> Result<()> {
        if let Some(event) = event {
            self.apply(event)?;
        }
        self.summary(STORE)?.seq = *seq;
        let (collection, event) =
            event.as_ref().map(|event| (event.change.collection().as_bytes(), sealed(event))).unzip();
        let params = [
            number(*seq),
            Param::Bytes(collection),
            Param::Bytes(command.as_deref()),
            Param::Bytes(event.as_deref()),
        ];
        self.connection.execute("INSERT INTO guarded_edits_events VALUES ($1, $2, $3, $4)", &params)
    }

    fn apply(&mut self, Event { seq, written_at, change, .. }: &Event) -> Result<()> {
        let before = *self.summary(change.collection())?;
        let items = match change {
            Change::Added(item) => self.put(item).map(|()| before.items + 1)?,
            Change::Updated(item, _) | Change::Moved(item, ..) => self.put(item).map(|()| before.items)?,
            Change::Deleted(item) => {
                self.connection
                    .execute("DELETE FROM guarded_edits_items WHERE id = $1", &[bytes(&item.id)])?;
                before.items.saturating_sub(1)
            }
            Change::Purged(collection, None) => self.forget_collection(collection).map(|()| 0)?,
            Change::Purged(collection, Some(group)) => self.forget_group(collection, group)?,
        };
        *self.summary(change.collection())? = Summary { items, seq: *seq, written_at: *written_at };
        let store = self.summary(STORE)?;
        (store.items, store.written_at) = (store.items + u64::from(before.seq == 0), *written_at);
        Ok(())
    }

    fn put(&mut self, item: &StoredItem) -> Result<()> {
        const SQL: &str = "INSERT INTO guarded_edits_items VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) \
                           DO UPDATE SET group_name = excluded.group_name, sort_key = excluded.sort_key, item = excluded.item";
        let (key, sealed) = (Param::Int(item.sort_key()), sealed(item));
        self.connection.execute(
            SQL,
            &[bytes(&item.id), bytes(&item.collection), bytes(&item.group), key, Param::Bytes(Some(&sealed))],
        )
    }

    /// It reads no row, so that damaged ones go too. A `command_id` stays known, so that a resend adds nothing back.
    fn forget_collection(&mut self, collection: &str) -> Result<()> {
        const SQL: [&str; 2] = [
            "DELETE FROM guarded_edits_items WHERE collection = $1",
            "UPDATE guarded_edits_events SET collection = NULL, event = NULL WHERE collection = $1",
        ];
        SQL.iter().try_for_each(|sql| self.connection.execute(sql, &[bytes(collection)]))
    }

    /// Returns how many items the collection has left.
    fn forget_group(&mut self, collection: &str, group: &str) -> Result<u64> {
        // An item that was moved there has earlier events in another group.
        let (mut events, mut ids) = (Vec::new(), HashSet::new());
        while let page @ [_, ..] = &tables::events_after(
            self.connection,
            collection,
            events.last().map_or(0, |(seq, _, _)| *seq),
            PAGE,
        )?[..]
        {
            for event in page {
                let item = event.change.item();
                let is_in_group = item.is_some_and(|item| item.group == group);
                item.iter().for_each(|item| {
                    _ = if is_in_group { ids.insert(item.id.clone()) } else { ids.remove(&item.id) }
                });
                events.push((event.seq, item.map(|item| item.id.clone()), is_in_group));
            }
        }
        for (seq, ..) in events
            .iter()
            .filter(|(_, id, is_in_group)| *is_in_group || id.as_ref().is_some_and(|id| ids.contains(id)))
        {
            self.connection.execute(
                "UPDATE guarded_edits_events SET collection = NULL, event = NULL WHERE seq = $1",
                &[number(*seq)],
            )?;
        }
        let params = [bytes(collection), bytes(group)];
        self.connection
            .execute("DELETE FROM guarded_edits_items WHERE collection = $1 AND group_name = $2", &params)?;
        tables::count(
            self.connection,
            "SELECT count(*) FROM guarded_edits_items WHERE collection = $1",
            &params[..1],
        )
    }

    pub(in crate::store) fn finish(self) -> Result<()> {
        const SQL: &str = "INSERT INTO guarded_edits_collections VALUES ($1, $2, $3, $4) ON CONFLICT (name) \
                           DO UPDATE SET items = excluded.items, seq = excluded.seq, written_at = excluded.written_at";
        self.summaries.iter().filter(|(_, summary)| summary.seq > 0).try_for_each(|(name, summary)| {
            self.connection.execute(
                SQL,
                &[bytes(name), number(summary.items), number(summary.seq), Param::Int(summary.written_at)],
            )
        })
    }
}
