"""Draws the README's picture, docs/refusal.svg, from real tool calls. With --check it only compares."""

import json
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import escape

from guarded_edits import Toolbox, Workspace

TARGET = Path(__file__).resolve().parents[1] / "docs" / "refusal.svg"
TITLE = "A model's edit misses, the refusal offers a correction, and the model accepts it"
WIDTH, MARGIN, PADDING, GAP = 860, 14, 9, 8
LABEL_WIDTH, LINE_HEIGHT, COLUMNS = 132, 19, 84
# The picture has a background of its own, so that it reads the same on a light page and a dark one.
BACKGROUND, CARD, BORDER, INK = "#14181f", "#1e242e", "#46505f", "#e4e9f0"
BLUE, AMBER, GREEN, RED, GREY = "#7cb8ff", "#f2c063", "#7fdc94", "#ff9a92", "#a3adbb"


@dataclass(frozen=True)
class Card:
    """One step of the exchange. Each of its lines is a text and its colour."""

    label: str
    colour: str
    lines: list[tuple[str, str]]


def prose(label: str, colour: str, text: str) -> Card:
    lines = [part for line in text.splitlines() for part in textwrap.wrap(line, COLUMNS)]
    return Card(label, colour, [(line, INK) for line in lines])


def call(name: str, arguments: dict[str, str]) -> Card:
    return prose("Model", BLUE, f"{name}\n{json.dumps(arguments, ensure_ascii=False)}")


def exchange() -> list[Card]:
    """Send an edit that has a straight quote where the file has a curly one, and accept the suggestion."""
    workspace = Workspace.in_memory({"shop.py": 'def sign():\n    return "We’re open"\n'})
    toolbox = Toolbox(workspace=workspace)
    edit = {"path": "shop.py", "old_string": "We're open", "new_string": "We're closed"}
    refusal = toolbox.reply("edit_file", edit)
    retry = {"id": refusal.data["suggestion_id"]}
    accepted = toolbox.reply("accept_suggestion", retry)
    if accepted.is_error:
        raise SystemExit(accepted.text)
    diff = accepted.data["diff"].splitlines()[3:]
    changed = [(line, {"+": GREEN, "-": RED}.get(line[0], GREY)) for line in diff]
    return [
        call("edit_file", edit),
        prose("Refused", AMBER, refusal.text),
        call("accept_suggestion", retry),
        Card("Applied", GREEN, [(accepted.text.splitlines()[0], INK), *changed]),
    ]


def draw(cards: list[Card]) -> str:
    shapes, top = [], MARGIN
    for card in cards:
        height = len(card.lines) * LINE_HEIGHT + 2 * PADDING
        baseline = top + PADDING + 14
        shapes += [
            f'<rect x="{MARGIN}" y="{top}" width="{WIDTH - 2 * MARGIN}" height="{height}" fill="{CARD}"/>',
            f'<rect x="{MARGIN}" y="{top}" width="4" height="{height}" fill="{card.colour}"/>',
            f'<text x="{MARGIN + 18}" y="{baseline}" fill="{card.colour}" font-weight="bold">{escape(card.label)}</text>',
        ]
        for row, (line, colour) in enumerate(card.lines):
            place = f'x="{LABEL_WIDTH}" y="{baseline + row * LINE_HEIGHT}"'
            shapes.append(f'<text {place} fill="{colour}" xml:space="preserve">{escape(line)}</text>')
        top += height + GAP
    height = top - GAP + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"',
            '  role="img" font-family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="13.5">',
            f"<title>{escape(TITLE)}</title>",
            f'<rect width="{WIDTH}" height="{height}" rx="8" fill="{BACKGROUND}" stroke="{BORDER}"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def main() -> None:
    picture = draw(exchange()).encode()
    if "--check" not in sys.argv:
        TARGET.write_bytes(picture)
    elif TARGET.read_bytes() != picture:
        raise SystemExit("docs/refusal.svg is out of date. Run `python scripts/picture.py`.")


if __name__ == "__main__":
    main()
