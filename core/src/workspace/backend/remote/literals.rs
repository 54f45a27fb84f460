//! The literals that `grep` can look for on the other side, so that only files that may match are fetched.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};

/// How many places in a pattern are tried, and how much of a literal is sent.
const MOST_STARTS: usize = 32;
const LITERAL_BYTES: usize = 64;

/// Every match has one of these, and each lies within one line. None if the pattern has no such set.
pub(super) fn required_literals(pattern: &str, ignore_case: bool) -> Option<Vec<Vec<u8>>> {
    let hir =
        ParserBuilder::new().case_insensitive(ignore_case).multi_line(true).build().parse(pattern).ok()?;
    let parts = if let HirKind::Concat(parts) = hir.kind() { &parts[..] } else { std::slice::from_ref(&hir) };
    let from = |start: usize| {
        let prefixes = Extractor::new()
            .limit_total(64)
            .extract(&Hir::concat(parts[start..].iter().take(MOST_STARTS).cloned().collect()));
        let in_one_line = |bytes: &[u8]| {
            let longest = bytes.split(|byte| b"\0\r\n".contains(byte)).max_by_key(|part| part.len())?;
            (!longest.is_empty()).then(|| longest[..longest.len().min(LITERAL_BYTES)].to_vec())
        };
        prefixes.literals()?.iter().map(|literal| in_one_line(literal.as_bytes())).collect::<Option<Vec<_>>>()
    };
    let sets = (0..parts.len().min(MOST_STARTS)).filter_map(from).filter(|set| !set.is_empty());
    sets.max_by_key(|set| set.iter().map(Vec::len).min())
}
