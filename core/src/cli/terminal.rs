//! Output: exact bytes into a pipe or a file, colour and progress on a terminal.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};

use crate::store::Progress;

pub(super) fn print(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(inert(text, stdout.is_terminal()).as_bytes())?;
    stdout.flush()
}

pub(super) fn complain(message: &str) {
    // With standard error closed there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "{}", inert(message, io::stderr().is_terminal()));
}

pub(super) fn print_diff(diff: &str) -> io::Result<()> {
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
        return print(diff);
    }
    let mut stdout = anstream::stdout().lock();
    let mut in_header = true;
    for line in inert(diff, true).lines() {
        in_header = line.starts_with("diff --git ") || in_header && !line.starts_with("@@");
        let colour = match line.as_bytes().first() {
            _ if in_header => "1",
            Some(b'@') => "36",
            Some(b'-') => "31",
            Some(b'+') => "32",
            _ => "0",
        };
        writeln!(stdout, "\x1b[{colour}m{line}\x1b[0m")?;
    }
    stdout.flush()
}

/// On a terminal, users' text must not move the cursor or set the title.
fn inert(text: &str, is_terminal: bool) -> Cow<'_, str> {
    if !is_terminal {
        return text.into();
    }
    let show = |character: char| match character.is_control() && !matches!(character, '\n' | '\t') {
        true => character.escape_default().to_string(),
        false => character.to_string(),
    };
    text.replace("\r\n", "\n").chars().map(show).collect::<String>().into()
}

/// Runs `work` under a progress bar, which shows only on a terminal, and only once it is told of some progress.
pub(super) fn with_progress<T>(label: &'static str, work: impl FnOnce(Progress<'_>) -> T) -> T {
    with_shared_progress(label, |progress| work(&*progress))
}

/// The same, for work on several threads.
pub(super) fn with_shared_progress<T>(
    label: &'static str,
    work: impl FnOnce(Arc<dyn Fn(u64, u64) + Send + Sync>) -> T,
) -> T {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style).with_message(label);
    let shown = bar.clone();
    let outcome = work(Arc::new(move |done, total| {
        if shown.length() != Some(total) {
            shown.set_length(total);
        }
        shown.set_position(done);
    }));
    bar.finish_and_clear();
    outcome
}
