//! The stable names of why a call was refused.

use serde::Serialize;

/// Why a call was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "host", derive(serde::Deserialize, schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// An argument or an edit is malformed.
    InvalidInput,
    /// An offset is past the end, inside a character, or after its span's end.
    InvalidRange,
    /// Two edits cover the same text.
    Overlap,
    /// Two edits start at one offset.
    SharedStart,
    /// A size or a count is over one of the [`limits`](crate::limits).
    LimitExceeded,
    /// `expected` is not the text at that span.
    GuardMismatch,
    /// `expect_hash` or `expected_sha256` is not the hash of the text.
    HashMismatch,
    /// `old_string` is not in the text.
    NoMatch,
    /// `old_string` is in the text more than once.
    MultiMatch,
    /// `expected_count` is missing, or is not the number of matches.
    CountMismatch,
    /// No HTML element, symbol or notebook cell has that name.
    NodeNotFound,
    /// Several HTML elements or symbols have that name, or where it starts or ends is in doubt.
    NodeAmbiguous,
    /// The app or the item has changed since `expected_version`.
    VersionConflict,
    /// The write needs `expected_version`.
    ExpectedVersionRequired,
    /// The `command_id` was used for another request.
    CommandIdReused,
    /// The destination holds different content.
    AlreadyExists,
    /// There is no such app, or it is deleted.
    AppNotFound,
    /// The app has no such version.
    VersionNotFound,
    /// A lock was held past the timeout.
    StoreBusy,
    /// The store cannot be reached or written, or is closed.
    StoreUnavailable,
    /// The store is damaged, or the file is not a store.
    StoreCorrupt,
    /// The store was written in a later format.
    StoreTooNew,
    /// The reply to a commit was lost. Resend with [`Error::command_id`](crate::Error::command_id).
    OutcomeUnknown,
    /// A fault in this library, caught before it reached the host.
    InternalError,
    /// The file, or the text, is no longer the one that the request was made against.
    FileChanged,
    /// The path leads out of the root, is denied, or is no plain file.
    PathRefused,
    /// The file's bytes, or the new text, do not fit its encoding.
    NotText,
    /// The workspace's `check` refused the result.
    CheckFailed,
    /// A person rejected the proposed change.
    Rejected,
    /// Replacing a file needs `expected_sha256`.
    ExpectedSha256Required,
    /// There is no such file.
    FileNotFound,
    /// The workspace's history has no such change.
    ChangeNotFound,
    /// The workspace has no such checkpoint, or has dropped it.
    CheckpointNotFound,
    /// A file or a folder could not be read or written.
    IoError,
    /// The patch is malformed, binary or cut off.
    InvalidPatch,
    /// There is no such item.
    NotFound,
    /// The app, collection or tool is out of this caller's reach.
    NotAllowed,
}

/// The family of a [`Reason`]; each is one exception class in Python and Node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request is wrong whatever the text says.
    InvalidInput,
    /// A guard does not hold.
    GuardMismatch,
    /// A search did not find exactly one place.
    Match,
    /// The request conflicts with what is stored.
    Conflict,
    /// The app, version, file or change does not exist.
    NotFound,
    /// The store or the disk itself failed.
    Store,
    /// The library itself failed.
    Internal,
}

impl Reason {
    /// The family that this reason belongs to.
    pub fn kind(self) -> ErrorKind {
        use Reason::*;
        match self {
            InvalidInput | InvalidRange | Overlap | SharedStart | LimitExceeded => ErrorKind::InvalidInput,
            PathRefused | NotText | CheckFailed | InvalidPatch | NotAllowed => ErrorKind::InvalidInput,
            GuardMismatch | HashMismatch => ErrorKind::GuardMismatch,
            NoMatch | MultiMatch | CountMismatch | NodeNotFound | NodeAmbiguous => ErrorKind::Match,
            VersionConflict | ExpectedVersionRequired | CommandIdReused | AlreadyExists => {
                ErrorKind::Conflict
            }
            FileChanged | ExpectedSha256Required | Rejected => ErrorKind::Conflict,
            AppNotFound | VersionNotFound | FileNotFound | ChangeNotFound | CheckpointNotFound | NotFound => {
                ErrorKind::NotFound
            }
            StoreBusy | StoreUnavailable | StoreCorrupt | StoreTooNew | OutcomeUnknown | IoError => {
                ErrorKind::Store
            }
            InternalError => ErrorKind::Internal,
        }
    }
}

/// How what was sent differs from the text. Of several, the last in this order is named.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, serde::Deserialize)]
#[cfg_attr(feature = "host", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The new text is already in that place.
    AlreadyApplied,
    /// The offsets were counted in another unit.
    OffsetUnit,
    /// The guarded text is at other offsets.
    Moved,
    /// LF against CRLF.
    LineEndings,
    /// Tabs, indentation, trailing spaces or a final newline.
    Whitespace,
    /// Curly quotes, dashes, no-break or zero-width characters.
    Lookalike,
    /// NFC against NFD.
    UnicodeForm,
    /// A level of backslashes, or HTML entities.
    Escapes,
    /// Prefixes copied from a numbered view.
    LineNumbers,
    /// Something else.
    Similar,
}
