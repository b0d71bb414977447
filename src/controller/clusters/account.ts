// Finds, creates and deletes the objects of a hub's account on a managed cluster.
import { isDeepStrictEqual } from "node:util";
import { sleep, within } from "../../async/timers.js";
import type { KubeClient } from "../../client/kube-client.js";
import { hasCode, ignoring, KeelsonError } from "../../objects/errors.js";
import { fieldAt } from "../../objects/field-path.js";
import { refOf, subjectOf, type NamespacedName } from "../../objects/identity.js";
import { isBinding, rbacVersion, secretKind } from "../../objects/kinds.js";
import type { KubeObject, ObjectHead, TypeMeta } from "../../objects/kube-object.js";
import { accountLabel, isOfAccount } from "./account-objects.js";

const timeForToken = 30_000;

/**
 * Tokens first, since deleting them is what revokes the credential. A user who may not list across
 * the cluster gets those in the account's namespace and in `namespaces`.
 */
export async function findAccountObjects(
  client: KubeClient,
  account: NamespacedName,
  namespaces: readonly string[],
  signal: AbortSignal,
): Promise<ObjectHead[]> {
  const query = { labelSelector: `${accountLabel}=${account.name}`, metadataOnly: true, signal };
  const list = async (kind: TypeMeta, namespace?: string): Promise<ObjectHead[]> =>
    (await client.list(kind, { ...query, namespace })).items;
  const inAll = async (kind: TypeMeta, some: readonly string[]): Promise<ObjectHead[]> =>
    (await list(kind).catch(ignoring("Forbidden"))) ??
    (await Promise.all([...new Set(some)].map((it) => list(kind, it)))).flat();
  const accounts = await inAll({ apiVersion: "v1", kind: "ServiceAccount" }, [account.namespace]);
  const homes = new Set([account, ...accounts.map(refOf)].map(({ namespace }) => namespace));
  const found = await Promise.all([
    ...[...homes].map((namespace) => list(secretKind, namespace)),
    inAll({ apiVersion: rbacVersion, kind: "ClusterRoleBinding" }, []),
    inAll({ apiVersion: rbacVersion, kind: "RoleBinding" }, namespaces),
  ]);
  return [...found.flat(), ...accounts].filter((it) => it.metadata.name.startsWith(account.name));
}

/** Whether the object exists. One of its name that someone else made is refused. */
export async function exists(
  client: KubeClient,
  wanted: KubeObject,
  account: NamespacedName,
  signal: AbortSignal,
): Promise<boolean> {
  const object = refOf(wanted);
  const live = await client.find(object, { ...object, signal });
  if (!live) return false;
  const fields = isBinding(wanted) ? ["roleRef", "subjects"] : ["type"];
  const isIntact = fields.every((it) => isDeepStrictEqual(fieldAt(live, it), wanted[it]));
  if (isOfAccount(live, account) && isIntact) return true;
  const message = `${subjectOf(object)} exists on the cluster, and is not as 'keelson cluster add' makes it; delete it there, or add the cluster under another name`;
  throw new KeelsonError("Refused", message, { object });
}

export async function deleteAll(
  client: KubeClient,
  objects: readonly ObjectHead[],
  { dryRun, signal }: { dryRun?: boolean; signal: AbortSignal },
): Promise<void> {
  for (const object of objects) {
    const ref = refOf(object);
    await client
      .delete(ref, { ...ref, uid: object.metadata.uid, dryRun, signal })
      .catch(ignoring("NotFound"));
  }
}

export function awaitToken(
  client: KubeClient,
  secret: ObjectHead,
  outer: AbortSignal,
): Promise<string> {
  const object = refOf(secret);
  return within(timeForToken, outer, async (signal) => {
    for (; ; await sleep(100, signal)) {
      const token = (await client.get("Secret", { ...object, signal })).data?.token;
      if (token) return Buffer.from(token, "base64").toString();
    }
  }).catch((error: unknown) => {
    if (!hasCode(error, "Timeout")) throw error;
    const message = `the cluster put no token in ${subjectOf(object)}; its controller manager must run the token controller`;
    throw new KeelsonError("Timeout", message, { object });
  });
}
