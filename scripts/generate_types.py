"""Writes Python's and TypeScript's request and result types from the Rust ones.

With --check it writes nothing, and fails if a file would change.
"""

import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

from guarded_edits import _native

Schema: TypeAlias = dict[str, Any]

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "python" / "guarded_edits"
NOTICE = "Generated from the Rust types by `make generate`. Do not edit."

CORE = json.loads(_native.types())
REQUESTS: dict[str, Schema] = CORE["requests"]
RESULTS: dict[str, Schema] = CORE["results"]
# Each host wraps what these give in a list of its own edits.
OF_EDITS = ["guard_edits", "edits_from_lsp", "rebase_edits"]
METHODS = [method for method in CORE["methods"] if method["name"] not in OF_EDITS]
# Its schema has no description, which would cost a model tokens in every definition.
RESULTS["TextEdit"]["description"] = (
    "Replaces `start..end` of the original text, if that span is exactly `expected`."
)
EDITS = ["TextEdit", "RangeEdit", "StringEdit", "LineEdit", "SymbolEdit"]
# Serde flattens these into their owners, and the hosts keep them as base types.
BASES = {
    "AppWindow": "TextWindow",
    "AppMatches": "FindResult",
    "FileWindow": "TextWindow",
    "FileMatch": "TextMatch",
}


def referred(schema: Schema) -> str:
    return str(schema.get("$ref", "")).rpartition("/")[2]


def records(roots: Iterable[Schema]) -> list[str]:
    """The result types with fields that `roots` reach, each after those that it uses."""
    found: dict[str, None] = {}

    def visit(names: Iterable[str]) -> None:
        for name in names:
            base = [BASES[name]] if name in BASES else []
            visit([*base, *re.findall(r"#/\$defs/(\w+)", json.dumps(RESULTS[name]))])
            if "properties" in RESULTS[name]:
                found[name] = None

    visit(filter(None, map(referred, roots)))
    return list(found)


RECORDS = records(
    [
        {"$ref": "AppliedEdit"},
        {"$ref": "Problem"},
        {"$ref": "Proposal"},
        {"$ref": "AppOutline"},
        {"$ref": "PatchOperation"},
        # Each host gives an import's result as a list of names.
        *(method["result"] for method in METHODS if method["name"] != "import_apps"),
    ]
)


def own_fields(name: str) -> dict[str, Schema]:
    inherited = RESULTS[BASES[name]]["properties"] if name in BASES else {}
    return {field: schema for field, schema in RESULTS[name]["properties"].items() if field not in inherited}


def choices(schema: Schema) -> list[str]:
    names = schema.get("enum") or [variant["const"] for variant in schema.get("oneOf", [])]
    return [json.dumps(name) for name in names if name is not None]


def alternatives(schema: Schema) -> list[Schema]:
    kinds = schema.get("type")
    return (
        [{**schema, "type": kind} for kind in kinds] if isinstance(kinds, list) else schema.get("anyOf", [])
    )


def prose(schema: Schema) -> str:
    return " ".join(re.sub(r"\[(`\w+`)\](\(.*?\))?", r"\1", schema.get("description", "")).split())


# Python


def python_type(schema: Schema) -> str:
    # A reason or a cause is a plain string, since a later release may add one.
    named = {
        "Manifest": "dict[str, Any]",
        "Fields": "dict[str, Any]",
        "Sent": "Any",
        "Reason": "str",
        "Cause": "str",
    }
    if parts := [python_type(part) for part in alternatives(schema)]:
        return "Any" if "Any" in parts else " | ".join(parts)
    if name := referred(schema):
        return named.get(name) or (name if name in RECORDS else python_type(RESULTS[name]))
    if choices(schema):
        return f"Literal[{', '.join(choices(schema))}]"
    if schema["type"] == "array":
        return f"Rows[{python_type(schema['items'])}]"
    plain = {
        "string": "str",
        "integer": "int",
        "number": "float",
        "boolean": "bool",
        "null": "None",
        "object": "dict[str, Any]",
    }
    return plain[schema["type"]]


