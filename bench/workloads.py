"""The seeded texts and edits that both hosts are timed on."""

import difflib
import gzip
import json
import random
from pathlib import Path

TRACES = Path(__file__).resolve().parents[2] / "shared" / "traces"
SIZES = [
    ("100 B", 100, 2),
    ("30 KB", 30_000, 5),
    ("200 KB", 200_000, 20),
    ("200 KB", 200_000, 2000),
    ("10 MB", 10**7, 100),
]
WORDS = "item total price render state value click title list user count label order query result".split()  # noqa: SIM905
WIDE_WORDS = [*WORDS, "価格", "合計を表示", "注文一覧", "用户名称", "🐙", "結果🎉"]


def page(size, is_wide=False, seed=0):
    """HTML of about `size` UTF-8 bytes, in which no two lines are alike."""
    rng, words = random.Random(seed), WIDE_WORDS if is_wide else WORDS
    lines, total = ["🐙語\n"] * is_wide, 0
    while total < size:
        lines.append(
            f'  <li id="row-{len(lines)}" class="{rng.choice(WORDS)}">{" ".join(rng.choices(words, k=5))}</li>\n'
        )
        total += len(lines[-1].encode())
    return "".join(lines).encode()[:size].decode(errors="ignore")


def scripted_page(size: int) -> str:
    """A page that is half one script, in the middle of which is the mark that `python_store.small_edit` edits."""
    function = "function f{0}(item) {{\n  return item.price * {0} + total(item.list, {0});\n}}\n"
    code = [function.format(number) for number in range(size // 150)]
    code.insert(len(code) // 2, 'const mark = "<!--v1-->";\n')
    return f"{page(size // 2).rpartition('<li')[0]}<script>\n{''.join(code)}</script>\n"


def with_lines_changed(text: str, count: int) -> str:
    lines = text.splitlines(True)
    for at in range(len(lines) // count // 2, len(lines), len(lines) // count)[:count]:
        lines[at] = lines[at].replace("class", "data-kind")
    return "".join(lines)


def v4a_hunks(old: str, new: str) -> str:
    lines = list(difflib.unified_diff(old.splitlines(True), new.splitlines(True)))[2:]
    return "".join("@@\n" if line.startswith("@@") else line for line in lines)


def v4a_patches(count: int) -> dict[str, object]:
    old = page(200_000).rpartition("\n")[0] + "\n"
    new = with_lines_changed(old, count)
    return {"name": f"{count} in 200 KB", "text": old, "patches": [v4a_hunks(old, new), v4a_hunks(new, old)]}


def guarded_edits(text, count):
    rng, stride = random.Random(1), len(text) // count
    starts = [index * stride + rng.randrange(stride - 12) for index in range(count)]
    new = "changed text" if text.isascii() else "変更 text 🦑"
    return [dict(start=at, end=at + 10, expected=text[at : at + 10], replacement=new) for at in starts]


def string_edits(text, count):
    lines = random.Random(2).sample(text.split("\n")[1:-1], count)
    return [
        {"old_string": line.strip(), "new_string": line.strip().replace("class", "data-kind")}
        for line in lines
    ]


def recording(name):
    """Each patch of a recording as the guarded edit that makes it."""
    text, edits = "", []
    for transaction in json.loads(gzip.decompress((TRACES / f"{name}.json.gz").read_bytes()))["txns"]:
        for at, count, new in transaction["patches"]:
            edits.append([dict(start=at, end=at + count, expected=text[at : at + count], replacement=new)])
            text = text[:at] + new + text[at + count :]
    return edits


def load():
    kinds = [("ASCII", False), ("CJK and emoji", True)]
    guarded, strings, diffs = [], [], []
    for kind, is_wide in kinds:
        for label, size, count in SIZES:
            text = page(size, is_wide)
            guarded.append(
                {
                    "name": f"{label}, {count:,} edits, {kind}",
                    "text": text,
                    "edits": guarded_edits(text, count),
                }
            )
        text = page(200_000, is_wide)
        strings += [
            {"name": f"{n} on 200 KB, {kind}", "text": text, "edits": string_edits(text, n)} for n in (1, 20)
        ]
        diffs.append({"name": f"200 KB, 20 edits, {kind}", "text": text, "edits": guarded_edits(text, 20)})
    names = ["sveltecomponent", "json-crdt-patch"] if TRACES.exists() else []
    recordings = [{"name": name, "text": "", "calls": recording(name)} for name in names]
    return {
        "guarded": guarded + recordings,
        "strings": strings,
        "diffs": diffs,
        "app": page(160_000),
        "utf16": [
            {"name": f"6,700 edits in 2 MB, {kind}", "text": page(2_000_000, wide)} for kind, wide in kinds
        ],
        "v4a": [v4a_patches(count) for count in (1, 20)],
    }
