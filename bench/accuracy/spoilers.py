"""Ways to spoil a true edit, one for each cause. Each returns a `Trial`, or None if it does not apply."""

import html
import json
import re
import unicodedata
from dataclasses import dataclass, replace

WORD = re.compile(r"(?<![\w\\&#])[^\W_]{3,}(?![\w;])")


@dataclass(frozen=True)
class Edit:
    """A text in five parts, of which the edit sends the middle three and replaces the middle one."""

    before: str
    prefix: str
    removed: str
    suffix: str
    after: str
    added: str

    old = property(lambda self: self.prefix + self.removed + self.suffix)
    new = property(lambda self: self.prefix + self.added + self.suffix)
    text = property(lambda self: self.before + self.old + self.after)
    result = property(lambda self: self.before + self.new + self.after)

    def respelled(self, change, added_too=False):
        """The same edit in a text that is spelled another way."""
        parts = map(change, (self.before, self.prefix, self.removed, self.suffix, self.after))
        return Edit(*parts, change(self.added) if added_too else self.added)

    def by_line(self, change):
        """The same, for a change that needs whole lines."""
        old, new = change(self.old), change(self.new)
        return Edit(change(self.before), "", old, "", change(self.after), new)


@dataclass(frozen=True)
class Trial:
    """The true edit, and the old and new text as they are sent."""

    true: Edit
    old: str
    new: str

    def sent_as(self, change):
        return replace(self, old=change(self.old), new=change(self.new))


def crlf(text):
    return text.replace("\n", "\r\n")


def line_endings(trial, rng):
    if rng.random() < 0.2:
        return trial.sent_as(crlf)
    return replace(trial, true=trial.true.respelled(crlf, added_too=True))


def _reindent(text, level):
    return re.sub(r"(?m)^(?: {4})+", lambda indent: level * (len(indent[0]) // 4), text)


def whitespace(trial, rng):
    way = rng.randrange(5)
    if way == 0:
        return replace(trial, true=trial.true.by_line(lambda text: _reindent(text, "\t")))
    if way in (1, 2):
        is_regular = all(
            len(indent) % 4 == 0 for indent in re.findall(r"(?m)^ +", trial.old + "\n" + trial.new)
        )
        return trial.sent_as(lambda text: _reindent(text, "\t" if way == 1 else "  ")) if is_regular else None
    if way == 3:
        margin = min(map(len, re.findall(r"(?m)^ *(?=\S)", trial.old + "\n" + trial.new)), default=0)
        return trial.sent_as(lambda text: re.sub(rf"(?m)^ {{{margin}}}", "", text))
    prefix = re.sub(r"(?<=\S)\n", "  \n", trial.true.prefix)
    return replace(trial, true=replace(trial.true, prefix=prefix))


def lookalike(trial, rng):
    plain, fancy = rng.choice([("'", "’"), ('"', "”"), ("-", "–"), (", ", ",\u00a0"), (".", ".\u200b")])
    return replace(trial, true=trial.true.respelled(lambda text: text.replace(plain, fancy)))


def unicode_form(trial, rng):
    return replace(trial, true=trial.true.respelled(lambda text: unicodedata.normalize("NFD", text)))


def escapes(trial, rng):
    way = rng.randrange(3)
    if way == 0:
        ascii_only = rng.random() < 0.5
        return trial.sent_as(lambda text: json.dumps(text, ensure_ascii=ascii_only)[1:-1])
    if way == 1:
        return trial.sent_as(html.escape)
    return replace(trial, true=trial.true.respelled(lambda text: text.replace('"', "&quot;")))


def line_numbers(trial, rng):
    form = rng.choice(["{}: ", "{:6}\t", "{:>4}→", "{} | ", "{}:"])
    first = trial.true.before.count("\n") + 1
    lines = lambda text: enumerate(re.findall(r"[^\n]*\n|[^\n]+", text), first)  # noqa: E731
    return trial.sent_as(lambda text: "".join(form.format(number) + line for number, line in lines(text)))


def similar(trial, rng):
    """Misremembers a word, forgets a line or recalls one that is gone, away from the change."""
    true = trial.true
    side = rng.choice(["prefix", "suffix"])
    part = getattr(true, side)
    lines = part.split("\n")
    way = rng.randrange(4)
    if way < 2:
        words = list(WORD.finditer(part))
        if not words:
            return None
        word = rng.choice(words)
        part = (
            part[: word.start()]
            + rng.choice(["value", "item2", word[0][:-1], word[0] + "s"])
            + part[word.end() :]
        )
    elif len(lines) < 4:
        return None
    else:
        at = rng.randrange(1, len(lines) - 2) + (side == "suffix")
        lines[at : at + 1] = [] if way == 2 else [lines[at], "    stale = True"]
        part = "\n".join(lines)
    sent = replace(true, **{side: part})
    return Trial(true, sent.old, sent.new)


def combined(trial, rng):
    inner = rng.choice([lookalike, similar, line_numbers])(trial, rng)
    changed = inner and (inner.old != inner.true.old)
    return replace(inner, true=inner.true.respelled(crlf, added_too=True)) if changed else None
