//! One diagnosis for each way in which an edit can miss.

mod guarded;
pub(super) mod range;
pub(super) mod span_edit;
pub(super) mod string_edit;
