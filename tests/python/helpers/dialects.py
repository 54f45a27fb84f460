"""Writes a change of one text in each patch format, with difflib and none of the library."""

import difflib


def lines(text):
    """Only LF ends a line of a patch."""
    *ended, last = text.split("\n")
    return [f"{line}\n" for line in ended] + [last] * bool(last)


def hunks(old, new, context):
    """Each hunk's first old line, and its lines with their signs."""
    a, b = lines(old), lines(new)
    for group in difflib.SequenceMatcher(None, a, b, autojunk=False).get_grouped_opcodes(context):
        signed = []
        for tag, a0, a1, b0, b1 in group:
            signed += [(" " if tag == "equal" else "-", line) for line in a[a0:a1]]
            signed += [("+", line) for line in b[b0:b1] if tag != "equal"]
        yield group[0][1], signed


def ended(line):
    return line if line.endswith("\n") else f"{line}\n"


def v4a(path, old, new, context=3):
    if old is None:
        return f"*** Add File: {path}\n" + "".join(f"+{line}" for line in lines(new))
    if new is None:
        return f"*** Delete File: {path}\n"
    parts = (
        "@@\n" + "".join(sign + ended(line) for sign, line in signed)
        for _, signed in hunks(old, new, context)
    )
    return f"*** Update File: {path}\n{''.join(parts)}"


def search_replace(path, old, new, context=3):
    def block(signed):
        search, replace = ("".join(ended(line) for sign, line in signed if sign != other) for other in "+-")
        return f"{path}\n```\n<<<<<<<<< SEARCH\n{search}=========\n{replace}>>>>>>>>> REPLACE\n```\n"

    return "\n".join(block(signed) for _, signed in hunks(old or "", new, context))


def unified(path, old, new, context=3):
    def hunk(start, signed):
        counts = [sum(sign != other for sign, _ in signed) for other in "+-"]
        body = (
            sign + line + "\n\\ No newline at end of file\n" * (not line.endswith("\n"))
            for sign, line in signed
        )
        return f"@@ -{start + bool(counts[0])},{counts[0]} +{start + 1},{counts[1]} @@\n{''.join(body)}"

    return f"--- a/{path}\n+++ b/{path}\n" + "".join(hunk(*parts) for parts in hunks(old, new, context))


def wrapped(*sections):
    return f"*** Begin Patch\n{''.join(sections)}*** End Patch\n"


def can_say(old, new):
    """Whether V4A and SEARCH/REPLACE can: they have no way to add or remove a final newline."""
    return new is None or (
        bool(new) and old != "" and old != new and (old or "\n").endswith("\n") == new.endswith("\n")
    )
