//! Writes to items. A single one is a batch of one.

use std::collections::HashMap;

use super::declarations::{self, Declaration};
use super::reach::Reach;
use super::requests::{
    AddItem, DeleteItem, ItemCommand, ItemCommandType as Type, MoveItem, UpdateItem, WriteItems,
};
use super::results::{BatchReceipt, Item, ItemReceipt};
use super::tables::{self, Change, Event, STORE, StoredItem, bytes};
use super::writer::Writer;
use crate::idempotency::{self, Fingerprint, WriteOrigin, fingerprint};
use crate::json::name_of;
use crate::store::backend::{Connection, Param, Scope};
use crate::store::{AppStore, refusals};
use crate::text::quote::quote;
use crate::{Error, Reason, Result, limits};

/// Python refuses to read a number of a few thousand.
const MOST_DIGITS: usize = 1000;

/// An item's collection, and the item before and after a write.
pub(crate) type Written = (String, [Option<Item>; 2]);

impl AppStore {
    /// Adds an item to a collection.
    pub fn add_item(&self, request: &AddItem) -> Result<ItemReceipt> {
        self.write_one(request.clone().into())
    }

    /// Sets some fields of an item. A null removes its field.
    pub fn update_item(&self, request: &UpdateItem) -> Result<ItemReceipt> {
        self.write_one(request.clone().into())
    }

    /// Gives an item another group or position.
    pub fn move_item(&self, request: &MoveItem) -> Result<ItemReceipt> {
        self.write_one(request.clone().into())
    }

    /// Deletes an item.
    pub fn delete_item(&self, request: &DeleteItem) -> Result<ItemReceipt> {
        self.write_one(request.clone().into())
    }

    /// Makes several writes to items, all or none.
    pub fn write_items(
        &self,
        WriteItems { commands, command_id, actor }: &WriteItems,
    ) -> Result<BatchReceipt> {
        self.write_reviewed(commands, true, WriteOrigin::new(command_id, actor)?, &|_| Ok(()))
    }

    fn write_one(&self, WriteItems { commands, command_id, actor }: WriteItems) -> Result<ItemReceipt> {
        Ok(self
            .write_reviewed(&commands, false, WriteOrigin::new(&command_id, &actor)?, &|_| Ok(()))?
            .results
            .swap_remove(0))
    }

    /// Whether anything that a write did still shows in its item.
    #[cfg(feature = "tools")]
    pub(crate) fn is_in_effect(&self, receipt: &ItemReceipt) -> Result<bool> {
        self.pool.run(|connection| {
            let made = tables::log_after(connection, receipt.seq - 1, 1)?.pop().and_then(|row| row.event);
            Ok(match (made.map(|event| event.change), tables::item(connection, &receipt.id)?) {
                (Some(Change::Updated(item, was)), Some(now)) => {
                    let keys = super::fields::Fields::of_compact(was);
                    item.fields().picked(&keys) == now.fields().picked(&keys)
                }
                (Some(Change::Moved(item, ..)), Some(now)) => {
                    (item.group, item.position) == (now.group, now.position)
                }
                (_, now) => now.is_none() == receipt.deleted,
            })
        })
    }

    /// `review` is shown the writes before they are committed, and can refuse them.
    pub(crate) fn write_reviewed(
        &self,
        commands: &[ItemCommand],
        is_batch: bool,
        origin: WriteOrigin<'_>,
        review: &dyn Fn(&[Written]) -> Result<()>,
    ) -> Result<BatchReceipt> {
        if commands.is_empty() {
            return Err(Error::invalid("`commands` is empty. Send at least one."));
        }
        limits::check_count("commands", commands.len(), limits::ITEM_COMMANDS)?;
        let generated_id = self.generated_id(origin);
        let id = origin.command_id.or(generated_id.as_deref());
        // Their JSON is part of the stored format.
        let command = id.map(|id| {
            (
                fingerprint(&id),
                origin.request.unwrap_or_else(|| fingerprint(&commands)),
                commands.len() as u64,
            )
        });
        let attempt = |mut writer: Writer<'_>| {
            let reach = self.reach(writer.connection)?;
            if let Some((id, (hash, request, _))) = origin.command_id.zip(command)
                && let Some(events) = earlier_events(writer.connection, &reach, id, hash, request)?
            {
                return Ok(receipt(&events, true));
            }
            let (mut rules, mut events, mut written) = (Rules::new(), Vec::new(), Vec::new());
            for (index, sent) in commands.iter().enumerate() {
                let in_its_place = |error: Error| if is_batch { error.of_command(index) } else { error };
                let (before, change) = plan(&mut writer, &reach, &mut rules, sent).map_err(in_its_place)?;
                let after = change.item().filter(|_| !matches!(change, Change::Deleted(_))).cloned();
                written
                    .push((change.collection().to_owned(), [before, after].map(|item| item.map(Item::from))));
                events.push(writer.record(
                    change,
                    origin.actor,
                    command.filter(|_| index + 1 == commands.len()),
                )?);
            }
            review(&written).and_then(|()| writer.finish()).map(|()| receipt(&events, false))
        };
        let if_migrated = |connection: &mut dyn Connection| {
            tables::exist(connection)?.then(|| attempt(Writer::new(connection))).transpose()
        };
        let migrating =
            |connection: &mut dyn Connection| attempt(Writer::migrating(connection, &self.cache)?);
        let result = (self
            .pool
            .transaction(Scope::Data, self.cancel.as_ref(), if_migrated, |_| {})
            .transpose())
        .unwrap_or_else(|| self.pool.transaction(Scope::Store, self.cancel.as_ref(), migrating, |_| {}));
        result.map_err(|error| refusals::with_id_to_resend(error, id))
    }
}

