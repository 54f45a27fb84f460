//! Learns of the tree by `run`.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use super::callbacks::Callbacks;
use super::known::{EXCLUDES, Entry, IGNORE_FILES, Known, Listing};
use super::shell::{self, COMMAND_BYTES};
use super::{output, records};
use crate::fs::steps::{OWN_PREFIX, Steps};
use crate::fs::tree::{FileKind, ancestors, is_within, join, split};
use crate::limits;

/// A listing does not enter these, which are large and nearly always ignored. One that is not costs another round trip.
const PRUNED: [&str; 12] = [
    ".git",
    ".hg",
    ".jj",
    ".svn",
    ".mypy_cache",
    ".next",
    ".tox",
    ".venv",
    "node_modules",
    "target",
    "venv",
    OWN_PREFIX,
];
/// A larger file is fetched by `read`, if there is that, and for a search only once it is known to be text.
const INLINE_BYTES: usize = 4 << 20;
const READS_OF_A_CHANGING_FILE: usize = 3;
/// The starts of UTF-16, in which `grep` would find nothing.
const BOMS: [&[u8]; 2] = [b"^\xFF\xFE", b"^\xFE\xFF"];

pub(super) struct Shell<'a> {
    pub(super) callbacks: &'a Callbacks,
    pub(super) known: &'a mut Known,
}

