"""The native module from inside a bundle, and from Next.js, Bun and Deno."""

import json
import os
import re
import shutil
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[2] / "node_modules" / ".bin"
PROGRAM = """import { AppStore, Workspace } from "guarded-edits";
(async () => {
  const [store, workspace] = [await AppStore.open(":memory:"), await Workspace.open(process.argv[2])];
  await store.saveApp({ name: "a", ui: "🐙" });
  const check = { check: async () => null };
  const edits = [{ old_string: "old", new_string: (await store.loadApp({ name: "a" })).ui }];
  await (await Workspace.open(workspace.root, check)).editFile({ path: "a.txt", edits });
})();"""
ESBUILD = [TOOLS / "esbuild", "main.mjs", "--bundle", "--platform=node"]
BUNDLERS = {
    "out/main.cjs": [*ESBUILD, "--format=cjs", "--outfile=out/main.cjs"],
    "out/main.mjs": [*ESBUILD, "--format=esm", "--minify", "--outfile=out/main.mjs"],
    "out/main.js": [TOOLS / "vite", "build", "--ssr", "main.mjs", "--outDir", "out"],
    "out/main": ["bun", "build", "--compile", "main.mjs", "--outfile", "out/main"],
}


@pytest.fixture
def edit(project, tmp_path):
    """Runs a command on a new folder, and gives its complaint if it did not edit the file there."""
    (project / "main.mjs").write_text(PROGRAM)
    (project / "vite.config.js").write_text("export default { ssr: { noExternal: true } };")

    def run(*command):
        (tmp_path / "root").mkdir(exist_ok=True)
        (tmp_path / "root" / "a.txt").write_text("old")
        done = subprocess.run(
            [*command, tmp_path / "root"], cwd=tmp_path, capture_output=True, text=True, timeout=120
        )
        assert (tmp_path / "root" / "a.txt").read_text() == ("old" if done.returncode else "🐙")
        return done.stderr if done.returncode else None

    return run


@pytest.mark.parametrize("output", BUNDLERS, ids=["esbuild CJS", "esbuild ESM", "Vite", "Bun"])
def test_a_bundle_works_or_names_the_fix(project, tmp_path, edit, output):
    runner = ["node"] if "." in output else []
    subprocess.run(BUNDLERS[output], cwd=project, check=True)
    assert edit(*runner, project / output) is None

    shipped = shutil.move(project / output, tmp_path)
    (tmp_path / "package.json").write_text('{"type": "module"}')
    # As on another machine, where the project is not.
    away = project.rename(project.with_name("away"))
    try:
        [module] = (away / "node_modules/guarded-edits/node/native").iterdir()
        complaint = edit(*runner, shipped)
        assert ("--external:guarded-edits" in complaint, f"as guarded-edits.{module.name}" in complaint) == (
            True,
            True,
        )
        shutil.copy(module, tmp_path / f"guarded-edits.{module.name}")
        assert edit(*runner, shipped) is None
    finally:
        away.rename(project)


def test_a_bundle_refuses_the_module_of_another_version(project, edit):
    subprocess.run(BUNDLERS["out/main.cjs"], cwd=project, check=True)
    bundle, version = (
        project / "out/main.cjs",
        subprocess.check_output(["npm", "pkg", "get", "version"], cwd=TOOLS, text=True),
    )
    bundle.write_text(bundle.read_text().replace(f"version: {version.strip()}", 'version: "0.0.0"'))
    assert "not 0.0.0" in edit("node", bundle)


def test_a_bundle_finds_a_release_s_module_where_pnpm_puts_it(project, tmp_path, edit):
    subprocess.run(BUNDLERS["out/main.cjs"], cwd=project, check=True)
    [module] = (project / "node_modules/guarded-edits/node/native").iterdir()
    hidden = tmp_path / "node_modules/.pnpm/guarded-edits/node_modules"
    package, platform = hidden / "guarded-edits", hidden / "@guarded-edits" / module.stem
    package.mkdir(parents=True)
    platform.mkdir(parents=True)
    shutil.copy(project / "node_modules/guarded-edits/package.json", package)
    shutil.copy(module, platform / "index.node")
    (tmp_path / "node_modules/guarded-edits").symlink_to(package)
    assert edit("node", shutil.copy(project / "out/main.cjs", tmp_path)) is None


