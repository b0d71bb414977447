// Records on the hub which revisions the controller has stored on a target, where others may write
// Secrets too.
import { hash } from "node:crypto";
import type { KubeClient } from "../../client/kube-client.js";
import { KeelsonError } from "../../objects/errors.js";
import { refOf } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { defaultHistoryLimit } from "../../sets/history/history.js";
import type { RevisionToStore } from "../../sets/reconcile-hooks.js";
import type { Reconciled } from "../status/status.js";

/**
 * Holds the record for a chart or a set with hooks, which must outlast a crash and a restore. Any
 * other set can do without, so its record waits for the next write of `status.storedRevisions`.
 */
export const storedRevisionsAnnotation = "keelson.dev/stored-revisions";

/** 132 bits. */
const digestLength = 22;

/** The record is `NUMBER:DIGEST` for each revision, oldest first, joined by commas. */
export function recordOf({ metadata, status }: Reconciled): string | undefined {
  return metadata.annotations?.[storedRevisionsAnnotation] ?? status?.storedRevisions;
}

/** The part of the annotation that a Fleet's checkpoint has room for. */
export function newestRecordedIn({ metadata }: ObjectHead): string | undefined {
  return newest(entriesOf(metadata.annotations?.[storedRevisionsAnnotation])).join() || undefined;
}

export class RecordedRevisions {
  readonly #write: (from: string | undefined, to: string | undefined) => Promise<void>;
  #annotation: string | undefined;

  constructor(
    { metadata }: ObjectHead,
    /** For `status.storedRevisions`. */
    public text: string | undefined,
    writeAnnotation: (from: string | undefined, to: string | undefined) => Promise<void>,
  ) {
    this.#annotation = metadata.annotations?.[storedRevisionsAnnotation];
    this.#write = writeAnnotation;
  }

  /** Without an input to compare it with, an old revision could be passed off as the current one. */
  trusts(digest: string, { hasInput }: { hasInput: boolean }): boolean {
    const entries = entriesOf(this.text);
    const ending = `:${shortened(digest)}`;
    return (hasInput ? entries : newest(entries)).some((it) => it.endsWith(ending));
  }

  async record(
    digest: string,
    { revision, earlier, fallbacks, hasHooks }: RevisionToStore,
  ): Promise<void> {
    const entries = entriesOf(this.text);
    const kept = (
      hasHooks ? [...fallbacks, ...earlier.slice(-defaultHistoryLimit)] : earlier.slice(-1)
    ).filter((it) => it !== revision);
    const text = [
      ...entries.filter((it) => kept.includes(numberOf(it))),
      // Another shard may be about to store this one. Older attempts have failed.
      ...entries.filter((it) => numberOf(it) === revision).slice(-1),
      `${revision}:${shortened(digest)}`,
    ].join();
    const annotation = hasHooks ? text : undefined;
    if (annotation !== this.#annotation) await this.#write(this.#annotation, annotation);
    [this.text, this.#annotation] = [text, annotation];
  }
}

/** A compare-and-swap: a plan that was made with an older record may have distrusted a revision. */
export async function annotateRevisions(
  hub: KubeClient,
  resource: ObjectHead,
  { from, to }: { from: string | undefined; to: string | undefined },
  signal: AbortSignal,
): Promise<ObjectHead> {
  const ref = refOf(resource);
  const { metadata: live } = await hub.get(ref, { ...ref, metadataOnly: true, signal });
  if (live.annotations?.[storedRevisionsAnnotation] !== from) {
    const message = `${storedRevisionsAnnotation} has changed meanwhile`;
    throw new KeelsonError("Conflict", message, { retryable: true });
  }
  const annotations = { [storedRevisionsAnnotation]: to ?? null };
  const metadata = {
    uid: resource.metadata.uid,
    resourceVersion: live.resourceVersion,
    annotations,
  };
  return hub.patch(ref, { ...ref, patch: { metadata }, signal });
}

function entriesOf(text = ""): string[] {
  return text.split(",").filter(Boolean);
}

/** The last revision may have been recorded and never stored, so the one before it counts too. */
function newest(entries: readonly string[]): string[] {
  const numbers = [...new Set(entries.map(numberOf))].slice(-2);
  return entries.filter((it) => numbers.includes(numberOf(it)));
}

function numberOf(entry: string): number {
  return parseInt(entry);
}

function shortened(digest: string): string {
  return hash("sha256", digest, "base64url").slice(0, digestLength);
}
