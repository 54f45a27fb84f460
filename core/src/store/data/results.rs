//! What the data methods return.

use serde::{Serialize, Serializer};

use super::fields::Fields;

/// One record of an app's data.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Item {
    /// Unique across collections.
    pub id: String,
    /// Its group within the collection; may be empty.
    pub group: String,
    /// Its place within the group.
    #[serde(serialize_with = "without_zero_fraction")]
    pub position: f64,
    /// Its content.
    pub fields: Fields,
    /// The `seq` of its last write.
    pub version: u64,
}

pub(in crate::store) fn without_zero_fraction<S: Serializer>(
    number: &f64,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match *number as i32 {
        whole if f64::from(whole) == *number => serializer.serialize_i32(whole),
        _ => serializer.serialize_f64(*number),
    }
}

/// What a write did to an item.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ItemReceipt {
    /// Always true; a refusal has false.
    pub ok: bool,
    /// The item.
    pub id: String,
    /// Its collection.
    pub collection: String,
    /// The write's number among all writes to the store's data.
    pub seq: u64,
    /// That of the write to this collection before it; 0 if there was none.
    pub prev_collection_seq: u64,
    /// Whether this repeats the receipt of an earlier call with the same `command_id`.
    pub replayed: bool,
    /// Anything that the caller may not expect.
    pub note: Option<String>,
    /// Whether the item was deleted.
    pub deleted: bool,
    /// The item after the write, unless it was deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<Item>,
}

/// What a batch did.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct BatchReceipt {
    /// Always true; a refusal has false.
    pub ok: bool,
    /// How many writes were made.
    pub count: usize,
    /// The number of the last one.
    pub seq: u64,
    /// Their receipts, in order.
    pub results: Vec<ItemReceipt>,
}

#[cfg(feature = "tools")]
impl BatchReceipt {
    /// Takes the place of a write's receipt where the write is only proposed. Nobody is shown it.
    pub(crate) fn placeholder() -> Self {
        Self { results: vec![ItemReceipt::default()], ok: true, count: 0, seq: 0 }
    }
}

/// A page of a collection.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ItemList {
    /// The collection.
    pub collection: String,
    /// The page, by group, position and id.
    pub items: Vec<Item>,
    /// How many items the page has.
    pub returned: usize,
    /// How many there are on all pages.
    pub total: u64,
    /// The `seq` of the collection's last write.
    pub version: u64,
    /// The same for the collection `settings`.
    pub settings_version: u64,
    /// The `cursor` for the next page, if there is one.
    pub next_cursor: Option<String>,
}

/// The kind of a change to a collection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ItemEventType {
    /// An item was added.
    ItemAdded,
    /// Its fields were changed.
    ItemUpdated,
    /// Its group or position was.
    ItemMoved,
    /// It was deleted.
    ItemDeleted,
    /// An app's items were removed with it, and so were their earlier changes.
    Purged,
}

/// One change to a collection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ItemEvent {
    /// Its number among all writes to the store's data.
    pub seq: u64,
    /// Its kind.
    pub r#type: ItemEventType,
    /// The item; none for a purge.
    pub id: Option<String>,
    /// Who made it. A write from a running app has "human".
    pub actor: Option<String>,
    /// When, as ISO 8601 in UTC.
    pub ts: String,
    /// What it set: fields, or for a move the group and the position.
    pub fields: Option<Fields>,
    /// What those were before, or all the fields of a deleted item.
    pub was: Option<Fields>,
}

/// A page of a collection's log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ItemEvents {
    /// The collection.
    pub collection: String,
    /// The page, oldest first.
    pub events: Vec<ItemEvent>,
    /// The `seq` of the collection's last write.
    pub latest_seq: u64,
    /// The `since` for what follows this page.
    pub next_since: u64,
    /// How many changes there are after `since`.
    pub total: u64,
    /// How many of those are not on this page.
    pub dropped: u64,
}

/// One collection in a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CollectionSummary {
    /// Its name.
    pub collection: String,
    /// How many items it has.
    pub items: u64,
    /// The `seq` of its last write.
    pub version: u64,
    /// When that was, as ISO 8601 in UTC.
    pub last_activity: String,
}

/// The collections that have been written to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct CollectionList {
    /// All of them, by name.
    pub collections: Vec<CollectionSummary>,
}
