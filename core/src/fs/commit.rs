//! Applies a change to several files atomically, even across failures and crashes.
//!
//! All new bytes are first written to temporary files and flushed. The commit then rolls forward, by renames, or
//! back. Each step checks the disk before it acts, so recovery is the same code, restarted at the journal's phase.
//! A file that has gone missing meanwhile, as after `git clean`, is recreated from the journal.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::RwLock;

use super::flush::{self, Unflushed};
use super::journal::{Journal, method, phase};
use super::parallel;
use super::root::Root;
use super::staging::{EntryPath, Staging, TempKind};
use super::steps::{Applied, At, Failure, FileStep, Outcome, Steps};

/// Fewer are not worth starting a thread for.
const FILES_PER_THREAD: usize = 16;

/// Read-locked during a commit, so that an interrupt handler can wait for it to end.
pub(crate) static COMMIT_RUNNING: RwLock<()> = RwLock::new(());

pub(crate) struct Commit<'a> {
    files: &'a [FileStep],
    steps: &'a Steps,
    staging: Staging<'a>,
    journal: Journal,
    unflushed: Unflushed<'a>,
    is_recovery: bool,
    /// Whether a file that is missing from its old path may have been moved by this commit.
    has_set_aside: bool,
    /// The moved files that this run has copied.
    copied: HashSet<usize>,
}

impl<'a> Commit<'a> {
    pub(crate) fn new(root: &'a Root, steps: &'a Steps, journal: Journal, flushes: bool) -> Self {
        let (staging, unflushed) = (Staging::new(root, steps), Unflushed::new(flushes));
        Self {
            files: &steps.files,
            steps,
            staging,
            journal,
            unflushed,
            is_recovery: false,
            has_set_aside: false,
            copied: HashSet::new(),
        }
    }

    /// Makes the change or rolls it back, and cleans up.
    pub(crate) fn apply(mut self) -> Applied {
        let outcome = self.run();
        let is_clean = match &outcome {
            Ok(()) => self.finish().is_ok(),
            Err(failure) => !failure.rollback_failed && self.roll_back().is_ok(),
        };
        Applied { outcome, is_clean }
    }

    fn run(&mut self) -> Outcome<()> {
        let _running = COMMIT_RUNNING.read();
        let outcome = self.prepare().inspect_err(|_| drop(self.journal.set_phase(phase::IDLE)));
        outcome.and_then(|()| self.roll_forward()).map_err(|failure| {
            // Report the first failure. The phase shows whether the rollback worked.
            let _ = self.roll_back();
            Failure { rollback_failed: self.journal.phase() != phase::IDLE, ..failure }
        })
    }

    /// Finishes or rolls back an interrupted commit, and says whether it took effect.
    pub(crate) fn recover(&mut self) -> Outcome<bool> {
        let _running = COMMIT_RUNNING.read();
        self.is_recovery = true;
        let is_applied = match self.journal.phase() {
            phase::DONE => true,
            phase::REPLACING | phase::SETTING_ASIDE | phase::PLACING => self.roll_forward().is_ok(),
            _ => false,
        };
        if is_applied { self.finish() } else { self.roll_back() }.map(|()| is_applied)
    }

    /// Marks the commit done, and removes the files that were set aside.
    fn finish(&mut self) -> Outcome<()> {
        self.journal.set_phase(phase::DONE)?;
        for (index, step) in self.files.iter().enumerate().filter(|(_, step)| step.leaves().is_some()) {
            let aside = self.staging.find_aside(index).at(step.path())?;
            aside.map_or(Ok(()), |aside| self.staging.remove(&aside)).at(step.path())?;
        }
        Ok(())
    }

