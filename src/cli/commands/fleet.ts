// `keelson fleet` shows and steers the rollouts of a hub's Fleets.
import type { Command } from "commander";
import { fleetKind, type Fleet } from "../../controller/fleet/fleet-schema.js";
import { getFleet } from "../../controller/fleet/steering/actions.js";
import { viewFleet, type FleetView } from "../../controller/fleet/steering/fleet-view.js";
import { isAtApproval, isSettled, readFleet } from "../../controller/fleet/steering/read-fleet.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { subcommandOf, type Invocation } from "../command.js";
import { addActionCommands, addViewCommands, type SteeringFlags } from "../flags/steering-flags.js";
import { fleetHistoryLines, fleetListLines } from "../output/fleet-status-lines.js";
import type { Line } from "../output/line.js";
import { noneFound, type Outcome } from "../output/outcome.js";
import { printWarning } from "../output/run-printer.js";
import { connectWith } from "../set-run.js";
import { act, statusOutcome, watchUntil, type SteeringScope } from "../steering-run.js";
import * as diff from "./fleet-diff.js";

export function define(command: Command): void {
  command.description("Show and steer the rollouts of a hub's Fleets.");
  addViewCommands(command);
  diff.define(subcommandOf(command, "diff", "Show what applying a Fleet would do"));
  addActionCommands(command);
}

export const examples = {
  "See what is broken, and what is rolling out": "keelson fleet list -A",
  "See what a change would do": "keelson fleet diff -f fleet.yaml",
  "Follow a rollout to its end": "keelson fleet status shop -n platform --watch",
  "Let it into production": "keelson fleet promote shop -n platform",
  "Go back": "keelson fleet rollback shop -n platform",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  if (command.name() === "diff") return diff.run(command, invocation);
  const flags = command.opts<SteeringFlags>();
  const hub = await connectWith(flags, invocation);
  const warned = new Set<string>();
  const query = {
    namespace: flags.namespace ?? hub.context.namespace,
    name: command.args[0] ?? "",
    signal: invocation.signal,
    onWarning(message: string): void {
      if (!warned.has(message)) printWarning(invocation, message);
      warned.add(message);
    },
  };
  const views: Record<string, typeof list> = { list, status, history };
  const steering = { hub, query, flags, invocation };
  const outcome = views[command.name()]?.(steering) ?? act(command.name(), steering);
  return outcome.finally(() => hub.close());
}

async function list({ hub, query, flags }: SteeringScope): Promise<Outcome> {
  const { allNamespaces = false } = flags;
  const namespace = allNamespaces ? undefined : query.namespace;
  const { items } = await hub.client.list(fleetKind, { namespace, signal: query.signal });
  const fleets = (items as ObjectHead[] as Fleet[]).map((fleet) => {
    const { clusters, history, ...view } = viewFleet(fleet, []);
    const { ready, progressing, failed, unreachable, waiting } = fleet.status ?? {};
    return { ...view, counts: { ready, progressing, failed, unreachable, waiting } };
  });
  const lines = (): Line[] => fleetListLines(fleets, allNamespaces);
  return { status: 0, document: { fleets }, lines, whenEmpty: noneFound("Fleets", namespace) };
}

async function status(steering: SteeringScope): Promise<Outcome> {
  const { hub, query, flags } = steering;
  const { revision, untilApproval } = flags;
  const isOther = (view: FleetView): boolean => !!revision && view.revision !== revision;
  const asked = { ...query, untilApproval };
  // A stage that selects no cluster is for a person to look at.
  const isThere = (view: FleetView): boolean =>
    view.ready ||
    (isAtApproval(view, asked) &&
      view.stages.some((it) => it.state === "AwaitingApproval" && it.clusters > 0));
  const isOver = (view: FleetView): boolean => isSettled(view, asked) || isOther(view);
  const view =
    flags.watch || untilApproval
      ? await watchUntil(isOver, { ...steering, query: asked }, flags.timeout)
      : await readFleet(hub, query);
  if (isOther(view))
    query.onWarning(
      `the newest revision is ${view.revision ?? "not made yet"}, and not ${revision}`,
    );
  return statusOutcome(view, isThere(view) && !isOther(view), flags.full);
}

async function history({ hub, query }: SteeringScope): Promise<Outcome> {
  const { namespace, name, history } = viewFleet(await getFleet(hub.client, query), []);
  const lines = (): Line[] => fleetHistoryLines(history);
  return {
    status: 0,
    document: { namespace, name, history },
    lines,
    whenEmpty: "No rollouts yet.",
  };
}
