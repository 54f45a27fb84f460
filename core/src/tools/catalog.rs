//! The table of operations. The toolbox, MCP, HTTP, `call`, both hosts and their types all follow it.

use schemars::{JsonSchema, Schema, SchemaGenerator};

use super::files::{anthropic as editor, apply_patch, methods};
use super::handler::{Access, Handler, Operation, Tool, Toolset, handler};
use super::reply::read::Shown;
use super::reply::write::Changed;
use super::{apps as stored, files, text};
use crate::input::{self, Mode, With};
use crate::store::LoadApp;
use crate::workspace::{FileList, FileMatches};
use crate::{AnyEdit, LspTextEdit};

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

/// A tool that gives its own [`Output`](super::handler::Output), whose data is a `$result`.
macro_rules! speaking {
    ($toolset:ident, $description:expr, $request:expr, $read:expr, $function:path, $result:ty) => {
        Some(Tool {
            toolset: Toolset::$toolset,
            description: $description,
            also_required: &[],
            handler: Handler {
                request: $request,
                result: |generator| generator.subschema_for::<$result>(),
                run: |context, arguments, _| $function(context, $read(arguments, Mode::Lenient)?),
            },
        })
    };
}

/// One of our own that reads files.
macro_rules! reading {
    ($description:expr, $request:ty, $function:path, $result:ty) => {
        speaking!(
            Files,
            $description,
            |generator| generator.subschema_for::<$request>(),
            input::read,
            $function,
            $result
        )
    };
}

/// One that writes them. It takes a write's options too, which a model is not told of.
macro_rules! writing {
    ($toolset:ident, $description:expr, $request:expr, $function:path) => {
        speaking!($toolset, $description, $request, input::read_with::<AnyEdit, _, _>, $function, Changed)
    };
}

/// One of Anthropic's, with the commands that it has beyond the usual four.
macro_rules! of_anthropic {
    ($name:expr, $description:expr, $commands:expr, $function:path) => {
        Operation {
            name: $name,
            access: Access::Write,
            method: None,
            tool: speaking!(Provider, $description, |generator| editor::schema(generator, $commands), editor::read, $function, serde_json::Map<String, serde_json::Value>),
        }
    };
}

fn of<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
    generator.subschema_for::<T>()
}

/// The same schema, with a field that the type leaves optional only to take it in another form too.
fn requiring<T: JsonSchema>(generator: &mut SchemaGenerator, field: &str) -> Schema {
    let mut schema = T::json_schema(generator);
    let mut required =
        schema.remove("required").and_then(|names| names.as_array().cloned()).unwrap_or_default();
    required.push(field.into());
    schema.insert("required".to_owned(), required.into());
    schema
}

