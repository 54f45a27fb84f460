//! Brings the index up to date with the state folder, and settles a commit that was cut off.

use std::io::{self, ErrorKind};

use super::index::Index;
use super::policy::is_plain;
use super::record::{Header, Record, damaged};
use super::state::State;
use crate::fs::commit::Commit;
use crate::fs::journal::{Journal, phase};
use crate::fs::root::{Root, if_present};
use crate::fs::steps::{Failure, is_token};

/// The history of a state folder.
#[derive(Default)]
pub(super) struct Survey {
    pub(super) index: Index,
    /// The change after those, whose commit may be under way, cut off or done.
    pub(super) open: Option<u64>,
}

/// A commit begins only once the one before is settled, so all changes but the last are known to stand.
pub(super) fn survey(state: &State) -> io::Result<Survey> {
    let (mut index, mut later) = (Index::default(), Vec::new());
    match state.read_index()? {
        None => later = state.changes()?,
        Some(saved) => {
            index = saved;
            while state.has(index.last() + 1 + later.len() as u64)? {
                later.push(index.last() + 1 + later.len() as u64);
            }
        }
    }
    let open = later.pop();
    for change in later {
        if let Some(mut source) = if_present(state.open(change, false))? {
            let header = Header::read(&mut source).map(|(_, header)| header).unwrap_or_default();
            index.push(&Header { change, ..header }, source.get_ref().metadata()?.len());
        }
    }
    Ok(Survey { index, open })
}

/// Adds the open change to the index if its commit is done, and says whether the files are whole.
pub(super) fn observe(state: &State, index: &mut Index, change: u64) -> io::Result<bool> {
    let Some(mut source) = if_present(state.open(change, false))? else { return Ok(true) };
    let Some((marks, header)) = unless_damaged(Header::read(&mut source))? else { return Ok(true) };
    if marks[0] == phase::DONE {
        index.push(&Header { change, ..header }, 0);
    }
    Ok(matches!(marks[0], phase::IDLE | phase::DONE))
}

/// Finishes the open change or takes it back. The caller holds the lock.
pub(super) fn settle(root: &Root, state: &State, index: &mut Index, change: u64) -> Result<(), Failure> {
    let of_journal = |error| Failure::io("", error);
    let mut source = state.open(change, true).map_err(of_journal)?;
    // A journal is whole and flushed before any file is touched, so one without a header did nothing.
    let Some((mut marks, header)) = unless_damaged(Header::read(&mut source)).map_err(of_journal)? else {
        return state.remove(change).map_err(of_journal);
    };
    if header.change != change || !is_confined(&header) {
        return Err(of_journal(io::Error::new(
            ErrorKind::InvalidData,
            "it names a path that no change may touch",
        )));
    }
    let record = match unless_damaged(Record::read(header.clone(), &mut source)).map_err(of_journal)? {
        Some(record) => record,
        None if [phase::IDLE, phase::REPLACING, phase::DONE].contains(&marks[0]) => {
            marks[0] = if marks[0] == phase::DONE { phase::DONE } else { phase::IDLE };
            Record { contents: vec![None; header.files.len()], header }
        }
        None => return Err(of_journal(damaged())),
    };
    let (steps, file) = (record.steps(), source.into_inner());
    let size = file.metadata().map_err(of_journal)?.len();
    if Commit::new(root, &steps, Journal::new(Some(file), marks), true).recover()? {
        index.push(&record.header, size);
        return Ok(());
    }
    state.remove(change).map_err(of_journal)
}

fn unless_damaged<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    outcome
        .map(Some)
        .or_else(|error| if error.kind() == ErrorKind::InvalidData { Ok(None) } else { Err(error) })
}

fn is_confined(header: &Header) -> bool {
    let files = header.files.iter().flat_map(|file| file.paths().into_iter().flatten());
    let folders = header.made_folders.iter().chain(&header.removed_folders).map(String::as_str);
    is_token(&header.token) && files.chain(folders).all(is_plain)
}
