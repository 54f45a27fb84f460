//! Finds the call that an MCP client cancels over HTTP.
//!
//! Before revision 2026-07-28 a client cancels in a request of its own, by an id that other clients
//! use too. So each is given a session id, which only tells it from the others, and never expires.

use std::borrow::Cow;
use std::sync::{Mutex, PoisonError};

use axum::http::{HeaderName, HeaderValue, request};
use serde::Deserialize;
use serde_json::Value;

use super::calls::Awaited;
use crate::cancel::Cancel;

pub(super) const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");

#[derive(Default, Deserialize)]
pub(super) struct Message<'a> {
    method: Cow<'a, str>,
    id: Option<Value>,
    params: Option<Params>,
}

#[derive(Deserialize)]
struct Params {
    #[serde(rename = "requestId")]
    request_id: Option<Value>,
}

impl Message<'_> {
    pub(super) fn new_session(&self) -> Option<HeaderValue> {
        (self.method == "initialize").then(|| uuid::Uuid::new_v4().to_string().parse().ok())?
    }
}

/// A client's session id, and its id for a call.
type CallId = (Option<HeaderValue>, Option<Value>);

#[derive(Default)]
pub(super) struct RunningCalls(Mutex<Vec<(CallId, Cancel)>>);

impl RunningCalls {
    /// Registers a call, and puts its cancel signal in `head` for the handler. For a cancellation, cancels the call that it names.
    pub(super) fn note(&self, message: &Message<'_>, head: &mut request::Parts) -> Awaited {
        let (session, call) = (head.headers.remove(SESSION), Awaited::default());
        let mut calls = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        calls.retain(|(_, cancel)| !cancel.is_cancelled());
        match (&*message.method, &message.params) {
            ("tools/call", _) => {
                session.iter().for_each(|session| _ = head.extensions.insert(session.clone()));
                calls.push(((session, message.id.clone()), call.0.clone()));
                head.extensions.insert(call.0.clone());
            }
            ("notifications/cancelled", Some(params)) => {
                let named = (session, params.request_id.clone());
                calls.iter().filter(|(id, _)| *id == named).for_each(|(_, cancel)| cancel.cancel());
            }
            _ => {}
        }
        call
    }
}
