//! Restrictions that apply to a model's tools, but not to a program's own calls.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::globs::Globs;
use crate::fs::tree::split;
use crate::workspace::refusals::refused;
use crate::{Error, Result};

/// How much of a file is searched for a private key.
const START_BYTES: usize = 64 << 10;
/// Paths that usually hold credentials, and their backups.
static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) (?: ^ | / ) (?:
          \.(?: envrc | dev\.vars | env [._-] ) [^/]* | [^/]* \.(?: env | tfstate )
        | [._]netrc | \.(?: pgpass | my\.cnf | pypirc | git-credentials | htpasswd | vault-token | s3cfg | boto )
        | credentials | [^/]* credentials\.json | credentials\.toml | secrets (?: \.\w+ )? \.(?: json | toml | ya?ml )
        | master\.key | id_(?: rsa | dsa | ecdsa | ed25519 ) | kubeconfig
        | \.docker/config\.json | \.kube/config | gh/hosts\.yml | \.hg/hgrc | \.git/(?: config (?: \.worktree )? | fetch_head )
        ) (?: ~ | \.(?: bak | backup | old | orig ) )? $";
    Regex::new(pattern).expect("the pattern is valid")
});
/// Words of a name such as `.env.example`, which is meant to be shared, or `.env.d.ts`, which is code.
const SHARED: [&str; 10] =
    ["example", "sample", "template", "tpl", "dist", "defaults", "schema", "ts", "js", "py"];

/// A toolbox's options for its [`ModelPolicy`].
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ModelPolicyOptions {
    pub(crate) allow_secrets: Vec<String>,
    pub(crate) follow_links: Option<bool>,
}

pub(crate) struct ModelPolicy {
    allowed: Globs,
    pub(super) follows_links: bool,
}

impl ModelPolicy {
    pub(crate) fn new(options: &ModelPolicyOptions) -> Result<Self> {
        Ok(Self {
            allowed: Globs::new("allow_secrets", &options.allow_secrets)?,
            follows_links: options.follow_links != Some(false),
        })
    }

    /// `bytes` may be only the file's start, or none of it.
    pub(crate) fn hides(&self, path: &str, bytes: &[u8]) -> bool {
        is_secret(&path.to_ascii_lowercase(), &bytes[..bytes.len().min(START_BYTES)])
            && !self.allowed.cover(path, false)
    }
}

pub(crate) fn hidden(sent: &str) -> Error {
    refused(
        sent,
        "may hold secrets, so these tools neither show nor change it. Ask the person for what you need; they can allow it with `allow_secrets`, or `--allow-secret`.",
    )
}

fn is_secret(path: &str, start: &[u8]) -> bool {
    let narrow: Vec<_>;
    let start = match start {
        // UTF-16.
        [0xFF, 0xFE, rest @ ..] | [0xFE, 0xFF, rest @ ..] => {
            narrow = rest.iter().copied().filter(|&byte| byte != 0).collect();
            &narrow
        }
        _ => start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(start),
    };
    let (name, has) = (split(path).1, |sign: &str| memchr::memmem::find(start, sign.as_bytes()).is_some());
    // Code and docs quote a key's first line too.
    let may_be_key = start.trim_ascii_start().starts_with(b"-----BEGIN")
        || name
            .rsplit_once('.')
            .is_none_or(|(_, extension)| ["pem", "key", "json", "txt"].contains(&extension));
    CREDENTIALS.is_match(path) && !name.split(['.', '-', '_']).any(|word| SHARED.contains(&word))
        || may_be_key
            && ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----", "AGE-SECRET-KEY-1"].into_iter().any(has)
        || start.starts_with(b"PuTTY-User-Key-File")
        || [".npmrc", ".yarnrc.yml"].contains(&name) && ["_auth", "_password", "npmAuth"].into_iter().any(has)
        || name == "config" && has("repositoryformatversion")
}
