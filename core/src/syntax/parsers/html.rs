//! Finds the inline scripts of an HTML page.

use std::sync::LazyLock;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};
use regex::bytes::Regex;

use super::language::Language;
use crate::text::search::common_ends;

const END_TAG: &[u8] = b"</script";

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
    let (mut scripts, mut attributes, mut open) = (Vec::new(), None::<Vec<[Vec<u8>; 2]>>, None);
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, span: Span<usize>| -> Option<()> {
        match event {
            CallbackEvent::OpenStartTag { name } => attributes = (name == b"script").then(Vec::new),
            CallbackEvent::AttributeName { name } => attributes.as_mut()?.push([name.to_vec(), Vec::new()]),
            CallbackEvent::AttributeValue { value } => attributes.as_mut()?.last_mut()?[1] = value.to_vec(),
            CallbackEvent::CloseStartTag { .. } => open = Some((language(&attributes.take()?)?, span.end)),
            CallbackEvent::EndTag { .. } => {
                let (language, start) = open.take()?;
                scripts.push(Script { language, code: html.get(start..span.start)? });
            }
            _ => {}
        }
        None
    });
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).for_each(drop);
    // A script without an end tag runs to the end of the page.
    scripts.extend(open.map(|(language, start)| Script { language, code: &html[start..] }));
    // In SVG, a script's code may be marked as character data.
    scripts.retain(|script| {
        !script.code.trim().is_empty() && !script.code.trim_start().starts_with("<![CDATA[")
    });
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
