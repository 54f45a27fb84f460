"""The syntax check beside each language's own parser, on seeded mistakes in real files; and what it costs.

Usage: syntax.py [SLIPS] [--seed N] [--show LANGUAGE]
"""

import argparse
import ast
import collections
import difflib
import json
import random
import re
import statistics
import subprocess
import sysconfig
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import corpus
import tomllib
import yaml
from guarded_edits import Workspace

SOURCES = corpus.ROOT / "build" / "syntax"
IN_PYTHON: dict[str, Callable[[str], object]] = {
    "a.py": ast.parse,
    "a.toml": tomllib.loads,
    "a.yml": lambda text: list(yaml.compose_all(text, yaml.CSafeLoader)),
}


def real_files(seed: int) -> dict[str, tuple[str, list[str]]]:
    """For each language, a file name and texts. The pages are real ones with a real script put in."""
    modules, crates, python = corpus.ROOT / "node_modules", corpus.crates(), sysconfig.get_path("stdlib")
    paths = {
        "Python": ("a.py", Path(python).glob("*.py")),
        "JavaScript": ("a.js", (path for path in modules.rglob("*.js") if path.is_file())),
        "TypeScript": ("a.ts", (modules / "zod" / "src").rglob("*.ts")),
        "JSX": ("a.jsx", SOURCES.glob("paragon/src/**/*.jsx")),
        "TSX": ("a.tsx", SOURCES.glob("react-router/src/**/*.tsx")),
        "JSON": ("a.json", modules.glob("*/package.json")),
        "TOML": ("a.toml", (path for crate in crates for path in crate.glob("Cargo.toml.orig"))),
        "YAML": ("a.yml", (path for crate in crates for path in crate.glob(".github/**/*.yml"))),
    }
    files = {kind: (name, corpus.sample(found, 100, seed, 500)) for kind, (name, found) in paths.items()}
    pages = [page.partition("</head>")[0] + "</head>\n<p>Text</p>\n" for page in corpus.load(seed)["HTML"]]
    tags = ["<script>", '<script type="module">']
    filled = [
        pages[number % len(pages)].replace(
            "</head>", f"{tags['export ' in code]}\n{code}</script>\n</head>", 1
        )
        for number, code in enumerate(files["JavaScript"][1])
    ]
    return {**files, "scripts in HTML": ("a.html", filled)}


def slip(text: str, rng: random.Random) -> str:
    """One slip of the kinds that an edit makes. Many leave the text valid."""
    lines = text.splitlines(keepends=True)
    at = rng.choice([number for number, line in enumerate(lines) if line.strip()])
    line = lines[at]
    mark = rng.choice(list(re.finditer(r"""[][(){}<>"'`:,;=]|$""", line)))
    word = rng.choice(list(re.finditer(r"\w+|$", line)))
    lines[at] = rng.choice(
        [
            "",
            line * 2,
            line.rstrip("\n"),
            line.lstrip(" \t"),
            "  " + line,
            line[: rng.randrange(len(line))] + "\n",
            line + rng.choice(lines),
            line[: mark.start()] + line[mark.end() :],
            line[: mark.start()] + rng.choice("()[]{}\"',") + line[mark.start() :],
            line[: word.start()] + "renamed" + line[word.end() :],
        ]
    )
    return "".join(lines)


class OwnParsers:
    def __init__(self) -> None:
        command = [
            "node",
            "--no-warnings",
            "--experimental-vm-modules",
            corpus.ROOT / "bench" / "accuracy" / "parsers.mjs",
        ]
        self.node = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def take(self, name: str, text: str) -> bool:
        if name not in IN_PYTHON:
            print(json.dumps([name, text]), file=self.node.stdin, flush=True)
            return json.loads(self.node.stdout.readline())
        try:
            IN_PYTHON[name](text)
        except (SyntaxError, ValueError, yaml.YAMLError):
            return False
        return True


def write(name: str, old: str, new: str, syntax: str) -> tuple[list[str], float]:
    """The warnings about syntax, and the seconds that the write took. The old text has been checked before."""
    workspace = Workspace.in_memory({}, syntax=syntax)
    workspace.write_file(name, old)
    sha256, start = workspace.read_file(name).sha256, time.perf_counter()
    receipt = workspace.write_file(name, new, expected_sha256=sha256)
    return [
        warning for warning in receipt.warnings if re.search(r" parses? as ", warning)
    ], time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slips", type=int, nargs="?", default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", help="run one language, and print each slip on which the parsers differ")
    arguments, own = parser.parse_args(), OwnParsers()
    warnings.simplefilter("ignore")
    print(
        "| Language | Files | Breaks | caught | Valid | false alarms | Time beside `off` | Added for 10 KB |"
    )
    print("| --- " + "| ---: " * 7 + "|")
    for language, (name, texts) in real_files(arguments.seed).items():
        if arguments.show not in (None, language):
            continue
        rng, texts = random.Random(arguments.seed), [text for text in texts if own.take(name, text)]
        counts, ratios, added = collections.Counter(), [], []
        while counts.total() < arguments.slips:
            old = rng.choice(texts)
            if (new := slip(old, rng)) == old:
                continue
            (found, seconds), is_valid = write(name, old, new, "warn"), own.take(name, new)
            counts[is_valid, bool(found)] += 1
            if is_valid:
                plain = write(name, old, new, "off")[1]
                ratios.append(seconds / plain)
                added.append((seconds - plain) * 1e10 / len(new))
            if arguments.show and is_valid == bool(found):
                diff = list(difflib.unified_diff(old.split("\n"), new.split("\n"), n=1, lineterm=""))
                print(found or "missed", *diff[3:], sep="\n")
        breaks, valid = (counts[is_valid, True] + counts[is_valid, False] for is_valid in (False, True))
        print(
            f"| {language} | {len(texts)} | {breaks} | {counts[False, True] / breaks:.1%} | {valid} "
            f"| {counts[True, True] / valid:.2%} | {statistics.median(ratios):.1f}× | {statistics.median(added):.0f} µs |",
            flush=True,
        )


if __name__ == "__main__":
    main()
