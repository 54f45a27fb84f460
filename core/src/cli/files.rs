//! The commands for the files under a root.

use std::path::{Path, PathBuf};

use super::apply::read_input;
use super::arguments::Root;
use super::outcome::{Outcome, Stop};
use super::terminal;
use crate::Result;
use crate::json::name_of;
use crate::text::quote::{cut, visible_json};
use crate::workspace::{
    ApplyPatch, ChangeReceipt, ChangedFile, ListChanges, Workspace, WorkspaceOptions, WriteOptions,
};

impl Root {
    /// The root that was named, or else the current folder.
    fn open(&self) -> Result<Workspace> {
        self.open_with(WorkspaceOptions::default())
    }

    pub(super) fn open_with(&self, options: WorkspaceOptions) -> Result<Workspace> {
        let (deny, encodings, state_dir) = (self.deny.clone(), self.encoding.clone(), self.state_dir.clone());
        // `xargs -P` may start many at once, and a command has no `timeout`.
        let timeout = std::time::Duration::from_secs(60);
        Workspace::open(
            self.root.as_deref().unwrap_or(Path::new(".")),
            &WorkspaceOptions {
                deny,
                encodings,
                state_dir,
                timeout,
                syntax: self.syntax,
                allow_outside_links: self.allow_outside_links,
                ..options
            },
        )
    }
}

fn described(file: &ChangedFile) -> String {
    let from = file.moved_from.as_ref().map(|from| format!("{from} to ")).unwrap_or_default();
    format!("{} {from}{}", name_of(file.action), file.path)
}

pub(super) fn report(receipt: &ChangeReceipt) -> Outcome {
    receipt.warnings.iter().for_each(|warning| terminal::complain(&format!("warning: {warning}")));
    if receipt.dry_run {
        return Ok(terminal::print_diff(&receipt.diff)?);
    }
    let files: String = receipt.files.iter().map(|file| format!("  {}\n", described(file))).collect();
    Ok(terminal::print(&format!("Change {}:\n{files}", receipt.change))?)
}

pub(super) fn patch(file: Option<PathBuf>, dry_run: bool, root: &Root) -> Outcome {
    let patch = ApplyPatch::new(read_input(file.as_deref().unwrap_or(Path::new("-")))?);
    report(&root.open()?.apply_patch(&patch, &WriteOptions { dry_run, ..WriteOptions::default() })?)
}

pub(super) fn undo(change: Option<u64>, root: &Root) -> Outcome {
    report(&root.open()?.undo(change, &WriteOptions::default())?)
}

pub(super) fn log(path: Option<String>, limit: Option<usize>, root: &Root) -> Outcome {
    let history = root.open()?.history(&ListChanges { path, limit, before: None })?.history;
    let rows = history.into_iter().map(|entry| {
        let undoes = entry.undoes.map(|change| format!("undoes {change}: ")).unwrap_or_default();
        let actor = entry.actor.map(|actor| format!("({}) ", cut(&actor, 80))).unwrap_or_default();
        let files: Vec<_> = entry.files.iter().take(20).map(described).collect();
        let what = visible_json(&format!("{actor}{undoes}{}", cut(&files.join(", "), 200)));
        format!("{:>6}  {}  {what}\n", entry.change, entry.updated_at)
    });
    Ok(terminal::print(&format!("change  written                   files\n{}", rows.collect::<String>()))?)
}

pub(super) fn diff(change: Option<String>, root: &Root) -> Outcome {
    let workspace = root.open()?;
    let change = match change {
        Some(number) => number.parse().map_err(|_| {
            Stop::Usage("with --root, give the number of a change, as `log` shows it".to_owned())
        })?,
        None => workspace
            .history(&ListChanges { limit: Some(1), ..ListChanges::default() })?
            .history
            .first()
            .map_or(1, |latest| latest.change),
    };
    Ok(terminal::print_diff(&workspace.diff_change(change)?.diff)?)
}
