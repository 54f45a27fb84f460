//! Blobs in a table of the store, which is created when the first one is written.

use super::AppStore;
use super::backend::{Connection, Param, Scope};
use crate::Result;
use crate::blobs::{BlobAccess, BlobWork, Blobs, Key, NEW, beyond_bounds};

const CREATE: &str = "CREATE TABLE guarded_edits_blobs (
    id BYTEA PRIMARY KEY, kind TEXT NOT NULL, written_at BIGINT NOT NULL, size BIGINT NOT NULL, bytes BYTEA NOT NULL)";

fn has_table(connection: &mut dyn Connection) -> Result<bool> {
    connection.has_table("guarded_edits_blobs")
}

fn read(connection: &mut dyn Connection, key: Key) -> Result<Option<Vec<u8>>> {
    let rows = connection
        .query("SELECT bytes FROM guarded_edits_blobs WHERE id = $1", &[Param::Bytes(Some(&key.id))])?;
    rows.into_iter().next().map_or(Ok(None), |mut row| row.bytes(0))
}

fn evict_oldest(connection: &mut dyn Connection, key: Key) -> Result<()> {
    const LIST: &str = "SELECT id, written_at, size FROM guarded_edits_blobs WHERE kind = $1";
    let rows = connection.query(LIST, &[Param::Text(key.kind.name())])?.into_iter();
    let blobs =
        rows.map(|mut row| Ok((row.bytes(0)?, row.int(1)?, row.int(2)? as u64))).collect::<Result<_>>()?;
    beyond_bounds(blobs).try_for_each(|id| {
        connection.execute("DELETE FROM guarded_edits_blobs WHERE id = $1", &[Param::Bytes(id.as_deref())])
    })
}

impl Blobs for AppStore {
    fn with_blob(&self, key: Key, access: BlobAccess, work: BlobWork<'_>) -> Result<()> {
        let exists = self.pool.run(has_table)?;
        if access == BlobAccess::Read {
            let bytes = if exists { self.pool.run(|connection| read(connection, key))? } else { None };
            return work(&mut bytes.unwrap_or(vec![NEW]));
        } else if !exists {
            let create = |connection: &mut dyn Connection| {
                if has_table(connection)? { Ok(()) } else { connection.execute(CREATE, &[]) }
            };
            self.pool.transaction(Scope::Store, self.cancel.as_ref(), create, |_| {})?;
        }
        const WRITE: &str = "INSERT INTO guarded_edits_blobs VALUES ($1, $2, $3, $4, $5) ON CONFLICT (id) \
                             DO UPDATE SET written_at = excluded.written_at, size = excluded.size, bytes = excluded.bytes";
        let work = std::cell::RefCell::new(work);
        let update = |connection: &mut dyn Connection| {
            let earlier = read(connection, key)?;
            if earlier.is_none() && key.evicts_others() {
                evict_oldest(connection, key)?;
            }
            let mut bytes = earlier.unwrap_or(vec![NEW]);
            work.borrow_mut()(&mut bytes)?;
            let (id, kind, now) =
                (Param::Bytes(Some(&key.id)), Param::Text(key.kind.name()), Param::Int(crate::clock::now()));
            connection.execute(WRITE, &[id, kind, now, Param::count(bytes.len()), Param::Bytes(Some(&bytes))])
        };
        // No app has such a name, so this lock is the blob's own.
        self.pool.transaction(Scope::App(&format!("{:?}", key.id)), self.cancel.as_ref(), update, |_| {})
    }
}

impl AppStore {
    pub(super) fn evict_blobs(&self) -> Result<()> {
        if !self.pool.run(has_table)? {
            return Ok(());
        }
        let evict =
            |connection: &mut dyn Connection| connection.execute("DELETE FROM guarded_edits_blobs", &[]);
        self.pool.transaction(Scope::Store, None, evict, |_| {})
    }
}
