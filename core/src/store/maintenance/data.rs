//! The data's part in a copy, a check and a purge.

use std::collections::{BTreeSet, HashMap};

use crate::store::backend::{Connection, Param};
use crate::store::data::declarations;
use crate::store::data::tables::{self, Change, SETTINGS, STORE, StoredItem};
use crate::store::data::writer::Writer;
use crate::store::history::AppCache;
use crate::store::history::state::{checksum, encode};
use crate::store::refusals::corrupt;
use crate::text::quote::quote;
use crate::{Error, Reason, Result};

/// Replays the log that the target lacks. So the copy is of one moment, and blocks no writer.
pub(super) fn copy(source: &mut dyn Connection, target: &mut dyn Connection, cache: &AppCache) -> Result<()> {
    if tables::exist(source)? {
        let mut writer = Writer::migrating(target, cache)?;
        let seq = writer.summary(STORE)?.seq;
        if seq > 0
            && tables::log_after(source, seq - 1, 1)? != tables::log_after(writer.connection, seq - 1, 1)?
        {
            let message = "The target's data has a history of its own, or one that the source has purged. Copy to a store without data.";
            return Err(Error::unchanged(Reason::AlreadyExists, message));
        }
        tables::each_log_row(source, seq, |row| writer.append(&row))?;
        writer.finish()?;
        for mut row in source.query("SELECT collection, app FROM guarded_edits_declarations", &[])? {
            const SQL: &str =
                "INSERT INTO guarded_edits_declarations VALUES ($1, $2, NULL) ON CONFLICT DO NOTHING";
            target.execute(
                SQL,
                &[Param::Bytes(row.bytes(0)?.as_deref()), Param::Text(&row.text(1)?.unwrap_or_default())],
            )?;
        }
    }
    if tables::exist(target)? { declarations::update_all(target, cache) } else { Ok(()) }
}

/// Rebuilds the items from the log, and compares them. What others write meanwhile is left out.
pub(super) fn verify(connection: &mut dyn Connection) -> Result<()> {
    if !tables::exist(connection)? {
        return Ok(());
    }
    let summaries = HashMap::<_, _>::from_iter(tables::summaries(connection)?);
    let start = summaries.get(STORE).map_or(0, |store| store.seq);
    let digest = |item: &StoredItem| (item.collection.clone(), checksum(&encode(item)));
    let [mut stored, mut rebuilt] = [HashMap::new(), HashMap::new()];
    tables::each_item(connection, |item| _ = stored.insert(item.id.clone(), digest(&item)))?;
    let (mut rows, mut latest, mut purged, mut written) =
        (0, HashMap::new(), BTreeSet::new(), BTreeSet::new());
    tables::each_log_row(connection, 0, |row| {
        rows += u64::from(row.seq <= start);
        match row.event.as_ref().map(|event| &event.change) {
            None => {}
            Some(Change::Purged(collection, _)) if row.seq > start => drop(purged.insert(collection.clone())),
            Some(change) if row.seq > start => written.extend(change.item().map(|item| item.id.clone())),
            Some(change) => {
                latest.insert(change.collection().to_owned(), row.seq);
                match change {
                    Change::Deleted(item) => drop(rebuilt.remove(&item.id)),
                    _ => rebuilt.extend(change.item().map(|item| (item.id.clone(), digest(item)))),
                }
            }
        }
        Ok(())
    })?;
    if rows != start {
        return Err(corrupt("a change is missing from the log of its data"));
    }
    let mut counts = HashMap::<&str, u64>::new();
    rebuilt.values().for_each(|(collection, _)| *counts.entry(collection).or_default() += 1);
    let is_miscounted = |name: &&String| {
        let kept = summaries.get(*name).map(|summary| (summary.items, summary.seq));
        *name != STORE
            && !purged.contains(*name)
            && kept
                != latest.get(*name).map(|&seq| (counts.get(name.as_str()).map_or(0, |&count| count), seq))
    };
    if let Some(name) = summaries.keys().chain(latest.keys()).find(is_miscounted) {
        return Err(corrupt(format!("the summary of the collection {} is not that of its log", quote(name))));
    }
    let differs = |&(id, (collection, _)): &(&String, &(String, u64))| {
        !written.contains(id) && !purged.contains(collection) && stored.get(id) != rebuilt.get(id)
    };
    let wrong = stored.iter().chain(&rebuilt).find(differs);
    wrong.map_or(Ok(()), |(id, _)| Err(corrupt(format!("the item {} is not what its log says", quote(id)))))
}

/// Removes an app's preferences, and the collections that are its alone. Returns those that other apps use too.
pub(super) fn purge(
    connection: &mut dyn Connection,
    cache: &AppCache,
    app: &str,
    actor: Option<&str>,
) -> Result<Vec<String>> {
    if !tables::exist(connection)? {
        return Ok(Vec::new());
    }
    connection.lock_data();
    let rows = connection.query(
        "DELETE FROM guarded_edits_declarations WHERE app = $1 RETURNING collection",
        &[Param::Text(app)],
    )?;
    let mut collections: BTreeSet<_> =
        rows.into_iter().map(|mut row| Ok(row.text(0)?.unwrap_or_default())).collect::<Result<_>>()?;
    collections.extend((app != SETTINGS).then(|| app.to_owned()));
    let (mut writer, mut kept) = (Writer::new(connection), Vec::new());
    for collection in collections {
        if writer.summary(&collection)?.seq == 0 {
            continue;
        } else if declarations::users(writer.connection, cache, &collection)?.iter().any(|user| user != app) {
            kept.push(collection);
        } else {
            writer.record(Change::Purged(collection, None), actor, None)?;
        }
    }
    if writer.summary(SETTINGS)?.seq > 0 {
        writer.record(Change::Purged(SETTINGS.to_owned(), Some(app.to_owned())), actor, None)?;
    }
    writer.finish().map(|()| kept)
}
