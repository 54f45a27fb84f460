//! Works out an app's next version without writing it, and later writes the parts that a person accepted.

use std::borrow::Cow;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::save::replacement;
use super::{Revision, broken_script};
use crate::change::ChangeSet;
use crate::fs::tree::locked;
use crate::idempotency::{Fingerprint, WriteOrigin};
use crate::plan::over_one_save;
use crate::store::diff::{FILES, folder_name};
use crate::store::history::Timeline;
use crate::store::history::state::{Content, MANIFEST, SLOTS, State, TEXTS};
use crate::store::{Action, AppStore, Manifest, Receipt, Slot};
use crate::{Error, Result, json, limits, syntax};

/// What a commit must know of a proposed version, besides its texts.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct AppPlan {
    pub(crate) name: String,
    /// The latest version when it was proposed; 0 if there was none.
    pub(crate) base: u64,
    action: Action,
    undoes: Option<u64>,
    applied: usize,
}

pub(crate) struct ProposedVersion {
    pub(crate) plan: AppPlan,
    pub(crate) command: Option<(String, Fingerprint)>,
    pub(crate) actor: Option<String>,
    before: State,
    after: State,
}

/// An accepted change to one of an app's texts, as an export has that text.
pub(crate) struct TextChange<'a> {
    pub(crate) path: &'a str,
    pub(crate) old: Option<&'a str>,
    /// None removes the text.
    pub(crate) change: Option<ChangeSet>,
}

fn exported(state: &State, which: usize) -> Option<Cow<'_, str>> {
    state.get(which).map(|text| if which == MANIFEST { json::pretty(text).into() } else { text.into() })
}

impl AppPlan {
    fn path(&self, which: usize) -> String {
        format!("{}/{}", folder_name(&self.name), FILES[which])
    }
}

impl ProposedVersion {
    /// Each text that changes: its path in an export, and what it is before and after.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (String, [Option<String>; 2])> {
        (0..TEXTS).filter(|&which| self.before.0[which] != self.after.0[which]).map(|which| {
            (
                self.plan.path(which),
                [&self.before, &self.after].map(|state| exported(state, which).map(Cow::into_owned)),
            )
        })
    }

    pub(crate) fn warning(&self) -> Option<String> {
        let how = broken_script(self.before.text(Slot::Ui), self.after.text(Slot::Ui))?;
        Some(format!("A script in `ui` {} {how}.", syntax::fails(self.before.0[0].is_none())))
    }
}

impl AppStore {
    /// Runs `work` on a handle whose writes are only worked out. Also returns the last of those.
    pub(crate) fn proposing<T>(
        &self,
        is_checked: bool,
        work: impl FnOnce(&Self) -> T,
    ) -> (T, Option<ProposedVersion>) {
        let proposed = Arc::<Mutex<_>>::default();
        let result = work(&Self {
            proposed: Some(proposed.clone()),
            check: self.check.filter(|_| is_checked),
            ..self.clone()
        });
        (result, locked(&proposed).take())
    }

