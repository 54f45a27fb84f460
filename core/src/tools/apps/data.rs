//! The tools for the apps' data, with the arguments and results of open-mcp-apps.

use std::cell::RefCell;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::idempotency::{WriteOrigin, fingerprint};
use crate::json::{pretty, to_json};
use crate::store::backend::DATA_FORMAT;
use crate::store::*;
use crate::tools::context::Context;
use crate::tools::plan::{Captured, Plan, PlanTarget};
use crate::workspace::FileDiff;
use crate::{Error, Result};

#[derive(Deserialize, JsonSchema)]
pub(in crate::tools) struct NoArguments {}

/// A page of a collection, as open-mcp-apps gives it.
#[derive(Serialize, JsonSchema)]
pub(in crate::tools) struct DataList {
    #[serde(flatten)]
    list: ItemList,
    /// Always 0, since apps have no files here.
    files_version: u64,
}

/// Numbers that change when the data does.
#[derive(Serialize, JsonSchema)]
pub(in crate::tools) struct DataVersion {
    seq: u64,
    settings_version: u64,
    files_version: u64,
    schema_version: i64,
}

pub(in crate::tools) fn list(context: &Context<'_>, request: ListItems) -> Result<DataList> {
    Ok(DataList {
        list: context.store()?.list_items_within(&request, context.config.max_characters)?,
        files_version: 0,
    })
}

pub(in crate::tools) fn changes(context: &Context<'_>, request: ItemChanges) -> Result<ItemEvents> {
    context.store()?.item_changes_within(&request, context.config.max_characters)
}

pub(in crate::tools) fn collections(context: &Context<'_>, _: NoArguments) -> Result<CollectionList> {
    context.store()?.list_collections()
}

pub(in crate::tools) fn version(context: &Context<'_>, _: NoArguments) -> Result<DataVersion> {
    let collections = context.store()?.list_collections()?.collections;
    let settings_version =
        collections.iter().find(|own| own.collection == SETTINGS).map_or(0, |own| own.version);
    let seq = collections.iter().map(|own| own.version).max().unwrap_or(0);
    Ok(DataVersion { seq, settings_version, files_version: 0, schema_version: DATA_FORMAT })
}

pub(in crate::tools) fn write_one<R: Into<WriteItems>>(
    context: &Context<'_>,
    request: R,
) -> Result<ItemReceipt> {
    Ok(write(context, request.into(), false)?.results.swap_remove(0))
}

pub(in crate::tools) fn batch(context: &Context<'_>, request: WriteItems) -> Result<BatchReceipt> {
    let mut receipt = write(context, request, true)?;
    // The model knows what it sent, and needs only the ids.
    if to_json(&receipt).len() > context.config.max_characters {
        receipt.results.iter_mut().for_each(|result| result.item = None);
    }
    Ok(receipt)
}

/// A provider may reuse a call id for a new call, so an id derived from one replays only while its write still shows.
fn write(context: &Context<'_>, request: WriteItems, is_batch: bool) -> Result<BatchReceipt> {
    let (command_id, store) = (context.command_id(request.command_id, &request.commands), context.store()?);
    let actor = context.actor(request.actor).or(Some("agent".to_owned()));
    let write = |command_id| write_as(context, &request.commands, is_batch, [command_id, actor.clone()]);
    let mut receipt = write(command_id.clone())?;
    let Some(id) = command_id.filter(|id| context.is_of_call(id)) else { return Ok(receipt) };
    while receipt.results[0].replayed
        && !receipt
            .results
            .iter()
            .try_fold(false, |shows, own| Ok::<_, Error>(shows || store.is_in_effect(own)?))?
    {
        receipt = write(Some(format!("{id}#{}", receipt.seq)))?;
    }
    Ok(receipt)
}

fn write_as(
    context: &Context<'_>,
    commands: &[ItemCommand],
    is_batch: bool,
    [command_id, actor]: [Option<String>; 2],
) -> Result<BatchReceipt> {
    let (store, origin) = (context.store()?, WriteOrigin::new(&command_id, &actor)?);
    let Some(capture) = context.capture else {
        let missing = || {
            Error::invalid(
                "`command_id` is missing. Send a new unique id, such as a UUID, and the same one if you resend this write.",
            )
        };
        command_id.as_ref().ok_or_else(missing)?;
        return store.write_reviewed(commands, is_batch, origin, &|_| Ok(()));
    };
    // The write is made, and is taken back by refusing it.
    let shown = RefCell::new(None);
    let outcome = store.write_reviewed(commands, is_batch, origin, &|written| {
        shown.replace(Some(as_files(written)));
        Err(Error::invalid("This was only a trial."))
    });
    let Some(files) = shown.take() else { return outcome };
    let command = command_id.clone().map(|id| (id, fingerprint(&commands)));
    let plan =
        Plan::new(PlanTarget::Items { commands: to_json(&commands), is_batch }, command, actor.clone(), None);
    capture.write.replace(Some(Captured { plan, files, warnings: Vec::new() }));
    Ok(BatchReceipt::placeholder())
}

/// What a person is shown of writes to items. It leaves out what only the commit decides: versions and a new item's id.
pub(in crate::tools) fn as_files(written: &[Written]) -> Vec<FileDiff> {
    let file = |(index, (collection, items)): (usize, &Written)| {
        let is_moved = matches!(items, [Some(before), Some(after)] if before.position != after.position);
        let text = |item: &Item| {
            let position = if is_moved { format!(",\"position\":{}", item.position) } else { String::new() };
            pretty(&format!(
                "{{\"group\":{}{position},\"fields\":{}}}",
                json!(item.group),
                item.fields.as_json()
            ))
        };
        let number = if written.len() > 1 { format!("{}-", index + 1) } else { String::new() };
        let path = format!("{collection}/{number}{}.json", items[0].as_ref().map_or("new", |item| &item.id));
        FileDiff::new(
            items.each_ref().map(|item| item.as_ref().map(|_| &*path)),
            items.each_ref().map(|item| item.as_ref().map(text)),
        )
    };
    written.iter().enumerate().map(file).collect()
}
