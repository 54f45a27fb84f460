//! How a record is stored. See docs/workspace-format.md.

use std::io::{self, BufRead, ErrorKind, Read};

use serde::Deserialize;
use twox_hash::XxHash3_64;

use super::record::{FileHeader, Header};
use crate::armor::{END, damaged, packed, unpacked};
use crate::fs::journal::stored_mark;
use crate::text::hash::sha256;

pub(crate) const FORMAT: u32 = 2;
const CHECKSUM_DIGITS: usize = 16;

/// One file's packed share of the body: its old bytes, or only the removed ones, and its splices.
pub(super) type Parts = [Vec<u8>; 2];

impl Header {
    /// Reads the commit's marks and the header, and leaves `source` at the body.
    pub(crate) fn read(source: &mut impl BufRead) -> io::Result<(Vec<u8>, Self)> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let is_plain = source.fill_buf()?.first().is_some_and(u8::is_ascii);
        let (end, format) = if is_plain { (b'\n', 1) } else { (END, FORMAT) };
        let mut line = || {
            let mut line = Vec::new();
            source.read_until(end, &mut line)?;
            line.pop().filter(|&last| last == end).map(|_| line).ok_or_else(damaged)
        };
        let (marks, line) = (line()?.into_iter().map(stored_mark).collect::<Vec<_>>(), line()?);
        let line = if is_plain { line } else { unpacked(&line)? };
        let (checksum, json) = line.split_at_checked(CHECKSUM_DIGITS).ok_or_else(damaged)?;
        if !sha256(json).as_bytes().starts_with(checksum) {
            return Err(damaged());
        }
        match serde_json::from_slice::<Self>(json) {
            Ok(header) if header.format == format && marks.len() == header.files.len() + 1 => {
                Ok((marks, header))
            }
            _ if serde_json::from_slice(json).is_ok_and(|later: Version| later.format > format) => {
                Err(io::Error::new(ErrorKind::Unsupported, "a later release of guarded-edits wrote it"))
            }
            _ => Err(damaged()),
        }
    }

    /// Serialises a record, given each file's parts.
    pub(crate) fn write(mut self, marks: &[u8], body: &[Parts]) -> io::Result<Vec<u8>> {
        self.format = FORMAT;
        for (file, parts) in self.files.iter_mut().zip(body) {
            (file.stored, file.checksum) = (parts.each_ref().map(|part| part.len() as u64), checksum(parts));
        }
        let json = serde_json::to_vec(&self)?;
        let line = packed(&[&sha256(&json).as_bytes()[..CHECKSUM_DIGITS], &json].concat());
        let head = [marks, &[END], &line, &[END]];
        Ok(head.into_iter().chain(body.as_flattened().iter().map(Vec::as_slice)).collect::<Vec<_>>().concat())
    }

    /// Reads a file's parts, packing those of format 1, and says whether their checksum matches.
    pub(crate) fn read_parts(&self, file: &FileHeader, body: &mut impl Read) -> io::Result<(Parts, bool)> {
        let mut parts = Parts::default();
        for (part, size) in parts.iter_mut().zip(file.stored) {
            body.take(size).read_to_end(part)?;
        }
        let is_whole = self.format == 1 || checksum(&parts) == file.checksum;
        Ok((if self.format == 1 { parts.map(|part| packed(&part)) } else { parts }, is_whole))
    }
}

fn checksum([old, splices]: &Parts) -> u32 {
    XxHash3_64::oneshot_with_seed(XxHash3_64::oneshot(old), splices) as u32
}

/// A record in the current format, with only the files that `keep` accepts. Damaged parts are copied as they are.
pub(crate) fn rewritten(
    marks: &[u8],
    mut header: Header,
    body: &mut impl Read,
    keep: impl Fn(&FileHeader) -> bool,
) -> io::Result<Vec<u8>> {
    let (mut files, mut kept_marks, mut kept_parts) = (Vec::new(), marks[..1].to_vec(), Vec::new());
    for (file, mark) in header.files.iter().zip(&marks[1..]) {
        let (parts, _) = header.read_parts(file, body)?;
        if keep(file) {
            files.push(file.clone());
            kept_marks.push(*mark);
            kept_parts.push(parts);
        }
    }
    header.files = files;
    header.write(&kept_marks, &kept_parts)
}
