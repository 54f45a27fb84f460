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
}

impl Handle {
    pub(crate) fn new(handle: host::Handle) -> Self {
        Self { handle, writers: Arc::default() }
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
    let writers = call.writers.clone();
    let task = move || {
        let outcome = call.run();
        deferred.resolve(move |_| outcome);
    };
    if writes { &writers } else { &READERS }.start(task).map(|()| promise)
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
}

impl Call {
    fn new(method: String, arguments: Vec<Unknown<'_>>) -> napi::Result<Self> {
        let arguments: Vec<_> = arguments.into_iter().map(Sent::new).collect::<napi::Result<_>>()?;
        let writers = arguments
            .iter()
            .find_map(|sent| if let Sent::Handle(handle) = sent { Some(&handle.writers) } else { None });
        Ok(Self { method, writers: writers.cloned().unwrap_or_default(), arguments })
    }

    /// A refusal becomes an error whose message lib/errors.ts turns into its class.
    fn run(&self) -> napi::Result<Either<String, Handle>> {
        let arguments: Vec<_> = self.arguments.iter().map(Sent::argument).collect();
        match host::catching(|| host::call(&self.method, &arguments)) {
            Ok(Returned::Json(json)) => Ok(Either::A(json)),
            Ok(Returned::Handle(handle)) => Ok(Either::B(Handle { handle, writers: self.writers.clone() })),
            Err(error) => {
                let (class, json, _) = host::describe(&error);
                Err(napi::Error::from_reason(format!("refused:{class}:{json}")))
            }
        }
    }
}
