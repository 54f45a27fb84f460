//! The forms in which an edit is sent, and the intent that they all become.

pub(crate) mod forms;
pub(crate) mod intent;
