//! The private WebAssembly module under the npm package. It converts values and errors, as the
//! native one does, and node/lib/host/engine.ts gives both the same interface.
#![cfg(target_family = "wasm")]

mod boundary;
mod call;
mod callback;
