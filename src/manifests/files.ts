// Reads an input file, a pipe or standard input (`-`), within the size limit.
import { createReadStream, readFileSync } from "node:fs";
import { stat } from "node:fs/promises";
import { addAbortSignal, type Readable } from "node:stream";
import { KeelsonError, systemReasonOf, throwIfAborted } from "../objects/errors.js";
import { inputError, type InputBudget } from "./limits.js";

export function nameOfPath(path: string): string {
  return path === "-" ? "standard input" : path;
}

export async function readBytes(
  path: string,
  budget: InputBudget,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const source = nameOfPath(path);
  return await withFileErrors(source, signal, async () => {
    if (path === "-") return await drain(process.stdin, source, budget, signal);
    const stats = await stat(path);
    // A pipe or a device has no size to go by, and may have no end.
    if (!stats.isFile() || stats.size === 0) {
      return await drain(createReadStream(path), source, budget, signal);
    }
    if (stats.size > budget.bytes) budget.takeBytes(stats.size, source);
    // Saves four thread hand-offs per file, and parsing blocks for far longer anyway.
    return readFileSync(path);
  });
}

async function drain(
  stream: Readable,
  source: string,
  budget: InputBudget,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let size = 0;
  if (signal) addAbortSignal(signal, stream);
  for await (const chunk of stream as AsyncIterable<Buffer | string>) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    chunks.push(bytes);
    if ((size += bytes.length) > budget.bytes) budget.takeBytes(size, source);
  }
  return Buffer.concat(chunks);
}

/** Turns a file operation's failure into an `InvalidInput` error. */
export async function withFileErrors<T>(
  path: string,
  signal: AbortSignal | undefined,
  operation: () => Promise<T>,
): Promise<T> {
  throwIfAborted(signal);
  if (/^https?:\/\//i.test(path)) {
    // Not quoted: a URL may carry credentials.
    throw inputError("cannot read a URL", "download the manifest, and pass the file");
  }
  try {
    return await operation();
  } catch (cause) {
    throwIfAborted(signal);
    if (cause instanceof KeelsonError) throw cause;
    throw new KeelsonError("InvalidInput", `cannot read ${path}: ${systemReasonOf(cause)}`, {
      cause,
    });
  }
}
