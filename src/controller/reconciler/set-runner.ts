// Plans and applies one input of a resource's set, and notes what it learns in the reconcile's result.
import type { Changes } from "../../apply/changes.js";
import { leaves } from "../../apply/delete/delete-step.js";
import type { Run } from "../../apply/run.js";
import { writes, type Plan } from "../../objects/change-set.js";
import { hasCode, KeelsonError, withAddedLine } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { idOf, type ObjectRef } from "../../objects/identity.js";
import { crdKind, isManifest } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { count, someOf } from "../../objects/phrases.js";
import { executePlan, type RunResult } from "../../sets/execute-plan.js";
import { fromPlain } from "../../sets/inventory/inventory.js";
import type { ApplyOptions } from "../../sets/options.js";
import type { SetContent } from "../../sets/plan/input.js";
import { maskedDiffOf } from "../../sets/plan/masked-diff.js";
import { planSet } from "../../sets/plan/plan-set.js";
import { diffOf, type SetPlan } from "../../sets/plan/set-plan.js";
import type { Chart, ChartFiles } from "../../sources/helm/chart.js";
import { maxListed } from "../status/summaries.js";
import { ownerOf } from "./managed-by.js";
import type { HookContext, ResolvedSpec } from "./options.js";
import { runOptionsOf, type ReconcileResult, type ReconcileScope } from "./reconcile-scope.js";
import { withKind, type Preview } from "./revision.js";
import type { WatchedKind } from "./shared-watches.js";
import { sizeOf } from "./source-budget.js";

export type SetRunResult = ReconcileResult & Pick<Changes, "error">;
export type ResultSoFar = ReconcileResult & { warnings: string[]; watched: WatchedKind[] };

export class SetRunner {
  /** The last plan. */
  plan: SetPlan | undefined;
  /** Whether the chart has been given to the renderer. */
  hasRendered = false;
  /** Whether the chart could not be fetched or rendered, or the patches not applied. */
  hasBadSource = false;
  readonly #scope: ReconcileScope;
  readonly #spec: ResolvedSpec | undefined;
  readonly #result: ResultSoFar;

  /** Without `spec`, the input is the set's stored revision. */
  constructor(scope: ReconcileScope, spec: ResolvedSpec | undefined, result: ResultSoFar) {
    this.#scope = scope;
    this.#spec = spec;
    this.#result = result;
    // A Manifest has no code of an operator's.
    if (isManifest(scope.resource)) return;
    scope.draft.secrets.push(() => {
      if (this.plan) return this.plan.input.content;
      const objects = spec?.objects.map((it) => withKind(it, scope.cluster.client.scheme)) ?? [];
      return {
        ...spec,
        objects: objects.filter((it) => fieldAt(it, "apiVersion")) as KubeObject[],
      };
    });
  }

  /** The objects, if they are applied as they were resolved. Otherwise only a plan has them. */
  get givenObjects(): readonly object[] | undefined {
    const spec = this.#spec;
    return spec?.chart || spec?.patches?.length ? undefined : spec?.objects;
  }

