//! Anthropic's text editor and memory tools, in all their versions.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::guards::MEMORIES;
use super::request::{ToolStyle, WriteRequest};
use crate::fs::tree::FileKind;
use crate::input::{self, Mode, Value};
use crate::text::quote::quote_path;
use crate::tools::context::{Context, Output};
use crate::tools::reply::read::lines_of;
use crate::workspace::{EditFile, Operation, ReadFile, WriteFile, WriteOptions};
use crate::{AnyEdit, Error, Reason, Result, StringEdit};

/// Each command's fields besides `command`.
const COMMANDS: [(&str, &[&str]); 7] = [
    ("view", &["path", "view_range"]),
    ("create", &["path", "file_text"]),
    ("str_replace", &["path", "old_str", "new_str"]),
    ("insert", &["path", "insert_line", "insert_text", "new_str"]),
    ("undo_edit", &["path"]),
    ("delete", &["path"]),
    ("rename", &["old_path", "new_path"]),
];

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Command {
    View,
    Create,
    StrReplace,
    Insert,
    UndoEdit,
    Delete,
    Rename,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Call {
    command: Command,
    path: Option<String>,
    /// view: first and last line, from 1; -1 for the end.
    view_range: Option<Vec<i64>>,
    /// create: the whole text.
    file_text: Option<String>,
    /// str_replace: exact text that occurs once.
    old_str: Option<String>,
    /// str_replace: what replaces it.
    new_str: Option<String>,
    /// insert: the line to insert after; 0 for the top.
    insert_line: Option<usize>,
    /// insert: whole lines.
    insert_text: Option<String>,
    /// rename: from.
    old_path: Option<String>,
    /// rename: to.
    new_path: Option<String>,
    #[schemars(skip)]
    version: Option<String>,
}

/// The schema of [`Call`] with only these commands, and only their fields.
pub(crate) fn schema(generator: &mut schemars::SchemaGenerator, extra: &[&str]) -> schemars::Schema {
    let commands: Vec<_> = COMMANDS
        .iter()
        .enumerate()
        .filter(|(at, (name, _))| *at < 4 || extra.contains(name))
        .map(|(_, command)| command)
        .collect();
    let mut schema = Call::json_schema(generator);
    if let Some(fields) = schema.get_mut("properties").and_then(serde_json::Value::as_object_mut) {
        fields.retain(|field, _| {
            field == "command" || commands.iter().any(|(_, own)| own.contains(&field.as_str()))
        });
        fields["command"] = serde_json::json!({ "type": "string", "enum": commands.iter().map(|(name, _)| name).collect::<Vec<_>>() });
    }
    schema
}

/// Drops the fields of other commands, which some models fill in with anything.
pub(crate) fn read<T: DeserializeOwned>(sent: &Value<'_>, mode: Mode) -> Result<T> {
    let (command, mut arguments) =
        (sent.text_field("command"), sent.expand().unwrap_or_else(|| sent.clone()));
    if let (Value::Object(fields), Some((_, used))) =
        (&mut arguments, COMMANDS.iter().find(|(name, _)| Some(*name) == command.as_deref()))
    {
        let is_filled = |name: &str| sent.text_field(name).is_some_and(|text| !text.is_empty());
        let own = ["file_text", "insert_text", "new_str"]
            .into_iter()
            .filter(|name| used.contains(name))
            .collect::<Vec<_>>();
        let stray = ["file_text", "insert_text", "new_str"].into_iter().find(|name| is_filled(name));
        if let (Some(field), Some(stray)) =
            (own.first().filter(|_| !own.iter().any(|name| is_filled(name))), stray)
        {
            return Err(Error::invalid(format!(
                "This command takes its text as `{field}`, not as `{stray}`."
            )));
        }
        fields.retain(|(key, _)| {
            used.contains(&key.as_str()) || !COMMANDS.iter().any(|(_, others)| others.contains(&key.as_str()))
        });
    }
    input::read(&arguments, mode)
}

pub(crate) fn editor(context: &Context<'_>, call: Call) -> Result<Output> {
    if matches!(call.command, Command::Delete | Command::Rename) {
        return Err(Error::invalid("`command` must be \"view\", \"create\", \"str_replace\" or \"insert\"."));
    }
    run(context, call, ToolStyle::Editor)
}

pub(crate) fn memory(context: &Context<'_>, mut call: Call) -> Result<Output> {
    for path in [&mut call.path, &mut call.old_path, &mut call.new_path].into_iter().flatten() {
        let inside = path.trim_start_matches('/').trim_end_matches('/').to_owned();
        let is_within = |path: &str| {
            path.strip_prefix(MEMORIES)
                .is_some_and(|rest| rest.starts_with('/') || rest.is_empty() && call.command == Command::View)
        };
        if !is_within(&inside) || !is_within(&context.workspace()?.locate(&inside)?.0) {
            let message = format!(
                "{} is not inside /{MEMORIES}. Send a path that starts with /{MEMORIES}/.",
                quote_path(path)
            );
            return Err(Error::of_file(Reason::PathRefused, path, message));
        }
        *path = inside;
    }
    run(context, call, ToolStyle::Memory).map_err(|refusal| refusal.with_paths_under(MEMORIES))
}

fn required<T>(value: Option<T>, field: &str) -> Result<T> {
    value.ok_or_else(|| Error::invalid(format!("`{field}` is missing, and this command needs it.")))
}

fn run(context: &Context<'_>, call: Call, style: ToolStyle) -> Result<Output> {
    let path = if call.command == Command::Rename {
        required(call.old_path, "old_path")
    } else {
        required(call.path, "path")
    }?;
    let request = match call.command {
        Command::View => return view(context, path, &call.view_range.unwrap_or_default(), style),
        _ if context.config.is_read_only => {
            return Err(Error::invalid("These tools are read-only, so `command` must be \"view\"."));
        }
        Command::Create => {
            let (write, expected_sha256) = (
                WriteFile::new(path, required(call.file_text, "file_text")?),
                call.version.filter(|version| !version.is_empty()),
            );
            WriteRequest::Operation(Operation::Write(WriteFile { expected_sha256, ..write }))
        }
        Command::StrReplace => {
            let old = required(call.old_str, "old_str")?;
            let edit = AnyEdit::from(StringEdit::new(old, call.new_str.unwrap_or_default()));
            WriteRequest::Operation(Operation::Edit(EditFile::new(path, [edit])))
        }
        Command::Insert => {
            let lines = match (call.insert_text, call.new_str) {
                (Some(text), Some(other)) if text.is_empty() => other,
                (Some(text), Some(other)) if !other.is_empty() && other != text => {
                    return Err(Error::invalid(
                        "`insert_text` and `new_str` differ. Send only `insert_text`.",
                    ));
                }
                (text, other) => required(text.or(other), "insert_text")?,
            };
            WriteRequest::Insert { path, after: required(call.insert_line, "insert_line")?, lines }
        }
        Command::UndoEdit => WriteRequest::Undo { change: None, path: Some(path) },
        Command::Delete => WriteRequest::MoveOrDelete { path, to: None },
        Command::Rename => {
            WriteRequest::MoveOrDelete { path, to: Some(required(call.new_path, "new_path")?) }
        }
    };
    context.execute_write(request, style, WriteOptions::default())
}

fn view(context: &Context<'_>, sent: String, range: &[i64], style: ToolStyle) -> Result<Output> {
    let (path, node) = context.workspace()?.locate(&sent)?;
    if node == FileKind::Folder || style == ToolStyle::Memory && path == MEMORIES {
        return context.survey(&sent, node == FileKind::Folder, style);
    }
    let [start_line, end_line] = lines_of(range)?;
    context.show(ReadFile { start_line, end_line, ..ReadFile::new(sent) }, style)
}
