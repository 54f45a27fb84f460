//! The private WebAssembly module under the npm package. It converts values and errors, as the
//! native one does, and node/lib/engine.ts gives both one face.
#![cfg(target_family = "wasm")]

mod arguments;
mod boundary;
mod checks;
mod functions;
mod handles;
