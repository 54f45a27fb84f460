"""Outlines and the tree-sitter checks beside each language's own tools, on the code that fetch_languages.sh gets.

The files are split in two by a hash of their paths. The queries were written against one half, which --tuning
chooses, and the figures in the docs are of the other.
"""

import argparse
import ast
import collections
import difflib
import functools
import os
import random
import re
import subprocess
import sysconfig
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import corpus
from guarded_edits import outline
from syntax import SOURCES, slip, write

HOME = corpus.ROOT / "build" / "languages"
ORACLES = Path(__file__).with_name("oracles")
EXTENSIONS = {
    "Go": "go",
    "Rust": "rs",
    "Java": "java",
    "C": "c",
    "C++": "cc",
    "C#": "cs",
    "Ruby": "rb",
    "PHP": "php",
}
COMMANDS: dict[str, list[str | Path]] = {
    "Go": [HOME / "parse-go"],
    "Rust": [HOME / "release" / "parse-rust"],
    "Java": [HOME / "tools" / "lib" / "jvm" / "bin" / "java", ORACLES / "Parse.java"],
    "C#": [HOME / "tools" / "lib" / "dotnet" / "dotnet", HOME / "parse-cs.dll"],
    "Ruby": [HOME / "tools" / "bin" / "ruby", ORACLES / "parse.rb"],
    "PHP": [HOME / "php" / "bin" / "php", ORACLES / "parse.php"],
    "TypeScript": ["node", ORACLES / "typescript.mjs"],
    "JavaScript": ["node", ORACLES / "typescript.mjs"],
}
ENVIRONMENT = {
    **os.environ,
    "RUSTC_BOOTSTRAP": "1",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "LC_ALL": "C.UTF-8",
}
RUSTC = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip(), "bin", "rustc")
Symbols = list[tuple[str, int, int]]


@functools.cache
def oracle(language: str) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        COMMANDS[language], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT
    )


def ask(language: str, path: Path) -> Symbols | None:
    """None if the file does not parse."""
    if language == "Python":
        try:
            return list(in_python(ast.parse(path.read_bytes()), ""))
        except (SyntaxError, ValueError):
            return None
    print(path, file=oracle(language).stdin, flush=True)
    verdict, *rows = oracle(language).stdout.readline().rstrip("\n").split("\t")
    symbols = [(name, int(first), int(last)) for name, first, last in (row.rsplit(" ", 2) for row in rows)]
    return {"ok": symbols, "no": None}[verdict]


def in_python(node: ast.AST, prefix: str) -> Iterator[tuple[str, int, int]]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        yield prefix + node.name, min(own.lineno for own in [node, *node.decorator_list]), node.end_lineno
        prefix += f"{node.name}."
    for child in ast.iter_child_nodes(node):
        yield from in_python(child, prefix)


