// Asks the API server what its user may do, and by which binding. Every user may ask that.
import type { KubeClient } from "../../client/kube-client.js";
import { textAt } from "../../health/conditions.js";
import type { PolicyRule, ResourceAttributes, Subject } from "../../kubernetes/index.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupOf, serviceAccountUser, type ObjectRef } from "../../objects/identity.js";
import { isNamespace, rbacVersion } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { unlessOutage } from "../refusals.js";
import type { Run } from "../run.js";

/** A client, which may be another than the run's. */
export interface Actor {
  client: KubeClient;
  signal: AbortSignal;
}

export interface Review {
  allowed: boolean;
  /** Absent if RBAC did not decide. Of several bindings that allow the request, it names any one. */
  grant?: { binding: ObjectRef; role: ObjectRef };
}

export interface User {
  username?: string;
  groups?: string[];
}

/** Undefined if the kind is not served. A request for a Namespace counts as made in it. */
export async function attributesOf(
  { client, signal }: Run,
  verb: string,
  ref: ObjectRef,
): Promise<ResourceAttributes | undefined> {
  const served = await client.discovery
    .findAnyVersion(ref, { signal, cached: true })
    .catch(() => undefined);
  const namespace = isNamespace(ref) ? ref.name : ref.namespace;
  const group = groupOf(ref.apiVersion);
  return served && { verb, group, resource: served.plural, namespace, name: ref.name };
}

/** Undefined if the server will not say. */
export async function review(
  actor: Actor,
  resourceAttributes: ResourceAttributes | undefined,
): Promise<Review | undefined> {
  if (!resourceAttributes) return undefined;
  const kind = { apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectAccessReview" };
  const status = await ask(actor, { ...kind, spec: { resourceAttributes } });
  if (!status) return undefined;
  const allowed = fieldAt(status, "allowed") === true;
  return { allowed, grant: grantIn(textAt(status, "reason") ?? "") };
}

/** Makes a test, which asks the server at most once, of whether the user may not write an object. */
export function readerTestFor(run: Run, ref: ObjectRef): () => Promise<boolean> {
  const ask = async (): Promise<boolean> =>
    (await review(run, await attributesOf(run, "patch", ref)))?.allowed === false;
  let answer: Promise<boolean> | undefined;
  return () => (answer ??= ask());
}

/** RBAC gives its reason in words only: `allowed by RoleBinding "ci/shop" of Role "ci" to …`. */
function grantIn(reason: string): Review["grant"] {
  const pattern = /RBAC: allowed by (\w+) "([^"/]+)(?:\/([^"]+))?" of (\w+) "([^"]+)"/;
  const [, kind, name = "", namespace, roleKind, role] = pattern.exec(reason) ?? [];
  if (!kind) return undefined;
  const binding = { apiVersion: rbacVersion, kind, name, namespace };
  return { binding, role: roleOf(binding, { kind: roleKind, name: role }) };
}

export async function userOf(actor: Actor): Promise<User> {
  const kind = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
  return fieldAt<User>(await ask(actor, kind), "userInfo") ?? {};
}

/** A review stores nothing. Sent as a dry run, it is retried after a lost answer. */
async function ask({ client, signal }: Actor, question: object): Promise<unknown> {
  return (await client.create(question, { dryRun: true, signal }).catch(unlessOutage))?.status;
}

export function roleOf(binding: ObjectRef, roleRef: unknown): ObjectRef {
  const [kind = "", name = ""] = [textAt(roleRef, "kind"), textAt(roleRef, "name")];
  const scope = kind === "Role" && { namespace: binding.namespace };
  return { apiVersion: rbacVersion, kind, name, ...scope };
}

export function binds(binding: KubeObject, { username, groups = [] }: User): boolean {
  return (fieldAt<Subject[]>(binding, "subjects") ?? []).some(({ kind, name, namespace }) => {
    if (kind === "Group") return groups.includes(name);
    const account = serviceAccountUser(namespace || binding.metadata.namespace, name);
    return username === (kind === "User" ? name : account);
  });
}

export function allows(role: object | undefined, request: ResourceAttributes): boolean {
  const { verb = "", group = "", resource = "", name = "" } = request;
  const has = (list: string[] = [], item: string): boolean =>
    list.includes("*") || list.includes(item);
  return (fieldAt<PolicyRule[]>(role, "rules") ?? []).some(
    (rule) =>
      has(rule.verbs, verb) &&
      has(rule.apiGroups, group) &&
      has(rule.resources, resource) &&
      (!rule.resourceNames?.length || rule.resourceNames.includes(name)),
  );
}
