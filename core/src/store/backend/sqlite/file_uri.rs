//! Reads SQLite's `file:` URIs.

use std::path::PathBuf;

use percent_encoding::percent_decode_str;

use crate::text::quote::quote;
use crate::{Error, Result};

/// How a database file is opened: the URI's `mode` of `ro`, `rw` or `rwc`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    ReadOnly,
    Existing,
    Create,
}

/// The file and its mode, or `None` for an in-memory database. `uri` is what follows `file:`.
pub(crate) fn parse(uri: &str) -> Result<Option<(PathBuf, Mode)>> {
    let unusable = |cause: &str| Error::invalid(format!("The `file:` URI cannot be used: {cause}."));
    let uri = uri.split('#').next().unwrap_or_default();
    let (path, query) = uri.split_once('?').unwrap_or((uri, ""));
    let path = match path.strip_prefix("//").map(|rest| rest.strip_prefix("localhost").unwrap_or(rest)) {
        Some(path) if !path.starts_with('/') => {
            return Err(unusable("it names a host. Write file:///path, or file:path"));
        }
        Some(path) => path,
        None => path,
    };
    let has_drive = cfg!(windows) && path.starts_with('/') && path.get(2..3) == Some(":");
    let path = percent_decode_str(&path[usize::from(has_drive)..])
        .decode_utf8()
        .map_err(|_| unusable("its path is not UTF-8"))?;
    let pairs: Vec<_> = query.split('&').filter(|pair| !pair.is_empty()).collect();
    let is_memory = path == ":memory:" || pairs.contains(&"mode=memory");
    let mut mode = Mode::Create;
    for pair in pairs {
        match pair {
            "mode=ro" | "immutable=1" | "immutable=true" => mode = Mode::ReadOnly,
            "mode=rw" if mode == Mode::Create => mode = Mode::Existing,
            "cache=shared" if is_memory => {
                return Err(unusable("a store in memory is shared by sharing its AppStore"));
            }
            "mode=rw" | "mode=rwc" | "mode=memory" | "cache=private" | "cache=shared" | "uri=true" => {}
            _ => {
                let name = quote(pair.split('=').next().unwrap_or_default());
                return Err(unusable(&format!(
                    "{name} is not supported as it is given. It takes `mode`, as ro, rw, rwc or memory"
                )));
            }
        }
    }
    match &*path {
        _ if is_memory => Ok(None),
        "" => Err(unusable("it names no file")),
        path => Ok(Some((path.into(), mode))),
    }
}
