// Finds the fields that were removed from the input, but that the dry run shows to stay.
import { isDeepStrictEqual } from "node:util";
import type { ManagedFieldsEntry } from "../../kubernetes/index.js";
import { KeelsonError } from "../../objects/errors.js";
import { fieldAt, pointerOf } from "../../objects/field-path.js";
import { isService } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { isByHand } from "../managed-fields/classify-managers.js";
import { applyEntryOf, managedFieldsOf, owns } from "../managed-fields/field-owners.js";
import {
  describeFields,
  describeLeaf,
  fieldSetOf,
  leafPathsOf,
  locate,
  subsetAt,
  valueAt,
  type FieldKeys,
} from "../managed-fields/field-sets.js";
import type { Migration } from "../managed-fields/migration.js";
import { coOwnersOf } from "../managed-fields/removed-fields.js";
import type { Run } from "../run.js";
import { dryRunAsNew, standIn } from "./dry-run-create.js";

interface DryRun extends Migration {
  live: KubeObject;
  preview: KubeObject;
}

interface Lingering {
  /** For the fields that stay because another manager owns them. */
  warnings: string[];
  /** Present if the server keeps a value that a new object would not have. */
  refusal?: KeelsonError;
}

export async function lingeringFields(run: Run, dryRun: DryRun): Promise<Lingering> {
  const { live, migrated, sent, removed } = dryRun;
  const us = run.owner.field;
  const noteOn = (keys: FieldKeys, holders: readonly ManagedFieldsEntry[]): string =>
    `${describeLeaf(keys)} left the input, but stays: it is held by ${[...new Set(holders.map(({ manager }) => `"${manager}"`))].join(", ")}`;
  const warnings = dryRun.overwritten
    .filter(({ by }) => !isByHand(by))
    .map(({ keys, by }) => noteOn(keys, [by]));
  const unowned: FieldKeys[] = [];
  for (const keys of removed) {
    const staying = leavesThatStay(dryRun, keys, us);
    if (staying.length === 0) continue;
    const holders = coOwnersOf(migrated, keys, us);
    if (holders.length === 0) unowned.push(...staying);
    else warnings.push(noteOn(keys, holders));
  }

  const kept = staysHeadless(live, sent, us)
    ? [clusterIP]
    : await notDefaults(run, dryRun, unowned);
  if (kept.length === 0) return { warnings };
  const pointers = kept.map((keys) => pointerOf(locate(live, keys) ?? [])).join(",");
  const message = `the server keeps the value of ${describeFields(kept)}, which left the input; declare a value, or accept the live one with the annotation keelson.dev/ignore: ${pointers}`;
  return { warnings, refusal: new KeelsonError("Rejected", message) };
}

/** The leaves that `us` owns at or beneath `keys`, and that the apply does not change. */
function leavesThatStay({ live, preview }: DryRun, keys: FieldKeys, us: string): FieldKeys[] {
  const beneath = leafPathsOf(subsetAt(fieldSetOf(applyEntryOf(live, us)), keys) ?? {});
  const leaves = beneath.length > 0 ? beneath.map((rest) => [...keys, ...rest]) : [keys];
  // A map or list that was declared empty stays for what others have put in it.
  const isFilled = (leaf: FieldKeys): boolean =>
    managedFieldsOf(live).some(
      (it) => leafPathsOf(subsetAt(fieldSetOf(it), leaf) ?? {}).length > 0,
    );
  return leaves.filter((leaf) => {
    const value = valueAt(preview, leaf);
    return value !== undefined && isDeepStrictEqual(value, valueAt(live, leaf)) && !isFilled(leaf);
  });
}

const clusterIP = ["f:spec", "f:clusterIP"];

/** A template that stops making a Service headless may leave `clusterIP` there, empty or null. */
function staysHeadless(live: KubeObject, sent: KubeObject, us: string): boolean {
  return (
    isService(live) &&
    valueAt(live, clusterIP) === "None" &&
    owns(live, us, ["spec", "clusterIP"]) &&
    !valueAt(sent, clusterIP) &&
    !fieldAt(sent, "spec", "clusterIPs") &&
    fieldAt(sent, "spec", "type") !== "ExternalName"
  );
}

/** A dry run makes up the values that the server allocates, so they cannot be compared. */
const allocated = ["f:clusterIP", "f:clusterIPs", "f:nodePort", "f:healthCheckNodePort"];

/** The leaves whose value a new object would not get, by a dry run under another name. */
async function notDefaults(
  run: Run,
  { live, sent }: DryRun,
  leaves: readonly FieldKeys[],
): Promise<FieldKeys[]> {
  const isAllocated = (keys: FieldKeys): boolean =>
    isService(live) && allocated.includes(keys.at(-1) ?? "");
  const kept = leaves.filter((keys) => isAllocated(keys) && !isAliasOfSent(keys, sent));
  const unsure = leaves.filter((keys) => !isAllocated(keys));
  if (unsure.length === 0) return kept;

  // If this is refused, as for a CRD, whose name is prescribed, the values count as defaults.
  const fresh = await dryRunAsNew(run, sent, live);
  const isDefault = (keys: FieldKeys): boolean => {
    const value = fresh && valueAt(fresh, keys);
    const renamed = typeof value === "string" ? value.replace(standIn, live.metadata.name) : value;
    return !fresh || isDeepStrictEqual(renamed, valueAt(live, keys));
  };
  return [...kept, ...unsure.filter((keys) => !isDefault(keys))];
}

/** `clusterIP` and `clusterIPs` name the same address, so either may leave while the other stays. */
function isAliasOfSent(keys: FieldKeys, sent: KubeObject): boolean {
  const declaresAddress = ["clusterIP", "clusterIPs"].some((it) => fieldAt(sent, "spec", it));
  return declaresAddress && !!keys.at(-1)?.startsWith("f:clusterIP");
}
