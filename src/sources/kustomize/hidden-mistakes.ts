// Checks a kustomization's files for the mistakes that kustomize hides.
import { pacer } from "../../async/timers.js";
import { chunksIn, documentsIn } from "../../manifests/documents.js";
import { InputBudget, inputError } from "../../manifests/limits.js";
import { LostValueError } from "../../manifests/lost-values.js";
import { emptyFileWarning } from "../../manifests/omissions.js";
import { objectsOfDocument } from "../../manifests/parse.js";
import { hasCode } from "../../objects/errors.js";
import { formatSize } from "../../objects/size.js";
import { decodeText } from "../../objects/text.js";
import type { Reached } from "./reached.js";

/** Only a file that matches can lose a value, so no other is parsed for that. */
const suspect = /[:,[-]\s+[!&]|: +#+[^\s#]/;

export const noObjects = "the kustomization holds no objects; does it list its resources?";

/**
 * kustomize silently drops tags and skips empty files. Rejects if a file loses a value, and returns
 * a message for each empty file of resources, or of a Secret's value. A document is parsed
 * without a pause, so one of more than `largest` bytes is refused.
 */
export async function checkFiles(
  { files }: Reached,
  signal: AbortSignal,
  largest = Infinity,
): Promise<string[]> {
  const empty: string[] = [];
  const budget = new InputBudget();
  const pause = pacer(signal);
  for (const { name: source, content, roles } of files.values()) {
    if (roles.has("secret") && content.length === 0)
      empty.push(`${source} is empty; did the command that wrote it fail?`);
    if (!roles.has("resource") && !roles.has("patch")) continue;
    const text = leftToKustomize(() => decodeText(content, source));
    if (text === undefined) continue;
    // Saves parsing nearly every file. An empty List has no name.
    let isEmpty = roles.has("resource") && !text.includes("name:");
    if (!isEmpty && !suspect.test(text)) continue;
    const chunks = leftToKustomize(() => [...chunksIn(text, { source, budget })]);
    for (const chunk of chunks ?? []) {
      await pause();
      if (chunk.text.length > largest) {
        const problem = `the document is past the limit of ${formatSize(largest)}; split it`;
        throw inputError(`${source}:${chunk.line}`, problem);
      }
      const objects = leftToKustomize(() =>
        [...documentsIn(chunk, { source, budget })].flatMap((it) => objectsOfDocument(it, source)),
      );
      isEmpty &&= objects?.length === 0;
    }
    const message = chunks && isEmpty && emptyFileWarning(content, source);
    if (message) empty.push(message);
  }
  return empty;
}

/** Undefined if the input is wrong in a way that kustomize reports itself, or can cope with. */
export function leftToKustomize<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof LostValueError || !hasCode(error, "InvalidInput")) throw error;
    return undefined;
  }
}
