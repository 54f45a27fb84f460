//! Makes a change of several files whole or absent, through any failure and any kill.
//!
//! First all new bytes are written to temporary files and flushed. From there the commit only goes
//! forward, by renames, or else back. Each step looks at what stands on disk before it acts, so
//! recovery is the same code, started again at the journal's phase.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::RwLock;

use super::flush::{self, Unflushed};
use super::journal::{Journal, phase, way};
use super::parallel;
use super::root::Root;
use super::sites::{Holds, Site, Sites};
use super::steps::{At, Failure, FileStep, Outcome, Steps};

/// Files that are worth starting a thread for.
const SHARE: usize = 16;

/// Held for reading during a commit, so that an interrupt can wait for that to end.
pub(crate) static UNDER_WAY: RwLock<()> = RwLock::new(());

pub(crate) struct Commit<'a> {
    files: &'a [FileStep],
    steps: &'a Steps,
    sites: Sites<'a>,
    journal: Journal,
    unflushed: Unflushed<'a>,
    is_recovery: bool,
}

impl<'a> Commit<'a> {
    pub(crate) fn new(root: &'a Root, steps: &'a Steps, journal: Journal, flushes: bool) -> Self {
        let (sites, unflushed) = (Sites::new(root, steps), Unflushed::new(flushes));
        Self { files: &steps.files, steps, sites, journal, unflushed, is_recovery: false }
    }

    /// Makes the change or takes it back. `journal_folders` are flushed before any file is touched.
    /// A change that stands still needs [`Self::finish`].
    pub(crate) fn run(&mut self, journal_folders: Vec<File>) -> Outcome<()> {
        let _under_way = UNDER_WAY.read();
        let outcome =
            self.prepare(journal_folders).inspect_err(|_| drop(self.journal.set_phase(phase::IDLE)));
        outcome.and_then(|()| self.forward()).map_err(|failure| {
            // The first failure is the one to report. The phase tells whether this one matters.
            let _ = self.backward();
            Failure { is_unsettled: self.journal.phase() != phase::IDLE, ..failure }
        })
    }

    /// Settles a commit that was cut off, and says whether its change stands.
    pub(crate) fn recover(&mut self) -> Outcome<bool> {
        let _under_way = UNDER_WAY.read();
        self.is_recovery = true;
        let stands = match self.journal.phase() {
            phase::DONE => true,
            phase::REPLACING | phase::PLACING => self.forward().is_ok(),
            _ => false,
        };
        if stands { self.finish() } else { self.backward() }.map(|()| stands)
    }

    /// Marks the change as made, and lets go of the files that it deletes.
    pub(crate) fn finish(&mut self) -> Outcome<()> {
        self.journal.set_phase(phase::DONE)?;
        for (index, step) in self.files.iter().enumerate().filter(|(_, step)| step.to.is_none()) {
            self.sites.remove(&self.sites.temporary(index, Holds::SetAside)).at(step.path())?;
        }
        Ok(())
    }

    fn prepare(&mut self, journal_folders: Vec<File>) -> Outcome<()> {
        for batch in Vec::from_iter(0..self.files.len()).chunks(flush::MOST_OPEN) {
            // Else the last batch's files would stay open beside these.
            self.unflushed.flush()?;
            let written = parallel::each(batch, SHARE, |&index| self.write_temporary(index))?;
            for (&index, file) in batch.iter().zip(written) {
                match (file, &self.files[index]) {
                    (Some(file), step) => self.unflushed.add(file, step.path())?,
                    (None, step) if step.rewritten().is_some() => {
                        self.journal.set_way(index, way::UNWRITTEN)?
                    }
                    _ => {}
                }
            }
        }
        journal_folders.into_iter().try_for_each(|folder| self.unflushed.add(folder, ""))?;
        self.journal.set_phase(phase::REPLACING)?;
        self.flush_journal()
    }

    /// None if the step needs no such file, or must write in place.
    fn write_temporary(&self, index: usize) -> Outcome<Option<File>> {
        let (step, new) = (&self.files[index], self.sites.temporary(index, Holds::New));
        match (&step.from, step.rewritten().map(Site::of)) {
            (None, _) => self.sites.create(&new, step),
            (_, None) => Ok(None),
            (_, Some(site)) => match self.sites.draft(&new, &site, step.after()) {
                Ok(None) => self.sites.open_to_write(&site).map(|_| None),
                draft => draft,
            },
        }
        .at(step.path())
    }

