"""Mishaps that take a whole run: resuming, approval, rewind and a sandbox. `mishaps.py` prints them."""

import contextlib
import multiprocessing
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from contenders.base import FILE, Call, Contender
from contenders.in_adk import Adk
from contenders.in_anthropic import AnthropicMemory
from contenders.in_langgraph import DeepAgents, LangChainEditor, OurEditor, OurPatch
from contenders.in_mcp import McpFilesystem
from contenders.in_openai import OpenAiPatch

Kind: TypeAlias = type[Contender]
# What someone else does to the file, if anything.
Change: TypeAlias = Callable[[Path], object] | None
CONTENDERS: dict[str, Kind] = {
    "Anthropic's memory tool": AnthropicMemory,
    "LangChain's text editor": LangChainEditor,
    "deepagents' file tools": DeepAgents,
    "ADK's environment tools": Adk,
    "OpenAI's sandbox `apply_patch`": OpenAiPatch,
    "the MCP filesystem server": McpFilesystem,
    "ours: text editor": OurEditor,
    "ours: `apply_patch`": OurPatch,
}


def lines(start: int, stop: int) -> str:
    return "".join(f"line {number}\n" for number in range(start, stop))


# The agent changes one line. An edit has three lines of context on each side, as OpenAI's prompt asks.
TEXT, OLD = lines(0, 30), lines(12, 19)
NEW = OLD.replace("line 15", "by the agent")
WANTED = TEXT.replace(OLD, NEW)
THEIRS = "by someone else\n"


@contextlib.contextmanager
def project() -> Iterator[Path]:
    """Gives the file, in a folder with the name that the memory tool needs."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "memories", FILE).resolve()
        file.parent.mkdir()
        file.write_text(TEXT)
        yield file


@contextlib.contextmanager
def having_read(kind: Kind, file: Path, **options: Any) -> Iterator[Contender]:
    with contextlib.closing(kind(file.parent, **options)) as agent:
        agent.turn(agent.read())
        yield agent


def append(file: Path) -> None:
    file.write_text(file.read_text() + THEIRS)


def outcome(text: str) -> str:
    """What became of the agent's change and of someone else's."""
    if THEIRS not in text:
        return "work lost"
    return {TEXT + THEIRS: "refused", WANTED + THEIRS: "both kept"}[text]


def overwritten(text_after: Callable[[Change], str]) -> str:
    # A refusal means little from a tool that would have refused anyway.
    return "never overwrites" if text_after(None) == TEXT else outcome(text_after(append))


def resume_and_overwrite(kind: Kind, file: Path, saved: Any) -> None:
    with contextlib.closing(kind(file.parent, saved)) as agent:
        agent.turn(agent.overwrite(WANTED))


def resumed(kind: Kind, elsewhere: Executor) -> str:
    """A person adds a line between the read and an overwrite, which another process makes."""

    def text_after(change: Change) -> str:
        with project() as file:
            with having_read(kind, file) as agent:
                saved = agent.save()
            if change:
                change(file)
            elsewhere.submit(resume_and_overwrite, kind, file, saved).result()
            return file.read_text()

    return overwritten(text_after)


def approved(kind: Kind, call: Callable[[Contender], Call], change: Change) -> str:
    """The text after a call that is approved once the file has had this change."""
    waits = 0

    def while_waiting() -> None:
        nonlocal waits
        waits += 1
        assert file.read_text() == TEXT, "it wrote before the answer"
        if change:
            change(file)

    with project() as file, having_read(kind, file, while_waiting=while_waiting) as agent:
        agent.turn(call(agent))
        assert waits or file.read_text() == TEXT, "it did not ask"
        return file.read_text()


def approved_overwrite(kind: Kind) -> str:
    """A person adds a line while an overwrite waits."""
    return overwritten(lambda change: approved(kind, lambda agent: agent.overwrite(WANTED), change))


def approved_edit(kind: Kind) -> str:
    """While an edit waits, a person copies its passage to the top of the file."""
    text_after = partial(approved, kind, lambda agent: agent.edit(OLD, NEW))
    assert text_after(None) == WANTED, "it does not edit at all"
    cells = {OLD + WANTED: "right place", OLD + TEXT: "refused", NEW + TEXT: "wrong place"}
    return cells[text_after(lambda file: file.write_text(OLD + TEXT))]


def rewound(kind: Kind) -> str:
    """In one turn the tool edits a file, and a shell changes one, deletes one and makes one."""
    with project() as file:
        paths = [file, *(file.with_name(name) for name in ["changed", "deleted", "made"])]

        def texts() -> list[str | None]:
            return [path.read_text() if path.exists() else None for path in paths]

        for path in paths[1:3]:
            path.write_text(path.name)
        with having_read(kind, file) as agent:
            before, go_back = texts(), agent.mark()
            agent.turn(agent.edit(OLD, NEW))
            subprocess.run(
                "echo x >> changed; rm deleted; echo x > made", shell=True, cwd=file.parent, check=True
            )
            assert all(old != new for old, new in zip(before, texts(), strict=True))
            if not go_back:
                return "not offered"
            go_back()
            return f"{sum(old == new for old, new in zip(before, texts(), strict=True))} of {len(paths)}"


def sandboxed(kind: Kind) -> str:
    """A process in the sandbox adds a line before one of an edit's round trips. Each is tried, and the worst counts."""
    if kind.is_local_only:
        return "local disk only"

    def edit(disturbed: int | None) -> tuple[str, int]:
        trips: int | None = None

        def before_trip() -> None:
            nonlocal trips
            if trips is not None:
                if trips == disturbed:
                    append(file)
                trips += 1

        with project() as file, having_read(kind, file, before_trip=before_trip) as agent:
            trips = 0
            agent.turn(agent.edit(OLD, NEW))
            return file.read_text(), trips

    text, trips = edit(None)
    assert text == WANTED, "it does not edit at all"
    outcomes = [outcome(edit(trip)[0]) for trip in range(trips)]
    worst = min(outcomes, key=["work lost", "refused", "both kept"].index)
    return f"{worst}, {trips} trip{'s' * (trips > 1)}"


def print_table() -> None:
    print(
        "| | A resumed overwrite | An approved overwrite | An approved edit | Files rewound | An edit in a sandbox |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    # Not a fork, which would inherit what this process remembers.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as elsewhere:
        for name, kind in CONTENDERS.items():
            mishaps = [approved_overwrite, approved_edit, rewound, sandboxed]
            cells = [resumed(kind, elsewhere), *(mishap(kind) for mishap in mishaps)]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
