//! The one way from the core back into JavaScript. A callback may be asynchronous, and this module cannot wait. So a
//! call fails at each question that has no answer yet, and JavaScript makes it again once it has the answers.

use std::cell::RefCell;

use guarded_edits::host::Callback;

thread_local! {
    static ANSWERS: RefCell<Vec<(String, String)>> = RefCell::default();
    static UNANSWERED: RefCell<Vec<(u64, String)>> = RefCell::default();
}

/// `id` is its handle's, which goes with each question.
pub(crate) fn replayed(id: u64) -> Callback {
    Callback::new(move |question| {
        let known =
            ANSWERS.with_borrow(|all| Some(all.iter().find(|(asked, _)| *asked == question)?.1.clone()));
        if known.is_none() {
            UNANSWERED.with_borrow_mut(|all| all.push((id, question)));
        }
        known
    })
}

pub(crate) fn set_answers(json: &str) {
    ANSWERS.set(serde_json::from_str(json).expect("engine.ts sends pairs of strings"));
}

/// As JSON, if there are any. This ends a call.
pub(crate) fn take_questions() -> Option<String> {
    ANSWERS.take();
    Some(UNANSWERED.take()).filter(|all| !all.is_empty()).and_then(|all| serde_json::to_string(&all).ok())
}
