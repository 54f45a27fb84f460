//! The sections of a Markdown text.

use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};
use regex::Regex;

use super::declarations::{Declaration, Parsed};

/// `path` is in lower case.
pub(super) fn is_markdown(path: &str) -> bool {
    [".md", ".mdx", ".markdown"].iter().any(|extension| path.ends_with(extension))
}

/// A section runs from its heading to the next one of the same level or above. A heading in a quote or a list starts none.
pub(super) fn sections(text: &str) -> Parsed {
    // The parser's own option would take any two rules for front matter, and hide a section between them.
    static FRONT_MATTER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?sR)\A\x{FEFF}?(?:(?:---|\+\+\+)[ \t]*\r?\n[^\r\n].*?\n(?:---|\+\+\+|\.\.\.)[ \t]*(?m:$))?",
        )
        .expect("the pattern is valid")
    });
    let skipped = FRONT_MATTER.find(text).map_or(0, |found| found.end());
    let (mut sections, mut open) = (Vec::<Declaration>::new(), Vec::<(HeadingLevel, usize)>::new());
    let (mut depth, mut heading_end) = (0, 0);
    for (event, span) in Parser::new(&text[skipped..]).into_offset_iter() {
        let name = sections.last_mut().filter(|_| span.start < heading_end).map(|last| &mut last.name[0]);
        match (event, name) {
            (Event::Start(Tag::Heading { level, .. }), _) if depth == 0 => {
                let ended = open.drain(open.partition_point(|(own, _)| *own < level)..);
                ended.for_each(|(_, section)| sections[section].span.end = skipped + span.start);
                open.push((level, sections.len()));
                sections.push(Declaration::new(skipped + span.start..text.len(), "section", ""));
                (depth, heading_end) = (1, span.end);
            }
            (Event::Start(_), _) => depth += 1,
            (Event::End(_), _) => depth -= 1,
            (Event::Text(part) | Event::Code(part), Some(name)) => *name += &part,
            (Event::SoftBreak, Some(name)) => name.push(' '),
            _ => {}
        }
    }
    sections.iter_mut().for_each(|section| section.name[0] = section.name[0].trim().to_owned());
    Parsed { declarations: sections, ..Parsed::default() }
}
