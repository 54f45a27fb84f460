//! A workspace's `check`, which may wait while this module cannot. A write fails on each question
//! without a verdict, and is run again once JavaScript has them.

use std::cell::RefCell;

use guarded_edits::workspace::Check;

/// A path, its old text and its new text.
type Question = (String, Option<String>, Option<String>);

thread_local! {
    static VERDICTS: RefCell<Vec<(Question, Option<String>)>> = RefCell::default();
    static UNANSWERED: RefCell<Vec<Question>> = RefCell::default();
}

pub(crate) fn check() -> Check {
    Check::new(|path, old, new| {
        let question = (path.to_owned(), old.map(str::to_owned), new.map(str::to_owned));
        let known = VERDICTS.with_borrow(|all| {
            all.iter().find(|(asked, _)| *asked == question).map(|(_, verdict)| verdict.clone())
        });
        known.unwrap_or_else(|| {
            UNANSWERED.with_borrow_mut(|all| all.push(question));
            Some("it has not answered yet.".to_owned())
        })
    })
}

pub(crate) fn set_verdicts(json: &str) {
    VERDICTS.set(serde_json::from_str(json).expect("engine.ts sends back what was asked"));
}

/// As JSON, if there are any. This ends a call.
pub(crate) fn take_questions() -> Option<String> {
    VERDICTS.take();
    Some(UNANSWERED.take()).filter(|all| !all.is_empty()).and_then(|all| serde_json::to_string(&all).ok())
}
