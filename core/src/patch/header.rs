//! Parses the header that precedes a file's hunks in a unified diff.

use super::lines::Lines;
use super::names::{first_name, is_copy_of, is_same_file, of_git_header, shared, side};
use super::operation::PatchAction;
use crate::Result;
use crate::text::hash::is_hex;
use crate::text::quote::quote_path;

pub(super) const GIT: &str = "diff --git ";

pub(super) fn names_at(lines: &Lines<'_>, at: usize) -> bool {
    lines.all[at].starts_with("--- ") && lines.get(at + 1).is_some_and(|next| next.starts_with("+++ "))
}

pub(super) fn is_binary(line: &str) -> bool {
    line == "GIT binary patch" || line.starts_with("Binary files ") && line.ends_with(" differ")
}

#[derive(Default)]
pub(super) struct Header {
    pub(super) path: Option<String>,
    pub(super) to: Option<String>,
    pub(super) other_paths: Vec<String>,
    pub(super) action: Option<PatchAction>,
    pub(super) executable: Option<bool>,
    pub(super) blobs: Option<[String; 2]>,
    /// Whether git wrote it, as its `index` line shows.
    pub(super) is_exact: bool,
    /// Whether git's extended header says that the content differs.
    pub(super) has_text: bool,
}

impl Header {
    /// Parses the header that starts at line `at`, and advances `at` past it.
    pub(super) fn parse(lines: &Lines<'_>, at: &mut usize) -> Result<Self> {
        let (mut header, gits) = (Self::default(), lines.all[*at].strip_prefix(GIT).map(str::trim_end));
        if let Some(rest) = gits {
            header.path = of_git_header(rest);
            *at += 1;
            while header.fact(lines, *at)? {
                *at += 1;
            }
        }
        if lines.get(*at).is_some_and(is_binary) {
            let file = header.path.map(|path| format!(" of {}", quote_path(&path))).unwrap_or_default();
            let rest = format!("is a binary patch{file}, and only text can be patched. Leave that file out.");
            return Err(lines.flaw(*at, rest));
        } else if *at < lines.all.len() && names_at(lines, *at) {
            let [old, new] = [0, 1].map(|next| side(&lines.all[*at + next][4..]));
            if !header.agrees_with(gits, [&old, &new]) {
                let rest = "starts a pair of names that are not those of its \"diff --git\" line. Give each file one name; \
                    to rename it, add \"rename from\" and \"rename to\" lines.";
                return Err(lines.flaw(*at, rest));
            }
            header.name(old, new, gits.is_some());
            *at += 2;
        }
        Ok(header)
    }

    /// Parses one of git's extended header lines. False if the line is not one.
    fn fact(&mut self, lines: &Lines<'_>, at: usize) -> Result<bool> {
        const FACTS: [&str; 11] = [
            "old mode ",
            "new mode ",
            "new file mode ",
            "deleted file mode ",
            "index ",
            "rename from ",
            "rename to ",
            "copy from ",
            "copy to ",
            "similarity index ",
            "dissimilarity index ",
        ];
        let line = lines.get(at).unwrap_or_default();
        let Some((fact, rest)) =
            FACTS.iter().find_map(|fact| Some((fact.trim_end(), line.strip_prefix(fact)?)))
        else {
            return Ok(false);
        };
        if fact.ends_with("mode") || fact == "index" {
            match rest.trim_end().rsplit(' ').next() {
                Some("120000") => {
                    return Err(lines.flaw(at, "is of a symlink, which cannot be patched. Leave it out."));
                }
                Some("160000") => {
                    return Err(lines.flaw(at, "is of a submodule, which cannot be patched. Leave it out."));
                }
                _ => {}
            }
        }
        match fact {
            "new mode" => self.executable = Some(rest.starts_with("1007")),
            "new file mode" => {
                (self.action, self.executable) =
                    (Some(PatchAction::Write), rest.starts_with("1007").then_some(true))
            }
            "deleted file mode" => self.action = Some(PatchAction::Delete),
            "index" => {
                let ids = rest.split(' ').next().and_then(|ids| ids.trim_end().split_once(".."));
                let ids = ids.map(|(old, new)| [old, new].map(str::to_owned));
                self.blobs = ids.filter(|ids| ids.iter().all(|id| id.len() >= 7 && is_hex(id)));
                // The hashes of the empty blob.
                (self.is_exact, self.has_text) =
                    (true, !["..e69de29", "..473a0f4", "..0000000"].iter().any(|empty| rest.contains(empty)))
            }
            "similarity index" => self.has_text = rest.trim_end() != "100%",
            "rename from" | "copy from" => self.path = Some(first_name(rest).0),
            "rename to" => (self.action, self.to) = (Some(PatchAction::Move), Some(first_name(rest).0)),
            "copy to" => (self.action, self.to) = (Some(PatchAction::Copy), Some(first_name(rest).0)),
            _ => {}
        }
        Ok(true)
    }

    /// Whether the `---` and `+++` lines name the same files as git's header lines.
    fn agrees_with(&self, gits: Option<&str>, [old, new]: [&(String, bool); 2]) -> bool {
        let is_own = |(name, exists): &(String, bool), path: &String| {
            !exists || is_same_file(name, path) || name.split_once('/').is_some_and(|(_, rest)| rest == path)
        };
        match (&self.path, gits.and_then(|names| names.rsplit_once(" b/"))) {
            (Some(path), _) => is_own(old, path) && is_own(new, self.to.as_ref().unwrap_or(path)),
            (None, Some((_, to))) => is_own(new, &to.to_owned()),
            (None, None) => true,
        }
    }

    /// Fills in from the `---` and `+++` names whatever git's header lines left open.
    fn name(&mut self, (old, existed): (String, bool), (new, exists): (String, bool), is_gits: bool) {
        let [plain_old, plain_new] =
            [(&old, "a/"), (&new, "b/")].map(|(name, prefix)| name.strip_prefix(prefix).unwrap_or(name));
        let (path, others) = match shared(&old, &new) {
            // A first folder that is not a one-letter prefix such as `a/` may be a real folder.
            Some(path) if existed && old != new && old.find('/') != Some(1) => {
                (plain_old, vec![plain_new, path])
            }
            Some(path) => (path, vec![]),
            None if is_gits && self.path.is_none() && existed && exists => {
                (self.action, self.to) = (Some(PatchAction::Move), Some(plain_new.to_owned()));
                (plain_old, vec![])
            }
            None if !exists || plain_old == plain_new || is_copy_of(plain_new, plain_old) => {
                (plain_old, vec![])
            }
            None if !existed || is_copy_of(plain_old, plain_new) => (plain_new, vec![]),
            None => (plain_old, vec![plain_new]),
        };
        self.action = self
            .action
            .or((!existed).then_some(PatchAction::Write))
            .or((!exists).then_some(PatchAction::Delete));
        if self.path.is_none() && (existed || exists) {
            (self.path, self.other_paths) =
                (Some(path.to_owned()), others.into_iter().map(str::to_owned).collect());
        }
    }
}
