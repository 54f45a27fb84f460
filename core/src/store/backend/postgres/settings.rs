//! libpq's connection parameters, by their names.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Error;

const VARIABLES: [(&str, &str); 25] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("service", "PGSERVICE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    // These ask for more security, so they are read in order to refuse what is unsupported.
    ("gssencmode", "PGGSSENCMODE"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
];

/// Values are bytes, since a password need not be UTF-8.
#[derive(Default)]
pub(super) struct Settings(pub(super) BTreeMap<String, Vec<u8>>);

impl Settings {
    pub(super) fn from_environment() -> Self {
        let read =
            |(key, name): (&str, &str)| Some((key.to_owned(), std::env::var_os(name)?.into_encoded_bytes()));
        // The older spelling, which `PGSSLMODE` overrides.
        let requires_ssl = std::env::var("PGREQUIRESSL").is_ok_and(|value| value.starts_with('1'));
        let older = requires_ssl.then(|| ("sslmode".to_owned(), b"require".to_vec()));
        Self(older.into_iter().chain(VARIABLES.into_iter().filter_map(read)).collect())
    }

    pub(super) fn set(&mut self, key: &str, value: impl Into<Vec<u8>>) {
        self.0.insert(key.to_owned(), value.into());
    }

    /// An empty value means the default, and gives `None`.
    pub(super) fn get(&self, key: &str) -> Option<Cow<'_, str>> {
        self.0.get(key).filter(|value| !value.is_empty()).map(|value| String::from_utf8_lossy(value))
    }

    /// Removes and returns a value, so that only unread settings remain at the end.
    pub(super) fn take(&mut self, key: &str) -> Option<String> {
        let value = self.get(key).map(Cow::into_owned);
        self.0.remove(key);
        value
    }

    /// Merges two sets, with `self` taking precedence.
    pub(super) fn or(self, mut others: Self) -> Self {
        others.0.extend(self.0);
        others
    }
}

pub(super) fn has_variable(key: &str) -> bool {
    VARIABLES.iter().any(|(own, _)| *own == key)
}

/// The path of one of libpq's per-user files, which has another folder and name on Windows.
pub(super) fn user_file(in_home: &str, on_windows: &str) -> Option<PathBuf> {
    match cfg!(windows) {
        true => Some(PathBuf::from(std::env::var_os("APPDATA")?).join("postgresql").join(on_windows)),
        false => Some(std::env::home_dir()?.join(in_home)),
    }
}

/// The error for a bad URL. `cause` must never contain a value that could be part of a password.
pub(super) fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("The PostgreSQL URL cannot be used: {cause}."))
}
