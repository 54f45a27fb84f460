//! What each store method takes. The fields' doc comments are what a model reads in a tool's schema.

use serde::{Deserialize, Serialize};

use super::Manifest;
use crate::idempotency::OnConflict;
use crate::{Edit, LineEndings};

/// A part of an app: its HTML source, its manifest or its Markdown instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema), schemars(description = ""))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "a variant's doc comment would split the tools' schema into one branch each")]
pub enum Slot {
    #[default]
    Ui,
    Manifest,
    Skill,
}

/// Creates an app, or replaces whole slots of one. A slot that is left out is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SaveApp {
    /// Lower-case letters, digits and hyphens; a letter first.
    pub name: String,
    /// The whole HTML source; needed to create.
    pub ui: Option<String>,
    /// Any JSON object.
    pub manifest: Option<Manifest>,
    /// Markdown instructions for the app.
    pub skill: Option<String>,
    /// What the app is for.
    pub description: Option<String>,
    /// Slots to remove.
    #[serde(default)]
    #[cfg_attr(feature = "tools", schemars(extend("items" = {"type": "string", "enum": ["manifest", "skill"]})))]
    pub clear: Vec<Slot>,
    /// The current version; needed to overwrite.
    pub expected_version: Option<u64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the history.
    pub actor: Option<String>,
}

/// Changes one text slot of an app, by all of the edits or none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct EditApp {
    /// The app.
    pub app: String,
    /// RANGE edits apply first, then STRING edits in order.
    #[cfg_attr(feature = "tools", schemars(with = "Vec<crate::edit::forms::EditFields>"))]
    pub edits: Vec<Edit>,
    /// The version that you last read or wrote.
    pub expected_version: Option<u64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the history.
    pub actor: Option<String>,
    /// Default: ui.
    #[serde(default)]
    #[cfg_attr(feature = "tools", schemars(extend("enum" = ["ui", "skill"])))]
    pub slot: Slot,
    /// rebase: merge with later writes elsewhere in the text. Default: fail.
    #[serde(default)]
    pub on_conflict: OnConflict,
    /// Return the diff and write nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// With "document", a line break in a STRING edit matches the text's LF or CRLF. Default: exact.
    #[serde(default)]
    pub line_endings: LineEndings,
}

/// Reads a window of one slot, chosen by offsets, by lines, by node or by symbol.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct GetApp {
    /// The app.
    pub name: String,
    /// Default: ui.
    #[serde(default)]
    pub slot: Slot,
    /// Default: the latest.
    pub version: Option<u64>,
    /// Where to start, as `next_offset` gave it.
    pub offset: Option<usize>,
    /// How many code points.
    pub length: Option<usize>,
    /// First line, from 1.
    pub start_line: Option<usize>,
    /// Last line, included.
    pub end_line: Option<usize>,
    /// The element with this data-oma-node or id.
    pub node: Option<String>,
    /// A script's function or class, or a section of skill.
    pub symbol: Option<String>,
}

/// Reads a whole app.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LoadApp {
    /// The app.
    pub name: String,
    /// Default: the latest.
    pub version: Option<u64>,
}

/// Searches one text slot of an app.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SearchApp {
    /// The app.
    pub name: String,
    /// The text to find.
    pub query: String,
    /// Default: ui.
    #[serde(default)]
    #[cfg_attr(feature = "tools", schemars(extend("enum" = ["ui", "skill"])))]
    pub slot: Slot,
    /// Read query as a regular expression.
    #[serde(default)]
    pub regex: bool,
    /// Match either case.
    #[serde(default)]
    pub ignore_case: bool,
    /// Most matches. Default: 100.
    pub limit: Option<usize>,
}

/// Lists the apps that are not deleted, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ListApps {
    /// Most apps.
    pub limit: Option<usize>,
    /// Start after this name.
    pub after: Option<String>,
}

/// Lists an app's versions, newest first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct AppHistory {
    /// The app.
    pub name: String,
    /// Most versions.
    pub limit: Option<usize>,
    /// Start below this version.
    pub before: Option<u64>,
}

/// Compares one slot across two versions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct DiffApp {
    /// The app.
    pub name: String,
    /// The old side.
    pub from_version: u64,
    /// Default: the latest.
    pub to_version: Option<u64>,
    /// Default: ui.
    #[serde(default)]
    pub slot: Slot,
}

/// Brings back all slots of an earlier version as a new one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RestoreApp {
    /// The app.
    pub name: String,
    /// The version to bring back.
    pub version: u64,
    /// The version that you last read or wrote.
    pub expected_version: Option<u64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the history.
    pub actor: Option<String>,
}

/// Deletes an app and keeps its history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct DeleteApp {
    /// The app.
    pub name: String,
    /// The version that you last read or wrote.
    pub expected_version: Option<u64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the history.
    pub actor: Option<String>,
}

/// Takes one version back, and keeps later ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct UndoApp {
    /// The app.
    pub name: String,
    /// The version to take back.
    pub version: u64,
    /// If set, the app must be at this version.
    pub expected_version: Option<u64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the history.
    pub actor: Option<String>,
    /// Return the diff and write nothing.
    #[serde(default)]
    pub dry_run: bool,
}

/// Deletes an app with all its history.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PurgeApp {
    /// The app.
    pub name: String,
    /// The version that you last read or wrote.
    pub expected_version: Option<u64>,
    /// A new unique id for each write; the same only to resend it.
    pub command_id: Option<String>,
    /// Who writes, for the history.
    pub actor: Option<String>,
}

/// Removes the versions that are neither among the latest `keep` nor as new as `older_than`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PruneHistory {
    /// Default: every app.
    pub name: Option<String>,
    /// How many of the latest versions to keep.
    pub keep: Option<u64>,
    /// An age, in seconds or such as "30d", or an ISO 8601 date or time. Only what is older goes.
    #[serde(default, deserialize_with = "super::maintenance::cutoff::read")]
    #[cfg_attr(feature = "tools", schemars(with = "Option<String>"))]
    pub older_than: Option<std::time::SystemTime>,
}

impl Slot {
    /// A name whose extension gives the slot's language.
    pub(crate) fn file_name(self) -> &'static str {
        match self {
            Self::Ui => "ui.html",
            Self::Manifest => "manifest.json",
            Self::Skill => "skill.md",
        }
    }
}
