//! Sends what is too long for one command: by `write`, or else in pieces.

use std::io;

use super::callbacks::Callbacks;
use super::shell::{self, COMMAND_BYTES};
use crate::fs::tree::split;

const SENT: &str = "guarded-edits sent";
/// A byte may take four characters in a command.
const PIECE_BYTES: usize = COMMAND_BYTES / 8;

pub(super) fn upload(callbacks: &Callbacks, files: &[(&str, &[u8])], purpose: &str) -> io::Result<()> {
    if callbacks.has.write {
        return callbacks.write(files, purpose);
    }
    let send = |body: &str| {
        let (code, output) =
            callbacks.run(&shell::command(&shell::script("", &format!("{body}echo {SENT}"))))?;
        if String::from_utf8_lossy(&output).contains(SENT) {
            Ok(())
        } else {
            Err(shell::unfinished(code, &output))
        }
    };
    let mut body = String::new();
    for &(path, bytes) in files {
        let (file, folder) = (shell::path(path), shell::path(split(path).0));
        body += &format!("umask 077; mkdir -p {folder} && : > {file} || exit\n");
        for (number, piece) in bytes.chunks(PIECE_BYTES).enumerate() {
            // The size is checked, since a sandbox's client may send a command twice.
            let (start, printing) = (number * PIECE_BYTES, shell::printing(piece));
            if body.len() + printing.len() > COMMAND_BYTES {
                send(&std::mem::take(&mut body))?;
            }
            body += &format!("[ $(wc -c < {file}) -ne {start} ] || {printing} >> {file} || exit\n");
        }
    }
    if body.is_empty() { Ok(()) } else { send(&body) }
}
