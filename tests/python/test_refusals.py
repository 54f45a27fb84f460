"""No suggestion is wrong, and a refusal without one shows where to look."""

import itertools
import json
import re

import guarded_edits
import pytest
from guarded_edits import GuardedEditsError, Toolbox, apply_guarded_text_edits, edit_text
from support import ROOT, refusal, swap

CASES = [
    case
    for path in sorted((ROOT / "tests" / "cases" / "refusals").glob("*.json"))
    for case in json.loads(path.read_bytes())
]
CODE = "".join(f"def step_{n}(order):\n    return order.total * {n}\n\n" for n in range(1, 6))
OLD, NEW = "    return order.total * 3\n", "    return round(price_of(order), 2)\n"


def numbered(text):
    return {int(number): line for number, line in re.findall(r"(?m)^(\d+)\t(.*)$", text)}


def miss(call, *arguments, **options):
    return refusal("no_match", call, *arguments, **options).problems[0]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_suggestion_is_right_or_absent(case):
    call = getattr(guarded_edits, case["call"])
    with pytest.raises(GuardedEditsError) as caught:
        call(case["text"], case["edits"])
    problem = caught.value.problems[0]
    assert problem.cause != "already_applied"
    if problem.suggestion or case.get("must"):
        assert call(case["text"], [problem.suggestion]).text in case["right"]


def test_a_like_place_is_offered_under_matches():
    cases = [case for case in CASES if "not the" in case["name"] and "moved" in case["name"]]
    assert len(cases) == 3
    for case in cases:
        call = getattr(guarded_edits, case["call"])
        with pytest.raises(GuardedEditsError) as caught:
            call(case["text"], case["edits"])
        [place] = caught.value.problems[0].matches
        assert call(case["text"], [place.edit]).text == case["text"].replace("in stock", "2 left")


@pytest.mark.parametrize(
    ("old", "new", "rest"),
    [
        ("#[test]\nstruct Item {\n}\n\n#[test]\n", "struct Item {\n}\n#[test]\n\n#[test]\n", ""),
        (
            "    make_table(rows)\n    end\n",
            "    <p>\n      make_table(rows)\n    </p>\n    finish\n",
            "go\n  make_table(rows)\n  end\n",
        ),
    ],
)
def test_a_resend_is_not_steered_to_what_only_whitespace_tells_apart(old, new, rest):
    assert miss(edit_text, "#[test]\n" + new + rest, swap(old, new)).suggestion is None


def test_the_nearest_place_is_whole_numbered_lines():
    text = "import os\n\nconst = compute(limit=25, name='tasks')  # keep\nshow(const)\n"
    error = refusal("no_match", edit_text, text, swap("compute(limit=20, name", "compute(limit=30, name"))
    assert (
        numbered(str(error)) == numbered(error.problems[0].message) == dict(enumerate(text.splitlines(), 1))
    )
    assert error.problems[0].found == text.splitlines()[2]


def test_a_line_of_minified_code_is_cut_around_the_place():
    text = "a();" * 5000 + "compute(limit=25,name=1);" + "b();" * 5000
    [line] = numbered(
        miss(edit_text, text, swap("compute(limit=20,name=1)", "compute(limit=30,name=1)")).message
    ).values()
    assert re.fullmatch(r"…[a();]+compute\(limit=25,name=1\);[b();]+…", line)
    assert len(line) < 500


def test_one_long_line_is_enough_to_show_the_place():
    invented = (
        "class Invented:\n    '''Nothing of this was ever there, not a word.'''\n"
        + OLD
        + "# nor was this, at all\n"
    )
    problem = miss(edit_text, CODE, swap(invented, "pass"))
    assert "Only part of it is there, at line 8" in problem.message
    assert numbered(problem.message)[8] + "\n" == OLD


def test_poor_places_are_not_said_to_fit():
    problem = miss(edit_text, CODE, swap("def stop_x(other):\n    yield [other.count]", "pass"))
    assert "several places" not in problem.message
    assert "too much differs" in problem.message


@pytest.mark.parametrize("old", ["nowhere at all", "order", "def  step_1"])
def test_the_same_old_and_new_text_is_named(old):
    with pytest.raises(GuardedEditsError, match="The old and the new text are the same") as caught:
        edit_text(CODE, swap(old, old))
    assert not caught.value.problems[0].suggestion
    assert not caught.value.problems[0].matches