    fn forward(&mut self) -> Outcome<()> {
        if self.journal.phase() == phase::REPLACING {
            let (renamed, in_place): (Vec<_>, Vec<_>) =
                (0..self.files.len()).partition(|&index| self.journal.way(index) == way::RENAME);
            parallel::each(&renamed, SHARE, |&index| self.replace(index))?;
            in_place.into_iter().try_for_each(|index| self.overwrite(index))?;
            (0..self.files.len()).try_for_each(|index| self.set_aside(index))?;
            // Once a file has left its temporary name, only the phase tells that it had one.
            match self.files.iter().any(|step| step.leaves().is_some()) {
                true => self.enter(phase::PLACING)?,
                false => self.journal.set_phase(phase::PLACING)?,
            }
        }
        self.sites.swap_folders(&self.steps.removed_folders, &self.steps.made_folders)?;
        (0..self.files.len()).try_for_each(|index| self.place(index))?;
        self.set_modes(|step| step.new_mode)?;
        self.flush_files()
    }

    /// Gives each file whose mode changes the one that `mode` says, where it has arrived.
    fn set_modes(&mut self, mode: fn(&FileStep) -> Option<u32>) -> Outcome<()> {
        for (index, step) in self.files.iter().enumerate().filter(|(_, step)| step.new_mode.is_some()) {
            let (Some(path), Some(mode)) = (step.to.as_deref(), mode(step)) else { continue };
            if step.arrives().is_none() || !self.sites.exists(&self.source(index)).at(path)? {
                let changed = self.sites.set_mode(&Site::of(path), mode).at(path)?;
                changed.map_or(Ok(()), |file| self.unflushed.add(file, path))?;
            }
        }
        Ok(())
    }

    fn replace(&self, index: usize) -> Outcome<()> {
        let step = &self.files[index];
        let Some(path) = step.rewritten() else { return Ok(()) };
        let (site, new) = (Site::of(path), self.sites.temporary(index, Holds::New));
        match (self.is_waiting(&new, step)?, self.sites.holds(&site, step, step.before()).at(path)?) {
            (false, false) => Ok(()),
            (true, true) => self.sites.rename_over(&new, &site).at(path),
            _ => Err(Failure::changed(path)),
        }
    }

    fn overwrite(&mut self, index: usize) -> Outcome<()> {
        let (step, mark) = (&self.files[index], self.journal.way(index));
        let Some(path) = step.rewritten().filter(|_| mark != way::WRITTEN) else { return Ok(()) };
        let is_old =
            |now: &[u8]| if mark == way::WRITING { is_torn(now, step) } else { now == step.before() };
        match self.sites.bytes(&Site::of(path), step).at(path)? {
            Some(now) if is_old(&now) => self.write_in_place(index, step.after(), way::WRITTEN),
            _ => Err(Failure::changed(path)),
        }
    }

    /// Whether new bytes are still under their temporary name. After a power loss they may be damaged.
    fn is_waiting(&self, new: &Site<'a>, step: &FileStep) -> Outcome<bool> {
        if !self.is_recovery {
            return Ok(true);
        }
        let exists = self.sites.exists(new).at(step.path())?;
        match exists && !self.sites.holds(new, step, step.after()).at(step.path())? {
            true => Err(Failure::changed(step.path())),
            false => Ok(exists),
        }
    }

    fn write_in_place(&mut self, index: usize, bytes: &[u8], then: u8) -> Outcome<()> {
        let path = self.files[index].path();
        self.journal.set_way(index, way::WRITING)?;
        self.flush_journal()?;
        let file = self.sites.write_in_place(&Site::of(path), bytes).at(path)?;
        self.unflushed.add(file, path)?;
        self.unflushed.flush()?;
        self.journal.set_way(index, then)
    }

    fn set_aside(&mut self, index: usize) -> Outcome<()> {
        let step = &self.files[index];
        let Some(path) = step.leaves() else { return Ok(()) };
        let (site, aside) = (Site::of(path), self.sites.temporary(index, Holds::SetAside));
        if self.is_recovery && self.sites.exists(&aside).at(path)? {
            Ok(())
        } else if self.is_recovery && step.to.is_some()
            || self.sites.holds(&site, step, departing(step)).at(path)?
        {
            self.sites.rename(&site, &aside).at(path)
        } else {
            Err(Failure::changed(path))
        }
    }

