// Decides what adding a cluster would write, and refuses what is wrong before anything is written.
import type { Cluster } from "../../cluster/cluster.js";
import type { PolicyRule } from "../../kubernetes/index.js";
import { hasCode, KeelsonError, withAddedLine } from "../../objects/errors.js";
import { idOf, refOf, subjectOf, type NamespacedName } from "../../objects/identity.js";
import { secretKind } from "../../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import type { Fleet } from "../fleet/fleet-schema.js";
import { isCluster, selects } from "../fleet/selection.js";
import {
  bindingsOf,
  defaultAccountNamespace,
  rightsAnnotation,
  serialOf,
  serviceAccountOf,
  tokenSecretOf,
} from "./account-objects.js";
import { exists, findAccountObjects } from "./account.js";
import {
  annotated,
  clusterRecordOf,
  withEdits,
  type ClusterRecord,
  type Edits,
  type Secret,
} from "./cluster-secret.js";
import { accountNameFor, clusterUidOf, leadsTo, storedRouteOf } from "./identity.js";
import { chooseRights, rightsSchema, rulesOf, type Rights } from "./rights.js";
import {
  contextRoute,
  mergeOverrides,
  routeFor,
  type Route,
  type RouteOverrides,
} from "./route.js";
import { readFleets, readManifestsByCluster, summaryOf } from "./list.js";

/** What is not given stays as the last run left it. */
export interface AddRequest extends NamespacedName {
  labels?: Edits;
  variables?: Edits;
  rights: Partial<Rights>;
  route: RouteOverrides;
  accountNamespace?: string;
  /** Only the hub reaches the server, so try the credential at the context's address. */
  skipServerCheck?: boolean;
  /** Replace the token. */
  rotate?: boolean;
  /** Replace a kubeconfig that someone else stored. */
  adopt?: boolean;
}

export interface AddPlan {
  stored: Secret | undefined;
  /** With its new labels and variables, and not yet its new credential. */
  secret: Secret;
  record: ClusterRecord;
  route: Route;
  rules: PolicyRule[] | undefined;
  tokenSecret: KubeObject;
  /** What the account lacks on the cluster, and what it has but no longer needs. */
  missing: KubeObject[];
  stale: ObjectHead[];
  /** The Fleets that will select the cluster, and those that no longer will. Absent if forbidden. */
  fleets: { selecting: string[]; leaving: { name: string; deletesSet: boolean }[] } | undefined;
}

export async function planAdd(
  hub: Cluster,
  target: Cluster,
  request: AddRequest,
  signal: AbortSignal,
): Promise<AddPlan> {
  const place = { namespace: request.namespace, name: request.name };
  const stored = await hub.client.find("Secret", { ...place, signal });
  const earlier = clusterRecordOf(stored);
  if (stored) refuseForeign(stored, request);
  const { route, ...routing } = chooseRoute(hub, target, request, stored);
  const secret = withEdits(
    stored ?? ({ ...secretKind, metadata: place } as Secret),
    request.labels,
    request.variables,
  );
  const write = stored ? "replace" : "create";
  await hub.client[write](secret, { dryRun: true, signal }).catch((error: unknown) => {
    if (!hasCode(error, "NotFound")) throw error;
    const message = `the hub has no namespace ${place.namespace}; create it, or name another with -n`;
    throw new KeelsonError("NotFound", message);
  });

  const uid = await clusterUidOf(target, signal);
  if (stored) {
    const routes = [route, contextRoute(target.config)];
    refuseOtherCluster(stored, target, await leadsTo(hub, stored, { uid, routes }, signal));
  }
  const account = {
    namespace: request.accountNamespace ?? earlier?.account.namespace ?? defaultAccountNamespace,
    name: await accountNameFor(hub, place, signal),
  };
  const live = await target.client
    .find("ServiceAccount", { ...account, signal })
    .catch((error: unknown) => {
      const advice = `If context "${target.config.context}" administers only some namespaces, name them with --namespaces and --account-namespace.`;
      throw hasCode(error, "Forbidden") ? withAddedLine(error, advice) : error;
    });
  const had = annotated(live, rightsAnnotation, rightsSchema) ?? earlier?.rights;
  const rights = chooseRights(request.rights, had);
  const rules = await rulesOf(target.client, rights, signal);

  const namespaces = [...rights.namespaces, ...(had?.namespaces ?? [])];
  const found = await findAccountObjects(target.client, account, namespaces, signal);
  // A token of an account that was deleted is void, also if the account is made again.
  const newest = Math.max(0, ...found.map(serialOf));
  const tokenSecret = tokenSecretOf(account, newest + Number(!live || !newest || !!request.rotate));
  const owner = `the Secret ${place.namespace}/${place.name} on ${hub.config.server}`;
  const wanted = [
    serviceAccountOf(account, rights, owner),
    ...bindingsOf(account, rights),
    tokenSecret,
  ];
  const present = await Promise.all(wanted.map((it) => exists(target.client, it, account, signal)));
  const wantedIds = new Set(wanted.map((it) => idOf(refOf(it))));
  const clusterUid = uid ?? earlier?.clusterUid;
  return {
    ...{ stored, secret, route, rules, tokenSecret },
    record: { account, rights, server: route.server, clusterUid, ...routing },
    missing: wanted.filter((_, at) => !present[at]),
    stale: found.filter((it) => !wantedIds.has(idOf(refOf(it)))),
    fleets: await fleetsOf(hub, stored, secret, signal),
  };
}

