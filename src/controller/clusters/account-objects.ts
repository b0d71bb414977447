// Builds the objects that make up a hub's account on a managed cluster.
import { hash } from "node:crypto";
import type { NamespacedName } from "../../objects/identity.js";
import { rbacVersion } from "../../objects/kinds.js";
import type { KubeObject, ObjectHead } from "../../objects/kube-object.js";
import type { Rights } from "./rights.js";

export const defaultAccountNamespace = "keelson-access";
/** On each object of an account, with the account's name as its value. */
export const accountLabel = "keelson.dev/account";
/** On the ServiceAccount, where those who can edit the hub's Secret cannot widen them. */
export const rightsAnnotation = "keelson.dev/rights";

const digest = (text: string, length: number): string => hash("sha256", text).slice(0, length);

/**
 * Each Secret of each hub has an account of its own, so that removing one revokes no other. The
 * name is not random, so that a run which was cut off is found by the next.
 */
export function accountNameOf(hubId: string, { namespace, name }: NamespacedName): string {
  const readable = name.replaceAll(".", "-").slice(0, 40);
  return `keelson-${readable}-${digest(JSON.stringify([hubId, namespace, name]), 10)}`;
}

export function isOfAccount({ metadata }: ObjectHead, { name }: NamespacedName): boolean {
  return metadata.labels?.[accountLabel] === name;
}

/** `owner` tells whoever finds the account what it is for. */
export function serviceAccountOf(
  account: NamespacedName,
  rights: Rights,
  owner: string,
): KubeObject {
  const annotations = {
    [rightsAnnotation]: JSON.stringify(rights),
    "kubernetes.io/description": `Keelson manages this cluster through ${owner}.`,
  };
  return {
    apiVersion: "v1",
    kind: "ServiceAccount",
    metadata: { ...account, labels: { [accountLabel]: account.name }, annotations },
    automountServiceAccountToken: false,
  };
}

/** A binding's role cannot change, so its name depends on the role. */
export function bindingsOf(account: NamespacedName, { roles, namespaces }: Rights): KubeObject[] {
  return roles.flatMap((role) =>
    (namespaces.length > 0 ? namespaces : [undefined]).map((namespace) => ({
      apiVersion: rbacVersion,
      kind: namespace ? "RoleBinding" : "ClusterRoleBinding",
      metadata: {
        name: `${account.name}-${digest(`${account.namespace}/${role}`, 6)}`,
        ...(namespace && { namespace }),
        labels: { [accountLabel]: account.name },
      },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
      subjects: [{ kind: "ServiceAccount", ...account }],
    })),
  );
}

/** The cluster fills it with a token that lasts until the Secret or the account is deleted. */
export function tokenSecretOf(account: NamespacedName, serial: number): KubeObject {
  return {
    apiVersion: "v1",
    kind: "Secret",
    type: "kubernetes.io/service-account-token",
    metadata: {
      namespace: account.namespace,
      name: `${account.name}-token-${serial}`,
      labels: { [accountLabel]: account.name },
      annotations: { "kubernetes.io/service-account.name": account.name },
    },
  };
}

/** 0 for anything but a token's Secret. */
export function serialOf({ kind, metadata }: ObjectHead): number {
  return kind === "Secret" ? Number(/-token-(\d+)$/.exec(metadata.name)?.[1] ?? 0) : 0;
}
