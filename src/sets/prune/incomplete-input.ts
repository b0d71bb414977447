// Refuses a prune if a path of the input was empty, or a skipped file still declares a pruned object.
import type { ObjectProblem } from "../../apply/failures.js";
import { groupBy } from "../../objects/grouping.js";
import { groupKindOf, subjectOf, type ObjectRef } from "../../objects/identity.js";
import { omissionsOf, type SkippedObject } from "../../objects/origin.js";
import { count } from "../../objects/phrases.js";

/** With nothing to prune, no file is opened. */
export async function refusalOfIncompleteInput(
  input: readonly object[],
  pruned: readonly ObjectRef[],
  { namespace, signal }: { namespace: string; signal: AbortSignal },
): Promise<ObjectProblem | undefined> {
  const [first] = pruned;
  if (!first) return undefined;
  const omissions = omissionsOf(input);

  const [empty] = omissions.flatMap((it) => it.empty);
  if (empty) {
    const others = pruned.length > 1 ? ` and ${count(pruned.length - 1, "other object")}` : "";
    return {
      message: `${empty} This would prune ${subjectOf(first)}${others}, so nothing was changed; if it is meant to be empty, leave it out`,
    };
  }

  const byKind = groupBy(pruned, groupKindOf);
  for (const omission of omissions) {
    for await (const skipped of omission.skipped?.(signal) ?? []) {
      const ref = byKind.get(groupKindOf(skipped.ref))?.find(declaredBy(skipped, namespace));
      if (!ref) continue;
      return {
        ref,
        message: `${skipped.origin} still declares ${subjectOf(ref)}, but was not read: ${skipped.reason}. This would prune it, so nothing was changed; ${skipped.advice}, or remove the file if the object is meant to go`,
      };
    }
  }
  return undefined;
}

function declaredBy({ ref }: SkippedObject, byDefault: string): (pruned: ObjectRef) => boolean {
  return ({ name, namespace }) =>
    mayBecome(ref.name, name) && (!namespace || mayBecome(ref.namespace ?? byDefault, namespace));
}

/** Whether some values of its variables turn `template` into `text`. */
function mayBecome(template: string, text: string): boolean {
  const [head = "", ...rest] = template.split(/\$\{keelson\.[^{}]*\}/);
  const tail = rest.pop();
  if (tail === undefined) return template === text;
  let at = head.length;
  for (const part of rest) {
    const found = text.indexOf(part, at);
    if (found === -1) return false;
    at = found + part.length;
  }
  return text.startsWith(head) && text.slice(at).endsWith(tail);
}
