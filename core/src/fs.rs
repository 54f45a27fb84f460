//! Reads and replaces users' files without losing a byte.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::RwLock;

use crate::text::lines::line_and_column;
use crate::text::quote::quote_within;
use crate::{Error, Result, limits};

/// Held for reading while a file is replaced, so that an interrupt can wait for that to end.
pub(crate) static REPLACING: RwLock<()> = RwLock::new(());

pub(crate) fn named(path: &Path) -> String {
    quote_within(&path.to_string_lossy(), 1000)
}

pub(crate) fn io_error(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::invalid(format!("Cannot {verb} {}: {error}.", named(path)))
}

/// Reads at most `limit` bytes, and refuses more without taking the memory for it.
pub(crate) fn read_bounded(source: impl Read, name: &str, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source
        .take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::invalid(format!("Cannot read {name}: {error}.")))?;
    limits::check_bytes(name, bytes.len(), limit)?;
    Ok(bytes)
}

pub(crate) fn read_bytes(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| io_error("read", path, &error))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > limit as u64) {
        return Err(limits::too_large(&named(path), limit));
    }
    read_bounded(file, &named(path), limit)
}

pub(crate) fn read_text(path: &Path, limit: usize) -> Result<String> {
    decode(read_bytes(path, limit)?, &named(path))
}

pub(crate) fn decode(bytes: Vec<u8>, name: &str) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let (bytes, at) = (error.as_bytes(), error.utf8_error().valid_up_to());
        let cause = if bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]) {
            "it is UTF-16. Save it as UTF-8".to_owned()
        } else if bytes.contains(&0) {
            "it holds binary data".to_owned()
        } else {
            let place = line_and_column(&String::from_utf8_lossy(&bytes[..at]), at);
            format!("byte 0x{:02X} at {place} belongs to another encoding. Save it as UTF-8", bytes[at])
        };
        Error::invalid(format!("{name} is not UTF-8 text: {cause}."))
    })
}

/// Replaces a file in one step, keeping its mode, its owner where allowed, and any symlink to it.
pub(crate) fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let _replacing = REPLACING.read();
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let existing = fs::metadata(&target).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file() || metadata.permissions().readonly()) {
        return Err(io::Error::other("it is read-only or not a regular file"));
    }
    // Made like any new file, so that the umask decides the mode where there is none to keep.
    let create = |path: &Path| File::create_new(path);
    let mut draft = tempfile::Builder::new()
        .prefix(".guarded-edits-")
        .make_in(target.parent().unwrap_or(&target), create)?;
    if let Some(metadata) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away; for others it becomes theirs, as with any editor.
            let _ = fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
        }
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(&target)?;
    Ok(())
}
