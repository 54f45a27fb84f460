//! The one way into the core.

use std::cell::RefCell;
use std::collections::BTreeMap;

use guarded_edits::host::{self, Argument, Handle, Returned, Value};

use crate::callback;

thread_local! {
    /// The objects that JavaScript holds, by the ids that it gave them.
    pub(crate) static HANDLES: RefCell<BTreeMap<u64, Handle>> = const { RefCell::new(BTreeMap::new()) };
}

pub(crate) enum Sent {
    Json(Vec<u16>),
    Text(Vec<u16>),
    Handle(u64),
}

/// `sent` has the method's name, the callback's answers so far, and then the arguments.
///
/// The first character of the answer says what follows: `=` JSON, `#` nothing, for a new handle, `!` a refusal,
/// or `?` the questions that the callback must answer first.
pub(crate) fn run(sent: Vec<Sent>, new_id: u64) -> String {
    let decode = |sent: &Sent| {
        if let Sent::Json(units) = sent { String::from_utf16_lossy(units) } else { String::new() }
    };
    let strings: Vec<_> = sent.iter().map(decode).collect();
    callback::set_answers(&strings[1]);
    let outcome = HANDLES.with_borrow(|handles| {
        let arguments = sent.iter().zip(&strings).skip(2).map(|(sent, json)| match sent {
            Sent::Json(_) => Argument::Json(json),
            Sent::Text(units) => {
                host::utf16(units).map_or(Argument::Value(Value::BrokenText), Argument::Text)
            }
            Sent::Handle(id) => Argument::Handle(&handles[id]),
        });
        let call = if cfg!(feature = "only-strings") { host::call_on_strings } else { host::call };
        call(&strings[0], &arguments.collect::<Vec<_>>())
    });
    match (callback::take_questions(), outcome) {
        (Some(questions), _) => format!("?{questions}"),
        (None, Ok(Returned::Json(json))) => format!("={json}"),
        (None, Ok(Returned::Handle(handle))) => {
            HANDLES.with_borrow_mut(|handles| handles.insert(new_id, handle));
            "#".to_owned()
        }
        (None, Err(error)) => {
            let (class, json, _) = host::describe(&error);
            format!("!refused:{class}:{json}")
        }
    }
}
