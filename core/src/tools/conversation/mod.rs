//! A conversation: what one model has seen and done, and its calls that are under way.

pub(super) mod file_view;
pub(super) mod line_set;
mod log;
pub(super) mod queue;
pub(super) mod saved;
pub(super) mod state;
pub(super) mod suggestion;

use std::sync::Arc;

use queue::Queue;
use saved::Saved;

use crate::blobs::{BlobKind, Blobs, Key};
use crate::idempotency::fingerprint;

pub(crate) struct Conversation {
    /// The hash of its name, if it has one.
    pub(super) id: Option<String>,
    /// What concerns files is saved beside the workspace's history, and what concerns apps in the store. So a purge of
    /// either reaches all that quotes its texts.
    pub(super) files: Saved,
    pub(super) apps: Saved,
    /// Whether anonymous callers share it.
    pub(super) is_shared: bool,
    pub(super) queue: Arc<Queue>,
    /// The paths of the latest turn's proposals that wait for a person, with the turn's id and each proposal's.
    #[cfg(any(feature = "cli", feature = "host"))]
    pub(super) waiting: std::sync::Mutex<Vec<(Option<u64>, Key, String)>>,
}

impl Conversation {
    /// One that lasts as long as this value.
    pub(super) fn unnamed(is_shared: bool) -> Self {
        let [files, apps] = [(); 2].map(|()| Saved::new(None, is_shared));
        Self {
            id: None,
            files,
            apps,
            is_shared,
            queue: Arc::default(),
            #[cfg(any(feature = "cli", feature = "host"))]
            waiting: Default::default(),
        }
    }

    /// Takes the blobs of the workspace and of the store, and what [`Saved::inferred`] describes.
    pub(super) fn named(
        name: &str,
        blobs: [Option<Arc<dyn Blobs>>; 2],
        inferred: Option<Arc<Saved>>,
    ) -> Self {
        let key = Key { kind: BlobKind::Conversation, id: fingerprint(&name) };
        let [mut files, apps] = blobs.map(|blobs| Saved::new(blobs.map(|blobs| (blobs, key)), false));
        files.inferred = inferred;
        let id = Some(format!("{:032x}", u128::from_be_bytes(key.id)));
        Self { id, files, apps, ..Self::unnamed(false) }
    }
}

impl std::fmt::Debug for Conversation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_tuple("Conversation").field(&self.id).finish()
    }
}
