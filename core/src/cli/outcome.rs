//! How a command ends.

use std::io;

use crate::Error;

/// Why the command did not finish.
pub(super) enum Stop {
    Refused(Error),
    /// Refused, and already said so on standard output.
    Reported,
    Usage(String),
    Io(io::Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

pub(super) type Outcome<T = ()> = Result<T, Stop>;
