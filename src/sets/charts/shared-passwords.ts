// Lets a rollback take a generated password back in other namespaces' Secrets too, whose values no
// revision holds. Only random text is replaced: any other may stand there for another reason.
import { isSecret } from "../../objects/kinds.js";
import type { RevisionContent } from "../history/revision-content.js";
import { isElsewhere } from "../history/withheld-values.js";
import type { ChartRenderer } from "./chart-renderer.js";
import {
  finderAmong,
  secretTextsOf,
  textAt,
  withTexts,
  type PlacedText,
} from "./generated-values.js";
import { passwordIn, withCopiesReplaced } from "./password-copies.js";

const keyOf = ({ object, path }: PlacedText): string => `${object.metadata.name}/${path.at(-1)}`;

/** The keys of the generated values in the set's own Secrets, if the chart has others. */
export async function sharedKeysOf(renderer: ChartRenderer): Promise<string[] | undefined> {
  const { namespace } = renderer.release;
  const { objects } = await renderer.render();
  if (!objects.some((it) => isSecret(it) && isElsewhere(it, namespace))) return undefined;
  const generated = await renderer.generated();
  return generated
    .filter(({ object }) => isSecret(object) && !isElsewhere(object, namespace))
    .map(keyOf);
}

/** `target` has the live values of the other namespaces' Secrets, which `applied` wrote. */
export function withSharedPasswords(
  target: RevisionContent,
  applied: RevisionContent | undefined,
  namespace: string,
): RevisionContent {
  const keys = applied?.chart?.generatedKeys ?? [];
  const inApplied = finderAmong(applied?.objects ?? []);
  const changes = secretTextsOf(target.objects.filter(isSecret)).flatMap((it) => {
    const from = textAt(inApplied(it.object), it.path);
    if (!from || from === it.text || isElsewhere(it.object, namespace)) return [];
    // A certificate belongs with its key, which the other Secret may hold alone.
    const isPassword = keys.includes(keyOf(it)) && !from.includes("-----BEGIN");
    return (isPassword && passwordIn({ from, to: it.text }, it.text)) || [];
  });
  const follow = (objects: RevisionContent["objects"]): RevisionContent["objects"] => {
    const others = objects.filter((it) => isSecret(it) && isElsewhere(it, namespace));
    const copies = secretTextsOf(others).flatMap((it) => {
      const text = changes.reduce(withCopiesReplaced, it.text);
      return text === it.text ? [] : { ...it, text };
    });
    return withTexts(objects, copies);
  };
  const { objects, rendered } = target;
  return { ...target, objects: follow(objects), rendered: rendered && follow(rendered) };
}
