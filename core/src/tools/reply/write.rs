//! The reply to a file write, worded as that tool's replies usually are.

use schemars::JsonSchema;
use serde::Serialize;

use super::numbered::{self, Snippet};
use crate::change::abridge::abridge;
use crate::tools::context::Output;
use crate::tools::files::guards::version;
use crate::tools::files::request::{ToolStyle, WriteCall, WriteRequest};
use crate::workspace::{ChangeReceipt, ChangedFile, ChangedText, FileAction, Operation, Written};

const DIFF_BYTES: usize = 30_000;
const MOST_FILES: usize = 100;
const MOST_WARNINGS: usize = 10;
/// Bytes of changed lines, after which those of no further file are shown.
const SHOWN_BYTES: usize = 4000;

/// A receipt as `call` gives it.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Changed {
    #[serde(flatten)]
    receipt: ChangeReceipt,
    /// How many places edits changed.
    replaced: usize,
    /// Whether `diff` or `files` is cut. `diff_change` has it all.
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<bool>,
}

pub(crate) fn written(
    call: &WriteCall,
    Written { mut receipt, texts, spans }: Written,
    is_shared: bool,
) -> Output {
    let mut text = match (receipt.dry_run, receipt.replayed) {
        (true, _) => "Dry run: nothing was written. The result would be:\n".to_owned(),
        _ => String::new(),
    };
    text += &headline(call, &receipt);
    if call.request.replaces_all() {
        text += &(replaced(spans) + "\n");
    }
    for (path, Snippet { text: lines, .. }) in
        snippets(call, &texts).into_iter().filter(|_| !receipt.replayed)
    {
        text += &match call.style {
            ToolStyle::Editor | ToolStyle::Memory => format!("Here's a snippet with line numbers:\n{lines}"),
            ToolStyle::Native if receipt.files.len() == 1 => lines,
            _ => format!("\n{path}:\n{lines}"),
        };
    }
    // It has sent all of the text, so it need not read that to replace it again.
    if is_shared && !receipt.dry_run && matches!(call.request, WriteRequest::Operation(Operation::Write(_))) {
        text.extend(
            receipt
                .files
                .iter()
                .filter_map(|file| Some(format!("[version {}]\n", version(file.sha256.as_deref()?)))),
        );
    }
    text.extend(receipt.warnings.iter().take(MOST_WARNINGS).map(|warning| format!("Note: {warning}\n")));
    if receipt.replayed {
        text += &format!(
            "Note: this same call was made before, as change {}, and was not made again.\n",
            receipt.change
        );
    }
    let truncated = (receipt.diff.len() > DIFF_BYTES || receipt.files.len() > MOST_FILES).then_some(true);
    receipt.diff = abridge(&receipt.diff, DIFF_BYTES);
    receipt.files.truncate(MOST_FILES);
    receipt.warnings.truncate(MOST_FILES);
    Output::new(Changed { receipt, replaced: spans, truncated }, Some(text))
}

/// The lines that a write's reply shows of each file.
pub(crate) fn snippets<'a>(call: &WriteCall, texts: &'a [ChangedText]) -> Vec<(&'a str, Snippet)> {
    let width = if matches!(call.style, ToolStyle::Editor | ToolStyle::Memory) { 6 } else { 0 };
    let most = match &call.request {
        // The model knows what a literal text becomes. Of a pattern, it gets a sample.
        WriteRequest::Replace(request) => usize::from(request.regex),
        _ => texts.len(),
    };
    let snippet = |ChangedText { path, new, spans, .. }: &'a ChangedText| {
        // Moved lines are not read back, only their two ends.
        let ends = || spans.iter().flat_map(|span| [span.start..span.start, span.end..span.end]).collect();
        let spans: Vec<_> = if call.request.moves_lines() { ends() } else { spans.clone() };
        (&**path, numbered::around(new, &spans, width))
    };
    let mut bytes = 0;
    let fits = |(_, snippet): &(_, Snippet)| {
        bytes += snippet.text.len();
        bytes - snippet.text.len() < SHOWN_BYTES
    };
    texts.iter().filter(|text| !text.new.is_empty()).take(most).map(snippet).take_while(fits).collect()
}

pub(crate) fn replaced(places: usize) -> String {
    format!("Replaced {places} place{}.", if places == 1 { "" } else { "s" })
}

fn headline(call: &WriteCall, receipt: &ChangeReceipt) -> String {
    let shown =
        |path: &str| if call.style == ToolStyle::Memory { format!("/{path}") } else { path.to_owned() };
    let listed = |line: &dyn Fn(&ChangedFile) -> String| {
        let more = receipt
            .files
            .len()
            .checked_sub(MOST_FILES + 1)
            .map(|more| format!("[and {} more files]\n", more + 1));
        receipt.files.iter().take(MOST_FILES).map(line).chain(more).collect::<String>()
    };
    let plain = |file: &ChangedFile| match (file.action, &file.moved_from) {
        (_, Some(from)) => format!("Moved {from} to {}\n", file.path),
        (FileAction::Created, _) => format!("Created {}\n", file.path),
        (FileAction::Deleted, _) => format!("Deleted {}\n", file.path),
        _ => format!("Edited {}\n", file.path),
    };
    let lettered = |file: &ChangedFile| match file.action {
        FileAction::Created => format!("A {}\n", file.path),
        FileAction::Deleted => format!("D {}\n", file.path),
        _ => format!("M {}\n", file.path),
    };
    match (call.style, &call.request) {
        (ToolStyle::Patch, _) => format!("Success. Updated the following files:\n{}", listed(&lettered)),
        (ToolStyle::Native, _) => format!("Change {}: {}", receipt.change, listed(&plain)),
        (_, WriteRequest::Operation(Operation::Write(request))) => {
            format!("File created successfully at: {}\n", shown(&request.path))
        }
        (_, WriteRequest::MoveOrDelete { path, to: None }) => {
            format!("Successfully deleted {}\n", shown(path))
        }
        (_, WriteRequest::MoveOrDelete { path, to: Some(to) }) => {
            format!("Successfully renamed {} to {}\n", shown(path), shown(to))
        }
        (_, WriteRequest::Undo { path, .. }) => format!(
            "Last edit to {} undone successfully.\n{}",
            path.as_deref().unwrap_or_default(),
            listed(&plain)
        ),
        (
            _,
            WriteRequest::Insert { path, .. }
            | WriteRequest::Operation(Operation::Edit(crate::workspace::EditFile { path, .. })),
        ) => {
            format!("The file {} has been edited.\n", shown(path))
        }
        _ => listed(&plain),
    }
}
