//! What a tool's function is given, and what it gives back.

use serde::Serialize;

use super::conversation::Conversation;
use crate::cancel::Cancel;
use crate::idempotency::OnConflict;
use crate::json::to_json;
#[cfg(feature = "store")]
pub(crate) use crate::store::{App, AppStore};
use crate::text::hash::span_hash;
use crate::text::quote::cut;
use crate::workspace::Workspace;
use crate::{Error, Result};

/// Without the feature `store` there is none to give.
#[cfg(not(feature = "store"))]
#[derive(Clone, Debug)]
pub enum AppStore {}

/// What one call of a tool works on, and what its toolbox decides for the model.
#[cfg_attr(not(feature = "store"), expect(dead_code, reason = "some fields are for the app tools"))]
pub(super) struct Context<'a> {
    pub(super) store: Option<&'a AppStore>,
    pub(super) workspace: Option<&'a Workspace>,
    pub(super) conversation: &'a Conversation,
    pub(super) actor: Option<&'a str>,
    pub(super) on_conflict: Option<OnConflict>,
    pub(super) is_read_only: bool,
    /// What the app tools' offsets count.
    pub(super) unit: crate::Unit,
    /// The id that the provider or the framework gave this call.
    pub(super) call_id: Option<&'a str>,
    pub(super) cancel: Option<&'a Cancel>,
}

impl Context<'_> {
    pub(super) fn workspace(&self) -> Result<&Workspace> {
        self.workspace.ok_or_else(|| Error::invalid("This tool needs a workspace."))
    }

    pub(super) fn check_cancelled(&self) -> Result<()> {
        self.cancel.map_or(Ok(()), Cancel::check)
    }

    /// Some providers number their calls anew in each turn, and a model cannot choose another id. So a
    /// call is a resend only if its request is the same too.
    pub(super) fn command_id(&self, sent: Option<String>, request: &impl Serialize) -> Option<String> {
        let of_call = |id: &str| format!("{}#{}", cut(id, 200), span_hash(&to_json(&(id, request))));
        sent.or_else(|| self.call_id.filter(|id| !id.is_empty()).map(of_call))
    }

    pub(super) fn actor(&self, sent: Option<String>) -> Option<String> {
        self.actor.map(str::to_owned).or(sent)
    }
}

/// A tool's result as JSON and, if the tool words its own reply, as text.
pub(crate) struct Output {
    pub(super) json: String,
    pub(super) text: Option<String>,
    /// An app for the person to see, and not the model.
    #[cfg(feature = "store")]
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the server shows one"))]
    pub(crate) app: Option<Box<App>>,
}

impl Output {
    pub(super) fn new(result: impl Serialize, text: Option<String>) -> Self {
        Self {
            json: to_json(&result),
            text,
            #[cfg(feature = "store")]
            app: None,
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
