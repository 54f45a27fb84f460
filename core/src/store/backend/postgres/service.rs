//! A named set of parameters, from `pg_service.conf`.

use std::path::PathBuf;

use super::settings::{Settings, unusable, user_file};
use crate::Result;
use crate::text::quote::quote;

pub(super) fn settings_of(service: &str) -> Result<Settings> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let own = variable("PGSERVICEFILE").or_else(|| user_file(".pg_service.conf", ".pg_service.conf"));
    let shared = variable("PGSYSCONFDIR").unwrap_or("/etc/postgresql-common".into()).join("pg_service.conf");
    let found = own
        .into_iter()
        .chain([shared])
        .find_map(|path| section(&std::fs::read_to_string(path).ok()?, service));
    found.ok_or_else(|| {
        unusable(format_args!(
            "neither PGSERVICEFILE nor ~/.pg_service.conf has the service {}",
            quote(service)
        ))
    })
}

fn section(file: &str, service: &str) -> Option<Settings> {
    let mut lines = file.trim_start_matches('\u{FEFF}').lines().map(str::trim);
    lines.find(|line| line.starts_with(&format!("[{service}]")))?;
    let own = lines.take_while(|line| !line.starts_with('[')).filter(|line| !line.starts_with('#'));
    let pairs = own.filter_map(|line| line.split_once('='));
    Some(Settings(pairs.map(|(key, value)| (key.trim().to_owned(), value.trim().into())).collect()))
}
