"""True edits that follow a file's structure: blocks are added, moved, wrapped, unwrapped and commented."""

import itertools
import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from spoilers import Edit

# Text that would be changed by a rule for spelling, if that were applied to it without proof.
ADDED = {
    "comment": ['# it\'s the "last" one - see a & b', "// don't: x < y && y > z", "/* 12: a\\b, c */"],
    "string": [
        'say("one\\ntwo \\"three\\"")',
        "path = 'C:\\\\new\\\\table'",
        'rule = r"\\d+\\.\\t"',
        "3\tplum",
    ],
    "script": [
        "<script>if (a && b < 2) go('x')</script>",
        "<p>Write &lt;script&gt; &amp; &quot;go&quot;</p>",
        '<a href="?a=1&amp;b=2">R&D</a>',
    ],
}
# A line of the new text, and whether it comes from the old.
Line = tuple[str, bool]


@dataclass(frozen=True)
class Restructured(Edit):
    """An edit whose `added` has lines of the old text among it, which keep the file's spelling."""

    lines: tuple[Line, ...] = ()

    def respelled(self, change: Callable[[str], str], added_too: bool = False) -> "Restructured":
        lines = tuple((change(line) if is_old or added_too else line, is_old) for line, is_old in self.lines)
        parts = map(change, (self.before, self.prefix, self.removed, self.suffix, self.after))
        return Restructured(*parts, "".join(line for line, _ in lines), lines)


def indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def block_at(lines: list[str], first: int) -> list[str]:
    """A line with the deeper ones under it, and the bracket or tag that closes them."""
    own = indent(lines[first])
    deeper = list(
        itertools.takewhile(lambda line: line.strip() and len(indent(line)) > len(own), lines[first + 1 :])
    )
    rest = lines[first + 1 + len(deeper) :][:1]
    closer = [line for line in rest if deeper and indent(line) == own and re.match(r"\s*([])}]|</)", line)]
    return [lines[first], *deeper, *closer]


def shifted(block: list[str], old: str, new: str, is_old: bool) -> list[Line]:
    return [(new + line.removeprefix(old), is_old) for line in block]


def restructure(lines: list[str], first: int, way: str, rng: Random) -> tuple[list[str], list[Line]] | None:
    """The lines from `first` that the edit replaces, and their replacement."""
    block, own = block_at(lines, first), indent(lines[first])
    kept = [(line, True) for line in block]
    level = "\t" if "\t" in own else "  " if any(indent(line) == "  " for line in lines) else "    "
    if way == "add":
        other = block_at(lines, rng.choice([at for at, line in enumerate(lines) if line.strip()]))
        # A line that the place has already might be meant as that line, so the edit would have no one true result.
        nearby = {line.strip() for line in lines[max(0, first - 3) : first + len(block) + 3]}
        is_new = (
            nearby.isdisjoint(line.strip() for line in other if re.search(r"\w", line))
            and other[0].strip() not in nearby
        )
        return (block, kept + shifted(other, indent(other[0]), own, False)) if is_new else None
    if way == "move":
        after = first + len(block)
        if after == len(lines) or indent(lines[after]) != own or not lines[after].strip():
            return None
        sibling = block_at(lines, after)
        return block + sibling, [(line, True) for line in sibling] + kept
    if way == "wrap":
        opener, *closer = rng.choice([["if ready:"], ["if (ready) {", "}"], ['<div class="a">', "</div>"]])
        inner = shifted(block, own, own + level, True)
        return block, [(f"{own}{opener}\n", False), *inner, *((f"{own}{line}\n", False) for line in closer)]
    if way == "unwrap":
        inner = [line for line in block if indent(line) != own]
        return (block, shifted(inner, min(map(indent, inner), key=len), own, True)) if inner else None
    if way == "comment out":
        return block, shifted(block, own, own + "// ", True)
    return block, [*kept, (f"{own}{rng.choice(ADDED[way])}\n", False)]


def structural_edit(text: str, rng: Random) -> Restructured | None:
    lines = re.findall(r"[^\n]*\n", text)
    first = rng.randrange(len(lines))
    way = rng.choice(["add", "move", "wrap", "unwrap", "comment out", *ADDED])
    made = restructure(lines, first, way, rng) if re.search(r"\w", lines[first]) else None
    if not made or len(made[0]) + len(made[1]) > 40:
        return None
    old, new = made
    start, end = max(0, first - rng.randint(0, 3)), first + len(old) + rng.randint(0, 3)
    parts = [lines[:start], lines[start:first], old, lines[first + len(old) : end], lines[end:]]
    edit = Restructured(*map("".join, parts), "".join(line for line, _ in new), tuple(new))
    return edit if edit.old != edit.new and edit.old.split("\n")[0].strip() else None
