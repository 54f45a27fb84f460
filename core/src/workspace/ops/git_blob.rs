//! Git's ids of file contents, as a diff's `index` line abbreviates them.

use sha1::{Digest, Sha1};

/// Whether `id` is a prefix of the blob id of these bytes, with or without git's CRLF conversion.
pub(super) fn is_blob(id: &str, bytes: &[u8]) -> bool {
    let has_id = |bytes: &[u8]| has_id::<Sha1>(id, bytes) || has_id::<sha2::Sha256>(id, bytes);
    has_id(bytes)
        || str::from_utf8(bytes)
            .is_ok_and(|text| text.contains("\r\n") && has_id(text.replace("\r\n", "\n").as_bytes()))
}

fn has_id<Hash: Digest>(id: &str, bytes: &[u8]) -> bool {
    let digest = Hash::new().chain_update(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize();
    digest.iter().map(|byte| format!("{byte:02x}")).collect::<String>().starts_with(&id.to_ascii_lowercase())
}
