"""The pieces that notebook views are made of. Those that take text escape it.

Styles are inline and colours translucent over the page's own, so they suit any theme.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from html import escape

from .._host import call

LINE_CHARACTERS = 400
REMOVED = "248,81,73"
ADDED = "46,160,67"
NEUTRAL = "128,128,128"

_CODE = "font-family:var(--jp-code-font-family,monospace);font-size:13px;white-space:pre-wrap;overflow-wrap:anywhere"
_SYMBOLS = {"\r": "␍", "\t": "→", "\n": "↵"}
_UNUSUAL = re.compile(r"[^ -~]")


def visible(text: str, *, is_changed: bool = False) -> str:
    """Escaped text with each invisible character shown; in a changed span, accents and bare spaces too."""

    def show(match: re.Match[str]) -> str:
        character = match[0]
        is_accent = "\u0300" <= character <= "\u036f"
        if unicodedata.category(character)[0] not in "CZ" and not (is_changed and is_accent):
            return character
        return faint(_SYMBOLS.get(character, f"‹U+{ord(character):04X}›")) + "\n" * (character == "\n")

    return _UNUSUAL.sub(show, text.replace(" ", "·") if is_changed and text.isspace() else escape(text))


def faint(markup: str) -> str:
    return f'<span style="opacity:.65">{markup}</span>'


def left_out(count: int, noun: str) -> str:
    return faint(f"… {count:,} more {noun}") if count > 0 else ""


def clipped(text: str, limit: int = LINE_CHARACTERS) -> str:
    return visible(text[:limit]) + left_out(len(text) - limit, "characters")


def marked(old: str, new: str, limit: int = LINE_CHARACTERS) -> tuple[str, str]:
    """Both texts with the words in which they differ marked, from just before the first of those."""
    spans = call("differences", old, new)
    start = max(0, spans[0][0][0] - limit // 4) if spans[0] and max(len(old), len(new)) > limit else 0
    return _mark(old, spans[0], REMOVED, start, limit), _mark(new, spans[1], ADDED, start, limit)


def _mark(text: str, spans: Iterable[tuple[int, int]], colour: str, at: int, limit: int) -> str:
    stop = min(len(text), at + limit)
    parts = [faint(f"{at:,} characters … ") if at else ""]
    for start, end in spans:
        while at < start < end and text[start - 1 : start + 1].isalnum() and text[start].isascii():
            start -= 1
        while start < end < stop and text[end - 1 : end + 1].isalnum() and text[end].isascii():
            end += 1
        start, end = max(start, at), min(end, stop)
        if start < end:
            changed = visible(text[start:end], is_changed=True)
            style = f"background:rgba({colour},.4);color:inherit;border-radius:2px;padding:0"
            parts += [visible(text[at:start]), f'<mark style="{style}">{changed}</mark>']
            at = end
    return "".join([*parts, visible(text[at:stop]), left_out(len(text) - stop, "characters")])


def row(gutter: Sequence[object], markup: str, colour: str | None = None, width: int = 5) -> str:
    """A line of code after its labels, such as line numbers."""
    background = f";background:rgba({colour},.14)" if colour else ""
    label = f"flex:none;min-width:{width}ch;padding-right:1ch;text-align:right;opacity:.65;user-select:none"
    labels = "".join(f'<span style="{label}">{escape(str(item))}</span>' for item in gutter)
    return f'<div style="display:flex;{_CODE}{background}">{labels}<span style="min-width:0">{markup or " "}</span></div>'


def note(markup: str) -> str:
    return (
        f'<div style="padding:4px 8px;white-space:pre-wrap;overflow-wrap:anywhere">{markup}</div>'
        if markup
        else ""
    )


def panel(title: str, body: str, colour: str = NEUTRAL) -> str:
    frame = (
        f"border:1px solid rgba({colour},.5);border-radius:4px;margin:4px 0;overflow:hidden;line-height:1.5"
    )
    heading = f'<div style="padding:4px 8px;background:rgba({colour},.14)">{title}</div>'
    # Without these classes, MathJax would typeset whatever is between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{frame}">{heading}{body}</div>'


def grid(names: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, int):
            return f'<td style="text-align:right">{value}</td>'
        return f'<td style="text-align:left;{_CODE}">{"" if value is None else clipped(str(value), 160)}</td>'

    head = "".join(f'<th style="text-align:left">{escape(name)}</th>' for name in names)
    body = "".join(f"<tr>{''.join(map(cell, values))}</tr>" for values in rows)
    return f'<table style="margin:0"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
