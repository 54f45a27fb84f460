//! JavaScript and TypeScript, by oxc.

use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{Expression, ObjectPropertyKind, PropertyKey, VariableDeclarator};
use oxc_ast_visit::Visit;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_semantic::SemanticBuilder;
use oxc_span::{GetSpan, SourceType, Span};

use super::declarations::{Declaration, Parsed, Prefix, SyntaxError};
use super::javascript_statements::statements;
use super::statements::Checked;

/// Prefixes of the oxc errors that TypeScript's own parser leaves to its type checker.
const LEFT_TO_THE_CHECKER: [&str; 3] =
    ["Missing initializer", "A required parameter", "The only valid property"];

/// A text that may be a module or a script is first parsed as a module. Left to decide, oxc changes its rules in the middle
/// of the text, and then forgets some errors.
pub(super) fn check(text: &str, kind: SourceType) -> Checked {
    let (allocator, is_plain) = (Allocator::default(), kind.is_javascript());
    let options = ParseOptions { parse_regular_expression: is_plain, ..ParseOptions::default() };
    let parse = |kind| Parser::new(&allocator, text, kind).with_options(options).parse();
    let mut parsed = parse(if kind.is_unambiguous() { kind.with_module(true) } else { kind });
    // An engine also refuses a name that is declared twice, or a `break` outside a loop. TypeScript's parser does not.
    if parsed.diagnostics.is_empty() && is_plain {
        parsed.diagnostics =
            SemanticBuilder::new().with_check_syntax_error(true).build(&parsed.program).diagnostics;
    }
    let Some(error) = errors(&parsed, text, kind).next() else { return Ok(statements(&parsed.program)) };
    match kind.is_unambiguous().then(|| parse(kind)).filter(|own| !own.program.source_type.is_module()) {
        // Without statements, each edit to it gets a full parse.
        Some(script) => errors(&script, text, kind).next().map_or(Ok(Vec::new()), Err),
        None => Err(error),
    }
}

fn errors(parsed: &ParserReturn<'_>, text: &str, kind: SourceType) -> impl Iterator<Item = SyntaxError> {
    let is_for_checker = move |message: &str| {
        !kind.is_javascript() && LEFT_TO_THE_CHECKER.iter().any(|start| message.starts_with(start))
    };
    parsed.diagnostics.errors().filter(move |error| !is_for_checker(&error.message)).map(|error| {
        let position = error.labels.iter().map(|label| label.offset() as usize).max();
        SyntaxError::at(position.unwrap_or(text.len()), &*error.message)
    })
}

/// After most errors, the parser gives no declarations at all.
pub(super) fn parse(text: &str, kind: SourceType) -> Parsed {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, text, kind).parse();
    let mut found = Finder { text, ancestors: Vec::new(), declarations: Vec::new() };
    found.visit_program(&parsed.program);
    let comment = |span: Span| {
        (range(span), if span.source_text(text).starts_with("/**") { Prefix::Doc } else { Prefix::Comment })
    };
    Parsed {
        declarations: found.declarations,
        prefixes: parsed.program.comments.iter().map(|own| comment(own.span)).collect(),
        bodies: Vec::new(),
        errors: errors(&parsed, text, kind).collect(),
    }
}

fn range(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

struct Finder<'a> {
    text: &'a str,
    ancestors: Vec<AstKind<'a>>,
    declarations: Vec<Declaration>,
}

