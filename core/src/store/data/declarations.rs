//! The collections that manifests declare, and their rules for an item's fields.
//!
//! A table has them by collection, so that a write need not read every manifest. It also keeps what an app declared
//! earlier, without the rules, for that app's purge.

use serde_json::{Map, Value};

use super::fields::{Fields, is_same};
use super::tables::{self, SETTINGS, bytes};
use crate::store::backend::{Connection, Param};
use crate::store::history::state::MANIFEST;
use crate::store::history::{AppCache, Timeline, log};
use crate::text::quote::{cut, is_invisible, listed, quote};
use crate::{Error, Reason, Result, limits};

pub(in crate::store) struct Declaration {
    pub(in crate::store) app: String,
    /// Null if the app no longer declares it.
    rules: Value,
}

pub(in crate::store) fn check_name(collection: &str) -> Result<()> {
    if (1..=limits::COLLECTION_NAME_BYTES).contains(&collection.len())
        && collection.trim() == collection
        && !collection.contains(is_invisible)
    {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{} cannot be a collection's name. Use 1 to {} bytes of visible text, without spaces around it.",
        quote(collection),
        limits::COLLECTION_NAME_BYTES
    )))
}

/// The collections of a manifest, with their rules. No app can claim the preferences.
pub(in crate::store) fn declared(manifest: Option<&str>) -> Map<String, Value> {
    let mut declared =
        match Fields::of_compact(manifest.unwrap_or("{}").to_owned()).entries().value("collections") {
            Value::Object(rules) => rules,
            Value::Array(names) => {
                names.iter().filter_map(|name| Some((name.as_str()?.to_owned(), Value::Null))).collect()
            }
            _ => Map::new(),
        };
    declared.retain(|name, _| name != SETTINGS && check_name(name).is_ok());
    declared
}

/// Those of an app's latest version.
pub(in crate::store) fn of_app(
    connection: &mut dyn Connection,
    cache: &AppCache,
    app: &str,
) -> Result<Map<String, Value>> {
    let state = Timeline::open(connection, cache, app)?.current()?;
    Ok(declared(state.as_ref().and_then(|state| state.get(MANIFEST))))
}

/// Those of every app but a damaged one, which must not stop the others.
fn of_all_apps(
    connection: &mut dyn Connection,
    cache: &AppCache,
) -> Result<Vec<(String, Map<String, Value>)>> {
    let apps = log::listings(connection, "", usize::MAX, true)?.into_iter();
    apps.filter_map(|app| match of_app(connection, cache, &app.name) {
        Err(error) if error.reason() == Reason::StoreCorrupt => None,
        declared => Some(declared.map(|declared| (app.name, declared))),
    })
    .collect()
}

/// Brings the table up to an app's new manifest.
pub(in crate::store) fn update(
    connection: &mut dyn Connection,
    app: &str,
    declared: &Map<String, Value>,
) -> Result<()> {
    const SQL: &str = "INSERT INTO guarded_edits_declarations VALUES ($1, $2, $3) \
                       ON CONFLICT (collection, app) DO UPDATE SET rules = excluded.rules";
    connection
        .execute("UPDATE guarded_edits_declarations SET rules = NULL WHERE app = $1", &[Param::Text(app)])?;
    declared.iter().try_for_each(|(name, rules)| {
        connection.execute(SQL, &[bytes(name), Param::Text(app), bytes(&rules.to_string())])
    })
}

pub(in crate::store) fn update_all(connection: &mut dyn Connection, cache: &AppCache) -> Result<()> {
    of_all_apps(connection, cache)?.iter().try_for_each(|(app, declared)| update(connection, app, declared))
}

pub(in crate::store) fn of_collection(
    connection: &mut dyn Connection,
    collection: &str,
) -> Result<Vec<Declaration>> {
    const SQL: &str = "SELECT app, rules FROM guarded_edits_declarations WHERE collection = $1 ORDER BY app";
    let rows = connection.query(SQL, &[bytes(collection)])?.into_iter();
    rows.map(|mut row| {
        let rules = row.text(1)?.and_then(|rules| serde_json::from_str(&rules).ok());
        Ok(Declaration { app: row.text(0)?.unwrap_or_default(), rules: rules.unwrap_or_default() })
    })
    .collect()
}

/// The apps that have declared a collection or are named after it, unless they have been purged.
pub(in crate::store) fn users(
    connection: &mut dyn Connection,
    cache: &AppCache,
    collection: &str,
) -> Result<Vec<String>> {
    let mut users: Vec<_> = match tables::exist(connection)? {
        true => of_collection(connection, collection)?.into_iter().map(|own| own.app).collect(),
        false => of_all_apps(connection, cache)?
            .into_iter()
            .filter(|(_, own)| own.contains_key(collection))
            .map(|(app, _)| app)
            .collect(),
    };
    let head = Timeline::open_with_command(connection, cache, collection, None, true)?.0.head;
    users.extend(head.filter(|head| !head.is_purge()).map(|_| collection.to_owned()));
    Ok(users)
}

impl Declaration {
    pub(super) fn check(&self, collection: &str, fields: &Fields) -> Result<()> {
        let Some(declared) = self.rules["fields"].as_object() else { return Ok(()) };
        let entries = fields.entries();
        let mut flaws = Vec::from_iter(
            declared
                .iter()
                .filter_map(|(key, rule)| Some(format!("{} {}", quote(key), flaw(rule, entries.get(key))?))),
        );
        let undeclared = entries.iter().filter(|&(key, value)| {
            self.rules["strict"] == true && value != "null" && !declared.contains_key(key)
        });
        flaws
            .extend(undeclared.map(|(key, _)| {
                format!("{} is not declared, so leave it out or set it to null", quote(key))
            }));
        if flaws.is_empty() {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "The item does not fit what the manifest of \"{}\" declares for {}: {}. Its fields are {}.",
            self.app,
            quote(collection),
            cut(&flaws.join("; "), 2000),
            listed(declared.keys().map(|key| quote(key)), 1000),
        )))
    }
}

/// How a value, as JSON text, breaks its rule. Types have JavaScript's names.
fn flaw(rule: &Value, json: &str) -> Option<String> {
    let kind = match json.as_bytes().first() {
        Some(b'n') => return (rule["required"] == true).then(|| "is required".to_owned()),
        Some(b'"') => "string",
        Some(b'[') => "array",
        Some(b'{') => "object",
        Some(b't' | b'f') => "boolean",
        _ => "number",
    };
    let wanted = rule["type"]
        .as_str()
        .filter(|wanted| ["string", "number", "boolean", "array", "object"].contains(wanted));
    if let Some(wanted) = wanted.filter(|&wanted| wanted != kind) {
        return Some(format!("must be of the type {}, not \"{kind}\"", quote(wanted)));
    }
    let (choices, value) = (rule["enum"].as_array()?, serde_json::from_str(json).unwrap_or_default());
    (!choices.iter().any(|choice| is_same(choice, &value)))
        .then(|| format!("must be one of {}", rule["enum"]))
}
