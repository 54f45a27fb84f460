//! Which paths a call may use: resolving them, the deny rules, globs and ignore files.

pub(super) mod globs;
pub(super) mod hard_links;
pub(super) mod ignores;
#[cfg_attr(not(feature = "tools"), expect(dead_code, reason = "only a toolbox has one"))]
pub(super) mod model_policy;
mod nearest;
pub(super) mod policy;
pub(super) mod resolve;