    fn prepare(&mut self) -> Outcome<()> {
        for batch in Vec::from_iter(0..self.files.len()).chunks(flush::MOST_OPEN) {
            // Closes the previous batch's files before more are opened.
            self.unflushed.flush()?;
            let written = parallel::each(batch, FILES_PER_THREAD, |&index| self.write_temporary(index))?;
            for (&index, file) in batch.iter().zip(written) {
                match (file, &self.files[index]) {
                    (Some(file), step) => self.unflushed.add(file, step.path())?,
                    (None, step) if step.rewritten().is_some() => {
                        self.journal.set_method(index, method::UNWRITTEN)?
                    }
                    _ => {}
                }
            }
        }
        self.journal.folders.drain(..).try_for_each(|folder| self.unflushed.add(folder, ""))?;
        self.journal.set_phase(phase::REPLACING)?;
        self.flush_journal()
    }

    /// None if the step needs no temporary file, or must write in place.
    fn write_temporary(&self, index: usize) -> Outcome<Option<File>> {
        let (step, new) = (&self.files[index], self.staging.temporary(index, TempKind::New));
        match (&step.from, step.rewritten().map(EntryPath::of)) {
            (None, _) => self.staging.create(&new, step, step.after()),
            (_, None) => Ok(None),
            (_, Some(entry)) => match self.staging.write_replacement(&new, &entry, step.after()) {
                Ok(None) => self.staging.open_to_write(&entry).map(|_| None),
                replacement => replacement,
            },
        }
        .at(step.path())
    }

    fn roll_forward(&mut self) -> Outcome<()> {
        let has_departures = self.files.iter().any(|step| step.leaves().is_some());
        if self.journal.phase() == phase::REPLACING {
            let (renamed, in_place): (Vec<_>, Vec<_>) =
                (0..self.files.len()).partition(|&index| self.journal.method(index) == method::RENAME);
            if self.is_recovery {
                self.rewrite_missing_temporaries(&renamed)?;
            }
            parallel::each(&renamed, FILES_PER_THREAD, |&index| self.replace(index))?;
            in_place.into_iter().try_for_each(|index| self.overwrite(index))?;
            match has_departures && self.files.iter().any(|step| step.rewritten().is_some()) {
                true => self.enter(phase::SETTING_ASIDE)?,
                false => self.journal.set_phase(if has_departures {
                    phase::SETTING_ASIDE
                } else {
                    phase::PLACING
                })?,
            }
        }
        if self.journal.phase() == phase::SETTING_ASIDE {
            (0..self.files.len()).try_for_each(|index| self.set_aside(index))?;
            // Once a file has left its temporary name, only the phase shows that it was set aside.
            self.enter(phase::PLACING)?;
        }
        self.staging.swap_folders(&self.steps.removed_folders, &self.steps.made_folders, self.is_recovery)?;
        (0..self.files.len()).try_for_each(|index| self.place(index))?;
        self.set_modes(|step| step.new_mode)?;
        self.flush_files()
    }

    /// Applies `mode` to each file whose mode changes, if it is at its new path.
    fn set_modes(&mut self, mode: fn(&FileStep) -> Option<u32>) -> Outcome<()> {
        for (index, step) in self.files.iter().enumerate().filter(|(_, step)| step.new_mode.is_some()) {
            let (Some(path), Some(mode)) = (step.to.as_deref(), mode(step)) else { continue };
            if step.arrives().is_none()
                || self.source(index).at(path)?.is_none()
                || self.is_copied(index).at(path)?
            {
                let changed = self.staging.set_mode(&EntryPath::of(path), mode).at(path)?;
                changed.map_or(Ok(()), |file| self.unflushed.add(file, path))?;
            }
        }
        Ok(())
    }

    /// Once any file may have been replaced, only the journal is sure to have its old bytes. So the commit must roll
    /// forward, even if the other temporary files were deleted.
    fn rewrite_missing_temporaries(&mut self, files: &[usize]) -> Outcome<()> {
        let (mut missing, mut has_begun) = (Vec::new(), false);
        for (index, path) in files.iter().filter_map(|&index| Some((index, self.files[index].rewritten()?))) {
            let step = &self.files[index];
            if !self.staging.exists(&self.staging.temporary(index, TempKind::New)).at(path)? {
                let is_old = self.staging.has_bytes(&EntryPath::of(path), step, step.before()).at(path)?;
                if is_old { missing.push(index) } else { has_begun = true }
            }
        }
        for index in missing.into_iter().filter(|_| has_begun) {
            self.write_temporary(index)?
                .map_or(Ok(()), |file| self.unflushed.add(file, self.files[index].path()))?;
        }
        self.unflushed.flush()
    }

