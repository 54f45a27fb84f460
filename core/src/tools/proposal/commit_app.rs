//! Commits a proposal to an app.

use super::decision::Decision;
use crate::Result;
use crate::change::ChangeSet;
use crate::idempotency::{OnConflict, WriteOrigin};
use crate::store::{AppPlan, TextChange};
use crate::tools::context::{Context, Envelope, Output};
use crate::tools::plan::Plan;
use crate::workspace::FileAction;
use crate::workspace::file_diff::{Accepted, Choice};

/// Also says whether the proposal had been committed before.
pub(super) fn commit(
    context: &Context<'_>,
    plan: &Plan,
    app: &AppPlan,
    choice: &Choice<'_>,
    decision: &Decision,
    origin: WriteOrigin<'_>,
) -> Result<(Output, bool)> {
    let texts: Vec<_> = choice.accepted.iter().map(text_change).collect();
    let accepted = if decision.rejects_all() { Err(decision.rejection()) } else { Ok(&texts[..]) };
    let rules = (choice.rejected.is_empty(), context.config.on_conflict != Some(OnConflict::Fail));
    let receipt = context.store()?.commit_proposed(app, accepted, rules, origin)?;
    plan.accepts.iter().for_each(|id| crate::tools::apps::accepted(context, id, &app.name, Some(app.base)));
    let is_replay = receipt.replayed;
    Ok((Output::new(Envelope::of_write(receipt), None), is_replay))
}

fn text_change<'a>(Accepted { file, change, .. }: &Accepted<'a>) -> TextChange<'a> {
    let mut change = change.clone();
    if file.action == FileAction::Created {
        change = ChangeSet::default();
        change.push(0..0, file.new_text.as_deref().unwrap_or_default(), 0);
    }
    let old = file.old_text.as_deref().filter(|_| file.action != FileAction::Created);
    TextChange { path: &file.path, old, change: (file.action != FileAction::Deleted).then_some(change) }
}
