//! The table of operations. The toolbox, MCP, HTTP, `call`, both hosts and their types all follow it.

use super::operation::{Access, Handler, Operation, Tool, handler};
use super::{file_tools as files, store_tools as stored, text_tools as text};
use crate::input::{self, With};
use crate::{AnyEdit, Edit, LspTextEdit};

/// The handler of a store's method that takes its request by reference.
macro_rules! on_store {
    ($method:ident) => {
        handler!(|context, request| context.store()?.$method(&request))
    };
}

/// The same for a workspace's read.
macro_rules! on_workspace {
    ($method:ident) => {
        handler!(|context, request| context.workspace()?.$method(&request))
    };
}

/// The handler of a workspace's write of one operation.
macro_rules! on_file {
    ($method:ident) => {
        handler!(
            |context, With(request, options)| context.workspace()?.$method(request, &options),
            input::read_with::<AnyEdit, _, _>
        )
    };
}

/// An operation that programs have, and models are not offered.
const fn method(name: &'static str, access: Access, handler: Handler) -> Operation {
    Operation { name, access, method: Some(handler), tool: None }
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
            input::read_with::<Edit, _, _>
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
    method("read_window", Access::Text, handler!(text::read_window_in)),
    method("guard_edits", Access::Text, handler!(text::guard_edits_in)),
    method("edits_from_lsp", Access::Text, handler!(text::edits_from_lsp_in)),
    method("rebase_edits", Access::Text, handler!(text::rebase_edits_in, input::read_of::<AnyEdit, _>)),
    method("load_app", Access::Read, on_store!(load_app)),
    method("export_apps", Access::Read, handler!(stored::export_apps)),
    method("import_apps", Access::Replace, handler!(stored::import_apps)),
    method("verify", Access::Read, handler!(stored::verify)),
    method("read_file", Access::Read, on_workspace!(read_file)),
    method("list_files", Access::Read, on_workspace!(list_files)),
    method("search_files", Access::Read, on_workspace!(search_files)),
    method("edit_file", Access::Edit, on_file!(edit_file)),
    method("write_file", Access::Replace, on_file!(write_file)),
    method("move_file", Access::Replace, on_file!(move_file)),
    method("delete_file", Access::Replace, on_file!(delete_file)),
    method("add_cell", Access::Edit, on_file!(add_cell)),
    method("remove_cell", Access::Replace, on_file!(remove_cell)),
    method("apply", Access::Replace, handler!(files::apply, input::read_with::<AnyEdit, _, _>)),
    method("apply_lsp", Access::Replace, handler!(files::apply_lsp, input::read_with::<LspTextEdit, _, _>)),
    method("undo", Access::Replace, handler!(files::undo, input::read_with::<AnyEdit, _, _>)),
    method("history", Access::Read, on_workspace!(history)),
    method("diff_change", Access::Read, handler!(files::diff_change)),
];
