"""Prints everything that a program can depend on. tests/surface.txt is its snapshot."""

import dataclasses
import inspect
import json
import pkgutil
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import guarded_edits

ROOT = Path(__file__).resolve().parent.parent
ADAPTERS = ["anthropic", "deepagents", "langchain", "openai-agents"]


def signature(name: str, function: Callable[..., object]) -> str:
    """Without annotations, which each Python version spells its own way."""
    parameters = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return f"{name}{inspect.Signature([p for p in parameters if p.name != 'self'])}"


def is_public(kind: type) -> bool:
    return kind is not object and (
        kind.__module__ == "builtins" or getattr(guarded_edits, kind.__name__, None) is kind
    )


def python() -> Iterator[str]:
    modules = pkgutil.iter_modules(guarded_edits.__path__)
    yield from (f"module {module.name}" for module in modules if not module.name.startswith("_"))
    for name in guarded_edits.__all__:
        member = getattr(guarded_edits, name)
        if not isinstance(member, type):
            yield signature(name, member)
            continue
        bases = [base for base in member.__mro__[1:] if is_public(base)]
        yield f"class {name}({', '.join(base.__name__ for base in bases)})"
        if dataclasses.is_dataclass(member):
            yield f"  fields {' '.join(field.name for field in dataclasses.fields(member))}"
        own = [
            base
            for base in member.__mro__[::-1]
            if base is member or (base not in bases and base.__module__ == member.__module__)
        ]
        for key, value in sorted({key: value for base in own for key, value in vars(base).items()}.items()):
            if not key.startswith("_") or (key == "__init__" and not dataclasses.is_dataclass(member)):
                yield "  " + (signature(key, value) if callable(value) else key)
    yield f"error fields {' '.join(key for key in vars(guarded_edits.GuardedEditsError()) if key[0] != '_')}"


def typescript() -> Iterator[str]:
    """The declarations that the package's entry points reach, without their comments."""
    pending, seen = ["index.d.mts", "ai-sdk.d.mts", *(f"{name}.d.ts" for name in ADAPTERS)], set()
    while pending:
        if (name := pending.pop(0)) not in seen:
            seen.add(name)
            text = re.sub(r"(?s)/\*\*.*?\*/", "", (ROOT / "node" / "dist" / name).read_text())
            pending += [f"{module}.d.ts" for module in re.findall(r'from "\./([\w-]+)\.js"', text)]
            yield from [f"// {name}", *(line for line in text.splitlines() if line.strip())]


def tools() -> Iterator[str]:
    with guarded_edits.AppStore(":memory:") as store:
        for definition in guarded_edits.Toolbox(store).definitions():
            yield from (
                f"{definition['name']} {key}: {json.dumps(value)}" for key, value in definition.items()
            )


def command() -> Iterator[str]:
    def help_of(*words: str) -> str:
        return subprocess.check_output([sys.executable, "-m", "guarded_edits", *words, "--help"], text=True)

    for words in [[], *([name] for name in re.findall(r"(?m)^  (?!help)([a-z]+) ", help_of()))]:
        yield from (line.rstrip() for line in help_of(*words).splitlines() if line.strip())


if __name__ == "__main__":
    for part in (python, typescript, tools, command):
        print(f"== {part.__name__}", *part(), sep="\n")
