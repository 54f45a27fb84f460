// release.mjs MODULES REPOSITORY_URL
// Turns a folder of built native modules into a package for each platform, under build/npm, and
// makes the main package depend on them. npm then installs only the one that fits.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const [modules, url] = process.argv.slice(2);
const { scripts, devDependencies, ...main } = JSON.parse(readFileSync("package.json", "utf8"));
const write = (folder, manifest) =>
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);

// Trusted publishing refuses a package that does not name the repository that it comes from.
main.repository = { type: "git", url: `git+${url}.git` };
main.optionalDependencies = {};
for (const file of readdirSync(modules)) {
  const platform = basename(file, ".node");
  const [os, cpu, abi] = platform.split("-");
  // npm takes an unscoped name with "win32" in it for spam.
  const name = `@${main.name}/${platform}`;
  const folder = join("build", "npm", platform);
  mkdirSync(folder, { recursive: true });
  copyFileSync(join(modules, file), join(folder, file));
  copyFileSync("LICENSE", join(folder, "LICENSE"));
  const { version, license, engines, repository } = main;
  const libc = abi && [abi === "gnu" ? "glibc" : abi];
  const description = `The native module of ${main.name} for ${platform}`;
  write(folder, {
    name,
    version,
    description,
    license,
    engines,
    repository,
    main: file,
    os: [os],
    cpu: [cpu],
    libc,
  });
  main.optionalDependencies[name] = version;
}
write(".", main);
