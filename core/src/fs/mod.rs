//! Access to users' files: confined paths, locks and atomic commits.

#[cfg(feature = "store")]
mod bounded;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod commit;
#[cfg(not(target_family = "wasm"))]
mod flush;
pub(crate) mod journal;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod lock;
#[cfg(feature = "store")]
#[cfg(not(target_family = "wasm"))]
mod locked_file;
pub(crate) mod names;
pub(crate) mod parallel;
#[cfg(not(target_family = "wasm"))]
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
pub(crate) mod platform;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod root;
#[cfg(not(target_family = "wasm"))]
mod staging;
pub(crate) mod steps;
pub(crate) mod tree;

#[cfg(feature = "cli")]
pub(crate) use bounded::{decode, read_bounded, read_bytes};
#[cfg(feature = "store")]
pub(crate) use bounded::{io_error, named, read_text};
#[cfg(feature = "store")]
#[cfg(not(target_family = "wasm"))]
pub(crate) use locked_file::LockedFile;
