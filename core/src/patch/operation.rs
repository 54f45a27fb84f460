//! What a patch does to one file.

use serde::Serialize;

use super::hunk::PatchHunk;

/// What is done to a file. One that is moved or copied may have hunks too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
#[non_exhaustive]
pub enum PatchAction {
    Write,
    Edit,
    Move,
    Copy,
    Delete,
}

/// What a patch does to one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct PatchOperation {
    /// What is done.
    pub op: PatchAction,
    /// The file, as the patch names it.
    pub path: String,
    /// Where it is moved or copied to.
    pub to: Option<String>,
    /// The text of a new file.
    pub text: Option<String>,
    /// Its hunks, in order.
    pub hunks: Vec<PatchHunk>,
    /// Whether it is to be executable, if the patch gives it a mode.
    pub executable: Option<bool>,
    /// Other paths that a unified diff may mean, when its two names differ and it declares no rename.
    #[serde(skip)]
    pub(crate) other_paths: Vec<String>,
    /// The abbreviated blob ids before and after, if git's `index` line gives them.
    #[serde(skip)]
    pub(crate) blobs: Option<[String; 2]>,
    /// Whether the patch ends in this file and may have been truncated.
    #[serde(skip)]
    pub(crate) may_be_cut: bool,
}

impl PatchOperation {
    pub(super) fn new(op: PatchAction, path: impl Into<String>) -> Self {
        Self {
            op,
            path: path.into(),
            to: None,
            text: None,
            hunks: Vec::new(),
            executable: None,
            other_paths: Vec::new(),
            blobs: None,
            may_be_cut: false,
        }
    }

    pub(super) fn write(path: impl Into<String>, text: String) -> Self {
        Self { text: Some(text), ..Self::new(PatchAction::Write, path) }
    }
}
