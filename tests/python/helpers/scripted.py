"""Models that read a file, miss, retry from what they were shown, and then send two edits at once.

A script yields each turn's calls, and is sent each one's text and whether it was an error (None if
the framework does not say).
"""

import itertools
import re

BEFORE, AFTER = "it’s one\r\ntwo\r\nthree\r\n", "it’s 1\r\n2\r\n3\r\n"
PARALLEL = [("two", "2"), ("three", "3")]


def own_tools():
    def edit(old, new):
        return "edit_file", {"path": "a.txt", "edits": [{"old_string": old, "new_string": new}]}

    [(seen, _)] = yield [("read_file", {"path": "a.txt"})]
    [(refusal, is_error)] = yield [edit("it's one", "it's 1")]
    assert ("2\ttwo" in seen, is_error is not False) == (True, True)
    yield [("accept_suggestion", {"id": re.search(r'id \\?"(\w+)', refusal)[1]})]
    yield list(itertools.starmap(edit, PARALLEL))


def text_editor(name="str_replace_based_edit_tool", path="a.txt"):
    def edit(old, new):
        return name, {"command": "str_replace", "path": path, "old_str": old, "new_str": new}

    [(seen, _)] = yield [(name, {"command": "view", "path": path})]
    [(refusal, is_error)] = yield [edit("it's one", "it's 1")]
    assert ("     2\ttwo" in seen, is_error) == (True, True)
    found = refusal.splitlines()[-1]
    yield [edit(found, found.replace("one", "1"))]
    yield list(itertools.starmap(edit, PARALLEL))


def memory():
    return text_editor("memory", "/memories/a.txt")


def apply_patch():
    def update(diff):
        return "apply_patch", {"type": "update_file", "path": "a.txt", "diff": diff}

    [(refusal, is_error)] = yield [update("@@\n-it's one\n+it's 1\n")]
    assert is_error
    [(reply, _)] = yield [update(refusal.partition("instead:\n")[2])]
    assert reply.startswith("Success. Updated the following files:\nM a.txt")
    yield [update(f"@@\n-{old}\n+{new}\n") for old, new in PARALLEL]


def deep_agent():
    def edit(old, new):
        return "edit_file", {"file_path": "/a.txt", "old_string": old, "new_string": new}

    [(_, is_error)] = yield [("write_file", {"file_path": "/a.txt", "content": "unread"})]
    assert is_error
    looks = [("ls", {"path": "/"}), ("glob", {"pattern": "**/*.txt"}), ("grep", {"pattern": "two"})]
    assert all("/a.txt" in text for text, _ in (yield looks))
    [(seen, _)] = yield [("read_file", {"file_path": "/a.txt"})]
    [(refusal, is_error)] = yield [edit("it's one", "it's 1")]
    assert ("two" in seen, is_error) == (True, True)
    found = refusal.splitlines()[-1]
    yield [edit(found, found.replace("one", "1"))]
    # The framework itself turns down a second write to one file in a turn.
    results = yield list(itertools.starmap(edit, PARALLEL))
    assert ["parallel" in text for text, _ in results] == [False, True]
    yield [edit(*PARALLEL[1])]


class Model:
    """Runs a script on a file under `root`, and checks that file afterwards."""

    def __init__(self, script, root):
        self.script, self.ids, self.asked = script(), itertools.count(), 0
        self.file = root / ("memories/a.txt" if script is memory else "a.txt")

    def __enter__(self):
        self.file.parent.mkdir(exist_ok=True)
        self.file.write_bytes(BEFORE.encode())
        return self

    def turn(self, results):
        """The next calls, each with a name, arguments and an id, given the results so far."""
        try:
            calls = self.script.send(results[-self.asked :] if self.asked else None)
        except StopIteration:
            return []
        self.asked = len(calls)
        return [(*call, f"call_{next(self.ids)}") for call in calls]

    def __exit__(self, kind, *_):
        assert kind or self.file.read_bytes().decode() == AFTER
