//! The incremental check against the full one, on chains of seeded edits.

use fastrand::Rng;

use super::by_hunks;
use crate::syntax::parsers::language::Language;
use crate::syntax::parsers::statements::Statement;
use crate::text::offsets::floor_boundary;

/// Each `@` is a name, `$` a list of statements, and `~` one of members.
#[rustfmt::skip]
const JAVASCRIPT: &[&str] = &[
    "let @ = 1;", "const { @, x: [@] } = y", "var @", "@(1);", "(@)()", "[@].x;", "`${@}`;", "/@/.test(x);", "// @", "/* @ */",
    "function @(@) {\n$}", "async function @() {\n$}", "function* @() {\n$}", "x = () => {\n$}", "f(function () {\n$}, () => {\n$});",
    "if (@) {\n$} else {\n$}", "if (@) x()", "if (@) function @() {}", "for (let @ of x) {\n$}", "for (var @;;) {\n$}", "{\n$}",
    "try {\n$} catch (@) {\n$}", "switch (x) {\ncase 1:\n$case 2:\n$}", "@: {\n$}", "do {\n$} while (x)", "class @ {\n~}",
    "class @ extends B {\n~}", "x = {\na: 1,\n@,\nb() {\n$},\n__proto__: x,\n...c,\n'd': { e: 1, f: 2, g: 3 },\n};", "'use strict';",
    "return;", "break;", "break @;", "await @;", "await (x);", "await /a;b/g;", "await\n{ a }\n(b)", "let await;", "a ?? b || c;",
    "yield;", "with (x) y;", "010;", "super.x;", "this.#p;", "new.target;",
    "arguments;", "var let;", "import @ from 'x';", "import { x as @ } from 'x';", "export { @ };", "export { @ as @ };",
    "export const @ = 1;", "export default 1;", "export default class @ {}", "export * as @ from 'x';", "export { @ } from 'x';",
    "import.meta;", "using @ = x;", "x = <p>{@}</p>;", "@d class @ {}", "@d({ a: 1, b: 2, c: 3, d: 4 }) export class @ {}",
    "type @ = { a: 1 };", "interface @ { a: 1 }", "namespace @ {\n$}", "declare function @(): void;", "x = @ as T;", "x < y", "<!-- x",
];
#[rustfmt::skip]
const MEMBERS: &[&str] = &[
    "@() {\n$}", "async @() {\n$}", "constructor() {\n$}", "'constructor'() {}", "constructor();", "@ = 1", "@;", "get", "static",
    "static {\n$}", "#p;", "get #p() {}", "[@] = () => {\n$};", "@d @() {}", "private @: T", "abstract @(): void;",
];
/// Each `$` is an indented block.
#[rustfmt::skip]
const PYTHON: &[&str] = &[
    "@ = 1", "@(1)", "a; b; @; d", "@ = (\n1,\n)", "@ = 1 + \\\n2", "'''\ndef @():\n'''", "f'{@}'", "# @", "", "pass  # @", "return @",
    "def @():\n$", "@d\nasync def @():\n$", "class @:\n$", "if @:\n$", "if @:\n$elif x:\n$else:\n$", "if @: a; b; c; d", "while @:\n$else:\n$",
    "try:\n$except E:\n$finally:\n$", "with @ as x:\n$", "match @:\n  case 1:\n    a\n    b\n  case _: c", "match = @", "type @ = int",
];
#[rustfmt::skip]
const SCRAPS: &[&str] = &[
    "{", "}", "(", ")", "`", "'", "'''", "/*", "*/", "//", "#", ";", ",", ":", "\n", "\r\n", "\t", " ", "    ", "\\", "\x0c", "else ", "else:",
    "async ", "=> ", "= ", "é", "}, b = () => {", "} {", "__proto__: 1,", "@", "export ", "if (x) ", "\u{feff}",
];

struct Writer {
    random: Rng,
    language: Language,
}

