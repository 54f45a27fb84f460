//! JSON-RPC batches, which only one revision of MCP has, and its SDK no longer reads.

use rmcp::ErrorData;
use rmcp::model::RequestId;
use serde_json::value::RawValue;

pub(super) const REVISION: &str = "2025-03-26";
const MOST_MESSAGES: usize = 1000;

/// The messages of a batch; none if the text is not a JSON array.
pub(super) fn split(text: &str, is_allowed: bool) -> Option<Result<Vec<&str>, ErrorData>> {
    let messages: Vec<&RawValue> =
        text.trim_start().starts_with('[').then(|| serde_json::from_str(text).ok())??;
    let flaw = match messages.len() {
        _ if !is_allowed => {
            format!("Only revision {REVISION} of the protocol has batches. Send one message at a time.")
        }
        _ if messages.iter().any(|message| is_initialize(message)) => {
            "`initialize` cannot be in a batch. Send it alone.".to_owned()
        }
        1..=MOST_MESSAGES => return Some(Ok(messages.into_iter().map(RawValue::get).collect())),
        _ => format!("A batch must have 1 to {MOST_MESSAGES} messages."),
    };
    Some(Err(ErrorData::invalid_request(flaw, None)))
}

fn is_initialize(message: &RawValue) -> bool {
    #[derive(serde::Deserialize)]
    struct Request {
        method: String,
    }
    serde_json::from_str::<Request>(message.get()).is_ok_and(|request| request.method == "initialize")
}

pub(super) fn request_id(message: &str) -> Option<RequestId> {
    #[derive(serde::Deserialize)]
    struct Request {
        id: RequestId,
        #[serde(rename = "method")]
        _method: serde::de::IgnoredAny,
    }
    serde_json::from_str::<Request>(message).ok().map(|request| request.id)
}

pub(super) fn repeated_id() -> ErrorData {
    ErrorData::invalid_request("Two requests of the batch have this id.", None)
}

pub(super) fn join(replies: &[String]) -> Option<String> {
    (!replies.is_empty()).then(|| format!("[{}]", replies.join(",")))
}

/// The batches on a stream that still wait for replies.
#[derive(Default)]
pub(super) struct Open(Vec<(Vec<RequestId>, Vec<String>)>);

impl Open {
    /// Records a batch's requests, and the replies that it has already. Returns the line to write, if the batch is complete.
    pub(super) fn add(&mut self, requests: Vec<RequestId>, replies: Vec<String>) -> Option<String> {
        if requests.is_empty() {
            return join(&replies);
        }
        self.0.push((requests, replies));
        None
    }

    /// Takes a request's reply, or none if it was cancelled, and returns the line to write now.
    pub(super) fn answer(&mut self, id: &RequestId, reply: Option<String>) -> Option<String> {
        let Some(at) = self.0.iter().position(|(requests, _)| requests.contains(id)) else { return reply };
        let (mut requests, mut replies) = self.0.swap_remove(at);
        requests.retain(|other| other != id);
        replies.extend(reply);
        self.add(requests, replies)
    }
}
