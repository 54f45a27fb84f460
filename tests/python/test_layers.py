"""The source keeps to the layers of docs/architecture.md, and no files import each other."""

import ast
import graphlib
import re

import pytest
from support import ROOT

CORE = ROOT / "core" / "src"


def layers():
    """Each module's height, from the architecture page's table, whose first row is the top."""
    table = (ROOT / "docs" / "architecture.md").read_text().partition("## Layers")[2].partition("##")[0]
    rows = re.findall(r"(?m)^\| (`.*?) \|", table)
    return {name: -row for row, cell in enumerate(rows) for name in re.findall(r"`(\w+)`", cell)}


def expand(tree):
    """The paths of a `use` tree, which rustfmt has left with one level of braces."""
    prefix, _, names = re.sub(r"\s+as \w+|\s", "", tree).rstrip("}").partition("{")
    return [
        tuple(f"{prefix}{name}".removesuffix("::self").split("::")) for name in names.rstrip(",").split(",")
    ]


def rust_imports(folder):
    """For each module, those that define what it names. A re-export only passes a name on."""
    sources = {}
    for path in folder.rglob("*.rs"):
        module = tuple(
            part for part in path.relative_to(folder).with_suffix("").parts if part not in ("mod", "lib")
        )
        sources[module] = re.sub(r"//.*|(?s:#\[cfg\(test\)\]\nmod tests \{.*)", "", path.read_text())

    def absolute(module, path):
        match path:
            case ("crate", *rest):
                return tuple(rest)
            case ("super", *rest):
                return absolute(module[:-1], rest if rest[0] == "super" else ["self", *rest])
            case ("self", *rest):
                return (*module, *rest)
        return (*module, *path) if (*module, path[0]) in sources else None

    def definer(path):
        module = next(path[:length] for length in range(len(path), -1, -1) if path[:length] in sources)
        for tree in (
            re.findall(r"(?m)^pub(?:\(.*?\))? use ([^;]+);", sources[module]) if path != module else []
        ):
            for source in filter(None, (absolute(module, other) for other in expand(tree))):
                name = path[len(module)]
                if source[-1] == name or (
                    source[-1] == "*" and re.search(rf"(struct|enum) {name}\b", sources[source[:-1]])
                ):
                    return definer((*source[:-1], name))
        return module

    imports = {}
    for module, source in sources.items():
        trees = re.findall(r"(?m)^\s*use ([^;]+);", source)
        inline = re.findall(r"\b\w+(?:::\w+)+", re.sub(r"\buse [^;]+;|pub\(in .*?\)", "", source))
        paths = [absolute(module, path) for tree in trees + inline for path in expand(tree)]
        imports[module] = {definer(path) for path in paths if path} - {module}
    return imports


def python_imports(folder):
    """Those inside functions and for type checkers count too."""
    imports = {}
    for path in folder.rglob("*.py"):
        nodes = [node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.ImportFrom)]
        imports[path.with_suffix("")] = used = set()
        for node in (node for node in nodes if node.level):
            source = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            used.update([source / name.name for name in node.names] if source.is_dir() else [source])
    return imports


def typescript_imports(folder):
    return {
        path.with_suffix(""): {
            (path.parent / name).resolve()
            for name in re.findall(r'from "(\.[\w./-]+)\.js"', path.read_text())
        }
        for path in folder.rglob("*.ts")
    }


def test_each_layer_uses_only_those_below_it():
    heights, imports = layers(), rust_imports(CORE)
    assert {module[0] for module in imports if module} == set(heights) - {"python", "node", "wasm"}
    pairs = {(user, used[0]) for user, all_used in imports.items() for used in all_used if user and used}
    assert [
        (user, used) for user, used in pairs if used != user[0] and heights[used] >= heights[user[0]]
    ] == []


@pytest.mark.parametrize(
    ("read", "folder"),
    [
        (rust_imports, "core/src"),
        (rust_imports, "python/src"),
        (rust_imports, "node/src"),
        (rust_imports, "wasm/src"),
        (python_imports, "python/guarded_edits"),
        (typescript_imports, "node/lib"),
    ],
)
def test_no_files_import_each_other(read, folder):
    imports = read(ROOT / folder)
    assert sum(len(used & imports.keys()) for used in imports.values()) > len(imports) / 2
    graphlib.TopologicalSorter(imports).prepare()
