//! What store and workspace writes share: their options, and how a retry is recognised.

use std::fmt::Display;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::text::quote::quote;
use crate::{Error, Reason, Result, limits};

/// How long a write waits for a lock, by default.
pub(crate) const TIMEOUT: Duration = Duration::from_secs(5);

/// When a commit is acknowledged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Durability {
    /// Once it is on disk.
    #[default]
    Full,
    /// Sooner: a power loss may take the last commits. A store's are then whole or absent; a workspace's may not be.
    Normal,
}

/// What an edit does when the text has changed since it was read: fail, or rebase the edits over what
/// was written since, if that leaves their places alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "tools", derive(schemars::JsonSchema), schemars(description = ""))]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "a variant's doc comment would split the tools' schema into one branch each")]
pub enum OnConflict {
    #[default]
    Fail,
    Rebase,
}

/// Who sends a write, and the id that identifies its retries.
#[derive(Clone, Copy, Default)]
pub(crate) struct WriteOrigin<'a> {
    pub(crate) command_id: Option<&'a str>,
    pub(crate) actor: Option<&'a str>,
    /// Set where the request that counts is not the one at hand, as for a proposal.
    pub(crate) request: Option<Fingerprint>,
}

impl<'a> WriteOrigin<'a> {
    pub(crate) fn new(command_id: &'a Option<String>, actor: &'a Option<String>) -> Result<Self> {
        if command_id.as_deref() == Some("") {
            return Err(Error::invalid("`command_id` is empty. Send a new unique id, such as a UUID."));
        }
        for (field, label) in [("`command_id`", command_id), ("`actor`", actor)] {
            limits::check_bytes(field, label.as_ref().map_or(0, String::len), limits::LABEL_BYTES)?;
        }
        Ok(Self { command_id: command_id.as_deref(), actor: actor.as_deref(), request: None })
    }
}

/// The first bytes of the SHA-256 of a request.
pub(crate) type Fingerprint = [u8; 16];

/// `request` is what makes two requests the same; its JSON is part of the stored formats.
pub(crate) fn fingerprint(request: &impl Serialize) -> Fingerprint {
    let digest = Sha256::digest(serde_json::to_vec(request).expect("a request is plain data"));
    std::array::from_fn(|index| digest[index])
}

/// Milliseconds since 1970, as ISO 8601 in UTC.
pub(crate) fn timestamp(milliseconds: i64) -> String {
    format!("{:.3}", jiff::Timestamp::from_millisecond(milliseconds).unwrap_or_default())
}

pub(crate) fn command_reused(command_id: &str, made: impl Display) -> Error {
    let message = format!(
        "`command_id` {} made {made} with a different request, so this one was not applied. Send it with a new `command_id`.",
        quote(command_id)
    );
    Error::unchanged(Reason::CommandIdReused, message)
}

pub(crate) fn outcome_unknown(cause: &str, command_id: &str) -> Error {
    let message = format!(
        "{cause}, so the write may or may not have been made. Send the same request again with `command_id` {}: it \
         will be applied once in all.",
        serde_json::Value::from(command_id)
    );
    let mut error = Error::new(Reason::OutcomeUnknown, message);
    error.0.command_id = Some(command_id.to_owned());
    error
}
