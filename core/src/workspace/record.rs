//! A change as it is kept: first as its commit's journal, then as history. See docs/workspace-format.md.

use std::io::{self, BufRead, ErrorKind, Read};

use serde::{Deserialize, Serialize};

use super::results::{ChangedFile, FileAction};
use crate::change::Change;
use crate::fs::journal::Journal;
use crate::fs::steps::{FileStep, Steps};
use crate::fs::tree::Bytes;
use crate::text::hash::sha256;
use crate::writes::Fingerprint;

const FORMAT: u32 = 1;
const CHECKSUM_DIGITS: usize = 16;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) format: u32,
    pub(super) change: u64,
    pub(super) token: String,
    /// Milliseconds since 1970.
    pub(super) written_at: i64,
    pub(super) actor: Option<String>,
    pub(super) command: Option<(String, Fingerprint)>,
    pub(super) undoes: Option<u64>,
    pub(super) files: Vec<FileHeader>,
    pub(super) made_folders: Vec<String>,
    pub(super) removed_folders: Vec<String>,
    pub(super) warnings: Vec<String>,
}

/// A file at one end of a change.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Side {
    pub(super) path: String,
    pub(super) sha256: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FileHeader {
    pub(super) before: Option<Side>,
    pub(super) after: Option<Side>,
    pub(super) is_link: bool,
    pub(super) mode: Option<u32>,
    pub(super) new_mode: Option<u32>,
    /// Whether its splices are the spans that edits named, and not only a way to store the new bytes.
    pub(super) is_exact: bool,
    /// The bytes that it takes in the body: its old content, and its splices.
    pub(super) stored: [u64; 2],
}

/// A file's bytes before and after, empty where it is absent.
#[derive(Clone, Default)]
pub(super) struct Contents {
    pub(super) bytes: [Bytes; 2],
    /// The spans that edits named, in a UTF-8 file's bytes.
    pub(super) exact: Option<Change>,
}

pub(super) struct Record {
    pub(super) header: Header,
    /// None for a file whose bytes stay as they are, once it is read back.
    pub(super) contents: Vec<Option<Contents>>,
}

pub(super) fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "it is damaged")
}

impl FileHeader {
    pub(crate) fn paths(&self) -> [Option<&str>; 2] {
        [&self.before, &self.after].map(|side| side.as_ref().map(|side| &*side.path))
    }

    pub(crate) fn hashes(&self) -> [Option<&str>; 2] {
        [&self.before, &self.after].map(|side| side.as_ref().map(|side| &*side.sha256))
    }

    pub(super) fn path(&self) -> &str {
        self.paths()[1].or(self.paths()[0]).unwrap_or_default()
    }

    pub(super) fn keeps_bytes(&self) -> bool {
        self.hashes()[0] == self.hashes()[1]
    }

    pub(super) fn summary(&self) -> ChangedFile {
        let (action, moved_from) = match self.paths() {
            [None, _] => (FileAction::Created, None),
            [_, None] => (FileAction::Deleted, None),
            [from, to] if from == to => (FileAction::Edited, None),
            [from, _] => (FileAction::Moved, from.map(str::to_owned)),
        };
        ChangedFile {
            path: self.path().to_owned(),
            action,
            sha256: self.hashes()[1].map(str::to_owned),
            moved_from,
        }
    }

    /// Reads this file's part of the body, and checks it against the hashes.
    pub(super) fn read_contents(&self, body: &mut impl Read) -> io::Result<Option<Contents>> {
        if self.keeps_bytes() {
            return Ok(None);
        }
        let [mut before, mut splices] = [Vec::new(), Vec::new()];
        body.take(self.stored[0]).read_to_end(&mut before)?;
        body.take(self.stored[1]).read_to_end(&mut splices)?;
        let (after, exact) = replay(&before, &splices, self.is_exact).ok_or_else(damaged)?;
        let is_whole = |(bytes, hash): (&[u8], Option<&str>)| {
            hash.map_or(bytes.is_empty(), |hash| sha256(bytes) == hash)
        };
        if ![&*before, &*after].into_iter().zip(self.hashes()).all(is_whole) {
            return Err(damaged());
        }
        Ok(Some(Contents { bytes: [before.into(), after.into()], exact }))
    }
}

