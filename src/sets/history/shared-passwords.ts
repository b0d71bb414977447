// Takes a password back in other namespaces' Secrets too, when a rollback changes it in the set's own.
import { isSecret } from "../../objects/kinds.js";
import {
  finderAmong,
  secretTextsOf,
  textAt,
  withRevisionTexts,
} from "../charts/generated-values.js";
import { passwordIn, withCopiesReplaced } from "../charts/password-copies.js";
import type { RevisionContent } from "./revision-content.js";
import { isElsewhere } from "./withheld-values.js";

/** `target` has the live values of those Secrets, which are of the `applied` revision. */
export function withSharedPasswords(
  target: RevisionContent,
  applied: RevisionContent | undefined,
  namespace: string,
): RevisionContent {
  const inApplied = finderAmong(applied?.objects ?? []);
  const values = secretTextsOf(target.objects.filter(isSecret));
  const changes = values.flatMap(({ object, path, text }) => {
    const from = textAt(inApplied(object), path);
    if (!from || from === text || isElsewhere(object, namespace)) return [];
    const change = passwordIn({ from, to: text }, text);
    return change && isLikePassword(change.from) ? change : [];
  });
  const copies = values.flatMap((it) => {
    const text = changes.reduce(withCopiesReplaced, it.text);
    return isElsewhere(it.object, namespace) && text !== it.text ? { ...it, text } : [];
  });
  return withRevisionTexts(target, copies);
}

/** A word, such as a user's name, may stand in another Secret for another reason. */
function isLikePassword(text: string): boolean {
  return /\d|.[A-Z]/.test(text) && !text.includes("\n");
}
