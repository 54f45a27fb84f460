//! The handles under `AppStore` and `Toolbox`.

use std::sync::Arc;

use guarded_edits::host;
use guarded_edits::store::AppStore;
use guarded_edits::tools::Toolbox;
use napi::Env;
use napi::bindgen_prelude::Object;
use napi_derive::napi;

use crate::calls::{run, value};
use crate::threads::{READERS, Threads, WRITERS};
use crate::workspace::Files;

#[napi]
pub struct Store {
    store: AppStore,
    writers: Arc<Threads>,
}

#[napi]
pub fn open_store(env: &Env, arguments: String) -> napi::Result<Object<'_>> {
    // Opening can wait for a lock or a server too.
    let writers = Threads::new(WRITERS);
    writers.clone().promise(env, move || Ok(Store { store: host::open_store(&value(&arguments)?)?, writers }))
}

#[napi]
impl Store {
    #[napi]
    pub fn location(&self) -> String {
        self.store.location().to_owned()
    }

    #[napi]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        method: String,
        arguments: String,
    ) -> napi::Result<Object<'env>> {
        let (store, threads) =
            (self.store.clone(), if host::writes(&method) { &self.writers } else { &*READERS });
        threads.promise(env, move || host::call_store(&store, &method, &value(&arguments)?))
    }

    #[napi]
    pub fn close<'env>(&self, env: &'env Env) -> napi::Result<Object<'env>> {
        let store = self.store.clone();
        self.writers.promise(env, move || {
            store.close();
            Ok(())
        })
    }
}

#[napi]
pub fn refuse_store() -> napi::Result<()> {
    run(|| Err(host::not_a_store()))
}

#[napi]
pub fn refuse_workspace() -> napi::Result<()> {
    run(|| Err(host::not_a_workspace()))
}

#[napi]
pub fn speaks_text(name: String) -> bool {
    host::speaks_text(&name)
}

#[napi]
#[derive(Default)]
pub struct Cancel(host::Cancel);

#[napi]
impl Cancel {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

#[napi]
pub struct Tools {
    toolbox: Toolbox,
    writers: Option<Arc<Threads>>,
}

#[napi]
impl Tools {
    #[napi(constructor)]
    pub fn new(store: Option<&Store>, files: Option<&Files>, options: String) -> napi::Result<Self> {
        let writers = store.map(|store| &store.writers).or(files.map(|files| &files.writers)).cloned();
        let (store, workspace) =
            (store.map(|store| store.store.clone()), files.map(|files| files.workspace.clone()));
        run(|| Ok(Self { toolbox: host::toolbox(store, workspace, &value(&options)?)?, writers }))
    }

    #[napi]
    pub fn set_under_way(&self, is_under_way: bool) {
        host::set_under_way(&self.toolbox, is_under_way);
    }

    #[napi]
    pub fn definitions(&self, arguments: String) -> napi::Result<String> {
        run(|| host::definitions(&self.toolbox, &value(&arguments)?))
    }

    #[napi]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        name: String,
        arguments: String,
        call_id: String,
        as_text: bool,
        cancel: Option<&Cancel>,
    ) -> napi::Result<Object<'env>> {
        let (toolbox, cancel) = (self.toolbox.clone(), cancel.map(|cancel| cancel.0.clone()));
        let threads =
            self.writers.as_ref().filter(|_| host::writes(name.trim_matches('"'))).unwrap_or(&READERS);
        threads.promise(env, move || {
            Ok(host::call_tool(
                &toolbox,
                [&value(&name)?, &value(&arguments)?, &value(&call_id)?],
                as_text,
                cancel.as_ref(),
            ))
        })
    }
}
