//! The file names of a unified diff.

/// The name in a `---` or `+++` line, and whether the file exists on that side.
pub(super) fn side(rest: &str) -> (String, bool) {
    let (name, date) = first_name(rest);
    // `diff -N` dates a missing file to the epoch, in the local time zone.
    let is_epoch = ["1970-01-01 ", "1969-12-31 "].iter().any(|day| date.trim_start().starts_with(day))
        && date.contains(":00.000000000");
    let exists = name != "/dev/null" && !is_epoch;
    (name, exists)
}

/// Splits off the leading name, which ends at a closing quote or a tab.
pub(super) fn first_name(rest: &str) -> (String, &str) {
    unquoted(rest).unwrap_or_else(|| {
        let (name, after) = rest.split_once('\t').unwrap_or((rest.trim_end(), ""));
        (name.to_owned(), after)
    })
}

/// Git quotes a name as C does, with its bytes in octal.
fn unquoted(rest: &str) -> Option<(String, &str)> {
    let (mut bytes, mut rest) = (Vec::new(), rest.strip_prefix('"')?);
    loop {
        let at = rest.find(['"', '\\'])?;
        bytes.extend_from_slice(&rest.as_bytes()[..at]);
        let Some(escape) = rest[at..].strip_prefix('\\') else {
            return Some((String::from_utf8(bytes).ok()?, &rest[at + 1..]));
        };
        let named = br#"abtnvfr"\"#.iter().position(|letter| escape.as_bytes().first() == Some(letter));
        bytes.push(
            named
                .map(|at| b"\x07\x08\t\n\x0B\x0C\r\"\\"[at])
                .or_else(|| u8::from_str_radix(escape.get(..3)?, 8).ok())?,
        );
        rest = &escape[if named.is_some() { 1 } else { 3 }..];
    }
}

/// The path that both sides name, if they differ at most in a first folder such as `a/` and `b/`.
pub(super) fn shared<'a>(old: &'a str, new: &'a str) -> Option<&'a str> {
    let [old_rest, new_rest] = [old, new].map(|name| name.split_once('/').map(|(_, rest)| rest));
    if old == new { Some(old) } else { old_rest.filter(|_| old_rest == new_rest) }
}

/// The path of a `diff --git` line that names the same file twice.
pub(super) fn of_git_header(rest: &str) -> Option<String> {
    if let Some((old, after)) = unquoted(rest) {
        return shared(&old, &first_name(after.trim_start()).0).map(str::to_owned);
    }
    let middle = rest.len() / 2;
    let (old, new) =
        rest.get(..middle).zip(rest.get(middle..)?.strip_prefix(' ')).or_else(|| rest.split_once(' '))?;
    shared(old, new).map(str::to_owned)
}

/// Whether a side's name is this path, ignoring `a/` or `b/`, and the leading folders of an absolute path.
pub(super) fn is_same_file(name: &str, path: &str) -> bool {
    let plain = name.strip_prefix("a/").or(name.strip_prefix("b/")).unwrap_or(name);
    let path = path.trim_start_matches("./");
    name == path
        || plain == path
        || path.starts_with('/') && path.ends_with(&format!("/{}", plain.trim_start_matches('/')))
}

/// Whether `copy` is a usual name for a copy of `name` made for `diff -u`, such as `main.c.orig`.
pub(super) fn is_copy_of(copy: &str, name: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        "", "orig", "original", "old", "bak", "backup", "new", "modified", "patched", "fixed", "updated",
        "tmp",
    ];
    copy.strip_prefix(name)
        .and_then(|rest| rest.strip_prefix(['.', '~', '_', '-', ' ']))
        .is_some_and(|rest| ENDINGS.contains(&rest.trim_matches(['(', ')'])))
}