def python_class(name: str, mixins: Iterable[str] = ()) -> Iterator[str]:
    fields = own_fields(name)
    lists = {
        field: referred(schema["items"]) or None for field, schema in fields.items() if "items" in schema
    }
    base = BASES.get(name, f"methods.{name}" if name in mixins else "Record")
    rows = [row for row in lists.values() if row]
    if (
        (len(lists) == 1 or name in ("FileList", "FileMatches"))
        and rows
        and name not in [*mixins, "Problem", "PatchOperation", "FileDiff"]
    ):
        base = f"Page[{rows[0]}]"
    yield from ["@dataclass(frozen=True, eq=False, repr=False)", f"class {name}({base}):"]
    yield from [f'    """{prose(RESULTS[name])}', "", "    Attributes:"]
    for field, schema in fields.items():
        yield textwrap.fill(
            f"{field}: {prose(schema)}", 100, initial_indent=" " * 8, subsequent_indent=" " * 12
        )
    yield from ['    """', ""]
    for field, schema in fields.items():
        default = (
            ""
            if field in RESULTS[name]["required"]
            else " = False"
            if schema.get("type") == "boolean"
            else " = NO_ROWS"
            if field in lists
            else " = None"
        )
        yield f"    {field}: {python_type(schema)}{default}"
    if optional := tuple(field for field in fields if field not in RESULTS[name]["required"]):
        yield f"\n    _optional = {optional}"
    if name == "ItemReceipt":
        yield '\n    _parts = (("item", Item),)'
    if lists:
        yield f"\n    _lists = ({''.join(f'({field!r}, {kind}), ' for field, kind in lists.items())})"


def python_edits() -> Iterator[str]:
    yield f'"""The edit forms and the choices. {NOTICE}"""'
    yield from ["from dataclasses import dataclass", "from typing import Literal, TypeAlias", ""]
    yield "from .._record import Record\n"
    yield from (
        f"{name}: TypeAlias = {python_type(REQUESTS[name])}"
        for name in ["Unit", "Slot", "OnConflict", "LineEndings", "PatchFormat"]
    )
    for name in EDITS:
        yield from python_class(name)


def python_results() -> Iterator[str]:
    mixins = re.findall(r"(?m)^class (\w+)", (PACKAGE / "_types" / "methods.py").read_text("utf-8"))
    yield f'"""What the functions, the store and the workspace return. {NOTICE}"""'
    yield from ["from dataclasses import dataclass", "from typing import Any, Literal", ""]
    yield from ["from .._record import NO_ROWS, Page, Record, Rows", "from . import methods"]
    for name in RECORDS:
        yield from python_class(name, mixins)


def python_package() -> Iterator[str]:
    """The package's own file, with every result among its exports."""
    source = (PACKAGE / "__init__.py").read_text("utf-8")
    imported = "".join(f"{name}, " for name in sorted(RECORDS, key=str.lower))
    source = re.sub(r"(?<=from \._types\.results import \()[^)]*", imported, source)
    listed = re.findall(r'"(\w+)"', source.partition("__all__ = [")[2].partition("]")[0])
    yield re.sub(
        r"(?<=__all__ = \[)[^\]]*", "".join(f'"{name}", ' for name in sorted({*listed, *RECORDS})), source
    )


# TypeScript

