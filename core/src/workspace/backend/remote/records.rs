//! Reads what the functions of queries.sh print. No name has `//` or a NUL, so those end one.
//!
//! | Record | Says |
//! | --- | --- |
//! | `MODE SIZE OWNER GROUP LINKS INODE WRITTEN CREATED PATH//` | what is at a path |
//! | `L` path, target | where a link leads |
//! | `U` path | that it cannot be read or listed |
//! | `H` and a line of `sha256sum` or `cksum` | a file's checksum |
//! | `P` path, `T` seconds | the root, and the time |
//! | `F`, `X` | that `find`, or another program, failed |
//! | `M` | that all but the contents has been printed |
//! | `B`, such a line for each file, `=`, their bytes | contents |
//! | `S` path, its bytes | the same for one file, after a batch in which a file changed |
//! | `E` | the end |
//!
//! Bytes end with a line that has a random text twice, and then `+` if they are good.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};

use memchr::memmem::find;

use super::known::Entry;
use crate::fs::tree::{Attributes, Birth, FileKind};

#[derive(Default)]
pub(super) struct Records {
    pub(super) root: Option<String>,
    /// When the query began, by the other side's clock.
    pub(super) time: Option<i64>,
    pub(super) entries: BTreeMap<String, Entry>,
    pub(super) contents: Vec<(String, Vec<u8>)>,
    pub(super) has_all_entries: bool,
    pub(super) is_whole: bool,
}

struct Reader<'a> {
    rest: &'a [u8],
    end_of_bytes: String,
}

fn from_root(printed: &[u8]) -> String {
    String::from_utf8_lossy(printed.strip_prefix(b"./").unwrap_or_default()).into_owned()
}

/// Reads as far as the output is whole.
pub(super) fn read(output: &[u8], nonce: &str) -> io::Result<Records> {
    let (mut records, mut failures) = (Records::default(), Vec::new());
    Reader { rest: output, end_of_bytes: format!("\n{nonce}{nonce}") }.read_all(&mut records, &mut failures);
    // `find` also fails on a folder that is closed to it, and that is reported as such.
    let has_closed =
        records.entries.values().any(|entry| entry.kind == FileKind::Folder && entry.flaw.is_some());
    if records.has_all_entries && failures.iter().any(|&program| program == b'X' || !has_closed) {
        return Err(io::Error::new(
            ErrorKind::InvalidData,
            "`find`, `stat` or `grep` failed on the other side",
        ));
    }
    Ok(records)
}

