//! The commands for checkpoints.

use super::arguments::{Root, Scope};
use super::files::report;
use super::outcome::Outcome;
use super::terminal;
use crate::Result;
use crate::json::name_of;
use crate::text::quote::{cut, quote_path, visible_json};
use crate::workspace::{
    DiffSince, Progress, Restore, SkippedFile, Workspace, WorkspaceOptions, WriteOptions,
};

fn in_workspace<T>(root: &Root, work: impl FnOnce(&Workspace) -> Result<T>) -> Result<T> {
    terminal::with_shared_progress("Reading files", |progress| {
        work(&root.open_with(WorkspaceOptions {
            progress: Some(Progress(progress)),
            ..WorkspaceOptions::default()
        })?)
    })
}

/// A hook knows the label that it gave, and has nowhere to keep an id.
fn request(workspace: &Workspace, checkpoint: String, Scope { until, paths }: Scope) -> Result<DiffSince> {
    let all = workspace.checkpoints()?;
    let id = |sent: String| {
        let labelled = all.iter().find(|own| own.label.as_ref() == Some(&sent));
        all.iter().find(|own| own.id == sent).or(labelled).map_or(sent, |own| own.id.clone())
    };
    Ok(DiffSince { checkpoint: id(checkpoint), until: until.map(id), paths })
}

fn warn_of(skipped: &[SkippedFile]) {
    for SkippedFile { path, reason } in skipped {
        terminal::complain(&format!(
            "warning: skipped {}: {}",
            quote_path(path),
            name_of(reason).replace('_', " ")
        ));
    }
}

pub(super) fn take(label: Option<&str>, root: &Root) -> Outcome {
    let checkpoint = in_workspace(root, |workspace| workspace.checkpoint(label))?;
    warn_of(&checkpoint.skipped);
    Ok(terminal::print(&(checkpoint.id + "\n"))?)
}

pub(super) fn list(root: &Root) -> Outcome {
    let rows = in_workspace(root, Workspace::checkpoints)?.into_iter().map(|own| {
        let label = visible_json(&cut(&own.label.unwrap_or_default(), 80));
        format!("{:>11}  {}  {:>6}  {label}\n", own.id, own.created_at, own.files)
    });
    Ok(terminal::print(&format!(
        " checkpoint  created                    files  label\n{}",
        rows.collect::<String>()
    ))?)
}

pub(super) fn diff(checkpoint: String, scope: Scope, root: &Root) -> Outcome {
    let diff = in_workspace(root, |workspace| workspace.diff_since(&request(workspace, checkpoint, scope)?))?;
    warn_of(&diff.skipped);
    diff.warnings.iter().for_each(|warning| terminal::complain(&format!("warning: {warning}")));
    Ok(terminal::print_diff(&diff.diff)?)
}

pub(super) fn restore(checkpoint: String, scope: Scope, dry_run: bool, root: &Root) -> Outcome {
    report(&in_workspace(root, |workspace| {
        let DiffSince { checkpoint, until, paths } = request(workspace, checkpoint, scope)?;
        workspace.restore(
            &Restore { checkpoint, until, paths, hunks: None },
            &WriteOptions { dry_run, ..WriteOptions::default() },
        )
    })?)
}
