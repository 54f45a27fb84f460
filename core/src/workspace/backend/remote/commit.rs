//! Commits to remote files, where any round trip may fail before or after its effect.

use std::io;

use super::callbacks::is_suspended;
use crate::fs::journal::{Journal, phase};
use crate::fs::steps::{Applied, Failure, Outcome, Steps};

/// Why a commit was not seen to end.
pub(super) enum Halt {
    /// Nothing is changed.
    Refused(Failure),
    /// Some or all of it may have been made.
    InDoubt(io::Error),
}

pub(super) trait Committer {
    fn commit(&self, steps: &Steps) -> Result<(), Halt>;
    /// Leaves a commit in doubt whole or absent, and says whether it is whole. `cause` is its failure, if that has just
    /// happened.
    fn settle(&self, steps: &Steps, cause: Option<&io::Error>) -> io::Result<bool>;
}

pub(super) fn first_path(steps: &Steps) -> &str {
    steps.files.first().map_or(".", |step| step.path())
}

fn in_doubt(steps: &Steps, error: io::Error) -> Failure {
    let mut in_doubt: Vec<_> =
        steps.files.iter().flat_map(|step| [&step.from, &step.to]).flatten().cloned().collect();
    in_doubt.sort_unstable();
    in_doubt.dedup();
    Failure { rollback_failed: true, in_doubt, ..Failure::io(first_path(steps), error) }
}

pub(super) fn apply(committer: &dyn Committer, steps: &Steps, mut journal: Journal) -> Applied {
    let refused = |error| Err(Failure::io(first_path(steps), error));
    let outcome = journal.set_phase(phase::PLACING).and_then(|()| journal.flush()).and_then(|()| {
        match committer.commit(steps) {
            Ok(()) => Ok(()),
            Err(Halt::Refused(failure)) => Err(failure),
            Err(Halt::InDoubt(error)) if is_suspended(&error) => refused(error),
            Err(Halt::InDoubt(error)) => match committer.settle(steps, Some(&error)) {
                Ok(true) => Ok(()),
                Ok(false) => refused(error),
                Err(later) if is_suspended(&later) => refused(later),
                Err(_) => Err(in_doubt(steps, error)),
            },
        }
    });
    let is_clean = match &outcome {
        Ok(()) => journal.set_phase(phase::DONE).is_ok(),
        Err(failure) => !failure.rollback_failed,
    };
    Applied { outcome, is_clean }
}

pub(super) fn recover(committer: &dyn Committer, steps: &Steps, mut journal: Journal) -> Outcome<bool> {
    match journal.phase() {
        phase::IDLE => Ok(false),
        phase::DONE => Ok(true),
        _ => match committer.settle(steps, None).map_err(|error| in_doubt(steps, error))? {
            true => journal.set_phase(phase::DONE).map(|()| true),
            false => Ok(false),
        },
    }
}
