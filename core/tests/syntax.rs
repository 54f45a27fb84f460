//! Each parser, on the large stack that it is given. Python's tests go deeper, but run on one platform only.
#![cfg(feature = "syntax")]

use guarded_edits::host::{self, Value};
use serde_json::json;

fn warnings(path: &str, old: &str, new: &str) -> String {
    let opening = json!({"files": {path: old}}).to_string();
    let workspace = host::workspace_in_memory(&Value::from_json(&opening, "It").unwrap(), None).unwrap();
    let edit = json!({"path": path, "edits": [{"old_string": old, "new_string": new}]}).to_string();
    let receipt = host::call_workspace(&workspace, "edit_file", &Value::from_json(&edit, "It").unwrap());
    serde_json::from_str::<serde_json::Value>(&receipt.unwrap()).unwrap()["warnings"].to_string()
}

#[test]
fn each_parser_tells_a_break_from_a_sound_edit() {
    for (path, language, text) in [
        ("a.py", "Python", "a = [1]"),
        ("a.js", "JavaScript", "let a = [1]"),
        ("a.ts", "TypeScript", "let a: A = [1]"),
        ("a.html", "JavaScript", "<script>a = [1]</script>"),
        ("a.json", "JSON", "[1]"),
        ("a.toml", "TOML", "a = [1]"),
        ("a.yml", "YAML", "a: [1]"),
    ] {
        assert!(warnings(path, text, &text.replace(']', "")).contains(language), "{path}");
        assert!(!warnings(path, text, &text.replace('1', "2")).contains(language), "{path}");
    }
}

#[test]
fn deep_nesting_overflows_no_stack() {
    for (path, language, prefix) in [("a.py", "Python", "not "), ("a.js", "JavaScript", "!")] {
        assert!(warnings(path, "1", &prefix.repeat(30_000)).contains(language), "{path}");
    }
}
