//! What a proposal needs for its commit, besides its files. Its JSON is a stored format.

use std::cell::RefCell;

use serde::{Deserialize, Serialize};

use super::files::request::{ToolStyle, WriteRequest};
use crate::idempotency::Fingerprint;
use crate::workspace::{FileDiff, HistoryId};

pub(super) const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) format: u32,
    /// Random. A proposal is committed once under it.
    pub(super) id: String,
    /// The `command_id` and the request of the call, so that a resend of the call is recognised too.
    pub(super) command: Option<(String, Fingerprint)>,
    pub(super) actor: Option<String>,
    /// The id of the suggestion that the call accepts.
    pub(super) accepts: Option<String>,
    pub(super) target: PlanTarget,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum PlanTarget {
    Files(FilesPlan),
    #[cfg(feature = "store")]
    App(crate::store::AppPlan),
    #[cfg(feature = "store")]
    /// The commands are JSON text, so that their numbers survive.
    Items {
        commands: String,
        is_batch: bool,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct FilesPlan {
    pub(super) history: Option<HistoryId>,
    pub(super) style: ToolStyle,
    /// The hash by which the conversation recognises a repeat of the call.
    pub(super) identity: Fingerprint,
    /// Set if the files do not say all of the change. The commit then repeats it, and compares the result with them.
    pub(super) request: Option<Box<WriteRequest>>,
    /// Whether the model sent the whole text.
    pub(super) is_whole: bool,
    #[serde(default)]
    pub(super) moves_lines: bool,
    /// How many places an edit with `replace_all` changes.
    pub(super) replaced: Option<usize>,
    /// The conversation's count of reads.
    pub(super) reads: u64,
    /// What the reply must tell the model.
    pub(super) note: Option<String>,
}

/// Takes the write that a tool would make.
#[derive(Default)]
pub(super) struct Capture {
    /// A preview is of a call that is still being written, so it is not checked, and leaves nothing in the conversation.
    pub(super) is_preview: bool,
    pub(super) write: RefCell<Option<Captured>>,
}

pub(super) struct Captured {
    pub(super) plan: Plan,
    pub(super) files: Vec<FileDiff>,
    pub(super) warnings: Vec<String>,
}

impl Plan {
    pub(super) fn new(
        target: PlanTarget,
        command: Option<(String, Fingerprint)>,
        actor: Option<String>,
        accepts: Option<&str>,
    ) -> Self {
        let (id, accepts) = (crate::fs::steps::Steps::new_token(), accepts.map(str::to_owned));
        Self { format: FORMAT, id, command, actor, accepts, target }
    }
}