const EDITOR: &str = "View, create and edit text files. view shows a file with line numbers, which are not part of it, or \
    lists a folder. str_replace replaces old_str, which must stand exactly once. create replaces a file only if you have viewed it.";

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
            toolset: Toolset::Text,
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
            toolset: Toolset::Text,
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
            toolset: Toolset::Text,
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
            toolset: Toolset::Apps,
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
            toolset: Toolset::Apps,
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
            toolset: Toolset::Apps,
            description: "Find text in an app. Echo a match's offset, length and hash to edit_app to replace it.",
            also_required: &[],
            handler: handler!(stored::search_app),
        }),
    },
    Operation {
        name: "save_app",
        access: Access::Write,
        method: Some(on_store!(save_app)),
        tool: Some(Tool {
            toolset: Toolset::Apps,
            description: "Create an app, or replace whole slots of one; slots left out are kept. To change part of an app, \
                use edit_app.",
            also_required: &[],
            handler: handler!(stored::save_app),
        }),
    },
    Operation {
        name: "edit_app",
        access: Access::Write,
        method: Some(on_store!(edit_app)),
        tool: Some(Tool {
            toolset: Toolset::Apps,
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
            toolset: Toolset::Apps,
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
            toolset: Toolset::Apps,
            description: "Show how an app changed between two versions, as a unified diff.",
            also_required: &[],
            handler: handler!(stored::diff_app),
        }),
    },
    Operation {
        name: "restore_app",
        access: Access::Write,
        method: Some(on_store!(restore_app)),
        tool: Some(Tool {
            toolset: Toolset::Apps,
            description: "Bring back an earlier version as a new one, also after a delete.",
            also_required: &["expected_version"],
            handler: handler!(stored::restore_app),
        }),
    },
    Operation {
        name: "delete_app",
        access: Access::Write,
        method: Some(on_store!(delete_app)),
        tool: Some(Tool {
            toolset: Toolset::Apps,
            description: "Delete an app. Its history stays, so restore_app can bring it back.",
            also_required: &["expected_version"],
            handler: handler!(stored::delete_app),
        }),
    },
    Operation {
        name: "undo_app",
        access: Access::Write,
        method: Some(on_store!(undo_app)),
        tool: Some(Tool {
            toolset: Toolset::AppExtras,
            description: "Take back what one version of an app changed, and keep later changes.",
            also_required: &[],
            handler: handler!(stored::undo_app),
        }),
    },
    Operation {
        name: "open_app",
        access: Access::Read,
        method: None,
        tool: speaking!(
            Shown,
            "Show an app to the person, running. Open it again after you change it. It has no network, so keep scripts \
                and styles inline.",
            of::<LoadApp>,
            input::read,
            stored::open_app,
            stored::OpenedApp<'_>
        ),
    },
    method("read_window", Access::Text, handler!(text::read_window_in)),
    method("guard_edits", Access::Text, handler!(text::guard_edits_in)),
    method("edits_from_lsp", Access::Text, handler!(text::edits_from_lsp_in)),
    method("rebase_edits", Access::Text, handler!(text::rebase_edits_in, input::read_of::<AnyEdit, _>)),
    #[cfg(not(target_family = "wasm"))]
    method("load_app", Access::Read, on_store!(load_app)),
    #[cfg(not(target_family = "wasm"))]
    method("export_apps", Access::Read, handler!(super::apps::methods::export_apps)),
    #[cfg(not(target_family = "wasm"))]
    method("import_apps", Access::Write, handler!(super::apps::methods::import_apps)),
    #[cfg(not(target_family = "wasm"))]
    method("prune_history", Access::Write, on_store!(prune_history)),
    #[cfg(not(target_family = "wasm"))]
    method("purge_app", Access::Write, on_store!(purge_app)),
    #[cfg(not(target_family = "wasm"))]
    method("backup", Access::Read, handler!(super::apps::methods::backup)),
    #[cfg(not(target_family = "wasm"))]
    method("verify", Access::Read, handler!(super::apps::methods::verify)),
    Operation {
        name: "read_file",
        access: Access::Read,
        method: Some(on_workspace!(read_file)),
        tool: reading!(
            "Read a text file. The number and tab before each line are not part of it.",
            files::ReadFile,
            files::read_file,
            Shown
        ),
    },
    Operation {
        name: "list_files",
        access: Access::Read,
        method: Some(on_workspace!(list_files)),
        tool: reading!(
            "List files, but not ignored ones. Paths are from the root.",
            files::ListFiles,
            files::list_files,
            FileList
        ),
    },
    Operation {
        name: "search_files",
        access: Access::Read,
        method: Some(on_workspace!(search_files)),
        tool: speaking!(
            Files,
            "Find text in files, as grep does.",
            |generator| requiring::<files::SearchFiles>(generator, "query"),
            input::read,
            files::search_files,
            FileMatches
        ),
    },
    Operation {
        name: "edit_file",
        access: Access::Write,
        method: Some(on_file!(edit_file)),
        tool: speaking!(
            Files,
            "Replace text in a file: all edits in order, or none. Copy each old_string exactly, with enough around it to match once.",
            |generator| requiring::<files::EditFile>(generator, "edits"),
            files::read_edit,
            files::edit_file,
            Changed
        ),
    },
    Operation {
        name: "write_file",
        access: Access::Write,
        method: Some(on_file!(write_file)),
        tool: writing!(
            Files,
            "Create a file, or replace one that you have read.",
            of::<files::WriteFile>,
            files::write_file
        ),
    },
    Operation {
        name: "move_file",
        access: Access::Write,
        method: Some(on_file!(move_file)),
        tool: writing!(Files, "Move or rename a file or folder.", of::<files::MoveFile>, files::move_file),
    },
    Operation {
        name: "delete_file",
        access: Access::Write,
        method: Some(on_file!(delete_file)),
        tool: writing!(Files, "Delete a file.", of::<files::DeleteFile>, files::delete_file),
    },
    Operation {
        name: "undo_change",
        access: Access::Write,
        method: None,
        tool: writing!(
            Files,
            "Take a change back, and keep later ones.",
            of::<files::UndoChange>,
            files::undo_change
        ),
    },
    Operation {
        name: "accept_suggestion",
        access: Access::Write,
        method: None,
        tool: speaking!(Suggestions, "Apply a refused edit as its refusal corrected it.", of::<files::AcceptSuggestion>, input::read, files::accept_suggestion, serde_json::Map<String, serde_json::Value>),
    },
    Operation {
        name: "apply_patch",
        access: Access::Write,
        method: Some(handler!(
            |context, With(request, options)| context.workspace()?.apply_patch(&request, &options),
            input::read_with::<AnyEdit, _, _>
        )),
        tool: writing!(
            Provider,
            "Change files by a patch, all or none. Format:\n*** Begin Patch\n*** Update File: path\n@@ first line of \
                its function\n kept line\n-removed\n+added\n*** Add File: path\n+line\n*** Delete File: path\n*** End Patch\nGive three kept lines \
                around each change. A unified diff works too.",
            |generator| requiring::<apply_patch::Call>(generator, "patch"),
            apply_patch::apply_patch
        ),
    },
    of_anthropic!("str_replace_based_edit_tool", EDITOR, &[], editor::editor),
    of_anthropic!("str_replace_editor", EDITOR, &["undo_edit"], editor::editor),
    of_anthropic!(
        "memory",
        "Keep notes between conversations, in files under /memories. View /memories first.",
        &["delete", "rename"],
        editor::memory
    ),
    method("parse_patch", Access::Text, handler!(text::parse_patch_in)),
    method("add_cell", Access::Write, on_file!(add_cell)),
    method("remove_cell", Access::Write, on_file!(remove_cell)),
    method("apply", Access::Write, handler!(methods::apply, input::read_with::<AnyEdit, _, _>)),
    method("apply_lsp", Access::Write, handler!(methods::apply_lsp, input::read_with::<LspTextEdit, _, _>)),
    method("undo", Access::Write, handler!(methods::undo, input::read_with::<AnyEdit, _, _>)),
    method("history", Access::Read, on_workspace!(history)),
    method("purge_history", Access::Write, handler!(methods::purge_history)),
    method("diff_change", Access::Read, handler!(methods::diff_change)),
];

/// Whether adapters and MCP show a model the reply of the tool of this name, and not its data.
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) fn speaks_text(name: &str) -> bool {
    find(name).and_then(|operation| operation.tool.as_ref()).is_some_and(|tool| tool.toolset.speaks_text())
}

/// Whether the tool or the method of this name may have to wait for a lock.
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) fn writes(name: &str) -> bool {
    find(name).is_some_and(|operation| operation.access.writes())
}
