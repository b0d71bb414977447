// Picks the ServiceAccount that the controller impersonates for a Manifest.
import { userOf } from "../../apply/delete/access.js";
import type { Impersonation } from "../../client/config/connection-config.js";
import { entriesAt, textAt } from "../../health/conditions.js";
import { KeelsonError } from "../../objects/errors.js";
import { refOf, serviceAccountUser } from "../../objects/identity.js";
import { isBinding, kindIn } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { someOf } from "../../objects/phrases.js";
import type { HookContext } from "../reconciler/options.js";
import { targetNamespaceOf, type Manifest } from "./manifest-schema.js";

const isAccount = kindIn("ServiceAccount");

/**
 * On the hub, always an account of the Manifest's own namespace: that is the trust boundary. On a
 * managed cluster, an account of the target namespace, if the spec names one.
 */
export function impersonationOf(manifest: Manifest): Impersonation | undefined {
  const { cluster, serviceAccountName: account } = manifest.spec;
  if (!cluster)
    return { user: serviceAccountUser(manifest.metadata.namespace, account ?? "default") };
  return account ? { user: serviceAccountUser(targetNamespaceOf(manifest), account) } : undefined;
}

/** Refuses a set that holds its own account or bindings: a prune would remove its permissions. */
export async function refuseLockout(manifest: Manifest, context: HookContext): Promise<void> {
  const rbac = (context.objects as KubeObject[]).filter((it) => isAccount(it) || isBinding(it));
  if (rbac.length === 0) return;
  const { cluster, signal } = context;
  const user =
    impersonationOf(manifest)?.user ??
    (await userOf({ client: cluster.client, signal })).username ??
    "";
  const own = rbac.filter((it) => usersOf(it, targetNamespaceOf(manifest)).includes(user));
  if (own.length === 0) return;
  throw new KeelsonError(
    "Refused",
    `the set is applied as ${user}, and would lock itself out by holding ${someOf(own.map(refOf))}; keep the account and its bindings outside the set`,
  );
}

function usersOf(object: KubeObject, defaultNamespace: string): (string | undefined)[] {
  const { name, namespace = defaultNamespace } = object.metadata;
  if (isAccount(object)) return [serviceAccountUser(namespace || defaultNamespace, name)];
  return entriesAt(object, "subjects").map((subject) => {
    const [kind, name] = [textAt(subject, "kind"), textAt(subject, "name")];
    if (kind === "ServiceAccount")
      return serviceAccountUser(textAt(subject, "namespace") ?? namespace, name);
    return kind === "User" ? name : undefined;
  });
}
