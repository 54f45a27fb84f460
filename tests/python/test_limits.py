"""Input past a limit is refused before it takes memory, and many calls take none."""

import pytest
from guarded_edits import AppStore, find_text
from support import node, output, python, refusal

MIB = 1 << 20
# Each is the input, and then the call that refuses it.
OVER = {
    "text": ("t = 'a' * (256 * MIB + 1)", "g.apply_guarded_text_edits(t, [])"),
    "text in UTF-8": ("t = 'é' * (128 * MIB + 1)", "g.read_window(t)"),
    "result": ("t = 'a' * (256 * MIB)", "g.apply_guarded_text_edits(t, [g.TextEdit(0, 0, '', 'b')])"),
    "multiplied result": ("t = 'a' * MIB", "g.edit_text(t, [g.StringEdit('a', 'b' * 257, True)])"),
    "result multiplied twice": (
        "t = 'a' * 1000",
        "g.edit_text(t, [g.StringEdit('a', 'a' * 1000, True)] * 2)",
    ),
    "result doubled thirty times": ("t = 'a' * 1000", "g.edit_text(t, [g.StringEdit('a', 'aa', True)] * 30)"),
    "edits": (
        "t = [dict(start=0, end=0, expected='', replacement='')] * 1_000_001",
        "g.apply_guarded_text_edits('', t)",
    ),
    "STRING edits": ("t = [g.StringEdit('a', 'a')] * 1001", "g.edit_text('a', t)"),
    "slot": ("t = 'a' * (16 * MIB + 1)", "s.save_app('b', ui=t)"),
    "edited slot": (
        "t = g.StringEdit('a', 'a' * (16 * 1024 + 1), True)",
        "s.edit_app('a', [t], expected_version=1)",
    ),
    "manifest": ("t = {'k': 'a' * MIB}", "s.save_app('b', ui='', manifest=t)"),
    "manifest depth": ("t = '{\"k\":' * 65 + '1' + '}' * 65", "s.save_app('b', ui='', manifest=t)"),
    "manifest cycle": ("t = {}; t['a'] = t['b'] = t", "s.save_app('b', ui='', manifest=t)"),
    "command_id": ("t = 'c' * 1025", "s.save_app('b', ui='', command_id=t)"),
}
CAPPED = """
import resource, time, psutil, guarded_edits as g
MIB = 1 << 20
s = g.AppStore(":memory:")
s.save_app("a", ui="a" * 1024)
{}
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 100 * MIB, -1))
start = time.perf_counter()
try:
    {}
except g.InvalidInputError as error:
    print(error.reason, round(1000 * (time.perf_counter() - start)), "ms")
"""


@pytest.mark.parametrize("limit", OVER)
def test_just_past_a_limit_under_a_memory_cap(limit):
    answer = output(python(CAPPED.format(*OVER[limit])))
    print(limit, answer)
    assert answer.startswith("limit_exceeded")


CSV_IN_PYTHON = """
import re, guarded_edits as g
text = "1,2,3,4\\n" * 5_000_000
result = g.edit_text(text, [g.StringEdit(",", ";", True), g.StringEdit("\\n", "\\r\\n", True)][:{}])
peak = int(re.search("VmHWM:(.*)kB", open("/proc/self/status").read())[1]) >> 10
assert result.text == ["1;2;3;4\\n", "1;2;3;4\\r\\n"][{} - 1] * 5_000_000
print(peak)
"""
CSV_IN_NODE = """
import {{ editText }} from "guarded-edits";
const all = (old_string, new_string) => ({{ old_string, new_string, replace_all: true }});
const edits = [all(",", ";"), all("\\n", "\\r\\n")];
const {{ text }} = editText("1,2,3,4\\n".repeat(5e6), edits.slice(0, {}));
const peak = /VmHWM:(.*)kB/.exec(process.getBuiltinModule("fs").readFileSync("/proc/self/status", "latin1"))[1] >> 10;
console.log(text === ["1;2;3;4\\n", "1;2;3;4\\r\\n"][{} - 1].repeat(5e6) ? peak : "wrong");
"""


@pytest.mark.parametrize("edits", [1, 2])
@pytest.mark.parametrize(
    ("start", "code"), [(python, CSV_IN_PYTHON), (node, CSV_IN_NODE)], ids=["python", "node"]
)
def test_millions_of_matches_take_no_memory_each(start, code, edits):
    """The peak is read from /proc, since `ru_maxrss` starts at the parent's."""
    peak = int(output(start(code.format(edits, edits))))
    print(f"peaked at {peak} MiB")
    assert peak < 400


