// Keeps a chart from overwriting the only copy of a password, which is in its live Secret.
import { getLive } from "../../apply/live/live-state.js";
import { otherOwnersOf } from "../../apply/managed-fields/field-owners.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, type FieldPath } from "../../objects/field-path.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { listOf } from "../../objects/phrases.js";
import { secretValuePaths } from "../../objects/secret-values.js";
import { livePathOf, liveTextAt, textOf } from "../history/withheld-values.js";
import type { Declaration } from "../plan/declaration.js";
import type { ChartRenderer } from "./chart-renderer.js";
import {
  finderAmong,
  withAllValues,
  withPasswords,
  type Earlier,
  type Generated,
} from "./generated-values.js";

/** A value that another field manager has changed, in a Secret that its chart reads with `lookup`. */
export interface Rotated {
  object: KubeObject;
  path: FieldPath;
  live: KubeObject;
}

const mostNamed = 5;

/**
 * The new render, with the generated values of the live Secrets that the `current` render lacks:
 * those that a deletion kept for a volume, or those of a set whose history cannot be used.
 */
export async function keepingLiveValues(
  run: Run,
  renderer: ChartRenderer,
  current: readonly KubeObject[],
  isSameInput: boolean,
): Promise<KubeObject[]> {
  const { objects } = await renderer.render();
  const { namespace } = renderer.release;
  const inCurrent = finderAmong(current);
  const secrets = objects.filter((it) => isSecret(it) && !inCurrent(it));
  const live = await liveOf(run, secrets, namespace);
  if (!secrets.some(live)) return objects;
  const generated = await renderer.generated();
  const holders = isSameInput ? generated.map(({ object }) => object) : [];
  const all = withAllValues(objects, generated, await liveOf(run, holders, namespace));
  return all ?? keepingPasswords(run, objects, generated, live);
}

export function keepingPasswords(
  run: Run,
  rendered: readonly KubeObject[],
  generated: readonly Generated[],
  earlier: Earlier,
): KubeObject[] {
  const { objects, kept, renewed, lost } = withPasswords(rendered, generated, earlier);
  const named = (values: readonly Generated[]): string =>
    listOf(
      values.map(({ object, path }) => `${path.at(-1)} of ${subjectOf(refOf(object))}`),
      mostNamed,
    );
  if (lost.length > 0) {
    const message = `the chart would generate ${named(lost)} anew, and the cluster has the only copy of the present value, so nothing was changed; give the values that it was made with, or delete that key`;
    throw new KeelsonError("Refused", message);
  }
  if (kept.length > 0 && renewed.length > 0) {
    const message = `the generated ${named(kept)} stay as they are, but ${named(renewed)} are made anew, and will not match if they derive from those`;
    run.emit({ type: "warning", message });
  }
  return objects;
}

/** With a renderer, only the values that the chart does take from the live Secret. */
export async function rotatedAmong(
  run: Run,
  objects: readonly KubeObject[],
  { lookedUp = [], namespace }: { lookedUp?: string[]; namespace: string },
  renderer?: ChartRenderer,
): Promise<Rotated[]> {
  const secrets = objects.filter((it) => isSecret(it) && lookedUp.includes(it.metadata.name));
  const find = await liveOf(run, secrets, namespace);
  const holds = (secret: KubeObject | undefined, { live, path }: Rotated): boolean =>
    textOf(fieldAt(secret, ...path), path) === liveTextAt(live, path);
  const edited = secrets.flatMap((secret) => {
    const live = find(secret);
    return (
      live ? secretValuePaths(secret).map((path) => ({ object: secret, path, live })) : []
    ).filter(
      (it) =>
        otherOwnersOf(it.live, livePathOf(it.path), run.owner.field).length > 0 &&
        !holds(secret, it),
    );
  });
  if (!renderer || edited.length === 0) return edited;
  const inRender = finderAmong((await renderer.render()).objects);
  return edited.filter((it) => holds(inRender(it.object), it));
}

export function placesOf(rotated: readonly Rotated[]): Declaration["rotated"] {
  return rotated.map(({ live: { metadata }, path }) => {
    return { namespace: metadata.namespace ?? "", name: metadata.name, path: livePathOf(path) };
  });
}

async function liveOf(
  run: Run,
  objects: readonly KubeObject[],
  defaultNamespace: string,
): Promise<Earlier> {
  const found = await run.map([...new Set(objects)], async (object) => {
    const namespace = object.metadata.namespace ?? defaultNamespace;
    const live = await getLive(run, { ...refOf(object), namespace }).catch(unlessOutage);
    return [object, live] as const;
  });
  const byObject = new Map(found);
  return (object) => byObject.get(object);
}
