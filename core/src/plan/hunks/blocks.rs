//! Finds a text's nested blocks from its indentation, brackets and headings. It needs no parser, so it works for any
//! language, and for a text that does not parse.

use std::ops::Range;

/// The depth of an unindented line. Headings are shallower.
const BODY: usize = 8;
/// The most decorator and comment lines that are skipped to reach the definition below them.
const MOST_ATTRIBUTES: usize = 100;

/// Lines in which a heredoc's end is looked for.
const LONGEST_HEREDOC: usize = 500;

/// How a file shows its structure, besides by indentation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Code,
    /// By headings.
    Prose,
    /// By `[section]` lines.
    Sections,
}

impl Layout {
    /// Guesses from the extension. [`Self::with_text`] may still detect sections in a file of another name.
    pub(crate) fn of_path(path: &str) -> Self {
        match &*path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase() {
            "md" | "mdx" | "markdown" | "rst" => Self::Prose,
            "toml" | "ini" | "cfg" | "conf" => Self::Sections,
            _ => Self::Code,
        }
    }

    fn with_text(self, lines: &[&str]) -> Self {
        let is_setting = |line: &&str| {
            let key = line.split_once('=').map(|(key, _)| key.trim());
            key.is_some_and(|key| !key.is_empty() && !key.contains([' ', '(', '[']))
        };
        let has_section = |(at, line): (usize, &&str)| {
            is_section(line)
                && lines[at + 1..].iter().find(|next| self.depth(next).is_some()).is_some_and(is_setting)
        };
        if self == Self::Code && lines.iter().enumerate().any(has_section) { Self::Sections } else { self }
    }

    /// A line's nesting depth. None for a blank line or a comment.
    fn depth(self, line: &str) -> Option<usize> {
        let (text, marks) = (line.trim(), line.len() - line.trim_start_matches('#').len());
        match self {
            _ if text.is_empty() => None,
            Self::Prose if (1..=6).contains(&marks) && line[marks..].starts_with(' ') => Some(marks),
            Self::Prose => Some(indented(line)),
            Self::Sections if is_section(line) => Some(1),
            _ if is_comment(text) => None,
            // YAML lets a list have the same indentation as its key.
            _ => Some(indented(line) + usize::from(text.starts_with("- "))),
        }
    }
}

fn is_section(line: &str) -> bool {
    line.starts_with('[') && line.contains(']')
}

/// The depth of the heading that this line underlines.
fn underlined(line: &str) -> Option<usize> {
    let line = Some(line.trim_end()).filter(|line| line.len() >= 3)?;
    Some(['=', '-', '~', '^'].into_iter().position(|mark| line.chars().all(|own| own == mark))? + 1)
}

/// A line's depth by indentation. It is even, so that a label's depth fits between a block's and its statements'.
fn indented(line: &str) -> usize {
    let columns =
        line.bytes().map_while(|byte| [(b' ', 1), (b'\t', 8)].into_iter().find(|(own, _)| *own == byte));
    BODY + 2 * columns.map(|(_, width)| width).sum::<usize>()
}

fn is_comment(text: &str) -> bool {
    let is_selector = text.ends_with('{') && !text.starts_with("# ");
    let is_in_block = ["/*", "*/", "* "].iter().any(|start| text.starts_with(start)) && !text.ends_with('{');
    is_in_block || text.starts_with("//") || text.starts_with('#') && !text.starts_with("#[") && !is_selector
}

fn is_closer(text: &str) -> bool {
    text.starts_with([')', ']', '}', '>'])
        || ["</", "/>"].iter().any(|start| text.starts_with(start))
        || ["end", "END", "fi", "done", "esac"].contains(&text.trim_end_matches([')', ',', ';']))
}

/// Whether a line ends a definition's signature and starts its body, as `) {` does. `} else {` starts a new block.
fn goes_on(text: &str, previous: &str) -> bool {
    let rest = text.strip_prefix('}').map_or(text, |rest| rest.strip_prefix(':').map_or(rest, |_| ")"));
    let has_body = text.ends_with(['{', ':', '(', '[', '>']) && !text.starts_with("/>");
    rest.starts_with([')', ']', '>']) && has_body
        || ["where", "BEGIN", "DECLARE", "ensure"].contains(&text)
        || [": ", "rescue"].iter().any(|start| text.starts_with(start))
        || text == "begin" && previous.ends_with(';')
        || text == "{" && !previous.ends_with(['}', ';'])
}