impl Shell<'_> {
    /// Runs the commands that print entries, and then those that print contents. Returns the folders that it met.
    fn query(&mut self, settings: &str, entries: &str, contents: &str) -> io::Result<Vec<String>> {
        // `find` fails if a folder is removed while it runs, as in a build.
        for _ in 1..READS_OF_A_CHANGING_FILE {
            match self.query_once(settings, entries, contents) {
                Err(error) if error.kind() == ErrorKind::InvalidData => {}
                outcome => return outcome,
            }
        }
        self.query_once(settings, entries, contents).map_err(|error| {
            if error.kind() == ErrorKind::InvalidData { io::Error::other(error.to_string()) } else { error }
        })
    }

    fn query_once(&mut self, settings: &str, entries: &str, contents: &str) -> io::Result<Vec<String>> {
        let (can_read, nonce) = (self.callbacks.has.read, Steps::new_token());
        let query = |contents: &str| {
            let functions = include_str!("queries.sh");
            format!(
                "NONCE={nonce} {settings}\n{functions}printf 'P%s\\000' \"$(pwd -P)\"; echo \"T$(date +%s.%N)\"\n{entries}\necho M\n{contents}\necho E"
            )
        };
        // Where output is limited, `read` takes fewer round trips than pages do.
        let if_limited = if can_read { "" } else { contents };
        let first = output::run(
            self.callbacks,
            &query(if self.known.is_output_limited { if_limited } else { contents }),
        )?;
        let mut found = records::read(&first.bytes, &nonce)?;
        self.known.is_output_limited |= first.limit.is_some();
        match first.limit {
            Some(_) if found.has_all_entries && can_read => found.is_whole = true,
            Some(size) => {
                found = records::read(&output::in_pages(self.callbacks, &query(if_limited), size)?, &nonce)?
            }
            None => {}
        }
        if !(found.has_all_entries && found.is_whole) {
            return Err(io::Error::other("a command on the other side ended early"));
        }
        (self.known.root, self.known.time) = (found.root, self.known.time.or(found.time));
        let is_folder =
            |(path, entry): (&String, &Entry)| (entry.kind == FileKind::Folder).then(|| path.clone());
        let folders = found.entries.iter().filter_map(is_folder).collect();
        for (path, entry) in found.entries {
            let sum = entry.sum.clone();
            self.known.add(&path, entry).sum = sum;
        }
        for (path, bytes) in found.contents {
            if self.known.entries.contains_key(&path) && self.known.lacks_contents(&path) {
                self.known.add_contents(&path, bytes);
            }
        }
        Ok(folders)
    }

    /// What is at each path and above it, and the contents of `files`.
    pub(super) fn files(&mut self, files: &[&str], others: &[&str]) -> io::Result<()> {
        let mut bytes = 0;
        let wanted: Vec<_> =
            files.iter().map(|&path| (path, true)).chain(others.iter().map(|&path| (path, false))).collect();
        // A path is sent twice, and so may its folders be.
        let fit = |_: &_, (next, _): &(&str, bool)| {
            bytes += 3 * shell::path(next).len();
            bytes < COMMAND_BYTES || std::mem::take(&mut bytes) == 0
        };
        let most = if self.callbacks.has.read { INLINE_BYTES } else { limits::FILE_BYTES };
        for part in wanted.chunk_by(fit) {
            let all: BTreeSet<_> = part.iter().flat_map(|&(path, _)| ancestors(path).chain([path])).collect();
            let read = shell::paths(part.iter().filter(|(_, is_read)| *is_read).map(|(path, _)| path));
            let entries = format!("with_present about {}", shell::paths(&all));
            self.query(&format!("TIMES= MOST={}", most + 1), &entries, &format!("with_present send {read}"))?;
            all.iter().for_each(|path| _ = self.known.add(path, Entry::default()));
        }
        Ok(())
    }

    /// The contents of files whose entries may be known already.
    pub(super) fn contents(&mut self, paths: &[&str]) -> io::Result<()> {
        for _ in 0..READS_OF_A_CHANGING_FILE {
            let missing: Vec<_> =
                paths.iter().copied().filter(|path| self.known.lacks_contents(path)).collect();
            let size = |path: &&str| self.known.entries.get(*path).map(|entry| entry.size as usize);
            let sizes = missing.iter().map(size).sum::<Option<usize>>();
            match sizes.filter(|&size| size > INLINE_BYTES || self.known.is_output_limited) {
                _ if missing.is_empty() => return Ok(()),
                Some(_) if self.callbacks.has.read => {
                    for (path, file) in missing.iter().zip(self.callbacks.read(&missing, "")?) {
                        match file {
                            Some(bytes) => self.known.add_contents(path, bytes),
                            None => {
                                return Err(io::Error::other("`read` finds no file where `run` finds one"));
                            }
                        }
                    }
                }
                _ => {
                    // One that has gone since must be seen to have.
                    let earlier: Vec<_> =
                        missing.iter().map(|&path| self.known.entries.remove(path)).collect();
                    self.files(&missing, &[])?;
                    for (&path, earlier) in missing.iter().zip(earlier) {
                        self.keep_identity(path, earlier);
                    }
                }
            }
        }
        let is_left = paths.iter().any(|path| self.known.lacks_contents(path));
        if is_left { Err(io::Error::other("a file is being written by another program")) } else { Ok(()) }
    }

    /// Only a listing has a file's checksum and its birth.
    fn keep_identity(&mut self, path: &str, earlier: Option<Entry>) {
        let (Some(earlier), Some(now)) = (earlier, self.known.entries.get_mut(path)) else { return };
        let bytes = self.known.contents.get(path);
        (now.birth, now.sum) =
            (earlier.birth, earlier.sum.filter(|sum| bytes.is_none_or(|bytes| shell::has_sum(bytes, sum))));
    }

    /// Everything under these folders, with the ignore files in and above them. One may be a file.
    pub(super) fn trees(&mut self, starts: &[&str]) -> io::Result<()> {
        let pruned: Vec<_> =
            PRUNED.into_iter().filter(|name| starts.iter().all(|start| split(start).1 != *name)).collect();
        let any_of = |names: &[&str]| {
            names.iter().map(|name| format!("-name {name}")).collect::<Vec<_>>().join(" -o ")
        };
        let folders: BTreeSet<_> = starts
            .iter()
            .filter(|start| !start.is_empty())
            .flat_map(|start| ancestors(start).chain([""]))
            .collect();
        let in_each = |names: &[&str]| {
            Vec::from_iter(folders.iter().flat_map(|folder| names.iter().map(|name| join(folder, name))))
        };
        let excludes = folders.iter().chain(starts).map(|folder| join(folder, EXCLUDES));
        let (ignore_files, all) =
            (Vec::from_iter(in_each(&IGNORE_FILES).into_iter().chain(excludes)), shell::paths(starts));
        let others = folders.iter().chain(starts).map(|&path| path.to_owned());
        let above: Vec<_> = others
            .chain(ignore_files.clone())
            .chain(in_each(&[".git"]))
            .filter(|path| !path.is_empty())
            .collect();
        let (mut names, mut settings) = (IGNORE_FILES.to_vec(), format!("TIMES= MOST={INLINE_BYTES}"));
        let entries = match &self.known.listing {
            Listing::All => format!("with_present tree {all}"),
            Listing::WithSums => {
                settings += " TIMES=1";
                // Birth times lag by a tick of the kernel, and no later file may seem older than the checkpoint.
                format!("with_present tree {all}; with_present sums {all}; sleep 0.02")
            }
            Listing::Narrowed(literals) => {
                // A notebook is searched as its cells, which its JSON spells otherwise.
                names.push("*.ipynb");
                let escaped = |literal: &Vec<u8>| {
                    Vec::from_iter(literal.iter().flat_map(|&byte| {
                        br"\.*[^$".contains(&byte).then_some(b'\\').into_iter().chain([byte])
                    }))
                };
                let patterns: Vec<_> = literals.iter().map(escaped).chain(BOMS.map(Vec::from)).collect();
                settings += &format!(" LITERALS=$({})", shell::printing(&patterns.join(&b'\n')));
                format!("with_present narrowed {all}")
            }
        };
        let met = self.query(
            &format!("{settings} found= NAMES='{}' PRUNED='-type d ( {} )'", any_of(&names), any_of(&pruned)),
            &format!("with_present about {}\n{entries}", shell::paths(&above)),
            &format!(
                "with_present send {}; with_present named {all}; with_lines send \"$found\"",
                shell::paths(&ignore_files)
            ),
        )?;
        above.iter().for_each(|path| _ = self.known.add(path, Entry::default()));
        let is_entered = |folder: &String| {
            is_within(folder, |place| starts.contains(&place)) && !pruned.contains(&split(folder).1)
        };
        self.known.listed.extend(met.into_iter().filter(is_entered));
        Ok(())
    }
}