def test_the_package_may_be_left_out_of_a_bundle(project, edit):
    subprocess.run([*BUNDLERS["out/main.mjs"], "--external:guarded-edits"], cwd=project, check=True)
    assert edit("node", project / "out/main.mjs") is None


def test_bun_and_deno_run_it(project, edit):
    deno = ["deno", "run", "--no-prompt", "--node-modules-dir=manual", "--allow-read"]
    assert edit("bun", project / "main.mjs") is None
    assert edit(*deno, "--allow-ffi", project / "main.mjs") is None
    assert "--allow-ffi" in edit(*deno, project / "main.mjs")


@pytest.mark.parametrize("installed", ["from source", "from a release"])
def test_a_standalone_build_of_next_js_has_the_native_module(project, tmp_path, installed):
    app = tmp_path / "app"
    shutil.copytree(project / "node_modules/guarded-edits", app / "node_modules/guarded-edits")
    # Next.js follows no link out of a project.
    for package in (TOOLS.parents[1] / "build/runtimes/node_modules").iterdir():
        if not re.search("bun|deno|oven", package.name) and package.is_dir():
            shutil.copytree(package, app / "node_modules" / package.name, symlinks=True)
    if installed == "from a release":
        [module] = (native := app / "node_modules/guarded-edits/node/native").iterdir()
        (app / "node_modules/@guarded-edits").mkdir()
        native.rename(app / "node_modules/@guarded-edits" / module.stem)
    (app / "app").mkdir()
    (app / "package.json").write_text('{"private": true}')
    (app / "next.config.js").write_text(
        'module.exports = { output: "standalone", serverExternalPackages: ["guarded-edits"] };'
    )
    (app / "app/route.js").write_text("""import { AppStore } from "guarded-edits";
        export const dynamic = "force-dynamic";
        const open = () => AppStore.open(":memory:");
        export const GET = async () => Response.json(await (await open()).saveApp({ name: "a", ui: "x" }));""")
    settings = {**os.environ, "NEXT_TELEMETRY_DISABLED": "1", "HOSTNAME": "127.0.0.1"}
    subprocess.run(["node", "node_modules/next/dist/bin/next", "build"], cwd=app, env=settings, check=True)
    shipped = shutil.move(app / ".next/standalone", tmp_path)
    shutil.rmtree(app)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(
        ["node", "server.js"], cwd=shipped, env={**settings, "PORT": str(port)}, stdout=subprocess.PIPE
    ) as server:
        try:
            next(line for line in server.stdout if b"Ready" in line)
            with urllib.request.urlopen(f"http://127.0.0.1:{port}/", timeout=60) as response:
                assert json.load(response)["version"] == 1
        finally:
            server.terminate()


def test_a_browser_bundle_of_a_build_without_webassembly_fails_with_the_remedy(tmp_path):
    package, root = tmp_path / "node_modules/guarded-edits", TOOLS.parents[1]
    shutil.copytree(root / "node", package / "node", ignore=shutil.ignore_patterns("dist", "native"))
    shutil.copy(root / "package.json", package)
    (package / "node_modules").symlink_to(root / "node_modules")
    subprocess.run(["node", package / "node/scripts/build.mjs", "--no-native", "--no-wasm"], check=True)
    (tmp_path / "main.mjs").write_text('import { editText } from "guarded-edits"; console.log(editText);')
    (tmp_path / "index.html").write_text('<script type="module" src="main.mjs"></script>')
    for command in [[TOOLS / "esbuild", "main.mjs", "--bundle", "--format=esm"], [TOOLS / "vite", "build"]]:
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, "rustup target add wasm32" in done.stderr) == (1, True)