def test_what_a_deletion_leaves_is_no_evidence():
    guarded = [{"start": 0, "end": 14, "expected": "keep, and drop", "replacement": "keep"}]
    for error in [
        refusal("guard_mismatch", apply_guarded_text_edits, "keep; other words", guarded),
        refusal(
            "no_match", edit_text, "first()\nlast()\n", swap("first()\nmiddle()\nlast()", "first()\nlast()")
        ),
    ]:
        assert error.problems[0].cause != "already_applied"
        assert "may or may not" in str(error)


@pytest.mark.parametrize(
    ("field", "nearest"),
    [
        ("remarks", None),
        ("comment", None),
        ("replaceAll", "replace_all"),
        ("replace_al", "replace_all"),
        ("all", "replace_all"),
    ],
)
def test_a_nearest_field_is_near(field, nearest):
    error = refusal("invalid_input", edit_text, "a", [{"old_string": "a", "new_string": "b", field: True}])
    assert re.findall(r"the nearest is `(\w+)`", str(error)) == ([nearest] if nearest else [])


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_workspace_names_the_change_that_replaced_the_old_text(holding, ending):
    workspace = holding({"a.py": CODE.replace("\n", ending), "b.py": "x"})
    workspace.edit_file("a.py", swap(OLD, NEW))
    workspace.edit_file("b.py", swap("x", "y"))
    workspace.edit_file("a.py", swap("def step_1", "import os\n\ndef step_1"))
    workspace.move_file("a.py", "c.py")
    patch = f"*** Begin Patch\n*** Update File: c.py\n@@\n-{OLD}+    return 0\n*** End Patch\n"
    for problem in [
        miss(workspace.edit_file, "c.py", swap(OLD, "    return 0\n")),
        miss(workspace.apply_patch, patch),
    ]:
        assert "until change 1 replaced it" in problem.message
        assert numbered(problem.message)[10] + "\n" == NEW
        assert not problem.suggestion
    reply = Toolbox(workspace=workspace).reply(
        "edit_file", {"path": "c.py", "edits": swap(OLD, "    return 0\n")}
    )
    assert "change 1" in reply.text
    assert numbered(reply.text)[10] + "\n" == NEW
    assert len(reply.text) <= len(OLD) + 400


def test_the_history_shows_that_a_deletion_was_made(holding):
    workspace = holding({"a.txt": CODE})
    workspace.edit_file("a.txt", swap(OLD, ""))
    problem = miss(workspace.edit_file, "a.txt", swap(OLD, ""))
    assert (problem.cause, "made by change 1" in problem.message) == ("already_applied", True)
    workspace.edit_file("a.txt", swap("def step_3(order):\n", "def step_3(order):\n    pass\n"))
    assert miss(workspace.edit_file, "a.txt", swap(OLD, "")).cause != "already_applied"


def test_a_save_from_outside_is_named(tmp_path):
    (tmp_path / "a.txt").write_text("one\n")
    with guarded_edits.Workspace(tmp_path) as workspace:
        workspace.edit_file("a.txt", swap("one\n", CODE))
        (tmp_path / "a.txt").write_text(CODE.replace(OLD, NEW))
        assert (
            "a save by another program replaced it"
            in miss(workspace.edit_file, "a.txt", swap(OLD, "")).message
        )


def test_an_earlier_edit_of_the_call_is_named():
    problem = miss(edit_text, CODE, swap(OLD, NEW) + swap(OLD, "    return 0\n"))
    assert "an earlier edit of this call replaced it" in problem.message
    assert numbered(problem.message)[8] + "\n" == NEW


def test_a_store_names_the_version_that_replaced_the_old_text(store):
    store.save_app("a", ui=CODE)
    store.edit_app("a", swap(OLD, NEW), expected_version=1)
    store.save_app("a", ui="<p>\n" + CODE.replace(OLD, NEW), expected_version=2)
    problem = miss(store.edit_app, "a", swap(OLD, "    return 0\n"), expected_version=3)
    assert "until version 2 replaced it" in problem.message
    assert numbered(problem.message)[9] + "\n" == NEW
    assert miss(store.edit_app, "a", swap(OLD, NEW), expected_version=3).cause == "already_applied"


# Remote files are not searched for a hint.
on_this_machine = pytest.mark.parametrize("holding", ["disk", "memory"], indirect=True)


@on_this_machine
def test_the_file_that_has_the_old_text_is_named(holding):
    files = {
        "src/a.py": CODE.replace("total", "totals"),
        "lib/b.py": CODE.replace("\n", "\r\n"),
        "secret.py": CODE,
    }
    workspace = holding(files, deny=["secret.py"])
    problem = miss(
        workspace.edit_file, "src/a.py", swap("def step_3(order):\n" + OLD, "def third(order):\n" + OLD)
    )
    assert 'It is in "lib/b.py", at line 7' in problem.message
    assert not problem.suggestion
    workspace.delete_file("lib/b.py")
    assert "secret" not in miss(workspace.edit_file, "src/a.py", swap(OLD, NEW)).message