OPTIONS = [
    "UnitOptions",
    "EditOptions",
    "GuardOptions",
    "DiffOptions",
    "WindowOptions",
    "FindOptions",
    "SpliceOptions",
    "LspOptions",
    "PatchOptions",
]
# What `guardEdits` and `editsFromLsp` take.
UNGUARDED = ["TextSplice", "LspPosition", "LspRange", "LspTextEdit"]
CHOICES = ["Unit", "OnConflict", "LineEndings", "PatchFormat", "Reason", "Cause"]
# Requests that the package takes as separate arguments, or that have no field.
UNNAMED = {"Find", "Convert", "Nothing", *OPTIONS}
# Where the package says more than a schema can.
RETYPED = {
    ("Receipt", "ok"): "true",
    ("ItemReceipt", "ok"): "true",
    ("ItemReceipt", "item"): "Item",
    ("BatchReceipt", "ok"): "true",
    ("ChangeReceipt", "ok"): "true",
    ("ApplyLspRequest", "edit"): "object",
    ("ApplyLspRequest", "expected_sha256"): "Readonly<Record<string, string>> | null",
    ("Receipt", "diff"): "string",
    ("ToolReply", "data"): "ToolAnswer",
    ("HistoryEntry", "undoes"): "number",
    ("PruneHistoryRequest", "older_than"): "Date | number | string | null",
    ("StringEdit", "replace_all"): "boolean | null",
    ("SaveAppRequest", "manifest"): "Manifest | string | null",
    # The manifest has an overload of its own.
    ("GetAppRequest", "slot"): '"ui" | "skill" | null',
}
REPLACE_WITH = "/** The edit that replaces this text. */\nreplaceWith(text: string): RangeEdit;"
MANIFEST_JSON = (
    "/** The manifest's exact text, present where `manifest` has lost a big number or the order of keys. */\n"
    "manifest_json?: string;"
)
ADDED = {
    "TextWindow": REPLACE_WITH,
    "TextMatch": REPLACE_WITH,
    "AppManifest": MANIFEST_JSON,
    "App": MANIFEST_JSON,
}
PREAMBLE = """
/** An edit that `editText` and `editApp` take. */
export type Edit = RangeEdit | StringEdit;
/** Marks an edit that a refusal gave, which both edit functions take as it is. */
export interface FromRefusal { readonly __fromRefusal?: never }
/** An edit in the form that was sent. */
export type Suggestion = (TextEdit | Edit | LineEdit) & FromRefusal;
type Step<Op, Request> = { op: Op } & Omit<Request, "command_id" | "actor" | "dry_run">;
/** One step of a workspace's `apply`. */
export type Operation = Step<"edit", EditFileRequest> | Step<"write", WriteFileRequest> | Step<"move", MoveFileRequest>
  | Step<"move_lines", MoveLinesRequest> | Step<"delete", DeleteFileRequest> | Step<"add_cell", AddCellRequest>
  | Step<"remove_cell", RemoveCellRequest>;
/** Any JSON object. */
export type Manifest = { [key: string]: unknown };
/** An item's content, which is any JSON object. */
export type Fields = { [key: string]: unknown };
/** A refusal as plain data. */
export interface Refusal {
  ok: false;
  reason: Reason;
  /** The whole explanation. */
  note: string;
  index: number | null;
  problems: Problem[];
  problem_count: number;
  current_version?: number;
  /** On a conflict, the current version again. */
  expected_version?: number;
  diff?: string;
  command_id?: string;
  /** For a patch, all of it with the suggestions in place. Each problem's `suggestion` is then a hunk, as text. */
  patch?: string;
  /** What the `accept_suggestion` tool takes. */
  suggestion_id?: string;
  /** On a conflict over an item, that item as it is now. */
  item?: Item;
  /** Which command of a batch of writes to items was refused. */
  failed_index?: number;
}
/** A tool's answer: its result's fields, or a refusal. */
export type ToolAnswer = { ok: true; [field: string]: unknown } | Refusal;
"""


def typescript_type(schema: Schema, *, is_request: bool = False) -> str:
    named = {"Sent": "E", "Candidate": "Candidate<E>", "EditFields": "Edit", "ItemCommand": "ItemCommand"}
    named |= {
        "AnyEditFields": "TextEdit | Edit | LineEdit | SymbolEdit | FromRefusal",
        "OperationFields": "Operation",
    }
    if parts := [typescript_type(part, is_request=is_request) for part in alternatives(schema)]:
        return " | ".join(parts)
    if choices(schema):
        return " | ".join(choices(schema))
    if name := referred(schema):
        is_own = name in [*RECORDS, *CHOICES, *UNGUARDED, "Manifest", "Fields"]
        return named.get(name) or (name if is_own else typescript_type({**REQUESTS, **RESULTS}[name]))
    if schema["type"] == "array":
        return f"{'readonly ' * is_request}({typescript_type(schema['items'])})[]"
    return {"integer": "number"}.get(schema["type"], str(schema["type"]))


