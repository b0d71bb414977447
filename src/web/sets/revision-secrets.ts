// Reads stored revisions, and finds what is secret in them besides the values of Secrets.
import type { RunOptions } from "../../apply/options.js";
import type { SecretSource } from "../../masking/copy-masking.js";
import { secretsAmong } from "../../masking/secret-settings.js";
import { scrubAllValues } from "../../masking/text-masking.js";
import { fieldAt } from "../../objects/field-path.js";
import { keelsonApiVersion } from "../../objects/kinds.js";
import { HistoryReader } from "../../sets/history/history-reader.js";
import type { RevisionContent } from "../../sets/history/revision-content.js";
import { findRevision, loadRevision } from "../../sets/history/stored-input.js";
import { readInventory } from "../../sets/inventory/inventory-secret.js";
import type { ObjectSet } from "../../sets/object-set.js";

export type Content = RevisionContent & { source: string };

const valuePaths = [["values"], ["template", "values"], ["overrides"]];

/** As they are stored, with nothing masked. */
export function contentsOf(
  set: ObjectSet,
  revisions: readonly (number | "current")[],
  options: RunOptions,
): Promise<Content[]> {
  return set.withRun(options, (run) => {
    const reader = new HistoryReader(run, set.identity, readInventory(run, set.identity));
    return run.map(revisions, async (wanted) => {
      const record = await findRevision(set.identity, reader, wanted);
      return { ...(await loadRevision(reader, record)).content, source: record.source };
    });
  });
}

/** A chart's password counts as secret even if no Secret holds it, also within a Manifest or Fleet. */
export function withSettings(source: SecretSource): SecretSource {
  const nested = source.objects
    .filter(({ apiVersion }) => apiVersion === keelsonApiVersion)
    .flatMap((it) => valuePaths.map((path) => fieldAt(it, "spec", ...path)));
  const settings = [source.chart?.values, ...nested].flatMap(secretsAmong);
  return { ...source, sensitive: [...(source.sensitive ?? []), ...settings] };
}

/** Whether the controller read the revision's files from a Secret. */
export function isFromSecret(revision: { source: string } | undefined): boolean {
  return !!revision?.source.startsWith("Secret/");
}

/** Masks a text as the controller would. Undefined unless a revision came out of a Secret. */
export function scrubberOf(contents: readonly Content[]): ((text: string) => string) | undefined {
  const objects = contents.filter(isFromSecret).flatMap((it) => it.objects);
  return objects.length > 0 ? (text) => scrubAllValues(text, objects) : undefined;
}
