//! Every tool, one row each. The toolbox, MCP, HTTP, `call` and the hosts' types all follow these rows.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;

#[cfg(feature = "cli")]
use super::apps::open;
#[cfg(feature = "store")]
use super::apps::{self, data, symbols};
use super::context::{Context, Envelope, Output};
use super::files::{self, anthropic, apply_patch};
use super::reply::read::Shown;
use super::reply::write::Changed;
use super::schema::Describe;
use super::tool::Access::{self, Read, ReadOrWrite, Write};
use super::tool::{Handler, Needs, Offered, Tool};
use super::{accept, text};
use crate::input::{self, Mode};
#[cfg(feature = "store")]
use crate::store::{AddItem, DeleteItem, MoveItem, UpdateItem};
use crate::workspace::{FileList, FileMatches};
use crate::{AnyEdit, Result};

/// All tools, in the order in which a toolbox lists them.
pub(crate) fn tools() -> impl Iterator<Item = &'static Tool> {
    [TEXT_TOOLS, APP_TOOLS, DATA_TOOLS, FILE_TOOLS, PROVIDER_TOOLS].into_iter().flatten()
}

/// Whether the tool of this name may have to wait for a lock.
#[cfg(feature = "cli")]
pub(crate) fn writes(name: &str) -> bool {
    find(name).is_some_and(|tool| tool.access.writes())
}

pub(crate) fn find(name: &str) -> Option<&'static Tool> {
    tools().find(|tool| tool.name == name)
}

/// The handler of a `fn(&Context, Request) -> Result<T>`, whose result is the tool's data.
macro_rules! data {
    ($function:path) => {
        data!($function, input::read)
    };
    ($function:path, $read:path) => {
        Handler {
            request: |generator| schemas_of($function).0(generator),
            result: |generator| schemas_of($function).1(generator),
            run: |context, arguments, access| {
                $function(context, $read(arguments, Mode::Lenient)?).map(|result| as_data(result, access))
            },
        }
    };
}

/// The handler of a function that words its own reply, and whose data is a `$result`.
macro_rules! worded {
    ($function:path, $read:expr, $request:expr, $result:ty) => {
        Handler {
            request: $request,
            result: of::<$result>,
            run: |context, arguments, _| $function(context, $read(arguments, Mode::Lenient)?),
        }
    };
}

/// The same for a write to files. It also takes a write's options, which its definition does not list.
macro_rules! file_write {
    ($function:path, $request:expr) => {
        worded!($function, input::read_with::<AnyEdit, _, _>, $request, Changed)
    };
}

/// The same for one of Anthropic's tools, with the commands that it has beyond the usual four.
macro_rules! of_anthropic {
    ($function:path, $commands:expr) => {
        worded!($function, anthropic::read, |generator| anthropic::schema(generator, $commands), AnyObject)
    };
}

static TEXT_TOOLS: &[Tool] = &[
    text_tool(
        "apply_guarded_text_edits",
        "Apply edits to the given text, all or none, and return the new text. Offsets address the original \
            text. Never count characters: take start and end from find_text's offset and end. If refused, resend with \
            each problem's suggestion.",
        data!(text::apply_guarded_text_edits, input::read_guarded),
    ),
    text_tool(
        "find_text",
        "Find a string or pattern in the given text. Each match has the exact offsets for an edit.",
        data!(text::find_text),
    ),
    text_tool(
        "convert_offsets",
        "Convert offsets into the given text from one unit to another.",
        data!(text::convert_offsets),
    ),
];

