//! The one way into the core: at once, or on another thread.

use std::sync::Arc;

use guarded_edits::host::{self, Argument, Returned, Value};
use napi::bindgen_prelude::{ClassInstance, Either, FromNapiValue, Object, Unknown};
use napi::{Env, JsString, JsValue, ValueType};
use napi_derive::napi;

use crate::strings::Copied;
use crate::threads::{READERS, Threads};

/// An object of the core.
#[napi]
#[derive(Clone)]
pub struct Handle {
    handle: host::Handle,
    /// Each store and workspace has its own, so that waiting for its lock holds up nothing else.
    writers: Arc<Threads>,
    /// An object that calls back has its own for reads too, since those may wait for a network.
    readers: Option<Arc<Threads>>,
}

impl Handle {
    pub(crate) fn of_callback(callback: host::Callback) -> Self {
        Self {
            handle: host::Handle::Callback(callback),
            writers: Arc::default(),
            readers: Some(Arc::default()),
        }
    }
}

#[napi(catch_unwind)]
pub fn call(method: String, arguments: Vec<Unknown<'_>>) -> napi::Result<Either<String, Handle>> {
    Call::new(method, arguments)?.run()
}

/// Makes a call on another thread, and returns a promise of its result.
#[napi(catch_unwind)]
pub fn start<'env>(
    env: &'env Env,
    method: String,
    arguments: Vec<Unknown<'_>>,
    writes: bool,
) -> napi::Result<Object<'env>> {
    let (call, (deferred, promise)) = (Call::new(method, arguments)?, env.create_deferred()?);
    let threads = if writes { Some(call.writers.clone()) } else { call.readers.clone() };
    let task = move || {
        let outcome = call.run();
        deferred.resolve(move |_| outcome);
    };
    threads.as_deref().unwrap_or(&READERS).start(task).map(|()| promise)
}

/// An argument, copied so that any thread may read it.
enum Sent {
    Json(String),
    Text(Copied),
    Handle(Handle),
}

impl Sent {
    /// JavaScript sends JSON as a string, and a user's text as `[text, isWide]`.
    fn new(sent: Unknown<'_>) -> napi::Result<Self> {
        Ok(if sent.get_type()? == ValueType::String {
            Self::Json(String::from_unknown(sent)?)
        } else if sent.is_array()? {
            let (text, is_wide) = <(JsString<'_>, bool)>::from_unknown(sent)?;
            Self::Text(Copied::new(text, is_wide)?)
        } else {
            Self::Handle(Handle::clone(&*ClassInstance::<Handle>::from_unknown(sent)?))
        })
    }

    fn argument(&self) -> Argument<'_> {
        match self {
            Self::Json(json) => Argument::Json(json),
            Self::Text(text) => text.check().map_or(Argument::Value(Value::BrokenText), Argument::Text),
            Self::Handle(handle) => Argument::Handle(&handle.handle),
        }
    }
}

struct Call {
    method: String,
    arguments: Vec<Sent>,
    /// Those of the first handle among the arguments. A handle that the call returns shares them.
    writers: Arc<Threads>,
    readers: Option<Arc<Threads>>,
}

impl Call {
    fn new(method: String, arguments: Vec<Unknown<'_>>) -> napi::Result<Self> {
        let arguments: Vec<_> = arguments.into_iter().map(Sent::new).collect::<napi::Result<_>>()?;
        let handles = || {
            arguments
                .iter()
                .filter_map(|sent| if let Sent::Handle(handle) = sent { Some(handle) } else { None })
        };
        let writers = handles().next().map(|handle| handle.writers.clone()).unwrap_or_default();
        let readers = handles().find_map(|handle| handle.readers.clone());
        Ok(Self { method, writers, readers, arguments })
    }

    /// A refusal becomes an error whose message lib/errors.ts turns into its class.
    fn run(&self) -> napi::Result<Either<String, Handle>> {
        let arguments: Vec<_> = self.arguments.iter().map(Sent::argument).collect();
        match host::catching(|| host::call(&self.method, &arguments)) {
            Ok(Returned::Json(json)) => Ok(Either::A(json)),
            Ok(Returned::Handle(handle)) => {
                Ok(Either::B(Handle { handle, writers: self.writers.clone(), readers: self.readers.clone() }))
            }
            Err(error) => {
                let (class, json, _) = host::describe(&error);
                Err(napi::Error::from_reason(format!("refused:{class}:{json}")))
            }
        }
    }
}
