//! The sizes past which a call is refused with [`Reason::LimitExceeded`].

use crate::text::Text;
use crate::{Error, Reason, Result, Unit};

const MIB: usize = 1024 * 1024;

/// UTF-8 bytes in a text, in or out.
pub const TEXT_BYTES: usize = 256 * MIB;
/// Edits in one call.
pub const EDITS: usize = 1_000_000;
/// STRING edits in one call: each searches the whole text.
pub const STRING_EDITS: usize = 1_000;
/// UTF-8 bytes in a stored text slot.
pub const SLOT_BYTES: usize = 16 * MIB;
/// Bytes of JSON in a manifest.
pub const MANIFEST_BYTES: usize = MIB;
/// Levels of nesting in a manifest.
pub const MANIFEST_DEPTH: usize = 64;
/// Bytes of JSON in an item's fields.
pub const ITEM_BYTES: usize = 32_768;
/// Characters in an item's group.
pub const GROUP_CHARACTERS: usize = 500;
/// UTF-8 bytes in a collection's name, or in an imported item's id.
pub const COLLECTION_NAME_BYTES: usize = 128;
/// Items in a collection.
pub const COLLECTION_ITEMS: u64 = 1_000_000;
/// Collections in a store.
pub const COLLECTIONS: u64 = 10_000;
/// Writes in one batch.
pub const ITEM_COMMANDS: usize = 200;
/// Items or changes on one page. A larger `limit` counts as this.
pub const ITEM_PAGE: usize = 500;
/// UTF-8 bytes in a `command_id` or an `actor`.
pub const LABEL_BYTES: usize = 1024;
/// Bytes in a request to the server.
pub const REQUEST_BYTES: usize = 64 * MIB;
/// Bytes in a workspace's file. A larger one is refused by its size, before it is read.
pub const FILE_BYTES: usize = TEXT_BYTES;
/// Files in one change of a workspace.
pub const CHANGE_FILES: usize = 100_000;
/// Bytes in all the files of one change, before it and after.
pub const CHANGE_BYTES: usize = 2048 * MIB;
/// A file that a checkpoint records. A larger one is skipped.
pub const CHECKPOINT_FILE_BYTES: usize = 16 * MIB;
/// The files and folders of a checkpoint.
pub const CHECKPOINT_PATHS: usize = 250_000;

pub(crate) fn check_bytes(what: &str, bytes: usize, limit: usize) -> Result<()> {
    if bytes <= limit { Ok(()) } else { Err(too_large(what, limit)) }
}

/// Refuses a text over the limit; all but huge ones pass without being read.
pub(crate) fn check_text(what: &str, text: Text<'_>) -> Result<()> {
    if text.units() <= TEXT_BYTES / 4 {
        return Ok(());
    }
    check_bytes(what, text.units(), TEXT_BYTES)?;
    check_bytes(what, text.measure(Unit::Utf8), TEXT_BYTES)
}

pub(crate) fn too_large(what: &str, limit: usize) -> Error {
    let size = if limit >= MIB { format!("{} MiB", limit / MIB) } else { format!("{limit} bytes") };
    Error::unchanged(Reason::LimitExceeded, format!("{what} is over the limit of {size}. Send less."))
}

pub(crate) fn check_count(what: &str, count: usize, limit: usize) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    let advice = format!("A call takes at most {limit} {what}. Split them over several calls.");
    Err(Error::unchanged(Reason::LimitExceeded, advice))
}