    fn place(&mut self, index: usize) -> Outcome<()> {
        let step = &self.files[index];
        let Some(path) = step.arrives() else { return Ok(()) };
        let (site, source) = (Site::of(path), self.source(index));
        let is_waiting = match step.from {
            Some(_) => self.sites.exists(&source).at(path)?,
            None => self.is_waiting(&source, step)?,
        };
        if is_waiting {
            match self.sites.rename(&source, &site) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(Failure::changed(path)),
                outcome => outcome.at(path),
            }
        } else if self.sites.exists(&site).at(path)? {
            Ok(())
        } else {
            Err(Failure::changed(path))
        }
    }

    /// Where a file waits that is to arrive at a path.
    fn source(&self, index: usize) -> Site<'a> {
        self.sites
            .temporary(index, if self.files[index].from.is_some() { Holds::SetAside } else { Holds::New })
    }

    /// Takes back whatever was done, but for files that someone has written to since.
    pub(crate) fn backward(&mut self) -> Outcome<()> {
        if matches!(self.journal.phase(), phase::PLACING | phase::UNPLACING) {
            self.enter(phase::UNPLACING)?;
            self.set_modes(|step| step.mode)?;
            (0..self.files.len()).try_for_each(|index| self.unplace(index).at(self.files[index].path()))?;
            self.sites.swap_folders(&self.steps.made_folders, &self.steps.removed_folders)?;
        }
        if self.journal.phase() != phase::IDLE {
            self.enter(phase::RESTORING)?;
            (0..self.files.len())
                .try_for_each(|index| self.bring_back(index).at(self.files[index].path()))?;
            (0..self.files.len()).try_for_each(|index| self.restore(index))?;
            self.enter(phase::IDLE)?;
        }
        self.remove_temporaries()
    }

    /// A new file that someone has written to since is theirs, and stays.
    fn unplace(&mut self, index: usize) -> io::Result<()> {
        let step = &self.files[index];
        let Some(site) = step.arrives().map(Site::of) else { return Ok(()) };
        let source = self.source(index);
        let is_ours = !self.sites.exists(&source)?
            && match step.from {
                Some(_) => self.sites.exists(&site)?,
                None => self.sites.holds(&site, step, step.after())?,
            };
        if is_ours { self.sites.rename(&site, &source) } else { Ok(()) }
    }

    fn bring_back(&mut self, index: usize) -> io::Result<()> {
        let step = &self.files[index];
        let Some(site) = step.leaves().map(Site::of) else { return Ok(()) };
        let aside = self.sites.temporary(index, Holds::SetAside);
        if !self.sites.exists(&aside)? {
            return Ok(());
        }
        match self.sites.rename(&aside, &site) {
            // Someone has put a file in its place. Both are kept.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                self.sites.rename(&aside, &site.with_suffix(&format!(".recovered-{}", self.steps.token)))
            }
            outcome => outcome,
        }
    }

    fn restore(&mut self, index: usize) -> Outcome<()> {
        let step = &self.files[index];
        let Some(path) = step.rewritten() else { return Ok(()) };
        let (site, mark) = (Site::of(path), self.journal.way(index));
        if mark == way::UNWRITTEN || self.sites.exists(&self.sites.temporary(index, Holds::New)).at(path)? {
            return Ok(());
        }
        let is_ours =
            |now: &[u8]| if mark == way::WRITING { is_torn(now, step) } else { now == step.after() };
        if !self.sites.bytes(&site, step).at(path)?.is_some_and(|now| is_ours(&now)) {
            return Ok(());
        }
        let back = self.sites.temporary(index, Holds::Restored);
        self.sites.remove(&back).at(path)?;
        let draft =
            if mark == way::RENAME { self.sites.draft(&back, &site, step.before()).at(path)? } else { None };
        let Some(draft) = draft else { return self.write_in_place(index, step.before(), way::UNWRITTEN) };
        self.unflushed.add(draft, path)?;
        self.unflushed.flush()?;
        self.sites.rename_over(&back, &site).at(path)
    }

    fn remove_temporaries(&mut self) -> Outcome<()> {
        for (index, step) in self.files.iter().enumerate() {
            for holds in [Holds::New, Holds::Restored] {
                self.sites.remove(&self.sites.temporary(index, holds)).at(step.path())?;
            }
        }
        Ok(())
    }

    /// Starts a phase once all that came before it is on disk.
    fn enter(&mut self, phase: u8) -> Outcome<()> {
        self.flush_files()?;
        self.journal.set_phase(phase)?;
        self.flush_journal()
    }

    fn flush_files(&mut self) -> Outcome<()> {
        if self.unflushed.is_wanted {
            self.sites.add_changed_folders(&mut self.unflushed)?;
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

/// The bytes that a file has when it is set aside.
fn departing(step: &FileStep) -> &[u8] {
    if step.to.is_some() { step.after() } else { step.before() }
}

/// Whether a write in place, in either direction, could have stopped at these bytes.
fn is_torn(now: &[u8], step: &FileStep) -> bool {
    let (before, after) = (step.before(), step.after());
    let shorter = before.len().min(after.len());
    let is_either = |(at, byte): (usize, &u8)| {
        before.get(at) == Some(byte) || after.get(at) == Some(byte) || at >= shorter && *byte == 0
    };
    (shorter..=before.len().max(after.len())).contains(&now.len()) && now.iter().enumerate().all(is_either)
}
