//! `guarded-edits apply`.

use std::io::ErrorKind;
use std::path::Path;

use super::arguments::Apply;
use super::outcome::{Outcome, Stop};
use super::terminal;
use crate::fs::{self, LockedFile, io_error, named};
use crate::input::Mode::Lenient;
use crate::input::{self, Edits, Value};
use crate::json::to_json;
use crate::text::hash::sha256;
use crate::tools::context::Envelope;
use crate::workspace::{Syntax, Workspace, WorkspaceOptions, WriteFile, WriteOptions};
use crate::{
    DiffOptions, Edit, EditOptions, EditResult, Error, LineEndings, Reason, Result, TextEdit,
    apply_guarded_text_edits, edit_text, limits,
};

/// How often a hard-linked file is read again when another writer came in between.
const MOST_TRIES: usize = 200;

pub(super) fn run(arguments: &Apply) -> Outcome {
    match apply(arguments) {
        Err(Stop::Refused(error)) if arguments.json => {
            terminal::print(&(to_json(&error) + "\n"))?;
            Err(Stop::Reported)
        }
        outcome => outcome,
    }
}

fn apply(arguments: &Apply) -> Outcome {
    if arguments.edits.to_string_lossy().starts_with(['[', '{']) && !arguments.edits.exists() {
        let advice = "EDITS names a file. Put the JSON in one, or give `-` and send it on standard input.";
        return Err(Error::invalid(advice).into());
    }
    if arguments.write {
        return Ok(write(&arguments.file, &read_input(&arguments.edits)?, MOST_TRIES)?);
    }
    let text = fs::read_text(&arguments.file, limits::TEXT_BYTES)?;
    let result = edit(&text, &read_input(&arguments.edits)?)?;
    if arguments.diff {
        terminal::print_diff(
            &result.diff(&DiffOptions { path: diff_path(&arguments.file), ..DiffOptions::default() }),
        )?;
    } else if arguments.json {
        terminal::print(&(to_json(&Envelope::of_text(&result)) + "\n"))?;
    } else {
        terminal::print(result.text())?;
    }
    Ok(())
}

/// Reads, edits and replaces the file under one lock, so that no other writer's edit is lost.
fn write(path: &Path, json: &str, tries: usize) -> Result<()> {
    // This recovers an in-place write that was interrupted.
    std::fs::canonicalize(path).ok().map(|target| folder_of(&target)).transpose()?;
    let file = LockedFile::open(path).map_err(|error| match error.kind() {
        ErrorKind::FileTooLarge => limits::too_large(&named(path), limits::FILE_BYTES),
        _ => io_error("write", path, &error),
    })?;
    let read = file.read.as_ref().ok_or_else(|| io_error("read", path, &ErrorKind::NotFound.into()))?;
    let text = fs::decode(read.bytes.to_vec(), &named(path))?;
    let edited = edit(&text, json)?.into_text();
    if edited == text {
        return Ok(());
    } else if read.is_hard_linked() {
        let sha256 = sha256(&read.bytes);
        drop(file);
        return match write_in_place(path, edited, sha256) {
            Err(error) if error.reason() == Reason::FileChanged && tries > 0 => write(path, json, tries - 1),
            outcome => outcome,
        };
    }
    file.write(edited.into_bytes()).map_err(|error| io_error("write", path, &error))
}

/// A file with other hard links cannot be replaced by a rename, so only a journal makes its change whole or absent.
fn write_in_place(path: &Path, text: String, sha256: String) -> Result<()> {
    let target = std::fs::canonicalize(path).map_err(|error| io_error("write", path, &error))?;
    let request =
        WriteFile { expected_sha256: Some(sha256), ..WriteFile::new(target.to_string_lossy(), text) };
    folder_of(&target)?.write_file(request, &WriteOptions::default()).map(drop)
}

fn folder_of(file: &Path) -> Result<Workspace> {
    let options = WorkspaceOptions {
        allow_outside_links: true,
        line_endings: LineEndings::Exact,
        syntax: Syntax::Off,
        timeout: std::time::Duration::from_secs(60),
        ..WorkspaceOptions::default()
    };
    Workspace::open(file.parent().unwrap_or(file), &options)
}

fn edit<'a>(text: &'a str, json: &str) -> Result<EditResult<'a>> {
    let sent = Value::from_json(json, "The edits file")?;
    let edits = input::as_edits_object(&sent)?;
    if is_guarded(&edits, 0) {
        apply_guarded_text_edits(
            text,
            &input::read_guarded::<Edits<TextEdit>>(&edits, Lenient)?.edits,
            &Default::default(),
        )
    } else {
        let options = EditOptions { line_endings: LineEndings::Document, ..EditOptions::default() };
        edit_text(text, &input::read::<Edits<Edit>>(&edits, Lenient)?.edits, &options)
    }
}

/// Whether the first edit has a field that only guarded edits have.
fn is_guarded(value: &Value<'_>, depth: usize) -> bool {
    match value.expand().as_ref().unwrap_or(value) {
        _ if depth > 2 => false,
        Value::List(items) => items.first().is_some_and(|first| is_guarded(first, depth + 1)),
        Value::Object(fields) => fields.iter().any(|(key, value)| match key.as_str() {
            "edits" => is_guarded(value, depth + 1),
            key => matches!(key, "start" | "end" | "expected" | "replacement"),
        }),
        _ => false,
    }
}

/// The path relative to here, if it can be.
fn diff_path(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).to_string_lossy().into_owned()
}

/// Reads JSON or a patch from a file or `-`, in UTF-8 or in the UTF-16 that PowerShell and Notepad save.
pub(super) fn read_input(path: &Path) -> Result<String> {
    let (bytes, name) = match path == Path::new("-") {
        true => (
            fs::read_bounded(std::io::stdin(), "Standard input", limits::TEXT_BYTES)?,
            "Standard input".to_owned(),
        ),
        false => (fs::read_bytes(path, limits::TEXT_BYTES)?, named(path)),
    };
    // Either starts with an ASCII character, so a zero byte there gives UTF-16 away without a BOM.
    let encoding = match bytes[..] {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, ..] => {
            return Err(Error::invalid(format!("{name} is UTF-32 or binary. Save it as UTF-8.")));
        }
        [0xFF, 0xFE, ..] | [_, 0, ..] => encoding_rs::UTF_16LE,
        [0xFE, 0xFF, ..] | [0, _, ..] => encoding_rs::UTF_16BE,
        _ => return fs::decode(bytes, &name),
    };
    encoding.decode_without_bom_handling_and_without_replacement(&bytes).map(Into::into).ok_or_else(|| {
        Error::invalid(format!("{name} starts as UTF-16 but is cut or damaged. Save it again as UTF-8."))
    })
}
