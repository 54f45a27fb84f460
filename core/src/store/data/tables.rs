//! The data's tables, the stored form of their rows, and the statements that read them. docs/store-format.md explains them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::results::Item;
use crate::Result;
use crate::idempotency::Fingerprint;
use crate::store::backend::{Connection, DATA_FORMAT, Param, Row};
use crate::store::history::state::{checksum, encode};
use crate::store::refusals::corrupt;

/// Names are bytes too, so that both databases sort them alike.
const CREATE: [&str; 8] = [
    "CREATE TABLE guarded_edits_items (id BYTEA PRIMARY KEY, collection BYTEA NOT NULL, group_name BYTEA NOT NULL, \
     sort_key BIGINT NOT NULL, item BYTEA NOT NULL)",
    "CREATE INDEX guarded_edits_items_in_order ON guarded_edits_items (collection, group_name, sort_key, id)",
    "CREATE TABLE guarded_edits_events (seq BIGINT PRIMARY KEY, collection BYTEA, command BYTEA, event BYTEA)",
    "CREATE INDEX guarded_edits_events_in_order ON guarded_edits_events (collection, seq)",
    "CREATE UNIQUE INDEX guarded_edits_events_by_command ON guarded_edits_events (command) WHERE command IS NOT NULL",
    "CREATE TABLE guarded_edits_collections (name BYTEA PRIMARY KEY, items BIGINT NOT NULL, seq BIGINT NOT NULL, \
     written_at BIGINT NOT NULL)",
    "CREATE TABLE guarded_edits_declarations (collection BYTEA NOT NULL, app TEXT NOT NULL, rules BYTEA, \
     PRIMARY KEY (collection, app))",
    "CREATE INDEX guarded_edits_declarations_by_app ON guarded_edits_declarations (app)",
];
/// The collection of preferences, in which an app's own are the group of its name.
pub(crate) const SETTINGS: &str = "settings";
/// The name of the summary that counts the collections, and has the store's last `seq`.
pub(in crate::store) const STORE: &str = "";
/// Rows fetched at once in a long walk.
pub(in crate::store) const PAGE: usize = 1000;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::store) struct StoredItem {
    pub(in crate::store) collection: String,
    pub(in crate::store) id: String,
    pub(in crate::store) group: String,
    pub(in crate::store) position: f64,
    pub(in crate::store) fields: String,
    pub(in crate::store) version: u64,
}

/// Each variant has the item as the change left it, or as it was when it was deleted.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::store) enum Change {
    Added(StoredItem),
    /// With the former values of the fields that were sent.
    Updated(StoredItem, String),
    /// With the former group and position.
    Moved(StoredItem, String, f64),
    Deleted(StoredItem),
    /// A collection, or one group of it.
    Purged(String, Option<String>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::store) struct Event {
    pub(in crate::store) seq: u64,
    /// The `seq` before it in its collection.
    pub(in crate::store) previous: u64,
    pub(in crate::store) written_at: i64,
    pub(in crate::store) actor: Option<String>,
    pub(in crate::store) change: Change,
    /// On the last event of a write with a `command_id`: its request, and how many events it made.
    pub(in crate::store) request: Option<(Fingerprint, u64)>,
}

/// A row of the log. A purge leaves only the `seq` and the hash of the `command_id`.
#[derive(PartialEq)]
pub(in crate::store) struct LogRow {
    pub(in crate::store) seq: u64,
    pub(in crate::store) command: Option<Vec<u8>>,
    pub(in crate::store) event: Option<Event>,
}

#[derive(Clone, Copy, Default)]
pub(in crate::store) struct Summary {
    pub(in crate::store) items: u64,
    pub(in crate::store) seq: u64,
    pub(in crate::store) written_at: i64,
}

impl StoredItem {
    pub(in crate::store) fn fields(&self) -> Fields {
        Fields::of_compact(self.fields.clone())
    }

    /// An integer that sorts as the position does.
    pub(in crate::store) fn sort_key(&self) -> i64 {
        let bits = self.position.to_bits() as i64;
        if bits < 0 { bits ^ i64::MAX } else { bits }
    }
}

impl From<StoredItem> for Item {
    fn from(StoredItem { id, group, position, fields, version, .. }: StoredItem) -> Self {
        Self { id, group, position, fields: Fields::of_compact(fields), version }
    }
}

impl Change {
    pub(in crate::store) fn item(&self) -> Option<&StoredItem> {
        match self {
            Self::Added(item) | Self::Updated(item, _) | Self::Moved(item, ..) | Self::Deleted(item) => {
                Some(item)
            }
            Self::Purged(..) => None,
        }
    }

    pub(in crate::store) fn collection(&self) -> &str {
        match self {
            Self::Purged(collection, _) => collection,
            _ => self.item().map_or("", |item| &item.collection),
        }
    }
}

pub(in crate::store) fn bytes(text: &str) -> Param<'_> {
    Param::Bytes(Some(text.as_bytes()))
}

pub(in crate::store) fn number(seq: u64) -> Param<'static> {
    Param::Int(seq.try_into().unwrap_or(i64::MAX))
}

/// A checksum, and then the value.
pub(in crate::store) fn sealed(value: &impl Serialize) -> Vec<u8> {
    let body = encode(value);
    [&checksum(&body).to_le_bytes()[..], &body].concat()
}

fn unsealed<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (sum, body) = bytes.split_first_chunk()?;
    (checksum(body).to_le_bytes() == *sum).then(|| postcard::from_bytes(body).ok())?
}

/// Whether the store has these tables.
pub(in crate::store) fn exist(connection: &mut dyn Connection) -> Result<bool> {
    Ok(connection.format()? >= DATA_FORMAT)
}

