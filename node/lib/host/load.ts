// Finds the native module, also from inside a bundle, where nothing here may run a `require` of Node's own modules.
const { existsSync, realpathSync } = process.getBuiltinModule("node:fs");
const { createRequire } = process.getBuiltinModule("node:module");
const { dirname, join } = process.getBuiltinModule("node:path");

/** The names that this platform's module may have. One for the wrong C library does not load. */
function platforms(): string[] {
  const name = `${process.platform}-${process.arch}`;
  return process.platform === "linux" ? [`${name}-gnu`, `${name}-musl`] : [name];
}

/** Each way to the module's file, the usual ones first. Any may throw. */
function* ways(): Generator<() => string> {
  const isFile = typeof __filename === "string";
  for (const name of isFile ? platforms() : []) {
    yield () => `${__dirname}/../../native/${name}.node`;
    yield () => `${__dirname}/../../../../@guarded-edits/${name}/${name}.node`;
  }
  const programs = [() => __filename, () => realpathSync(process.argv[1]), () => process.execPath];
  for (const program of programs) {
    const resolve = (specifier: string) => createRequire(program()).resolve(specifier);
    const manifest = () => resolve("guarded-edits/package.json");
    for (const name of platforms()) {
      yield () => resolve(`@guarded-edits/${name}`);
      yield () => join(dirname(program()), `guarded-edits.${name}.node`);
      yield () => join(dirname(manifest()), "node", "native", `${name}.node`);
      // pnpm shows a dependency only to the package that names it.
      yield () => createRequire(manifest()).resolve(`@guarded-edits/${name}`);
    }
  }
}

/** @internal It is never called. Next.js and Vercel deploy only the files that such calls name. */
export function nameFilesForTracers(name: string): void {
  const { readFileSync } = require("node:fs");
  const path = require("node:path");
  readFileSync(path.join(__dirname, "../../native", `${name}.node`));
  readFileSync(path.join(__dirname, "../../../../@guarded-edits", name, `${name}.node`));
}

function found(way: () => string): string | undefined {
  try {
    return existsSync(way()) ? realpathSync(way()) : undefined;
  } catch {
    return undefined;
  }
}

export function load<Module extends { VERSION: string }>(): Module {
  const { version } = require("../../../package.json");
  let cause: unknown;
  for (const way of ways()) {
    const path = found(way);
    if (!path) continue;
    try {
      const module: Module = createRequire(path)(path);
      if (module.VERSION === version) return module;
      cause ??= new Error(`${path} is of version ${module.VERSION}, not ${version}.`);
    } catch (thrown) {
      cause ??= thrown;
    }
  }
  const names = platforms();
  const copies = names.map((name) => `${name}.node as guarded-edits.${name}.node`).join(", or on musl ");
  const advice = cause
    ? `${(cause as Error).message}`
    : "Deno" in globalThis
      ? "Deno needs --allow-read and --allow-ffi."
      : "If this is a bundle, leave the package out of it (esbuild --external:guarded-edits, Vite ssr.external, " +
        "Next.js serverExternalPackages) and " +
        `install it where the bundle runs, or copy one file from node_modules to beside the bundle: ${copies}. ` +
        "Otherwise install it on this machine with optional dependencies on, or from source with Rust.";
  throw new Error(`guarded-edits cannot load its native module for ${names.join(" or ")}. ${advice}`, {
    cause,
  });
}
