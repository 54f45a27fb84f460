//! The command's arguments. The doc comments here are its `--help`.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use crate::Unit;
use crate::serve::Address;
use crate::store::backend::may_hold_password;
use crate::store::{Durability, Slot};
use crate::workspace::Syntax;

/// Text edits for AI agents that apply exactly or not at all.
#[derive(Parser)]
#[command(
    name = "guarded-edits",
    bin_name = "guarded-edits",
    version,
    after_help = "Exit status: 0 done, 1 refused, 2 wrong usage."
)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Apply edits to a file, all or none, and print the result
    #[command(after_help = r#"Example:
  echo '[{"old_string": "Draft", "new_string": "Final"}]' | guarded-edits apply notes.md - --diff"#)]
    Apply(Apply),
    /// Apply a V4A patch, a unified diff or SEARCH/REPLACE blocks to the files under a root, all or none
    #[command(after_help = "Example:\n  git diff | guarded-edits patch --root ../other --check")]
    Patch {
        /// The patch; read from standard input if left out or -
        file: Option<PathBuf>,
        /// Print what would change, and write nothing
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        root: Root,
    },
    /// Take back a change to the files under a root, and keep later work
    Undo {
        /// Its number, from `log` [default: the latest that is not undone]
        change: Option<u64>,
        #[command(flatten)]
        root: Root,
    },
    /// Record the files under a root as they are, and print the checkpoint's id
    Checkpoint {
        /// Any text, by which `diff --since` and `restore` also find it
        label: Option<String>,
        /// List the checkpoints instead
        #[arg(long, conflicts_with = "label")]
        list: bool,
        #[command(flatten)]
        root: Root,
    },
    /// Take back what has happened to the files since a checkpoint, as one change that `undo` takes back
    #[command(
        after_help = "Example:\n  id=$(guarded-edits checkpoint)\n  guarded-edits restore $id --path src"
    )]
    Restore {
        /// Its id, or the label of the latest one that has it
        checkpoint: String,
        #[command(flatten)]
        scope: Scope,
        /// Print what would change, and write nothing
        #[arg(long)]
        check: bool,
        #[command(flatten)]
        root: Root,
    },
    /// Run one tool, and print its answer as JSON
    #[command(after_help = r#"Example:
  guarded-edits call get_app '{"name": "todo"}' --store apps.db"#)]
    Call {
        /// The tool's name, such as find_text or edit_app
        tool: String,
        /// Its arguments; read from standard input if left out or -
        json: Option<String>,
        #[command(flatten)]
        store: Store,
        #[command(flatten)]
        root: Root,
    },
    /// Serve the tools over MCP, on standard input and output or over HTTP
    #[command(
        after_help = "Without a store or a root, only the text tools are served and nothing is kept.\n\
        If GUARDED_EDITS_TOKEN is set, HTTP clients must send it as a bearer token.\n\
        It must be set to listen beyond loopback."
    )]
    Serve(Serve),
    /// Read app folders (NAME/ui.html, manifest.json, SKILL.md, description.txt) and data.jsonl into the store
    Import(Folder),
    /// Write each app to a folder of plain files, and all items to data.jsonl
    Export(Folder),
    /// Rebuild and check every stored version
    Verify {
        #[command(flatten)]
        store: Store,
    },
    /// Show an app's history or, without a name, list the apps; with --root, show the changes to its files
    Log {
        /// The app, or with --root a file or folder
        #[arg(value_parser = no_url)]
        name: Option<String>,
        /// Show at most this many
        #[arg(long, short = 'n')]
        limit: Option<usize>,
        #[command(flatten)]
        store: Store,
        #[command(flatten)]
        root: Root,
    },
    /// Show how an app changed between two versions; with --root, what one change did; with --since, all since a checkpoint
    Diff {
        /// A checkpoint's id, or the label of the latest one that has it
        #[arg(long, value_name = "CHECKPOINT", conflicts_with = "name")]
        since: Option<String>,
        #[command(flatten)]
        scope: Scope,
        /// The app, or with --root the change [default: the latest]
        #[arg(value_parser = no_url, required_unless_present_any = ["root", "since"])]
        name: Option<String>,
        /// The old version [default: the one before TO]
        #[arg(conflicts_with = "root")]
        from: Option<u64>,
        /// The new version [default: the latest]
        to: Option<u64>,
        /// The part to compare
        #[arg(long, default_value = "ui")]
        slot: Slot,
        #[command(flatten)]
        store: Store,
        #[command(flatten)]
        root: Root,
    },
    /// Copy a store, with its history and command ids, to another on either back end
    Copy {
        /// The store to read: a SQLite file or a postgresql:// URL
        from: String,
        /// The store to write, created if needed
        to: String,
    },
    /// Write the store to a new SQLite file, while it is in use
    Backup {
        /// The file, which must not exist
        path: PathBuf,
        #[command(flatten)]
        store: Store,
    },
    /// Remove old versions for good; an app's latest always stays
    #[command(group = clap::ArgGroup::new("what").required(true).multiple(true))]
    Prune {
        /// The app [default: every app]
        #[arg(value_parser = no_url)]
        name: Option<String>,
        /// Keep this many of the latest versions
        #[arg(long, value_name = "COUNT", group = "what")]
        keep: Option<u64>,
        /// Remove only what is older than an age, such as 30d, or a date, such as 2026-01-31
        #[arg(long, value_name = "WHEN", group = "what", value_parser = crate::store::maintenance::cutoff::parse)]
        older_than: Option<SystemTime>,
        #[command(flatten)]
        store: Store,
    },
    /// Remove an app, all its history and its data for good
    Purge {
        /// The app
        #[arg(value_parser = no_url)]
        name: String,
        /// Its latest version, from `log`
        #[arg(long, value_name = "VERSION")]
        expected_version: Option<u64>,
        #[command(flatten)]
        store: Store,
    },
}

