//! Keeps a proposal while a framework or an MCP client asks a person, since they hand back only the call.
//!
//! Its JSON is a stored format.

use serde::{Deserialize, Serialize};

use super::decision::Decision;
use super::types::Proposal;
use crate::blobs::{BlobKind, Blobs, Key};
use crate::fs::tree::locked;
use crate::idempotency::fingerprint;
use crate::input::Value;
use crate::tools::call::{Call, with_object};
use crate::tools::conversation::saved::{read_value, write_value};
use crate::tools::plan::{Plan, PlanTarget};
use crate::tools::reply::ToolReply;
use crate::tools::tool::Needs;
use crate::tools::toolbox::Toolbox;
use crate::{Error, Result};

/// A framework may never say that it rejected a call, so its paths are dropped by age.
const MOST_WAITING: usize = 20_000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Held {
    /// Once it is decided, its `reply` is the outcome, which a framework gets again if it repeats the call.
    pub(crate) proposal: Proposal,
    /// What a person has chosen, which counts once the framework's own answer is yes.
    #[serde(default)]
    pub(crate) decision: Option<Decision>,
    /// How many answers the framework had before it asked. They were not about this proposal.
    #[serde(default)]
    pub(crate) stale_answers: u32,
}

/// A call whose proposal is held.
pub(crate) struct HeldCall<'a> {
    pub(crate) call: &'a Call,
    pub(crate) name: &'a str,
    pub(crate) arguments: &'a Value<'a>,
    /// Tells it from the conversation's other calls with these arguments.
    pub(crate) id: &'a str,
}

fn paths(proposal: &Proposal) -> impl Iterator<Item = &str> {
    proposal.files.iter().flat_map(|file| file.paths()).flatten()
}

impl HeldCall<'_> {
    fn turn(&self) -> Option<u64> {
        self.call.turn.filter(|turn| turn.is_certain).map(|turn| turn.id)
    }

    /// It covers the arguments, so an approval of some can never be used for others.
    fn key(&self) -> Key {
        let mut json = String::new();
        let _ = with_object(self.arguments, |arguments| arguments.write_json("", &mut json));
        // A framework may have stored them in another order.
        let mut arguments = serde_json::from_str(&json).unwrap_or(serde_json::Value::String(json));
        arguments.sort_all_objects();
        Key {
            kind: BlobKind::Proposal,
            id: fingerprint(&(&self.call.conversation.id, self.id, self.name, arguments)),
        }
    }
}

impl Toolbox {
    pub(crate) fn held(&self, held: &HeldCall<'_>) -> Result<Option<Held>> {
        let (key, places) = (held.key(), self.places(held.name)?);
        places.into_iter().flatten().find_map(|blobs| read_value(&*blobs, key).transpose()).transpose()
    }

    pub(crate) fn hold(&self, call: &HeldCall<'_>, held: &Held) -> Result<()> {
        let (key, turn) = (call.key(), call.turn());
        self.place_of(call.name, &held.proposal)?.map_or(Ok(()), |blobs| write_value(&*blobs, key, held))?;
        let waiting = &mut *locked(&call.call.conversation.waiting);
        waiting.retain(|(own_turn, own, _)| *own_turn == turn && *own != key);
        waiting.extend(paths(&held.proposal).map(|path| (turn, key, path.to_owned())));
        waiting.drain(..waiting.len().saturating_sub(MOST_WAITING));
        Ok(())
    }

    /// Whether an earlier call of the turn waits for a person, and changes one of these files. This one must not pass it.
    #[cfg(feature = "host")]
    pub(crate) fn follows_held(&self, call: &HeldCall<'_>, own: &[String]) -> bool {
        locked(&call.call.conversation.waiting)
            .iter()
            .any(|(turn, _, path)| *turn == call.turn() && own.contains(path))
    }

    /// Records a person's choice, to be committed when the framework runs the call.
    #[cfg(feature = "host")]
    pub(crate) fn choose(&self, call: &HeldCall<'_>, decision: Decision) -> Result<()> {
        let held = self.held(call)?.filter(|held| held.proposal.reply.is_none());
        let held = held.ok_or_else(|| {
            Error::invalid("No proposal of this call is waiting. It has expired, or has been decided.")
        })?;
        crate::workspace::FileDiff::choose(
            &held.proposal.files,
            &held.proposal.diff,
            decision.hunks.as_deref(),
        )?;
        self.hold(call, &Held { decision: Some(decision), ..held })
    }

    /// Commits a held proposal, once. Without a decision it refuses.
    pub(crate) fn decide(&self, call: &HeldCall<'_>, decision: Option<&Decision>) -> ToolReply {
        let decide = || {
            let unseen = || {
                Error::invalid(
                    "This change needs approval, and is not one that a person was shown: that one expired, or the call or its files differ. Send the call again.",
                )
            };
            let (held, sent) = self.held(call)?.zip(decision).ok_or_else(unseen)?;
            let (proposal, chosen, key) = (held.proposal, held.decision.unwrap_or_default(), call.key());
            let decision = Decision {
                hunks: chosen.hunks.or(sent.hunks.clone()),
                note: chosen.note.or(sent.note.clone()),
            };
            let reply = self.commit_call(call.call, &proposal, &decision);
            locked(&call.call.conversation.waiting).retain(|(_, own, _)| *own != key);
            if let Some(blobs) = self.place_of(call.name, &proposal)?.filter(|_| proposal.reply.is_none()) {
                let proposal = Proposal {
                    diff: proposal.diff,
                    ..Proposal::empty(call.name, proposal.call_id, Some(reply.clone()))
                };
                // If this is lost, a second commit of the proposal still changes nothing.
                let _ = write_value(&*blobs, key, &Held { proposal, decision: None, ..held });
            }
            Ok(reply)
        };
        decide().unwrap_or_else(|refusal: Error| refusal.into())
    }

    /// Where a tool's proposals may be: beside the history, and in the store.
    fn places(&self, name: &str) -> Result<[Option<std::sync::Arc<dyn Blobs>>; 2]> {
        let ([files, apps], needs) = (self.resources.blobs(), self.tool(name)?.needs);
        Ok([files.filter(|_| needs != Needs::Store), apps.filter(|_| needs != Needs::Workspace)])
    }

    /// A proposal is kept with what it quotes, so that a purge reaches it.
    fn place_of(&self, name: &str, proposal: &Proposal) -> Result<Option<std::sync::Arc<dyn Blobs>>> {
        let plan = proposal.plan.as_ref().and_then(|plan| serde_json::from_str::<Plan>(plan).ok());
        let is_of_app = plan.is_some_and(|plan| !matches!(plan.target, PlanTarget::Files(_)));
        let [files, apps] = self.places(name)?;
        Ok(files.filter(|_| !is_of_app).or(apps))
    }
}
