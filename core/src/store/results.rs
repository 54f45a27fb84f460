//! What each store method returns.

use serde::{Deserialize, Serialize};

use super::Manifest;
use crate::{FindResult, TextWindow};

/// What a write did to the manifest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum ManifestAction {
    /// It stayed as it was.
    #[default]
    Inherited,
    /// It was set.
    Replaced,
    /// It was removed.
    Cleared,
}

/// The kind of write that made a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// `save_app`, or an import.
    Save,
    /// `edit_app`.
    Edit,
    /// `restore_app`.
    Restore,
    /// `delete_app`.
    Delete,
}

/// What `get_app` returns, by the slot that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum AppPart {
    /// For `ui` and `skill`.
    Window(AppWindow),
    /// For `manifest`.
    Manifest(AppManifest),
}

/// What a write did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Receipt {
    /// Always true; a refusal has false.
    pub ok: bool,
    /// The app.
    pub name: String,
    /// The version that was written, or on a dry run would be.
    pub version: u64,
    /// Whether the app was absent or deleted before.
    pub created: bool,
    /// Code points in the slot that was edited, else in `ui`.
    pub size: usize,
    /// The same before the write; none on create.
    pub prev_size: Option<usize>,
    /// How many edits were applied.
    pub applied: usize,
    /// What became of the manifest.
    pub manifest_action: ManifestAction,
    /// Whether this repeats the receipt of an earlier call with the same `command_id`.
    pub replayed: bool,
    /// The version that the edits were made against, if they were rebased over later ones.
    pub rebased_from: Option<u64>,
    /// Anything that the caller may not expect.
    pub note: Option<String>,
    /// On a dry run, what would change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// A window of a text slot.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AppWindow {
    /// The app.
    pub name: String,
    /// The version that was read.
    pub version: u64,
    /// The window.
    #[serde(flatten)]
    pub window: TextWindow,
}

/// An app's manifest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AppManifest {
    /// The app.
    pub name: String,
    /// The version that was read.
    pub version: u64,
    /// The manifest, if the app has one.
    pub manifest: Option<Manifest>,
}

/// A whole app.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct App {
    /// The app.
    pub name: String,
    /// The version that was read.
    pub version: u64,
    /// What it is for; may be empty.
    pub description: String,
    /// Its HTML source.
    pub ui: String,
    /// Its manifest, if it has one.
    pub manifest: Option<Manifest>,
    /// Its Markdown instructions, if it has any.
    pub skill: Option<String>,
}

/// What a search of an app found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AppMatches {
    /// The app.
    pub name: String,
    /// The version that was read.
    pub version: u64,
    /// The matches.
    #[serde(flatten)]
    pub found: FindResult,
}

/// One app in a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AppSummary {
    /// The app.
    pub name: String,
    /// Its latest version.
    pub version: u64,
    /// What it is for.
    pub description: String,
    /// The size of `ui` in code points.
    pub size: usize,
    /// When it was written, as ISO 8601 in UTC.
    pub updated_at: String,
}

/// A page of apps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AppList {
    /// How many apps there are in all.
    pub total: usize,
    /// The page, by name.
    pub apps: Vec<AppSummary>,
}

/// One version in a history.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct HistoryEntry {
    /// Its number.
    pub version: u64,
    /// What made it.
    pub action: Action,
    /// Who made it.
    pub actor: Option<String>,
    /// The size of `ui` in code points.
    pub size: usize,
    /// When it was written, as ISO 8601 in UTC.
    pub updated_at: String,
    /// The version that it took back, if `undo_app` made it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undoes: Option<u64>,
}

/// A page of an app's versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct History {
    /// The app.
    pub name: String,
    /// The page, newest first.
    pub history: Vec<HistoryEntry>,
}

/// How a slot differs between two versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct AppDiff {
    /// The app.
    pub name: String,
    /// The old side.
    pub from_version: u64,
    /// The new side.
    pub to_version: u64,
    /// A unified diff; empty if they are equal.
    pub diff: String,
}

/// The outcome of checking a whole store.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Verification {
    /// Whether every version was rebuilt and matched its checksums.
    pub ok: bool,
    /// What is wrong, and where.
    pub problems: Vec<String>,
    /// How many versions were checked.
    pub versions: u64,
}

/// What a prune did to one app.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PrunedApp {
    /// The app.
    pub name: String,
    /// How many versions were removed.
    pub removed: u64,
    /// The oldest version that is left.
    pub oldest_version: u64,
}

/// What a prune did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PrunedHistory {
    /// How many versions were removed in all.
    pub removed: u64,
    /// Each app that was looked at, by name.
    pub apps: Vec<PrunedApp>,
}
