//! Runs a tool so that its write is captured, and not made.

use crate::tools::context::Context;
use crate::tools::plan::{Capture, Captured};

impl Context<'_> {
    /// Also returns the write that `work` would make, if it got that far.
    pub(crate) fn capturing<T>(
        &self,
        is_preview: bool,
        work: impl FnOnce(&Context<'_>) -> T,
    ) -> (T, Option<Captured>) {
        let capture = Capture { is_preview, ..Capture::default() };
        let context = Context { capture: Some(&capture), ..*self };
        #[cfg(feature = "store")]
        if let Some(store) = self.store {
            let (result, version) =
                store.proposing(!is_preview, |store| work(&Context { store: Some(store), ..context }));
            return (result, capture.write.take().or(version.map(|version| of_app(version, is_preview))));
        }
        (work(&context), capture.write.take())
    }
}

#[cfg(feature = "store")]
fn of_app(version: crate::store::ProposedVersion, is_preview: bool) -> Captured {
    use crate::tools::plan::{Plan, PlanTarget};
    let file = |(path, texts): (String, [Option<String>; 2])| {
        crate::workspace::FileDiff::new(texts.each_ref().map(|text| text.as_ref().map(|_| &*path)), texts)
    };
    let (files, warnings) = (
        version.texts().map(file).collect(),
        Vec::from_iter((!is_preview).then(|| version.warning()).flatten()),
    );
    Captured {
        plan: Plan::new(PlanTarget::App(version.plan), version.command, version.actor, None),
        files,
        warnings,
    }
}
