// Builds the package from source: the JavaScript, then the native module for this platform.
// `--no-native` is for a release, whose native modules ship in a package for each platform.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const home = fileURLToPath(new URL("..", import.meta.url));
const require = createRequire(import.meta.url);

/** Runs a tool and returns its output; `npm pack` needs this script's own kept clear. */
function run(program, args, env = {}) {
  const options = { cwd: home, env: { ...process.env, ...env }, maxBuffer: 1 << 28, encoding: "utf8" };
  try {
    return execFileSync(program, args, { ...options, stdio: ["ignore", "pipe", "inherit"] });
  } catch (error) {
    const isMissing = error.code === "ENOENT";
    console.error(
      isMissing ? `Building guarded-edits needs ${program}: see https://rustup.rs` : error.stdout,
    );
    process.exit(1);
  }
}

rmSync(join(home, "dist"), { recursive: true, force: true });
run(process.execPath, [join(dirname(require.resolve("typescript/package.json")), "bin", "tsc"), "-p", "."]);
chmodSync(join(home, "dist", "command.js"), 0o755);

if (!process.argv.includes("--no-native")) {
  const { platformName } = require("../dist/platform.js");
  const platform = platformName();
  // musl links statically by default, and a shared library cannot be.
  const env = platform.endsWith("musl") ? { RUSTFLAGS: "-C target-feature=-crt-static" } : {};
  const args = ["build", "--release", "--locked", "--message-format=json-render-diagnostics"];
  const messages = run("cargo", [...args, "-p", "guarded-edits-node"], env)
    .trim()
    .split("\n");
  const built = messages
    .map((line) => JSON.parse(line))
    .findLast((line) => line.target?.kind.includes("cdylib"));
  rmSync(join(home, "native"), { recursive: true, force: true });
  mkdirSync(join(home, "native"));
  copyFileSync(
    built.filenames.find((name) => /\.(so|dylib|dll)$/.test(name)),
    join(home, "native", `${platform}.node`),
  );
}
