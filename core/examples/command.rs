//! The command as a program of its own, for platforms on which neither host is at hand.

fn main() -> std::process::ExitCode {
    guarded_edits::run_command(std::env::args_os().skip(1).collect()).into()
}
