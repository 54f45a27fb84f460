//! The core through its Rust interface. It is one program, since each takes seconds to link.

mod cases;
mod properties;
mod refusals;
mod store;
mod support;
mod syntax;
mod windows;
mod workspace;
