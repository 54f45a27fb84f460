//! The handle under `Workspace`.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use guarded_edits::host;
use guarded_edits::workspace::{Check, Workspace};
use napi::bindgen_prelude::{FnArgs, Object, Unknown};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Status};
use napi_derive::napi;

use crate::calls::{run, value};
use crate::threads::{READERS, Threads, WRITERS};

type Question = FnArgs<(Verdict, String, Option<String>, Option<String>)>;
/// Weak, so that an open workspace does not keep the program alive.
type Asker = ThreadsafeFunction<Question, Unknown<'static>, Question, Status, false, true>;

/// Where JavaScript sends what a check found, at once or later.
#[napi]
pub struct Verdict(Sender<Option<String>>);

#[napi]
impl Verdict {
    #[napi]
    pub fn give(&self, message: Option<String>) {
        let _ = self.0.send(message);
    }
}

fn check(asker: Asker) -> Check {
    Check::new(move |path, old, new| {
        let (sender, receiver) = channel();
        let question = (Verdict(sender), path.to_owned(), old.map(str::to_owned), new.map(str::to_owned));
        let is_asked = asker.call(question.into(), ThreadsafeFunctionCallMode::Blocking) == Status::Ok;
        is_asked
            .then(|| receiver.recv().ok())
            .flatten()
            .unwrap_or_else(|| Some("it gave no answer.".to_owned()))
    })
}

#[napi]
pub struct Files {
    pub(crate) workspace: Workspace,
    pub(crate) writers: Arc<Threads>,
}

#[napi]
pub fn open_workspace(env: &Env, arguments: String, asker: Option<Asker>) -> napi::Result<Object<'_>> {
    // Opening may wait for the lock, to settle a change that was cut off.
    let writers = Threads::new(WRITERS);
    let open = move |writers| {
        Ok(Files { workspace: host::open_workspace(&value(&arguments)?, asker.map(check))?, writers })
    };
    writers.clone().promise(env, move || open(writers))
}

#[napi]
pub fn workspace_in_memory(arguments: String, asker: Option<Asker>) -> napi::Result<Files> {
    let workspace = run(|| host::workspace_in_memory(&value(&arguments)?, asker.map(check)))?;
    Ok(Files { workspace, writers: Threads::new(WRITERS) })
}

#[napi]
impl Files {
    #[napi]
    pub fn root(&self) -> Option<String> {
        self.workspace.root().map(|root| root.to_string_lossy().into_owned())
    }

    #[napi]
    pub fn files(&self) -> napi::Result<String> {
        run(|| host::files(&self.workspace))
    }

    #[napi]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        method: String,
        arguments: String,
    ) -> napi::Result<Object<'env>> {
        let (workspace, threads) =
            (self.workspace.clone(), if host::writes(&method) { &self.writers } else { &*READERS });
        threads.promise(env, move || host::call_workspace(&workspace, &method, &value(&arguments)?))
    }

    #[napi]
    pub fn close(&self) {
        self.workspace.close();
    }
}
