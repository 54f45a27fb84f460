"""Real files to edit, from what `make` has installed: none is kept in this repository."""

import json
import random
import subprocess
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def crates():
    command = ["cargo", "metadata", "--format-version=1", "--locked", "--all-features"]
    packages = json.loads(subprocess.run(command, cwd=ROOT, check=True, capture_output=True).stdout)[
        "packages"
    ]
    return [Path(package["manifest_path"]).parent for package in packages if package["source"]]


def sample(paths, count, seed, least=3_000):
    texts = []
    paths = sorted(paths)
    random.Random(seed).shuffle(paths)
    for path in paths:
        if len(texts) < count and least < path.stat().st_size < 120_000:
            text = path.read_bytes().decode(errors="replace")
            if "\r" not in text and "\ufffd" not in text and len(text) / (text.count("\n") + 1) < 200:
                texts.append(text)
    return texts


def load(seed=0):
    """Return texts by their kind."""
    sources, modules, python = crates(), ROOT / "node_modules", Path(sysconfig.get_path("stdlib"))
    rust = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())
    kinds = {
        "Python": python.glob("*.py"),
        "Rust": (path for crate in sources for path in crate.glob("src/*.rs")),
        "C": (path for crate in sources for path in crate.glob("crypto/**/*.c")),
        "TypeScript": (modules / "zod" / "src").rglob("*.ts"),
        "HTML": [*python.glob("idlelib/*.html"), *rust.glob("share/doc/rust/html/book/*.html")],
        "Markdown": modules.glob("*/README.md"),
        "translated prose": (modules / "@biomejs" / "biome").glob("README.*.md"),
    }
    return {kind: texts for kind, paths in kinds.items() if (texts := sample(paths, 25, seed))}
