// Checks a kustomization's files for the mistakes that kustomize hides.
import { setImmediate } from "node:timers/promises";
import { chunksIn, documentsIn } from "../../manifests/documents.js";
import { InputBudget } from "../../manifests/limits.js";
import { LostValueError } from "../../manifests/lost-values.js";
import { emptyFileWarning } from "../../manifests/omissions.js";
import { objectsOfDocument } from "../../manifests/parse.js";
import { hasCode, throwIfAborted } from "../../objects/errors.js";
import { decodeText } from "../../objects/text.js";
import type { Reached, ReachedFile } from "./reached.js";

/** Only a file that matches can lose a value, so no other is parsed for that. */
const suspect = /[:,[-]\s+[!&]|: +#+[^\s#]/;

export const noObjects = "the kustomization holds no objects; does it list its resources?";

/**
 * kustomize silently drops tags and skips empty files. Rejects if a file loses a value, and returns
 * a message for each empty resource file.
 */
export async function checkFiles({ files }: Reached, signal: AbortSignal): Promise<string[]> {
  const empty: string[] = [];
  const budget = new InputBudget();
  for (const file of files.values()) {
    const { name, content, roles } = file;
    if (!roles.has("resource") && !roles.has("patch")) continue;
    try {
      const message = (await isEmpty(file, budget, signal)) && emptyFileWarning(content, name);
      if (message) empty.push(message);
    } catch (error) {
      // kustomize has read the file, so any other complaint is only our parser's.
      if (error instanceof LostValueError || !hasCode(error, "InvalidInput")) throw error;
    }
  }
  return empty;
}

/** Whether it is a resource file with no object. Throws if it loses a value. */
async function isEmpty(
  { name: source, content, roles }: ReachedFile,
  budget: InputBudget,
  signal: AbortSignal,
): Promise<boolean> {
  const text = decodeText(content, source);
  // Saves parsing nearly every file. An empty List has no name.
  let mayBeEmpty = roles.has("resource") && !text.includes("name:");
  if (!mayBeEmpty && !suspect.test(text)) return false;
  for (const chunk of chunksIn(text, { source, budget })) {
    await setImmediate();
    throwIfAborted(signal);
    for (const document of documentsIn(chunk, { source, budget })) {
      mayBeEmpty &&= objectsOfDocument(document, source).length === 0;
    }
  }
  return mayBeEmpty;
}
