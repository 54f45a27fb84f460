//! Any arguments to any tool get a JSON answer, and leave a store that verifies.
#![no_main]

use guarded_edits::Reason;
use guarded_edits::store::AppStore;
use guarded_edits::tools::Toolbox;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let store = AppStore::open(":memory:", &Default::default()).unwrap();
    let toolbox = Toolbox::new(Some(store.clone()), Default::default()).unwrap();
    toolbox.call(
        "save_app",
        r#"{"name": "a", "ui": "<p id=x>one 🐙</p>\r\n<p>two</p>\n<p>two</p>", "manifest": {}}"#,
    );
    for (name, arguments) in input.lines().filter_map(|line| line.split_once(' ')) {
        let answer = toolbox.call(name, arguments);
        assert!(!matches!(answer.refusal, Some(Reason::InternalError | Reason::StoreCorrupt)));
        serde_json::from_str::<serde::de::IgnoredAny>(&answer.json).unwrap();
    }
    assert!(store.verify().unwrap().ok);
});
