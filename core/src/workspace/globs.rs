//! Globs, which are written as in `.gitignore`: one without a slash matches a name at any depth.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::text::quote::quote;
use crate::{Error, Result};

pub(super) struct Globs(Gitignore);

impl Default for Globs {
    fn default() -> Self {
        Self(Gitignore::empty())
    }
}

/// The glob of this very path.
pub(super) fn literal(path: &str) -> String {
    path.chars().map(|c| if "*?[]{}".contains(c) { format!("[{c}]") } else { c.to_string() }).collect()
}

impl Globs {
    /// `option` is what the caller sent them as.
    pub(super) fn new(option: &str, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false);
        for glob in globs {
            let glob = glob.as_ref();
            let refuse = |cause: &dyn std::fmt::Display| {
                Error::invalid(format!("`{option}` has {}, which is not a glob: {cause}.", quote(glob)))
            };
            let line = match glob.strip_prefix("./") {
                _ if glob.trim().is_empty() => return Err(refuse(&"it is empty")),
                // Each of these would be taken, and match nothing.
                _ if glob.contains('\\') => {
                    return Err(refuse(&"separate folders by `/`, and write `[*]` for a star itself"));
                }
                rest if rest
                    .unwrap_or(glob)
                    .trim_matches('/')
                    .split('/')
                    .any(|name| ["", ".", ".."].contains(&name)) =>
                {
                    return Err(refuse(
                        &"write it from the root without `.`, `..` or `//`, or as `*` for everything",
                    ));
                }
                Some(rest) => format!("/{rest}"),
                None if glob.starts_with('#') => format!("\\{glob}"),
                None => glob.to_owned(),
            };
            builder.add_line(None, &line).map_err(|error| match error {
                ignore::Error::Glob { err, .. } => refuse(&err),
                other => refuse(&other),
            })?;
        }
        builder
            .build()
            .map(Self)
            .map_err(|error| Error::invalid(format!("`{option}` cannot be used: {error}.")))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether they match the path, or a folder above it.
    pub(super) fn cover(&self, path: &str, is_folder: bool) -> bool {
        !path.is_empty() && self.0.matched_path_or_any_parents(path, is_folder).is_ignore()
    }
}
