//! Keeps a proposal while a framework or an MCP client asks a person, since they hand back only the call.
//!
//! Its JSON is a stored format.

use serde::{Deserialize, Serialize};

use super::decision::Decision;
use super::types::Proposal;
use crate::blobs::{BlobKind, Blobs, Key};
use crate::idempotency::fingerprint;
use crate::input::Value;
use crate::tools::call::{Call, with_object};
use crate::tools::conversation::saved::{read_value, write_value};
use crate::tools::plan::{Plan, PlanTarget};
use crate::tools::reply::ToolReply;
use crate::tools::tool::Needs;
use crate::tools::toolbox::Toolbox;
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(crate) struct Held {
    /// Once it is decided, its `reply` is the outcome, which a framework gets again if it repeats the call.
    pub(crate) proposal: Proposal,
    /// Whether a person is asked.
    pub(crate) asks: bool,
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

impl HeldCall<'_> {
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
        self.place_of(call.name, &held.proposal)?
            .map_or(Ok(()), |blobs| write_value(&*blobs, call.key(), held))
    }

    /// Commits a held proposal. The first decision is final. Without one, it must be a proposal that needs none.
    pub(crate) fn decide(&self, call: &HeldCall<'_>, decision: Option<&Decision>) -> ToolReply {
        let decide = || {
            let lost = || {
                Error::invalid(
                    "This change needs approval, and is not one that a person was shown: that one expired, or the call or its files differ. Send the call again.",
                )
            };
            let held = self.held(call)?.filter(|held| decision.is_some() || !held.asks).ok_or_else(lost)?;
            let proposal = held.proposal;
            let reply = self.commit_call(call.call, &proposal, decision.unwrap_or(&Decision::default()));
            if let Some(blobs) = self.place_of(call.name, &proposal)?.filter(|_| proposal.reply.is_none()) {
                let proposal = Proposal {
                    diff: proposal.diff,
                    ..Proposal::empty(call.name, proposal.call_id, Some(reply.clone()))
                };
                // If this is lost, a second commit of the proposal still changes nothing.
                let _ = write_value(&*blobs, call.key(), &Held { proposal, ..held });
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
