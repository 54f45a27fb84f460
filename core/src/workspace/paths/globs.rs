//! Globs, which are written as in `.gitignore`: one without a slash matches a name at any depth.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::text::quote::quote;
use crate::{Error, Result};

pub(crate) struct Globs(Gitignore);

impl Default for Globs {
    fn default() -> Self {
        Self(Gitignore::empty())
    }
}

/// A glob that matches exactly this path.
pub(super) fn literal(path: &str) -> String {
    path.chars().map(|c| if "*?[]{}".contains(c) { format!("[{c}]") } else { c.to_string() }).collect()
}

impl Globs {
    /// `option` names the caller's field in errors.
    pub(crate) fn new(option: &str, globs: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false);
        for glob in globs {
            let glob = glob.as_ref();
            let refuse = |cause: &dyn std::fmt::Display| {
                Error::invalid(format!("`{option}` has {}, which is not a glob: {cause}.", quote(glob)))
            };
            let line = match glob.strip_prefix("./") {
                _ if glob.trim().is_empty() => return Err(refuse(&"it is empty")),
                // The builder would accept each of these, and match nothing.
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
            // Frameworks name folders such as `[id]`, so brackets also match literally.
            let has_pairs = line.contains('[') && line.matches('[').count() == line.matches(']').count();
            let spelled: String = line
                .chars()
                .map(|c| if "[]".contains(c) { format!("[{c}]") } else { c.to_string() })
                .collect();
            let is_spelled = has_pairs && builder.add_line(None, &spelled).is_ok();
            match builder.add_line(None, &line) {
                Err(ignore::Error::Glob { err, .. }) if !is_spelled => return Err(refuse(&err)),
                Err(other) if !is_spelled => return Err(refuse(&other)),
                _ => {}
            }
        }
        builder
            .build()
            .map(Self)
            .map_err(|error| Error::invalid(format!("`{option}` cannot be used: {error}.")))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether they match the path, or a folder above it.
    pub(crate) fn cover(&self, path: &str, is_folder: bool) -> bool {
        !path.is_empty() && self.0.matched_path_or_any_parents(path, is_folder).is_ignore()
    }
}

/// The `glob` of a list or a search: one or more, separated by commas, spaces or bars. A leading `!` excludes.
pub(crate) struct Filter {
    taken: Globs,
    left_out: Globs,
}

impl Filter {
    pub(crate) fn new(glob: &str) -> Result<Self> {
        let listed = serde_json::from_str::<Vec<String>>(glob).map(|globs| globs.join(","));
        let (glob, mut depth) = (listed.as_deref().unwrap_or(glob), 0usize);
        let is_between = |character: char| {
            depth = (depth + usize::from("{[(".contains(character)))
                .saturating_sub(usize::from("}])".contains(character)));
            depth == 0 && ", |;".contains(character)
        };
        let mut parts: Vec<_> = glob.split(is_between).filter(|part| !part.is_empty()).collect();
        // A name may have a space, so each part must then be a glob by itself.
        if parts.is_empty()
            || !glob.contains([',', '|', ';']) && !parts.iter().all(|part| part.contains(['*', '?']))
        {
            parts.clear();
        }
        // In `*.ts,tsx` a bare word may be another extension.
        let stem = parts
            .first()
            .and_then(|first| first.rsplit_once('.'))
            .map(|(stem, _)| stem)
            .filter(|stem| stem.ends_with('*'));
        let words = parts
            .iter()
            .map(|part| part.trim_start_matches('.'))
            .filter(|part| part.chars().all(char::is_alphanumeric));
        let others: Vec<_> = words.filter_map(|word| Some(format!("{}.{word}", stem?))).collect();
        parts.extend(others.iter().map(String::as_str));
        parts.extend((parts.is_empty() || !glob.contains('!')).then_some(glob));
        let parts = parts
            .iter()
            .map(|part| if part.contains('{') { part.replace(", ", ",") } else { (*part).to_owned() });
        let (left_out, taken): (Vec<_>, Vec<_>) = parts.partition(|part| part.starts_with('!'));
        Ok(Self {
            taken: Globs::new("glob", taken)?,
            left_out: Globs::new("glob", left_out.iter().map(|part| &part[1..]))?,
        })
    }

    /// A glob with a slash may be written from the root or from the `folder` that is walked.
    pub(crate) fn takes(&self, path: &str, folder: &str) -> bool {
        let inside = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/'));
        let cover =
            |globs: &Globs| [Some(path), inside].into_iter().flatten().any(|path| globs.cover(path, false));
        (self.taken.is_empty() || cover(&self.taken)) && !cover(&self.left_out)
    }
}
