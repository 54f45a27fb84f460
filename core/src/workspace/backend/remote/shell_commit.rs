//! Commits by one script, commit.sh, which compares and renames where the files are.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};

use super::callbacks::Callbacks;
use super::commit::{Committer, Halt, first_path};
use super::shell::{self, COMMAND_BYTES, printing};
use super::upload::upload;
use crate::fs::steps::{Failure, FileStep, OWN_PREFIX, Steps};

/// From this size on, what an edit keeps at a file's start or end is copied there, and not sent.
const KEPT_BYTES: usize = 512;
/// New bytes beyond these are uploaded, unless the command can be of any length.
const INLINE_BYTES: usize = 16 << 10;

pub(super) struct ShellCommit<'a>(pub(super) &'a Callbacks);

type Uploads<'s> = Vec<(String, &'s [u8])>;

fn upload_path(steps: &Steps, name: impl std::fmt::Display) -> String {
    format!("{OWN_PREFIX}-{}-sent/{name}", steps.token)
}

/// The arguments with which commit.sh is told of a file.
fn described(number: usize, step: &FileStep) -> String {
    let [from, to] = [&step.from, &step.to].map(|path| path.as_deref().map_or("''".to_owned(), shell::path));
    let sums = |bytes: &[u8]| match (&step.contents, step.is_link) {
        (None, _) => "''".to_owned(),
        (_, true) => format!("l/{}/", shell::sums(&[bytes, b"\n"].concat()).join("/")),
        _ => format!("f/{}/", shell::sums(bytes).join("/")),
    };
    // A rename over a link to a folder would go into that folder.
    let is_in_place = if step.from == step.to && !step.is_link { "1" } else { "''" };
    format!("{number} {from} {to} {is_in_place} {} {}", sums(step.before()), sums(step.after()))
}

/// Joins commands so that each needs the one before it, without the nesting that a long `&&` list makes in a shell.
fn function(name: &str, commands: impl Iterator<Item = String>) -> String {
    format!("{name}() {{\n{}:\n}}\n", commands.map(|command| command + " || return\n").collect::<String>())
}

fn folders(steps: &Steps) -> String {
    let attributes = |folder: &String| {
        steps
            .folders
            .get(folder)
            .map(|own| format!("{:o} {}:{}", own.mode, own.owner, own.group))
            .unwrap_or_default()
    };
    let change = |name, removed: &[String], made: &[String]| {
        let removals = removed.iter().rev().map(|folder| format!("remove_folder {}", shell::path(folder)));
        function(
            name,
            removals.chain(
                made.iter()
                    .map(|folder| format!("make_folder {} {}", shell::path(folder), attributes(folder))),
            ),
        )
    };
    let (made, removed) = (&steps.made_folders, &steps.removed_folders);
    change("forth", removed, made) + &change("back", made, removed) + "folders() { \"$1\"; }\n"
}

/// What the files' checksums leave open: a change to modes or folders alone shows in none, and a copy looks like a move.
fn shows_made(steps: &Steps) -> String {
    let is_visible = steps.files.iter().any(|step| step.from != step.to || step.before() != step.after());
    let filled = BTreeSet::from_iter(steps.files.iter().flat_map(|step| &step.to).chain(&steps.made_folders));
    let left = steps.files.iter().flat_map(|step| &step.from).filter(|path| !filled.contains(path));
    function(
        "shows_made",
        left.map(|path| format!("! exists {}", shell::path(path))).chain([is_visible.to_string()]),
    )
}

