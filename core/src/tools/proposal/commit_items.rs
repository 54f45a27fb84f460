//! Commits a proposal to items, whole or not at all.

use super::decision::Decision;
use crate::idempotency::WriteOrigin;
use crate::input::{self, Mode, Value};
use crate::store::{ItemCommand, Written};
use crate::tools::context::{Context, Envelope, Output};
use crate::workspace::FileDiff;
use crate::{Error, Reason, Result};

/// Also says whether the proposal had been committed before.
pub(super) fn commit(
    context: &Context<'_>,
    (commands, is_batch): (&str, bool),
    (shown, is_whole): (&[FileDiff], bool),
    decision: &Decision,
    origin: WriteOrigin<'_>,
) -> Result<(Output, bool)> {
    let review = |written: &[Written]| {
        let texts = |files: &[FileDiff]| {
            Vec::from_iter(
                files.iter().map(|file| (file.path.clone(), file.old_text.clone(), file.new_text.clone())),
            )
        };
        if decision.rejects_all() {
            Err(decision.rejection())
        } else if !is_whole {
            Err(Error::unchanged(
                Reason::Rejected,
                "The person accepted only part of this, and writes to items are made whole or not at all.",
            ))
        } else if texts(&crate::tools::apps::data::as_files(written)) != texts(shown) {
            let message = "An item has changed since this write was proposed. List it again, and decide on what is there now.";
            Err(Error::unchanged(Reason::VersionConflict, message))
        } else {
            Ok(())
        }
    };
    let commands: Vec<ItemCommand> =
        input::read(&Value::from_json(commands, "The proposal's plan")?, Mode::Lenient)?;
    let receipt = context.store()?.write_reviewed(&commands, is_batch, origin, &review)?;
    let first = &receipt.results[0];
    let output = if is_batch {
        Output::new(Envelope::of_write(&receipt), None)
    } else {
        Output::new(Envelope::of_write(first), None)
    };
    Ok((output, first.replayed))
}
