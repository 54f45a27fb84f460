import { readFileSync } from "node:fs";

/** The name of this platform's native module, such as `linux-x64-gnu` or `darwin-arm64`. */
export function platformName(): string {
  const name = `${process.platform}-${process.arch}`;
  return process.platform === "linux" ? `${name}-${isMusl() ? "musl" : "gnu"}` : name;
}

function isMusl(): boolean {
  try {
    return readFileSync("/proc/self/maps", "latin1").includes("ld-musl");
  } catch {
    const report = process.report.getReport() as { header: { glibcVersionRuntime?: string } };
    return report.header.glibcVersionRuntime === undefined;
  }
}