impl Writer {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn statement(&mut self, is_member: bool) -> String {
        let is_python = self.language == Language::Python;
        let form = self.pick(if is_python {
            PYTHON
        } else if is_member {
            MEMBERS
        } else {
            JAVASCRIPT
        });
        let mut text = String::new();
        for (at, own) in form.char_indices() {
            match own {
                '@' if !form[at..].starts_with("@d") => {
                    text += self.pick(&["a", "b", "c", "d", "e", "f", "g", "h", "\\u0061"])
                }
                '$' if is_python => text += "    a\n    b\n    c\n",
                '$' if !form[at..].starts_with("${") => text += "a();\nb();\nc();\n",
                '~' => text += "m() {}\nn() {}\no() {}\n",
                _ => text.push(own),
            }
        }
        text.trim_end_matches('\n').to_owned() + "\n"
    }

    /// Adds, removes or replaces some lines or characters.
    fn edit(&mut self, text: &str) -> String {
        let lines: Vec<_> = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let (line, kind) = (self.random.usize(..lines.len()), self.random.usize(..10));
        let (start, end, new) = if kind < 7 {
            let like = &text[lines[line.saturating_sub(self.random.usize(..2))]..];
            let indent = &like[..like.len() - like.trim_start_matches(' ').len()];
            let is_member = self.random.usize(..4) == 0;
            let new = if kind == 0 { String::new() } else { self.statement(is_member) };
            let new = new.split_inclusive('\n').map(|own| format!("{indent}{own}")).collect();
            (lines[line], lines[(line + usize::from(kind < 2)).min(lines.len() - 1)], new)
        } else {
            let start = floor_boundary(text, self.random.usize(..=text.len()));
            let end =
                floor_boundary(text, text.len().min(start + self.random.usize(..2) * self.random.usize(..6)));
            (start, end, if kind == 7 { "" } else { self.pick(SCRAPS) }.to_owned())
        };
        [&text[..start], &new, &text[end..]].concat()
    }
}

/// Names may only be too many: a filter never forgets one that a statement has lost.
fn assert_same(proved: &[Statement], parsed: &[Statement], context: &dyn Fn() -> String) {
    let is_same = |(proved, parsed): (&Statement, &Statement)| {
        *proved == Statement { names: proved.names | parsed.names, ..parsed.clone() }
    };
    assert!(proved.len() == parsed.len() && proved.iter().zip(parsed).all(is_same), "{}", context());
}

#[test]
fn what_is_proved_valid_is_valid_and_has_the_statements_of_a_full_parse() {
    let rounds = std::env::var("GUARDED_EDITS_ROUNDS").map_or(60, |rounds| rounds.parse().unwrap());
    let languages = [
        Language::Python,
        Language::Script,
        Language::Module,
        Language::AnyCommonJs,
        Language::TypeScript,
        Language::Tsx,
        Language::Declarations,
    ];
    for language in languages {
        let (mut valid, mut proved, mut broken) = (0, 0, 0);
        for seed in 0..rounds {
            let mut writer = Writer { random: Rng::with_seed(seed), language };
            let (mut old, mut known) = (String::new(), Vec::new());
            for _ in 0..250 {
                let new =
                    (0..1 + writer.random.usize(..8) / 7).fold(old.clone(), |text, _| writer.edit(&text));
                let context = || format!("{} with seed {seed}, from\n{old:?}\nto\n{new:?}", language.name());
                let (quick, full) = (by_hunks(language, &known, &old, &new), language.check(&new).unwrap());
                let Ok(parsed) = full else {
                    assert!(quick.is_none(), "{}", context());
                    broken += 1;
                    continue;
                };
                quick.iter().for_each(|quick| assert_same(quick, &parsed, &context));
                (valid, proved) = (valid + 1, proved + usize::from(quick.is_some()));
                (old, known) = (new, quick.unwrap_or(parsed));
            }
        }
        println!("{}: {proved} of {valid} valid edits proved, {broken} broken", language.name());
        assert!(proved > valid / 2 && broken > valid / 4);
    }
}
