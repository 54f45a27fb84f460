// Builds the package from source: the JavaScript, the native module for this platform, and the WebAssembly
// module if Rust has that target. `--no-native` and `--no-wasm` leave one out; `--wasm` fails without the target.
// `--config FILE` comes last, and goes to cargo for the native module.
// GUARDED_EDITS_WASM_RUST may name the folder of another toolchain's programs, for WebAssembly alone.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, cpSync, existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const home = fileURLToPath(new URL("..", import.meta.url));
const require = createRequire(import.meta.url);
const WASM = "wasm32-unknown-unknown";

/** Runs a tool and returns its output; `npm pack` needs this script's own kept clear. */
function run(program, args, env = {}) {
  const options = { cwd: home, env: { ...process.env, ...env }, maxBuffer: 1 << 28, encoding: "utf8" };
  try {
    return execFileSync(program, args, { ...options, stdio: ["ignore", "pipe", "inherit"] }).trim();
  } catch (error) {
    const isMissing = error.code === "ENOENT";
    console.error(
      isMissing ? `Building guarded-edits needs ${program}: see https://rustup.rs` : error.stdout,
    );
    process.exit(1);
  }
}

/** Builds a crate, and gives the path of its library. */
function library(args, env) {
  const output = run(
    "cargo",
    ["build", "--locked", "--message-format=json-render-diagnostics", ...args],
    env,
  );
  const built = output
    .split("\n")
    .map((line) => JSON.parse(line))
    .findLast((line) => line.target?.kind.includes("cdylib"));
  return built.filenames.find((name) => /\.(so|dylib|dll|wasm)$/.test(name));
}

function buildScripts() {
  const tsc = join(dirname(require.resolve("typescript/package.json")), "bin", "tsc");
  rmSync(join(home, "dist"), { recursive: true, force: true });
  for (const project of ["tsconfig.json", "tsconfig.web.json"]) run(process.execPath, [tsc, "-p", project]);
  chmodSync(join(home, "dist", "command.js"), 0o755);
  rmSync(join(home, "dist", "web", "host", "load.js"));
  cpSync(join(home, "web"), join(home, "dist", "web"), { recursive: true });
}

function buildNative() {
  const libc = process.report.getReport().header.glibcVersionRuntime ? "-gnu" : "-musl";
  const platform = `${process.platform}-${process.arch}${process.platform === "linux" ? libc : ""}`;
  // musl links statically by default, and a shared library cannot be.
  const env = platform.endsWith("musl") ? { RUSTFLAGS: "-C target-feature=-crt-static" } : {};
  const config = process.argv.includes("--config")
    ? process.argv.slice(process.argv.indexOf("--config"))
    : [];
  const built = library(["--release", "-p", "guarded-edits-node", ...config], env);
  rmSync(join(home, "native"), { recursive: true, force: true });
  mkdirSync(join(home, "native"));
  copyFileSync(built, join(home, "native", `${platform}.node`));
}

function buildWasm() {
  const toolchain = process.env.GUARDED_EDITS_WASM_RUST;
  const env = toolchain ? { PATH: `${toolchain}${delimiter}${process.env.PATH}` } : {};
  const hasTarget = () => existsSync(run("rustc", ["--print", "target-libdir", "--target", WASM], env));
  if (process.argv.includes("--wasm") || (!process.argv.includes("--no-wasm") && hasTarget())) {
    for (const [name, features] of Object.entries({ engine: "", strings: "only-strings" })) {
      const args = [
        "--profile",
        "wasm",
        "--target",
        WASM,
        "-p",
        "guarded-edits-wasm",
        "--features",
        features,
      ];
      copyFileSync(library(args, env), join(home, "dist", "web", `${name}.wasm`));
    }
    return;
  }
  // No bundler can resolve this, so it fails and prints the advice.
  const advice = `./guarded-edits was built without WebAssembly. Run 'rustup target add ${WASM}', and install it again`;
  for (const runtime of ["browser", "workerd", "edge-light"])
    for (const entry of [runtime, `strings-${runtime}`])
      writeFileSync(
        join(home, "dist", "web", `${entry}.js`),
        `import "${advice}";\nexport * from "./index.js";\n`,
      );
}

buildScripts();
if (!process.argv.includes("--no-native")) buildNative();
buildWasm();
