//! Reads a file that the user names, up to a size limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::text::lines::line_and_column;
use crate::text::quote::quote_path;
use crate::{Error, Result, limits};

pub(crate) fn named(path: &Path) -> String {
    quote_path(&path.to_string_lossy())
}

pub(crate) fn io_error(verb: &str, path: &Path, error: &io::Error) -> Error {
    Error::invalid(format!("Cannot {verb} {}: {error}.", named(path)))
}

/// Refuses more than `limit` bytes without allocating for them.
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
    // Only a shortcut: the read is bounded too.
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
