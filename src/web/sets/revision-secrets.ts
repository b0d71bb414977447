// Reads stored revisions, and finds what is secret in them besides the values of Secrets.
import type { RunOptions } from "../../apply/options.js";
import { copyMaskerOf, type SecretSource } from "../../masking/copy-masking.js";
import { secretsAmong } from "../../masking/secret-settings.js";
import { scrubAllValues } from "../../masking/text-masking.js";
import { fieldAt } from "../../objects/field-path.js";
import { keelsonApiVersion } from "../../objects/kinds.js";
import { HistoryReader } from "../../sets/history/history-reader.js";
import { liveRecordsOf } from "../../sets/history/history.js";
import type { RevisionContent } from "../../sets/history/revision-content.js";
import { findRevision, loadRevision } from "../../sets/history/stored-input.js";
import { readInventory } from "../../sets/inventory/inventory-secret.js";
import type { ObjectSet } from "../../sets/object-set.js";

export type SourcedContent = RevisionContent & { source: string };

const valuePaths = [["values"], ["template", "values"], ["overrides"]];

/** As they are stored, with nothing masked. */
export function contentsOf(
  set: ObjectSet,
  revisions: readonly (number | "current")[],
  options: RunOptions,
): Promise<SourcedContent[]> {
  return set.withRun(options, (run) => {
    const reader = new HistoryReader(run, set.identity, readInventory(run, set.identity));
    return run.map(revisions, async (wanted) => {
      const record = await findRevision(set.identity, reader, wanted);
      return { ...(await loadRevision(reader, record)).content, source: record.source };
    });
  });
}

/**
 * Those with secret values among the revisions that live objects may be of.
 * Undefined if one of them is not stored, so that its secrets are not known.
 */
export function liveSecretsOf(
  set: ObjectSet,
  options: RunOptions,
): Promise<SourcedContent[] | undefined> {
  return set.withRun(options, async (run) => {
    const reader = new HistoryReader(run, set.identity, readInventory(run, set.identity));
    const live = liveRecordsOf(await reader.history());
    const secret = live.filter((it) => it.hasSensitive ?? isFromSecret(it));
    const contents = await run.map(secret, async (record) => {
      const loaded = await reader.load(record);
      return loaded && { ...loaded.content, source: record.source };
    });
    return contents.every((it) => !!it) ? contents : undefined;
  });
}

/** Masks what the cluster says of a set's objects. */
export function messageMaskerOf(
  contents: readonly SourcedContent[] | undefined,
  namespace: string,
): (text: string) => string {
  if (!contents)
    return () => "not shown, since it may quote a secret value that no revision stores";
  const [maskCopies, scrub] = [copyMaskerOf(contents, namespace), scrubberOf(contents)];
  return (text) => maskCopies(scrub?.(text) ?? text);
}

/** A chart's password counts as secret even if no Secret holds it, also within a Manifest or Fleet. */
export function withSettings(given: SecretSource): SecretSource {
  const nested = given.objects
    .filter(({ apiVersion }) => apiVersion === keelsonApiVersion)
    .flatMap((it) => valuePaths.map((path) => fieldAt(it, "spec", ...path)));
  const settings = [given.chart?.values, ...nested].flatMap(secretsAmong);
  return { ...given, sensitive: [...(given.sensitive ?? []), ...settings] };
}

/** Whether the controller read the revision's files from a Secret. */
function isFromSecret({ source }: { source: string }): boolean {
  return source.startsWith("Secret/");
}

/** Masks a text as the controller would. Undefined unless a revision came out of a Secret. */
export function scrubberOf(
  contents: readonly SourcedContent[],
): ((text: string) => string) | undefined {
  const objects = contents.filter(isFromSecret).flatMap((it) => it.objects);
  return objects.length > 0 ? (text) => scrubAllValues(text, objects) : undefined;
}