impl Header {
    /// Reads the commit's marks and the header, and leaves `source` at the body.
    pub(super) fn read(source: &mut impl BufRead) -> io::Result<(Vec<u8>, Self)> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let (mut marks, mut line) = (Vec::new(), Vec::new());
        source.read_until(b'\n', &mut marks)?;
        source.read_until(b'\n', &mut line)?;
        let (checksum, json) = line.trim_ascii_end().split_at_checked(CHECKSUM_DIGITS).ok_or_else(damaged)?;
        if !sha256(json).as_bytes().starts_with(checksum) {
            return Err(damaged());
        }
        match serde_json::from_slice::<Self>(json) {
            Ok(header) if header.format == FORMAT && marks.len() == header.files.len() + 2 => {
                Ok((marks, header))
            }
            _ if serde_json::from_slice(json).is_ok_and(|Version { format }| format > FORMAT) => {
                Err(io::Error::new(ErrorKind::Unsupported, "a later release of guarded-edits wrote it"))
            }
            _ => Err(damaged()),
        }
    }

    /// The id by which a resend finds this change. An unknown outcome hands out the token as one.
    pub(super) fn command_id(&self) -> &str {
        self.command.as_ref().map_or(&self.token, |(id, _)| id)
    }
}

impl Record {
    pub(super) fn read(header: Header, body: &mut impl Read) -> io::Result<Self> {
        let contents = header.files.iter().map(|file| file.read_contents(body)).collect::<io::Result<_>>()?;
        Ok(Self { header, contents })
    }

    /// It as the journal of a commit that has not begun, in parts that follow each other.
    pub(super) fn stored(&self) -> io::Result<Vec<Bytes>> {
        let (mut header, mut body) = (Header { format: FORMAT, ..self.header.clone() }, Vec::new());
        for (file, contents) in header.files.iter_mut().zip(&self.contents) {
            if let Some(contents) = contents.as_ref().filter(|_| !file.keeps_bytes()) {
                let (before, splices) = (&contents.bytes[0], contents.splices());
                (file.stored, file.is_exact) =
                    ([before.len(), splices.len()].map(|size| size as u64), contents.exact.is_some());
                body.extend([before.clone(), splices.into()]);
            }
        }
        let (marks, json) = (Journal::first_marks(header.files.len()), serde_json::to_vec(&header)?);
        let head = [&marks[..], b"\n", &sha256(&json).as_bytes()[..CHECKSUM_DIGITS], &json, b"\n"].concat();
        body.insert(0, head.into());
        Ok(body)
    }

    pub(super) fn steps(&self) -> Steps {
        let step = |(file, contents): (&FileHeader, &Option<Contents>)| {
            let [from, to] = file.paths().map(|path| path.map(str::to_owned));
            let contents = contents.as_ref().map(|contents| contents.bytes.clone());
            FileStep { from, to, contents, is_link: file.is_link, mode: file.mode, new_mode: file.new_mode }
        };
        Steps {
            token: self.header.token.clone(),
            files: self.header.files.iter().zip(&self.contents).map(step).collect(),
            made_folders: self.header.made_folders.clone(),
            removed_folders: self.header.removed_folders.clone(),
        }
    }
}

impl Contents {
    /// Each as its start, its end and its new length in four bytes each, and then its new bytes.
    fn splices(&self) -> Vec<u8> {
        let mut stored = Vec::new();
        let mut add = |start: usize, end: usize, new: &[u8]| {
            stored
                .extend([start, end, new.len()].into_iter().flat_map(|number| (number as u32).to_le_bytes()));
            stored.extend_from_slice(new);
        };
        let [before, after] = &self.bytes;
        match &self.exact {
            Some(change) => change
                .splices()
                .for_each(|splice| add(splice.old.start, splice.old.end, splice.new.as_bytes())),
            None => {
                let start = before.iter().zip(after.iter()).take_while(|(a, b)| a == b).count();
                let tails = before[start..].iter().rev().zip(after[start..].iter().rev());
                let kept = tails.take_while(|(a, b)| a == b).count();
                add(start, before.len() - kept, &after[start..after.len() - kept]);
            }
        }
        stored
    }
}

fn replay(before: &[u8], mut stored: &[u8], is_exact: bool) -> Option<(Vec<u8>, Option<Change>)> {
    let (mut after, mut from) = (Vec::with_capacity(before.len() + stored.len()), 0);
    let mut exact =
        if is_exact { Some((Change::default(), simdutf8::basic::from_utf8(before).ok()?)) } else { None };
    while !stored.is_empty() {
        let mut number = || Some(u32::from_le_bytes(stored.split_off(..4)?.try_into().ok()?) as usize);
        let (start, end, length) = (number()?, number()?, number()?);
        let new = stored.split_off(..length)?;
        before.get(start..end)?;
        after.extend_from_slice(before.get(std::mem::replace(&mut from, end)..start)?);
        after.extend_from_slice(new);
        if let Some((change, text)) = &mut exact {
            text.get(start..end)?;
            change.push(start..end, str::from_utf8(new).ok()?, 0);
        }
    }
    after.extend_from_slice(&before[from..]);
    Some((after, exact.map(|(change, _)| change)))
}
