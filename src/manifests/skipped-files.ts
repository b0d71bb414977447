// Finds the objects in files that a read skipped, so that they are not pruned by mistake.
import { open, realpath } from "node:fs/promises";
import { basename } from "node:path";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import type { SkippedObject } from "../objects/origin.js";
import { isManifestName, isText, mayDeclareObjects } from "../objects/text.js";
import { childrenOf, encloses, entryOf, type Entry } from "./folder.js";
import { maxBytes } from "./limits.js";
import { declaredIn, skips } from "./omissions.js";

const mostEntries = 100_000;
const mostBytes = 4 * maxBytes;
const neverInput = [".git", "node_modules"];

/** `read` lists the files that were input. A file that cannot be opened is ignored. */
export async function* declaredInSkipped(
  skipped: readonly Entry[],
  read: readonly string[],
  signal?: AbortSignal,
): AsyncGenerator<SkippedObject> {
  if (skipped.length === 0) return;
  const seen = new Set(await Promise.all(read.map((path) => realpath(path).catch(() => path))));
  const queue = [...skipped];
  let bytes = 0;
  for (const entry of queue) {
    throwIfAborted(signal);
    if (queue.length > mostEntries || bytes > mostBytes) throw tooMuch(entry);
    if (seen.has(entry.real) || neverInput.includes(basename(entry.path))) continue;
    seen.add(entry.real);
    if (entry.type === "folder") {
      for (const child of await childrenOf(entry).catch(() => [])) {
        const below = await entryOf(entry, child).catch(() => undefined);
        if (below && !encloses(below, entry.real)) queue.push(below);
      }
    } else if (entry.type === "file") {
      const content = await textOf(entry).catch(() => undefined);
      bytes += content?.length ?? 0;
      if (!content || !mayDeclareObjects(content)) continue;
      const skip = isManifestName(entry.path) ? skips.subfolder : skips.extension;
      yield* declaredIn(content, entry.path, skip);
    }
  }
}

/** Undefined for a file that is binary, or too large to be input. */
async function textOf({ real }: Entry): Promise<Buffer | undefined> {
  const file = await open(real);
  try {
    if ((await file.stat()).size > maxBytes) return undefined;
    const { buffer, bytesRead } = await file.read(Buffer.alloc(256), 0, 256, 0);
    return isText(buffer.subarray(0, bytesRead)) ? await file.readFile() : undefined;
  } finally {
    await file.close();
  }
}

function tooMuch({ path }: Entry): KeelsonError {
  return new KeelsonError(
    "Refused",
    `the input's folder holds too much that was not read, such as ${path}, to tell whether it still declares what this would prune; is it the right folder? Nothing was changed; keep the manifests in a folder of their own, or name each file`,
  );
}
