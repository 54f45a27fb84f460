//! The forms in which an edit is sent.

pub(crate) mod draft;
pub(crate) mod forms;
pub(crate) mod guard;