/// Those of each collection that a batch has met.
type Rules = HashMap<String, Vec<Declaration>>;

/// What this `command_id` has written already, if anything.
fn earlier_events(
    connection: &mut dyn Connection,
    reach: &Reach<'_>,
    id: &str,
    hash: Fingerprint,
    request: Fingerprint,
) -> Result<Option<Vec<Event>>> {
    const SQL: &str = "SELECT seq, command, event FROM guarded_edits_events WHERE command = $1";
    let Some(last) = tables::log_rows(connection, SQL, &[Param::Bytes(Some(&hash))])?.pop() else {
        return Ok(None);
    };
    let purged = || {
        let message = format!(
            "`command_id` {} made a write whose item has been purged, so it is not applied again. If this is a new request, send it with a new `command_id`.",
            quote(id)
        );
        Error::unchanged(Reason::CommandIdReused, message)
    };
    let reused = || idempotency::command_reused(id, "a write");
    let (_, count) =
        last.event.ok_or_else(purged)?.request.filter(|(own, _)| *own == request).ok_or_else(reused)?;
    let rows = tables::log_after(connection, last.seq.saturating_sub(count), count as usize)?;
    let events: Vec<_> = rows.into_iter().map(|row| row.event.ok_or_else(purged)).collect::<Result<_>>()?;
    let is_reached = |event: &Event| {
        event.change.item().is_some_and(|item| reach.has(&item.collection, Some(&item.group)))
    };
    if events.len() as u64 == count && events.iter().all(is_reached) {
        Ok(Some(events))
    } else {
        Err(reused())
    }
}

fn receipt(events: &[Event], replayed: bool) -> BatchReceipt {
    let of_event = |Event { seq, previous, change, .. }: &Event| {
        let (item, deleted) = (change.item()?, matches!(change, Change::Deleted(_)));
        Some(ItemReceipt {
            ok: true,
            id: item.id.clone(),
            collection: item.collection.clone(),
            seq: *seq,
            prev_collection_seq: *previous,
            replayed,
            note: (*previous == 0).then(|| "This is the first item of a new collection.".to_owned()),
            deleted,
            item: (!deleted).then(|| item.clone().into()),
        })
    };
    BatchReceipt {
        ok: true,
        count: events.len(),
        seq: events.last().map_or(0, |event| event.seq),
        results: events.iter().filter_map(of_event).collect(),
    }
}

/// The item as it is, and the change that a command makes.
fn plan(
    writer: &mut Writer<'_>,
    reach: &Reach<'_>,
    rules: &mut Rules,
    command: &ItemCommand,
) -> Result<(Option<StoredItem>, Change)> {
    check_arguments(command)?;
    let before = command
        .id
        .as_ref()
        .map(|id| current(writer.connection, reach, id, command.expected_version))
        .transpose()?;
    if let Some((sent, item)) =
        command.collection.as_ref().zip(before.as_ref()).filter(|(sent, item)| **sent != item.collection)
    {
        let message =
            format!("That item is in {}, not in {}. Check its `id`.", quote(&item.collection), quote(sent));
        return Err(Error::unchanged(Reason::NotFound, message));
    }
    let mut item = before.clone().unwrap_or_else(|| StoredItem {
        collection: command.collection.clone().unwrap_or_default(),
        id: uuid::Uuid::new_v4().to_string(),
        group: String::new(),
        position: 0.0,
        fields: String::new(),
        version: 0,
    });
    item.version = writer.next_seq()?;
    item.group = command.group.clone().unwrap_or(item.group);
    // Adding zero makes a negative zero positive.
    item.position = command.position.map_or(item.position, |position| position + 0.0);
    if let Some(sent) = &command.fields {
        before
            .as_ref()
            .map_or_else(|| sent.clone(), |before| before.fields().merged(sent))
            .as_json()
            .clone_into(&mut item.fields);
    }
    check_item(&item)?;
    reach.check(&item.collection, Some(&item.group))?;
    if command.fields.is_some() {
        if !rules.contains_key(&item.collection) {
            rules.insert(
                item.collection.clone(),
                declarations::of_collection(writer.connection, &item.collection)?,
            );
        }
        rules[&item.collection].iter().try_for_each(|rules| rules.check(&item.collection, &item.fields()))?;
    }
    if command.position.is_none() && before.as_ref().is_none_or(|before| before.group != item.group) {
        item.position = next_position(writer.connection, &item)?;
    }
    let change = match (&before, &command.fields) {
        (None, _) => check_room(writer, &item.collection).map(|()| Change::Added(item))?,
        (Some(before), Some(sent)) => {
            Change::Updated(item, before.fields().picked(sent).as_json().to_owned())
        }
        (Some(before), None) if command.r#type == Type::MoveItem => {
            Change::Moved(item, before.group.clone(), before.position)
        }
        (Some(_), None) => Change::Deleted(item),
    };
    Ok((before, change))
}

