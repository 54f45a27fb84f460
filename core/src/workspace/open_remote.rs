//! Opens a workspace whose files are elsewhere.

use std::sync::Arc;

use super::backend::history::History;
use super::backend::memory_history::MemoryHistory;
use super::backend::remote::{Callbacks, Methods, Remote};
use super::handle::Workspace;
use super::inner::WorkspaceInner;
use super::options::WorkspaceOptions;
use crate::{Error, Result};

impl Workspace {
    /// It asks nothing yet, since a host may not be able to answer while it waits for this.
    pub(crate) fn remote(
        has: Methods,
        ask: impl Fn(String) -> Option<String> + Send + Sync + 'static,
        options: &WorkspaceOptions,
    ) -> Result<Self> {
        let needed = [("read", has.read), ("write", has.write), ("remove", has.remove), ("list", has.list)];
        if let Some((name, _)) = needed.iter().find(|(_, is_there)| !is_there && !has.run) {
            return Err(Error::invalid(format!(
                "`files` has no `{name}`. It needs `read`, `write`, `remove` and `list`, or else `run`."
            )));
        } else if has.root.as_ref().is_some_and(|root| !root.starts_with('/')) {
            return Err(Error::invalid("`files.root` must be an absolute path, or be left out."));
        }
        let files = Arc::new(Remote::new(Callbacks::new(has, ask).into()));
        let inner = WorkspaceInner::new(files, history(options)?, None, options)?;
        let policy = inner.policy.denying(inner.globs_from_root(&options.deny)?.iter())?.into();
        let unfollowed = if inner.files.capabilities().symlinks { options.deny.clone() } else { Vec::new() };
        // A remote edit replaces the file, so its other hard links never change.
        Ok(Self::of(WorkspaceInner { policy, unfollowed, allows_outside_links: true, ..inner }, None))
    }
}

fn history(options: &WorkspaceOptions) -> Result<Arc<dyn History>> {
    match &options.state_dir {
        None => Ok(Arc::new(MemoryHistory::new(options.timeout, options.bounds()))),
        #[cfg(target_family = "wasm")]
        Some(_) => Err(Error::invalid("WebAssembly has no disk for a `state_dir`. Leave it out.")),
        // That folder takes the root's place: writers lock it, and the history is inside it.
        #[cfg(not(target_family = "wasm"))]
        Some(folder) => {
            use super::backend::{disk_history::DiskHistory, state_dir::Location};
            let failed = |error| super::refusals::state_failed(folder, &error);
            let root = std::fs::create_dir_all(folder)
                .and_then(|()| crate::fs::root::Root::open(folder))
                .map_err(failed)?;
            let location = Location::new(&root, None).map_err(failed)?;
            Ok(Arc::new(DiskHistory::new(root, location, options)))
        }
    }
}
