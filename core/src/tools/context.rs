//! What a tool's function is given, and what it gives back.

use serde::Serialize;

use super::call::Call;
use super::plan::Capture;
use crate::idempotency::OnConflict;
use crate::json::to_json;
#[cfg(feature = "store")]
pub(crate) use crate::store::AppStore;
use crate::text::hash::span_hash;
use crate::text::quote::cut;
use crate::workspace::Workspace;
use crate::{Cause, Error, Result};

/// Without the feature `store` there is none to give.
#[cfg(not(feature = "store"))]
#[derive(Clone, Debug)]
pub enum AppStore {}

/// What a toolbox decides for its model.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "store"), allow(dead_code, reason = "some fields are for the app tools"))]
pub(super) struct Config {
    pub(super) actor: Option<String>,
    pub(super) on_conflict: Option<OnConflict>,
    /// What the app tools' offsets count.
    pub(super) unit: crate::Unit,
    /// The causes whose suggestions are applied at once.
    pub(super) applied: Vec<Cause>,
    pub(super) max_characters: usize,
    pub(super) is_read_only: bool,
    pub(super) offers_accept: bool,
    pub(super) offers_read: bool,
    pub(super) offers_errors: bool,
    /// Whether `memory` is its only tool that changes files.
    pub(super) writes_only_memories: bool,
}

/// What one call of a tool works on.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    #[cfg_attr(not(feature = "store"), expect(dead_code, reason = "it is for the app tools"))]
    pub(super) store: Option<&'a AppStore>,
    pub(super) workspace: Option<&'a Workspace>,
    pub(super) config: &'a Config,
    pub(super) call: &'a Call,
    /// If set, a write is only worked out, and is left here.
    pub(super) capture: Option<&'a Capture>,
}

impl Context<'_> {
    pub(super) fn workspace(&self) -> Result<&Workspace> {
        self.workspace.ok_or_else(|| Error::invalid("This tool needs a workspace."))
    }

    pub(super) fn is_preview(&self) -> bool {
        self.capture.is_some_and(|capture| capture.is_preview)
    }

    /// Some providers number their calls anew in each turn, and a model cannot choose another id. So a
    /// call is a resend only if its request is the same too.
    pub(super) fn command_id(&self, sent: Option<String>, request: &impl Serialize) -> Option<String> {
        let of_call = |id: &String| {
            // Other conversations may have the same ids.
            let own = to_json(&(id, request)) + self.call.conversation.id.as_deref().unwrap_or_default();
            format!("{}#{}", cut(id, 200), span_hash(&own))
        };
        sent.or_else(|| self.call.id.as_ref().map(of_call))
    }

    pub(super) fn actor(&self, sent: Option<String>) -> Option<String> {
        self.config.actor.clone().or(sent)
    }
}

/// A tool's result as JSON and, if the tool words its own reply, as text.
pub(crate) struct Output {
    pub(super) json: String,
    pub(super) text: Option<String>,
    /// An app for the person to see, and not the model.
    #[cfg(feature = "cli")]
    pub(crate) shown: Option<serde_json::Value>,
}

impl Output {
    pub(super) fn new(result: impl Serialize, text: Option<String>) -> Self {
        Self {
            json: to_json(&result),
            text,
            #[cfg(feature = "cli")]
            shown: None,
        }
    }

    pub(super) fn of_read(result: impl Serialize, text: String) -> Self {
        Self::new(Envelope::of_read(result), Some(text))
    }
}

/// A result with the fields that every tool's JSON has.
#[derive(Serialize)]
pub(crate) struct Envelope<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    ok: Option<bool>,
    #[serde(flatten)]
    result: T,
    /// Last, so that a reader can tell that the reply arrived whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    eot: Option<&'static str>,
}

impl<T> Envelope<T> {
    pub(crate) fn of_text(result: T) -> Self {
        Self { ok: Some(true), result, eot: None }
    }

    pub(super) fn of_read(result: T) -> Self {
        Self { eot: Some("·eot"), ..Self::of_text(result) }
    }

    /// A write's receipt has an `ok` of its own.
    pub(super) fn of_write(result: T) -> Self {
        Self { ok: None, ..Self::of_read(result) }
    }
}
