//! Finds the inline scripts of an HTML page.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};
use regex::bytes::Regex;

use super::incremental::Memo;
use super::language::Language;
use crate::change::BeforeAfter;
use crate::text::search::common_ends;

const END_TAG: &[u8] = b"</script";

/// A script's language, and the span of its code.
type Element = (Language, Range<usize>);

static ELEMENTS: Memo<Element> = Memo::new();

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Script<'a> {
    pub(super) language: Language,
    pub(super) code: &'a str,
}

/// `path` is in lower case.
pub(super) fn is_page(path: &str) -> bool {
    path.ends_with(".html") || path.ends_with(".htm")
}

/// False only if the difference lies between the end of one script and the start of the next. This needs only a search,
/// whereas finding the scripts needs a tokenizer.
pub(super) fn may_touch_script(old: &str, new: &str) -> bool {
    let (prefix, suffix) = common_ends(old, new);
    let reach = |text: &str| text.len().min(text.len() - suffix + END_TAG.len());
    last_tag(&old.as_bytes()[prefix.saturating_sub(END_TAG.len())..reach(old)]).is_some()
        || last_tag(&new.as_bytes()[..reach(new)]).is_some_and(|(end, opens)| opens || end >= prefix)
}

/// Where the name of the last script tag ends, and whether that is a start tag.
fn last_tag(html: &[u8]) -> Option<(usize, bool)> {
    // Three letters have few enough case variants for a vectorised search.
    static NAME_END: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?i-u)ipt").expect("the pattern is valid"));
    let tag = |end: usize| {
        let is = |tag: &[u8]| html[end.saturating_sub(tag.len())..end].eq_ignore_ascii_case(tag);
        (is(b"<script") || is(END_TAG)).then(|| (end, !is(END_TAG)))
    };
    NAME_END.find_iter(html).filter_map(|found| tag(found.end())).last()
}

/// The scripts whose inline code a browser would read, in a known language.
pub(super) fn scripts(html: &str) -> Vec<Script<'_>> {
    with_code(html, &elements(html))
}

/// The scripts of a page and of its next version, with no need to tokenise a page that was seen lately.
pub(super) fn scripts_around<'a>(old: &'a str, new: &'a str) -> BeforeAfter<Vec<Script<'a>>> {
    let before = ELEMENTS.get((), old).unwrap_or_else(|| elements(old).into());
    let after = Arc::new(after_change_in_script(&before, old, new).unwrap_or_else(|| elements(new)));
    ELEMENTS.put((), new, after.clone());
    BeforeAfter { before: with_code(old, &before), after: with_code(new, &after) }
}

/// Only a script tag in its code can move the end of a script.
fn after_change_in_script(before: &[Element], old: &str, new: &str) -> Option<Vec<Element>> {
    let (prefix, suffix) = common_ends(old, new);
    let changed =
        before.iter().position(|(_, code)| code.start <= prefix && old.len() - suffix <= code.end)?;
    let (mut after, moved) = (before.to_vec(), |at: usize| at + new.len() - old.len());
    after[changed].1.end = moved(before[changed].1.end);
    after[changed + 1..].iter_mut().for_each(|(_, code)| *code = moved(code.start)..moved(code.end));
    last_tag(&new.as_bytes()[after[changed].1.clone()]).is_none().then_some(after)
}

fn with_code<'a>(html: &'a str, elements: &[Element]) -> Vec<Script<'a>> {
    let script =
        |(language, code): &Element| Some(Script { language: *language, code: html.get(code.clone())? });
    // In SVG, a script's code may be marked as character data.
    let is_code =
        |own: &Script<'_>| !own.code.trim().is_empty() && !own.code.trim_start().starts_with("<![CDATA[");
    elements.iter().filter_map(script).filter(is_code).collect()
}

fn elements(html: &str) -> Vec<Element> {
    let (mut scripts, mut attributes, mut open) = (Vec::new(), None::<Vec<[Vec<u8>; 2]>>, None);
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| -> Option<()> {
        match event {
            CallbackEvent::OpenStartTag { name } => attributes = (name == b"script").then(Vec::new),
            CallbackEvent::AttributeName { name } => attributes.as_mut()?.push([name.to_vec(), Vec::new()]),
            CallbackEvent::AttributeValue { value } => attributes.as_mut()?.last_mut()?[1] = value.to_vec(),
            CallbackEvent::CloseStartTag { .. } => open = Some((language(&attributes.take()?)?, span.end)),
            CallbackEvent::EndTag { .. } => {
                let (language, start) = open.take()?;
                scripts.push((language, start..span.start));
            }
            _ => {}
        }
        None
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).for_each(drop);
    // A script without an end tag runs to the end of the page.
    scripts.extend(open.map(|(language, start)| (language, start..html.len())));
    scripts
}

fn language(attributes: &[[Vec<u8>; 2]]) -> Option<Language> {
    let value = |name: &[u8]| {
        attributes
            .iter()
            .find(|[own, _]| own == name)
            .map(|[_, value]| value.trim_ascii().to_ascii_lowercase())
    };
    Some(match &value(b"type").unwrap_or_default()[..] {
        _ if [&b"src"[..], b"href", b"xlink:href"].into_iter().any(|name| value(name).is_some()) => {
            return None;
        }
        b"" | b"text/javascript" | b"application/javascript" | b"text/ecmascript" => Language::Script,
        b"module" => Language::Module,
        b"text/babel"
            if value(b"data-presets")
                .is_some_and(|presets| presets.windows(10).any(|name| name == b"typescript")) =>
        {
            Language::Tsx
        }
        b"text/babel" | b"text/jsx" => Language::AnyModule,
        b"importmap" | b"speculationrules" | b"application/json" | b"application/ld+json" => Language::Json,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::{after_change_in_script, elements};

    #[test]
    fn moving_the_scripts_gives_what_tokenising_does() {
        #[rustfmt::skip]
        let pieces = [
            "<script>", "<SCRIPT type=module>", "</script>", "</script", "</scr", "ipt>", "<!--", "-->", "<", "/", "-", ">",
            "a = 1", " ", "é", "\r\n", "\0", "<p>", "<style>", "</style>", "<script>b</script>",
        ];
        let (mut random, mut moved) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..100_000 {
            let mut some = |most| {
                (0..random.usize(..=most)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>()
            };
            let (start, end) = (some(2) + "<script>" + &some(3), some(6));
            let (old, new) = (format!("{start}{}{end}", some(2)), format!("{start}{}{end}", some(2)));
            if let Some(after) = after_change_in_script(&elements(&old), &old, &new) {
                assert!(after == elements(&new), "{old:?} to {new:?}");
                moved += 1;
            }
        }
        assert!(moved > 20_000, "{moved}");
    }
}
