// Finds the values that someone has changed in a chart's Secrets, and that must not be put back.
import { isDeepStrictEqual } from "node:util";
import { otherOwnersOf } from "../../apply/managed-fields/field-owners.js";
import type { Run } from "../../apply/run.js";
import { isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { RevisionContent } from "../history/revision-content.js";
import { livePathOf } from "../history/withheld-values.js";
import type { Declaration } from "../plan/declaration.js";
import type { ChartRenderer } from "./chart-renderer.js";
import {
  finderAmong,
  secretTextsOf,
  textAt,
  withRevisionTexts,
  type PlacedText,
} from "./generated-values.js";
import { liveOf, namesOf } from "./live-secrets.js";
import { holdsCopy, withCopiesReplaced } from "./password-copies.js";

export interface Rotation {
  /** The rotated values, and the copies that the cluster has of them, with their new texts. */
  values: PlacedText[];
  /** The values whose live ones do not hold the new password. */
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
  const stays = ({ object, path, now }: Compared): boolean => {
    const twin = inRender(object);
    const rendered = textAt(twin, path);
    // A chart may leave out a Secret that it finds.
    if (rendered === undefined) return isRead(object);
    const isHere = (it: PlacedText): boolean =>
      it.object === twin && isDeepStrictEqual(livePathOf(it.path), livePathOf(path));
    return rendered === now || generated.some(isHere);
  };
  const rotated = all.filter((it) => isEdited(it) && stays(it));
  const changes = rotated.map(({ text, now = "" }) => ({ from: text, to: now }));
  const rotation: Rotation = {
    values: rotated.map((it) => ({ ...it, text: it.now ?? "" })),
    stale: [],
  };
  for (const value of all.filter((it) => !rotated.includes(it))) {
    const held = changes.filter((it) => withCopiesReplaced(value.text, it) !== value.text);
    if (held.length === 0) continue;
    if (held.some(({ to }) => !holdsCopy(value.now ?? "", to))) rotation.stale.push(value);
    else rotation.values.push({ ...value, text: held.reduce(withCopiesReplaced, value.text) });
  }
  return rotation;
}

export function reportStale(run: Run, { stale }: Rotation): void {
  if (stale.length === 0) return;
  const message = `a password was changed by hand, but not its copy in ${namesOf(stale)}; change it there too`;
  run.emit({ type: "warning", message });
}

/** The current revision stays as it is, and leaves the values alone. A new one takes them in. */
export function keepingRotated(
  content: RevisionContent,
  { values }: Rotation,
  { namespace, isCurrent }: { namespace: string; isCurrent: boolean },
): Pick<Declaration, "content" | "rotated"> {
  if (!isCurrent) return { content: withRevisionTexts(content, values) };
  const rotated = values.map(({ object: { metadata }, path }) => ({
    namespace: metadata.namespace ?? namespace,
    name: metadata.name,
    path: livePathOf(path),
  }));
  return { content, rotated };
}
