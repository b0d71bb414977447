// Reads a YAML or JSON file that holds settings, not Kubernetes objects.
import { parseDocuments } from "./documents.js";
import { readBytes, nameOfPath } from "./files.js";
import { InputBudget, inputError } from "./limits.js";
import type { Decrypt } from "./read.js";

export interface DataFileOptions {
  /** `text` keeps every scalar as it is written, so that 1.10 and `no` stay strings. */
  scalars?: "kubectl" | "text";
  onWarning?: (message: string) => void;
  signal?: AbortSignal;
  decrypt?: Decrypt;
}

/** Null if the file is empty. */
export async function readDataFile(
  path: string,
  { scalars, onWarning, signal, decrypt }: DataFileOptions = {},
): Promise<unknown> {
  const source = nameOfPath(path);
  const budget = new InputBudget();
  const stored = await readBytes(path, budget, signal);
  const bytes = decrypt ? await decrypt(stored, source) : stored;
  const [first, second] = parseDocuments(bytes, { source, budget, scalars, onWarning });
  if (second) throw inputError(`${source}:${second.line}`, "the file must hold only one document");
  return first?.value ?? null;
}
