//! Opens a workspace on a folder.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use super::backend::disk::Disk;
use super::backend::disk_history::DiskHistory;
use super::backend::state_dir::Location;
use super::handle::Workspace;
use super::inner::WorkspaceInner;
use super::options::WorkspaceOptions;
use super::refusals::{self, about, refused};
use crate::fs::root::Root;
use crate::idempotency::Durability;
use crate::{Error, Reason, Result};

impl Workspace {
    /// Opens the folder at `root`, and recovers any commit there that a crash interrupted.
    pub fn open(root: impl AsRef<Path>, options: &WorkspaceOptions) -> Result<Self> {
        let sent = root.as_ref().to_string_lossy();
        let root = Root::open(root.as_ref()).map_err(|error| match error.kind() {
            ErrorKind::NotFound => {
                about(Reason::FileNotFound, &sent, "does not exist. The root must be a folder that does.")
            }
            ErrorKind::NotADirectory | ErrorKind::InvalidInput => {
                refused(&sent, "is no folder, so it cannot be the root.")
            }
            _ => refusals::io("open", &sent, &error),
        })?;
        let named = options.state_dir.as_deref();
        let unusable = |error| {
            Error::invalid(format!(
                "`state_dir` must be a folder for this root's history alone, but {error}."
            ))
        };
        let location = Location::new(&root, named).map_err(unusable)?;
        if named.is_some() {
            location.open(&root).map_err(unusable)?;
        }
        let (state, flushes) = (location.under(&root), options.sync == Durability::Full);
        let files = Arc::new(Disk { root: root.clone(), flushes });
        let history = DiskHistory::new(root, location, options);
        let inner =
            WorkspaceInner::new(files, Arc::new(history), state.as_deref(), options)?.deny(&options.deny)?;
        inner.latest_change()?;
        Ok(Self::of(inner, None))
    }
}