def test_the_memory_tool_names_no_other_file(holding):
    toolbox = Toolbox(workspace=holding({"memories/a.md": "notes", "b.py": CODE}), tools=["memory"])
    reply = toolbox.reply(
        "memory", {"command": "str_replace", "path": "/memories/a.md", "old_str": OLD, "new_str": ""}
    )
    assert reply.is_error
    assert "b.py" not in reply.text


@on_this_machine
def test_the_search_of_other_files_is_bounded_and_starts_nearby(holding):
    workspace = holding(
        {"src/a.txt": "a", "src/b.txt": CODE, "src/huge.txt": NEW + "x" * (1 << 20), "a.txt": CODE}
    )
    assert '"src/b.txt"' in miss(workspace.edit_file, "src/a.txt", swap(OLD, "")).message
    assert "huge" not in miss(workspace.edit_file, "src/a.txt", swap(NEW, "")).message


def test_a_hunk_is_not_steered_to_the_end_of_another_line(holding):
    workspace = holding({"a.txt": "x = 1\nself.total = price * count\n"})
    patch = (
        "*** Begin Patch\n*** Update File: a.txt\n@@\n-total  = price * count\n+total = 0\n*** End Patch\n"
    )
    assert miss(workspace.apply_patch, patch).suggestion is None


def suggested_text(text, old, new):
    problem = refusal("no_match", edit_text, text, swap(old, new)).problems[0]
    return problem.suggestion and edit_text(text, [problem.suggestion]).text


@pytest.mark.parametrize("level", ["    ", "\t"])
@pytest.mark.parametrize(("opener", "closer"), [("with lock:", ""), ("if (ready) {", "}")])
def test_a_body_is_not_left_too_deep_however_unevenly_it_was_sent(level, opener, closer):
    def written(unit, *lines):
        return "".join(f"{unit * depth}{line}\n" for depth, line in lines if line)

    body, outer = ["first = load(job)", "store(first, job)"], [(0, "def run(job):"), (1, "prepare(job)")]
    text = written(level, *outer, (1, opener), *((2, line) for line in body), (1, closer), (1, "finish(job)"))
    wanted = written(level, *outer, *((1, line) for line in body), (1, "finish(job)"))
    outcomes = set()
    for own, *depths in itertools.product([0, 2, 4, 8], [0, 4, 6, 12], [0, 4, 8, 12]):
        old = written(" ", (own, opener), *zip(depths, body, strict=True), (own, closer))
        if old not in text:
            outcomes.add(suggested_text(text, old, written(" ", *((own, line) for line in body))))
    assert outcomes == {None, wanted}


@pytest.mark.parametrize(
    "block",
    [
        "export const {0}Route = makeRoute({{\n  method: 'GET',\n  timeout: 3000,\n  retries: 2,\n",
        "it('loads the {0}', () => {{\n  const page = open(3000);\n  expect(page.retries).toBe(2);\n",
        "- name: {0}\n  image: registry/worker:3000\n  restart: always\n  retries: 2\n",
        "[servers.{0}]\nmethod = 'round-robin'\ntimeout = 3000\nretries = 2\n",
        "connect({0}_pool, timeout=3000)\nwait_until_ready({0}_pool)\nset_retries_everywhere(2)\n",
    ],
)
def test_a_sibling_is_not_taken_for_the_block_that_a_name_means(block):
    old = block.format("beta")
    assert suggested_text(block.format("alpha"), old, old.replace("2", "5")) is None
    slip = block.format("alpha").replace("3000", "3500")
    assert suggested_text(block.format("alpha"), slip, slip.replace("2", "5")) == block.format(
        "alpha"
    ).replace("2", "5")


def test_each_place_that_fits_is_shown_and_else_one_with_its_words():
    block = "def {}(job):\n    rows = load(job, limit={})\n    return summarise(rows)\n" + "\n" * 9
    text = block.format("first", 1) + block.format("second", 2)
    old = "    rows = load(job, limit=3)\n    return summarise(rows)\n"
    told = str(refusal("no_match", edit_text, text, swap(old, old.replace("(rows)", "(rows, 1)"))))
    assert re.findall(r"(?m)^(\d+)\t    return", told) == ["3", "15"]
    told = str(refusal("no_match", edit_text, text, swap("if not quite_ready: second()", "pass")))
    assert "\n13\tdef second(job):" in told
