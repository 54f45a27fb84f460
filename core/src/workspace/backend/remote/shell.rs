//! Writes commands in which paths and bytes stay data, and computes the checksums that a shell can.

use std::fmt::Write;
use std::io;

use crate::text::hash::sha256;
use crate::text::quote::{cut, visible_json};

/// Linux takes 128 KiB in one argument, and a sandbox may quote a command again.
pub(super) const COMMAND_BYTES: usize = 60_000;

/// A word for any text. It has no line break of its own, which a sandbox might convert.
pub(super) fn word(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''").replace('\n', r#"'"$N"'"#).replace('\r', r#"'"$R"'"#))
}

/// The same for a path from the root, which no program can take for an option.
pub(super) fn path(path: &str) -> String {
    if path.is_empty() { ".".to_owned() } else { word(&format!("./{path}")) }
}

pub(super) fn paths(all: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    all.into_iter().map(|own| path(own.as_ref())).collect::<Vec<_>>().join(" ")
}

/// A command in ASCII that prints these bytes. It has no slash, since a sandbox may rewrite what looks like a path.
pub(super) fn printing(bytes: &[u8]) -> String {
    let mut format = String::with_capacity(bytes.len() + 10);
    for (at, &byte) in bytes.iter().enumerate() {
        let _ = match byte {
            b'\n' => write!(format, r"\n"),
            b' '..=b'~' if !b"'%/\\".contains(&byte) && (at, byte) != (0, b'-') => {
                write!(format, "{}", char::from(byte))
            }
            _ => write!(format, "\\{byte:03o}"),
        };
    }
    format!("printf '{format}'")
}

/// A script of `functions` and then `body`. Nothing of it runs unless all of it arrives.
pub(super) fn script(functions: &str, body: &str) -> String {
    let lines =
        [include_str!("common.sh"), functions, body].into_iter().flat_map(str::lines).map(str::trim_start);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    format!("main() {{\n{}\n}}\nmain </dev/null 2>&1\n", lines.join("\n"))
}

/// A command that runs a script in a shell of its own, whatever shell the sandbox has and keeps.
pub(super) fn command(script: &str) -> String {
    format!("{{ sh <<'GUARDED_EDITS'\n{script}GUARDED_EDITS\n}}")
}

/// The failure of a command that did not end as its script does.
pub(super) fn unfinished(code: i64, output: &[u8]) -> io::Error {
    let output = String::from_utf8_lossy(output);
    let is_data =
        |line: &&str| line.len() > 40 && !line.trim().contains(' ') || line.starts_with("guarded-edits ");
    let said: Vec<_> =
        output.lines().filter(|line| !line.trim().is_empty() && !is_data(line)).take(4).collect();
    let said = if said.is_empty() {
        String::new()
    } else {
        format!(": {}", visible_json(&cut(&said.join(" "), 300)))
    };
    io::Error::other(format!(
        "the command failed{}{}",
        if code == 0 { String::new() } else { format!(" with exit code {code}") },
        said.trim_end_matches('.')
    ))
}

/// What `sha256sum` and `cksum` give for these bytes, since either may be all that there is.
pub(super) fn sums(bytes: &[u8]) -> [String; 2] {
    [sha256(bytes), cksum(bytes)]
}

pub(super) fn has_sum(bytes: &[u8], sum: &str) -> bool {
    sum == if sum.len() == 64 { sha256(bytes) } else { cksum(bytes) }
}

fn cksum(bytes: &[u8]) -> String {
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_CKSUM);
    let (mut digest, length) = (CRC.digest(), bytes.len() as u64);
    digest.update(bytes);
    digest.update(&length.to_le_bytes()[..8 - length.leading_zeros() as usize / 8]);
    digest.finalize().to_string()
}
