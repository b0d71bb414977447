// Adds a cluster: makes its account, tries the credential, and only then stores it on the hub.
import { isDeepStrictEqual } from "node:util";
import type { ConnectionConfig } from "../../client/config/connection-config.js";
import { loadInlineConfig } from "../../client/config/inline-kubeconfig.js";
import type { Cluster } from "../../cluster/cluster.js";
import { maskerOf } from "../../masking/text-masking.js";
import { hasCode, ignoring, KeelsonError, messageOf, withAddedLine } from "../../objects/errors.js";
import { serviceAccountUser } from "../../objects/identity.js";
import type { ObjectHead } from "../../objects/kube-object.js";
import { defaultAccountNamespace, rightsAnnotation } from "./account-objects.js";
import { awaitToken, deleteAll } from "./account.js";
import { withCredential } from "./cluster-secret.js";
import { timeToReach } from "./identity.js";
import type { AddPlan } from "./plan-add.js";
import { kubeconfigOf } from "./route.js";
import { summaryOf, type ClusterSummary } from "./list.js";
import { verifyCredential } from "./verify.js";

export interface Added extends ClusterSummary {
  action: "created" | "configured" | "unchanged";
}

/**
 * The stored credential works throughout: rights and tokens are added first, and taken away last.
 * After a kill at any point, the same request finishes the work.
 */
export async function addCluster(
  hub: Cluster,
  target: Cluster,
  plan: AddPlan,
  signal: AbortSignal,
): Promise<Added> {
  const { stored, record, missing, stale } = plan;
  const created: ObjectHead[] = [];
  const kubeconfig = await makeCredential(target, plan, created, signal).catch(
    async (error: unknown) => {
      const undo = { signal: AbortSignal.timeout(timeToReach) };
      const outcome = await deleteAll(target.client, created.toReversed(), undo).then(
        () => "Nothing was stored on the hub.",
        () => unfinished(plan),
      );
      throw error instanceof KeelsonError ? withAddedLine(error, outcome) : error;
    },
  );

  const secret = withCredential(plan.secret, kubeconfig, record);
  const isStored = isDeepStrictEqual(secret, stored);
  try {
    if (missing.length + stale.length > 0) {
      const annotations = { [rightsAnnotation]: JSON.stringify(record.rights) };
      const patch = { metadata: { annotations } };
      await target.client.patch("ServiceAccount", { ...record.account, patch, signal });
    }
    // One write, so that no Fleet sees the labels without the variables. It fails if the Secret changed.
    if (!isStored) await hub.client[stored ? "replace" : "create"](secret, { signal });
    await deleteAll(target.client, stale, { signal });
  } catch (error) {
    throw error instanceof KeelsonError ? withAddedLine(error, unfinished(plan)) : error;
  }
  const isChanged = !isStored || missing.length + stale.length > 0;
  const action = stored ? (isChanged ? "configured" : "unchanged") : "created";
  return { ...summaryOf(secret), action };
}

function unfinished({ record: { account }, secret: { metadata } }: AddPlan): string {
  return `The account ${account.namespace}/${account.name} is on the cluster. Run this again to finish, or delete it with 'keelson cluster remove ${metadata.name} -n ${metadata.namespace} --from-context CONTEXT'.`;
}

/** Gives the kubeconfig, and lists in `created` what it has made so far. */
async function makeCredential(
  target: Cluster,
  plan: AddPlan,
  created: ObjectHead[],
  signal: AbortSignal,
): Promise<string> {
  const { client } = target;
  const { route, record, rules = [] } = plan;
  const { account, rights, skipServerCheck } = record;
  const name = defaultAccountNamespace;
  // Accounts of other hubs share it, so it is never deleted.
  if (account.namespace === name && !(await client.find("Namespace", { name, signal }))) {
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name } };
    await client.create(namespace, { signal }).catch(ignoring("Conflict"));
  }
  for (const object of plan.missing) created.push(await client.create(object, { signal }));

  const token = await awaitToken(client, plan.tokenSecret, signal);
  const kubeconfig = kubeconfigOf(plan.secret.metadata.name, route, token);
  const asStored = loadInlineConfig(kubeconfig);
  const config = skipServerCheck ? withToken(target.config, token) : asStored;
  const expected = {
    user: serviceAccountUser(account.namespace, account.name),
    namespace: rights.namespaces[0],
    rules,
  };
  await verifyCredential(config, target, expected, signal).catch((error: unknown) => {
    if (!(error instanceof KeelsonError) || error.code === "Aborted") throw error;
    const advice = hasCode(error, "Unreachable", "Timeout")
      ? "If only the hub reaches that address, pass --skip-server-check."
      : "Give the API server's own address and certificate with --server, --certificate-authority and --tls-server-name.";
    const cause = maskerOf([token])(messageOf(error));
    const message = `the new credential does not work at ${config.server}: ${cause}\n${advice}`;
    throw new KeelsonError(error.code, message);
  });
  return kubeconfig;
}

function withToken(config: ConnectionConfig, token: string): ConnectionConfig {
  const access = { ...config.access(), login: { token } };
  return { ...config, impersonate: undefined, access: () => access };
}
