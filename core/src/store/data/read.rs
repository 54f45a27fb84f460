//! Lists items, changes and collections. Reading takes no lock.

use std::fmt::Write;

use serde_json::json;

use super::declarations::check_name;
use super::fields::Fields;
use super::matching::Conditions;
use super::requests::{ItemChanges, ListItems};
use super::results::{
    CollectionList, CollectionSummary, ItemEvent, ItemEventType, ItemEvents, ItemList, without_zero_fraction,
};
use super::tables::{self, Change, Event, PAGE, SETTINGS, STORE, StoredItem, bytes, number};
use crate::idempotency::timestamp;
use crate::store::AppStore;
use crate::store::backend::{Connection, Param};
use crate::store::history::state::encode;
use crate::{Error, Result, limits};

/// About what an item's or an event's JSON has besides its fields.
const ROW_BYTES: usize = 120;

/// A place in a collection's order: a group, a sort key and an id.
type Place = (String, i64, String);

impl AppStore {
    /// Lists a page of a collection. One that was never written to is empty.
    pub fn list_items(&self, request: &ListItems) -> Result<ItemList> {
        self.list_items_within(request, usize::MAX)
    }

    /// The page ends early if it would have more than about `room` bytes.
    pub(crate) fn list_items_within(&self, request: &ListItems, room: usize) -> Result<ItemList> {
        let (collection, group, limit) =
            (&request.collection, request.group.as_deref(), page_size(request.limit, 100)?);
        let conditions = request.r#match.as_ref().map(Conditions::new).transpose()?;
        let start = (group.unwrap_or_default().to_owned(), i64::MIN, String::new());
        let after = request
            .cursor
            .as_deref()
            .filter(|cursor| !cursor.is_empty())
            .map_or(Ok(start.clone()), place_in)?;
        let read = |connection: &mut dyn Connection| {
            // First, so that no write is missed by a caller that asks for the changes since.
            let versions = [tables::summary(connection, collection)?, tables::summary(connection, SETTINGS)?];
            let (items, total) = match (&conditions, group) {
                (Some(conditions), _) => {
                    matching(connection, request, conditions, [&start, &after], limit + 1)?
                }
                (None, None) => (page(connection, request, &after, limit + 1)?, versions[0].items),
                (None, Some(group)) => {
                    const SQL: &str =
                        "SELECT count(*) FROM guarded_edits_items WHERE collection = $1 AND group_name = $2";
                    (
                        page(connection, request, &after, limit + 1)?,
                        tables::count(connection, SQL, &[bytes(collection), bytes(group)])?,
                    )
                }
            };
            Ok((items, total, versions.map(|summary| summary.seq)))
        };
        let (mut items, total, [version, settings_version]) = self.read_data(collection, group, read)?;
        let returned =
            fitting(items.iter().take(limit).map(|item| item.fields.len() + item.group.len()), room);
        let next_cursor = (returned < items.len()).then(|| cursor_at(&items[returned - 1]));
        let items = items.drain(..returned).map(Into::into).collect();
        Ok(ItemList {
            collection: collection.clone(),
            items,
            returned,
            total,
            version,
            settings_version,
            next_cursor,
        })
    }

    /// Lists what has happened to a collection since a `seq`, or else its latest changes.
    pub fn item_changes(&self, request: &ItemChanges) -> Result<ItemEvents> {
        self.item_changes_within(request, usize::MAX)
    }

    pub(crate) fn item_changes_within(
        &self,
        ItemChanges { collection, since, limit }: &ItemChanges,
        room: usize,
    ) -> Result<ItemEvents> {
        const LATEST: &str = "SELECT seq, command, event FROM guarded_edits_events WHERE collection = $1 ORDER BY seq DESC LIMIT $2";
        const COUNT: &str = "SELECT count(*) FROM guarded_edits_events WHERE collection = $1 AND seq > $2";
        let (limit, name) = (page_size(*limit, 50)?, bytes(collection));
        let read = |connection: &mut dyn Connection| {
            let events = match since {
                Some(since) => tables::events_after(connection, collection, *since, limit)?,
                None => Vec::from_iter(
                    tables::log_rows(connection, LATEST, &[name, Param::count(limit)])?
                        .into_iter()
                        .filter_map(|row| row.event),
                ),
            };
            let total = tables::count(connection, COUNT, &[name, number(since.unwrap_or(0))])?;
            Ok((events, total, tables::summary(connection, collection)?.seq))
        };
        let (events, total, latest_seq) = self.read_data(collection, None, read)?;
        let mut events: Vec<_> = events.into_iter().map(described).collect();
        let size = |event: &ItemEvent| {
            [&event.fields, &event.was].into_iter().flatten().map(|fields| fields.as_json().len()).sum()
        };
        events.truncate(fitting(events.iter().map(size), room));
        events.sort_unstable_by_key(|event| event.seq);
        let next_since = events.last().map_or(since.unwrap_or(0), |event| event.seq);
        let dropped = total.saturating_sub(events.len() as u64);
        Ok(ItemEvents { collection: collection.clone(), events, latest_seq, next_since, total, dropped })
    }