function refuseForeign(stored: Secret, { adopt }: AddRequest): void {
  const object = refOf(stored);
  const refusal = (problem: string): KeelsonError =>
    new KeelsonError("Refused", `${subjectOf(object)} ${problem}`, { object });
  if (stored.metadata.deletionTimestamp) throw refusal("is being deleted; wait until it is gone");
  if (clusterRecordOf(stored)) return;
  if (!isCluster(stored)) throw refusal("exists, and is not a cluster's; choose another name");
  if (!adopt) {
    throw refusal(
      "holds a kubeconfig that 'keelson cluster add' did not write; pass --adopt to replace it",
    );
  }
}

/** Its Manifests would come to apply to, and prune from, a cluster that nobody meant. */
function refuseOtherCluster(
  stored: Secret,
  { config }: Cluster,
  isSame: boolean | undefined,
): void {
  if (isSame) return;
  const object = refOf(stored);
  const context = `context "${config.context}"`;
  const problem =
    isSame === false
      ? `leads to another cluster than ${context}`
      : `may lead to another cluster than ${context}: its address differs, and its credential does not show which it is`;
  const message = `${subjectOf(object)} ${problem}; choose another name, or run 'keelson cluster remove ${object.name}' first`;
  throw new KeelsonError("Refused", message, { object });
}

function chooseRoute(
  hub: Cluster,
  { config }: Cluster,
  request: AddRequest,
  stored: Secret | undefined,
): Pick<ClusterRecord, "overridden" | "skipServerCheck"> & { route: Route } {
  const [earlier, before] = [clusterRecordOf(stored), stored && storedRouteOf(stored)];
  const kept = before && earlier?.overridden.map((key) => [key, before[key] ?? ""] as const);
  const overrides = mergeOverrides(Object.fromEntries(kept ?? []), request.route);
  const context = { name: config.context ?? "", insecure: config.access().insecure ?? false };
  const route = routeFor({ ...contextRoute(config), ...context }, overrides, hub.config.server);
  const wasSkipped = earlier?.server === route.server && earlier.skipServerCheck;
  return {
    route,
    overridden: (Object.keys(overrides) as (keyof Route)[]).sort(),
    skipServerCheck: request.skipServerCheck || wasSkipped || undefined,
  };
}

async function fleetsOf(
  { client }: Cluster,
  before: Secret | undefined,
  after: Secret,
  signal: AbortSignal,
): Promise<AddPlan["fleets"]> {
  const query = { namespace: after.metadata.namespace, signal };
  const fleets = await readFleets(client, query);
  if (!fleets) return undefined;
  // The Manifest of a removed cluster may still wait to depart, and would then reach its set again.
  const left = before ? [] : (await readManifestsByCluster(client, query))?.(summaryOf(after));
  const hadIt = ({ metadata, spec }: Fleet): boolean =>
    before
      ? selects(spec.clusters, before)
      : (left ?? []).some(({ fleet, deleting }) => fleet === metadata.name && !deleting);
  const selecting = fleets.filter(({ spec }) => selects(spec.clusters, after));
  const leaving = fleets.filter((it) => hadIt(it) && !selecting.includes(it));
  return {
    selecting: selecting.map(({ metadata }) => metadata.name),
    leaving: leaving.map(({ metadata: { name }, spec }) => ({
      name,
      deletesSet: spec.departure === "Delete" && spec.template.deletion !== "Orphan",
    })),
  };
}
