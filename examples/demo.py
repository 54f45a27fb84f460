"""Edits a copy of page.html from Python: a diff, a refusal, and the one retry that fixes it."""

import tempfile
from pathlib import Path

from guarded_edits import MatchError, TextEdit, apply_guarded_text_edits, edit_text, find_text

text = Path(__file__).with_name("page.html").read_bytes().decode()

print("Python: a guarded edit\n")
price = find_text(text, "$4").matches[0]
result = apply_guarded_text_edits(text, [TextEdit(price.offset, price.end, expected="$4", replacement="$6")])
print(result.diff(path="page.html", context=1))

print("Python: a near miss, with a straight quote for a curly one\n")
try:
    edit_text(result.text, [{"old_string": "We're open from 9", "new_string": "We're open from 8"}])
except MatchError as refusal:
    print(refusal, "\n\nPython: the suggestion, sent back\n")
    result = edit_text(result.text, [refusal.problems[0].suggestion])
    print(result.diff(path="page.html", context=1))

with tempfile.NamedTemporaryFile(prefix="page-", suffix=".html", delete=False) as copy:
    copy.write(result.text.encode())
print(f"Wrote {copy.name}\n")
