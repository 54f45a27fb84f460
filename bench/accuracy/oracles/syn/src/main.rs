//! The symbols that syn finds. Each is named by its own name, and a method by its type's too.

use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Ident, ImplItem, Item, TraitItem, Type};

#[derive(Default)]
struct Finder {
    found: String,
    owner: String,
}

impl Finder {
    fn add(&mut self, owner: &str, name: Option<&Ident>, node: &impl Spanned) {
        let [start, end] = [node.span().start(), node.span().end()].map(|at| at.line);
        self.found.extend(name.map(|name| format!("\t{owner}{name} {start} {end}")));
    }
}

impl Visit<'_> for Finder {
    fn visit_item(&mut self, item: &Item) {
        let (name, owner) = match item {
            Item::Fn(own) => (Some(&own.sig.ident), None),
            Item::Struct(own) => (Some(&own.ident), None),
            Item::Enum(own) => (Some(&own.ident), None),
            Item::Union(own) => (Some(&own.ident), None),
            Item::Type(own) => (Some(&own.ident), None),
            Item::Mod(own) => (Some(&own.ident), None),
            Item::Const(own) => (Some(&own.ident), None),
            Item::Static(own) => (Some(&own.ident), None),
            Item::Macro(own) => (own.ident.as_ref(), None),
            Item::Trait(own) => (Some(&own.ident), Some(&own.ident)),
            Item::Impl(own) => match &*own.self_ty {
                Type::Path(own) => (None, own.path.segments.last().map(|last| &last.ident)),
                _ => (None, None),
            },
            _ => (None, None),
        };
        self.add("", name, item);
        let outer =
            std::mem::replace(&mut self.owner, owner.map(|name| format!("{name}.")).unwrap_or_default());
        visit::visit_item(self, item);
        self.owner = outer;
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        if let ImplItem::Fn(own) = item {
            self.add(&self.owner.clone(), Some(&own.sig.ident), item);
        }
        visit::visit_impl_item(self, item);
    }

    fn visit_trait_item(&mut self, item: &TraitItem) {
        if let TraitItem::Fn(own) = item {
            self.add(&self.owner.clone(), Some(&own.sig.ident), item);
        }
        visit::visit_trait_item(self, item);
    }
}

fn main() -> std::io::Result<()> {
    for path in std::io::stdin().lines() {
        let (file, mut finder) = (syn::parse_file(&std::fs::read_to_string(path?)?), Finder::default());
        file.iter().for_each(|file| finder.visit_file(file));
        println!("{}{}", if file.is_ok() { "ok" } else { "no" }, finder.found);
    }
    Ok(())
}
