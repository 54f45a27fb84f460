//! Makes a proposal from a call, or a preview from the start of one.

use super::partial_json::completions;
use super::types::Proposal;
use crate::input::Value;
use crate::json::to_json;
use crate::tools::call::{Call, Origin, with_object};
use crate::tools::context::Output;
use crate::tools::plan::Captured;
use crate::tools::reply::ToolOutcome;
use crate::tools::toolbox::Toolbox;
use crate::workspace::FileDiff;
use crate::{Reason, Result};

/// The refusals that the rest of a call may mend, as `replace_all` or `recursive` does.
const MENDABLE: [Reason; 4] =
    [Reason::InvalidInput, Reason::InvalidPatch, Reason::MultiMatch, Reason::PathRefused];

impl Toolbox {
    /// Works out what a call would write, and writes nothing. It holds no lock afterwards.
    pub fn prepare(&self, name: &str, arguments: &str, call_id: Option<&str>) -> Proposal {
        let arguments = Value::Text(arguments.to_owned());
        self.prepare_call(&self.begin(Some(name), &arguments, Origin::of_id(call_id)), name, &arguments)
    }

    /// The same for the JSON text that has streamed in so far. It has no files until enough has, and cannot be committed.
    pub fn preview(&self, name: &str, partial_arguments: &str) -> Proposal {
        self.preview_call(&self.begin(None, &Value::Null, Origin::default()), name, partial_arguments)
    }

    /// The call keeps its place in the queue, for a caller that goes on to commit.
    pub(crate) fn prepare_call(&self, call: &Call, name: &str, arguments: &Value<'_>) -> Proposal {
        let mut outcome = self.capture(call, name, arguments, false);
        if let (Ok(Ok(Captured { plan, .. })), "accept_suggestion") = (&mut outcome, name) {
            plan.accepts = with_object(arguments, |arguments| Ok(arguments.text_field("id")))
                .ok()
                .flatten()
                .map(|id| id.trim().to_owned());
        }
        proposal(call, name, outcome, false)
    }

    pub(crate) fn preview_call(&self, call: &Call, name: &str, partial_arguments: &str) -> Proposal {
        let capture = |json: &str| self.capture(call, name, &Value::Text(json.to_owned()), true);
        let Some(completions) = completions(partial_arguments).filter(|_| self.tool(name).is_ok()) else {
            return proposal(call, name, capture(partial_arguments), true);
        };
        for json in completions {
            let outcome =
                capture(&json).or_else(|refusal| match (refusal.reason(), refusal.current_version()) {
                    // The model may send the version after the edits.
                    (Reason::ExpectedVersionRequired, Some(version)) => {
                        capture(&json.replacen('{', &format!("{{\"expected_version\":{version},"), 1))
                    }
                    _ => Err(refusal),
                });
            match outcome {
                Err(refusal) if MENDABLE.contains(&refusal.reason()) => {}
                Ok(Err(_)) => {}
                outcome => return proposal(call, name, outcome, true),
            }
        }
        Proposal::empty(name, call.id.clone(), None)
    }

    /// The call's write or, if it makes none, its output.
    fn capture(
        &self,
        call: &Call,
        name: &str,
        arguments: &Value<'_>,
        is_preview: bool,
    ) -> Result<Result<Captured, Output>> {
        self.with_context(call, |context| {
            let (output, captured) =
                context.capturing(is_preview, |context| self.run_in(context, name, arguments));
            output.map(|output| captured.ok_or(output))
        })
    }
}

fn proposal(
    call: &Call,
    name: &str,
    outcome: Result<Result<Captured, Output>>,
    is_preview: bool,
) -> Proposal {
    let answered = |outcome| Proposal::empty(name, call.id.clone(), Some(ToolOutcome(outcome).reply()));
    match outcome {
        Ok(Ok(Captured { plan, mut files, warnings })) => {
            let (diff, plan) = (FileDiff::add_hunks(&mut files), (!is_preview).then(|| to_json(&plan)));
            Proposal { diff, files, warnings, plan, ..Proposal::empty(name, call.id.clone(), None) }
        }
        Ok(Err(output)) => answered(Ok(output)),
        Err(refusal) => answered(Err(refusal)),
    }
}