/// The kind of a value that is a symbol wherever it gets a name.
fn kind_of(value: &Expression<'_>) -> Option<&'static str> {
    let is_method = |own: &ObjectPropertyKind<'_>| matches!(own, ObjectPropertyKind::ObjectProperty(own) if own.value.get_inner_expression().is_function());
    match value.get_inner_expression() {
        value if value.is_function() => Some("function"),
        Expression::ClassExpression(_) => Some("class"),
        Expression::ObjectExpression(object) => object.properties.iter().any(is_method).then_some("object"),
        _ => None,
    }
}

impl<'a> Finder<'a> {
    /// Declares a node, with the `export` before it.
    fn declare(&mut self, mut span: Span, kind: &'static str, name: &str) {
        if let Some(export @ (AstKind::ExportDeclaration(_) | AstKind::ExportDefaultDeclaration(_))) =
            self.ancestors.last()
        {
            span = span.merge(export.span());
        }
        self.declarations.push(Declaration::new(range(span), kind, name));
    }

    fn declare_member(
        &mut self,
        span: Span,
        kind: Option<&'static str>,
        key: &PropertyKey<'a>,
        is_computed: bool,
    ) {
        let written = key.span().source_text(self.text);
        let name =
            if is_computed { format!("[{written}]") } else { written.trim_matches(['"', '\'']).to_owned() };
        kind.into_iter().for_each(|kind| self.declare(span, kind, &name));
    }

    /// Any variable at the top is a symbol. Elsewhere its value decides.
    fn declare_variable(&mut self, span: Span, variable: &VariableDeclarator<'a>) {
        let is_top = matches!(
            self.ancestors.last(),
            Some(AstKind::Program(_) | AstKind::ExportDeclaration(_) | AstKind::TSModuleBlock(_))
        );
        let kind = variable.init.as_ref().and_then(kind_of).or(is_top.then_some("variable"));
        if let Some((kind, name)) = kind.zip(variable.id.get_binding_identifier()) {
            self.declare(span, kind, &name.name);
        }
    }

    /// Whether the object whose property is being visited is itself a symbol.
    fn is_in_named_object(&self) -> bool {
        let is_wrapper = |own: &&AstKind<'a>| {
            matches!(
                own,
                AstKind::ParenthesizedExpression(_)
                    | AstKind::TSAsExpression(_)
                    | AstKind::TSSatisfiesExpression(_)
            )
        };
        matches!(
            self.ancestors.iter().rev().skip(1).find(|own| !is_wrapper(own)),
            Some(
                AstKind::VariableDeclarator(_)
                    | AstKind::AssignmentExpression(_)
                    | AstKind::ExportDefaultDeclaration(_)
                    | AstKind::PropertyDefinition(_)
            )
        )
    }
}

impl<'a> Visit<'a> for Finder<'a> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::Function(own) if own.is_declaration() => {
                self.declare(own.span, "function", own.id.as_ref().map_or("default", |id| &id.name));
            }
            AstKind::Class(own) if own.is_declaration() => {
                let span = own.decorators.first().map_or(own.span, |first| first.span.merge(own.span));
                self.declare(span, "class", own.id.as_ref().map_or("default", |id| &id.name));
            }
            AstKind::TSInterfaceDeclaration(own) => self.declare(own.span, "interface", &own.id.name),
            AstKind::TSTypeAliasDeclaration(own) => self.declare(own.span, "type", &own.id.name),
            AstKind::TSEnumDeclaration(own) => self.declare(own.span, "enum", &own.id.name),
            AstKind::TSNamespaceDeclaration(own) => self.declare(own.span, "namespace", &own.id.name),
            AstKind::MethodDefinition(own) => {
                self.declare_member(own.span, Some("method"), &own.key, own.computed)
            }
            AstKind::PropertyDefinition(own) => {
                self.declare_member(own.span, own.value.as_ref().and_then(kind_of), &own.key, own.computed);
            }
            AstKind::ObjectProperty(own)
                if own.value.get_inner_expression().is_function() && self.is_in_named_object() =>
            {
                self.declare_member(own.span, Some("method"), &own.key, own.computed);
            }
            AstKind::VariableDeclaration(own) => match &own.declarations[..] {
                [only] => self.declare_variable(own.span, only),
                several => {
                    let first = self.declarations.len();
                    several.iter().for_each(|variable| self.declare_variable(variable.span, variable));
                    self.declarations[first..].iter_mut().for_each(|own| own.is_shared = true);
                }
            },
            AstKind::ExportDefaultDeclaration(own) => {
                let kind = own.declaration.as_expression().and_then(kind_of);
                kind.into_iter().for_each(|kind| self.declare(own.span, kind, "default"));
            }
            AstKind::ExpressionStatement(own) => {
                if let Expression::AssignmentExpression(assignment) = &own.expression
                    && let Some(AstKind::Program(_) | AstKind::BlockStatement(_) | AstKind::FunctionBody(_)) =
                        self.ancestors.last()
                    && let Some(kind) = kind_of(&assignment.right)
                    && let target = assignment.left.span().source_text(self.text)
                    && target.chars().all(|own| own.is_alphanumeric() || "._$#".contains(own))
                {
                    let name = target.split('.').filter(|part| !["this", "prototype"].contains(part));
                    let name: Vec<_> = name.map(str::to_owned).collect();
                    self.declarations.extend((!name.is_empty()).then(|| Declaration {
                        span: range(own.span),
                        kind,
                        name,
                        scope: None,
                        is_shared: false,
                    }));
                }
            }
            _ => {}
        }
        self.ancestors.push(node);
    }

    fn leave_node(&mut self, _: AstKind<'a>) {
        self.ancestors.pop();
    }
}
