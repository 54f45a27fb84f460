// Turns a folder of built native modules into a package for each platform, under build/npm, and
// makes the main package depend on them. npm then installs only the one that fits.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const [modules] = process.argv.slice(2);
const { scripts, devDependencies, ...main } = JSON.parse(readFileSync("package.json", "utf8"));
const write = (folder, manifest) =>
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

main.optionalDependencies = {};
for (const file of readdirSync(modules)) {
  const platform = basename(file, ".node");
  const [os, cpu, abi] = platform.split("-");
  const name = `${main.name}-${platform}`;
  const folder = join("build", "npm", name);
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(modules, file), join(folder, file));
  copyFileSync("LICENSE", join(folder, "LICENSE"));
  const { version, license, engines } = main;
  const libc = abi && [abi === "gnu" ? "glibc" : abi];
  const description = `The native module of ${main.name} for ${platform}`;
  write(folder, { name, version, description, license, engines, main: file, os: [os], cpu: [cpu], libc });
  main.optionalDependencies[name] = version;
}
write(".", main);
