//! Looks a password up in `.pgpass`.

use std::path::Path;

use crate::fs::named;

/// The password for a host, port, database and user. The error says why an existing file was unusable.
pub(super) fn look_up(file: &Path, wanted: [&str; 4]) -> Result<Option<Vec<u8>>, String> {
    let Ok(metadata) = file.metadata() else { return Ok(None) };
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o077 != 0 {
        return Err(format!("{} was not used, since others may read it: `chmod 600` it", named(file)));
    }
    let bytes = metadata.is_file().then(|| std::fs::read(file)).transpose();
    let bytes =
        bytes.map_err(|error| format!("{} cannot be read: {error}", named(file)))?.unwrap_or_default();
    let matching = |line: &[u8]| {
        let mut rest = line;
        for value in wanted {
            rest = match rest.strip_prefix(b"*:") {
                Some(rest) => rest,
                None => Some(field(rest)).filter(|(field, _)| field == value.as_bytes())?.1,
            };
        }
        Some(field(rest).0)
    };
    let lines =
        bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&bytes).split(|byte| b"\r\n".contains(byte));
    Ok(lines.filter(|line| !line.starts_with(b"#")).find_map(matching))
}

/// Splits off the first colon-separated field, unescaped, and returns it with the rest of the line.
fn field(line: &[u8]) -> (Vec<u8>, &[u8]) {
    let (mut field, mut bytes) = (Vec::new(), line.iter());
    while let Some(byte) = bytes.next().filter(|&&byte| byte != b':') {
        field.push(*if *byte == b'\\' { bytes.next().unwrap_or(byte) } else { byte });
    }
    (field, bytes.as_slice())
}
