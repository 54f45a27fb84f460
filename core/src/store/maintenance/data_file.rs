//! The items as the file `data.jsonl` of an export, one to a line.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::fs::{named, read_text};
use crate::store::backend::Connection;
use crate::store::data::fields::Fields;
use crate::store::data::results::without_zero_fraction;
use crate::store::data::tables::{self, Change, LogRow, StoredItem};
use crate::store::data::write::{check_item, check_room};
use crate::store::data::writer::Writer;
use crate::store::history::AppCache;
use crate::store::refusals::already_exists;
use crate::text::quote::quote;
use crate::{Error, Result, limits};

pub(super) const NAME: &str = "data.jsonl";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    collection: String,
    id: String,
    #[serde(default)]
    group: String,
    #[serde(default, serialize_with = "without_zero_fraction")]
    position: f64,
    fields: Box<RawValue>,
}

/// By id, and without their versions, which an export does not have.
pub(super) type Items = BTreeMap<String, StoredItem>;

/// From the log, so that they are of one moment though others write.
pub(super) fn stored(connection: &mut dyn Connection) -> Result<Items> {
    let mut items = Items::new();
    let replay = |row: LogRow| {
        match row.event.map(|event| event.change) {
            None => {}
            Some(Change::Deleted(item)) => drop(items.remove(&item.id)),
            Some(Change::Purged(collection, group)) => items.retain(|_, item| {
                item.collection != collection || group.as_ref().is_some_and(|group| *group != item.group)
            }),
            Some(Change::Added(item) | Change::Updated(item, _) | Change::Moved(item, ..)) => {
                items.insert(item.id.clone(), StoredItem { version: 0, ..item });
            }
        }
        Ok(())
    };
    if tables::exist(connection)? {
        tables::each_log_row(connection, 0, replay)?;
    }
    Ok(items)
}

fn in_order<'a>(items: impl Iterator<Item = &'a StoredItem>) -> Vec<&'a StoredItem> {
    let mut items = Vec::from_iter(items);
    items.sort_by_key(|item| (&item.collection, &item.group, item.sort_key()));
    items
}

pub(super) fn text(items: &Items) -> String {
    let line = |item: &StoredItem| {
        let StoredItem { collection, id, group, position, fields, .. } = item.clone();
        let line = Line { collection, id, group, position, fields: RawValue::from_string(fields)? };
        serde_json::to_string(&line)
    };
    in_order(items.values())
        .into_iter()
        .map(|item| line(item).expect("stored fields are JSON") + "\n")
        .collect()
}

/// Empty if there is no such file.
pub(super) fn read(path: &Path) -> Result<Items> {
    let text =
        if path.symlink_metadata().is_ok() { read_text(path, limits::CHANGE_BYTES)? } else { String::new() };
    let mut items = Items::new();
    for (index, line) in
        text.trim_start_matches('\u{FEFF}').lines().enumerate().filter(|(_, line)| !line.trim().is_empty())
    {
        let mut add = || {
            let Line { collection, id, group, position, fields } = serde_json::from_str(line)
                .map_err(|error| Error::invalid(format!("An item cannot be read: {error}.")))?;
            let fields = Fields::parse(fields.get())?.as_json().to_owned();
            let item = StoredItem { collection, id, group, position: position + 0.0, fields, version: 0 };
            check_item(&item)?;
            if !(1..=limits::COLLECTION_NAME_BYTES).contains(&item.id.len()) {
                return Err(Error::invalid(format!(
                    "An `id` must have 1 to {} bytes.",
                    limits::COLLECTION_NAME_BYTES
                )));
            }
            items.insert(item.id.clone(), item).map_or(Ok(()), |other| {
                Err(Error::invalid(format!("The id {} is used twice.", quote(&other.id))))
            })
        };
        add().map_err(|error| {
            Error::new(error.reason(), format!("{error} It is in {}, line {}.", named(path), index + 1))
        })?;
    }
    Ok(items)
}

/// Makes each collection of `items` what the file has. The manifests' rules are not applied, since an item may be older
/// than they are.
pub(super) fn import(
    connection: &mut dyn Connection,
    cache: &AppCache,
    items: &Items,
    overwrite: bool,
) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let (before, collections) =
        (stored(connection)?, BTreeSet::from_iter(items.values().map(|item| &item.collection)));
    if let Some(item) =
        before.values().find(|item| !collections.contains(&item.collection) && items.contains_key(&item.id))
    {
        return Err(Error::invalid(format!(
            "{NAME} has the id {}, which is taken in {}. Give it another.",
            quote(&item.id),
            quote(&item.collection)
        )));
    }
    let before: Vec<_> = before.into_values().filter(|item| collections.contains(&item.collection)).collect();
    let (kept, removed): (Vec<_>, Vec<_>) = before.iter().partition(|item| items.get(&item.id) == Some(item));
    let kept = BTreeSet::from_iter(kept.iter().map(|item| &item.id));
    let added = in_order(items.values().filter(|item| !kept.contains(&item.id)));
    let filled = BTreeSet::from_iter(before.iter().map(|item| &item.collection));
    if let Some(item) =
        removed.iter().chain(&added).find(|item| !overwrite && filled.contains(&item.collection))
    {
        return Err(already_exists(format!(
            "The store's collection {} differs from that in {NAME}",
            quote(&item.collection)
        )));
    }
    let mut writer = Writer::migrating(connection, cache)?;
    for item in removed {
        let version = writer.next_seq()?;
        writer.record(Change::Deleted(StoredItem { version, ..item.clone() }), Some("import"), None)?;
    }
    for item in added {
        check_room(&mut writer, &item.collection)?;
        let version = writer.next_seq()?;
        writer.record(Change::Added(StoredItem { version, ..item.clone() }), Some("import"), None)?;
    }
    writer.finish()
}
