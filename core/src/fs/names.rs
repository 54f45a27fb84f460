//! File names that are unsafe only on Windows.

/// Why Windows would take this name for another file, or for a device.
pub(crate) fn windows_flaw(name: &str) -> Option<&'static str> {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let is_port = ["COM", "LPT"].iter().filter_map(|port| stem.strip_prefix(port)).any(|number| {
        number.chars().count() == 1
            && number.starts_with(|digit| matches!(digit, '0'..='9' | '¹' | '²' | '³'))
    });
    let is_short =
        stem.len() <= 8 && stem.rsplit_once('~').is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    match () {
        () if is_port || ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&&*stem) => {
            Some("is a device")
        }
        () if name.ends_with(['.', ' ']) => Some("loses its last dot or space"),
        () if name.contains(['<', '>', ':', '"', '|', '?', '*', '\\']) => {
            Some("has a character that is not allowed")
        }
        () => is_short.then_some("may be the short form of another"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_windows_reads_otherwise() {
        for name in
            ["nul", "NUL.txt", "con .tar.gz", "COM1", "lpt².x", ".git.", "a ", "a.txt:hidden", "GIT~1", "a?"]
        {
            assert!(windows_flaw(name).is_some(), "{name}");
        }
        for name in ["null", "console.js", "COM10", ".git", "a b.txt", "a~b", "notes.txt~1"] {
            assert_eq!(windows_flaw(name), None, "{name}");
        }
    }
}