  context(): HookContext {
    const { cluster, draft } = this.#scope;
    const { isNewRevision = false, watched } = this.#result;
    const objects = this.givenObjects ?? (this.plan ? objectsOf(this.plan) : []);
    return { ...draft.context(this.#scope, watched), cluster, objects, isNewRevision };
  }

  /** Undefined if the chart must be rendered, which is left to the run that stores the render. */
  async preview(): Promise<Preview | undefined> {
    const { reconcile, ...rest } = await this.#options();
    const needsRender = new KeelsonError("Aborted", "the chart is yet to be rendered");
    const beforeRendering = (): never => {
      throw needsRender;
    };
    const options = { ...rest, reconcile: { ...reconcile, beforeRendering }, isPreview: true };
    const input = this.#input();
    return this.#scope.set.withRun(options, async (run) => {
      const plan = await this.#plan(run, input, options).catch((error: unknown) => {
        if (error !== needsRender) throw error;
      });
      return plan ? { plan, ...(await diffOf(run, plan)) } : undefined;
    });
  }

  /** What `apply` would do, masked as for `keelson diff`. A new render is stored nowhere. */
  async diff(onEvent: ApplyOptions["onEvent"]): Promise<Plan> {
    const { set, resource, options: callbacks } = this.#scope;
    const options = { ...(await this.#options()), isPreview: true, onEvent };
    return set.changes(options, async (run) => {
      const plan = await this.#plan(run, this.#input(), options);
      await callbacks.checkObjects?.(resource, this.context());
      return maskedDiffOf(run, plan);
    });
  }

  async apply(): Promise<SetRunResult> {
    const { set, resource, options: callbacks } = this.#scope;
    const options = await this.#options();
    const input = this.#input();
    return set.withRun(options, async (run) => {
      const planAgain = async (): Promise<SetPlan> => {
        const plan = await this.#plan(run, input, options);
        if (!this.givenObjects) await callbacks.checkObjects?.(resource, this.context());
        return plan;
      };
      const plan = await planAgain();
      this.#result.objects = plan.intent.members.length;
      const { reconcile } = options;
      const executed = await executePlan(run, plan, { reconcile, planAgain });
      this.#result.warnings.push(...executed.warnings);
      if (executed.awaitedHook) this.#result.watched.push(executed.awaitedHook);
      return resultOfRun(executed);
    });
  }

  async #plan(run: Run, input: SetContent, options: ApplyOptions): Promise<SetPlan> {
    const { identity } = this.#scope.set;
    this.#result.redact = (text) => run.mask.text(this.#spec?.redact?.(text) ?? text);
    const plan = await planSet(run, identity, input, options).catch((error: unknown) => {
      this.hasBadSource ||= !this.givenObjects && hasCode(error, "InvalidInput");
      throw error;
    });
    if (!this.givenObjects) this.#scope.memory?.charge(sizeOf(plan.input.content.objects));
    this.#result.warnings.push(...plan.warnings);
    // Once it has the other set's labels, its events go to that set alone.
    for (const { item, reason } of plan.prune)
      if (reason === "Moving") this.#result.watched.push(item.ref);
    this.#result.inventory = fromPlain(plan.intent);
    this.#result.objects = plan.basis?.inventory.members.length;
    return (this.plan = plan);
  }

  /** Only a render asks for a chart's files. */
  #input(): SetContent {
    const { spec, isRollback } = this.#scope.settings.fromFleet ?? {};
    if (!this.#spec) return { storedRevision: "current", spec: isRollback ? spec : undefined };
    const { chart, objects, title, folder } = this.#spec;
    const files = (signal: AbortSignal, chart: Chart): Promise<ChartFiles> => {
      this.hasRendered = true;
      // A repository's outage must not be taken for the cluster's.
      return chart.files(signal).catch((error: unknown) => {
        this.hasBadSource = true;
        throw error;
      });
    };
    return {
      objects: objects as KubeObject[],
      chart: chart && {
        tenant: this.#scope.resource.metadata.namespace,
        ...chart,
        files: (signal) => files(signal, chart),
      },
      title,
      folder,
    };
  }

  async #options(): Promise<ApplyOptions> {
    const { resource, settings, options, isFullCheck, forgetApplied } = this.#scope;
    const { wait, createNamespace, adopt, recreate, deleteData, maxDeletes, history } = settings;
    const [spec, context] = [this.#spec, this.context()];
    const { moduleCrd } = options;
    const name = typeof moduleCrd === "function" ? await moduleCrd(resource, context) : moduleCrd;
    // If the controller stops halfway, a return to the last revision must not be taken for drift.
    const beforeWriting =
      context.isNewRevision && settings.drift === "Report" ? forgetApplied : undefined;
    const { reconcile, ...running } = runOptionsOf(this.#scope, { hasInput: !!spec });
    const fromFleet = spec && settings.fromFleet;
    const { variables, patches, skipCrds, isFromSource } = spec ?? {};
    const tenant = resource.metadata.namespace;
    return {
      ...running,
      ...{ wait, createNamespace, adopt, recreate, deleteData, maxDeletes, history },
      ...{ variables, patches, skipCrds },
      reconcile: {
        ...reconcile,
        beforeWriting,
        tenant,
        ownerUid: resource.metadata.uid,
        owner: ownerOf(this.#scope),
        mayBeEmpty: !isFromSource,
        spec: fromFleet?.spec,
        isRollback: fromFleet?.isRollback,
      },
      // Only a source can say that a member has left it.
      prune: !!spec,
      verify: isFullCheck,
      protect: name ? [{ ...crdKind, name }] : [],
    };
  }
}

/** All that a plan may write, or adopt in order to prune. */
function objectsOf({ steps, input, adoption }: SetPlan): object[] {
  const members = [...steps, ...(adoption?.steps ?? [])].map(({ desired }) => desired.object);
  return [...members, ...input.hookObjects];
}

function resultOfRun(result: RunResult): SetRunResult {
  const { plan, reached, inventory, entries: changes } = result;
  const wrote = plan.needsLock && reached !== "plan";
  const objects = wrote ? inventory.members.size : plan.basis?.inventory.members.length;
  const applied = reached === "wait" || reached === "prune";
  const advice = "The hook runs again in a new revision, or if you reconcile again";
  const hasFailedHook = reached !== "plan" && inventory.history?.hooks?.failure;
  const cause = result.error && hasFailedHook ? withAddedLine(result.error, advice) : result.error;
  const isAwaitingHook = result.awaitedHook && cause?.retryable;
  const error = isAwaitingHook ? cause : withBlockedChanges({ ...result, error: cause });
  const isNewRender = !!plan.input.content.chart && plan.revision.isNew;
  return { inventory, objects, changes, wrote, applied, isNewRender, error };
}

/** Adds to a run's error the changes that it never reached, since every retry stops there too. */
function withBlockedChanges({ error, plan, entries }: RunResult): KeelsonError | undefined {
  if (!error || !["ObjectsFailed", "NotHealthy", "Refused"].includes(error.code)) return error;
  const reached = new Set(entries.map(idOf));
  const line = (what: string, planned: ObjectRef[]): string[] => {
    const refs = planned.filter((ref) => !reached.has(idOf(ref)));
    const heading = `meanwhile ${count(refs.length, "object")} cannot be ${what}`;
    return refs.length > 0 ? [`${heading}: ${someOf(refs, maxListed)}`] : [];
  };
  const unwritten = plan.steps.filter(writes).map((it) => it.desired.ref);
  const unpruned = plan.prune.filter((it) => it.action && leaves(it)).map((it) => it.item.ref);
  const lines = [...line("applied or repaired", unwritten), ...line("pruned", unpruned)];
  const { code, message, object, retryable } = error;
  const details = { object, retryable, cause: error };
  return new KeelsonError(code, [message, ...lines].join("\n"), details);
}
