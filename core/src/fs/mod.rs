//! Users' files: confined paths, locks, and changes that are whole or absent.

#[cfg(feature = "store")]
mod bounded;
pub(crate) mod commit;
mod flush;
pub(crate) mod journal;
pub(crate) mod lock;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
pub(crate) mod platform;
#[cfg(feature = "store")]
mod rewrite;
pub(crate) mod root;
mod sites;
pub(crate) mod steps;

#[cfg(feature = "cli")]
pub(crate) use bounded::{decode, read_bounded, read_bytes};
#[cfg(feature = "store")]
pub(crate) use bounded::{io_error, named, read_text};
#[cfg(feature = "store")]
pub(crate) use rewrite::LockedFile;