fn is_label(text: &str) -> bool {
    text.ends_with(':') || text.starts_with("case ")
}

/// The last line of the string, the heredoc or the code fence that line `at` leaves open.
fn quoted_to(lines: &[&str], at: usize, layout: Layout) -> Option<usize> {
    let (text, mut later) = (lines[at].trim(), at + 1..lines.len());
    if layout == Layout::Prose {
        let fence = ["```", "~~~"]
            .into_iter()
            .find(|fence| text.starts_with(fence) && text.matches(fence).count() == 1)?;
        return later.find(|&next| lines[next].contains(fence));
    }
    // Most lines have none of these, and this search is far quicker than those below.
    ["<<", "`", "\"\"\"", "'''"].into_iter().find(|mark| text.contains(mark))?;
    let heredoc = text.split_once("<<").and_then(|(_, rest)| {
        let word = rest
            .trim_start_matches([' ', '-', '~', '<', '\'', '"'])
            .split(|c: char| !c.is_ascii_uppercase() && c != '_')
            .next();
        let word = word.filter(|word| word.len() > 1)?;
        later.clone().take(LONGEST_HEREDOC).find(|&next| lines[next].trim().trim_end_matches(';') == word)
    });
    heredoc.or_else(|| {
        let mark = open_quote(text)?;
        let end = later.find(|&next| lines[next].contains(mark))?;
        // A backtick in a regex opens no string. What looks like its closing backtick then opens a real one.
        let after = lines[end].split_once(mark)?.1.trim();
        (mark != "`" || !after.starts_with(char::is_alphanumeric)).then_some(end)
    })
}

/// The delimiter of a multi-line string that is still open at the end of this line.
fn open_quote(mut text: &str) -> Option<&'static str> {
    loop {
        text = &text[text.find(['"', '\'', '`', '#', '/'])?..];
        if text.starts_with("# ") || text.starts_with("// ") {
            return None;
        }
        let Some(mark) = ["\"\"\"", "'''", "`", "\"", "'"].into_iter().find(|mark| text.starts_with(mark))
        else {
            text = &text[1..];
            continue;
        };
        text = &text[mark.len()..];
        match text
            .match_indices(mark)
            .find(|&(end, _)| !text[..end].ends_with('\\') || text[..end].ends_with("\\\\"))
        {
            Some((end, _)) => text = &text[end + mark.len()..],
            None if mark.len() > 1 || mark == "`" => return Some(mark),
            None => {}
        }
    }
}

/// Where a hunk can be, given its anchor.
pub(super) struct Scope {
    /// The hunk must start before this line.
    pub(super) end: usize,
    /// Whether the anchor opens a block, and so names a region rather than just a point.
    pub(super) is_named: bool,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    depth: usize,
    /// If the line opens a block: the line after that block and any trailing blank lines.
    end: Option<usize>,
    /// The line that opens the block around it.
    parent: Option<usize>,
}

pub(super) struct Blocks<'a> {
    lines: &'a [&'a str],
    layout: Layout,
    entries: Vec<Entry>,
}