impl<'a> Reader<'a> {
    fn until(&mut self, end: &[u8]) -> Option<&'a [u8]> {
        let (part, rest) = self.rest.split_at(find(self.rest, end)?);
        self.rest = &rest[end.len()..];
        Some(part)
    }

    fn line(&mut self) -> Option<&'a [u8]> {
        self.until(b"\n")
    }

    fn read_all(&mut self, records: &mut Records, failures: &mut Vec<u8>) -> Option<()> {
        loop {
            let (&kind, after) = self.rest.split_first()?;
            if !kind.is_ascii_uppercase() {
                records.entries.extend([self.entry()?]);
                continue;
            }
            self.rest = after;
            match kind {
                b'P' => records.root = String::from_utf8(self.until(b"\0")?.to_vec()).ok(),
                b'T' => records.time = milliseconds(self.line()?, 0),
                b'L' => {
                    let (path, target) = (from_root(self.until(b"\0")?), self.until(b"\n\0")?);
                    let link = Entry::of(
                        FileKind::Link(String::from_utf8_lossy(target).as_ref().into()),
                        target.len() as u64,
                    );
                    let birth = records.entries.get(&path).and_then(|entry| entry.birth);
                    let flaw = str::from_utf8(target).is_err().then_some(ErrorKind::InvalidData);
                    records.entries.insert(path, Entry { birth, flaw, ..link });
                }
                b'U' => {
                    let entry = records.entries.get_mut(&from_root(self.until(b"\0")?));
                    entry
                        .into_iter()
                        .for_each(|entry| entry.flaw = entry.flaw.or(Some(ErrorKind::PermissionDenied)));
                }
                b'H' => {
                    let line = self.line()?;
                    let entry = find(line, b" ./")
                        .and_then(|at| records.entries.get_mut(&from_root(&line[at + 1..])));
                    let sum = String::from_utf8_lossy(line).split(' ').next().map(str::to_owned);
                    entry.into_iter().for_each(|entry| entry.sum.clone_from(&sum));
                }
                b'B' => records.contents.extend(self.line().and_then(|_| self.batch())?),
                b'S' => {
                    let path = from_root(self.until(b"\0")?);
                    records.contents.extend(self.bytes()?.map(|bytes| (path, bytes.to_vec())));
                }
                b'M' => records.has_all_entries = self.line().is_some(),
                b'E' => records.is_whole = self.line().is_some(),
                _ => failures.push(self.line().map(|_| kind)?),
            }
        }
    }

    fn entry(&mut self) -> Option<(String, Entry)> {
        let fields: Vec<_> = self.until(b"//\n")?.splitn(9, |&byte| byte == b' ').collect();
        let &[[kind, letters @ ..], size, owner, group, links, inode, written, created, path] = &fields[..]
        else {
            return None;
        };
        let bit = |(at, letter): (usize, &u8)| {
            let special = u32::from(b"sStT".contains(letter)) << (11 - at / 3);
            u32::from(!b"-ST".contains(letter)) << (8 - at) | special
        };
        let mode = letters.iter().take(9).enumerate().map(bit).sum();
        // A file must never seem older than it is.
        let [written, created] = [written, created].map(|time| milliseconds(time, 1000));
        let entry = Entry {
            kind: match kind {
                b'-' => FileKind::File,
                b'd' => FileKind::Folder,
                _ => FileKind::Special,
            },
            size: if *kind == b'd' { 0 } else { number(size) },
            attributes: Some(Attributes {
                owner: number(owner) as u32,
                group: number(group) as u32,
                mode,
                extended: BTreeMap::new(),
            }),
            birth: created.or(written).zip(written).map(|(by, written)| Birth {
                by,
                inode: number(inode),
                written,
            }),
            shared_id: (*kind == b'-' && number(links) > 1).then(|| (0, number(inode))),
            sum: None,
            flaw: str::from_utf8(path).is_err().then_some(ErrorKind::InvalidData),
        };
        Some((from_root(path), entry))
    }

    /// None inside if they are not good.
    fn bytes(&mut self) -> Option<Option<&'a [u8]>> {
        let bytes = self.until(self.end_of_bytes.clone().as_bytes())?;
        Some((self.line()? == b"+").then_some(bytes))
    }

    /// Empty if a file could not be read or was being written.
    fn batch(&mut self) -> Option<Vec<(String, Vec<u8>)>> {
        let mut files = Vec::new();
        while !self.rest.starts_with(b"=\n") {
            files.push(self.entry()?);
        }
        self.line()?;
        let total = files.iter().map(|(_, entry)| entry.size as usize).sum::<usize>();
        let Some(mut bytes) = self.bytes()?.filter(|bytes| bytes.len() == total) else {
            return Some(Vec::new());
        };
        files
            .into_iter()
            .map(|(path, entry)| Some((path, bytes.split_off(..entry.size as usize)?.to_vec())))
            .collect()
    }
}

/// Zero for a field that this `stat` does not know.
fn number(digits: &[u8]) -> u64 {
    str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// Reads seconds since 1970. `rounding` is added if they have no fraction.
fn milliseconds(text: &[u8], rounding: i64) -> Option<i64> {
    let mut parts = text.split(|&byte| byte == b'.');
    let seconds = Some(number(parts.next()?) as i64).filter(|&seconds| seconds > 0)?;
    let fraction = parts
        .next()
        .and_then(|digits| digits.get(..3))
        .filter(|digits| digits.iter().all(u8::is_ascii_digit));
    Some(1000 * seconds + fraction.map_or(rounding, |digits| number(digits) as i64))
}
