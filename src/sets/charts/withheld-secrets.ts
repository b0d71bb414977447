// Completes a stored render from the source, where it withholds the values of another namespace's
// Secret and the cluster does not have them.
import { isDeepStrictEqual } from "node:util";
import type { Run } from "../../apply/run.js";
import { fieldAt, leafEntriesOf, type FieldPath } from "../../objects/field-path.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { RevisionContent } from "../history/revision-content.js";
import type { Restored } from "../history/withheld-values.js";
import { isHelmHook } from "../hooks/hook-annotations.js";
import type { ChartRenderer } from "./chart-renderer.js";
import { finderAmong, withValuesAt } from "./generated-values.js";
import { isHash } from "./kept-passwords.js";
import { keepingPasswords, namesOf } from "./live-secrets.js";

export interface RevisionState {
  /** Its Secrets in other namespaces have been written. */
  isWritten: boolean;
  isUnfinished: boolean;
}

export interface Completed {
  /** Either the stored render has its values again, or a new one takes the place of an unfinished one. */
  repair: "mended" | "replaced";
  objects: KubeObject[];
}

/** Undefined if the input may be another, or a generated value is lost: that takes a new revision. */
export async function completeRender(
  run: Run,
  content: RevisionContent,
  unknown: Restored["places"],
  renderer: ChartRenderer,
  state: RevisionState,
): Promise<Completed | undefined> {
  const list = content.rendered ? "rendered" : "objects";
  const stored = content[list] ?? [];
  const { objects } = await renderer.render();
  const generated = await renderer.generated();
  const [inRender, inStored] = [finderAmong(objects), finderAmong(stored)];
  const places = unknown.flatMap(({ at: [from, index], path, state }) => {
    const object = from === list ? stored[Number(index)] : undefined;
    return object ? [{ object, path, state }] : [];
  });

  // Some of the chart's values could not be compared, so only their effects can show a change.
  const hasUnknownValues = unknown.some(({ part }) => part);
  const differs = (object: KubeObject): boolean => {
    const was = inStored(object);
    if (!was) return !isHelmHook(object);
    return leafEntriesOf(object).some(
      ([path, leaf]) =>
        leaf !== fieldAt(was, ...path) &&
        !isAmong(places, was, path) &&
        !isAmong(generated, object, path),
    );
  };
  if (hasUnknownValues && objects.some(differs)) return undefined;

  const drawn = places.filter(({ object, path }) => isAmong(generated, inRender(object), path));
  const isLost =
    drawn.some((it) => !state.isWritten || it.state === "missing") ||
    places.some(({ object, path }) => fieldAt(inRender(object), ...path) === undefined) ||
    (hasUnknownValues && generated.some((it) => isSecret(it.object) && isHash(it)));
  if (isLost && !state.isUnfinished) return undefined;
  if (isLost) {
    // A workload may have started with the passwords that were written.
    const kept = await keepingPasswords(run, renderer, inStored, () => undefined);
    return { repair: "replaced", objects: kept };
  }
  for (const place of drawn) {
    const message = `${namesOf([place])} was changed by hand, and stays: no revision holds the value that the chart generated`;
    run.emit({ type: "warning", message });
  }
  const given = places.filter((it) => !drawn.includes(it));
  return {
    repair: "mended",
    objects: withValuesAt(stored, given, ({ object, path }) => fieldAt(inRender(object), ...path)),
  };
}

function isAmong(
  places: readonly { object: KubeObject; path: FieldPath }[],
  object: KubeObject | undefined,
  path: FieldPath,
): boolean {
  return places.some((it) => it.object === object && isDeepStrictEqual(it.path, path));
}
