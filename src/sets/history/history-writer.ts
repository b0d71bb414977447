// Stores a run's revision, records how it ended, and deletes the revisions that are no longer kept.
import type { ApplyStep } from "../../apply/plan/apply-step.js";
import { asRefusal } from "../../apply/refusals.js";
import type { Run } from "../../apply/run.js";
import { KeelsonError, messageOf } from "../../objects/errors.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { secretValuePaths } from "../../objects/secret-values.js";
import type { HookProgress } from "../hooks/hook-progress.js";
import type { SetPlan } from "../plan/set-plan.js";
import type { ReconcileHooks } from "../reconcile-hooks.js";
import {
  currentOf,
  fallbacksAmong,
  isUnfinished,
  trimmed,
  withCurrent,
  type History,
  type RevisionOutcome,
  type RevisionRecord,
} from "./history.js";
import {
  deleteRevisionSecrets,
  isOfRevision,
  listRevisionSecrets,
  packContent,
  revisionNumberOf,
  saltedDigestOf,
  writeRevision,
} from "./revision-secrets.js";
import { isElsewhere } from "./withheld-values.js";

export class HistoryWriter {
  /** As the next write of the inventory is to store it. */
  history: History | undefined;
  readonly #run: Run;
  readonly #plan: SetPlan;
  /** The revisions that may have Secrets. */
  #stored: RevisionRecord[];

  constructor(run: Run, plan: SetPlan) {
    this.#run = run;
    this.#plan = plan;
    this.history = plan.revision.history;
    this.#stored = storedOf(plan.basis?.inventory.history);
  }

  /** Stores a new revision, and takes the lock. Both are done before any member is written. */
  async storeWith(acquire: () => Promise<boolean>, reconcile?: ReconcileHooks): Promise<boolean> {
    const { set, input, revision } = this.#plan;
    const record = currentOf(this.history);
    if (!revision.isNew || !record || record.isUnstored) return acquire();
    const store = async (): Promise<void> => {
      const packed = {
        bytes: await packContent(set, input.content),
        secretsDigest: revision.secretsDigest,
      };
      const listed = [this.#plan.basis?.inventory.history, this.history];
      const numbers = new Set(listed.flatMap((it) => it?.records ?? []).map((it) => it.revision));
      await reconcile?.revisions?.record(saltedDigestOf(packed), {
        revision: record.revision,
        earlier: [...numbers].filter((it) => it !== record.revision),
        fallbacks: fallbacksAmong(this.history?.records ?? []).map((it) => it.revision),
        hasHooks: !!input.content.hasHooks,
      });
      await writeRevision(this.#run, set, record, packed);
    };
    const failure = store().then(
      () => undefined,
      (error: unknown) => error as Error,
    );
    // A chart cannot go on without its render. Other input can, so it saves the round trip.
    const cause = input.content.chart && (await failure);
    if (cause) {
      const { code, message } = asRefusal(cause);
      const text = `a chart's render must be stored, in a Secret beside the inventory: ${message}`;
      throw new KeelsonError(code, text, { cause });
    }
    const isLocked = await acquire().finally(() => failure);
    const error = await failure;
    if (!isLocked) await this.#delete([record], (it) => isOfRevision(it, set, record));
    else if (error && this.history) {
      this.history = withCurrent(this.history, { isUnstored: true });
      const message = `revision ${record.revision} was not stored, so no rollback can return to it: ${error.message}`;
      this.#run.emit({ type: "warning", message });
    }
    return isLocked;
  }

  get isRollingBack(): boolean {
    const record = currentOf(this.history);
    return record?.rollbackOf !== undefined && isUnfinished(record);
  }

  announce(): void {
    const record = currentOf(this.history);
    if (!record || !isUnfinished(record) || (record.isUnstored && !this.history?.limit)) return;
    const { revision, source, rollbackOf } = record;
    this.#run.emit({ type: "revision", revision, source, ...(rollbackOf && { rollbackOf }) });
  }

  recordHooks(hooks: HookProgress | undefined): void {
    this.history &&= { ...this.history, hooks };
  }

  recordRelabelled(): void {
    const release = this.history?.release;
    if (this.history && release)
      this.history = { ...this.history, release: { hooks: release.hooks } };
  }

  /** Returns whether anything changed. */
  recordSecrets(steps: readonly ApplyStep[]): boolean {
    const { set, input } = this.#plan;
    const { chart } = input.content;
    const isWithheld = (object: KubeObject): boolean =>
      isElsewhere(object, set.namespace) && secretValuePaths(object).length > 0;
    if (!this.history || !chart || input.isStored || currentOf(this.history)?.hasWrittenSecrets)
      return false;
    const isDone = ({ desired, action, isApplied }: ApplyStep): boolean =>
      !isWithheld(desired.object) || (!!isApplied && action !== "failed");
    if (!input.content.objects.some(isWithheld) || !steps.every(isDone)) return false;
    this.history = withCurrent(this.history, { hasWrittenSecrets: true });
    return true;
  }

  /** A revision that has ended well keeps its outcome. Returns whether anything changed. */
  recordOutcome(outcome: RevisionOutcome): boolean {
    const record = currentOf(this.history);
    if (!this.history || !record || !isUnfinished(record) || record.outcome === outcome)
      return false;
    // A run that neither wrote nor waited has learnt nothing of a failure.
    if (record.outcome && outcome === "Applied" && !this.#plan.needsLock) return false;
    this.history = trimmed(withCurrent(this.history, { outcome }));
    return true;
  }

  /** For once the inventory has been stored. Also deletes what a killed run left behind. */
  async deleteDropped(): Promise<void> {
    const { set } = this.#plan;
    const kept = storedOf(this.history);
    const dropped = this.#stored.filter(({ id }) => !kept.some((it) => it.id === id));
    this.#stored = kept;
    // A later revision's Secret may be that of a run that is about to take the lock.
    const last = currentOf(this.history)?.revision ?? 0;
    const isDropped = (secret: KubeObject): boolean =>
      (revisionNumberOf(secret, set) ?? 0) <= last &&
      !kept.some((it) => isOfRevision(secret, set, it));
    if (dropped.length > 0) await this.#delete(dropped, isDropped);
  }

  /** What cannot be deleted now is found again when the next revision is dropped. */
  async #delete(records: RevisionRecord[], goes: (secret: KubeObject) => boolean): Promise<void> {
    const run = this.#run;
    try {
      const secrets = await listRevisionSecrets(run, this.#plan.set, records);
      await deleteRevisionSecrets(run, secrets.filter(goes));
    } catch (error) {
      const message = `an old revision was not deleted: ${messageOf(error)}`;
      if (!run.signal.aborted) run.emit({ type: "warning", message });
    }
  }
}

function storedOf(history: History | undefined): RevisionRecord[] {
  return history?.records.filter(({ isUnstored }) => !isUnstored) ?? [];
}
