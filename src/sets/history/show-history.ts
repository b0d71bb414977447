// Shows a set's history, and the content of one revision with its Secrets masked.
import { maskedAnnotation } from "../../apply/input/normalize.js";
import type { Run } from "../../apply/run.js";
import { copyMaskerOf } from "../../masking/copy-masking.js";
import { masked } from "../../masking/diff-masking.js";
import { secretsIn } from "../../masking/embedded-secrets.js";
import { isSecretSetting, secretsAmong, secretTestFor } from "../../masking/secret-settings.js";
import { mask, maskerOf } from "../../masking/text-masking.js";
import { KeelsonError } from "../../objects/errors.js";
import { leavesOf, mapLeaves, withField } from "../../objects/field-path.js";
import { stringifyJson } from "../../objects/json.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { readInventory } from "../inventory/inventory-secret.js";
import { isLocked } from "../inventory/lock.js";
import type { GetRevisionOptions } from "../options.js";
import { noSuchSet, type SetIdentity } from "../set-identity.js";
import { storedRevisionOf } from "./history-options.js";
import { HistoryReader } from "./history-reader.js";
import { currentOf, type RevisionSummary } from "./history.js";
import type { RevisionContent } from "./revision-content.js";
import { checkWithheld, findRevision, loadRevision } from "./stored-input.js";

/** The revisions that a set keeps. */
export interface SetHistory {
  /** The set's name. */
  set: string;
  /** The set's namespace. */
  namespace: string;
  /** Oldest first. The last is the current one. */
  revisions: RevisionSummary[];
}

/** What one revision of a set declared. */
export interface Revision extends Omit<SetHistory, "revisions"> {
  /** Its number. */
  revision: number;
  /** Its objects, hooks included. */
  objects: KubeObject[];
  /** For a chart, the values that its user gave. */
  values?: Record<string, unknown>;
  /** For a chart, its notes. */
  notes?: string;
}

export async function historyOf(run: Run, set: SetIdentity): Promise<SetHistory> {
  const reader = new HistoryReader(run, set, readInventory(run, set));
  const [stored, history] = await Promise.all([reader.stored, reader.history()]);
  if (!stored && !history) throw new KeelsonError("NotFound", noSuchSet(set));
  // A revision without an outcome is under way, or its run was killed.
  const isUnderWay = !!stored && (!!stored.inventory.claimant || isLocked(stored));
  const revisions = (history?.records ?? [])
    .filter(({ isUnstored }) => !isUnstored || history?.limit !== 0)
    .map(({ revision, time, user, source, outcome, message }) => {
      outcome ??= isUnderWay ? "Applied" : "Failed";
      return { revision, time, user, source, outcome, message };
    });
  return { set: set.name, namespace: set.namespace, revisions };
}

export async function revisionOf(
  run: Run,
  set: SetIdentity,
  { revision: wanted, showSecrets }: GetRevisionOptions,
): Promise<Revision> {
  const reader = new HistoryReader(run, set, readInventory(run, set));
  const record = await findRevision(set, reader, storedRevisionOf(wanted, "current"));
  const restored = await loadRevision(reader, record);
  const isCurrent = record === currentOf(await reader.history());
  if (showSecrets) checkWithheld(run, set, record, restored, { isCurrent });
  const { content } = restored;
  const { objects, chart } = showSecrets ? content : withSecretsMasked(content, set.namespace);
  return {
    set: set.name,
    namespace: set.namespace,
    revision: record.revision,
    objects,
    ...(chart && { values: chart.values, notes: chart.notes }),
  };
}

function withSecretsMasked(content: RevisionContent, namespace: string): RevisionContent {
  const { objects, chart } = content;
  const maskCopies = copyMaskerOf([content], namespace);
  const shown = objects.map((object) => {
    const safe = maskCopies(masked(object, undefined, "after"));
    const text = stringifyJson(safe);
    const isWhole = !text.includes(mask) || text === stringifyJson(object);
    return isWhole ? safe : withField(safe, ["metadata", "annotations", maskedAnnotation], "true");
  });
  if (!chart) return { objects: shown };
  const isSecret = secretTestFor(objects, [
    ...(content.sensitive ?? []),
    ...(chart.sensitive ?? []),
  ]);
  const inNotes = [
    ...secretsIn(objects),
    ...(chart.sensitive ?? []),
    ...(content.sensitive ?? []),
    ...leavesOf(chart.values).map(String).filter(isSecret),
    ...secretsAmong(chart.values),
  ];
  const values = mapLeaves(chart.values, (leaf, path) =>
    isSecretSetting(chart.values, path) || isSecret(String(leaf)) ? mask : leaf,
  );
  const notes = chart.notes && maskerOf(inNotes)(chart.notes);
  return { objects: shown, chart: { ...chart, values, notes } };
}
