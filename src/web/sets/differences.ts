// Compares a set with its current revision, or two revisions, with every secret value masked.
import { structuredPatch } from "diff";
import { fieldChanges, forDisplay } from "../../apply/plan/compare.js";
import type { RunOptions } from "../../apply/options.js";
import { toYaml } from "../../manifests/write.js";
import { copyMaskerOf, type CopyMasker } from "../../masking/copy-masking.js";
import { maskQuoted } from "../../masking/text-masking.js";
import { isDifference, type FieldChange, type PlanEntry } from "../../objects/change-set.js";
import { groupKindOf, refOf, subjectOf } from "../../objects/identity.js";
import type { KubeObject } from "../../objects/kube-object.js";
import type { ObjectSet } from "../../sets/object-set.js";
import { maskedEntry } from "../../sets/plan/masked-diff.js";
import type { FieldDiff, ObjectDiff } from "../protocol.js";
import {
  contentsOf,
  liveSecretsOf,
  scrubberOf,
  withSettings,
  type SourcedContent,
} from "./revision-secrets.js";

const mostLines = 400;
const mostEdits = 1000;

/** From what the current revision declares to what is live. It makes dry runs, and writes nothing. */
export async function driftOf(set: ObjectSet, options: RunOptions): Promise<ObjectDiff[]> {
  const plan = await set.preview({ storedRevision: "current" }, options);
  const drifted = plan.entries.filter((it) => !it.hook && (isDifference(it) || it.added));
  if (drifted.length === 0) return [];
  const live = { objects: drifted.flatMap(({ before }) => before ?? []) };
  const contents = await contentsOf(set, ["current"], options);
  const settings = [...contents, live].map(withSettings);
  // The plan has masked all else, and its masks must not be taken for values.
  const sensitive = settings.flatMap((it) => it.sensitive ?? []);
  const maskCopies = copyMaskerOf([{ objects: [], sensitive }], set.namespace);
  const diffs = drifted.map((entry): ObjectDiff => {
    const { subject, action, fields = [], added = [] } = maskedEntry(entry, maskCopies);
    const reversed = fields.map((it) => ({ ...it, before: it.after, after: it.before }));
    return {
      subject,
      change: action === "created" ? "Missing" : action === "deleted" ? "Not pruned" : "Changed",
      fields: [...reversed, ...added.map((it) => ({ ...it, path: "" }))]
        .map(fieldDiffOf)
        .map(relabelled),
    };
  });
  return withheld(diffs, await liveSecretsOf(set, options));
}

/** A plan goes from the live object to the declared one, and drift the other way. */
function relabelled(diff: FieldDiff): FieldDiff {
  const lines = diff.lines.map((it) =>
    it.replaceAll("*** (before)", "*** (live)").replaceAll("*** (after)", "*** (declared)"),
  );
  return { ...diff, lines };
}

export async function diffOfRevisions(
  set: ObjectSet,
  revisions: [from: number, to: number],
  options: RunOptions,
): Promise<ObjectDiff[]> {
  const contents = await contentsOf(set, revisions, options);
  const maskCopies = copyMaskerOf(contents.map(withSettings), set.namespace);
  const keyOf = (it: KubeObject): string =>
    `${groupKindOf(it)}/${it.metadata.namespace || set.namespace}/${it.metadata.name}`;
  const [from, to] = contents.map(({ objects }) => new Map(objects.map((it) => [keyOf(it), it])));
  const keys = new Set(contents.flatMap(({ objects }) => objects.map(keyOf)));
  const diffs = [...keys].flatMap((key) => objectDiffOf(from?.get(key), to?.get(key), maskCopies));
  return withheld(diffs, contents);
}

/** Of objects that came out of a Secret, or that may have, only the names of the fields show. */
function withheld(
  diffs: ObjectDiff[],
  contents: readonly SourcedContent[] | undefined,
): ObjectDiff[] {
  const scrub = contents ? scrubberOf(contents) : maskQuoted;
  if (!scrub) return diffs;
  const lines = ["… not shown, since it may have come out of a Secret"];
  return diffs.map((diff) => ({
    ...diff,
    fields: diff.fields.map((it) => ({ ...it, field: scrub(it.field), lines })),
  }));
}

function objectDiffOf(
  from: KubeObject | undefined,
  to: KubeObject | undefined,
  maskCopies: CopyMasker,
): ObjectDiff[] {
  const object = to ?? from;
  if (!object) return [];
  const sides = forDisplay(from, to);
  const changes = from && to && fieldChanges(sides.before, sides.after, []);
  if (changes?.length === 0) return [];
  const ref = refOf(object);
  const subject = subjectOf(ref);
  const entry: PlanEntry = { ...ref, ...sides, subject, action: "configured", fields: changes };
  const { before, after, fields } = maskedEntry(entry, maskCopies);
  if (fields) return [{ subject, change: "Changed", fields: fields.map(fieldDiffOf) }];
  const whole = fieldDiffOf({ path: "", field: "", before, after });
  return [{ subject, change: to ? "Added" : "Removed", fields: [whole] }];
}

function fieldDiffOf({ field, before, after, manager, time }: FieldChange): FieldDiff {
  const lines = linesBetween(textOf(before), textOf(after));
  const rest = lines.length > mostLines ? [`… and ${lines.length - mostLines} more lines`] : [];
  return { field, manager, time, lines: [...lines.slice(0, mostLines), ...rest] };
}

function textOf(value: unknown): string {
  if (value === undefined) return "";
  const isText = typeof value === "string" && value.includes("\n");
  return isText ? value.replace(/\n?$/, "\n") : toYaml(value as object);
}

function linesBetween(before: string, after: string): string[] {
  const options = { context: 3, maxEditLength: mostEdits };
  const hunks = structuredPatch("", "", before, after, "", "", options)?.hunks;
  if (hunks) return hunks.flatMap(({ lines }, at) => (at > 0 ? ["…", ...lines] : lines));
  const marked = (mark: string, text: string): string[] =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => mark + line);
  return [...marked("-", before), ...marked("+", after)];
}
