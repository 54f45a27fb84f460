"""Rebasing over whole-text saves, against an oracle that knows which block is which.

A page is a list of blocks. A person rearranges that list and saves what it renders to; the oracle
applies the stale edit to its own block, wherever that now is, and never compares texts.
"""

import json
import random
from collections import Counter
from pathlib import Path

import pytest
from guarded_edits import AppStore, ConflictError, find_text, read_window
from support import ROOT, swap

CASES = json.loads((ROOT / "tests" / "cases" / "store" / "rebase.json").read_bytes())
FILLER = "".join(f"  <p>Picked by hand, and sent the same day {'.' * count}</p>\n" for count in range(12))
LAYOUTS = {
    "name first": '<div class="card">\n  <h3>{name}</h3>\n  <p>in stock</p>\n</div>\n',
    "name last": "<tr>\n<td>in stock</td>\n<td>{name}</td>\n</tr>\n",
    "one line": "<li><i>in stock</i> {name} <a href=#>buy</a></li>",
    "long cards": "<section>\n  <h2>{name}</h2>\n" + FILLER + "  <p>in stock</p>\n</section>\n",
    "numbered rows": "<tr><td>{number}</td><td>in stock</td><td>{name}</td></tr>\r\n",
    "values that repeat": "<div>\n<b>{name}</b>\n<p>in stock</p>\n<i>{colour}</i> <u>{size}</u>\n</div>\n",
    "names used twice": '<li id="{name}"><h2>{name}</h2><p>Rank {number}</p><b>in stock</b></li>\n',
    "form fields": '<label for="f{number}">{name}</label><input name="{name}" id="f{number}" value="in stock">',
    "names of common words": "| {words} | {number} | in stock |\n",
    "plain rows": "in stock,{colour},{name},🐙\n",
}
NAMES = [
    start + end
    for start in ["Le", "Pea", "Apri", "Red A", "Ki"]
    for end in ["mon", "ntil", "cot", "wi", "nut", "r", "ch"]
]


def merged(store, name, base, saves, edit):
    """The text once `edit` is rebased over the saves, or None on a conflict."""
    for version, text in enumerate([base, *saves]):
        store.save_app(name, ui=text, expected_version=version or None)
    try:
        store.edit_app(name, [edit], expected_version=1, on_conflict="rebase")
    except ConflictError:
        return None
    return store.load_app(name).ui


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(store, case):
    assert merged(store, "a", case["base"], [case["saved"]], case["edit"]) in [None, *case["right"]]


