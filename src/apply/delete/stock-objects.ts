// Recognises what Kubernetes, Istio and OpenShift put into every Namespace, as they left it.
import { isDeepStrictEqual } from "node:util";
import { entriesAt, textAt } from "../../health/conditions.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupKindOf, refOf } from "../../objects/identity.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { getLive } from "../live/live-state.js";
import { isByController } from "../managed-fields/classify-managers.js";
import { managedFieldsOf } from "../managed-fields/field-owners.js";
import type { Run } from "../run.js";

interface StockObject {
  groupKind: string;
  /** Asked of the metadata, of the object and of all in its Namespace. */
  matches: (head: KubeObject, neighbours: readonly KubeObject[]) => boolean;
  /** Asked of the whole object. */
  isUnedited?: (object: KubeObject) => boolean;
}

const roleBinding = "RoleBinding.rbac.authorization.k8s.io";

const caBundle = (name: string, key: string): StockObject => ({
  groupKind: "ConfigMap",
  matches: ({ metadata }) => metadata.name === name,
  isUnedited: (object) => hasOnlyKeys(object, key),
});

/** istiod can be told another name, so that two meshes share a cluster. */
const istioBundle = (name: string, key: string): StockObject => ({
  groupKind: "ConfigMap",
  matches: (head) =>
    head.metadata.labels?.["istio.io/config"] === "true" &&
    (head.metadata.name === name ||
      managedFieldsOf(head).some(({ manager }) => manager === "pilot-discovery")),
  isUnedited: (object) => hasOnlyKeys(object, key),
});

const defaultAccount: StockObject = {
  groupKind: "ServiceAccount",
  matches: ({ metadata }) => metadata.name === "default",
  isUnedited: isBareAccount,
};

/** These names are common elsewhere too, so the account needs OpenShift's binding or pull Secret. */
const openShiftAccount = (name: string, binding: string): StockObject => ({
  groupKind: "ServiceAccount",
  matches: ({ metadata }, neighbours) =>
    metadata.name === name &&
    neighbours.some((it) =>
      groupKindOf(it) === roleBinding
        ? it.metadata.name === binding
        : it.kind === "Secret" && isNamedFor(name, it.metadata.name, "dockercfg"),
    ),
  isUnedited: isBareAccount,
});

/** People add subjects to these, to let another project pull images. `account` is the one subject. */
const openShiftBinding = (role: string, account?: string): StockObject => ({
  groupKind: roleBinding,
  matches: ({ metadata }) => metadata.name === `${role}s`,
  isUnedited(binding) {
    const { namespace } = binding.metadata;
    const expected = account
      ? ["ServiceAccount", account, namespace]
      : ["Group", `system:serviceaccounts:${namespace}`, namespace];
    return (
      textAt(binding, "roleRef", "name") === role &&
      entriesAt(binding, "subjects").every((it) =>
        isDeepStrictEqual([it.kind, it.name, it.namespace ?? namespace], expected),
      )
    );
  },
});

/** Each account's Secret for OpenShift's own registry. Before 4.16 the account did not own it. */
const pullSecret: StockObject = {
  groupKind: "Secret",
  matches: (head) => isNamedFor(accountOf(head), head.metadata.name, "dockercfg"),
  isUnedited: (secret) =>
    secret.type === "kubernetes.io/dockercfg" && hasOnlyKeys(secret, ".dockercfg"),
};

/** The token behind such an older pull Secret. */
const pullToken: StockObject = {
  groupKind: "Secret",
  matches: (head) =>
    isNamedFor(accountOf(head), head.metadata.name, "token") &&
    head.metadata.annotations?.["kubernetes.io/created-by"] ===
      "openshift.io/create-dockercfg-secrets",
  isUnedited: (secret) => hasOnlyKeys(secret, "token", "namespace", "ca.crt", "service-ca.crt"),
};

/** The Operator Lifecycle Manager announces an operator in each Namespace that it serves. */
const copiedOperator: StockObject = {
  groupKind: "ClusterServiceVersion.operators.coreos.com",
  matches: ({ metadata }) => metadata.labels?.["olm.copiedFrom"] !== undefined,
};

const stockObjects: StockObject[] = [
  caBundle("kube-root-ca.crt", "ca.crt"),
  defaultAccount,
  istioBundle("istio-ca-root-cert", "root-cert.pem"),
  istioBundle("istio-ca-crl", "ca-crl.pem"),
  caBundle("openshift-service-ca.crt", "service-ca.crt"),
  openShiftAccount("builder", "system:image-builders"),
  openShiftAccount("deployer", "system:deployers"),
  openShiftBinding("system:image-builder", "builder"),
  openShiftBinding("system:deployer", "deployer"),
  openShiftBinding("system:image-puller"),
  pullSecret,
  pullToken,
  copiedOperator,
];

/** What looks like a stock object among a Namespace's contents, which are metadata only. */
export function stockAmong(contents: readonly KubeObject[]): KubeObject[] {
  return contents.filter((head) => rulesFor(head, contents).length > 0);
}

/** Reads the object, to see whether someone has put their own data into it. */
export async function isEdited(
  run: Run,
  head: KubeObject,
  contents: readonly KubeObject[],
): Promise<boolean> {
  const tests = rulesFor(head, contents).flatMap(({ isUnedited }) => isUnedited ?? []);
  const object = tests.length > 0 ? await getLive(run, refOf(head)) : undefined;
  return object !== undefined && !tests.some((isUnedited) => isUnedited(object));
}

function rulesFor(head: KubeObject, contents: readonly KubeObject[]): StockObject[] {
  const groupKind = groupKindOf(head);
  return stockObjects.filter((it) => it.groupKind === groupKind && it.matches(head, contents));
}

function hasOnlyKeys(object: KubeObject, ...keys: string[]): boolean {
  const all = { ...fieldAt<Fields>(object, "data"), ...fieldAt<Fields>(object, "binaryData") };
  return Object.keys(all).every((key) => keys.includes(key));
}

/** A person's pull Secret or cloud role makes the account theirs. A controller would add its own again. */
function isBareAccount(account: KubeObject): boolean {
  const { name, annotations = {} } = account.metadata;
  const secrets = ["secrets", "imagePullSecrets"].flatMap((it) => entriesAt(account, it));
  const managers = managedFieldsOf(account);
  return (
    (managers.length > 0 && managers.every((it) => isByController(it, account))) ||
    (secrets.every((it) => isNamedFor(name, textAt(it, "name") ?? "", "dockercfg", "token")) &&
      Object.keys(annotations).every((key) => /^(openshift|kubectl\.kubernetes)\.io\//.test(key)))
  );
}

function accountOf({ metadata: { annotations = {} } }: KubeObject): string | undefined {
  return (
    annotations["openshift.io/internal-registry-auth-token.service-account"] ??
    annotations["kubernetes.io/service-account.name"]
  );
}

/** As `builder-dockercfg-x7k2p`. */
function isNamedFor(account: string | undefined, secret: string, ...roles: string[]): boolean {
  const stem = secret.replace(/-[a-z0-9]{5}$/, "");
  return !!account && stem !== secret && roles.some((role) => stem === `${account}-${role}`);
}
