//! The `guarded-edits` command.

mod apply;
mod arguments;
mod checkpoints;
mod files;
mod manage;
mod outcome;
mod terminal;

use std::ffi::OsString;
use std::io::{self, IsTerminal};

use clap::Parser;
use tokio_util::sync::CancellationToken;

use self::arguments::{Arguments, Command, Root, Serve, Store};
use self::outcome::{Outcome, Stop};
use crate::serve::{self, Access, Http};
use crate::store::backend::{IfAbsent, Location, may_hold_password};
use crate::store::{AppStore, PruneHistory, PurgeApp, StoreOptions};
use crate::tools::tool::{Needs, Offered};
use crate::tools::{Toolbox, ToolboxOptions, catalog};
use crate::workspace::WorkspaceOptions;
use crate::{Error, Reason, fs};

/// Runs the command on its arguments, without the program's name, and returns its exit status.
///
/// It takes over the process's interrupt signals, so call it only as the whole of a program.
pub fn run_command(arguments: Vec<OsString>) -> u8 {
    let command = match Arguments::try_parse_from([OsString::new()].iter().chain(&arguments)) {
        Ok(parsed) => parsed.command,
        Err(error) => {
            // A URL in the wrong place would be echoed with its password.
            let _ = match arguments.iter().any(|argument| may_hold_password(&argument.to_string_lossy())) {
                false => error.print(),
                true => clap::Error::new(error.kind())
                    .with_cmd(&<Arguments as clap::CommandFactory>::command())
                    .print(),
            };
            return if error.use_stderr() { 2 } else { 0 };
        }
    };
    let (status, message) =
        match crate::error::catching(|| Ok(run(command))).unwrap_or_else(|bug| Err(bug.into())) {
            Ok(()) => return 0,
            Err(Stop::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => return 0,
            Err(Stop::Reported) => return 1,
            Err(Stop::Refused(error)) => (1, error.to_string()),
            Err(Stop::Io(error)) => (1, format!("error: {error}")),
            Err(Stop::Usage(message)) => (2, format!("error: {message}")),
        };
    terminal::complain(&message);
    status
}

fn run(command: Command) -> Outcome {
    if !matches!(command, Command::Serve(_)) {
        on_interrupt(|| {
            let _no_file_is_half_replaced = fs::commit::COMMIT_RUNNING.write();
            terminal::complain("\nInterrupted.");
            std::process::exit(130);
        });
    }
    match command {
        Command::Apply(arguments) => apply::run(&arguments),
        Command::Patch { file, check, root } => files::patch(file, check, &root),
        Command::Undo { change, root } => files::undo(change, &root),
        Command::Checkpoint { list: true, root, .. } => checkpoints::list(&root),
        Command::Checkpoint { label, root, .. } => checkpoints::take(label.as_deref(), &root),
        Command::Restore { checkpoint, scope, check, root } => {
            checkpoints::restore(checkpoint, scope, check, &root)
        }
        Command::Diff { since: Some(checkpoint), scope, root, .. } => {
            checkpoints::diff(checkpoint, scope, &root)
        }
        Command::Diff { scope, .. } if scope.until.is_some() || scope.paths.is_some() => {
            Err(Stop::Usage("--until and --path go with --since".to_owned()))
        }
        Command::Call { tool, json, store, root } => call(&tool, json, &store, &root),
        Command::Serve(arguments) => serve(arguments),
        Command::Import(arguments) => manage::import(&arguments),
        Command::Export(arguments) => manage::export(&arguments),
        Command::Verify { store } => manage::verify(&store),
        Command::Log { name, limit, root, .. } if root.root.is_some() => files::log(name, limit, &root),
        Command::Diff { name, root, .. } if root.root.is_some() => files::diff(name, &root),
        Command::Log { name, limit, store, .. } => manage::log(name, limit, &store),
        Command::Diff { name, from, to, slot, store, .. } => {
            manage::diff(name.unwrap_or_default(), from, to, slot, &store)
        }
        Command::Backup { path, store } => manage::backup(&path, &store),
        Command::Prune { name, keep, older_than, store } => {
            manage::prune(&PruneHistory { name, keep, older_than }, &store)
        }
        Command::Purge { name, expected_version, store } => {
            manage::purge(&PurgeApp { name, expected_version, ..PurgeApp::default() }, &store)
        }
        Command::Copy { from, to } => manage::copy(&from, &to),
    }
}

fn on_interrupt(handler: impl FnMut() + Send + 'static) {
    // It fails only where a handler is set already, which then stays in charge.
    let _ = ctrlc::set_handler(handler);
}

fn needs_store(tool: &str) -> bool {
    catalog::find(tool).is_some_and(|tool| matches!(tool.needs, Needs::Store | Needs::Viewer))
}

fn toolbox_options(root: &Root, options: WorkspaceOptions) -> crate::Result<ToolboxOptions> {
    let workspace = root.root.as_ref().map(|_| root.open_with(options)).transpose()?;
    Ok(ToolboxOptions { workspace, allow_secrets: root.allow_secret.clone(), ..ToolboxOptions::default() })
}

/// Only a write that creates something can use a new store, and other tools than the store's need none.
fn store_for(tool: &str, location: Location) -> crate::Result<AppStore> {
    let (location, if_absent) = match tool {
        "save_app" | "data_add_item" | "data_batch" => (location, IfAbsent::Create),
        _ if needs_store(tool) => {
            (location, if catalog::writes(tool) { IfAbsent::RefuseWriter } else { IfAbsent::Refuse })
        }
        _ => (Location::Memory, IfAbsent::Create),
    };
    AppStore::open_at(location, &StoreOptions::default(), if_absent)
}

fn call(tool: &str, json: Option<String>, store: &Store, root: &Root) -> Outcome {
    let answer = || {
        let arguments = match json.as_deref() {
            None if io::stdin().is_terminal() => String::new(),
            None | Some("-") => apply::read_input("-".as_ref())?,
            Some(json) => json.to_owned(),
        };
        let store = store.location()?.map(|location| store_for(tool, location)).transpose()?;
        // Any tool can be called by its name. For an unknown name, the refusal lists the usual ones.
        let tools = catalog::find(tool).map(|_| vec![tool.to_owned()]);
        let options = ToolboxOptions { tools, ..toolbox_options(root, WorkspaceOptions::default())? };
        Ok(Toolbox::new(store, options)?.call(tool, &arguments))
    };
    let answer = answer().unwrap_or_else(|error: Error| error.into());
    terminal::print(&(answer.json + "\n"))?;
    let Some(reason) = answer.refusal else { return Ok(()) };
    // A tool's refusal knows nothing of the command's flags, or that each call starts afresh.
    match catalog::find(tool).map(|tool| (tool.needs, tool.offered)) {
        _ if needs_store(tool) && store.location.is_none() => {
            terminal::complain("Name the store with --store LOCATION, or set GUARDED_EDITS_STORE.");
        }
        Some((Needs::Workspace, _)) if root.root.is_none() => {
            terminal::complain("Name the files' folder with --root DIR.");
        }
        Some((Needs::Workspace, Offered::Always)) if reason == Reason::ExpectedSha256Required => {
            terminal::complain(
                "No call remembers an earlier one: send the `sha256` that `read_file` gives as `expected_sha256`.",
            )
        }
        _ => {}
    }
    Err(Stop::Reported)
}

fn serve(arguments: Serve) -> Outcome {
    let Serve {
        store,
        root,
        tools,
        apps,
        unit,
        sync,
        read_only,
        approve,
        http,
        http_timeout,
        allow_host,
        allow_origin,
    } = arguments;
    let token = std::env::var("GUARDED_EDITS_TOKEN").ok().filter(|token| !token.is_empty());
    let is_exposed = http.as_ref().is_some_and(|address| !address.0.ip().is_loopback());
    if is_exposed && token.is_none() {
        return Err(Stop::Usage("to listen beyond loopback, set GUARDED_EDITS_TOKEN to a secret that clients send as a bearer token".to_owned()));
    }
    let (options, if_absent) = (
        StoreOptions { sync, ..StoreOptions::default() },
        if read_only { IfAbsent::Refuse } else { IfAbsent::Create },
    );
    let store =
        store.location()?.map(|location| AppStore::open_at(location, &options, if_absent)).transpose()?;
    if apps && store.is_none() {
        return Err(Stop::Usage("--apps needs a store: name it with --store LOCATION".to_owned()));
    }
    let options =
        toolbox_options(&root, WorkspaceOptions { sync, read_only, ..WorkspaceOptions::default() })?;
    let toolbox = Toolbox::build(store.clone(), ToolboxOptions { tools, read_only, unit, ..options }, apps)?;
    let stop = CancellationToken::new();
    let interrupted = stop.clone();
    on_interrupt(move || interrupted.cancel());
    let access = Access { token, hosts: allow_host, origins: allow_origin, is_exposed };
    let served = serve::run(
        toolbox,
        approve,
        http.map(|address| Http { address, access, timeout: http_timeout }),
        stop,
    );
    store.iter().for_each(AppStore::close);
    Ok(served?)
}