    /// Lists the collections that have been written to.
    pub fn list_collections(&self) -> Result<CollectionList> {
        let summaries = self.pool.run(|connection| match self.reach(connection)?.collections() {
            _ if !tables::exist(connection)? => Ok(Vec::new()),
            None => tables::summaries(connection),
            Some(names) => {
                names.iter().map(|name| Ok((name.clone(), tables::summary(connection, name)?))).collect()
            }
        })?;
        let written = summaries.into_iter().filter(|(name, summary)| name != STORE && summary.seq > 0);
        let collections = written.map(|(collection, summary)| CollectionSummary {
            collection,
            items: summary.items,
            version: summary.seq,
            last_activity: timestamp(summary.written_at),
        });
        Ok(CollectionList { collections: collections.collect() })
    }

    fn read_data<T: Default>(
        &self,
        collection: &str,
        group: Option<&str>,
        read: impl Fn(&mut dyn Connection) -> Result<T>,
    ) -> Result<T> {
        check_name(collection)?;
        self.pool.run(|connection| {
            self.reach(connection)?.check(collection, group)?;
            if tables::exist(connection)? { read(connection) } else { Ok(T::default()) }
        })
    }
}

fn page_size(limit: Option<usize>, default: usize) -> Result<usize> {
    match limit.unwrap_or(default) {
        0 => Err(Error::invalid("`limit` must be 1 or more.")),
        limit => Ok(limit.min(limits::ITEM_PAGE)),
    }
}

/// How many rows with fields of these sizes fit. The first always does.
fn fitting(sizes: impl Iterator<Item = usize>, room: usize) -> usize {
    let totals = sizes.scan(0, |total, size| {
        *total += size + ROW_BYTES;
        Some(*total)
    });
    totals.enumerate().take_while(|&(index, total)| index == 0 || total <= room).count()
}

fn page(
    connection: &mut dyn Connection,
    request: &ListItems,
    (after_group, key, id): &Place,
    limit: usize,
) -> Result<Vec<StoredItem>> {
    const ALL: &str = "SELECT item, id, collection, group_name, sort_key FROM guarded_edits_items \
        WHERE collection = $1 AND (group_name, sort_key, id) > ($2, $3, $4) ORDER BY group_name, sort_key, id LIMIT $5";
    const OF_GROUP: &str = "SELECT item, id, collection, group_name, sort_key FROM guarded_edits_items \
        WHERE collection = $1 AND group_name = $2 AND (sort_key, id) > ($3, $4) ORDER BY sort_key, id LIMIT $5";
    let (sql, group) = request.group.as_ref().map_or((ALL, after_group), |group| (OF_GROUP, group));
    tables::items(
        connection,
        sql,
        &[bytes(&request.collection), bytes(group), Param::Int(*key), bytes(id), Param::count(limit)],
    )
}

/// Up to `limit` of the matching items that follow `after`, and the count of all from `start`.
fn matching(
    connection: &mut dyn Connection,
    request: &ListItems,
    conditions: &Conditions,
    [start, after]: [&Place; 2],
    limit: usize,
) -> Result<(Vec<StoredItem>, u64)> {
    let (mut found, mut total, mut reached) = (Vec::new(), 0, start.clone());
    loop {
        let items = page(connection, request, &reached, PAGE)?;
        let last = items.get(PAGE - 1).map(place_of);
        for item in items.into_iter().filter(|item| conditions.are_met_by(&item.fields())) {
            total += 1;
            found.extend((found.len() < limit && place_of(&item) > *after).then_some(item));
        }
        let Some(last) = last else { return Ok((found, total)) };
        reached = last;
    }
}

fn place_of(item: &StoredItem) -> Place {
    (item.group.clone(), item.sort_key(), item.id.clone())
}

fn cursor_at(item: &StoredItem) -> String {
    encode(&place_of(item)).iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

fn place_in(cursor: &str) -> Result<Place> {
    let bytes: Option<Vec<_>> =
        (0..cursor.len()).step_by(2).map(|at| u8::from_str_radix(cursor.get(at..at + 2)?, 16).ok()).collect();
    let place = bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok());
    place.ok_or_else(|| {
        Error::invalid(
            "`cursor` is not one that a list gave. Send its `next_cursor` exactly, or leave it out.",
        )
    })
}

fn described(Event { seq, written_at, actor, change, .. }: Event) -> ItemEvent {
    let place = |group: &str, position| {
        let position = without_zero_fraction(position, serde_json::value::Serializer).ok();
        Some(Fields::of_compact(json!({ "group": group, "position": position }).to_string()))
    };
    let (r#type, fields, was) = match &change {
        Change::Added(item) => (ItemEventType::ItemAdded, Some(item.fields()), None),
        Change::Updated(item, was) => {
            let was = Fields::of_compact(was.clone());
            (ItemEventType::ItemUpdated, Some(item.fields().picked(&was)), Some(was))
        }
        Change::Moved(item, group, position) => {
            (ItemEventType::ItemMoved, place(&item.group, &item.position), place(group, position))
        }
        Change::Deleted(item) => (ItemEventType::ItemDeleted, None, Some(item.fields())),
        Change::Purged(..) => (ItemEventType::Purged, None, None),
    };
    ItemEvent {
        seq,
        r#type,
        id: change.item().map(|item| item.id.clone()),
        actor,
        ts: timestamp(written_at),
        fields,
        was,
    }
}
