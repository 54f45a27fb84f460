//! Every method that a host can call, one row each, in a file for each kind of object.

mod result;
mod row;
#[cfg(feature = "store")]
mod store;
mod text;
mod toolbox;
mod workspace;

use row::{Kind, Method, internal};
pub(super) use text::UnitOptions;

use super::arguments::{Argument, Arguments};
use super::errors::binding_bug;
use super::handle::Returned;
use crate::Result;
use crate::tools::catalog;

/// Runs the method of this name. Its receiver, if it has one, is the first argument.
pub fn call(method: &str, arguments: &[Argument<'_>]) -> Result<Returned> {
    run(find(method), method, arguments)
}

/// Like [`call`], with only the two edit functions and their result, so that a linker can leave out all the others.
pub fn call_on_strings(method: &str, arguments: &[Argument<'_>]) -> Result<Returned> {
    run(result::METHODS.iter().find(|own| own.name == method), method, arguments)
}

fn run(method: Option<&Method>, name: &str, arguments: &[Argument<'_>]) -> Result<Returned> {
    let unknown = || binding_bug(&format!("a call of `{name}`, which this build of the core does not have"));
    (method.ok_or_else(unknown)?.run)(Arguments(arguments))
}

/// Whether the method is over too soon, on short texts, to be worth letting the host's other threads run.
pub fn is_quick(method: &str) -> bool {
    find(method).is_some_and(|method| method.kind == Kind::Quick)
}

pub(super) fn all() -> impl Iterator<Item = &'static Method> {
    #[cfg(feature = "store")]
    let store = store::METHODS;
    #[cfg(not(feature = "store"))]
    let store = const { &[internal("open_store", Kind::Quick, |_| Err(row::no_disk("AppStore.open")))] };
    [toolbox::METHODS, text::METHODS, store, workspace::METHODS, result::METHODS, &[TRAITS]]
        .into_iter()
        .flatten()
}

fn find(name: &str) -> Option<&'static Method> {
    all().find(|method| method.name == name)
}

/// What a host must know of a method or a tool before it calls it.
const TRAITS: Method = internal("traits", Kind::Quick, |arguments| {
    // A name that is no string is refused by the call itself.
    let name = arguments.string(0, "name").unwrap_or_default().unwrap_or_default();
    Ok(Returned::json(serde_json::json!({
        "writes": find(&name).is_some_and(|method| method.kind == Kind::Write),
        "is_tool": catalog::find(&name).is_some(),
        "replies_in_text": catalog::find(&name).is_some_and(|tool| tool.replies_in_text),
    })))
});
