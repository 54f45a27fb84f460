//! Commits the accepted hunks of a proposal, which is input like any other.

use serde_json::json;

use super::decision::Decision;
use super::types::Proposal;
use crate::idempotency::{WriteOrigin, fingerprint};
use crate::input::Value;
use crate::tools::call::{Call, Origin};
use crate::tools::context::Context;
use crate::tools::conversation::state::Event;
use crate::tools::plan::{FORMAT, Plan, PlanTarget};
use crate::tools::reply::{ToolOutcome, ToolReply};
use crate::tools::toolbox::Toolbox;
use crate::workspace::FileDiff;
use crate::{Error, Result};

impl Toolbox {
    /// Writes a proposal's accepted hunks as they were shown, rebased over others' work elsewhere in their files, or
    /// refuses. A second commit of it changes nothing.
    pub fn commit(&self, proposal: &Proposal, decision: &Decision) -> ToolReply {
        self.commit_call(
            &self.begin(Some(&proposal.tool), &Value::Null, Origin::default()),
            proposal,
            decision,
        )
    }

    pub(crate) fn commit_call(&self, call: &Call, proposal: &Proposal, decision: &Decision) -> ToolReply {
        if let Some(reply) = &proposal.reply {
            return reply.clone();
        }
        self.with_context(call, |context| self.commit_in(context, proposal, decision)).unwrap_or_else(
            |refusal| {
                // The person's word counts even if the change can no longer be made.
                let postscript =
                    decision.postscript(None).filter(|_| refusal.reason() != crate::Reason::Rejected);
                with_postscript(refusal.into(), postscript, &[])
            },
        )
    }

    fn commit_in(
        &self,
        context: &Context<'_>,
        proposal: &Proposal,
        decision: &Decision,
    ) -> Result<ToolReply> {
        let plan = proposal
            .plan
            .as_ref()
            .ok_or_else(|| Error::invalid("A preview cannot be committed. Prepare the whole call."))?;
        let plan = serde_json::from_str::<Plan>(plan).ok().filter(|plan| plan.format == FORMAT);
        let plan = plan.ok_or_else(|| {
            Error::invalid("This proposal is damaged, or from a later release. Prepare the call again.")
        })?;
        if !self.tool(&proposal.tool)?.access.writes() || context.config.is_read_only {
            return Err(Error::invalid(format!("The tool `{}` does not write here.", proposal.tool)));
        }
        let choice = FileDiff::choose(&proposal.files, &proposal.diff, decision.hunks.as_deref())?;
        let conversation = &context.call.conversation;
        let saved = if matches!(plan.target, PlanTarget::Files(_)) {
            &conversation.files
        } else {
            &conversation.apps
        };
        saved.refresh()?;
        if saved.read(|state| state.rejected.contains(&plan.id)) {
            return Err(Decision::default().rejection());
        }
        let (command_id, request) =
            plan.command.clone().unwrap_or_else(|| (plan.id.clone(), fingerprint(&plan.id)));
        let (command_id, actor) = (Some(command_id), context.actor(plan.actor.clone()));
        let origin = WriteOrigin { request: Some(request), ..WriteOrigin::new(&command_id, &actor)? };
        let output = match &plan.target {
            PlanTarget::Files(files) => {
                super::commit_files::commit(context, &plan, files, &choice, decision, origin)
            }
            #[cfg(feature = "store")]
            PlanTarget::App(app) => super::commit_app::commit(context, &plan, app, &choice, decision, origin),
            #[cfg(feature = "store")]
            PlanTarget::Items { commands, is_batch } => {
                let shown = (&proposal.files[..], choice.rejected.is_empty());
                super::commit_items::commit(context, (commands, *is_batch), shown, decision, origin)
            }
        };
        match output {
            Ok((output, is_replay)) => {
                let rejected: Vec<_> =
                    choice.rejected.iter().map(|(_, hunk)| &*hunk.id).filter(|_| !is_replay).collect();
                Ok(with_postscript(
                    ToolOutcome(Ok(output)).reply(),
                    decision.postscript((!is_replay).then_some(&choice)),
                    &rejected,
                ))
            }
            Err(refusal) if refusal.reason() == crate::Reason::Rejected => {
                saved.record(&Event::Rejected(plan.id)).and(Err(refusal))
            }
            Err(refusal) => Err(refusal),
        }
    }
}

/// Adds the person's decision to a reply's text, and to its data for a model that is shown only that.
fn with_postscript(mut reply: ToolReply, postscript: Option<String>, rejected: &[&str]) -> ToolReply {
    if let Some(postscript) = postscript {
        reply.text = format!("{}\n{postscript}", reply.text.trim_end_matches('\n'));
        let fields = json!({ "rejected": rejected, "review": postscript }).to_string();
        reply.data.replace_range(..1, &format!("{},", &fields[..fields.len() - 1]));
    }
    reply
}
