// A run on a project: its clusters and their connections, and how its failures add up to one error.
import { review } from "../../apply/delete/access.js";
import type { RunOptions } from "../../apply/options.js";
import type { Earlier } from "../../apply/plan/plan-steps.js";
import type { Impersonation } from "../../client/config/connection-config.js";
import type { Cluster } from "../../cluster/cluster.js";
import type { ConnectOptions } from "../../cluster/connect.js";
import { everyCluster, rollOut, type FleetEvent } from "../../fleet/rollout.js";
import type { RolloutPolicy } from "../../fleet/waves.js";
import { compileHealthChecks } from "../../health/checks.js";
import type { RunEvent } from "../../objects/change-set.js";
import { groupBy } from "../../objects/grouping.js";
import { serviceAccountUser } from "../../objects/identity.js";
import { isBinding, isRole } from "../../objects/kinds.js";
import { firstLines, listOf } from "../../objects/phrases.js";
import type { ObjectSet } from "../../sets/object-set.js";
import type { ProjectRunOptions } from "../options.js";
import type { SetRef } from "../project-set.js";
import {
  ProjectError,
  type ProjectClusterResult,
  type ProjectEvent,
  type ProjectResult,
  type ProjectSetResult,
} from "../results.js";
import { reportOf } from "./set-results.js";

export class ProjectRun {
  readonly #open = new Map<string, Cluster>();
  readonly #warned = new Set<string>();

  constructor(
    readonly project: string,
    readonly environment: string,
    readonly contexts: readonly string[],
    private readonly connection: ConnectOptions,
    readonly options: ProjectRunOptions & { isPreview?: boolean; renamedFrom?: string },
  ) {}

  /** A set is planned more than once, and warns only once. */
  emit(event: ProjectEvent): void {
    const key =
      event.type === "warning" ? JSON.stringify([event.context, event.set, event.message]) : "";
    if (this.#warned.has(key)) return;
    if (key) this.#warned.add(key);
    this.options.onEvent?.(event);
  }

  /** Calls `work` on each cluster: at once, or in waves. A cluster fails if one of its sets does. */
  async onClusters<Entry>(
    work: (on: ClusterRun) => Promise<ProjectSetResult<Entry>[]>,
    {
      contexts = this.contexts,
      policy,
    }: { contexts?: readonly string[]; policy?: RolloutPolicy } = {},
  ): Promise<ProjectClusterResult<Entry>[]> {
    const { signal = new AbortController().signal, timeout } = this.options;
    const results = new Map<string, ProjectSetResult<Entry>[]>();
    const hasFailedSets = new Error();
    const onEvent = (event: FleetEvent): void => {
      if (event.type === "warning" || (event.type === "wave" && policy)) this.emit(event);
    };
    const ended = await rollOut(
      contexts,
      async (cluster, { context }) => {
        const sets = await work(new ClusterRun(this, context, cluster));
        results.set(context, sets);
        if (sets.some(({ error }) => error)) throw hasFailedSets;
      },
      {
        connection: this.connection,
        open: this.#open,
        policy: policy ?? everyCluster,
        signal,
        timeout,
        onEvent,
      },
    );
    return ended.map(({ context, state, wave, error }) => ({
      context,
      state:
        state === "ready"
          ? "done"
          : state === "failed" || state === "unreachable"
            ? state
            : "notReached",
      ...(policy && { wave }),
      sets: results.get(context) ?? [],
      ...(!!error && error !== hasFailedSets && { error: reportOf(error) }),
    }));
  }

  /** Throws if any cluster or set has failed. `headline` says what that means. */
  conclude<Entry>(
    clusters: ProjectClusterResult<Entry>[],
    headline: string,
    plan?: string,
  ): ProjectResult<Entry> {
    const result = { project: this.project, environment: this.environment, plan, clusters };
    const failures = clusters.flatMap(({ context, sets, error }) => [
      ...(error ? [{ context, ...error }] : []),
      ...sets.flatMap((it) =>
        it.error ? { context, ...it.error, message: `set ${it.set}: ${it.error.message}` } : [],
      ),
    ]);
    const aborted = this.options.signal?.aborted;
    if (failures.length === 0 && !aborted) return result;
    const causes = [...groupBy(failures, ({ message }) => message)].map(
      ([message, group]) =>
        `${listOf(
          group.map(({ context }) => context),
          5,
        )}: ${message}`,
    );
    const codes = failures.map(({ code }) => code);
    const worst =
      codes.find((it) => it === "StalePlan") ??
      codes.find((it) => it !== "NotHealthy") ??
      "NotHealthy";
    const message = [aborted ? "interrupted" : headline, ...firstLines(causes, 20)].join("\n");
    throw new ProjectError(aborted ? "Aborted" : worst, message.replaceAll("\n", "\n  "), result);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#open.values()].map((it) => it.close()));
  }
}

export class ClusterRun {
  constructor(
    readonly run: ProjectRun,
    readonly context: string,
    readonly cluster: Cluster,
  ) {}

  /** `earlier` is given while the set is checked, when those steps have not been applied yet. */
  async handleOf(set: SetRef, earlier?: Earlier): Promise<ObjectSet> {
    const { cluster } = this;
    const { name, namespace, healthChecks = [] } = set;
    const impersonate = await this.#accountOf(set, earlier);
    if (!impersonate && healthChecks.length === 0) return cluster.objectSet(name, { namespace });
    const healthChecker = await compileHealthChecks(
      healthChecks,
      cluster.conventions.healthChecker,
    );
    return cluster.derive({ healthChecker, impersonate }).objectSet(name, { namespace });
  }

  /**
   * The user acts as themselves with `--as`, while the account's rights are yet to be applied, and
   * in a run that only reads, if they may not act as the account.
   */
  async #accountOf(
    { namespace, serviceAccountName: name }: SetRef,
    earlier?: Earlier,
  ): Promise<Impersonation | undefined> {
    const { client, config } = this.cluster;
    const isGranting = earlier?.steps.some(({ desired: { ref } }) => isRole(ref) || isBinding(ref));
    if (!name || config.impersonate || isGranting) return undefined;
    const { isPreview, signal = new AbortController().signal } = this.run.options;
    const request = { verb: "impersonate", resource: "serviceaccounts", namespace, name };
    if (isPreview && (await review({ client, signal }, request))?.allowed === false)
      return undefined;
    return { user: serviceAccountUser(namespace, name) };
  }

  /** The options of a call on one set. Unless it `writes`, only its warnings and waits are passed on. */
  optionsFor({ name: set }: SetRef, own: { timeout?: number } = {}, writes = false): RunOptions {
    const { signal, timeout = own.timeout, logs } = this.run.options;
    const onEvent = (event: RunEvent): void => {
      if (writes || event.type === "warning" || event.type === "waiting")
        this.run.emit({ ...event, context: this.context, set });
    };
    return { signal, timeout, logs, onEvent };
  }

  warn(message: string): void {
    this.run.emit({ type: "warning", message, context: this.context });
  }
}

/** Reports the start and the end of a set's writes. */
export async function withSetEvents(
  on: ClusterRun,
  { name: set, namespace }: SetRef,
  work: () => Promise<ProjectSetResult>,
): Promise<ProjectSetResult> {
  const event = { type: "set", context: on.context, set, namespace } as const;
  on.run.emit({ ...event, state: "running" });
  const result = await work();
  on.run.emit({ ...event, state: result.state });
  return result;
}
