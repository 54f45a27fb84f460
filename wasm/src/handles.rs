//! The workspaces and toolboxes that JavaScript holds, by the ids that it gave them.

use std::cell::RefCell;
use std::collections::HashMap;

use guarded_edits::Result;
use guarded_edits::host;
use guarded_edits::tools::Toolbox;
use guarded_edits::workspace::Workspace;

use crate::arguments::{Arguments, value};
use crate::checks;

thread_local! {
    static WORKSPACES: RefCell<HashMap<String, Workspace>> = RefCell::default();
    static TOOLBOXES: RefCell<HashMap<String, Toolbox>> = RefCell::default();
}

pub(crate) fn call(name: &str, sent: &Arguments) -> Result<String> {
    let id = sent.string(1);
    let workspace = |id: &str| WORKSPACES.with_borrow(|all| all.get(id).cloned());
    let (own, toolbox) = (
        || workspace(&id).ok_or_else(host::not_a_workspace),
        || TOOLBOXES.with_borrow(|all| all[&id].clone()),
    );
    match name {
        "files" => return host::files(&own()?),
        "definitions" => return sent.with_value(2, |arguments| host::definitions(&toolbox(), &arguments)),
        "call_workspace" => {
            checks::set_verdicts(&sent.string(2));
            return sent
                .with_value(4, |arguments| host::call_workspace(&own()?, &sent.string(3), &arguments));
        }
        "call_tool" => {
            checks::set_verdicts(&sent.string(2));
            let ([name, arguments, call_id], cancel) =
                ([3, 4, 5].map(|place| sent.string(place)), host::Cancel::default());
            if sent.flag(7) {
                cancel.cancel();
            }
            let call = [&value(&name)?, &value(&arguments)?, &value(&call_id)?];
            return Ok(host::call_tool(&toolbox(), call, sent.flag(6), Some(&cancel)));
        }
        "new_workspace" => {
            let made = sent.with_value(2, |arguments| {
                host::workspace_in_memory(&arguments, sent.flag(3).then(checks::check))
            })?;
            WORKSPACES.with_borrow_mut(|all| all.insert(id.clone(), made));
        }
        "new_toolbox" => {
            let made =
                sent.with_value(3, |options| host::toolbox(None, workspace(&sent.string(2)), &options))?;
            TOOLBOXES.with_borrow_mut(|all| all.insert(id.clone(), made));
        }
        "set_under_way" => host::set_under_way(&toolbox(), sent.flag(2)),
        "close" => own()?.close(),
        "drop" => {
            WORKSPACES.with_borrow_mut(|all| all.remove(&id));
            TOOLBOXES.with_borrow_mut(|all| all.remove(&id));
        }
        _ => unreachable!("engine.ts names only these"),
    }
    Ok(String::new())
}
