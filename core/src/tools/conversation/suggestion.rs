//! A refusal's suggestion that the model can still accept.

use serde::{Deserialize, Serialize};

use crate::idempotency::fingerprint;
use crate::tools::files::request::WriteCall;

/// A refused call with its suggestions in place.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PendingSuggestion {
    Files(WriteCall, Vec<Guard>),
    #[cfg(feature = "store")]
    App(crate::store::EditApp),
}

/// A file that a suggestion was made for.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Guard {
    pub(crate) path: String,
    /// Its SHA-256 when the suggestion was made.
    pub(crate) base: String,
    /// The SHA-256 that it must have now: `base`, or the result of other suggestions accepted since.
    pub(crate) sha256: String,
}

impl PendingSuggestion {
    /// A hash, so that an id from before a restart names no other suggestion.
    pub(crate) fn id(&self) -> String {
        let digest = match self {
            Self::Files(call, guards) => fingerprint(&(&call.request, guards)),
            #[cfg(feature = "store")]
            Self::App(request) => {
                fingerprint(&(&request.app, &request.edits, request.expected_version, &request.command_id))
            }
        };
        format!("s{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2])
    }
}