#[cfg(not(feature = "store"))]
static APP_TOOLS: &[Tool] = &[];
#[cfg(feature = "store")]
static APP_TOOLS: &[Tool] = &[
    app_tool("list_apps", "List the stored apps with their versions.", Read, data!(apps::list_apps)),
    app_tool(
        "get_app",
        "Read an app's source, or a window of it by offsets, lines, node or symbol. Gives its version, and the \
            window's offset, returned and hash: echo those to edit_app to replace the window. A long text comes in \
            parts, with truncated set.",
        Read,
        data!(apps::get_app, input::read_with::<crate::Edit, _, _>),
    ),
    app_tool(
        "search_app",
        "Find text in an app. Echo a match's offset, length and hash to edit_app to replace it.",
        Read,
        data!(apps::search_app),
    ),
    app_tool(
        "save_app",
        "Create an app, or replace whole slots of one; slots left out are kept. To change part of an app, \
            use edit_app.",
        Write,
        data!(apps::save_app),
    ),
    Tool {
        also_required: &["expected_version", "command_id"],
        unlisted: &["line_endings"],
        ..app_tool(
            "edit_app",
            "Change an app by exact edits, all or none. Read it first. A STRING edit replaces old_string, \
            copied exactly. A RANGE edit replaces a window or match: echo its offset, returned (as length) and hash (as \
            expect_hash); never count characters. If refused, nothing changed: resend with each problem's suggestion in \
            its edit's place.",
            Write,
            Handler {
                request: symbols::edit_schema,
                result: of::<apps::EditReceipt>,
                run: |context, arguments, access| {
                    let request = symbols::read_edit(context.store()?, context.config.unit, arguments)?;
                    apps::edit_app(context, request).map(|receipt| as_data(receipt, access))
                },
            },
        )
    },
    app_tool("app_history", "List an app's versions, newest first.", Read, data!(apps::app_history)),
    app_tool(
        "diff_app",
        "Show how an app changed between two versions, as a unified diff.",
        Read,
        data!(apps::diff_app),
    ),
    Tool {
        also_required: &["expected_version"],
        ..app_tool(
            "restore_app",
            "Bring back an earlier version as a new one, also after a delete.",
            Write,
            data!(apps::restore_app),
        )
    },
    Tool {
        also_required: &["expected_version"],
        ..app_tool(
            "delete_app",
            "Delete an app. Its history stays, so restore_app can bring it back.",
            Write,
            data!(apps::delete_app),
        )
    },
    Tool {
        offered: Offered::OnlyIfNamed,
        ..app_tool(
            "undo_app",
            "Take back what one version of an app changed, and keep later changes.",
            Write,
            data!(apps::undo_app),
        )
    },
    #[cfg(feature = "cli")]
    Tool {
        needs: Needs::Viewer,
        ..app_tool(
            "open_app",
            "Show an app to the person, running. It follows later edits and data writes. It has no network, so keep scripts \
            and styles inline. It keeps data through window.oma: onChange(state => ...) gives state.items, each {id, group, \
            position, fields}; write with addItem({fields, group}), updateItem(id, fields), moveItem(id, group) and deleteItem(id).",
            Read,
            worded!(open::open_app, input::read, of::<open::OpenApp>, open::OpenedApp),
        )
    },
];

#[cfg(not(feature = "store"))]
static DATA_TOOLS: &[Tool] = &[];
#[cfg(feature = "store")]
static DATA_TOOLS: &[Tool] = &[
    data_tool(
        "app_errors",
        "List the uncaught errors of a running app, with their lines in its ui.",
        Read,
        data!(apps::app_errors),
    ),
    data_tool(
        "data_collections",
        "List the collections in which apps keep their items.",
        Read,
        data!(data::collections),
    ),
    data_tool(
        "data_list",
        "List a collection's items. If next_cursor is set, there are more.",
        Read,
        data!(data::list),
    ),
    data_tool(
        "data_changes",
        "See what changed in a collection, and who did it. The person's changes in an app have the actor human.",
        Read,
        data!(data::changes),
    ),
    data_tool("data_version", "Get the seq of the last write to any collection.", Read, data!(data::version)),
    data_tool(
        "data_add_item",
        "Add an item to a collection. An open app shows it.",
        Write,
        data!(data::write_one::<AddItem>),
    ),
    data_tool(
        "data_update_item",
        "Set some fields of an item, and keep the others.",
        Write,
        data!(data::write_one::<UpdateItem>),
    ),
    data_tool(
        "data_move_item",
        "Give an item another group or position.",
        Write,
        data!(data::write_one::<MoveItem>),
    ),
    data_tool("data_delete_item", "Delete an item.", Write, data!(data::write_one::<DeleteItem>)),
    data_tool("data_batch", "Make several writes to items, all or none.", Write, data!(data::batch)),
];

