//! The handles under `AppStore` and `Toolbox`. Their calls run on libuv's threads.

use guarded_edits::host::{self, Options};
use guarded_edits::store::AppStore;
use guarded_edits::tools::{Toolbox, ToolboxOptions};
use napi::bindgen_prelude::{AsyncTask, ToNapiValue, TypeName};
use napi::{Env, Task};
use napi_derive::napi;

use crate::{run, value};

type Work<T> = Box<dyn FnOnce() -> guarded_edits::Result<T> + Send>;

pub struct Background<T>(Option<Work<T>>);

impl<T: Send + ToNapiValue + TypeName + 'static> Task for Background<T> {
    type Output = T;
    type JsValue = T;

    fn compute(&mut self) -> napi::Result<T> {
        run(self.0.take().ok_or_else(|| napi::Error::from_reason("a task runs once"))?)
    }

    fn resolve(&mut self, _: Env, output: T) -> napi::Result<T> {
        Ok(output)
    }
}

fn in_background<T: Send + ToNapiValue + TypeName + 'static>(
    work: impl FnOnce() -> guarded_edits::Result<T> + Send + 'static,
) -> AsyncTask<Background<T>> {
    AsyncTask::new(Background(Some(Box::new(work))))
}

#[napi]
pub struct Store(AppStore);

#[napi]
pub fn open_store(arguments: String) -> AsyncTask<Background<Store>> {
    in_background(move || host::open_store(&value(&arguments)?).map(Store))
}

#[napi]
impl Store {
    #[napi]
    pub fn location(&self) -> String {
        self.0.location().to_owned()
    }

    #[napi]
    pub fn call(&self, method: String, arguments: String) -> AsyncTask<Background<String>> {
        let store = self.0.clone();
        in_background(move || host::call_store(&store, &method, &value(&arguments)?))
    }

    #[napi]
    pub fn close(&self) -> AsyncTask<Background<()>> {
        let store = self.0.clone();
        in_background(move || {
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
pub struct Tools {
    toolbox: Toolbox,
}

#[napi]
impl Tools {
    #[napi(constructor)]
    pub fn new(store: Option<&Store>, options: String) -> napi::Result<Self> {
        run(|| {
            Ok(Self {
                toolbox: Toolbox::new(
                    store.map(|store| store.0.clone()),
                    ToolboxOptions::read(&value(&options)?)?,
                )?,
            })
        })
    }

    #[napi]
    pub fn definitions(&self, arguments: String) -> napi::Result<String> {
        run(|| host::definitions(&self.toolbox, &value(&arguments)?))
    }

    #[napi]
    pub fn call(&self, name: String, arguments: String) -> AsyncTask<Background<String>> {
        let toolbox = self.toolbox.clone();
        in_background(move || Ok(host::call_tool(&toolbox, &value(&name)?, &value(&arguments)?)))
    }
}
