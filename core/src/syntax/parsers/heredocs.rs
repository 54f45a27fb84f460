//! Keeps heredocs from the Ruby grammar's scanner. A long name, or many that are open at once, overflow its buffer and
//! abort the process.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use regex::Regex;

use crate::text::lines::lf_lines;

/// All that the scanner could take for the start of a heredoc.
static OPENER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"<<([-~]?)(?:"([^"<]+)"|'([^'<]+)'|`([^`<]+)`|([\w[:^ascii:]]+)|["'`])"#)
        .expect("the pattern is valid")
});

/// The same code at the same length, where each heredoc is a blank string that takes in its body. The rest of its first
/// line so ends where its last line did.
pub(super) fn without_heredocs(text: &str) -> Cow<'_, str> {
    if !OPENER.is_match(text) {
        return text.into();
    }
    let (lines, mut numbers) = (lf_lines(text), HashMap::<&str, Vec<usize>>::default());
    for (number, line) in lines.iter().enumerate() {
        numbers.entry(line.trim_end_matches(['\r', '\n'])).or_default().push(number);
    }
    let mut indented = HashMap::<&str, Vec<usize>>::default();
    lines.iter().enumerate().for_each(|(number, line)| indented.entry(line.trim()).or_default().push(number));
    let (mut code, mut next) = (String::with_capacity(text.len()), 0);
    while let Some(&line) = lines.get(next) {
        let (mut from, comment) = (0, line.find("# ").or(line.trim_start().starts_with('#').then_some(0)));
        next += 1;
        for found in OPENER.captures_iter(line) {
            let (span, may_indent) = (found.get_match().range(), !found[1].is_empty());
            let name = found.iter().skip(2).flatten().next().map_or("", |name| name.as_str());
            let ends = if may_indent { &indented } else { &numbers }.get(name);
            let ends = ends.filter(|_| !name.is_empty() && comment.is_none_or(|start| span.start < start));
            code += &line[std::mem::replace(&mut from, span.end)..span.start];
            match ends.and_then(|ends| ends.get(ends.partition_point(|&end| end < next))) {
                Some(&end) => {
                    let body: usize =
                        lines[std::mem::replace(&mut next, end + 1)..=end].iter().map(|own| own.len()).sum();
                    code.extend(["''", &" ".repeat(span.len() + body - 2)]);
                }
                None if &found[0] == "<<self" => code += "<< elf",
                // A heredoc without an end stays an error, and a shift stays an operator.
                None if may_indent && name.starts_with(char::is_uppercase) => {
                    code.extend(["=>", &found[0][2..]])
                }
                None => code.extend(["+ ", &found[0][2..]]),
            }
        }
        code += &line[from..];
    }
    code.into()
}
