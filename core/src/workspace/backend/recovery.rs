//! Brings the index up to date with the state folder, and recovers an interrupted commit.

use std::io::{self, ErrorKind};

use super::history::HistoryReader;
use super::state_dir::State;

use crate::armor::damaged;
use crate::fs::journal::{Journal, phase};
use crate::fs::steps::{Failure, Steps, is_token};
use crate::fs::tree::if_present;
use crate::workspace::history::format::{FORMAT, rewritten};
use crate::workspace::history::index::Index;
use crate::workspace::history::record::{Header, Record};
use crate::workspace::paths::policy::is_plain;

/// The history of a state folder.
#[derive(Default)]
pub(super) struct StateScan {
    pub(crate) index: Index,
    /// The change after the indexed ones. Its commit may be running, interrupted or done.
    pub(crate) pending: Option<u64>,
    /// The changes that are still in format 1.
    pub(crate) old: Vec<u64>,
}

/// A commit starts only after the previous one has ended, so every change but the last is known to be committed.
pub(super) fn scan(state: &State) -> io::Result<StateScan> {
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
    let (pending, mut old) = (later.last().copied(), Vec::new());
    for change in later {
        if let Some(mut source) = if_present(state.open(change, false))? {
            let header = match Header::read(&mut source) {
                // It keeps its number, and whoever reads the record is told what is wrong.
                Err(error) if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::Unsupported) => {
                    Header::default()
                }
                read => read?.1,
            };
            old.extend((1..FORMAT).contains(&header.format).then_some(change));
            if Some(change) != pending {
                index.push_scanned(&Header { change, ..header }, source.get_ref().metadata()?.len());
            }
        }
    }
    Ok(StateScan { index, pending, old })
}

/// Converts records to the current format, one at a time, so that an interruption is safe. Needs the write lock.
pub(super) fn migrate(state: &State, index: &mut Index, changes: &[u64]) -> io::Result<()> {
    for &change in changes {
        let mut source = state.open(change, false)?;
        let (marks, header) = Header::read(&mut source)?;
        let stored = rewritten(&marks, header, &mut source, |_| true)?;
        drop(source);
        state.rewrite(change, &stored)?;
        index.resize(change, stored.len() as u64);
    }
    Ok(())
}

/// Indexes the pending change if its commit is done, and says whether the files are consistent. Writes nothing.
pub(super) fn inspect(state: &State, index: &mut Index, change: u64) -> io::Result<bool> {
    let Some(mut source) = if_present(state.open(change, false))? else { return Ok(true) };
    let Some((marks, header)) = unless_damaged(Header::read(&mut source))? else { return Ok(true) };
    if marks[0] == phase::DONE {
        index.push(&Header { change, ..header }, 0);
    }
    Ok(matches!(marks[0], phase::IDLE | phase::DONE))
}

/// Finishes or rolls back the pending change. Returns its header and size if it took effect. Needs the write lock.
pub(super) fn recover(
    aside_folder: Option<String>,
    state: &State,
    history: &dyn HistoryReader,
    change: u64,
) -> Result<Option<(Header, u64)>, Failure> {
    let of_journal = |error| Failure::io("", error);
    let mut source = state.open(change, true).map_err(of_journal)?;
    // A journal is flushed in full before any file is touched, so one without a header changed nothing.
    let Some((mut marks, header)) = unless_damaged(Header::read(&mut source)).map_err(of_journal)? else {
        return state.remove(change).map(|()| None).map_err(of_journal);
    };
    if header.change != change || !is_confined(&header) {
        return Err(of_journal(io::Error::new(
            ErrorKind::InvalidData,
            "it names a path that no change may touch",
        )));
    }
    let mut is_torn = false;
    let contents = |file| {
        let (parts, is_consistent) = header.read_parts(file, &mut source)?;
        is_torn |= !is_consistent || file.base.is_none();
        let contents = history.rebuild(file, &parts, None)?;
        is_torn = false;
        Ok(contents)
    };
    let contents = match unless_damaged(header.files.iter().map(contents).collect()).map_err(of_journal)? {
        Some(contents) => contents,
        None if [phase::IDLE, phase::DONE].contains(&marks[0]) || is_torn && marks[0] == phase::REPLACING => {
            marks[0] = if marks[0] == phase::DONE { phase::DONE } else { phase::IDLE };
            vec![None; header.files.len()]
        }
        None => return Err(of_journal(damaged())),
    };
    let (record, file) = (Record { header, contents }, source.into_inner());
    let size = file.metadata().map_err(of_journal)?.len();
    let journal = Journal { file: Some(file), folders: Vec::new(), marks };
    match history.files().recover(&Steps { aside_folder, ..record.steps() }, journal)? {
        true => Ok(Some((record.header, size))),
        false => state.remove(change).map(|()| None).map_err(of_journal),
    }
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