    fn replace(&self, index: usize) -> Outcome<()> {
        let step = &self.files[index];
        let Some(path) = step.rewritten() else { return Ok(()) };
        let (entry, new) = (EntryPath::of(path), self.staging.temporary(index, TempKind::New));
        match (self.is_staged(&new, step)?, self.staging.has_bytes(&entry, step, step.before()).at(path)?) {
            (false, false) => Ok(()),
            (true, true) => self.staging.rename_over(&new, &entry).at(path),
            _ => Err(Failure::changed(path)),
        }
    }

    fn overwrite(&mut self, index: usize) -> Outcome<()> {
        let (step, mark) = (&self.files[index], self.journal.method(index));
        let Some(path) = step.rewritten().filter(|_| mark != method::WRITTEN) else { return Ok(()) };
        let is_old =
            |now: &[u8]| if mark == method::WRITING { is_torn(now, step) } else { now == step.before() };
        match self.staging.bytes(&EntryPath::of(path), step).at(path)? {
            Some(now) if is_old(&now) => self.write_in_place(index, step.after(), method::WRITTEN),
            _ => Err(Failure::changed(path)),
        }
    }

    /// Whether new bytes are still under their temporary name. After a power loss they may be damaged.
    fn is_staged(&self, new: &EntryPath<'a>, step: &FileStep) -> Outcome<bool> {
        if !self.is_recovery {
            return Ok(true);
        }
        let exists = self.staging.exists(new).at(step.path())?;
        match exists && !self.staging.has_bytes(new, step, step.after()).at(step.path())? {
            true => Err(Failure::changed(step.path())),
            false => Ok(exists),
        }
    }

    fn write_in_place(&mut self, index: usize, bytes: &[u8], then: u8) -> Outcome<()> {
        let path = self.files[index].path();
        self.journal.set_method(index, method::WRITING)?;
        self.flush_journal()?;
        let file = self.staging.write_in_place(&EntryPath::of(path), bytes).at(path)?;
        self.unflushed.add(file, path)?;
        self.unflushed.flush()?;
        self.journal.set_method(index, then)
    }

    fn set_aside(&mut self, index: usize) -> Outcome<()> {
        let step = &self.files[index];
        let Some(path) = step.leaves() else { return Ok(()) };
        let entry = EntryPath::of(path);
        if self.is_recovery && self.staging.find_aside(index).at(path)?.is_some() {
            Ok(())
        } else if step.contents.is_none() && step.to.is_some()
            || self.staging.has_bytes(&entry, step, bytes_when_set_aside(step)).at(path)?
        {
            self.staging.set_aside(&entry, index).at(path)
        } else if self.is_recovery {
            // The file there now is someone else's, and the journal has ours.
            Ok(())
        } else {
            Err(Failure::changed(path))
        }
    }

    fn place(&mut self, index: usize) -> Outcome<()> {
        let step = &self.files[index];
        let Some(path) = step.arrives() else { return Ok(()) };
        let (entry, new) = (EntryPath::of(path), self.staging.temporary(index, TempKind::New));
        let source = match step.from {
            Some(_) => self.staging.find_aside(index).at(path)?,
            None => self.is_staged(&new, step)?.then_some(new),
        };
        let outcome = match source {
            Some(_) if self.is_copied(index).at(path)? => Ok(()),
            Some(source) => self.staging.rename(&source, &entry),
            None if step.contents.is_none() && self.staging.exists(&entry).at(path)? => Ok(()),
            None if step.from.is_none() && self.staging.exists(&entry).at(path)? => Ok(()),
            None if self.staging.has_bytes(&entry, step, step.after()).at(path)? => Ok(()),
            None => Err(ErrorKind::CrossesDevices.into()),
        };
        let outcome = match outcome {
            Err(error) if error.kind() == ErrorKind::CrossesDevices && step.contents.is_some() => self
                .copy(index, TempKind::Copy, &entry, step.after())?
                .inspect(|()| _ = self.copied.insert(index)),
            outcome => outcome,
        };
        match outcome {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(Failure::changed(path)),
            outcome => outcome.at(path),
        }
    }

