//! Aliases for field names, which models have learned from other tools.

/// Each field and its aliases, ignoring case, `_` and `-`. An alias that is listed twice means the first such field
/// that the request has, and a real field of that name takes priority.
const NAMES: [(&str, &[&str]); 29] = [
    (
        "path",
        &[
            "file_path",
            "file",
            "filename",
            "target_file",
            "absolute_path",
            "relative_path",
            "relative_workspace_path",
            "notebook_path",
            "directory",
            "dir",
            "dir_path",
            "directory_path",
            "target_directory",
            "folder",
            "source",
            "source_path",
            "src",
            "from",
            "old_path",
        ],
    ),
    ("to", &["destination", "destination_path", "dest", "dst", "new_path", "target", "target_path"]),
    ("old_string", &["old_str", "old_text", "old_content", "old", "search", "find"]),
    ("new_string", &["new_str", "new_text", "new_content", "new", "replace"]),
    ("old_str", &["old_string", "old_text", "old"]),
    ("new_str", &["new_string", "new_text", "new"]),
    ("replace_all", &["allow_multiple", "all_occurrences"]),
    ("edits", &["replacements", "changes"]),
    ("text", &["content", "contents", "file_text", "file_content"]),
    ("file_text", &["content", "contents"]),
    ("patch", &["input", "patch_text", "diff"]),
    ("query", &["pattern", "search", "search_term", "substring_pattern"]),
    ("glob", &["include", "include_pattern", "file_pattern", "glob_pattern", "pattern"]),
    ("regex", &["is_regex", "is_regexp", "use_regex"]),
    ("ignore_case", &["case_insensitive", "-i"]),
    ("whole_word", &["whole_words", "match_whole_word", "word", "-w"]),
    ("context", &["context_lines", "-C"]),
    ("files_only", &["files_with_matches", "-l"]),
    ("replacement", &["replace_with"]),
    ("symbol", &["symbol_name", "name_path"]),
    ("limit", &["max_results", "head_limit"]),
    ("start_line", &["line_start", "from_line", "start_line_one_indexed"]),
    ("end_line", &["line_end", "to_line", "end_line_one_indexed_inclusive"]),
    ("view_range", &["line_range", "read_range"]),
    ("cell", &["cell_id", "cell_index"]),
    ("app", &["name"]),
    ("name", &["app"]),
    ("length", &["returned"]),
    ("expect_hash", &["hash"]),
];

/// Fields in which other tools take a note for the user. They have no effect, so they are ignored.
const REMARKS: [&str; 6] = ["explanation", "instruction", "instructions", "description", "reason", "thought"];

/// How freely values are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// As a program sends them.
    #[cfg_attr(
        not(any(feature = "host", test)),
        expect(dead_code, reason = "only a host has programs' calls")
    )]
    Strict,
    /// As a model sends them, wherever that is not ambiguous.
    Lenient,
}

fn is_same(one: &str, other: &str) -> bool {
    let [one, other] = [one, other]
        .map(|name| name.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase()));
    one.eq(other)
}

/// The one of `known` that a key names.
pub(crate) fn field_for(key: &str, known: &[&'static str], mode: Mode) -> Option<&'static str> {
    let others = NAMES
        .iter()
        .filter(|(field, names)| known.contains(field) && names.iter().any(|name| is_same(name, key)));
    let mut lenient =
        known.iter().copied().filter(|field| is_same(field, key)).chain(others.map(|&(field, _)| field));
    known
        .iter()
        .copied()
        .find(|&field| field == key)
        .or_else(|| (mode == Mode::Lenient).then(|| lenient.next())?)
}

pub(super) fn is_remark(key: &str, mode: Mode) -> bool {
    mode == Mode::Lenient && REMARKS.iter().any(|remark| is_same(remark, key))
}