    /// Writes accepted changes as a new version. `is_whole` says that none was rejected. An error in `texts` is
    /// returned unless the version has been written already.
    pub(crate) fn commit_proposed(
        &self,
        plan: &AppPlan,
        texts: Result<&[TextChange<'_>]>,
        (is_whole, may_rebase): (bool, bool),
        origin: WriteOrigin<'_>,
    ) -> Result<Receipt> {
        self.write(&plan.name, origin, &(), |timeline| {
            let texts = texts.clone()?;
            let (head, before) = (timeline.head.as_ref().map_or(0, |head| head.version), timeline.current()?);
            if head != plan.base && (!may_rebase || plan.action == Action::Delete || head < plan.base) {
                return Err(timeline.outdated(plan, Slot::Ui)?);
            }
            let (mut after, mut edits) = (before.clone().unwrap_or_default(), Vec::new());
            for text in texts {
                let which = (0..TEXTS).find(|&which| plan.path(which) == text.path);
                let which = which.ok_or_else(|| Error::invalid("This proposal names a text that its app cannot have."))?;
                let (new, change) = timeline.apply_text(plan, text, which, exported(&after, which).as_deref())?.unzip();
                after.0[which] = new.map(Content::new);
                edits.push(SLOTS.get(which).copied().filter(|&slot| slot != Slot::Manifest).zip(change));
            }
            let is_delete = plan.action == Action::Delete;
            if if is_delete { after != State::default() || before.is_none() } else { after.0[0].is_none() } {
                return Err(Error::invalid("An app is created with its `ui`, and deleted with all its texts. Accept those hunks together."));
            }
            let edit = edits.pop().flatten().filter(|_| edits.is_empty() && plan.action == Action::Edit && before.is_some());
            let action = if plan.action == Action::Edit && edit.is_none() { Action::Save } else { plan.action };
            let mut revision = replacement(action, before, after);
            if let Some((slot, _)) = edit {
                (revision.outcome.prev_size, revision.outcome.size) = (Some(revision.before.size(slot)), revision.after.size(slot));
            }
            revision.outcome.applied = if is_whole { plan.applied } else { edit.as_ref().map_or(0, |(_, change)| change.splices().len()) };
            revision.outcome.rebased_from = (head != plan.base).then_some(plan.base);
            revision.flags.undoes = plan.undoes.filter(|_| is_whole);
            Ok(Revision { edit, ..revision })
        })
    }
}

impl Timeline<'_> {
    /// Leaves a revision in `proposed`, and returns the receipt that it would get.
    pub(super) fn propose(
        &self,
        revision: Revision,
        actor: Option<&str>,
        command: Option<(&str, Fingerprint)>,
        proposed: &Mutex<Option<ProposedVersion>>,
    ) -> Result<Receipt> {
        let receipt = self.next_entry(&revision, None, None)?.0.receipt(self.name());
        let Revision { action, before, after, outcome, flags, .. } = revision;
        let plan = AppPlan {
            name: self.name().to_owned(),
            base: receipt.version - 1,
            action,
            undoes: flags.undoes,
            applied: outcome.applied,
        };
        let (command, actor) =
            (command.map(|(id, request)| (id.to_owned(), request)), actor.map(str::to_owned));
        *locked(proposed) = Some(ProposedVersion { plan, command, actor, before, after });
        Ok(receipt)
    }

    fn outdated(&mut self, plan: &AppPlan, slot: Slot) -> Result<Error> {
        self.conflict(
            plan.base,
            slot,
            "It has changed since this change was proposed. Read it again, and decide on what is there now.",
        )
    }

    /// The text that takes the place of `now`, and the change that makes it; none if the text is removed.
    fn apply_text(
        &mut self,
        plan: &AppPlan,
        text: &TextChange<'_>,
        which: usize,
        now: Option<&str>,
    ) -> Result<Option<(String, ChangeSet)>> {
        let slot = SLOTS.get(which).copied();
        let rebased = match (text.old, now, &text.change) {
            (old, now, None) if old == now => return Ok(None),
            (old, now, change) if old == now => change.clone(),
            (Some(old), Some(now), Some(change)) if plan.base >= self.log.oldest => {
                let is_own = exported(&self.state_at(plan.base)?, which).as_deref() == Some(old);
                let mut rebased = None;
                for change in change.and_widened(old).into_iter().filter(|_| is_own) {
                    let moved = match slot {
                        _ if rebased.is_some() => break,
                        Some(slot @ (Slot::Ui | Slot::Skill)) => {
                            self.rebase(vec![change], slot, plan.base)?
                        }
                        _ => over_one_save([old, now], vec![change], ""),
                    };
                    rebased = moved.ok().and_then(|mut changes| changes.pop());
                }
                rebased
            }
            _ => None,
        };
        let Some(change) = rebased else { return Err(self.outdated(plan, slot.unwrap_or_default())?) };
        let new = change.apply(now.unwrap_or_default());
        limits::check_bytes(FILES[which], new.len(), limits::SLOT_BYTES)?;
        Ok(Some((if which == MANIFEST { Manifest::parse(&new)?.0 } else { new }, change)))
    }
}
