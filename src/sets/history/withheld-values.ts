// Keeps the values of other namespaces' Secrets out of a revision, since its readers may not be
// theirs, and takes them from the live objects when the revision is used.
import { lastAppliedAnnotation } from "../../apply/input/normalize.js";
import { getLive } from "../../apply/live/live-state.js";
import { unlessOutage } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { decoded } from "../../masking/embedded-secrets.js";
import { maskerOf, shortestDistinct } from "../../masking/text-masking.js";
import { fieldAt, mapLeaves, withField, type FieldPath } from "../../objects/field-path.js";
import { idOf, refOf, type ObjectRef } from "../../objects/identity.js";
import { isCustom, isSecret } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { secretValuePaths } from "../../objects/secret-values.js";
import type { RenderedChart, RevisionContent } from "./revision-content.js";

/** A place in the content that holds `null`, and where the live cluster has its text. */
export interface Withheld {
  at: FieldPath;
  ref: ObjectRef;
  path: FieldPath;
  /** For one of a chart's values: which part of the decoded text it is, and whether as a number. */
  part?: { start: number; end: number; isNumber: boolean };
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
      const mayHold = (isSecret(object) || isCustom(object)) && isElsewhere(object, namespace);
      const paths = mayHold ? secretValuePaths(object) : [];
      if (paths.length === 0) return object;
      // An exported Secret repeats its values in kubectl's annotation, which is never applied.
      let rest = withField(object, ["metadata", "annotations", lastAppliedAnnotation], undefined);
      for (const path of paths) {
        const text = textOf(fieldAt(object, ...path), path);
        if (!text) continue;
        secrets.push({
          text,
          place: { at: [list, String(index), ...path], ref: refOf(object), path },
        });
        rest = withField(rest, path, null);
      }
      return rest;
    });
  const [objects = [], rendered] = [blanked("objects"), blanked("rendered")];
  const withheld = secrets.map(({ place }) => place);
  if (secrets.length === 0) return { content, withheld };
  const chart = content.chart && withoutTexts(content.chart, secrets, withheld);
  // The digest of the variables would confirm a guess at a value.
  return { content: { ...content, objects, rendered, chart, customization: undefined }, withheld };
}

/** Adds to `withheld` each of the chart's values that a Secret reveals. */
function withoutTexts(
  chart: RenderedChart,
  secrets: SecretText[],
  withheld: Withheld[],
): RenderedChart {
  const holderOf = (value: string): SecretText | undefined =>
    secrets.find(({ text }) => isPartOf(value, text));
  const values = mapLeaves(chart.values, (leaf, path) => {
    const holder = holderOf(String(leaf));
    if (!holder || (typeof leaf !== "string" && typeof leaf !== "number")) return leaf;
    const start = holder.text.indexOf(String(leaf));
    const part = { start, end: start + String(leaf).length, isNumber: typeof leaf === "number" };
    withheld.push({ ...holder.place, at: ["chart", "values", ...path], part });
    return null;
  });
  const notes = chart.notes && maskerOf(secrets.map(({ text }) => text))(chart.notes);
  return { ...chart, values, notes, sensitive: chart.sensitive?.filter((it) => !holderOf(it)) };
}

/** Whether a Secret's text reveals a value. A short one occurs within it by chance. */
export function isPartOf(value: string, text: string): boolean {
  return value.length >= shortestDistinct ? text.includes(value) : text === value;
}

/** `missing` are the objects whose values the cluster no longer has, or does not show. */
export async function restoring(
  run: Run,
  content: RevisionContent,
  withheld: readonly Withheld[],
): Promise<{ content: RevisionContent; missing: ObjectRef[] }> {
  const refs = new Map(withheld.map(({ ref }) => [idOf(ref), ref]));
  const live = new Map(
    await run.map([...refs], async ([id, ref]) => [
      id,
      await getLive(run, ref).catch(unlessOutage),
    ]),
  );
  const missing = new Map<string, ObjectRef>();
  for (const { at, ref, path, part } of withheld) {
    // The server keeps a Secret's `stringData` under `data`.
    const stored = path.length === 2 && path[0] === "stringData" ? path.with(0, "data") : path;
    const value = fieldAt(live.get(idOf(ref)), ...stored);
    const text = textOf(value, stored);
    if (text === undefined) missing.set(idOf(ref), ref);
    else if (!part) content = withField(content, at, stored === path ? value : text);
    else {
      const slice = text.slice(part.start, part.end);
      content = withField(content, at, part.isNumber ? Number(slice) || 0 : slice);
    }
  }
  return { content, missing: [...missing.values()] };
}

function textOf(value: unknown, path: FieldPath): string | undefined {
  if (typeof value !== "string") return undefined;
  return path.at(-2) === "data" ? decoded(value) : value;
}