def is_valid(language: str, path: Path, text: str) -> bool | None:
    """What the compiler's parser says of `text` in the place of `path`. None if gcc fails, but not on the syntax."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text(text)
        if language == "Rust":
            command = [RUSTC, "-Zparse-crate-root-only", "--edition=2021", copy]
        elif language in ("C", "C++"):
            vendor = HOME / "new" / "C++" / "vendor"
            command = [
                "gcc",
                "-fsyntax-only",
                "-w",
                "-fmax-errors=1",
                "-I",
                path.parent,
                "-I",
                vendor / "re2",
                "-I",
                vendor / "abseil-cpp",
                copy,
            ]
        else:
            return ask(language, copy) is not None
        run = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, cwd=folder)
    is_of_syntax = language == "Rust" or re.search(
        r"error: (expected|missing terminating|stray|unterminated)", run.stderr
    )
    return run.returncode == 0 or (False if is_of_syntax else None)


def half(paths: Iterable[Path], is_tuning: bool) -> list[Path]:
    chosen = [path for path in paths if zlib.crc32("/".join(path.parts[-2:]).encode()) % 2 != is_tuning]
    chosen = sorted(
        path
        for path in chosen
        if path.is_file() and "testdata" not in path.parts and 0 < path.stat().st_size < 300_000
    )
    random.Random(0).shuffle(chosen)
    return chosen


def released(language: str) -> Iterable[Path]:
    return (HOME / "new" / language).resolve().rglob(f"*.{EXTENSIONS[language]}")


def read(path: Path) -> str:
    return path.read_bytes().decode("utf-8-sig", "replace").replace("\r\n", "\n")


def symbols(language: str, options: argparse.Namespace) -> str:
    paths = {
        "Python": lambda: (
            path
            for path in Path(sysconfig.get_path("stdlib")).rglob("*.py")
            if "site-packages" not in path.parts
        ),
        "TypeScript": lambda: [
            *(corpus.ROOT / "node_modules" / "zod" / "src").rglob("*.ts"),
            *SOURCES.glob("react-router/src/**/*.ts*"),
        ],
        "JavaScript": lambda: [
            *(corpus.ROOT / "node_modules").rglob("*.js"),
            *SOURCES.glob("paragon/src/**/*.jsx"),
        ],
    }.get(language, lambda: released(language))()
    counts = collections.Counter()
    for path in half(paths, options.tuning)[:1500]:
        ours = {
            (".".join(parts[first:]), own.start_line, own.end_line)
            for own in outline(read(path), path)
            for parts in [own.name.split(".")]
            for first in range(len(parts))
        }
        counts["files"] += 1
        for symbol in ask(language, path) or []:
            counts[symbol in ours] += 1
            if options.show and symbol not in ours:
                print(path, symbol, [own for own in ours if own[0] == symbol[0]][:3])
    total = counts[True] + counts[False]
    return f"{counts['files']:,} | {total:,} | {counts[True] / total:.2%}"


def breaks(language: str, options: argparse.Namespace) -> str:
    # gcc compiles a file's headers too, so it gets fewer.
    scale = {"C": 4, "C++": 20}.get(language, 1)
    paths = (path for path in half(released(language), options.tuning) if 500 < path.stat().st_size < 60_000)
    valid = (path for path in paths if is_valid(language, path, read(path)))
    files = [(path, read(path)) for path, _ in zip(valid, range(300 // scale), strict=False)]
    rng, counts = random.Random(0), collections.Counter()
    while counts[False, True] + counts[False, False] < options.breaks // scale:
        path, old = rng.choice(files)
        if (new := slip(old, rng)) == old:
            continue
        verdict, found = is_valid(language, path, new), write(path.name, old, new, "warn")[0]
        counts[verdict, bool(found)] += 1
        if options.show and verdict == bool(found):
            print(
                found or "missed",
                *list(difflib.unified_diff(old.split("\n"), new.split("\n"), n=1, lineterm=""))[3:],
                sep="\n",
            )
    broken, sound = (counts[verdict, True] + counts[verdict, False] for verdict in (False, True))
    return f"{len(files)} | {broken:,} | {counts[False, True] / broken:.1%} | {sound:,} | {counts[True, True] / sound:.2%}"


def changes(language: str, options: argparse.Namespace) -> str:
    """Each file that differs between the two releases, as one change; and each new one."""
    old_root, new_root = ((HOME / side / language).resolve() for side in ("old", "new"))
    counts = collections.Counter()
    for path in half(released(language), options.tuning):
        earlier = old_root / path.relative_to(new_root)
        old, new = read(earlier) if earlier.is_file() else "", read(path)
        if old != new and counts.total() < 2500:
            found = write(path.name, old, new, "warn")[0]
            counts[bool(old), bool(found)] += 1
            if options.show and found:
                print(path, bool(old), found)
    return " | ".join(
        f"{counts[is_change, True]} of {counts[is_change, True] + counts[is_change, False]:,}"
        for is_change in (True, False)
    )


TABLES: dict[str, tuple[Callable[[str, argparse.Namespace], str], Iterable[str], str]] = {
    "symbols": (
        symbols,
        ["Python", "JavaScript", "TypeScript", "Go", "Rust"],
        "Files | Symbols | with the same name and lines",
    ),
    "breaks": (breaks, EXTENSIONS, "Files | Breaks | caught | Valid slips | false alarms"),
    "changes": (changes, EXTENSIONS, "False alarms on changed files | on new files"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="the tables or the languages to run")
    parser.add_argument("--breaks", type=int, default=1000)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--show", action="store_true", help="print each disagreement")
    options = parser.parse_args()
    for name in [name for name in TABLES if name in options.only] or TABLES:
        measure, languages, columns = TABLES[name]
        print(f"| Language | {columns} |\n| --- |{' ---: |' * (columns.count('|') + 1)}")
        for language in languages:
            if language in options.only or set(options.only) <= set(TABLES):
                print(f"| {language} | {measure(language, options)} |", flush=True)
        print()


if __name__ == "__main__":
    main()
