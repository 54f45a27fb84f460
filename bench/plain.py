"""The baselines in Python: the best plain code that we can write, making the same checks."""

import sqlite3
from hashlib import sha256
from operator import itemgetter

BY_START = itemgetter("start")


def pieces(text, edits):
    """Untouched runs and replacements by turns, once every edit is checked."""
    parts, at, previous, size = [], 0, -1, len(text)
    for edit in sorted(edits, key=BY_START):
        start, end, expected, new = edit["start"], edit["end"], edit["expected"], edit["replacement"]
        if len(edit) != 4 or type(start) is not int or type(end) is not int or type(new) is not str:
            raise TypeError(edit)
        if start == previous or not at <= start <= end <= size or text[start:end] != expected:
            raise ValueError(edit)
        parts += text[at:start], new
        at, previous = end, start
    parts.append(text[at:])
    return parts


def text_only_unchecked(text, edits):
    return ("".join(pieces(text, edits)),)


def text_only(text, edits):
    result = "".join(pieces(text, edits))
    # The quickest check for lone surrogates; one in a replaced span would go unnoticed.
    if not result.isascii():
        result.encode("utf-32")
    return (result,)


def hashed(text, edits):
    result = "".join(pieces(text, edits))
    return result, sha256(text.encode()).hexdigest(), sha256(result.encode()).hexdigest()


def hashed_encoding_once(text, edits):
    parts = pieces(text, edits)
    run = parts[0].encode()
    old = sha256(run)
    new = old.copy()
    for edit, run in zip(sorted(edits, key=BY_START), parts[2::2], strict=True):
        run = run.encode()
        old.update(edit["expected"].encode())
        old.update(run)
        new.update(edit["replacement"].encode())
        new.update(run)
    return "".join(parts), old.hexdigest(), new.hexdigest()


class FullCopyStore:
    """Keeps an app's full text, and a copy of it for each version."""

    def __init__(self, path, sync, text):
        self.database = sqlite3.connect(path, isolation_level=None)
        self.database.executescript(f"""
            PRAGMA journal_mode = WAL; PRAGMA synchronous = {sync};
            CREATE TABLE apps (name TEXT PRIMARY KEY, version INTEGER, ui TEXT);
            CREATE TABLE history (name TEXT, version INTEGER, command_id TEXT, ui TEXT, UNIQUE (name, command_id));""")
        self.database.execute("INSERT INTO apps VALUES ('a', 1, ?)", [text])

    def edit(self, old, new, expected_version, command_id):
        run = self.database.execute
        run("BEGIN IMMEDIATE")
        assert not run(
            "SELECT version FROM history WHERE name = 'a' AND command_id = ?", [command_id]
        ).fetchone()
        version, text = run("SELECT version, ui FROM apps WHERE name = 'a'").fetchone()
        at = text.index(old)
        assert version == expected_version
        assert text.find(old, at + 1) < 0
        text = text[:at] + new + text[at + len(old) :]
        run("UPDATE apps SET version = ?, ui = ? WHERE name = 'a'", [version + 1, text])
        run("INSERT INTO history VALUES ('a', ?, ?, ?)", [version + 1, command_id, text])
        run("COMMIT")

    def text(self):
        return self.database.execute("SELECT ui FROM apps").fetchone()[0]
