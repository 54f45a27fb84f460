//! An app's preferences: the items of the collection `settings`, each with a `key` and a `value`.

use serde::Serialize;
use serde_json::{Map, Value};

use super::tables::{self, SETTINGS, bytes};
use crate::Result;
use crate::store::AppStore;
use crate::store::backend::Connection;

#[derive(Default, Serialize)]
pub(crate) struct Preferences {
    /// Those of the empty group.
    global: Map<String, Value>,
    app: Map<String, Value>,
}

/// The last item with a key counts.
fn of_group(connection: &mut dyn Connection, group: &str) -> Result<Map<String, Value>> {
    const SQL: &str = "SELECT item, id, collection, group_name, sort_key FROM guarded_edits_items \
                       WHERE collection = $1 AND group_name = $2 ORDER BY sort_key DESC, id DESC LIMIT 500";
    let items = tables::items(connection, SQL, &[bytes(SETTINGS), bytes(group)])?.into_iter().rev();
    let entry = |fields: super::fields::Fields| {
        let entries = fields.entries();
        Some((entries.value("key").as_str()?.to_owned(), entries.value("value")))
    };
    Ok(items.filter_map(|item| entry(item.fields())).collect())
}

impl AppStore {
    /// With the `seq` of their last change.
    pub(crate) fn preferences(&self, app: &str) -> Result<(u64, Preferences)> {
        self.pool.run(|connection| {
            match tables::exist(connection)?.then(|| tables::summary(connection, SETTINGS)).transpose()? {
                Some(summary) if summary.seq > 0 => Ok((
                    summary.seq,
                    Preferences { global: of_group(connection, "")?, app: of_group(connection, app)? },
                )),
                _ => Ok(Default::default()),
            }
        })
    }
}