def within_a_minute_of_work(code):
    """For work that takes a moment if it is linear, and many minutes if it is quadratic."""
    cap = "import resource, guarded_edits as g; resource.setrlimit(resource.RLIMIT_CPU, (60, 60))"
    return output(python(f"{cap}\nstore = g.AppStore(':memory:')\n{code}"))


def test_a_save_of_repetitive_text_cannot_take_quadratic_time():
    code = """
item, other = "<li>item</li>\\n", "<li>other</li>\\n"
old, new = (item + other) * 400_000, (item + item + other) * 270_000
store.save_app("a", ui=old)
store.save_app("a", ui=new, expected_version=1)
store.diff_app("a", 1)
print(g.apply_guarded_text_edits(old, g.edits_between(old, new)).text == new, store.verify().ok)
"""
    assert within_a_minute_of_work(code) == "True True"


def test_a_rebase_cannot_take_spans_times_text():
    code = """
text = "".join(f"<p>row {row}</p>\\n" for row in range(500_000))
edits = [match.replace_with("!") for match in g.find_text(text, "row [0-9]+", regex=True, limit=10**6)]
store.save_app("a", ui=text)
store.save_app("a", ui="<h1>Rows</h1>\\n" + text, expected_version=1)
store.edit_app("a", edits[9:], expected_version=1, on_conflict="rebase")
print(store.load_app("a").ui.count("!"))
"""
    assert within_a_minute_of_work(code) == "499991"


@pytest.mark.parametrize("markup", ["<div>", "<b a={}>", "<p><b a={}>x</p>"])
def test_deep_markup_cannot_take_quadratic_time(markup):
    code = f"""
try:
    g.read_window("".join(map({markup!r}.format, range(1_000_000))) + "<i id=x></i>", node="x")
except g.InvalidInputError as error:
    print(error.reason)
"""
    assert within_a_minute_of_work(code) == "limit_exceeded"


def test_a_pattern_cannot_take_quadratic_time():
    refusal("limit_exceeded", find_text, "A" * 400_000, ".*[^A-Z]|[A-Z]", regex=True)


def test_just_within_the_stores_limits():
    with AppStore(":memory:") as store:
        store.save_app("a", ui="é" * (8 * MIB), manifest='{"k":' * 64 + "1" + "}" * 64)
        manifest = store.load_app("a").manifest
        store.save_app("b", ui="", manifest=manifest)
        store.save_app("c", ui="", manifest={"k": "a" * (MIB - 8)})
        refusal("limit_exceeded", store.save_app, "d", ui="", manifest={"k": manifest})


PYTHON_LOOP = """
import psutil, guarded_edits as g
text, store, sizes = "<é語🐙>" + "x" * 5000, g.AppStore(":memory:"), []
store.save_app("a", ui=text)
for call in range(100_000):
    result = g.apply_guarded_text_edits(text + str(call), [dict(start=0, end=1, expected="<", replacement="[")])
    result.result_sha256, result.applied, store.get_app("a", length=9)
    try:
        g.edit_text(text[:20], [dict(old_string="x", new_string="")])
    except g.MatchError:
        if call in (20_000, 99_999):
            sizes.append(psutil.Process().memory_info().rss)
print(sizes[1] - sizes[0] >> 20)
"""
NODE_LOOP = """
import { applyGuardedTextEdits, editText } from "guarded-edits";
const [text, sizes] = ["<é語🐙>" + "x".repeat(30000), []];
for (let call = 0; call < 100000; call++) {
  const result = applyGuardedTextEdits(text + call, [{ start: 0, end: 1, expected: "<", replacement: "[" }]);
  result.result_sha256 + result.applied.length;
  try {
    editText(text.slice(0, 20), [{ old_string: "x", new_string: "" }]);
  } catch {
    if (call === 20000 || call === 99999) {
      gc();
      sizes.push(process.memoryUsage.rss());
    }
  }
}
console.log((sizes[1] - sizes[0]) >> 20);
"""


# Left to itself, V8 sizes its young generation by the rate of garbage, within tens of megabytes.
STEADY_HEAP = "--expose-gc --max-semi-space-size=1"


@pytest.mark.parametrize(
    ("start", "code", "slack"), [(python, PYTHON_LOOP, 2), (node, NODE_LOOP, 4)], ids=["python", "node"]
)
def test_memory_stays_flat_over_100_000_calls(start, code, slack, monkeypatch):
    monkeypatch.setenv("NODE_OPTIONS", STEADY_HEAP)
    growth = int(output(start(code)))
    print(f"grew by {growth} MiB")
    assert growth < slack
