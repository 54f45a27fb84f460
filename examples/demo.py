"""From Python: a diff, a refusal and the retry that fixes it, and then a change of several files."""

import tempfile
from pathlib import Path

from guarded_edits import MatchError, TextEdit, Workspace, apply_guarded_text_edits, edit_text, find_text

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

print("Python: three files in one change, and its undo\n")
root = Path(tempfile.mkdtemp(prefix="shop-"))
(root / "page.html").write_bytes(result.text.encode())
(root / "style.css").write_bytes(b"h1 { color: navy }\r\n")
with Workspace(root) as workspace:
    link = {"old_string": "</title>", "new_string": '</title><link rel="stylesheet" href="css/shop.css">'}
    receipt = workspace.apply(
        [
            {"op": "edit", "path": "page.html", "edits": [link]},
            {"op": "move", "path": "style.css", "to": "css/shop.css"},
            {"op": "write", "path": "robots.txt", "text": "User-agent: *\n"},
        ]
    )
    print(receipt.diff)
    print("After the change:", *(file.path for file in workspace.list_files()))
    workspace.undo()
    print("After the undo:  ", *(file.path for file in workspace.list_files()))
print(f"The files are in {root}\n")
