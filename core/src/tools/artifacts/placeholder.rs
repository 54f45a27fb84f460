//! Detects a placeholder: a comment such as `// ... rest of the code`, written in place of the lines that an edit deletes.

use std::sync::LazyLock;

use regex::Regex;

/// What a placeholder calls the lines that it replaces.
const CODE: &str = "(?:code|logic|contents?|implementations?|methods?|functions?|class(?:es)?|imports|lines|body|file|page|styles|\
    css|html|markup|script|tests|routes|handlers|components?|fields|sections?|config(?:uration)?|text|stuff)";

/// A line that is a placeholder wherever it replaces other lines.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix) ^ (?: (?://+ | \#+ | \{?/\*+ | <!-- | -- | ;+ | % | \[ | \() \s* (?:
            (?:\.\.\.|…) \s* (?: \*/\}? | --> )? $
          | (?:\.\.\.|…) \s .{0,40} \b KEPT \b
          | [(\[]? (?:keep\s)? (?:the\s)? KEPT \b .{0,60} (?:\.\.\.|…)
          | [(\[]? (?:the\s)? (?:rest\sof|remaining|existing|previous|original|other) (?:\s\w+){0,4} \s
            (?:CODE\s(?:go(?:es)?\s)?here | unchanged | (?:remains?|stays?)\s(?:the\s)?same | omitted | as\sbefore) \W* $
          | [(\[]? (?:the\s)? rest\sof\s (?:the\s|your\s)? (?:code|file|function|class|method|implementation|page) \W* $
        ) | \(? (?:\.\.\.|…) \s+ \(? (?:the\s)? KEPT \s \w )";
    let kept = "(?:rest|remaining|remains|existing|unchanged|same|previous|original|other|omitted)";
    Regex::new(&pattern.replace("KEPT", kept).replace("CODE", CODE)).expect("the pattern is valid")
});

/// A comment, or words in brackets, anywhere in a line.
static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?: ^ | [\s{(;>] ) (?: //+ | \#+ | /\*+ | <!-- | --(?:\s|\.) ) (.*) | ^ (?: [;%(\[<] | [\u{22}']\s | \u{22}{3} | \*\S | \.\.\. | … | REM\s ) (.*)";
    Regex::new(&format!("(?x){pattern}")).expect("the pattern is valid")
});

/// What such a remark says if it is a placeholder. Honest comments say much the same, so these count only where the
/// text shrinks.
static OMISSION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?ix) \b for\s(?:brevity|space) \b | 保持不变 | 省略 | 其余代码 | \b keep\s(?:everything\selse|the\srest) \b
        | ^\W* (?:the\s)? rest\sof\s (?:the\s)? CODE \b | ^\W* (?:similar|same)\s(?:changes?\s)?for\sthe\s(?:other|rest) \b
        | \b (?: omitted | elided | snip(?:ped)? | truncated | unchanged | unmodified | identical | not\s(?:shown|changed)
            | no\s(?:other\s)?changes? | (?:remains?|stays?|is|are)\s(?:the\s)?same | as\s(?:before|above|(?:the\s)?original) | as[\s-]is
            | CODE\s(?:goes\s|continues\s)?here )
          (?: \s (?:here|below|above|needed|from\s\w+(?:\s\w+)?) )* [\s.…)\]}*/>-]* $
        | \b (?:existing|previous|original|remaining|rest\sof) (?:\s\w+){0,2} \s CODE (?:\shere)? \W*$
        | ^\W* (?:\.\.\.|…) .* \b (?:rest|remaining|existing|same|previous|original|others?|more|etc|so\son|continue[sd]?|lines) \b
        | \b (?:rest|remaining|existing|same|previous|original|other|more) \b .* (?:\.\.\.|…) \W*$
        | ^\s* (?:\.\.\.|…|⋮) \W*$";
    Regex::new(&pattern.replace("CODE", CODE)).expect("the pattern is valid")
});

/// How a remark starts that says what the code beside it does.
static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)^\W*(?:returns?|if|when|unless|check|skip|remove|delete|read|load|save|copy|restore|use|call|pass|replace|update)\b";
    Regex::new(pattern).expect("the pattern is valid")
});

fn may_stand_in(line: &str) -> bool {
    if line == "⋮" {
        return true;
    }
    let remark = REMARK
        .captures(line)
        .and_then(|found| Some((found.get(1).or(found.get(2))?.as_str(), found.get(2).is_some())));
    remark.is_some_and(|(words, is_whole)| {
        // Code starts with brackets and dots too, but has more marks, or fewer words.
        let is_prose = !is_whole
            || words.trim().contains(' ')
                && !words.contains(['=', ';', '{', '?', '<'])
                && !words.ends_with(',');
        is_prose
            && !INSTRUCTION.is_match(words)
            && !line.starts_with("return")
            && OMISSION.is_match(if line.starts_with(['.', '…']) { line } else { words })
    })
}

/// The placeholder among what some changes add, and how many lines it replaces, which may be none. Each change is the lines that it
/// removes and those that it adds; `is_own` says whether an added line counts.
pub(super) fn stands_in<'a>(
    changes: impl Iterator<Item = [&'a str; 2]> + Clone,
    is_own: &dyn Fn(&str) -> bool,
) -> Option<(&'a str, usize)> {
    let short = |text: &'a str| text.lines().map(str::trim).filter(|line| (1..200).contains(&line.len()));
    let filled = |text: &str| text.lines().filter(|line| !line.trim().is_empty()).count();
    let lost: usize = changes.clone().map(|[old, _]| filled(old)).sum();
    let find = |[old, new]: [&'a str; 2]| {
        let (deleted, added) = (filled(old), filled(new));
        // Three dots alone are common in examples, and count only where the text shrinks.
        let is_one = |line: &&str| {
            PLACEHOLDER.is_match(line) && (line.contains(char::is_alphabetic) || deleted > added)
                || deleted > added + 1 && may_stand_in(line) && !old.contains(line)
        };
        Some((short(new).filter(|line| is_own(line)).find(is_one)?, if deleted > 0 { deleted } else { lost }))
    };
    let found = changes.clone().find_map(find)?;
    // If the old text had a placeholder, this may be that one, moved or reworded.
    let had = changes
        .flat_map(|[old, _]| short(old))
        .any(|line| PLACEHOLDER.is_match(line) && (line.contains(char::is_alphabetic) || line == found.0));
    (!had).then_some(found)
}