static FILE_TOOLS: &[Tool] = &[
    file_tool(
        "read_file",
        "Read a file. Line numbers are not part of it.",
        Read,
        worded!(files::read_file, input::read, of::<files::ReadFile>, Shown),
    ),
    file_tool(
        "list_files",
        "List files from the root.",
        Read,
        worded!(files::list_files, input::read, of::<files::ListFiles>, FileList),
    ),
    file_tool(
        "search_files",
        "Like grep.",
        Read,
        worded!(
            files::search_files,
            input::read,
            |generator| requiring::<files::SearchFiles>(generator, "query"),
            FileMatches
        ),
    ),
    file_tool(
        "edit_file",
        "Make all edits or none. Copy old_string exactly, to match once; or name a symbol or lines you read.",
        Write,
        worded!(
            files::edit::edit_file,
            files::edit::read,
            |generator| requiring::<files::edit::EditFile>(generator, "edits"),
            Changed
        ),
    ),
    file_tool(
        "write_file",
        "Create a file, or replace one you read.",
        Write,
        file_write!(files::write_file, of::<files::WriteFile>),
    ),
    file_tool(
        "move_file",
        "Move a file or folder.",
        Write,
        file_write!(files::move_file, of::<files::MoveFile>),
    ),
    file_tool(
        "move_lines",
        "Move a symbol or lines, by default to the end.",
        Write,
        file_write!(files::move_lines, of::<files::MoveLines>),
    ),
    file_tool(
        "replace_in_files",
        "Replace all matches. Without expected_count it only counts.",
        Write,
        file_write!(files::replace_in_files, of::<files::ReplaceInFiles>),
    ),
    file_tool(
        "delete_file",
        "Delete a file.",
        Write,
        file_write!(files::delete_file, of::<files::DeleteFile>),
    ),
    file_tool(
        "undo_change",
        "Undo a change, by default your last.",
        Write,
        file_write!(files::undo_change, of::<files::UndoChange>),
    ),
    Tool {
        needs: Needs::StoreOrWorkspace,
        offered: Offered::WithWorkspace,
        ..file_tool(
            "accept_suggestion",
            "Apply a refusal's correction.",
            Write,
            worded!(accept::accept_suggestion, input::read, of::<accept::AcceptSuggestion>, AnyObject),
        )
    },
];

/// They do what the file tools do, with the names and arguments that a provider's models were trained on.
static PROVIDER_TOOLS: &[Tool] = &[
    provider_tool(
        "apply_patch",
        "Change files by a patch, all or none. Format:\n*** Begin Patch\n*** Update File: path\n@@ first line of \
            its function\n kept line\n-removed\n+added\n*** Add File: path\n+line\n*** Delete File: path\n*** End Patch\nGive three kept lines \
            around each change. A unified diff works too.",
        Write,
        file_write!(apply_patch::apply_patch, |generator| requiring::<apply_patch::Call>(generator, "patch")),
    ),
    provider_tool("str_replace_based_edit_tool", EDITOR, ReadOrWrite, of_anthropic!(anthropic::editor, &[])),
    provider_tool(
        "str_replace_editor",
        EDITOR,
        ReadOrWrite,
        of_anthropic!(anthropic::editor, &["undo_edit"]),
    ),
    provider_tool(
        "memory",
        "Keep notes between conversations, in files under /memories. View /memories first.",
        ReadOrWrite,
        of_anthropic!(anthropic::memory, &["delete", "rename"]),
    ),
];

const EDITOR: &str = "View, create and edit text files. view shows a file with line numbers, which are not part of it, or \
    lists a folder. str_replace replaces old_str, which must occur exactly once. create replaces a file only if you have viewed it.";

const fn file_tool(name: &'static str, description: &'static str, access: Access, handler: Handler) -> Tool {
    let (needs, offered) = (Needs::Workspace, Offered::Always);
    Tool {
        name,
        description,
        access,
        needs,
        offered,
        replies_in_text: true,
        also_required: &[],
        unlisted: &[],
        handler,
    }
}

const fn provider_tool(
    name: &'static str,
    description: &'static str,
    access: Access,
    handler: Handler,
) -> Tool {
    Tool { offered: Offered::OnlyIfNamed, ..file_tool(name, description, access, handler) }
}

#[cfg(feature = "store")]
const fn app_tool(name: &'static str, description: &'static str, access: Access, handler: Handler) -> Tool {
    Tool { needs: Needs::Store, replies_in_text: false, ..file_tool(name, description, access, handler) }
}

#[cfg(feature = "store")]
const fn data_tool(name: &'static str, description: &'static str, access: Access, handler: Handler) -> Tool {
    let also_required: &[_] = if matches!(access, Write) { &["command_id"] } else { &[] };
    Tool { offered: Offered::WithData, also_required, ..app_tool(name, description, access, handler) }
}

const fn text_tool(name: &'static str, description: &'static str, handler: Handler) -> Tool {
    let (needs, offered) = (Needs::Nothing, Offered::WithoutWorkspace);
    Tool { needs, offered, replies_in_text: false, ..file_tool(name, description, Access::Text, handler) }
}

type AnyObject = serde_json::Map<String, serde_json::Value>;

fn as_data(result: impl Serialize, access: Access) -> Output {
    let envelope = match access {
        Access::Text => Envelope::of_text,
        Read => Envelope::of_read,
        Write | ReadOrWrite => Envelope::of_write,
    };
    Output::new(envelope(result), None)
}

fn schemas_of<R: JsonSchema, T: JsonSchema>(_: fn(&Context<'_>, R) -> Result<T>) -> (Describe, Describe) {
    (of::<R>, of::<T>)
}

pub(crate) fn of<T: JsonSchema>(generator: &mut SchemaGenerator) -> Schema {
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