fn check_arguments(command: &ItemCommand) -> Result<()> {
    let (needed, optional): (&[_], &[_]) = match command.r#type {
        Type::AddItem => (&["collection", "fields"], &["group", "position"]),
        Type::UpdateItem => (&["id", "fields"], &["collection", "expected_version"]),
        Type::MoveItem => (&["id"], &["collection", "group", "position", "expected_version"]),
        Type::DeleteItem => (&["id"], &["collection", "expected_version"]),
    };
    let sent = [
        ("collection", command.collection.is_some()),
        ("id", command.id.is_some()),
        ("fields", command.fields.is_some()),
        ("group", command.group.is_some()),
        ("position", command.position.is_some()),
        ("expected_version", command.expected_version.is_some()),
    ];
    let wrong =
        sent.iter().find(|(name, is_sent)| *is_sent != needed.contains(name) && !optional.contains(name));
    wrong.map_or(Ok(()), |(name, is_sent)| {
        let verb = if *is_sent { "takes no" } else { "needs" };
        Err(Error::invalid(format!("`{}` {verb} `{name}`.", name_of(command.r#type))))
    })
}

pub(in crate::store) fn check_item(item: &StoredItem) -> Result<()> {
    declarations::check_name(&item.collection)?;
    limits::check_bytes("The JSON of an item's `fields`", item.fields.len(), limits::ITEM_BYTES)?;
    if item.group.chars().count() > limits::GROUP_CHARACTERS {
        let message =
            format!("`group` is over the limit of {} characters. Send less.", limits::GROUP_CHARACTERS);
        return Err(Error::unchanged(Reason::LimitExceeded, message));
    }
    if crate::json::longest_number(&item.fields) > MOST_DIGITS {
        return Err(Error::invalid(format!(
            "`fields` has a number of over {MOST_DIGITS} digits. Send it as a string."
        )));
    }
    // Beyond this, adding one would not make a position later.
    if item.position.abs() <= 9e15 {
        Ok(())
    } else {
        Err(Error::invalid("`position` must be between -9e15 and 9e15."))
    }
}

pub(in crate::store) fn check_room(writer: &mut Writer<'_>, collection: &str) -> Result<()> {
    let own = *writer.summary(collection)?;
    let message = if own.items >= limits::COLLECTION_ITEMS {
        format!(
            "{} has {} items, which is the limit. Delete some first.",
            quote(collection),
            limits::COLLECTION_ITEMS
        )
    } else if own.seq == 0 && writer.summary(STORE)?.items >= limits::COLLECTIONS {
        format!(
            "The store has {} collections, which is the limit. Use one of those, with a `group`.",
            limits::COLLECTIONS
        )
    } else {
        return Ok(());
    };
    Err(Error::unchanged(Reason::LimitExceeded, message))
}

/// An item that is out of reach is refused as one that does not exist.
fn current(
    connection: &mut dyn Connection,
    reach: &Reach<'_>,
    id: &str,
    expected: Option<u64>,
) -> Result<StoredItem> {
    let Some(item) =
        tables::item(connection, id)?.filter(|item| reach.has(&item.collection, Some(&item.group)))
    else {
        let message = format!(
            "There is no item {}. It may have been deleted: list its collection for the ids.",
            quote(id)
        );
        return Err(Error::unchanged(Reason::NotFound, message));
    };
    let Some(expected) = expected.filter(|&expected| expected != item.version) else { return Ok(item) };
    let message = format!(
        "The item is at version {}, not {expected}. `item` is what it has now: decide on that, and send its version.",
        item.version
    );
    let mut error = Error::unchanged(Reason::VersionConflict, message);
    (error.0.current_version, error.0.item) =
        (Some(item.version), serde_json::to_string(&Item::from(item)).ok());
    Err(error)
}

fn next_position(connection: &mut dyn Connection, item: &StoredItem) -> Result<f64> {
    const SQL: &str = "SELECT item, id, collection, group_name, sort_key FROM guarded_edits_items \
                       WHERE collection = $1 AND group_name = $2 ORDER BY sort_key DESC, id DESC LIMIT 1";
    let last = tables::items(connection, SQL, &[bytes(&item.collection), bytes(&item.group)])?.pop();
    Ok(last.map_or(0.0, |last| last.position) + 1.0)
}
