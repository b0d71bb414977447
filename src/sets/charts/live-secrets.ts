// Keeps a new render from overwriting a password that is in use.
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError } from "../../objects/errors.js";
import { refOf, subjectOf } from "../../objects/identity.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { listOf } from "../../objects/phrases.js";
import { isElsewhere } from "../history/withheld-values.js";
import type { ChartRenderer } from "./chart-renderer.js";
import {
  finderAmong,
  withAllValues,
  withTexts,
  type Earlier,
  type PlacedText,
} from "./generated-values.js";
import { keptPasswords } from "./kept-passwords.js";

export interface EarlierRenders {
  current: readonly KubeObject[];
  /** Of the last revision that ended well. */
  settled: readonly KubeObject[];
  /** Whether the current revision is of this input, so that nobody has asked for new passwords. */
  isSameInput: boolean;
}

const mostNamed = 5;

/**
 * The new render, with the generated values of the live Secrets that the settled render lacks:
 * those that a deletion kept for a volume, or those of a set whose history cannot be used.
 */
export async function keepingLiveValues(
  run: Run,
  renderer: ChartRenderer,
  { current, settled, isSameInput }: EarlierRenders,
): Promise<KubeObject[]> {
  const { objects } = await renderer.render();
  const { namespace } = renderer.release;
  const [inCurrent, inSettled] = [finderAmong(current), finderAmong(settled)];
  const secrets = objects.filter(isSecret);
  const unsettled = secrets.filter((it) => !inSettled(it) || !inCurrent(it));
  const live = await liveOf(run, unsettled, namespace);
  const earlier: Earlier = (it) => (isSameInput ? inCurrent(it) : undefined) ?? live(it);
  if (!secrets.some(earlier)) return objects;

  const generated = await renderer.generated();
  // Where the render of this very input cannot be used, its certificates and hashes stay too.
  const holders = isSameInput && current.length === 0 ? generated.map((it) => it.object) : [];
  const all = withAllValues(objects, generated, await liveOf(run, holders, namespace));
  return all ?? keepingPasswords(run, renderer, earlier, (it) => !inCurrent(it));
}

export async function keepingPasswords(
  run: Run,
  renderer: ChartRenderer,
  earlier: Earlier,
  isOnlyCopy: (secret: KubeObject) => boolean,
): Promise<KubeObject[]> {
  // Another namespace's values are the live ones, which may be of another revision.
  const rank = ({ object }: PlacedText): number =>
    Number(isElsewhere(object, renderer.release.namespace));
  const generated = (await renderer.generated()).toSorted((a, b) => rank(a) - rank(b));
  const { kept, renewed, ...found } = await keptPasswords(generated, earlier);
  const lost = found.lost.filter(({ object }) => isOnlyCopy(object));
  if (lost.length > 0) {
    const message = `the chart would generate ${namesOf(lost)} anew, and the cluster has the only copy of the present value, so nothing was changed; give the values that it was made with, or delete that key`;
    throw new KeelsonError("Refused", message);
  }
  const staying = kept.filter(({ object }) => isSecret(object));
  if (staying.length > 0 && renewed.length > 0) {
    const message = `the generated ${namesOf(staying)} stay as they are, but ${namesOf(renewed)} are made anew, and will not match if they derive from those`;
    run.emit({ type: "warning", message });
  }
  return withTexts((await renderer.render()).objects, kept);
}

export function namesOf(values: readonly Omit<PlacedText, "text">[]): string {
  const names = values.map(({ object, path }) => `${path.at(-1)} of ${subjectOf(refOf(object))}`);
  return listOf(names, mostNamed);
}

export async function liveOf(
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
