//! The lines that `git diff` writes about a file, apart from its hunks.

use std::fmt::Write;

use crate::change::unified::file_name;

pub(super) const REGULAR: &str = "100644";
pub(super) const EXECUTABLE: &str = "100755";
pub(super) const LINK: &str = "120000";

pub(super) fn git_mode(mode: Option<u32>, is_link: bool) -> &'static str {
    match mode {
        _ if is_link => LINK,
        Some(mode) if mode & 0o100 != 0 => EXECUTABLE,
        _ => REGULAR,
    }
}

/// A file's mode with or without the right to run it, for all who may read it.
pub(super) fn with_executable(mode: u32, is_executable: bool) -> u32 {
    if is_executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 }
}

fn name(side: &str, path: &str) -> String {
    file_name(side, path).trim_end_matches('\t').to_owned()
}

/// Takes the paths and the modes before and after. A path is none where the file does not exist.
pub(super) fn git_header(paths: [Option<&str>; 2], [mode, new_mode]: [&str; 2]) -> String {
    let [from, to] = [paths[0].or(paths[1]), paths[1].or(paths[0])].map(Option::unwrap_or_default);
    let mut header = format!("diff --git {} {}\n", name("a/", from), name("b/", to));
    header.extend((mode != new_mode).then(|| format!("old mode {mode}\nnew mode {new_mode}\n")));
    let _ = match paths {
        [None, _] => writeln!(header, "new file mode {mode}"),
        [_, None] => writeln!(header, "deleted file mode {mode}"),
        _ if from != to => writeln!(header, "rename from {}\nrename to {}", name("", from), name("", to)),
        _ => Ok(()),
    };
    header
}

pub(super) fn binary_files(from: &str, to: &str) -> String {
    format!("Binary files {} and {} differ\n", name("a/", from), name("b/", to))
}
