//! What every write shares: the lock, the replay check, the checks, and the receipt.

use serde::Serialize;

use super::Transaction;
use super::replay::Resend;
use crate::fs::steps::Steps;
use crate::idempotency::{WriteOrigin, fingerprint};
use crate::text::quote::quote_path;
use crate::workspace::backend::history::HistoryReader;
use crate::workspace::history::record::{FileHeader, Header, Record};
use crate::workspace::inner::WorkspaceInner;
use crate::workspace::options::WriteOptions;
use crate::workspace::refusals::refused;
use crate::workspace::results::ChangeReceipt;
use crate::{LineEndings, Result};

/// The header of a change that has not been worked out yet.
pub(crate) fn header(origin: WriteOrigin<'_>, request: &impl Serialize) -> Header {
    let command =
        origin.command_id.map(|id| (id.to_owned(), origin.request.unwrap_or_else(|| fingerprint(request))));
    Header { actor: origin.actor.map(str::to_owned), command, ..Header::default() }
}

impl WorkspaceInner {
    /// Runs `plan` under the write lock and commits the transaction, unless the request is a replay.
    ///
    /// `request` is what makes two requests the same; its JSON is part of the stored format.
    pub(crate) fn write(
        &self,
        options: &WriteOptions,
        request: &impl Serialize,
        plan: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<ChangeReceipt> {
        let origin = WriteOrigin::new(&options.command_id, &options.actor)?;
        let (record, replayed) =
            self.write_then(header(origin, request), options.dry_run, Resend::Command, plan, |_, _| {})?;
        Ok(ChangeReceipt { replayed, dry_run: options.dry_run, ..self.receipt(&record) })
    }

    /// Returns the record, and whether it is that of an earlier call. Unless this is a dry run, `then` gets the same,
    /// still under the lock.
    pub(crate) fn write_then(
        &self,
        header: Header,
        is_dry_run: bool,
        resend: Resend<'_>,
        plan: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
        then: impl FnOnce(&Record, bool),
    ) -> Result<(Record, bool)> {
        if is_dry_run || self.is_read_only {
            let record = self.prepare(&*self.read_history()?, header, plan)?;
            if !is_dry_run {
                let path = record.header.files.first().map_or(".", FileHeader::path);
                return Err(refused(path, "cannot be changed: this workspace is read-only."));
            }
            return Ok((record, false));
        }
        let mut lock = self.lock()?;
        if let Some(earlier) = self.find_replayed(&*lock, &header, resend)? {
            then(&earlier, true);
            return Ok((earlier, true));
        }
        let proposal = if let Resend::Proposal(id) = resend { Some(id.to_owned()) } else { None };
        let record = self.prepare(&*lock, Header { proposal, ..header }, plan)?;
        lock.commit(&record)?;
        self.remember_token(&record.header);
        then(&record, false);
        Ok((record, false))
    }

    pub(crate) fn prepare(
        &self,
        history: &dyn HistoryReader,
        header: Header,
        plan: impl FnOnce(&mut Transaction<'_>) -> Result<()>,
    ) -> Result<Record> {
        let mut transaction = Transaction::new(self, history);
        plan(&mut transaction)?;
        transaction.expect_whole_databases()?;
        let (change, written_at) = (self.next_number(history), crate::clock::now());
        let mut record =
            transaction.into_record(Header { change, token: Steps::new_token(), written_at, ..header })?;
        let broken = self.check_syntax(&record)?;
        let endings = self.changed_endings(&record);
        let Header { files, warnings, .. } = &mut record.header;
        warnings.splice(..0, broken.into_iter().chain(endings));
        let hint = if self.line_endings == LineEndings::Exact {
            ""
        } else {
            " (line breaks are converted to the file's own; to change the endings, replace each \"\\r\\n\" by \"\\n\")"
        };
        let unchanged = files.iter().filter(|file| file.before == file.after && file.new_mode.is_none());
        warnings.extend(
            unchanged.map(|file| format!("{} is the same as before{hint}.", quote_path(file.path()))),
        );
        if files.is_empty() {
            warnings.push("No file is different after this change.".to_owned());
        }
        self.run_check(&record).map(|()| record)
    }

    pub(crate) fn receipt(&self, record: &Record) -> ChangeReceipt {
        let files = record.header.files.iter().filter(|file| self.shows(file));
        ChangeReceipt {
            ok: true,
            change: record.header.change,
            files: files.map(FileHeader::summary).collect(),
            diff: self.diff(record),
            warnings: record.header.warnings.clone(),
            replayed: false,
            dry_run: false,
        }
    }
}
