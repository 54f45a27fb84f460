"""Patches that were written before a person changed the file. The oracle gives each line an identity, and
knows nothing of blocks or of matching."""

import itertools
import random
from collections import Counter

import pytest
from dialects import wrapped
from guarded_edits import Toolbox, Workspace

# A file's name, a block's first line, its statements' indentation, and its last lines.
LANGUAGES = [
    ("a.py", "def {}(x):", "    ", [""]),
    ("b.py", "    def {}(self):", "        ", [""]),
    ("a.go", "func {}(x int) error {{", "\t", ["}", ""]),
    ("a.c", "int {}(int x)\n{{", "  ", ["}", ""]),
    ("a.ts", "export function {}(\n  x: number,\n): void {{", "  ", ["}", ""]),
    ("a.rb", "def {}", "  ", ["end", ""]),
    ("a.md", "## {}", "", [""]),
    ("a.toml", "[{}]", "", [""]),
]
STATEMENTS = ["x = load()", "check(x)", "total += 1", "log(total)", "save(x)", "return total"]
# What says where a hunk is. Those that name no block are only safe where the toolbox knows what was read.
NAMING = ["anchor", "context", "heading"]
OTHERS = ["number", "blocks", "bare"]


class Trial:
    def __init__(self, seed):
        self.rng, self.ids = random.Random(seed), itertools.count()
        self.path, self.head, self.indent, self.tail = self.rng.choice(LANGUAGES)
        self.body = self.rng.sample(STATEMENTS, self.rng.randint(2, 5))
        self.blocks = [self.block() for _ in range(self.rng.randint(2, 6))]

    def line(self, text):
        return next(self.ids), text

    def block(self):
        """No statement stands twice in a block, where only a number could choose, and no patch shows it stale."""
        body = [own if self.rng.random() < 0.85 else f"other({at})" for at, own in enumerate(self.body)]
        head = self.head.format(f"step{next(self.ids)}").split("\n")
        return [
            [self.line(text) for text in part]
            for part in (head, [self.indent + own for own in body], self.tail)
        ]

    def lines(self):
        return [self.line("class A:")] * (self.path == "b.py") + [
            line for block in self.blocks for part in block for line in part
        ]

    def text(self, replaced=()):
        return "".join(f"{text} + {id}\n" if id in replaced else f"{text}\n" for id, text in self.lines())

    def hunk(self, style, head, body):
        at, reach = self.rng.randrange(len(body)), self.rng.randint(0, 2)
        (id, text), before, after = body[at], body[max(at - reach, 0) : at], body[at + 1 : at + 1 + reach]
        old, new = (
            [own for _, own in before] + [middle] + [own for _, own in after]
            for middle in (text, f"{text} + {id}")
        )
        if style == "blocks":
            return id, "\n".join([self.path, "<<<<<<< SEARCH", *old, "=======", *new, ">>>>>>> REPLACE\n"])
        number = self.lines().index((before or [body[at]])[0]) + 1
        place = f"@@ -{number},{len(old)} +{number},{len(old)} @@"
        header = {
            "anchor": f"@@ {head}",
            "context": f"@@\n {head}\n@@",
            "heading": f"{place} {head.strip()}",
            "number": place,
            "bare": "@@",
        }
        lines = [
            *(f" {own}" for _, own in before),
            f"-{text}",
            f"+{text} + {id}",
            *(f" {own}" for _, own in after),
        ]
        return id, "\n".join([header[style], *lines, ""])

    def patch(self, style):
        chosen = sorted(self.rng.sample(range(len(self.blocks)), self.rng.randint(1, 2)))
        ids, hunks = zip(
            *(self.hunk(style, self.blocks[at][0][0][1], self.blocks[at][1]) for at in chosen), strict=True
        )
        if style in ("heading", "number"):
            return ids, f"--- a/{self.path}\n+++ b/{self.path}\n{''.join(hunks)}"
        return ids, "".join(hunks) if style == "blocks" else wrapped(
            f"*** Update File: {self.path}\n", *hunks
        )

    def drift(self):
        """A changed line is another line. None becomes a copy of a statement, which no patch could tell from it."""
        rng = self.rng
        at = rng.randrange(len(self.blocks))
        body = self.blocks[at][1]
        line, way = rng.randrange(len(body)), rng.randrange(6)
        if way == 0:
            body[line] = self.line(body[line][1] + "  # noted")
        elif way == 1:
            body[line] = self.line(f"{self.indent}rewritten({next(self.ids)})")
        elif way == 2:
            body.insert(line, self.line(f"{self.indent}added({next(self.ids)})"))
        elif way == 3 and len(body) > 1:
            del body[line]
        elif way == 4:
            self.blocks.insert(at, self.block())
        elif len(self.blocks) > 2:
            del self.blocks[at]


@pytest.mark.parametrize(
    ("style", "was_read"), [*itertools.product(NAMING, [False, True]), *itertools.product(OTHERS, [True])]
)
def test_no_hunk_is_misplaced(style, was_read, sized):
    counts = Counter()
    for seed in range(sized(1500, 50_000)):
        trial = Trial(f"{style} {seed}")
        (ids, patch), seen = trial.patch(style), trial.text()
        workspace = Workspace.in_memory({trial.path: seen}, syntax="off")
        toolbox = Toolbox(workspace=workspace, tools=["read_file", "apply_patch"])
        if not toolbox.call("apply_patch", {"patch": patch, "dry_run": True})["ok"]:
            counts["ambiguous as written"] += 1
            continue
        if was_read:
            toolbox.reply("read_file", {"path": trial.path})
        for _ in range(trial.rng.randint(0, 3)):
            trial.drift()
        workspace.write_file(trial.path, trial.text(), expected_sha256=workspace.read_file(trial.path).sha256)
        is_error, is_there = (
            toolbox.reply("apply_patch", {"patch": patch}).is_error,
            set(ids) <= set(dict(trial.lines())),
        )
        wanted = trial.text(() if is_error else ids)
        assert is_error or is_there, (seed, seen, patch, trial.text())
        assert workspace.files()[trial.path] == wanted, (seed, seen, patch)
        counts[
            "applied"
            if not is_error
            else "refused, its line unchanged"
            if is_there
            else "refused, its line changed"
        ] += 1
    print(f"\n{style}, read {was_read}: {dict(counts)}")
    assert counts["applied"] > counts["refused, its line unchanged"]
    assert counts["refused, its line changed"] > 0