    /// Recreates a file from the journal where a rename cannot provide it. The inner error is the final rename's.
    fn copy(
        &mut self,
        index: usize,
        kind: TempKind,
        entry: &EntryPath<'a>,
        bytes: &[u8],
    ) -> Outcome<io::Result<()>> {
        let (step, copy) = (&self.files[index], self.staging.temporary(index, kind));
        let file = self
            .staging
            .remove(&copy)
            .and_then(|()| self.staging.create(&copy, step, bytes))
            .at(step.path())?;
        file.map_or(Ok(()), |file| self.unflushed.add(file, step.path()))?;
        self.unflushed.flush()?;
        Ok(self.staging.rename(&copy, entry))
    }

    /// Whether a file that moves to another volume has been copied there, while the original is still set aside.
    fn is_copied(&self, index: usize) -> io::Result<bool> {
        let step = &self.files[index];
        let may_be = (self.is_recovery || self.copied.contains(&index))
            && step.from.is_some()
            && step.contents.is_some();
        step.arrives()
            .filter(|_| may_be)
            .map_or(Ok(false), |path| self.staging.has_bytes(&EntryPath::of(path), step, step.after()))
    }

    /// The temporary path of a file that has not yet reached its new path.
    fn source(&self, index: usize) -> io::Result<Option<EntryPath<'a>>> {
        let new = self.staging.temporary(index, TempKind::New);
        match self.files[index].from {
            Some(_) => self.staging.find_aside(index),
            None => Ok(self.staging.exists(&new)?.then_some(new)),
        }
    }

    /// Undoes the steps so far, except in files that someone else has written since.
    fn roll_back(&mut self) -> Outcome<()> {
        self.has_set_aside = self.is_recovery || self.journal.phase() == phase::PLACING;
        if matches!(self.journal.phase(), phase::PLACING | phase::UNPLACING) {
            self.enter(phase::UNPLACING)?;
            self.set_modes(|step| step.mode)?;
            (0..self.files.len()).try_for_each(|index| self.unplace(index).at(self.files[index].path()))?;
            self.staging.swap_folders(
                &self.steps.made_folders,
                &self.steps.removed_folders,
                self.is_recovery,
            )?;
        }
        if self.journal.phase() != phase::IDLE {
            self.enter(phase::RESTORING)?;
            (0..self.files.len()).try_for_each(|index| self.restore_path(index))?;
            (0..self.files.len()).try_for_each(|index| self.restore_bytes(index))?;
            self.enter(phase::IDLE)?;
        }
        self.remove_temporaries()
    }

    /// A new file that someone has written to since is theirs, and stays.
    fn unplace(&mut self, index: usize) -> io::Result<()> {
        let step = &self.files[index];
        let Some(entry) = step.arrives().map(EntryPath::of) else { return Ok(()) };
        let is_ours = || match step.contents {
            Some(_) => self.staging.has_bytes(&entry, step, step.after()),
            None => self.staging.exists(&entry),
        };
        match self.source(index)? {
            Some(_) if self.is_copied(index)? => self.staging.remove(&entry),
            None if is_ours()? && step.from.is_some() => self.staging.set_aside(&entry, index),
            None if is_ours()? => self.staging.rename(&entry, &self.staging.temporary(index, TempKind::New)),
            _ => Ok(()),
        }
    }

    fn restore_path(&mut self, index: usize) -> Outcome<()> {
        let step = &self.files[index];
        let Some(path) = step.leaves() else { return Ok(()) };
        let (entry, aside) = (EntryPath::of(path), self.staging.find_aside(index).at(path)?);
        if aside.is_none()
            && (step.contents.is_none() || !self.has_set_aside || self.staging.exists(&entry).at(path)?)
        {
            return Ok(());
        }
        // If someone has put another file at its path, both are kept.
        for entry in [entry.clone(), entry.with_suffix(&format!(".recovered-{}", self.steps.token))] {
            let outcome = match aside.as_ref().map(|aside| self.staging.rename(aside, &entry)) {
                Some(Err(error)) if error.kind() != ErrorKind::CrossesDevices => Err(error),
                Some(Ok(())) => return Ok(()),
                _ => self.copy(index, TempKind::Restored, &entry, bytes_when_set_aside(step))?,
            };
            match outcome {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                outcome => {
                    return outcome
                        .and_then(|()| aside.map_or(Ok(()), |aside| self.staging.remove(&aside)))
                        .at(path);
                }
            }
        }
        Err(Failure::changed(path))
    }

    fn restore_bytes(&mut self, index: usize) -> Outcome<()> {
        let step = &self.files[index];
        let Some(path) = step.rewritten() else { return Ok(()) };
        let (entry, mark) = (EntryPath::of(path), self.journal.method(index));
        if mark == method::UNWRITTEN
            || self.staging.exists(&self.staging.temporary(index, TempKind::New)).at(path)?
        {
            return Ok(());
        }
        let is_ours =
            |now: &[u8]| if mark == method::WRITING { is_torn(now, step) } else { now == step.after() };
        match self.staging.bytes(&entry, step).at(path)? {
            Some(now) if is_ours(&now) => {}
            Some(now) if **now == *step.before() => return Ok(()),
            // The journal is about to be removed, and may have the only copy of the old bytes.
            _ if self.is_recovery => {
                let beside = entry.with_suffix(&format!(".before-{}", self.steps.token));
                return match self.copy(index, TempKind::Restored, &beside, step.before())? {
                    Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error).at(path),
                    _ => Ok(()),
                };
            }
            _ => return Ok(()),
        }
        let back = self.staging.temporary(index, TempKind::Restored);
        self.staging.remove(&back).at(path)?;
        let replacement = if mark == method::RENAME {
            self.staging.write_replacement(&back, &entry, step.before()).at(path)?
        } else {
            None
        };
        let Some(replacement) = replacement else {
            return self.write_in_place(index, step.before(), method::UNWRITTEN);
        };
        self.unflushed.add(replacement, path)?;
        self.unflushed.flush()?;
        self.staging.rename_over(&back, &entry).at(path)
    }

    fn remove_temporaries(&mut self) -> Outcome<()> {
        for (index, step) in self.files.iter().enumerate() {
            for kind in [TempKind::New, TempKind::Restored, TempKind::Copy] {
                self.staging.remove(&self.staging.temporary(index, kind)).at(step.path())?;
            }
        }
        Ok(())
    }

    /// Starts a phase once everything before it is on disk.
    fn enter(&mut self, phase: u8) -> Outcome<()> {
        self.flush_files()?;
        self.journal.set_phase(phase)?;
        self.flush_journal()
    }

    fn flush_files(&mut self) -> Outcome<()> {
        if self.unflushed.is_wanted {
            self.staging.add_changed_folders(&mut self.unflushed)?;
        }
        self.unflushed.flush()
    }

    fn flush_journal(&mut self) -> Outcome<()> {
        if let Some(file) = self.journal.file.as_ref().filter(|_| self.unflushed.is_wanted) {
            self.unflushed.add(file.try_clone().at("")?, "")?;
        }
        self.unflushed.flush()
    }
}

fn bytes_when_set_aside(step: &FileStep) -> &[u8] {
    if step.to.is_some() { step.after() } else { step.before() }
}

/// Whether an interrupted write in place, forward or back, could have left these bytes.
fn is_torn(now: &[u8], step: &FileStep) -> bool {
    let (before, after) = (step.before(), step.after());
    let shorter = before.len().min(after.len());
    let is_either = |(at, byte): (usize, &u8)| {
        before.get(at) == Some(byte) || after.get(at) == Some(byte) || at >= shorter && *byte == 0
    };
    (shorter..=before.len().max(after.len())).contains(&now.len()) && now.iter().enumerate().all(is_either)
}
