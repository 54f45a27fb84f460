// Each sandbox adapter on its framework's own local sandbox.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { createJustBashSandbox } from "@ai-sdk/sandbox-just-bash";
import { UnixLocalSandboxClient } from "@openai/agents/sandbox/local";
import { isSandboxBackend, LocalShellBackend } from "deepagents";
import { Workspace } from "guarded-edits";
import * as forAiSdk from "guarded-edits/ai-sdk";
import * as forDeepAgents from "guarded-edits/deepagents";
import * as forAgents from "guarded-edits/openai-agents";

const TEXT = "/workspace/a $(touch x) '\"\\ é😀\r\nold";
const LARGE = randomBytes(300_000).toString("hex").replace(/.{40}/g, "$&\n");
const FILES = { "-rf": TEXT, "it's": TEXT, "line\nbreak": TEXT, "a..b": TEXT, large: `${LARGE}old` };

/** `put` and `get` reach the files without the library. */
async function worksOn(files, put, get) {
  for (const [path, text] of Object.entries(FILES)) await put(path, text);
  const workspace = Workspace.remote(files);
  const { id: checkpoint } = await workspace.checkpoint();
  const edits = [{ old_string: "old", new_string: "new" }];
  const operations = Object.keys(FILES).map((path) => ({ op: "edit", path, edits }));
  await workspace.apply({ operations: [...operations, { op: "write", path: "d/new", text: LARGE }] });
  for (const [path, text] of Object.entries(FILES)) assert.equal(await get(path), text.replace("old", "new"));
  assert.equal(await get("d/new"), LARGE);
  assert.equal((await workspace.searchFiles({ query: "$(touch" })).total, 4);
  await workspace.restore({ checkpoint });
  for (const [path, text] of Object.entries(FILES)) assert.equal(await get(path), text);
  assert.deepEqual(
    (await workspace.listFiles()).files.map(({ path }) => path),
    Object.keys(FILES).sort(),
  );
}

const onDisk = (root) => [
  (path, text) => writeFileSync(join(root, path), text),
  (path) => readFileSync(join(root, path), "utf8"),
];

async function localShell(t, virtualMode) {
  const rootDir = realpathSync(mkdtempSync(join(tmpdir(), "guarded-edits-")));
  t.after(() => rmSync(rootDir, { recursive: true }));
  return [await LocalShellBackend.create({ rootDir, virtualMode, env: { PATH: process.env.PATH } }), rootDir];
}

for (const virtualMode of [false, true]) {
  test(`deepagents, virtual: ${virtualMode}`, async (t) => {
    const [sandbox, root] = await localShell(t, virtualMode);
    await worksOn(await forDeepAgents.sandboxFiles(sandbox), ...onDisk(root));
  });

  test(`a deep agent keeps its shell and cannot write over it, virtual: ${virtualMode}`, async (t) => {
    const [sandbox, root] = await localShell(t, virtualMode);
    const [backend, file] = [new forDeepAgents.WorkspaceBackend(sandbox), `${virtualMode ? "" : root}/a.txt`];
    assert.ok(isSandboxBackend(backend) && !isSandboxBackend(new forDeepAgents.WorkspaceBackend(root)));
    assert.equal((await backend.write(file, "one\n")).error, undefined);
    await backend.execute("echo two >> a.txt");
    assert.match((await backend.write(file, "stale")).error, /changed/);
    assert.equal((await backend.edit(file, "one", "1")).error, undefined);
    assert.deepEqual((await backend.grep("tw", "/")).matches, [{ path: file, line: 2, text: "two" }]);
    assert.equal(readFileSync(join(root, "a.txt"), "utf8"), "1\ntwo\n");
  });
}

test("OpenAI Agents", async (t) => {
  const session = await new UnixLocalSandboxClient().create();
  t.after(() => session.close());
  await worksOn(forAgents.sandboxFiles(session), ...onDisk(session.state.workspaceRootPath));
});

test("the AI SDK, on just-bash", async () => {
  const sandbox = (await createJustBashSandbox({ cwd: "/work" }).createSession()).restricted();
  const files = forAiSdk.sandboxFiles(sandbox, { posix: false });
  const put = (path, content) => sandbox.writeTextFile({ path: `/work/${path}`, content });
  await worksOn(files, put, (path) => sandbox.readTextFile({ path: `/work/${path}` }));
  await sandbox.run({ command: "mkdir /outside; echo hidden > /outside/a; ln -s /outside link" });
  await assert.rejects(Workspace.remote(files).readFile({ path: "link/a" }), /symbolic link/);
  assert.equal((await Workspace.remote(files).searchFiles({ query: "hidden" })).total, 0);
});

// The SDK has no local sandbox with a real shell.
test("the AI SDK's interface, on a real shell", async (t) => {
  const [, cwd] = await localShell(t);
  const sandbox = {
    readBinaryFile: async ({ path }) => readFileSync(join(cwd, path)),
    async writeBinaryFile({ path, content }) {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), content);
    },
    async run({ command }) {
      const { status, stdout, stderr } = spawnSync("sh", ["-c", command], {
        cwd,
        encoding: "utf8",
        maxBuffer: Infinity,
      });
      return { exitCode: status, stdout, stderr };
    },
  };
  await worksOn(forAiSdk.sandboxFiles(sandbox), ...onDisk(cwd));
});