pub(super) fn create(connection: &mut dyn Connection) -> Result<()> {
    CREATE.iter().try_for_each(|sql| connection.execute(sql, &[]))?;
    connection.raise_format(DATA_FORMAT)
}

/// Runs a query for `item, id, collection, group_name, sort_key`.
pub(in crate::store) fn items(
    connection: &mut dyn Connection,
    sql: &'static str,
    params: &[Param<'_>],
) -> Result<Vec<StoredItem>> {
    let item = |mut row: Row| {
        let item = unsealed::<StoredItem>(&row.bytes(0)?.unwrap_or_default()).filter(|item| {
            [&item.id, &item.collection, &item.group]
                .iter()
                .zip(1..)
                .all(|(key, at)| row.equals(at, key.as_bytes()))
                && row.int(4) == Ok(item.sort_key())
        });
        item.ok_or_else(|| {
            corrupt(format!("the item {} fails its checksum", row.text(1).ok().flatten().unwrap_or_default()))
        })
    };
    connection.query(sql, params)?.into_iter().map(item).collect()
}

pub(in crate::store) fn item(connection: &mut dyn Connection, id: &str) -> Result<Option<StoredItem>> {
    const SQL: &str =
        "SELECT item, id, collection, group_name, sort_key FROM guarded_edits_items WHERE id = $1";
    Ok(items(connection, SQL, &[bytes(id)])?.pop())
}

/// Visits every item once, also while others write.
pub(in crate::store) fn each_item(
    connection: &mut dyn Connection,
    mut visit: impl FnMut(StoredItem),
) -> Result<()> {
    const SQL: &str = "SELECT item, id, collection, group_name, sort_key FROM guarded_edits_items WHERE id > $1 ORDER BY id LIMIT $2";
    let mut after = String::new();
    loop {
        let page = items(connection, SQL, &[bytes(&after), Param::count(PAGE)])?;
        let Some(last) = page.last() else { return Ok(()) };
        after.clone_from(&last.id);
        page.into_iter().for_each(&mut visit);
    }
}

/// Runs a query for `seq, command, event`.
pub(in crate::store) fn log_rows(
    connection: &mut dyn Connection,
    sql: &'static str,
    params: &[Param<'_>],
) -> Result<Vec<LogRow>> {
    let read = |mut row: Row| {
        let seq = row.int(0)? as u64;
        let event = |bytes: Vec<u8>| {
            let event = unsealed::<Event>(&bytes).filter(|event| event.seq == seq);
            event.ok_or_else(|| corrupt(format!("change {seq} of its data fails its checksum")))
        };
        Ok(LogRow { seq, command: row.bytes(1)?, event: row.bytes(2)?.map(event).transpose()? })
    };
    connection.query(sql, params)?.into_iter().map(read).collect()
}

/// The rows of the log that follow `seq`, in order.
pub(in crate::store) fn log_after(
    connection: &mut dyn Connection,
    seq: u64,
    limit: usize,
) -> Result<Vec<LogRow>> {
    const SQL: &str =
        "SELECT seq, command, event FROM guarded_edits_events WHERE seq > $1 ORDER BY seq LIMIT $2";
    log_rows(connection, SQL, &[number(seq), Param::count(limit)])
}

/// Visits the log after `seq`, up to a moment at which that was all of it.
pub(in crate::store) fn each_log_row(
    connection: &mut dyn Connection,
    mut seq: u64,
    mut visit: impl FnMut(LogRow) -> Result<()>,
) -> Result<()> {
    loop {
        let page = log_after(connection, seq, PAGE)?;
        let last = page.get(PAGE - 1).map(|row| row.seq);
        page.into_iter().try_for_each(&mut visit)?;
        let Some(last) = last else { return Ok(()) };
        seq = last;
    }
}

/// The events of one collection that follow `seq`.
pub(in crate::store) fn events_after(
    connection: &mut dyn Connection,
    collection: &str,
    seq: u64,
    limit: usize,
) -> Result<Vec<Event>> {
    const SQL: &str = "SELECT seq, command, event FROM guarded_edits_events WHERE collection = $1 AND seq > $2 ORDER BY seq LIMIT $3";
    let rows = log_rows(connection, SQL, &[bytes(collection), number(seq), Param::count(limit)])?;
    Ok(rows.into_iter().filter_map(|row| row.event).collect())
}

fn summary_in(row: &Row) -> Result<Summary> {
    Ok(Summary { items: row.int(0)? as u64, seq: row.int(1)? as u64, written_at: row.int(2)? })
}

pub(in crate::store) fn summary(connection: &mut dyn Connection, name: &str) -> Result<Summary> {
    const SQL: &str = "SELECT items, seq, written_at FROM guarded_edits_collections WHERE name = $1";
    connection.query(SQL, &[bytes(name)])?.first().map_or(Ok(Summary::default()), summary_in)
}

/// All of them at one moment, by name.
pub(in crate::store) fn summaries(connection: &mut dyn Connection) -> Result<Vec<(String, Summary)>> {
    const SQL: &str = "SELECT items, seq, written_at, name FROM guarded_edits_collections ORDER BY name";
    let named = |mut row: Row| Ok((row.text(3)?.unwrap_or_default(), summary_in(&row)?));
    connection.query(SQL, &[])?.into_iter().map(named).collect()
}

/// Runs a query for one `count(*)`.
pub(super) fn count(connection: &mut dyn Connection, sql: &'static str, params: &[Param<'_>]) -> Result<u64> {
    Ok(connection.query(sql, params)?.first().map_or(Ok(0), |row| row.int(0))? as u64)
}
