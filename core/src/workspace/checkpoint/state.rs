//! What a checkpoint knows of one path. These types are part of the stored format.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::requests::SkipReason;
use crate::fs::tree::{Attributes, Birth, ancestors};
use crate::text::hash::sha256;

pub(super) type Hash = [u8; 32];
pub(super) type States = foldhash::HashMap<String, State>;

pub(super) fn hash(bytes: &[u8]) -> Hash {
    Sha256::digest(bytes).into()
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum State {
    /// Recorded only inside an ignored folder. Elsewhere a path without a state is absent.
    Absent,
    File(File),
    Folder(Metadata),
    /// These three say nothing of the path, or of anything under it.
    Ignored,
    Denied,
    Skipped(SkipReason),
}

/// A file, or a link with its target as its content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct File {
    pub(super) hash: Hash,
    pub(super) is_link: bool,
    pub(super) birth: Option<Birth>,
    pub(super) metadata: Metadata,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Metadata {
    /// While the path has this stamp, it need not be read again.
    pub(super) stamp: u64,
    pub(super) attributes: Option<Attributes>,
}

impl File {
    pub(super) fn mode(&self) -> Option<u32> {
        self.metadata.attributes.as_ref().map(|attributes| attributes.mode)
    }
}

impl State {
    pub(super) fn file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub(super) fn is_known(&self) -> bool {
        matches!(self, Self::Absent | Self::File(_) | Self::Folder(_))
    }
}

/// Where a denied path's state is kept, so that not even its name is recorded. No path starts with a slash.
pub(super) fn denied_key(path: &str) -> String {
    format!("/{}", sha256(path.as_bytes()))
}

/// A path's state, given how to find those that are recorded. Without one, the nearest folder that has one decides.
pub(super) fn state_of<'s>(path: &str, recorded: impl Fn(&str) -> Option<&'s State>) -> &'s State {
    let own = |path: &str| recorded(path).or_else(|| recorded(&denied_key(path)));
    own(path)
        .or_else(|| ancestors(path).find_map(own).filter(|above| !above.is_known()))
        .unwrap_or(&State::Absent)
}
