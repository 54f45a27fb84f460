//! Asks a person to approve a write, through MCP's elicitation.
//!
//! Before revision 2026-07-28 the server sends a request during the call. Since then it answers "input required", and
//! the client repeats the call with the person's answer, perhaps to another process.

use std::sync::Arc;

use rmcp::RoleServer;
use rmcp::model::{
    ClientResult, ElicitRequest, InputRequest, InputRequiredResult, InputResponses, ProtocolVersion,
    ServerRequest,
};
use rmcp::service::RequestContext;
use serde_json::{Map, Value, json};

use super::calls::{Arrived, Calls};
use crate::change::abridge::abridge;
use crate::fs::steps::Steps;
use crate::text::quote::{cut, is_invisible};
use crate::tools::proposal::held::{Held, HeldCall};
use crate::tools::{Decision, Proposal, ToolReply, Toolbox};
use crate::{Error, Reason, Result};

/// The key of our one question.
const QUESTION: &str = "approval";
/// Bytes of a diff that a person is shown.
const MOST_SHOWN: usize = 200_000;
/// With more hunks than this, the form has no box for each.
const MOST_BOXES: usize = 20;

pub(super) enum Approval {
    Decided(ToolReply),
    Asked(InputRequiredResult),
}

pub(super) fn cannot_ask() -> Error {
    let message = "A person must approve each write on this server, and this client cannot ask them. Use an MCP client that has form \
        elicitation; over HTTP it needs revision 2026-07-28.";
    Error::unchanged(Reason::Rejected, message)
}

fn held_call<'a>(Arrived { call, name, arguments }: &'a Arrived, id: &'a str) -> HeldCall<'a> {
    HeldCall { call, name, arguments, id }
}

/// `resumed` is the `requestState` and the `inputResponses` of a call that is being repeated.
pub(super) async fn approve(
    calls: &Calls,
    arrived: &Arc<Arrived>,
    resumed: Option<(String, InputResponses)>,
    context: &RequestContext<RoleServer>,
) -> Result<Approval> {
    if let Some((id, mut responses)) = resumed {
        return calls
            .on_thread(arrived, move |toolbox, arrived| {
                let call = held_call(arrived, &id);
                match (toolbox.held(&call)?, responses.remove(QUESTION)) {
                    (Some(Held { proposal, .. }), None) if proposal.reply.is_none() => {
                        input_required(&proposal, &id)
                    }
                    (held, answer) => {
                        let decision =
                            held.zip(answer).map(|(held, answer)| decision(&held.proposal, &answer));
                        Ok(Approval::Decided(
                            toolbox.decide(&call, Some(&decision.unwrap_or_else(rejection))),
                        ))
                    }
                }
            })
            .await;
    }
    let prepare = |toolbox: &Toolbox, Arrived { call, name, arguments }: &Arrived| {
        Ok(toolbox.prepare_call(call, name, arguments))
    };
    let proposal = calls.on_thread(arrived, prepare).await?;
    if let Some(reply) = proposal.reply {
        return Ok(Approval::Decided(reply));
    }
    let elicitation = context.client_capabilities().and_then(|client| client.elicitation);
    let repeats_calls =
        context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
    // Over HTTP the server keeps no session, so it could not match an answer to its own request.
    let is_over_http = context.extensions.get::<axum::http::request::Parts>().is_some();
    if elicitation.is_none_or(|modes| modes.form.is_none() && modes.url.is_some())
        || is_over_http && !repeats_calls
    {
        return Err(cannot_ask());
    } else if repeats_calls {
        // The state is only a random name for what we keep, so a client has nothing to tamper with.
        let (id, held) = (Steps::new_token(), Held { proposal, decision: None, stale_answers: 0 });
        let hold = move |toolbox: &Toolbox, arrived: &Arrived| {
            toolbox.hold(&held_call(arrived, &id), &held).and_then(|()| input_required(&held.proposal, &id))
        };
        return calls.on_thread(arrived, hold).await;
    }
    let asked = context.peer.send_request(ServerRequest::ElicitRequest(question(&proposal)?));
    let Some(Ok(ClientResult::ElicitResult(answer))) = context.ct.run_until_cancelled(asked).await else {
        return Err(cannot_ask());
    };
    let decision = decision(&proposal, &json!(answer));
    calls
        .on_thread(arrived, move |toolbox, arrived| {
            Ok(Approval::Decided(toolbox.commit_call(&arrived.call, &proposal, &decision)))
        })
        .await
}

fn input_required(proposal: &Proposal, id: &str) -> Result<Approval> {
    let requests = [(QUESTION.to_owned(), InputRequest::Elicitation(question(proposal)?))].into();
    Ok(Approval::Asked(InputRequiredResult::new(Some(requests), Some(id.to_owned()))))
}

/// The hunks that get a box of their own, each with its title.
fn boxes(proposal: &Proposal) -> Vec<(&str, String)> {
    let hunks = proposal.files.iter().flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)));
    let title = |path: &str, diff: &str| {
        visible(&format!(
            "{path} {}",
            diff.lines().next().filter(|line| line.starts_with("@@")).unwrap_or("(the file)")
        ))
    };
    let boxes: Vec<_> = hunks.map(|(file, hunk)| (&*hunk.id, title(&file.path, &hunk.diff))).collect();
    if (2..=MOST_BOXES).contains(&boxes.len()) { boxes } else { Vec::new() }
}

/// Spells out the characters with which a text could hide or disguise its lines.
fn visible(text: &str) -> String {
    let show = |character: char| match character {
        '\n' | '\t' | ' ' => character.to_string(),
        _ if character.is_control() || is_invisible(character) => character.escape_unicode().to_string(),
        _ => character.to_string(),
    };
    text.replace("\r\n", "\n").chars().map(show).collect()
}

fn question(proposal: &Proposal) -> Result<ElicitRequest> {
    let mut fields: Map<_, _> = boxes(proposal)
        .into_iter()
        .map(|(id, title)| (id.to_owned(), json!({ "type": "boolean", "title": title, "default": true })))
        .collect();
    fields.insert("note".to_owned(), json!({ "type": "string", "title": "A note to the model" }));
    let mut message =
        format!("Allow this change by {}?\n\n{}", proposal.tool, abridge(&proposal.diff, MOST_SHOWN));
    message.extend(
        (proposal.diff.len() > MOST_SHOWN)
            .then_some("\nThe diff is too long to show whole. Accepting writes all of it."),
    );
    message.extend(proposal.warnings.iter().take(10).map(|warning| format!("\n{}", cut(warning, 1000))));
    let params = json!({ "mode": "form", "message": visible(&message), "requestedSchema": { "type": "object", "properties": fields } });
    serde_json::from_value(params)
        .map(ElicitRequest::new)
        .map_err(|error| Error::new(Reason::InternalError, error.to_string()))
}

fn rejection() -> Decision {
    Decision { hunks: Some(Vec::new()), note: None }
}

/// Anything but "accept" rejects all. A box that is left out keeps its default.
fn decision(proposal: &Proposal, answer: &Value) -> Decision {
    let (content, boxes) = (&answer["content"], boxes(proposal));
    let ticked = boxes
        .iter()
        .filter(|(id, _)| matches!(content[id], Value::Null | Value::Bool(true)))
        .map(|(id, _)| (*id).to_owned());
    let hunks = if answer["action"] == "accept" {
        (!boxes.is_empty()).then(|| ticked.collect())
    } else {
        Some(Vec::new())
    };
    Decision { hunks, note: content["note"].as_str().map(str::to_owned) }
}
