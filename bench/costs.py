"""What things cost beside a smaller or simpler case: refusals, growth, start-up and memory."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from guarded_edits import (
    AppStore,
    GuardedEditsError,
    apply_guarded_text_edits,
    edit_text,
    find_text,
    read_window,
)
from python_text import with_hashes
from timing import race
from workloads import guarded_edits, page, string_edits

ROOT = Path(__file__).resolve().parent.parent


def _refused(call, edits):
    def contender(text):
        try:
            call(text, edits)
        except GuardedEditsError as error:
            return error
        raise AssertionError("it was not refused")

    return contender


def _misses(text):
    """A refused call for each way of searching, about the middle of the text."""
    at = len(text) // 2
    old = text[at : at + 240]
    change = {"new_string": old + "!"}
    return {
        "respelled": _refused(edit_text, [{"old_string": old.replace(" ", "  "), **change}]),
        "similar": _refused(edit_text, [{"old_string": old[:99] + "?" + old[99:], **change}]),
        "moved": _refused(
            apply_guarded_text_edits, [dict(start=0, end=9, expected="?" + old, replacement="!")]
        ),
        "stale RANGE": _refused(edit_text, [replace(read_window("?" * 240).replace_with("!"), offset=at)]),
    }


def refusals(workloads):
    for workload in workloads["diffs"]:
        text, kind = workload["text"], workload["name"].partition("edits, ")[2]
        batch = [
            {**edit, "old_string": edit["old_string"].replace('"', "”")} for edit in string_edits(text, 20)
        ]
        for name, miss in {**_misses(text), "20 failing edits": _refused(edit_text, batch)}.items():
            contenders = {
                "success": lambda text, edits=workload["edits"]: with_hashes(text, edits),
                "refusal": miss,
            }
            yield f"{name}, {kind}", race(text, contenders, lambda _: None)


def _after_saving(texts, work):
    """The median microseconds of `work` on a new store that holds `texts` as its versions."""
    times = []
    for _ in range(7):
        with AppStore(":memory:") as store:
            for version, text in enumerate(texts):
                store.save_app("a", ui=text, expected_version=version or None)
            start = time.perf_counter()
            work(store)
            times.append(1e6 * (time.perf_counter() - start))
    return statistics.median(times)


def _repetitive_save(size):
    item, other = "<li>item</li>\n", "<li>other</li>\n"
    old, new = (item + other) * (size // 29), (item + item + other) * (size // 43)
    return _after_saving([old], lambda store: store.save_app("a", ui=new, expected_version=1))


def _rebase_over_save(size):
    """An edit in each of many like cards, rebased over a save that changed the heading."""
    cards = "".join(f"<div><h3>Card {number}</h3><p>in stock</p></div>\n" for number in range(size // 45))
    old, new = (f"<h1>{title}</h1>\n{cards}" for title in ["Shop", "Our store"])
    edits = [match.replace_with("sold out") for match in find_text(old, "in stock", limit=size)][9:]
    return _after_saving(
        [old, new], lambda store: store.edit_app("a", edits, expected_version=1, on_conflict="rebase")
    )


def growth(workloads):
    def alone(text, contender):
        return race(text, {"": contender})[""]

    def edited(size, count):
        edits = guarded_edits(text := page(size), count)
        return alone(text, lambda text: with_hashes(text, edits))

    yield "text, from 1 MB", {"usual": edited(10**6, 100), "ten times": edited(10**7, 100)}
    yield "text, from 10 MB", {"usual": edited(10**7, 100), "ten times": edited(10**8, 100)}
    yield "edits, from 20,000 on 10 MB", {"usual": edited(10**7, 20_000), "ten times": edited(10**7, 200_000)}
    shapes = {
        "lines": page,
        "one line": lambda size: page(size).replace("\n", " "),
        "repetitive": lambda size: "<td> 0 </td>\n" * (size // 13),
    }
    for shape, make in shapes.items():
        texts = {"usual": make(10**6), "ten times": make(10**7)}
        times = {
            label: sum(alone(text, miss) for miss in _misses(text).values()) for label, text in texts.items()
        }
        yield f"four refusals, {shape}, from 1 MB", times
    for name, cost, size in [
        ("a save of repetitive lines in another rhythm", _repetitive_save, 110_000),
        ("a save of repetitive lines in another rhythm", _repetitive_save, 1_100_000),
        ("a rebase of an edit in every card over a save", _rebase_over_save, 220_000),
    ]:
        yield f"{name}, from {size // 1000:,} KB", {"usual": cost(size), "ten times": cost(10 * size)}


def start_up(workloads):
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "bench", "version": "1"},
    }
    request = (
        json.dumps({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}).encode() + b"\n"
    )

    def to_first_line(command):
        start = time.perf_counter()
        with subprocess.Popen(
            command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        ) as process:
            if "serve" in command:
                process.stdin.write(request)
            assert process.stdout.readline()
            return 1e6 * (time.perf_counter() - start)

    def python(code=""):
        return [sys.executable, "-c", f"{code}\nprint(flush=True)"]

    def node(code=""):
        """A file, as the server is: `node -e` loads more of Node."""
        script = Path(folder.name, f"{len(code)}.cjs")
        script.write_text(f"{code};require('fs').writeSync(1, '\\n')")
        return ["node", script]

    folder, package = tempfile.TemporaryDirectory(), json.dumps(str(ROOT / "node/dist/index.js"))
    serve = ["serve", "--store", ":memory:"]
    for name, bare, ours in [
        (
            "Python: import and edit",
            python(),
            python("import guarded_edits; guarded_edits.edit_text('a', [])"),
        ),
        ("Python: import every name", python(), python("from guarded_edits import *")),
        ("Python: server's first answer", python(), [sys.executable, "-m", "guarded_edits", *serve]),
        ("Node: import and edit", node(), node(f"require({package}).editText('a', [])")),
        ("Node: server's first answer", node(), ["node", "node/dist/command.js", *serve]),
    ]:
        times = [(to_first_line(bare), to_first_line(ours)) for _ in range(30)]
        yield (
            name,
            dict(
                zip(
                    ["bare interpreter", "ours"],
                    map(statistics.median, zip(*times, strict=True)),
                    strict=True,
                )
            ),
        )


PYTHON_PEAK = """
import re, sys, guarded_edits as g
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
text = sys.argv[1] * (10**7 // len(sys.argv[1].encode())) + "end!"
g.edit_text("a", []).to_dict()
open("/proc/self/clear_refs", "w").write("5")
before = peak()
result = g.edit_text(text, [dict(old_string="end", new_string="fin"), dict(old_string="!", new_string="?")])
result.result_sha256
print(peak() - before - sys.getsizeof(result.text), sys.getsizeof(text))
"""
NODE_PEAK = """
const [fs, { editText }, piece] = [require("fs"), require("guarded-edits"), process.argv[1]];
const peak = () => 1024 * /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync("/proc/self/status", "latin1"))[1];
const text = piece.repeat(1e7 / Buffer.byteLength(piece)) + "end!";
text.charCodeAt(9);
fs.writeFileSync("/proc/self/clear_refs", "5");
const [before, size] = [peak(), text.length * (/[^\\0-\\xff]/.test(piece) ? 2 : 1)];
const result = editText(text, [{ old_string: "end", new_string: "fin" }, { old_string: "!", new_string: "?" }]);
result.text.charCodeAt(9) + result.result_sha256;
console.log(`${peak() - before - size} ${size}`);
"""


def memory(workloads):
    """Peak bytes beyond the input and the result, for the costliest call: several STRING edits."""
    for host, command in [
        ("Python", [sys.executable, "-c", PYTHON_PEAK]),
        ("Node", ["node", "-e", NODE_PEAK]),
    ]:
        for kind, piece in (
            [("ASCII", "a b c\n"), ("CJK and emoji", "a 語 🐙\n")] if sys.platform == "linux" else []
        ):
            extra, size = map(int, subprocess.check_output([*command, piece], cwd=ROOT).split())
            yield f"{host}, {kind}", {"the text in memory": size / 1e6, "extra": max(extra, 0) / 1e6}
