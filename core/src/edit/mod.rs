//! The forms in which an edit is sent, and the one that they all become.

pub(crate) mod forms;
pub(crate) mod intent;
