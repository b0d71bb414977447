// Removes a cluster from a hub, leaves its sets in place, and revokes its credential.
import { within } from "../../async/timers.js";
import type { ClusterPool } from "../../cluster/cluster-pool.js";
import type { Cluster } from "../../cluster/cluster.js";
import { KeelsonError, messageOf, throwIfAborted } from "../../objects/errors.js";
import { refOf, subjectOf, type NamespacedName } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { isCluster, selects } from "../fleet/selection.js";
import { accountLabel, defaultAccountNamespace, rightsAnnotation } from "./account-objects.js";
import { deleteAll, findAccountObjects } from "./account.js";
import { annotated, clusterRecordOf, type ClusterRecord } from "./cluster-secret.js";
import { accountNameFor, timeToReach } from "./identity.js";
import { rightsSchema } from "./rights.js";
import {
  clusterSecrets,
  readFleets,
  readManifestsByCluster,
  summaryOf,
  type ManifestSummary,
} from "./list.js";

interface RemoveRequest extends NamespacedName {
  /** The cluster under the user's own login. Without it, the credential revokes itself if it may. */
  target?: Cluster;
  keepCredential?: boolean;
}

const tooFewRights = "it may not delete its own account, and --from-context was not given";

/** Either how the credential will be revoked, or why it will not be. */
type Revocation =
  | { revoke: (signal: AbortSignal) => Promise<void>; reason?: never }
  | { revoke?: never; reason: string };

export interface RemovePlan {
  /** Absent if a run that was cut off left only the account. */
  secret: ObjectHead | undefined;
  /** Each is absent if the user may not list that kind. */
  fleets: string[] | undefined;
  manifests: ManifestSummary[] | undefined;
  account: NamespacedName | undefined;
  revocation: Revocation;
  /** What revokes the credential, given an administrator's context for the cluster. */
  commands: string[];
}

/** Writes nothing. The revocation works for as long as the pool is open. */
export async function planRemove(
  hub: Cluster,
  pool: ClusterPool,
  request: RemoveRequest,
  signal: AbortSignal,
): Promise<RemovePlan> {
  const { namespace, name, target } = request;
  const object = { apiVersion: "v1", kind: "Secret", namespace, name };
  const secret = await hub.client.find("Secret", { namespace, name, metadataOnly: true, signal });
  const record = clusterRecordOf(secret);
  if (secret && !record && !isCluster(secret))
    throw new KeelsonError("Refused", `${subjectOf(object)} is not a cluster's`, { object });
  const ownName = await accountNameFor(hub, request, signal);
  if (!secret) {
    const account = { namespace: defaultAccountNamespace, name: ownName };
    const left =
      target && !request.keepCredential && (await withLogin(target, account, [], signal));
    const commands = revokeCommands({ account });
    if (left) return { secret, fleets: [], manifests: [], account, revocation: left, commands };
    const message = `the namespace ${namespace} has no cluster ${name}; 'keelson cluster list -A' shows them all`;
    throw new KeelsonError("NotFound", message, { object });
  }

  const query = { namespace, signal };
  const [fleets, manifestsOf, secrets] = await Promise.all([
    readFleets(hub.client, query),
    readManifestsByCluster(hub.client, query),
    clusterSecrets(hub.client, query),
  ]);
  const copy = secrets.find(
    (it) => it.metadata.name !== name && clusterRecordOf(it)?.account.name === record?.account.name,
  );
  const revocation = async (): Promise<Revocation> => {
    if (!record) return { reason: "'keelson cluster add' did not make it" };
    if (request.keepCredential) return { reason: "--keep-credential was given" };
    if (copy) return { reason: `the cluster ${copy.metadata.name} has a copy of it` };
    if (record.account.name !== ownName)
      return { reason: "the Secret is a copy or was restored, so another may use it" };
    if (!target) return byItself(pool, request, record, signal);
    const found = await withLogin(target, record.account, record.rights.namespaces, signal);
    if (found) return found;
    const message = `context "${target.config.context}" has no account ${ownName}, so it may be another cluster; name the right one, or leave --from-context out`;
    throw new KeelsonError("Refused", message);
  };
  return {
    secret,
    fleets: fleets?.flatMap((it) => (selects(it.spec.clusters, secret) ? it.metadata.name : [])),
    manifests: manifestsOf?.(summaryOf(secret)),
    account: record?.account,
    revocation: await revocation(),
    commands: record ? revokeCommands(record) : [],
  };
}

/**
 * The Secret goes first and whole. A Fleet deletes a set only while the Secret exists, and would
 * count a revoked credential as a failure of its rollout. Gives why the credential still works.
 */
export async function removeCluster(
  hub: Cluster,
  { secret, revocation }: RemovePlan,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (secret) await deleteAll(hub.client, [secret], { signal });
  if (!revocation.revoke) return revocation.reason;
  return revocation.revoke(signal).then(() => undefined, messageOf);
}

/** Undefined if the cluster has nothing of the account. */
async function withLogin(
  { client }: Cluster,
  account: NamespacedName,
  recorded: readonly string[],
  signal: AbortSignal,
): Promise<Revocation | undefined> {
  const live = await client.find("ServiceAccount", { ...account, signal });
  const { namespaces = recorded } = annotated(live, rightsAnnotation, rightsSchema) ?? {};
  const objects = await findAccountObjects(client, account, namespaces, signal);
  if (objects.length === 0) return undefined;
  await deleteAll(client, objects, { dryRun: true, signal });
  return { revoke: (signal) => deleteAll(client, objects, { signal }) };
}

/**
 * Deleting the account or its binding would take the right to delete the other. So one binding is
 * made the owner of the rest, and the garbage collector finishes what deleting it begins.
 */
async function byItself(
  pool: ClusterPool,
  secret: NamespacedName,
  { account, rights }: ClusterRecord,
  outer: AbortSignal,
): Promise<Revocation> {
  const prepare = async (signal: AbortSignal): Promise<Revocation> => {
    const { client } = await pool.acquire(secret, { signal });
    const objects = await findAccountObjects(client, account, [], signal);
    const owner = objects.find(({ kind }) => kind === "ClusterRoleBinding");
    if (!owner) return { reason: tooFewRights };
    const { apiVersion, kind, metadata } = owner;
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
    const run = async (options: { dryRun?: boolean; signal: AbortSignal }): Promise<void> => {
      for (const ref of objects.filter((it) => it !== owner).map(refOf)) {
        const patch = { metadata: { ownerReferences } };
        await client.patch(ref, { ...ref, patch, metadataOnly: true, ...options });
      }
      await deleteAll(client, [owner], options);
    };
    await run({ dryRun: true, signal });
    return { revoke: (signal) => run({ signal }) };
  };
  if (rights.namespaces.length > 0) return { reason: tooFewRights };
  return within(timeToReach, outer, prepare).catch((error: unknown) => {
    throwIfAborted(outer);
    if (!(error instanceof KeelsonError)) throw error;
    const isForbidden = error.code === "Forbidden";
    return { reason: isForbidden ? tooFewRights : error.message };
  });
}

/** The names in a record are DNS labels, so they need no quotes. */
export function revokeCommands({ account }: Pick<ClusterRecord, "account">): string[] {
  const selector = `-l ${accountLabel}=${account.name}`;
  return [
    `kubectl --context CONTEXT delete secret,serviceaccount -n ${account.namespace} ${selector}`,
    `kubectl --context CONTEXT delete clusterrolebinding,rolebinding -A ${selector}`,
  ];
}
