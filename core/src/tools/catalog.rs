//! The table of operations. The toolbox, MCP, HTTP, `call`, both hosts and their types all follow it.

use super::operation::{Access, Operation, Tool, handler};
use super::{store_tools as stored, text_tools as text};
use crate::input::{self, With};

/// The handler of a store's method that takes its request by reference.
macro_rules! on_store {
    ($method:ident) => {
        handler!(|context, request| context.store()?.$method(&request))
    };
}

#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) fn find(name: &str) -> Option<&'static Operation> {
    OPERATIONS.iter().find(|operation| operation.name == name)
}

pub(crate) static OPERATIONS: &[Operation] = &[
    Operation {
        name: "apply_guarded_text_edits",
        access: Access::Text,
        method: None,
        tool: Some(Tool {
            description: "Apply edits to the given text, all or none, and return the new text. Offsets address the original \
                text. Never count characters: take start and end from find_text's offset and end. If refused, resend with \
                each problem's suggestion.",
            also_required: &[],
            handler: handler!(text::apply_guarded_text_edits, input::read_guarded),
        }),
    },
    Operation {
        name: "find_text",
        access: Access::Text,
        method: Some(handler!(text::find_text_in)),
        tool: Some(Tool {
            description: "Find a string or pattern in the given text. Each match has the exact offsets for an edit.",
            also_required: &[],
            handler: handler!(text::find_text),
        }),
    },
    Operation {
        name: "convert_offsets",
        access: Access::Text,
        method: Some(handler!(text::convert_offsets_in)),
        tool: Some(Tool {
            description: "Convert offsets into the given text from one unit to another.",
            also_required: &[],
            handler: handler!(text::convert_offsets),
        }),
    },
    Operation {
        name: "list_apps",
        access: Access::Read,
        method: Some(on_store!(list_apps)),
        tool: Some(Tool {
            description: "List the stored apps with their versions.",
            also_required: &[],
            handler: handler!(stored::list_apps),
        }),
    },
    Operation {
        name: "get_app",
        access: Access::Read,
        method: Some(on_store!(get_app)),
        tool: Some(Tool {
            description: "Read an app's source, or a window of it by offsets, lines or node. Gives its version, and the \
                window's offset, returned and hash: echo those to edit_app to replace the window. A long text comes in \
                parts, with truncated set.",
            also_required: &[],
            handler: handler!(stored::get_app),
        }),
    },
    Operation {
        name: "search_app",
        access: Access::Read,
        method: Some(on_store!(search_app)),
        tool: Some(Tool {
            description: "Find text in an app. Echo a match's offset, length and hash to edit_app to replace it.",
            also_required: &[],
            handler: handler!(stored::search_app),
        }),
    },
    Operation {
        name: "save_app",
        access: Access::Replace,
        method: Some(on_store!(save_app)),
        tool: Some(Tool {
            description: "Create an app, or replace whole slots of one; slots left out are kept. To change part of an app, \
                use edit_app.",
            also_required: &[],
            handler: handler!(stored::save_app),
        }),
    },
    Operation {
        name: "edit_app",
        access: Access::Edit,
        method: Some(handler!(
            |context, With(request, options)| context.store()?.edit_app_with(&request, &options),
            input::read_with
        )),
        tool: Some(Tool {
            description: "Change an app by exact edits, all or none. Read it first. A STRING edit replaces old_string, \
                copied exactly. A RANGE edit replaces a window or match: echo its offset, returned (as length) and hash (as \
                expect_hash); never count characters. If refused, nothing changed: resend with each problem's suggestion in \
                its edit's place.",
            also_required: &["expected_version", "command_id"],
            handler: handler!(stored::edit_app),
        }),
    },
    Operation {
        name: "app_history",
        access: Access::Read,
        method: Some(on_store!(app_history)),
        tool: Some(Tool {
            description: "List an app's versions, newest first.",
            also_required: &[],
            handler: handler!(stored::app_history),
        }),
    },
    Operation {
        name: "diff_app",
        access: Access::Read,
        method: Some(on_store!(diff_app)),
        tool: Some(Tool {
            description: "Show how an app changed between two versions, as a unified diff.",
            also_required: &[],
            handler: handler!(stored::diff_app),
        }),
    },
    Operation {
        name: "restore_app",
        access: Access::Replace,
        method: Some(on_store!(restore_app)),
        tool: Some(Tool {
            description: "Bring back an earlier version as a new one, also after a delete.",
            also_required: &["expected_version"],
            handler: handler!(stored::restore_app),
        }),
    },
    Operation {
        name: "delete_app",
        access: Access::Replace,
        method: Some(on_store!(delete_app)),
        tool: Some(Tool {
            description: "Delete an app. Its history stays, so restore_app can bring it back.",
            also_required: &["expected_version"],
            handler: handler!(stored::delete_app),
        }),
    },
    Operation {
        name: "read_window",
        access: Access::Text,
        method: Some(handler!(text::read_window_in)),
        tool: None,
    },
    Operation { name: "load_app", access: Access::Read, method: Some(on_store!(load_app)), tool: None },
    Operation {
        name: "export_apps",
        access: Access::Read,
        method: Some(handler!(stored::export_apps)),
        tool: None,
    },
    Operation {
        name: "import_apps",
        access: Access::Replace,
        method: Some(handler!(stored::import_apps)),
        tool: None,
    },
    Operation { name: "verify", access: Access::Read, method: Some(handler!(stored::verify)), tool: None },
];
