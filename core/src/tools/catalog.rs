//! Every tool: its name, what a model is told about it, and what runs it.

use super::schema::{of_request, of_result};
use super::store_tools::{self as stored, Bounded};
use super::{Toolbox, text_tools as text};
use crate::input::Value;
use crate::store::*;
use crate::{FindResult, Result};

/// What a tool touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    /// Only its arguments.
    Text,
    Read,
    /// It adds a version that keeps what it does not name, and needs a `command_id`.
    Edit,
    /// It replaces or removes whole slots.
    Replace,
}

impl Access {
    pub(super) fn writes(self) -> bool {
        matches!(self, Self::Edit | Self::Replace)
    }
}

#[derive(Debug)]
pub(super) struct Tool {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) access: Access,
    pub(super) input: fn() -> serde_json::Value,
    /// Fields that the request type leaves optional and a model must send.
    pub(super) also_required: &'static [&'static str],
    pub(super) output: fn() -> serde_json::Value,
    /// Gives the result as a JSON object.
    pub(super) run: fn(&Toolbox, &Value<'_>) -> Result<String>,
}

pub(super) static TOOLS: [Tool; 12] = [
    Tool {
        name: "apply_guarded_text_edits",
        description: "Apply edits to the given text, all or none, and return the new text. Offsets address the original \
            text. Never count characters: take start and end from find_text's offset and end. If refused, resend with \
            each problem's suggestion.",
        access: Access::Text,
        input: of_request::<text::ApplyEdits>,
        also_required: &[],
        output: of_result::<text::Edited>,
        run: text::apply_guarded_text_edits,
    },
    Tool {
        name: "find_text",
        description: "Find a string or pattern in the given text. Each match has the exact offsets for an edit.",
        access: Access::Text,
        input: of_request::<text::FindText>,
        also_required: &[],
        output: of_result::<FindResult>,
        run: text::find_text,
    },
    Tool {
        name: "convert_offsets",
        description: "Convert offsets into the given text from one unit to another.",
        access: Access::Text,
        input: of_request::<text::ConvertOffsets>,
        also_required: &[],
        output: of_result::<text::Offsets>,
        run: text::convert_offsets,
    },
    Tool {
        name: "list_apps",
        description: "List the stored apps with their versions.",
        access: Access::Read,
        input: of_request::<ListApps>,
        also_required: &[],
        output: of_result::<Bounded<AppList>>,
        run: stored::list_apps,
    },
    Tool {
        name: "get_app",
        description: "Read an app's source, or a window of it by offsets, lines or node. Gives its version, and the \
            window's offset, returned and hash: echo those to edit_app to replace the window. A long text comes in \
            parts, with truncated set.",
        access: Access::Read,
        input: of_request::<GetApp>,
        also_required: &[],
        output: of_result::<Bounded<AppPart>>,
        run: stored::get_app,
    },
    Tool {
        name: "search_app",
        description: "Find text in an app. Echo a match's offset, length and hash to edit_app to replace it.",
        access: Access::Read,
        input: of_request::<SearchApp>,
        also_required: &[],
        output: of_result::<Bounded<AppMatches>>,
        run: stored::search_app,
    },
    Tool {
        name: "save_app",
        description: "Create an app, or replace whole slots of one; slots left out are kept. To change part of an app, \
            use edit_app.",
        access: Access::Replace,
        input: of_request::<SaveApp>,
        also_required: &[],
        output: of_result::<Receipt>,
        run: stored::save_app,
    },
    Tool {
        name: "edit_app",
        description: "Change an app by exact edits, all or none. Read it first. A STRING edit replaces old_string, \
            copied exactly. A RANGE edit replaces a window or match: echo its offset, returned (as length) and hash (as \
            expect_hash); never count characters. If refused, nothing changed: resend with each problem's suggestion in \
            its edit's place.",
        access: Access::Edit,
        input: of_request::<EditApp>,
        also_required: &["expected_version", "command_id"],
        output: of_result::<Receipt>,
        run: stored::edit_app,
    },
    Tool {
        name: "app_history",
        description: "List an app's versions, newest first.",
        access: Access::Read,
        input: of_request::<AppHistory>,
        also_required: &[],
        output: of_result::<Bounded<History>>,
        run: stored::app_history,
    },
    Tool {
        name: "diff_app",
        description: "Show how an app changed between two versions, as a unified diff.",
        access: Access::Read,
        input: of_request::<DiffApp>,
        also_required: &[],
        output: of_result::<Bounded<AppDiff>>,
        run: stored::diff_app,
    },
    Tool {
        name: "restore_app",
        description: "Bring back an earlier version as a new one, also after a delete.",
        access: Access::Replace,
        input: of_request::<RestoreApp>,
        also_required: &["expected_version"],
        output: of_result::<Receipt>,
        run: stored::restore_app,
    },
    Tool {
        name: "delete_app",
        description: "Delete an app. Its history stays, so restore_app can bring it back.",
        access: Access::Replace,
        input: of_request::<DeleteApp>,
        also_required: &["expected_version"],
        output: of_result::<Receipt>,
        run: stored::delete_app,
    },
];
