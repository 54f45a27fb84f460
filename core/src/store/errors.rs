//! The uncaught errors of running apps. They are kept as blobs, so the oldest are evicted and a purge removes them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{App, AppStore, LoadApp};
use crate::Result;
use crate::blobs::{Blob, BlobAccess, BlobKind, Blobs, Key, NEW};
use crate::idempotency::fingerprint;
use crate::text::lines::lines;
use crate::text::quote::cut;

/// An error that an app did not catch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AppError {
    /// What the browser said. The app can choose this text.
    pub message: String,
    /// Its line in `ui`, from 1, if that is known.
    pub line: Option<usize>,
    /// Its column, in UTF-16 units from 1.
    pub column: Option<usize>,
    /// That line's text, around the column.
    pub source: Option<String>,
}

/// The errors that the views of one version of an app have reported.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct AppErrors {
    /// The app.
    pub name: String,
    /// The version.
    pub version: u64,
    /// The first ten that differ. It is empty too if nobody has opened that version.
    pub errors: Vec<AppError>,
}

fn key_of(app: &App) -> Key {
    Key { kind: BlobKind::Errors, id: fingerprint(&("errors", &app.name, app.version)) }
}

fn errors_in(blob: &mut dyn Blob) -> Result<Vec<AppError>> {
    Ok(serde_json::from_slice(&blob.read_from(1)?).unwrap_or_default())
}

impl AppStore {
    /// Lists the uncaught errors of an app's latest version, or of another.
    pub fn app_errors(&self, request: &LoadApp) -> Result<AppErrors> {
        let app = self.load_app(request)?;
        Ok(AppErrors { errors: self.errors_of(&app)?, name: app.name, version: app.version })
    }

    pub(crate) fn errors_of(&self, app: &App) -> Result<Vec<AppError>> {
        let mut errors = Vec::new();
        self.with_blob(key_of(app), BlobAccess::Read, &mut |blob| errors_in(blob).map(|own| errors = own))?;
        Ok(errors)
    }

    #[cfg(any(feature = "cli", feature = "host"))]
    pub(crate) fn note_errors(&self, app: &App, reported: &[AppError]) -> Result<()> {
        const MOST: usize = 10;
        let with_source = |&AppError { ref message, line, column, .. }: &AppError| {
            let text = line.and_then(|line| lines(&app.ui).nth(line.checked_sub(1)?));
            let around = |text: &str| {
                String::from_iter(text.chars().skip(column.unwrap_or(0).saturating_sub(120)).take(240))
                    .trim()
                    .to_owned()
            };
            AppError { message: cut(message, 1000).into_owned(), line, column, source: text.map(around) }
        };
        self.with_blob(key_of(app), BlobAccess::Write, &mut |blob| {
            let mut errors = errors_in(blob)?;
            for error in reported.iter().take(MOST).map(with_source) {
                errors.extend((errors.len() < MOST && !errors.contains(&error)).then_some(error));
            }
            blob.replace(&[&[NEW], crate::json::to_json(&errors).as_bytes()].concat())
        })
    }
}
