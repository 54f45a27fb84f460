//! The core's objects as a host holds them, and what a method returns.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Result;
use crate::json::to_json;
use crate::tools::Toolbox;
use crate::tools::call::Call;
use crate::tools::context::AppStore;
use crate::workspace::Workspace;

/// An object that a host keeps between calls, without knowing its kind.
#[derive(Clone)]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum Handle {
    Store(AppStore),
    Workspace(Workspace),
    Toolbox(Arc<Toolbox>),
    ToolCall(Arc<ToolCall>),
    Callback(Callback),
}

/// An asynchronous tool call, from the moment that the host gets it until the host answers. If it could not
/// begin, its refusal is its answer.
pub struct ToolCall(pub(super) Result<Call>);

/// A host's function. It takes its arguments as a JSON array and returns JSON, or `None` if it could not answer.
#[derive(Clone)]
pub struct Callback(Arc<dyn Fn(String) -> Option<String> + Send + Sync>);

impl Callback {
    /// `function` may be called on any thread, and may block it.
    pub fn new(function: impl Fn(String) -> Option<String> + Send + Sync + 'static) -> Self {
        Self(Arc::new(function))
    }

    pub(super) fn ask(&self, question: String) -> Option<String> {
        (self.0)(question)
    }

    pub(super) fn call<T: DeserializeOwned>(&self, arguments: impl Serialize) -> Option<T> {
        serde_json::from_str(&self.ask(to_json(&arguments))?).ok()
    }
}

/// A method's result.
pub enum Returned {
    /// Data.
    Json(String),
    /// A new object.
    Handle(Handle),
}

impl Returned {
    pub(super) fn json(data: impl Serialize) -> Self {
        Self::Json(to_json(&data))
    }
}
