//! Versioned apps on SQLite or PostgreSQL.
//!
//! ```
//! use guarded_edits::StringEdit;
//! use guarded_edits::store::{AppStore, EditApp, SaveApp};
//!
//! let store = AppStore::open(":memory:", &Default::default())?;
//! store.save_app(&SaveApp { name: "todo".into(), ui: Some("<h1>To do</h1>".into()), ..Default::default() })?;
//! let edits = vec![StringEdit::new("To do", "Done").into()];
//! let receipt = store.edit_app(&EditApp { app: "todo".into(), edits, expected_version: Some(1), ..Default::default() })?;
//! assert_eq!(receipt.version, 2);
//! # Ok::<(), guarded_edits::Error>(())
//! ```

pub(crate) mod backend;
#[cfg(feature = "tools")]
mod blobs;
mod data;
mod diff;
#[cfg(feature = "tools")]
mod errors;
mod history;
pub(crate) mod maintenance;
mod manifest;
mod options;
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) mod page;
mod read;
mod refusals;
mod requests;
mod results;
mod write;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

pub use data::fields::Fields;
#[cfg(any(feature = "cli", feature = "host"))]
pub(crate) use data::preferences::Preferences;
pub use data::requests::*;
pub use data::results::*;
#[cfg(feature = "tools")]
pub(crate) use data::{tables::SETTINGS, write::Written};
#[cfg(feature = "tools")]
pub use errors::{AppError, AppErrors};
pub use maintenance::folder::{FolderOptions, Imported};
pub use manifest::Manifest;
pub use options::StoreOptions;
pub use requests::*;
pub use results::*;
#[cfg(feature = "tools")]
pub(crate) use write::proposal::{AppPlan, ProposedVersion, TextChange};

use self::backend::{IfAbsent, Location, Pool};
use crate::cancel::Cancel;
pub use crate::idempotency::{Durability, OnConflict};
use crate::{Result, Unit};
use history::{AppCache, app_cache};

/// A progress callback, given the steps done and the total.
pub(crate) type Progress<'a> = &'a dyn Fn(u64, u64);

/// Validates a slot's text before and after a write. An error refuses the write.
pub(crate) type Check = fn(Slot, &str, &str) -> Result<()>;

/// A store of versioned apps. Clones share its connections, and any thread may use it.
///
/// Every method blocks; in async code, call it on a blocking thread.
#[derive(Clone)]
pub struct AppStore {
    pool: Arc<Pool>,
    cache: Arc<AppCache>,
    cancel: Option<Cancel>,
    /// The unit of the offsets in requests and results.
    unit: Unit,
    check: Option<Check>,
    /// If set, the only apps that this handle may use.
    apps: Option<Arc<BTreeSet<String>>>,
    /// If set, a write is only worked out, and is left here.
    #[cfg(feature = "tools")]
    proposed: Option<Arc<std::sync::Mutex<Option<ProposedVersion>>>>,
}

impl AppStore {
    /// Opens the store at a SQLite path, `":memory:"` or a `postgresql://` URL, creating it if needed.
    ///
    /// # Errors
    /// The location cannot be reached, or is not a store, or the store is damaged or has a newer format.
    pub fn open(location: &str, options: &StoreOptions) -> Result<Self> {
        Self::open_at(Location::parse(location)?, options, IfAbsent::Create)
    }

    pub(crate) fn open_at(location: Location, options: &StoreOptions, if_absent: IfAbsent) -> Result<Self> {
        Ok(Self {
            pool: Pool::open(location, options, if_absent)?,
            cache: app_cache().into(),
            cancel: None,
            unit: Unit::Codepoint,
            check: None,
            apps: None,
            #[cfg(feature = "tools")]
            proposed: None,
        })
    }

    /// A handle to the same store whose writes are abandoned once `cancel` is set.
    #[cfg(feature = "tools")]
    pub(crate) fn cancelled_by(&self, cancel: &Cancel) -> Self {
        Self { cancel: Some(cancel.clone()), ..self.clone() }
    }

    /// A handle for a model's tools: offsets count `unit`, and `check` validates its saves and edits.
    #[cfg(feature = "tools")]
    pub(crate) fn for_model(self, unit: Unit, check: Check) -> Self {
        Self { unit, check: Some(check), ..self }
    }

    /// Where the store is, without any password.
    pub fn location(&self) -> &str {
        self.pool.location()
    }

    /// Waits for running calls to finish and closes the store. Later calls are refused.
    pub fn close(&self) {
        if self.pool.close() {
            self.cache.clear();
        }
    }
}

impl fmt::Debug for AppStore {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("AppStore").field(&self.location()).finish()
    }
}

/// Decodes arbitrary bytes as a record, a delta and a snapshot, bypassing the checksums.
#[cfg(feature = "host")]
#[doc(hidden)]
pub fn fuzz_stored_forms(text: &str, bytes: &[u8]) {
    use history::{entry, state};
    let before = state::State([Some(state::Content::new(text.to_owned())), None, None, None]);
    let mut texts = state::Replay::from_state(&before);
    let _ = postcard::from_bytes::<entry::Record>(bytes);
    if texts.apply_delta(bytes).or_else(|| texts.load_snapshot(bytes)).is_some() {
        let after = texts.into_state();
        let (mut by_delta, mut by_snapshot) = (state::Replay::from_state(&before), state::Replay::default());
        by_delta.apply_delta(&state::encode(&state::Delta::between(&before, &after)));
        by_snapshot.load_snapshot(&after.snapshot());
        assert!(by_delta.into_state() == after && by_snapshot.into_state() == after);
    }
}
