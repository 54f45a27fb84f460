//! Gets a query's output whole, however the sandbox limits it.

use std::io;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::callbacks::Callbacks;
use super::shell::{command, script, unfinished};
use crate::fs::steps::{OWN_PREFIX, Steps};
use crate::limits;

const BEGIN: &str = "guarded-edits begin ";
const END: &str = "guarded-edits end ";
const SMALLEST_PAGE: usize = 256;

pub(super) struct Output {
    pub(super) bytes: Vec<u8>,
    /// If it was cut short, how many packed bytes would have got through. `bytes` is then a prefix.
    pub(super) limit: Option<usize>,
}

fn armored(callbacks: &Callbacks, body: &str) -> io::Result<Output> {
    let (code, output) = callbacks.run(&command(&script(include_str!("output.sh"), body)))?;
    let text = String::from_utf8_lossy(&output);
    let mut lines = text.lines().map(str::trim_end);
    let is_hex = lines.by_ref().find_map(|line| line.rsplit_once(BEGIN)).map(|(_, name)| name == "hex");
    let is_data = |line: &&str| match is_hex {
        Some(true) => {
            line.split_whitespace().all(|pair| pair.len() == 2 && u8::from_str_radix(pair, 16).is_ok())
        }
        _ => line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)),
    };
    let data: Vec<_> = lines.take_while(is_data).collect();
    let count = text.lines().rev().find_map(|line| line.strip_prefix(END)?.trim().parse::<usize>().ok());
    let is_whole = is_hex.is_some() && count == Some(data.len());
    if !is_whole && (code != 0 || is_hex.is_none() && count.is_none()) {
        return Err(unfinished(code, &output));
    }
    // With its end there, the middle or the start is missing, and none of it can be trusted.
    let data = if is_whole || count.is_none() { data.concat() } else { String::new() };
    let bytes = match is_hex {
        Some(true) => data.split_whitespace().filter_map(|pair| u8::from_str_radix(pair, 16).ok()).collect(),
        _ => BASE64_STANDARD.decode(&data[..data.len() / 4 * 4]).map_err(io::Error::other)?,
    };
    let fitting = output.len().saturating_sub(400) * if is_hex == Some(false) { 7 } else { 3 } / 10;
    Ok(Output { bytes, limit: (!is_whole).then_some(fitting.max(SMALLEST_PAGE)) })
}

/// Runs a query once.
pub(super) fn run(callbacks: &Callbacks, query: &str) -> io::Result<Output> {
    let Output { bytes, limit } =
        armored(callbacks, &format!("{{\n{query}\n}} 2>/dev/null | packed | armored"))?;
    Ok(Output { bytes: unpacked(bytes), limit })
}

/// Runs a query into a temporary file, and fetches that in pages of `size` bytes.
pub(super) fn in_pages(callbacks: &Callbacks, query: &str, size: usize) -> io::Result<Vec<u8>> {
    let (file, mut all) = (format!("\"${{TMPDIR:-/tmp}}/{OWN_PREFIX}-{}\"", Steps::new_token()), Vec::new());
    let mut first = Some(format!("umask 077; set -C; {{\n{query}\n}} 2>/dev/null | packed > {file} || exit"));
    loop {
        let (page, end) = (all.len() / size, all.len() + size);
        let body = format!(
            "{}\n[ -f {file} ] || exit\ndd if={file} bs={size} skip={page} count=1 2>/dev/null | armored\n[ $(wc -c < {file}) -ge {end} ] || rm -f {file}",
            first.take().unwrap_or_default()
        );
        let Output { bytes, limit: None } = armored(callbacks, &body)? else {
            return Err(io::Error::other("`run` cuts a command's output too short to use"));
        };
        all.extend(bytes);
        if all.len() < end {
            return Ok(unpacked(all));
        }
    }
}

/// As much as can be unpacked. A query's last record shows whether that is all.
fn unpacked(bytes: Vec<u8>) -> Vec<u8> {
    match &bytes[..] {
        // Read from a pipe, gzip writes no name into its header.
        [0x1F, 0x8B, _, 0, _, _, _, _, _, _, rest @ ..] => {
            miniz_oxide::inflate::decompress_to_vec_with_limit(rest, limits::CHANGE_BYTES / 2)
                .unwrap_or_else(|cut| cut.output)
        }
        _ => bytes,
    }
}
