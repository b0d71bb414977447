// Reads a Fleet and its clusters from the hub, once or until something has come about.
import { isDeepStrictEqual } from "node:util";
import { withRun } from "../../../apply/run.js";
import { SourceHealth } from "../../../apply/wait/source-health.js";
import { sleep } from "../../../async/timers.js";
import type { Cluster } from "../../../cluster/cluster.js";
import { ignoring, KeelsonError, throwIfAborted } from "../../../objects/errors.js";
import { fleetLabel } from "../../../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../../../objects/kube-object.js";
import { clusterSecrets } from "../../clusters/list.js";
import { manifestKind, type Manifest } from "../../manifest/manifest-schema.js";
import type { Fleet } from "../fleet-schema.js";
import { listNames } from "../fleet-summary.js";
import { clusterOf, specFor } from "../manifests.js";
import { belongsTo } from "../ownership.js";
import { selectClusters } from "../selection.js";
import { getFleet } from "./actions.js";
import { viewFleet, type FleetView } from "./fleet-view.js";

const pollInterval = 500;
/** A cluster's message can change while the Fleet's status stays as it is. */
const rereadInterval = 5000;

export interface FleetQuery {
  namespace: string;
  name: string;
  signal: AbortSignal;
  onWarning: (message: string) => void;
  /** A wait for approval is then checked against the source too. */
  untilApproval?: boolean;
}

export function isAtApproval({ reason }: FleetView, { untilApproval }: FleetQuery): boolean {
  return !!untilApproval && reason === "AwaitingApproval";
}

/** Whether the Fleet says that there is nothing more to wait for. */
export function isSettled(view: FleetView, query: FleetQuery): boolean {
  return view.ready || view.stalled || isAtApproval(view, query);
}

export async function readFleet(hub: Cluster, query: FleetQuery): Promise<FleetView> {
  return viewOf(hub, await getFleet(hub.client, query), query);
}

/** Gives the Fleet now, and again whenever it may have changed. Outlasts an outage of the hub. */
export async function* followFleet(hub: Cluster, query: FleetQuery): AsyncGenerator<FleetView> {
  const { signal, onWarning } = query;
  let last: { version?: string; at: number } | undefined;
  for (let isDown = false; ; await sleep(pollInterval, signal)) {
    try {
      const fleet = await getFleet(hub.client, query);
      const version = fleet.metadata.resourceVersion;
      if (version === last?.version && Date.now() < (last?.at ?? 0) + rereadInterval) continue;
      const view = await viewOf(hub, fleet, query);
      [last, isDown] = [{ version, at: Date.now() }, false];
      yield view;
    } catch (error) {
      throwIfAborted(signal);
      if (!last || !(error instanceof KeelsonError && error.retryable)) throw error;
      if (!isDown) onWarning(`what is shown may be out of date: ${error.message}`);
      isDown = true;
    }
  }
}

/** A status that is about an earlier source, or earlier cluster Secrets, is neither ready nor stalled. */
async function viewOf(hub: Cluster, fleet: Fleet, query: FleetQuery): Promise<FleetView> {
  const { namespace, name, signal, onWarning } = query;
  const labelSelector = `${fleetLabel}=${name}`;
  const [listed, secrets] = await Promise.all([
    hub.client.list(manifestKind, { namespace, labelSelector, signal }),
    clusterSecrets(hub.client, { namespace, signal }).catch(ignoring("Forbidden")),
  ]);
  const manifests = (listed.items as ObjectHead[] as Manifest[]).filter((it) =>
    belongsTo(fleet, it),
  );
  const view = viewFleet(fleet, manifests, secrets);
  if (!isSettled(view, query)) return view;

  const onEvent = (event: { type: string; message?: string }): void => {
    if (event.type === "warning") onWarning(event.message ?? "");
  };
  const source = await withRun(hub.context, { signal, onEvent }, {}, (run) =>
    new SourceHealth(run, { resolvesTags: true }).behind(fleet as ObjectHead as KubeObject),
  );
  const isUnknown = source?.status === "Unknown";
  if (isUnknown && view.stalled) return view;
  const message = source?.message ?? (view.ready && unreadChange(fleet, view, manifests, secrets));
  if (!message) return view;
  const reason = isUnknown ? "Unknown" : "Pending";
  return { ...view, state: "Processing", reason, message, ready: false, stalled: isUnknown };
}

function unreadChange(
  fleet: Fleet,
  { clusters }: FleetView,
  manifests: readonly Manifest[],
  secrets: readonly ObjectHead[] = [],
): string | undefined {
  const specs = new Map(manifests.map((it) => [clusterOf(it), it.spec]));
  const edited = selectClusters(fleet.spec.clusters, secrets).filter((cluster) => {
    const [wanted, given] = [specFor(fleet, fleet.spec, cluster), specs.get(cluster.name)];
    return (["variables", "values", "patches"] as const).some(
      (field) => !isDeepStrictEqual(wanted[field], given?.[field]),
    );
  });
  const changed = [
    ...edited,
    ...clusters.filter(({ state }) => !["ready", "leaving"].includes(state)),
  ];
  const names = [...new Set(changed.map(({ name }) => name))];
  return names.length > 0
    ? `its controller has yet to act on a change of ${listNames(names)}; if that lasts, check that it runs`
    : undefined;
}

/** Whether a cluster has yet to return from a revision that is rolled back, or to say how that went. */
export function isRollingBack({
  rejection,
  lastGoodRevision,
  history,
  clusters,
}: FleetView): boolean {
  const numbers = new Map(history.map(({ revision, number }) => [revision, number]));
  const numberOf = (id = ""): number => numbers.get(id) ?? NaN;
  const isPending = ({ state, revision }: FleetView["clusters"][number]): boolean =>
    state === "progressing" ||
    (!["leaving", "unreachable"].includes(state) &&
      numberOf(revision) > numberOf(lastGoodRevision));
  return rejection !== undefined && clusters.some(isPending);
}
