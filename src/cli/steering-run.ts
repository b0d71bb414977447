// Sends a person's action to a Fleet, and follows the Fleet on the terminal.
import { defaultTimeout } from "../apply/options.js";
import { within } from "../async/timers.js";
import type { Cluster } from "../cluster/cluster.js";
import { getFleet, steerFleet, type SteerOptions } from "../controller/fleet/steering/actions.js";
import {
  groupClusters,
  viewFleet,
  type FleetView,
} from "../controller/fleet/steering/fleet-view.js";
import {
  followFleet,
  isRollingBack,
  type FleetQuery,
} from "../controller/fleet/steering/read-fleet.js";
import { longestDuration } from "../objects/duration.js";
import { hasCode, KeelsonError, throwIfAborted } from "../objects/errors.js";
import type { Invocation } from "./command.js";
import { canAsk, confirm } from "./confirm.js";
import type { SteeringFlags } from "./flags/steering-flags.js";
import {
  clusterGroupLines,
  describeRevision,
  fleetStatusLines,
  headlineOf,
} from "./output/fleet-status-lines.js";
import { linesOf } from "./output/line.js";
import { jsonLines, type Outcome } from "./output/outcome.js";

export interface SteeringScope {
  hub: Cluster;
  query: FleetQuery;
  flags: SteeringFlags;
  invocation: Invocation;
}

type Action = SteerOptions["action"];

export async function act(subcommand: string, steering: SteeringScope): Promise<Outcome> {
  const action = subcommand as Action;
  const { hub, query, flags } = steering;
  const { namespace, name } = query;
  const before = viewFleet(await getFleet(hub.client, query), []);
  // A pause must not be refused because a revision has just arrived.
  const revision = flags.revision ?? (action === "pause" ? undefined : before.revision);
  const stage = flags.stage ?? before.actions.promote;
  const { to } = flags;
  await askFirst(action, before, steering);
  const fleet = await steerFleet(hub.client, { ...query, action, revision, stage, to });
  const view = viewFleet(fleet, []);
  if (action === "rollback" && flags.wait) return awaitRollback(view, steering);

  const newest = `revision ${describeRevision(view, view.revision)}`;
  const done = {
    promote: `promoted: ${newest} may enter stage ${stage}`,
    pause: `paused at ${newest}`,
    resume: `resumed at ${newest}`,
    retry: `is trying ${newest} again`,
    rollback: `is returning to revision ${describeRevision(view, view.lastGoodRevision)}`,
  }[action];
  const next =
    fleet.spec.suspend && action !== "rollback"
      ? `It rolls nothing out until: keelson fleet resume ${name} -n ${namespace}`
      : `To follow it: keelson fleet status ${name} -n ${namespace} --watch`;
  const { state, reason, message, lastGoodRevision } = view;
  return {
    status: 0,
    document: {
      ...{ namespace, name, action, revision: view.revision, lastGoodRevision },
      ...{ state, reason, message, stage: action === "promote" ? stage : undefined },
    },
    lines: () => linesOf(`fleet/${name} ${done}\n${next}`),
  };
}

/** The revision may have changed since the person last looked. What would be refused is not asked. */
async function askFirst(action: Action, view: FleetView, steering: SteeringScope): Promise<void> {
  const { hub, flags, invocation } = steering;
  if (flags.revision || flags.yes || !canAsk()) return;
  const { stage = view.actions.promote, to = view.actions.rollback } = flags;
  const newest = describeRevision(view, view.revision);
  const questions: Partial<Record<Action, string>> = {
    promote: stage && `Let revision ${newest} enter stage ${stage}`,
    rollback: to && `Return every cluster from revision ${newest} to ${describeRevision(view, to)}`,
  };
  const { context, server } = hub.config;
  const where = `for Fleet ${view.namespace}/${view.name} on ${context ?? server}`;
  if (questions[action]) await confirm(`${questions[action]}, ${where}`, invocation);
}

async function awaitRollback(asked: FleetView, steering: SteeringScope): Promise<Outcome> {
  const { timeout = defaultTimeout } = steering.flags;
  const view = await watchUntil((it) => !isRollingBack(it), steering, timeout).catch(
    (cause: unknown) => {
      if (!(cause instanceof KeelsonError)) throw cause;
      const message = `the rollback is under way, but is no longer followed: ${cause.message}`;
      throw new KeelsonError(cause.code, message, { cause });
    },
  );
  const target = asked.lastGoodRevision;
  const astray = view.clusters.filter(
    ({ state, revision }) => revision !== target || !["ready", "leaving"].includes(state),
  );
  const isBack = astray.length === 0 && view.clusters.some(({ state }) => state === "ready");
  if (!isBack || view.lastGoodRevision !== target) return statusOutcome(view, false);
  const text = `fleet/${view.name} rolled back: revision ${describeRevision(view, target)} is ready on every cluster
It stays there until you retry, or a changed source or changed values arrive.
To hold those too: keelson fleet pause ${view.name} -n ${view.namespace}`;
  return { ...statusOutcome(view, true), lines: () => linesOf(text) };
}

export function statusOutcome(view: FleetView, isHealthy: boolean, full = false): Outcome {
  return {
    status: isHealthy ? 0 : 1,
    document: { ...view, groups: groupClusters(view.clusters) },
    lines: () => fleetStatusLines(view, full),
  };
}

/** Shows each change on the way. At the timeout, gives the Fleet as it was last seen. */
export async function watchUntil(
  isOver: (view: FleetView) => boolean,
  { hub, query, invocation: { terminal, format } }: SteeringScope,
  timeout = longestDuration,
): Promise<FleetView> {
  let last: FleetView | undefined;
  const show = (view: FleetView): void => {
    const headline = headlineOf(view);
    const isNews = !last || headline !== headlineOf(last);
    if (format === "ndjson" && isNews) terminal.print(jsonLines({ type: "status", ...view }));
    if (format !== "text") return;
    if (terminal.isLive) terminal.showLive([{ text: headline }, ...clusterGroupLines(view)]);
    else if (isNews) terminal.note({ text: headline });
  };
  try {
    await within(timeout, query.signal, async (signal) => {
      for await (const view of followFleet(hub, { ...query, signal })) {
        if (!isOver(view)) show(view);
        if (isOver((last = view))) return;
      }
    });
  } catch (error) {
    throwIfAborted(query.signal);
    if (!last || !hasCode(error, "Timeout")) throw error;
    query.onWarning(error.message);
  }
  return last as FleetView;
}