#[derive(Args)]
pub(super) struct Scope {
    /// A later checkpoint; what happened after it is left out
    #[arg(long, value_name = "CHECKPOINT")]
    pub(super) until: Option<String>,
    /// Only this file or folder; repeat for more
    #[arg(long = "path", value_name = "PATH")]
    pub(super) paths: Option<Vec<String>>,
}

#[derive(Args)]
pub(super) struct Apply {
    /// A UTF-8 text file
    pub(super) file: PathBuf,
    /// A JSON file, or - for standard input: a list of guarded edits, or of RANGE and STRING edits
    pub(super) edits: PathBuf,
    /// Print a unified diff instead
    #[arg(long, group = "output")]
    pub(super) diff: bool,
    /// Print the result, or the refusal, as JSON instead
    #[arg(long, group = "output")]
    pub(super) json: bool,
    /// Replace the file in one step instead, keeping its mode and any symlink to it
    #[arg(long, group = "output")]
    pub(super) write: bool,
}

#[derive(Args)]
pub(super) struct Serve {
    #[command(flatten)]
    pub(super) store: Store,
    #[command(flatten)]
    pub(super) root: Root,
    /// Serve only these tools, such as apply_patch or str_replace_based_edit_tool
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub(super) tools: Option<Vec<String>>,
    /// Offer open_app, which shows an app in a chat that has MCP Apps, and the apps as resources
    #[arg(long)]
    pub(super) apps: bool,
    /// What the app tools' offsets count
    #[arg(long, value_name = "codepoint|utf16|utf8", default_value = "codepoint", value_parser = named::<Unit>)]
    pub(super) unit: Unit,
    /// When a commit is acknowledged
    #[arg(long, default_value = "full")]
    pub(super) sync: Durability,
    /// Leave out every tool that writes
    #[arg(long)]
    pub(super) read_only: bool,
    /// Ask a person to approve each write, through the MCP client, and refuse it if the client cannot ask
    #[arg(long)]
    pub(super) approve: bool,
    /// Serve /mcp, /call and /call/TOOL over HTTP, on loopback unless a host is given
    #[arg(long, value_name = "[HOST:]PORT")]
    pub(super) http: Option<Address>,
    /// How long a client may take to send a request's head, then its body, or to read on in an answer
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds, requires = "http")]
    pub(super) http_timeout: Duration,
    /// A host name by which clients may reach the server; repeat for more
    #[arg(long, value_name = "NAME", requires = "http")]
    pub(super) allow_host: Vec<String>,
    /// An Origin header to accept, besides those on loopback; repeat for more
    #[arg(long, value_name = "URL", requires = "http")]
    pub(super) allow_origin: Vec<String>,
}

#[derive(Args)]
pub(super) struct Folder {
    /// The folder that holds one folder for each app
    #[arg(value_parser = PathBufValueParser::new().try_map(|path| no_url(&path.to_string_lossy()).map(|_| path)))]
    pub(super) folder: PathBuf,
    /// Replace differing content instead of refusing
    #[arg(long)]
    pub(super) overwrite: bool,
    #[command(flatten)]
    pub(super) store: Store,
}

#[derive(Args)]
pub(super) struct Store {
    /// A SQLite file or a postgresql:// URL
    #[arg(long = "store", env = "GUARDED_EDITS_STORE", hide_env_values = true)]
    pub(super) location: Option<String>,
}

#[derive(Args)]
#[group(skip)]
pub(super) struct Root {
    /// The folder whose files are worked on [default for patch, undo and checkpoints: the current one]
    #[arg(long, value_name = "DIR")]
    pub(super) root: Option<PathBuf>,
    /// A glob of paths that may be neither read nor written; repeat for more
    #[arg(long, value_name = "GLOB")]
    pub(super) deny: Vec<String>,
    /// A glob of files that a model's tools may show though they may hold secrets; repeat for more
    #[arg(long, value_name = "GLOB")]
    pub(super) allow_secret: Vec<String>,
    /// Write to a file that has a hard link outside the root, and so to that too
    #[arg(long)]
    pub(super) allow_outside_links: bool,
    /// A folder for the history, in place of .guarded-edits under the root
    #[arg(long, value_name = "DIR")]
    pub(super) state_dir: Option<PathBuf>,
    /// The encoding of some files, such as '*.txt=windows-1252'; repeat for more
    #[arg(long, value_name = "GLOB=NAME", value_parser = encoding)]
    pub(super) encoding: Vec<(String, String)>,
    /// What to do about a change after which a file no longer parses
    #[arg(long, value_name = "warn|refuse|off", default_value = "warn", value_parser = named::<Syntax>)]
    pub(super) syntax: Syntax,
}

fn named<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, serde::de::value::Error> {
    serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(text))
}

fn encoding(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=').map(|(glob, name)| (glob.to_owned(), name.to_owned())).ok_or("expected GLOB=NAME")
}

/// A store's URL in the place of a name would be echoed, or become a folder, with its password.
fn no_url(text: &str) -> Result<String, &'static str> {
    if may_hold_password(text) { Err("a store's URL goes after --store") } else { Ok(text.to_owned()) }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e6).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected seconds, from 0.001 to 1000000")
}
