//! Python, by Ruff's parser.

use std::ops::Range;

use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Expr, PySourceType, Stmt};
use ruff_python_parser::ParseError;
use ruff_text_size::Ranged;

use super::declarations::{Declaration, Parsed, Prefix, SyntaxError};
use super::statements::{Checked, Statement};

pub(super) fn check(text: &str) -> Checked {
    let parsed = ruff_python_parser::parse_module(text).map_err(|error| described(&error))?;
    let mut found = Statements(Vec::new());
    found.list(0..text.len() as u32, parsed.suite());
    Ok(found.0)
}

struct Statements(Vec<Statement>);

impl Statements {
    /// The parser looks at no names.
    fn list(&mut self, list: Range<u32>, body: &[Stmt]) {
        for own in body {
            self.0.push(Statement {
                span: own.start().into()..own.end().into(),
                list: list.clone(),
                is_strict: false,
                names: 0,
            });
            walk_stmt(self, own);
        }
    }
}

impl StatementVisitor<'_> for Statements {
    fn visit_body(&mut self, body: &[Stmt]) {
        if let Some((first, last)) = body.first().zip(body.last()) {
            self.list(first.start().into()..last.end().into(), body);
        }
    }
}

fn described(error: &ParseError) -> SyntaxError {
    // The parser passes on Rust's own error for a malformed number.
    let message = Some(error.error.to_string()).filter(|message| !message.contains("ParseIntError"));
    SyntaxError {
        span: error.location.into(),
        message: message.unwrap_or_else(|| "Invalid number".to_owned()),
        is_local: false,
    }
}

pub(super) fn parse(text: &str) -> Parsed {
    let (parsed, mut found) =
        (ruff_python_parser::parse_unchecked_source(text, PySourceType::Python), Finder::default());
    found.visit_body(parsed.suite());
    let comments = parsed.tokens().iter().filter(|token| token.kind() == TokenKind::Comment);
    Parsed {
        declarations: found.declarations,
        prefixes: comments.map(|token| (token.range().into(), Prefix::Comment)).collect(),
        bodies: Vec::new(),
        errors: parsed.errors().iter().map(described).collect(),
    }
}

#[derive(Default)]
struct Finder {
    declarations: Vec<Declaration>,
    /// How many statements the current one is inside.
    depth: usize,
}

impl StatementVisitor<'_> for Finder {
    fn visit_stmt(&mut self, statement: &Stmt) {
        fn name(target: &Expr) -> Option<&str> {
            Some(&target.as_name_expr()?.id)
        }
        let found = match statement {
            Stmt::FunctionDef(own) => Some(("function", own.name.as_str())),
            Stmt::ClassDef(own) => Some(("class", own.name.as_str())),
            _ if self.depth > 0 => None,
            Stmt::Assign(own) if own.targets.len() == 1 => Some("variable").zip(name(&own.targets[0])),
            Stmt::AnnAssign(own) => Some("variable").zip(name(&own.target)),
            Stmt::TypeAlias(own) => Some("type").zip(name(&own.name)),
            _ => None,
        };
        self.declarations
            .extend(found.map(|(kind, name)| Declaration::new(statement.range().into(), kind, name)));
        self.depth += 1;
        walk_stmt(self, statement);
        self.depth -= 1;
    }
}
