//! Parses a store's location: a file path, `:memory:`, a `file:` URI or a PostgreSQL URL.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::sqlite::file_uri::{self, Mode};
use crate::{Error, Result};

pub(crate) enum Location {
    Memory,
    File(PathBuf, Mode),
    #[cfg(feature = "postgres")]
    Server(Box<super::postgres::Target>),
}

/// What opening does where there is no store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfAbsent {
    Create,
    Refuse,
    /// Like `Refuse`, but the caller will write, so an existing SQLite store may be switched to WAL mode.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command is one"))]
    RefuseWriter,
}

impl Location {
    /// Whether this location is a plain file path, as opposed to a URL, a URI or `:memory:`.
    pub(in crate::store) fn is_path(text: &str) -> bool {
        !text.contains("://")
            && matches!(Self::parse(text), Ok(Self::File(path, _)) if path == Path::new(text))
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        #[cfg(feature = "postgres")]
        if let Some(url) = super::postgres::after_scheme(text) {
            return Ok(Self::Server(Box::new(super::postgres::Target::parse(url)?)));
        }
        // An existing file whose name starts with `file:` is opened as a path, not as a URI.
        if let Some(uri) = text.strip_prefix("file:").filter(|_| !Path::new(text).is_file()) {
            return Ok(file_uri::parse(uri)?.map_or(Self::Memory, |(path, mode)| Self::File(path, mode)));
        }
        let server = match cfg!(feature = "postgres") {
            true => " or a URL such as postgresql://user:password@host/database",
            false => "; URLs need the `postgres` feature",
        };
        let refuse = |lead| Error::invalid(format!("{lead} It must be a file's path, \":memory:\"{server}."));
        match text {
            "" => Err(refuse("`location` is empty.")),
            ":memory:" => Ok(Self::Memory),
            _ if may_hold_password(text) => Err(refuse(
                "`location` looks like a mistyped connection string, so it is not shown. A file of such a name needs ./ before it.",
            )),
            _ => Ok(Self::File(text.into(), Mode::Create)),
        }
    }
}

/// Whether a text looks more like a connection string than a path. If so it may contain a password, and must
/// not be shown or used as a file name.
pub(crate) fn may_hold_password(text: &str) -> bool {
    const CONNECTION_STRING: &str = r"(?is)^\W*postgres(ql)?(\+\w+)?(:|//)|postgres(ql)?:.*@|^([^/\\:]{2,}:|[^/\\:]:[^/\\]).*@|(password|dbname)\s*=|^\s*(host|hostaddr|port|user|service|passfile|options|application_name|connect_timeout|ssl\w+|gss\w+|target_session_attrs|channel_binding)\s*=";
    let is_path = || text.starts_with("./") || Path::new(text).exists();
    text.contains("://")
        || text.contains([':', '=', '@'])
            && !is_path()
            && Regex::new(CONNECTION_STRING).is_ok_and(|pattern| pattern.is_match(text))
}
