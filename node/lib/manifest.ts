import type { AppManifest } from "./generated.js";

/**
 * Parses a reply that has a manifest, followed by the field `next` if any. Where the object would
 * lose a big number or the order of keys, the reply also gets the manifest's exact text.
 */
export function parseWithManifest<T = AppManifest>(json: string, next?: string): T {
  const [reply, key] = [JSON.parse(json), ',"manifest":'];
  if (!reply.manifest) return reply;
  const exact = json.slice(json.indexOf(key) + key.length, next ? json.lastIndexOf(`,"${next}":`) : -1);
  if (exact === JSON.stringify(reply.manifest)) return reply;
  // First, so that a tool's answer still ends with its `eot`.
  return { manifest_json: exact, ...reply };
}
