//! Each parser, on the large stack that it is given. Python's tests go deeper, but run on one platform only.
#![cfg(feature = "syntax")]

use guarded_edits::StringEdit;
use guarded_edits::workspace::{EditFile, Workspace};

fn warnings(path: &str, old: &str, new: &str) -> String {
    let workspace = Workspace::in_memory([(path, old)], &Default::default()).unwrap();
    let edit = EditFile::new(path, [StringEdit::new(old, new)]);
    workspace.edit_file(edit, &Default::default()).unwrap().warnings.concat()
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
