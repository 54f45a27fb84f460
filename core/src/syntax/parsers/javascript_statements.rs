//! The statements of a valid JavaScript or TypeScript text, with the names that could make one clash with another.

use std::ops::Range;

use oxc_ast::ast::{
    BlockStatement, ClassBody, Declaration, ExportDefaultDeclaration, ExportDefaultDeclarationKind,
    FunctionBody, ImportDeclaration, ModuleExportName, ObjectExpression, Program, PropertyKey,
    VariableDeclaration,
};
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::{GetSpan, Span};

use super::statements::{Names, Statement, name};

pub(super) fn statements(program: &Program<'_>) -> Vec<Statement> {
    let (mut finder, whole) = (Finder::default(), 0..program.source_text.len() as u32);
    finder.list(whole, program.has_use_strict_directive(), &program.body, Finder::visit_statement);
    // A decorator may come before the span of what it decorates.
    finder.found.sort_by_key(|own| own.span.start);
    finder.found
}

#[derive(Default)]
struct Finder {
    found: Vec<Statement>,
    /// What the current statement declares in its own list, or exports.
    names: Names,
    /// What it declares in every list up to its function, as `var` does.
    hoisted: Names,
}

fn inside(brackets: Span) -> Range<u32> {
    brackets.start + 1..brackets.end - 1
}

impl Finder {
    fn list<T: GetSpan>(
        &mut self,
        list: Range<u32>,
        is_strict: bool,
        items: &[T],
        mut visit: impl FnMut(&mut Self, &T),
    ) {
        let (names, mut hoisted) = (self.names, self.hoisted);
        for item in items {
            let (index, Span { start, end, .. }) = (self.found.len(), item.span());
            self.found.push(Statement { span: start..end, list: list.clone(), is_strict, names: 0 });
            (self.names, self.hoisted) = (0, 0);
            visit(self, item);
            self.found[index].names = self.names | self.hoisted;
            hoisted |= self.hoisted;
        }
        (self.names, self.hoisted) = (names, hoisted);
    }
}

fn declared(declaration: &VariableDeclaration<'_>) -> Names {
    let bindings = declaration.declarations.iter().flat_map(|own| own.id.get_binding_identifiers());
    bindings.fold(0, |names, own| names | name(&own.name))
}

/// A class may have only one `constructor`, and an object only one `__proto__`.
fn name_if(key: Option<&PropertyKey<'_>>, single: &str) -> Names {
    if key.and_then(PropertyKey::static_name).is_some_and(|own| own == single) { name(single) } else { 0 }
}

impl<'a> VisitJs<'a> for Finder {
    fn visit_function_body(&mut self, body: &FunctionBody<'a>) {
        let hoisted = self.hoisted;
        self.list(
            inside(body.span),
            body.has_use_strict_directive(),
            &body.statements,
            Self::visit_statement,
        );
        self.hoisted = hoisted;
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        self.list(inside(block.span), false, &block.body, Self::visit_statement);
    }

    fn visit_class_body(&mut self, class: &ClassBody<'a>) {
        // Any member may use a private one.
        if class.body.iter().any(|own| own.property_key().is_some_and(PropertyKey::is_private_identifier)) {
            return walk_js::walk_class_body(self, class);
        }
        self.list(inside(class.span), false, &class.body, |finder, member| {
            finder.names = name_if(member.property_key(), "constructor");
            finder.visit_class_element(member);
        });
    }

    fn visit_object_expression(&mut self, object: &ObjectExpression<'a>) {
        self.list(inside(object.span), false, &object.properties, |finder, member| {
            finder.names = name_if(member.as_property().map(|own| &own.key), "__proto__");
            finder.visit_object_property_kind(member);
        });
    }

    fn visit_declaration(&mut self, declaration: &Declaration<'a>) {
        let own = declaration.id().map_or(0, |id| name(&id.name));
        match declaration {
            Declaration::VariableDeclaration(variables) => self.names |= declared(variables),
            // In a script, a function in a block is also a `var`.
            Declaration::FunctionDeclaration(_) => self.hoisted |= own,
            _ => self.names |= own,
        }
        walk_js::walk_declaration(self, declaration);
    }

    fn visit_variable_declaration(&mut self, variables: &VariableDeclaration<'a>) {
        if variables.kind.is_var() {
            self.hoisted |= declared(variables);
        }
        walk_js::walk_variable_declaration(self, variables);
    }

    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        import.specifiers.iter().flatten().for_each(|own| self.names |= name(&own.local().name));
    }

    fn visit_module_export_name(&mut self, exported: &ModuleExportName<'a>) {
        self.names |= name(&exported.name());
    }

    fn visit_export_default_declaration(&mut self, export: &ExportDefaultDeclaration<'a>) {
        let id = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(own) => own.id.as_ref(),
            ExportDefaultDeclarationKind::ClassDeclaration(own) => own.id.as_ref(),
            _ => None,
        };
        self.names |= name("default") | id.map_or(0, |id| name(&id.name));
        walk_js::walk_export_default_declaration(self, export);
    }
}
