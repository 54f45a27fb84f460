export async function download(url, name) {
  const response = await fetch(url);
  // A server for single pages answers any unknown path with its page.
  if (!response.ok || response.headers.get("content-type")?.startsWith("text/html"))
    throw new Error(
      `guarded-edits finds no WebAssembly module at ${response.url} (status ${response.status}). In Vite 7 or earlier, set ` +
        `optimizeDeps: { exclude: ["guarded-edits"] }. Otherwise copy node_modules/guarded-edits/node/dist/web/${name} there.`,
    );
  return WebAssembly.compile(await response.arrayBuffer());
}
