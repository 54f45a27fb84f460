//! What the data methods take. The fields' doc comments are what a model reads in a tool's schema.

use serde::{Deserialize, Serialize};

use super::fields::Fields;

/// Adds an item to a collection, which exists from then on.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct AddItem {
    /// The app's name, or one that its manifest declares.
    pub collection: String,
    /// Any JSON object.
    pub fields: Fields,
    /// Such as a board's column. Default: empty.
    pub group: Option<String>,
    /// Default: last in its group.
    pub position: Option<f64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the log.
    pub actor: Option<String>,
}

/// Changes some fields of an item, and keeps the others.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct UpdateItem {
    /// The item.
    pub id: String,
    /// The fields to set; null removes one.
    pub fields: Fields,
    /// Refuse unless the item is in this one.
    pub collection: Option<String>,
    /// Refuse unless the item has this version.
    pub expected_version: Option<u64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the log.
    pub actor: Option<String>,
}

/// Gives an item another group or position.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct MoveItem {
    /// The item.
    pub id: String,
    /// Default: its own.
    pub group: Option<String>,
    /// Default: last, if the group is another.
    pub position: Option<f64>,
    /// Refuse unless the item is in this one.
    pub collection: Option<String>,
    /// Refuse unless the item has this version.
    pub expected_version: Option<u64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the log.
    pub actor: Option<String>,
}

/// Deletes an item. The log keeps its fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct DeleteItem {
    /// The item.
    pub id: String,
    /// Refuse unless the item is in this one.
    pub collection: Option<String>,
    /// Refuse unless the item has this version.
    pub expected_version: Option<u64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the log.
    pub actor: Option<String>,
}

/// Makes several writes to items, all or none.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WriteItems {
    /// Up to 200, applied in order.
    pub commands: Vec<ItemCommand>,
    /// A new unique id for each batch; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the log.
    pub actor: Option<String>,
}

/// Which write a command is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "a variant's doc comment would split the tools' schema into one branch each")]
pub enum ItemCommandType {
    #[default]
    AddItem,
    UpdateItem,
    MoveItem,
    DeleteItem,
}

/// One write of a batch, with the arguments of its own call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "the requests above explain them, and a schema's text costs tokens")]
pub struct ItemCommand {
    pub r#type: ItemCommandType,
    pub collection: Option<String>,
    pub id: Option<String>,
    pub fields: Option<Fields>,
    pub group: Option<String>,
    pub position: Option<f64>,
    pub expected_version: Option<u64>,
}

/// Reads a page of a collection, by group, position and id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ListItems {
    /// The collection.
    pub collection: String,
    /// Only this group.
    pub group: Option<String>,
    /// By field, a value or operators: eq, ne, lt, lte, gt, gte, contains, prefix, exists. Such as {"size": {"gte": 3}}.
    pub r#match: Option<Fields>,
    /// Default: 100. At most 500.
    pub limit: Option<usize>,
    /// The next_cursor of the page before.
    pub cursor: Option<String>,
}

/// Reads a collection's log, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ItemChanges {
    /// The collection.
    pub collection: String,
    /// A write's seq, a list's version or the last next_since. Default: the latest changes.
    pub since: Option<u64>,
    /// Default: 50. At most 500.
    pub limit: Option<usize>,
}

impl WriteItems {
    fn of(command: ItemCommand, command_id: Option<String>, actor: Option<String>) -> Self {
        Self { commands: vec![command], command_id, actor }
    }
}

impl From<AddItem> for WriteItems {
    fn from(AddItem { collection, fields, group, position, command_id, actor }: AddItem) -> Self {
        let (r#type, collection, fields) = (ItemCommandType::AddItem, Some(collection), Some(fields));
        Self::of(
            ItemCommand { r#type, collection, fields, group, position, ..Default::default() },
            command_id,
            actor,
        )
    }
}

impl From<UpdateItem> for WriteItems {
    fn from(UpdateItem { id, collection, fields, expected_version, command_id, actor }: UpdateItem) -> Self {
        let (r#type, id, fields) = (ItemCommandType::UpdateItem, Some(id), Some(fields));
        Self::of(
            ItemCommand { r#type, id, collection, fields, expected_version, ..Default::default() },
            command_id,
            actor,
        )
    }
}

impl From<MoveItem> for WriteItems {
    fn from(
        MoveItem { id, collection, group, position, expected_version, command_id, actor }: MoveItem,
    ) -> Self {
        let (r#type, id) = (ItemCommandType::MoveItem, Some(id));
        Self::of(
            ItemCommand { r#type, id, collection, group, position, expected_version, ..Default::default() },
            command_id,
            actor,
        )
    }
}

impl From<DeleteItem> for WriteItems {
    fn from(DeleteItem { id, collection, expected_version, command_id, actor }: DeleteItem) -> Self {
        let (r#type, id) = (ItemCommandType::DeleteItem, Some(id));
        Self::of(
            ItemCommand { r#type, id, collection, expected_version, ..Default::default() },
            command_id,
            actor,
        )
    }
}