impl ShellCommit<'_> {
    /// The command that makes a file's new version, in the commit's own folder.
    fn staging<'s>(
        &self,
        steps: &Steps,
        number: usize,
        step: &'s FileStep,
        uploads: &mut Uploads<'s>,
    ) -> String {
        let (new, before, after) = (format!("\"$T/n{number}\""), step.before(), step.after());
        let mut commands = vec![format!("at={number}")];
        // A read-only copy cannot be written, and a write clears the setuid and setgid bits.
        let is_special = step.mode.is_some_and(|mode| mode & 0o6200 != 0o200) && before != after;
        let mut printed =
            |bytes: &'s [u8]| match bytes.len() > INLINE_BYTES && !self.0.has.takes_long_commands {
                true => {
                    uploads.push((upload_path(steps, number), bytes));
                    format!("cat {}", shell::path(&upload_path(steps, number)))
                }
                false => printing(bytes),
            };
        match step.from.as_deref().map(shell::path) {
            _ if step.is_link => {
                commands.push(format!("ln -s -- {} {new}", shell::word(&String::from_utf8_lossy(after))))
            }
            None => {
                commands.push(format!("{} > {new}", printed(after)));
                commands.extend(
                    step.attributes.as_ref().map(|own| {
                        format!("{{ chown {}:{} {new} 2>/dev/null || :; }}", own.owner, own.group)
                    }),
                );
            }
            Some(old) if before == after && step.new_mode.is_none() => {
                commands
                    .push(format!("is_file {old} && {{ ln {old} {new} 2>/dev/null || cp -p {old} {new}; }}"));
            }
            Some(old) => {
                let shared = |pairs: &mut dyn Iterator<Item = (&u8, &u8)>| {
                    Some(pairs.take_while(|(a, b)| a == b).count())
                        .filter(|&count| count >= KEPT_BYTES)
                        .unwrap_or(0)
                };
                let start = shared(&mut before.iter().zip(after));
                let end = shared(&mut before[start..].iter().rev().zip(after[start..].iter().rev()));
                let head = (start > 0).then(|| format!("dd if={old} bs={start} count=1 2>/dev/null"));
                let tail = (end > 0).then(|| format!("tail -c +{} {old}", before.len() - end + 1));
                let parts: Vec<_> =
                    head.into_iter().chain([printed(&after[start..after.len() - end])]).chain(tail).collect();
                // The copy gives it the mode and the owner.
                commands.push(format!("is_file {old} && cp -p {old} {new}"));
                commands.extend(is_special.then(|| format!("chmod u+w {new}")));
                commands.extend((before != after).then(|| format!("{{ {}; }} > {new}", parts.join("; "))));
            }
        }
        let kept = if step.from.is_some() {
            step.mode.filter(|_| is_special)
        } else {
            step.mode.map(|mode| mode & 0o777)
        };
        let mode = step.new_mode.or(kept);
        commands.extend(mode.filter(|_| !step.is_link).map(|mode| format!("chmod {mode:o} {new}")));
        commands.join(" && ")
    }

    /// Runs commit.sh, and gives the words of its last line and all else that it said.
    fn run(
        &self,
        steps: &Steps,
        action: &str,
        own_function: &str,
        uploads: Uploads<'_>,
    ) -> io::Result<(Vec<String>, io::Error)> {
        let files = steps
            .files
            .iter()
            .enumerate()
            .map(|(number, step)| format!("\"$1\" {}", described(number, step)));
        let functions = format!("TOKEN={}\n{}", steps.token, include_str!("commit.sh"));
        let script = shell::script(
            &functions,
            &[&function("files", files), &folders(steps), own_function, action].concat(),
        );
        let mut command = shell::command(&script);
        let mut uploads: Uploads<'_> = uploads;
        if !self.0.has.takes_long_commands && script.len() > COMMAND_BYTES {
            command = format!("sh {}", shell::path(&upload_path(steps, action)));
            uploads.push((upload_path(steps, action), script.as_bytes()));
        }
        upload(self.0, &Vec::from_iter(uploads.iter().map(|(path, bytes)| (&**path, *bytes))), action)?;
        let (code, output) = self.0.run(&command)?;
        let text = String::from_utf8_lossy(&output);
        let last = text.lines().rev().find_map(|line| line.strip_prefix("guarded-edits "));
        let words = last
            .ok_or_else(|| shell::unfinished(code, &output))?
            .split_whitespace()
            .map(str::to_owned)
            .collect();
        Ok((words, shell::unfinished(code, &output)))
    }
}

impl Committer for ShellCommit<'_> {
    fn commit(&self, steps: &Steps) -> Result<(), Halt> {
        let mut uploads = Vec::new();
        let placed = steps.files.iter().enumerate().filter(|(_, step)| step.to.is_some());
        let stage =
            function("stage", placed.map(|(number, step)| self.staging(steps, number, step, &mut uploads)));
        let (words, said) = self.run(steps, "commit", &stage, uploads).map_err(Halt::InDoubt)?;
        let step = words.get(1).and_then(|number| steps.files.get(number.parse::<usize>().ok()?));
        let path = step.map_or(first_path(steps), FileStep::path);
        match words.first().map_or("", String::as_str) {
            "done" => Ok(()),
            "changed" => Err(Halt::Refused(Failure::changed(path))),
            "busy" => Err(Halt::Refused(Failure::io(path, ErrorKind::TimedOut.into()))),
            "failed" => Err(Halt::Refused(Failure::io(path, said))),
            _ => Err(Halt::InDoubt(said)),
        }
    }

    fn settle(&self, steps: &Steps, _: Option<&io::Error>) -> io::Result<bool> {
        match self.run(steps, "settle", &shows_made(steps), Vec::new())? {
            (words, _) if words == ["done"] => Ok(true),
            (words, _) if words == ["absent"] => Ok(false),
            (_, said) => Err(said),
        }
    }
}
