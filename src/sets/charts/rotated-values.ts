// Finds the values that someone has changed in a chart's Secrets, and that must not be put back.
import { otherOwnersOf } from "../../apply/managed-fields/field-owners.js";
import type { Run } from "../../apply/run.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { livePathOf } from "../history/withheld-values.js";
import type { Declaration } from "../plan/declaration.js";
import type { ChartRenderer } from "./chart-renderer.js";
import { finderAmong, secretTextsOf, textAt, type PlacedText } from "./generated-values.js";
import { liveOf, namesOf } from "./live-secrets.js";
import { holdsCopy } from "./password-copies.js";

export interface Rotation {
  /** The rotated values, and those that hold a copy of one, with their live texts. */
  values: PlacedText[];
  /** The copies that may not be what the chart would now give. */
  stale: PlacedText[];
}

interface Reading {
  namespace: string;
  /** As in a render. */
  lookedUp?: string[];
  /** Without it, every change to a Secret that the chart reads counts. */
  renderer?: ChartRenderer;
  /** Then a change to any generated value counts too, since an adoption changes no Secret. */
  isAdopting?: boolean;
}

/** `live` and `now` are absent if the Secret or its key is. */
type Compared = PlacedText & { live?: KubeObject; now?: string };

export async function rotationIn(
  run: Run,
  objects: readonly KubeObject[],
  { namespace, lookedUp = [], renderer, isAdopting }: Reading,
): Promise<Rotation> {
  const compare = async (secrets: KubeObject[]): Promise<Compared[]> => {
    const find = await liveOf(run, secrets, namespace);
    return secretTextsOf(secrets).map((it) => {
      const live = find(it.object);
      return { ...it, live, now: textAt(live, it.path) };
    });
  };
  const isEdited = ({ live, path, text, now }: Compared): boolean =>
    !!live && now !== text && otherOwnersOf(live, livePathOf(path), run.owner.field).length > 0;
  const isRead = (it: KubeObject): boolean => !!isAdopting || lookedUp.includes(it.metadata.name);
  const secrets = objects.filter(isSecret);
  const read = await compare(secrets.filter(isRead));
  if (!read.some(isEdited)) return { values: [], stale: [] };

  const all = [...read, ...(await compare(secrets.filter((it) => !isRead(it))))];
  const inRender = finderAmong((await renderer?.render())?.objects ?? []);
  const generated = (isAdopting && (await renderer?.generated())) || [];
  const renderedOf = ({ object, path }: Compared): string | undefined =>
    textAt(inRender(object), path);
  const stays = (value: Compared): boolean => {
    const twin = inRender(value.object);
    // A chart may leave out a Secret that it finds.
    if (!twin) return isRead(value.object);
    const isHere = (it: PlacedText): boolean =>
      it.object === twin && it.path.at(-1) === value.path.at(-1);
    return renderedOf(value) === value.now || generated.some(isHere);
  };
  const rotated = all.filter((it) => isEdited(it) && stays(it));
  const changesIn = ({ text }: Compared): Compared[] =>
    rotated.filter((it) => it.text && holdsCopy(text, it.text));
  const copies = all.filter(
    (it) => !rotated.includes(it) && renderedOf(it) !== it.text && changesIn(it).length > 0,
  );
  const follows = (copy: Compared): boolean =>
    !!copy.now && changesIn(copy).every(({ now = "" }) => holdsCopy(copy.now ?? "", now));
  return {
    values: [...rotated, ...copies.filter(follows)].map((it) => ({ ...it, text: it.now ?? "" })),
    stale: copies.filter((it) => (renderer ? renderedOf(it) !== it.now : !follows(it))),
  };
}

export function reportStale(run: Run, { stale }: Rotation, advice: string): void {
  if (stale.length === 0) return;
  const message = `a password was changed by hand, and ${namesOf(stale)} may not match it; ${advice}`;
  run.emit({ type: "warning", message });
}

export function placesOf({ values }: Rotation, defaultNamespace: string): Declaration["rotated"] {
  return values.map(({ object: { metadata }, path }) => ({
    namespace: metadata.namespace ?? defaultNamespace,
    name: metadata.name,
    path: livePathOf(path),
  }));
}
