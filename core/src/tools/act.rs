//! Carries out a model's write to files: with the books that it does not keep, and the suggestions that it may take.

use std::cell::RefCell;

use serde::Serialize;

use super::books::{Offer, Seen};
use super::deed::{Deed, Job, Voice};
use super::operation::{Context, Output};
use super::said;
use crate::json::name_of;
use crate::text::quote::quote_path;
use crate::workspace::{Draft, FileHeader, OnConflict, Operation, WriteFile, WriteOptions};
use crate::{AnyEdit, Edit, Error, Reason, Result};

impl Context<'_> {
    pub(super) fn act(&self, deed: Deed, voice: Voice, options: WriteOptions) -> Result<Output> {
        let options = WriteOptions {
            command_id: self.command_id(options.command_id, &deed),
            actor: self.actor(options.actor),
            ..options
        };
        let job = Job { deed, voice, options };
        let refusal = match self.attempt(&job, &job.deed, &[], None) {
            Err(refusal) => refusal,
            done => return done,
        };
        let Some(corrected) = job.deed.corrected(&refusal).map(|deed| Job { deed, ..job.clone() }) else {
            return Err(refusal);
        };
        if let Some(adjusted) = self.adjustment(&refusal) {
            return self.attempt(&corrected, &job.deed, &[], Some(adjusted)).or(Err(refusal));
        }
        let hash = |path: &String| Some((path.clone(), self.sha256_of(path)?));
        let guards = refusal.problems().iter().filter_map(|problem| hash(problem.path.as_ref()?)).collect();
        Err(self.offering(refusal, Offer::Files(corrected, guards)))
    }

    /// What to tell the model, if the caller wants all of these suggestions applied at once.
    pub(super) fn adjustment(&self, refusal: &Error) -> Option<String> {
        let applied = &self.session?.choices.applied;
        let causes =
            refusal.problems().iter().map(|problem| problem.cause.filter(|cause| applied.contains(cause)));
        let mut causes: Vec<_> = causes.collect::<Option<_>>()?;
        causes.sort_unstable();
        causes.dedup();
        let names: Vec<_> = causes.into_iter().map(name_of).collect();
        Some(format!(
            "Your old text differed from the file ({}), and the edit was adjusted to match.",
            names.join(", ")
        ))
    }

    pub(super) fn offering(&self, mut refusal: Error, offer: Offer) -> Error {
        refusal.0.suggestion_id = self
            .session
            .filter(|session| session.choices.offers_accept)
            .map(|session| session.books().offer(offer));
        refusal
    }

    /// `identity` is what makes a resend the same, and `guards` are hashes that files must still have.
    pub(super) fn attempt(
        &self,
        job: &Job,
        identity: &impl Serialize,
        guards: &[(String, String)],
        note: Option<String>,
    ) -> Result<Output> {
        let (workspace, session) = (self.workspace()?, self.session()?);
        let plan = |draft: &mut Draft<'_>| {
            self.check_cancelled()?;
            draft.terms = job.voice.terms(session.choices.offers_read);
            // The memory tool knows nothing of the files outside its folder.
            if job.voice == Voice::Memory {
                draft.search_budget.set([0; 2]);
            }
            for (path, sha256) in guards {
                if draft.peek(path)?.is_none_or(|(_, now)| now != *sha256) {
                    let message = format!(
                        "{} has changed since that suggestion was made. Send your edit again.",
                        quote_path(path)
                    );
                    return Err(Error::of_file(Reason::FileChanged, path, message));
                }
            }
            self.draft(draft, job)?;
            if matches!(job.deed, Deed::Undo { .. }) { Ok(()) } else { draft.refuse_placeholders() }
        };
        let (is_whole, surprising) =
            (matches!(job.deed, Deed::Operation(Operation::Write(_))), RefCell::new(Vec::new()));
        let then = |change, files: &[FileHeader]| {
            _ = surprising.replace(session.books().wrote(change, files, is_whole))
        };
        let mut written = workspace.act(&job.options, &("tool", identity), plan, then)?;
        let warn = |path: String| {
            format!(
                "{} had been changed by someone else since you read it, so its lines may have moved.",
                quote_path(&path)
            )
        };
        written.receipt.warnings.extend(note.into_iter().chain(surprising.take().into_iter().map(warn)));
        Ok(said::written(job, written))
    }

    fn draft(&self, draft: &mut Draft<'_>, job: &Job) -> Result<()> {
        let session = self.session()?;
        let numbered = |sent: &str| {
            self.workspace().ok()?.locate(sent).ok().and_then(|(path, _)| session.books().numbered(&path))
        };
        match &job.deed {
            Deed::Operation(Operation::Edit(request)) => {
                let has_offsets =
                    request.edits.iter().any(|edit| !matches!(edit, AnyEdit::Edit(Edit::String(_))));
                let is_idle = |edit: &AnyEdit| matches!(edit, AnyEdit::Edit(Edit::String(edit)) if edit.old_string == edit.new_string);
                if !request.edits.is_empty() && request.edits.iter().all(is_idle) {
                    return Err(Error::invalid(
                        "The old and the new text are the same. Send the text as it should become.",
                    ));
                }
                let mut request = request.clone();
                if has_offsets && request.expected_sha256.is_none() {
                    (request.expected_sha256, request.on_conflict) =
                        (numbered(&request.path).map(|seen| seen.sha256), OnConflict::Rebase);
                }
                request.on_conflict = self.on_conflict.unwrap_or(request.on_conflict);
                draft.perform_all(&[Operation::Edit(request)])
            }
            Deed::Operation(Operation::Write(request)) if request.expected_sha256.is_none() => {
                let there = draft.peek(&request.path)?;
                if let Some((path, sha256)) = &there {
                    may_replace(&request.path, sha256, session.books().files.get(path), job.voice)?;
                }
                draft.perform_all(&[Operation::Write(WriteFile {
                    expected_sha256: there.map(|(_, sha256)| sha256),
                    ..request.clone()
                })])
            }
            Deed::Operation(operation) => draft.perform_all(std::slice::from_ref(operation)),
            Deed::Patch(request) => draft.perform_patch(request),
            Deed::Insert { path, after, lines } => match numbered(path) {
                Some(Seen { has_two_numberings: true, .. }) => {
                    let message = format!(
                        "{} was changed by someone else, so line {after} is in doubt. View it again.",
                        quote_path(path)
                    );
                    Err(Error::of_file(Reason::FileChanged, path, message))
                }
                seen => draft
                    .insert_lines(path, *after, lines, seen.as_ref().map(|seen| &*seen.sha256))
                    .map_err(|refusal| refusal.in_file(path)),
            },
            Deed::Shift { path, to } => draft.shift(path, to.as_deref()),
            Deed::Undo { change: Some(change), .. } => draft.undo(Some(*change)),
            Deed::Undo { path, .. } => {
                // A model that has written takes back only its own work, unless it names a change.
                let own = session.books().changes.clone();
                let path = path
                    .as_ref()
                    .map(|path| self.workspace()?.locate(path))
                    .transpose()?
                    .map(|(path, _)| path);
                let change = draft
                    .latest_standing(|change| own.is_empty() || own.contains(&change), path.as_deref())?;
                let none =
                    || Error::unchanged(Reason::ChangeNotFound, "No change of yours is left to undo there.");
                draft.undo(Some(change.ok_or_else(none)?))
            }
        }
    }
}

fn may_replace(sent: &str, sha256: &str, seen: Option<&Seen>, voice: Voice) -> Result<()> {
    let [read, edit] =
        if voice == Voice::Own { ["`read_file`", "`edit_file`"] } else { ["`view`", "`str_replace`"] };
    let (reason, state) = match seen {
        _ if voice == Voice::Memory => {
            let message = format!(
                "{} already exists. Change it with `str_replace` or `insert`, or `delete` it first.",
                quote_path(sent)
            );
            return Err(Error::of_file(Reason::AlreadyExists, sent, message));
        }
        Some(seen) if seen.was_read && seen.sha256 != sha256 => {
            (Reason::FileChanged, "has changed since you read it")
        }
        Some(Seen { unread_from: None, .. }) => return Ok(()),
        Some(Seen { was_read: true, .. }) => {
            (Reason::ExpectedSha256Required, "exists, and you have not read all of it as it is now")
        }
        _ => (Reason::ExpectedSha256Required, "exists, and you have not read it"),
    };
    let message = format!(
        "{} {state}. Read it with {read} before you replace it, or change part of it with {edit}.",
        quote_path(sent)
    );
    Err(Error::of_file(reason, sent, message))
}