/// The opening line of a block that has not ended yet.
struct Open {
    line: usize,
    depth: usize,
    is_braced: bool,
    has_lines: bool,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(lines: &'a [&'a str], layout: Layout) -> Self {
        let mut entries = vec![Entry::default(); lines.len()];
        let (layout, mut stack, mut quoted, mut previous) =
            (layout.with_text(lines), Vec::<Open>::new(), None, "");
        let close = |entries: &mut [Entry], open: Open, end: usize| {
            entries[open.line].end = open.has_lines.then_some(end)
        };
        for (at, line) in lines.iter().enumerate() {
            let text = line.trim();
            entries[at].parent = stack.iter().rfind(|open| open.has_lines).map(|open| open.line);
            let Some(mut depth) = layout.depth(line).filter(|_| quoted < Some(at)) else { continue };
            quoted = quoted_to(lines, at, layout);
            if layout == Layout::Prose && depth == BODY {
                depth = lines.get(at + 1).and_then(|next| underlined(next)).unwrap_or(depth);
            }
            if let Some(braced) =
                stack.iter().rev().take(8).find(|open| open.depth <= depth || open.depth == BODY)
                && braced.is_braced
                && braced.depth >= depth
                && is_label(text)
                && !is_closer(text)
            {
                depth = braced.depth + 1;
            }
            while let Some(open) = stack.pop_if(|open| open.depth > depth) {
                close(&mut entries, open, at);
            }
            let is_continued = goes_on(text, std::mem::replace(&mut previous, text))
                && !(text == "{" && stack.last().is_some_and(|open| lines[open.line].trim() == "{"));
            let is_last = is_closer(text) && !text.ends_with('{');
            if let Some(open) =
                stack.last_mut().filter(|open| open.depth == depth && (is_continued || is_last))
            {
                (open.is_braced, open.has_lines) = (text.ends_with('{'), true);
                entries[at] = Entry { depth, end: None, parent: Some(open.line) };
                continue;
            } else if let Some(open) = stack.pop_if(|open| open.depth == depth) {
                close(&mut entries, open, at + usize::from(is_closer(text)));
            }
            let parent = stack.last_mut().map(|open| {
                open.has_lines = true;
                open.line
            });
            entries[at] = Entry { depth, end: None, parent };
            stack.push(Open { line: at, depth, is_braced: text.ends_with('{'), has_lines: false });
        }
        stack.into_iter().for_each(|open| close(&mut entries, open, lines.len()));
        Self { lines, layout, entries }
    }

    /// The lines that open the blocks around a line, innermost first.
    pub(super) fn around(&self, line: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.entries.get(line).and_then(|entry| entry.parent), |&line| {
            self.entries[line].parent
        })
    }

    pub(super) fn end_of(&self, line: usize) -> Option<usize> {
        self.entries[line].end
    }

    /// The first of these lines that has a depth.
    pub(super) fn telling<'l>(&self, mut lines: impl Iterator<Item = &'l str>) -> Option<&'l str> {
        lines.find(|line| self.layout.depth(line).is_some())
    }

    /// Whether `line` is deep enough to be in the block that `opener` starts.
    pub(super) fn could_hold(&self, opener: usize, line: Option<&str>) -> bool {
        let Some((depth, text)) = line.and_then(|line| Some((self.layout.depth(line)?, line.trim()))) else {
            return true;
        };
        let (own, is_braced) = (self.entries[opener].depth, self.lines[opener].trim_end().ends_with('{'));
        depth > own || depth == own && (is_closer(text) || goes_on(text, "") || is_braced && is_label(text))
    }

    /// The innermost block that is still open after `anchor`, and could hold lines as deep as `line`.
    pub(super) fn scope(&self, anchor: Range<usize>, line: Option<&str>) -> Scope {
        let last = anchor.clone().rfind(|&at| !self.lines[at].trim().is_empty()).unwrap_or(anchor.start);
        let last = self.defined_below(last).unwrap_or(last);
        let is_open = |&opener: &usize| {
            let rest = anchor.end.max(opener + 1)..self.end_of(opener).unwrap_or(0);
            rest.clone().any(|at| !self.lines[at].trim().is_empty())
        };
        let mut openers = [last].into_iter().chain(self.around(last)).filter(is_open).peekable();
        let is_named = openers.peek().is_some_and(|&innermost| innermost >= anchor.start);
        // If the anchor opens several blocks, a closing line in the hunk shows which is meant.
        let has_other_closer = |opener: usize, line: &str| {
            let last = self.lines[..self.end_of(opener).unwrap_or(0)]
                .iter()
                .rfind(|own| self.layout.depth(own).is_some());
            self.layout.depth(line) == Some(self.entries[opener].depth)
                && last.is_some_and(|last| last.trim() != line.trim())
                && self.entries[opener].parent.is_some_and(|outer| outer >= anchor.start)
        };
        let is_meant = |&opener: &usize| {
            self.could_hold(opener, line) && !line.is_some_and(|line| has_other_closer(opener, line))
        };
        let end = openers.find(is_meant).and_then(|opener| self.end_of(opener));
        Scope { end: end.unwrap_or(self.lines.len()), is_named }
    }

    /// The definition that a decorator, attribute, doc comment or unindented comment belongs to.
    fn defined_below(&self, line: usize) -> Option<usize> {
        let is_attribute = |at: usize| {
            let text = self.lines[at].trim();
            ["@", "#[", "///", "/**", "*"].iter().any(|start| text.starts_with(start))
                && !text.ends_with(['{', ';'])
                || text.starts_with('[') && text.ends_with(']')
                || is_comment(self.lines[at])
        };
        let next =
            |&at: &usize| Some(self.end_of(at).unwrap_or(at + 1)).filter(|&next| next < self.lines.len());
        let first = Some(line).filter(|_| self.layout == Layout::Code);
        let below = std::iter::successors(first, next).take(MOST_ATTRIBUTES).find(|&at| !is_attribute(at));
        below.filter(|&at| self.end_of(at).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `»` marks a line, and `«` the last one of its block.
    #[test]
    fn a_block_ends_where_a_reader_sees_it_end() {
        let code = [
            "»def f(\n    a,\n):\n# old()\n    x = '''\nleft\n'''\n    return x«\ndef g():\n    pass",
            "»void f()\n{\n#if A\n  a();\nretry:\n  b();\n}«\nvoid g()\n{\n}",
            "func f() {\n\t»switch x {\n\tcase 1:\n\t\ta(`\n}\n`)\n\t}«\n\tb()\n}",
            "switch x {\n»case 1:\n\ta()«\ncase 2:\n\ta()\n}",
            "»if (a) {\n  b();\n} else {«\n  b();\n}",
            "»function F({\n  a,\n}: Props) {\n  return a;\n}«\nconst b = 1;",
            "»fn f<T>(a: T)\nwhere\n    T: Copy,\n{\n    a\n}«\nfn g() {}",
            "[\n  »{\n    \"a\": 1\n  },«\n  {\n    \"a\": 1\n  }\n]",
            "»def f\n  1\nend«\ndef g\n  1\nend",
            "»<ul\n  id=\"a\"\n>\n  <li>\n</ul>«\n<ul>",
            "»[a]\nx = 1«\n[b]\nx = 1",
            "»dev:\n- a: 1\n  b: 2«\nprod:\n- a",
            "»def f():\n    q = '\"\"\"'  # or '''\n    a«\ndef g():\n    \"\"\"Doc.\"\"\"",
            "»f() {\n  a(/(`)/, '`');\n}«\ng() {\n  a(`b`);\n}",
            "»f() {\n  q = sql`\nSELECT 1\n`;\n}«\ng() {\n}",
            "»f() {\n  cat <<EOF\nUsage\nEOF\n}«\ng() {\n}",
            "»def f\n  a\nrescue => e\n  b\nend«\ndef g\nend",
            "»A::A()\n: x(1)\n{\n/* old */\n  a();\n}«\nB::B()\n{\n}",
            "»#main {\n  color: red;\n}«\n#side {\n  color: red;\n}",
        ];
        let others = [
            (Layout::Prose, "# T\n»## A\n```sh\n# no heading\n```\n### B\ntext«\n## C\ntext"),
            (Layout::Prose, "»A\n---\ntext«\nB\n---\ntext"),
        ];
        for (layout, marked) in code.map(|text| (Layout::Code, text)).into_iter().chain(others) {
            let [first, last] =
                ['»', '«'].map(|mark| marked.lines().position(|line| line.contains(mark)).unwrap());
            let text = marked.replace(['»', '«'], "");
            let lines: Vec<_> = text.lines().collect();
            assert_eq!(Blocks::new(&lines, layout).end_of(first), Some(last + 1), "{marked}");
        }
    }
}
