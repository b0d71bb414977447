// Keeps the values of other namespaces' Secrets out of a revision, since its readers may not be
// theirs, and takes them from the live objects when the revision is used.
import { getLive } from "../../apply/live/live-state.js";
import { ownersOf } from "../../apply/managed-fields/field-owners.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { decoded, textsOf } from "../../masking/embedded-secrets.js";
import { isPartOf, maskerOf } from "../../masking/text-masking.js";
import { fieldAt, mapLeaves, withField, type FieldPath } from "../../objects/field-path.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { isCustom, isSecret, lastAppliedAnnotation } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { secretValuePaths } from "../../objects/secret-values.js";
import type { RenderedChart, RevisionContent } from "./revision-content.js";

/** A place in the content that holds `null`, and where the live cluster has its text. */
export interface Withheld {
  at: FieldPath;
  ref: ObjectRef;
  path: FieldPath;
  /** For one of a chart's values: how much of the text is around it, and how it is written. */
  part?: { before: number; after: number; form?: "number" | "base64" };
}

interface SecretText {
  text: string;
  place: Withheld;
}

export function isElsewhere({ metadata }: KubeObject, namespace: string): boolean {
  return !!metadata.namespace && metadata.namespace !== namespace;
}

export function withholding(
  content: RevisionContent,
  namespace: string,
): { content: RevisionContent; withheld: Withheld[] } {
  const secrets: SecretText[] = [];
  const blanked = (list: "objects" | "rendered"): KubeObject[] | undefined =>
    content[list]?.map((object, index) => {
      const target =
        (isSecret(object) || isCustom(object)) &&
        (list === "rendered" ? patchedOf(object, content.objects) : object);
      const paths = target && isElsewhere(target, namespace) ? secretValuePaths(object) : [];
      if (!target || paths.length === 0) return object;
      // An exported Secret repeats its values in kubectl's annotation, which is never applied.
      let rest = withField(object, ["metadata", "annotations", lastAppliedAnnotation], undefined);
      for (const path of paths) {
        const text = textOf(fieldAt(object, ...path), path);
        if (!text) continue;
        secrets.push({
          text,
          place: { at: [list, String(index), ...path], ref: refOf(target), path },
        });
        rest = withField(rest, path, null);
      }
      return rest;
    });
  const [objects = [], rendered] = [blanked("objects"), blanked("rendered")];
  const withheld = secrets.map(({ place }) => place);
  if (secrets.length === 0) return { content, withheld };
  const chart = content.chart && withoutTexts(content.chart, secrets, withheld);
  // What is stored anyway must stay known as sensitive, or it would be shown.
  let stored: string | undefined;
  const isStored = (value: string): boolean =>
    (stored ??= textsOf([objects, rendered, chart?.values]).join("\n")).includes(value);
  const reveals = (value: string): boolean =>
    secrets.some(({ text }) => isPartOf(value, text) || isPartOf(text, value));
  const harmless = (values: readonly string[] | undefined): string[] | undefined =>
    values?.filter(
      (it) => !(reveals(it) || reveals(decoded(it))) || [it, encoded(it)].some(isStored),
    );
  if (chart) chart.sensitive = harmless(chart.sensitive);
  // The digest of the variables would confirm a guess at a value.
  const rest = {
    objects,
    rendered,
    chart,
    sensitive: harmless(content.sensitive),
    customization: undefined,
  };
  return { content: { ...content, ...rest }, withheld };
}

/** A patch may have moved a rendered object to another namespace. */
function patchedOf(rendered: KubeObject, objects: readonly KubeObject[]): KubeObject {
  const { name, namespace } = rendered.metadata;
  const named = objects.filter((it) => it.kind === rendered.kind && it.metadata.name === name);
  return named.find((it) => it.metadata.namespace === namespace) ?? named[0] ?? rendered;
}

/** Adds to `withheld` each of the chart's values that a Secret reveals. */
function withoutTexts(
  chart: RenderedChart,
  secrets: SecretText[],
  withheld: Withheld[],
): RenderedChart {
  const holderOf = (value: string): SecretText | undefined =>
    secrets.find(({ text }) => isPartOf(value, text) || value === encoded(text));
  const values = mapLeaves(chart.values, (leaf, path) => {
    const holder = holderOf(String(leaf));
    if (!holder || (typeof leaf !== "string" && typeof leaf !== "number")) return leaf;
    const before = holder.text.indexOf(String(leaf));
    const after = holder.text.length - before - String(leaf).length;
    const part: Withheld["part"] =
      before < 0
        ? { before: 0, after: 0, form: "base64" }
        : { before, after, ...(typeof leaf === "number" && { form: "number" }) };
    withheld.push({ ...holder.place, at: ["chart", "values", ...path], part });
    return null;
  });
  const notes = chart.notes && maskerOf(secrets.map(({ text }) => text))(chart.notes);
  return { ...chart, values, notes };
}

export interface Restored {
  content: RevisionContent;
  /** Each place that was withheld, and what the cluster has for it: `edited` is another's value. */
  places: (Withheld & { state: "ours" | "edited" | "missing" })[];
}

export async function restoring(
  run: Run,
  content: RevisionContent,
  withheld: readonly Withheld[],
): Promise<Restored> {
  const refs = new Map(withheld.map(({ ref }) => [idOf(ref), ref]));
  const live = new Map(
    await run.map([...refs], async ([id, ref]) => [
      id,
      await getLive(run, ref).catch(unlessOutage),
    ]),
  );
  const places = withheld.map((place): Restored["places"][number] => {
    const { at, ref, path, part } = place;
    const object = live.get(idOf(ref));
    const text = liveTextAt(object, path);
    if (!object || text === undefined) return { ...place, state: "missing" };
    const value = part && partOf(text, part);
    content = withField(content, at, value ?? fieldAt(object, ...path) ?? text);
    return { ...place, state: isEdited(run, object, path) ? "edited" : "ours" };
  });
  return { content, places };
}

function partOf(text: string, { before, after, form }: NonNullable<Withheld["part"]>): unknown {
  const slice = text.slice(before, text.length - after);
  return form === "number" ? Number(slice) || 0 : form === "base64" ? encoded(slice) : slice;
}

function encoded(text: string): string {
  return Buffer.from(text).toString("base64");
}

/** Whether another field manager has taken a Secret's value over. */
function isEdited({ owner }: Run, live: KubeObject, path: FieldPath): boolean {
  const managers = ownersOf(live, livePathOf(path)).map(({ manager }) => manager);
  return managers.length > 0 && !managers.includes(owner.field);
}

/** The text that a live object has for a declared Secret's value. */
function liveTextAt(live: KubeObject | undefined, path: FieldPath): string | undefined {
  return textOf(fieldAt(live, ...livePathOf(path)), livePathOf(path));
}

/** The server keeps a Secret's `stringData` under `data`. */
export function livePathOf(path: FieldPath): FieldPath {
  return path.length === 2 && path[0] === "stringData" ? path.with(0, "data") : path;
}

function textOf(value: unknown, path: FieldPath): string | undefined {
  if (typeof value !== "string") return undefined;
  return path.at(-2) === "data" ? decoded(value) : value;
}