class Trial:
    def __init__(self, layout, rng):
        self.layout, self.rng, self.names = layout, rng, rng.sample(NAMES, len(NAMES))
        self.frame = rng.choice([("", ""), ("<h1>Shop</h1>\n", "<hr>\n")])
        self.pages = [[self.new_block() for _ in range(rng.choice([2, 3, 4, 6, 12, 20]))]]
        for _ in range(rng.choice([1, 1, 2])):
            self.pages.append(self.rearranged(self.pages[-1]))

    def new_block(self):
        colour, size = self.rng.choice(["red", "green", "blue"]), self.rng.choice(["S", "M", "L", "XL"])
        name = self.names.pop()
        first, last = divmod(NAMES.index(name), 7)
        return {
            "name": name,
            "colour": colour,
            "size": size,
            "words": f"{'ABCDE'[first]}nn {'JKLMNOP'[last]}im",
        }

    def rearranged(self, blocks):
        blocks, rng = list(blocks), self.rng
        for _ in range(rng.choice([1, 1, 2, 3])):
            at, other = rng.randrange(len(blocks)), rng.randrange(len(blocks))
            match rng.choice(["swap", "move", "remove", "add", "replace"]):
                case "swap":
                    blocks[at], blocks[other] = blocks[other], blocks[at]
                case "move":
                    blocks.insert(other, blocks.pop(at))
                case "remove" if len(blocks) > 1:
                    del blocks[at]
                case "add":
                    blocks.insert(at + rng.randrange(2), self.new_block())
                case "replace":
                    blocks[at] = self.new_block()
        return blocks

    def parts(self, blocks):
        rendered = [self.layout.format(number=number, **block) for number, block in enumerate(blocks, 1)]
        return [self.frame[0], *rendered, self.frame[1]]

    def aim(self):
        """A block, and a span in it that counts a row's number as one character, since that may grow."""
        index = self.rng.randrange(len(self.pages[0]))
        block = self.pages[0][index]
        text = self.layout.format(number="#", **block)
        word = self.rng.choice(
            ["in stock", "stock", block["name"] if block["name"] in text else block["words"]]
        )
        point = self.rng.randrange(1, len(text))
        start, end = self.rng.choice([(point, point), (text.index(word), text.index(word) + len(word))])
        return block, start, end

    def span(self, blocks, block, *ends):
        number, text = blocks.index(block) + 1, self.layout.format(number="\0", **block)
        start = len("".join(self.parts(blocks)[:number]))
        return [start + len(text[:end].replace("\0", str(number))) for end in ends]

    def is_far(self, block):
        """Whether no save changed it or the two blocks on each side, or carried it past others."""
        first, at = self.pages[0], self.pages[0].index(block)
        for page in self.pages[1:]:
            if block not in page:
                return False
            now = page.index(block)
            around = [self.parts(blocks)[max(0, i - 1) : i + 4] for blocks, i in [(first, at), (page, now)]]
            crossed = [
                other
                for other in first
                if other in page and (first.index(other) < at) != (page.index(other) < now)
            ]
            if around[0] != around[1] or len(crossed) > 2:
                return False
        return True


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_lands_in_its_own_block_or_nowhere(layout, sized):
    seen = Counter()
    with AppStore(":memory:") as store:
        for seed in range(sized(1500, 30_000)):
            trial = Trial(LAYOUTS[layout], random.Random(f"{layout} {seed}"))
            texts, aim = ["".join(trial.parts(page)) for page in trial.pages], trial.aim()
            start, end = trial.span(trial.pages[0], *aim)
            edit = read_window(texts[0], offset=start, length=end - start).replace_with("@@")
            result = merged(store, f"a{seed}", texts[0], texts[1:], edit)
            if result is not None:
                assert aim[0] in trial.pages[-1], (seed, texts, result)
                start, end = trial.span(trial.pages[-1], *aim)
                assert result == texts[-1][:start] + "@@" + texts[-1][end:], (seed, texts)
            seen["far" if trial.is_far(aim[0]) else "near", result is not None] += 1
    print(layout, dict(seen))
    assert seen["far", True] > 50
    assert seen["far", False] == 0
    assert seen["near", False] > 50


def test_an_edit_far_from_a_change_merges_among_many_like_cards(store):
    cards = "".join(
        f'<div id="c{number}"><h2>c{number}</h2><p>In stock</p></div>\n' for number in range(1000)
    )
    base, saved = (f"<h2>Shop</h2>\n{cards}<h2>{last}</h2>\n" for last in ["Contact", "Email"])
    edit = find_text(base, "In stock", limit=999).matches[500].replace_with("@@")
    assert "c500</h2><p>@@" in merged(store, "a", base, [saved], edit)


def test_edits_to_other_lines_of_real_code_merge():
    rng, outcomes = random.Random(1), Counter()
    with AppStore(":memory:") as store:
        for path in sorted(Path(random.__file__).parent.glob("*.py"))[:60]:
            lines = path.read_text("utf-8").splitlines(keepends=True)
            base = "".join(lines)
            for _ in range(10):
                ours, theirs = rng.randrange(len(lines)), rng.randrange(len(lines))
                if abs(ours - theirs) > 3 and base.count(lines[ours]) == 1:
                    changed = rng.choice(
                        ["", f"# TODO: tidy up\n{lines[theirs]}", lines[theirs].replace("e", "E", 1)]
                    )
                    saved = "".join([*lines[:theirs], changed, *lines[theirs + 1 :]])
                    result = merged(
                        store, f"a{outcomes.total()}", base, [saved], swap(lines[ours], "@@\n")[0]
                    )
                    outcomes[result == saved.replace(lines[ours], "@@\n")] += 1
    assert (outcomes[True] > 200, outcomes[False]) == (True, 0)