def comment(schema: Schema) -> str:
    return f"/** {prose(schema)} */\n" if prose(schema) else ""


def interface(name: str, schema: Schema, required: Iterable[str], *, is_request: bool) -> str:
    members = []
    for field, described in schema["properties"].items():
        kind = typescript_type(described, is_request=is_request).removesuffix(" | null" * is_request)
        kind = RETYPED.get((name, field), kind + " | null" * (is_request and field not in required))
        members.append(f"{comment(described)}{field}{'?' * (field not in required)}: {kind};\n")
    head = (
        name
        + "<E = Suggestion>" * (name in ("Problem", "Candidate"))
        + f" extends {BASES.get(name)}" * (name in BASES)
    )
    return f"{comment(schema)}export interface {head} {{\n{''.join(members)}{ADDED.get(name, '')}\n}}\n"


def tool_result(schema: Schema) -> str:
    name = referred(schema)
    if name.startswith("Bounded"):
        union = RESULTS[name].get("anyOf")
        inner = typescript_type({"anyOf": union} if union else {"$ref": name.removeprefix("Bounded")})
        return f"({inner}) & {{ truncated?: boolean; note?: string }}"
    if not name:
        return "{ [field: string]: unknown }"
    if name == "EditReceipt":
        return "Receipt & { truncated?: boolean }"
    fields = (f"{field}: {typescript_type(kind)}" for field, kind in RESULTS[name]["properties"].items())
    return name if name in RECORDS else f"{{ {'; '.join(fields)} }}"


def typescript() -> Iterator[str]:
    yield f"// {NOTICE}\n{PREAMBLE}"
    for name in CHOICES:
        schema = {**REQUESTS, **RESULTS}[name]
        yield f"{comment(schema)}export type {name} = {typescript_type(schema)};\n"
    yield "/** The reasons of each class of error. */\nexport interface ReasonsOf {"
    for kind in dict.fromkeys(CORE["classes"].values()):
        yield f"{kind}: {' | '.join(json.dumps(reason) for reason, own in CORE['classes'].items() if own == kind)};"
    yield "}\n"
    for name in [*OPTIONS, *UNGUARDED, "ItemCommand"]:
        yield interface(name, REQUESTS[name], REQUESTS[name].get("required", []), is_request=True)
    for name, method in {referred(method["request"]): method for method in METHODS}.items():
        if name not in UNNAMED:
            # A program may leave `command_id` out, but not what no call succeeds without.
            also = [field for field in method["also_required"] if field != "command_id"]
            required = [*REQUESTS[name].get("required", []), *also]
            yield interface(f"{name.removesuffix('With')}Request", REQUESTS[name], required, is_request=True)
    for name in [*EDITS, *RECORDS]:
        schema = {**RESULTS[name], "properties": own_fields(name)}
        yield interface(name, schema, schema["required"], is_request=False)
    yield "/** What each tool answers, besides `ok`. */\nexport interface ToolResults {"
    yield from (f"{name}: {tool_result(result)};" for name, result in CORE["tools"].items())
    yield "}"


def formatted(path: Path, lines: Iterable[str]) -> str:
    ruff = [sys.executable, "-m", "ruff", "format", f"--stdin-filename={path}"]
    command = ruff if path.suffix == ".py" else ["npx", "biome", "format", f"--stdin-file-path={path}"]
    return subprocess.check_output(command, input="\n".join(lines) + "\n", cwd=ROOT, encoding="utf-8")


def main() -> int:
    files = {
        PACKAGE / "_types" / "edits.py": python_edits(),
        PACKAGE / "_types" / "results.py": python_results(),
        PACKAGE / "__init__.py": python_package(),
        ROOT / "node" / "lib" / "generated.ts": typescript(),
    }
    status = 0
    for path, lines in files.items():
        text = formatted(path, lines)
        if "--check" not in sys.argv:
            path.write_text(text, "utf-8")
        elif text != path.read_text("utf-8"):
            print(f"{path.relative_to(ROOT)} is not what the Rust types give. Run `make generate`.")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
