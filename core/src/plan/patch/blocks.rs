//! The blocks that a text's lines open, told by indentation and brackets, or by headings. No parser is
//! needed, so it serves any language, and a text that does not parse.

use std::ops::Range;

/// The depth of an unindented line. Headings are shallower.
const BODY: usize = 8;
/// Decorators and comments that are followed to the definition below them.
const MOST_ATTRIBUTES: usize = 100;

/// How a file shows its structure, besides by indentation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    Code,
    Markdown,
    /// By `[section]` lines.
    Sections,
}

impl Layout {
    pub(crate) fn of_path(path: &str) -> Self {
        match &*path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase() {
            "md" | "mdx" | "markdown" => Self::Markdown,
            "toml" | "ini" | "cfg" | "conf" | "editorconfig" | "gitconfig" | "service" | "desktop" => {
                Self::Sections
            }
            _ => Self::Code,
        }
    }

    /// None for a line that says nothing of the structure.
    fn depth(self, line: &str) -> Option<usize> {
        let (text, marks) = (line.trim(), line.len() - line.trim_start_matches('#').len());
        match self {
            _ if text.is_empty() => None,
            Self::Markdown if (1..=6).contains(&marks) && line[marks..].starts_with(' ') => Some(marks),
            Self::Sections if line.starts_with('[') && text.contains(']') => Some(1),
            Self::Code | Self::Sections if is_comment(text) => None,
            _ => Some(indented(line)),
        }
    }
}

/// Even, so that a label has a depth between its block's and its statements'.
fn indented(line: &str) -> usize {
    let columns =
        line.bytes().map_while(|byte| [(b' ', 1), (b'\t', 8)].into_iter().find(|(own, _)| *own == byte));
    BODY + 2 * columns.map(|(_, width)| width).sum::<usize>()
}

fn is_comment(text: &str) -> bool {
    let is_selector = text.ends_with('{') && !text.starts_with("# ");
    text.starts_with("//") || text.starts_with('#') && !text.starts_with("#[") && !is_selector
}

fn is_closer(text: &str) -> bool {
    text.starts_with([')', ']', '}', '>'])
        || ["</", "/>"].iter().any(|start| text.starts_with(start))
        || ["end", "fi", "done", "esac"].contains(&text.trim_end_matches([')', ',', ';']))
}

/// Whether a line ends a definition's head and starts its body, as `) {` does. `} else {` starts another block.
fn goes_on(text: &str, previous: &str) -> bool {
    let rest = text.strip_prefix('}').map_or(text, |rest| rest.strip_prefix(':').map_or(rest, |_| ")"));
    let has_body = text.ends_with(['{', ':', '(', '[', '>']) && !text.starts_with("/>");
    rest.starts_with([')', ']', '>']) && has_body
        || text == "where"
        || text == "{" && !previous.ends_with(['}', ';'])
}

fn is_label(text: &str) -> bool {
    text.ends_with(':') || text.starts_with("case ")
}

/// The mark that will end the string or the code fence that this line leaves open.
fn opened_quote(text: &str, layout: Layout) -> Option<&'static str> {
    if layout == Layout::Markdown {
        return ["```", "~~~"]
            .into_iter()
            .find(|fence| text.starts_with(fence) && text.matches(fence).count() == 1);
    }
    let is_odd = |quote: &&str| text.matches(quote).count() % 2 == 1;
    let starts_value = || {
        text.rsplit_once('`')
            .is_some_and(|(before, _)| before.trim_end().ends_with(['=', '(', ',', ':', '+']))
    };
    ["\"\"\"", "'''", "`"].into_iter().find(is_odd).filter(|&quote| quote != "`" || starts_value())
}

/// Where a hunk can be, given the lines that it comes after.
pub(super) struct Scope {
    /// It starts before this line.
    pub(super) end: usize,
    /// Whether those lines open a block, and so name a part of the text and not only a point in it.
    pub(super) is_named: bool,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    depth: usize,
    /// The line after its block and any blank ones that follow, if it opens one.
    end: Option<usize>,
    /// The line that opens the block around it.
    parent: Option<usize>,
}

pub(super) struct Blocks<'a> {
    lines: &'a [&'a str],
    layout: Layout,
    entries: Vec<Entry>,
}

/// A line whose block may still go on.
struct Open {
    line: usize,
    depth: usize,
    is_braced: bool,
    has_lines: bool,
}

impl<'a> Blocks<'a> {
    pub(super) fn new(lines: &'a [&'a str], layout: Layout) -> Self {
        let mut entries = vec![Entry::default(); lines.len()];
        let (mut stack, mut quote, mut previous): (Vec<Open>, Option<&str>, _) = (Vec::new(), None, "");
        let close = |entries: &mut [Entry], open: Open, end: usize| {
            entries[open.line].end = open.has_lines.then_some(end)
        };
        for (at, line) in lines.iter().enumerate() {
            let text = line.trim();
            entries[at].parent = stack.iter().rfind(|open| open.has_lines).map(|open| open.line);
            if let Some(mark) = quote {
                quote = quote.filter(|_| !text.contains(mark));
                continue;
            }
            let Some(mut depth) = layout.depth(line) else { continue };
            quote = opened_quote(text, layout);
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

    /// The first of these lines that shows how deep they are.
    pub(super) fn telling<'l>(&self, mut lines: impl Iterator<Item = &'l str>) -> Option<&'l str> {
        lines.find(|line| self.layout.depth(line).is_some())
    }

    /// Whether a line of this depth can be in the block at all.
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
        // Of several blocks that the anchor opens, a closing line tells which is meant.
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

    /// The definition that a decorator, an attribute or an unindented comment stands for.
    fn defined_below(&self, line: usize) -> Option<usize> {
        let is_attribute = |at: usize| {
            let text = self.lines[at].trim();
            (text.starts_with('@') || text.starts_with("#[")) && !text.ends_with(['{', ';'])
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
            "»#main {\n  color: red;\n}«\n#side {\n  color: red;\n}",
        ];
        let others = [
            (Layout::Markdown, "# T\n»## A\n```sh\n# no heading\n```\n### B\ntext«\n## C\ntext"),
            (Layout::Sections, "»[a]\nx = 1«\n[b]\nx = 1"),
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
