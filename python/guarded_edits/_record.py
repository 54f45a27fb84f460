"""What every result has in common."""

from collections.abc import Iterator, KeysView, Mapping
from typing import Any, ClassVar, Generic, TypeVar, overload

_BRIEF_CHARACTERS = 200
_BRIEF_ROWS = 10

Row = TypeVar("Row", covariant=True)
Made = TypeVar("Made", bound="Record")


class Record:
    """A frozen dataclass that also reads like the JSON object that it represents."""

    _optional: ClassVar[tuple[str, ...]] = ()
    # Each field that is a list, and the record that its rows are.
    _lists: ClassVar[tuple[tuple[str, Any], ...]] = ()
    # Each field that is a record itself.
    _parts: ClassVar[tuple[tuple[str, Any], ...]] = ()

    def __init_subclass__(cls) -> None:
        # Pickles and help() then name the public module.
        super().__init_subclass__()
        if cls.__module__.startswith("guarded_edits."):
            cls.__module__ = "guarded_edits"

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain data, ready for `json.dumps`."""
        return {name: plain(self[name]) for name in self.keys()}

    def keys(self) -> KeysView[str]:
        """Return the names of the fields, but as in JSON not of an optional one that is unset."""
        unset = [name for name in self._optional if any(vars(self).get(name) is no for no in (None, False))]
        return {name: None for name in vars(self) if name not in unset}.keys()

    def _cells(self) -> dict[str, Any]:
        """Its row in a notebook's table."""
        return {name: getattr(self, name) for name in (*vars(self), *self._optional)}

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    # Without this, Python would iterate by asking for items 0, 1, 2 and so on.
    __iter__: Any = None

    def __contains__(self, name: object) -> bool:
        return name in vars(self)

    def __eq__(self, other: object) -> bool:
        if type(other) is type(self):
            return vars(self) == vars(other)
        return self.to_dict() == other if isinstance(other, Mapping) else NotImplemented

    def __hash__(self) -> int:
        return hash(tuple(value for value in vars(self).values() if not isinstance(value, dict)))

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={brief(value)}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class Rows(tuple[Row, ...]):
    """An immutable list of records, which shows as a table in a notebook."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return tuple.__eq__(self, tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return tuple.__hash__(self)

    def __repr__(self) -> str:
        return repr(list(self))

    def _repr_html_(self) -> str:
        from ._display import notebook

        return notebook.table([_cells(row) for row in self[: notebook.MOST_ROWS]], len(self))


NO_ROWS: Rows[Any] = Rows()


class Page(Record, Generic[Row]):
    """A record that iterates over its first list."""

    def _rows(self) -> Rows[Row]:
        rows: Rows[Row] = self[self._lists[0][0]]
        return rows

    @overload
    def __getitem__(self, name: str) -> Any: ...
    @overload
    def __getitem__(self, name: int) -> Row: ...
    @overload
    def __getitem__(self, name: slice) -> tuple[Row, ...]: ...
    def __getitem__(self, name: str | int | slice) -> Any:
        """Return a field by its name, or rows by their places."""
        return vars(self)[name] if isinstance(name, str) else self._rows()[name]

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows())

    def __contains__(self, item: object) -> bool:
        """Whether it has that row, or a field of that name."""
        return item in vars(self) if isinstance(item, str) else item in self._rows()

    def _repr_html_(self) -> str:
        from ._display import notebook

        rows = self._rows()
        return notebook.table(
            [_cells(row) for row in rows[: notebook.MOST_ROWS]], vars(self).get("total", len(rows))
        )


def _cells(row: object) -> dict[str, Any]:
    return row._cells() if isinstance(row, Record) else {"value": row}


def load(kind: type[Made], fields: Mapping[str, Any]) -> Made:
    """Make a record from the core's fields, several times faster than a frozen `__init__`."""
    record = object.__new__(kind)
    vars(record).update(fields)
    for name, row in kind._lists:
        if name in fields:
            vars(record)[name] = Rows([load(row, item) for item in fields[name]] if row else fields[name])
    for name, part in kind._parts:
        if fields.get(name):
            vars(record)[name] = load(part, fields[name])
    return record


def plain(value: Any) -> Any:
    if isinstance(value, Record):
        return value.to_dict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, Rows | list) else value


def brief(value: object) -> str:
    """A repr that stays short, and says how much it leaves out."""
    if isinstance(value, str) and len(value) > _BRIEF_CHARACTERS:
        return f"{value[:_BRIEF_CHARACTERS]!r}... ({len(value) - _BRIEF_CHARACTERS:,} more)"
    if isinstance(value, Rows) and len(value) > _BRIEF_ROWS:
        return f"{list(value[:_BRIEF_ROWS])!r}... ({len(value) - _BRIEF_ROWS:,} more)"
    return repr(value)
