import { expect } from "vitest";
import type { Cluster } from "../../src/index.js";
import { eventually } from "./scenario.js";

/** The server authorizes from a cache, which follows a binding a moment later. */
function untilAllowed({ client }: Cluster, { metadata, subjects: [who] }, allowed: boolean) {
  const user = `system:serviceaccount:${who.namespace}:${who.name}`;
  const resourceAttributes = { verb: "get", resource: "secrets", namespace: metadata.namespace };
  return eventually(async () => {
    const { status } = await client.create({
      apiVersion: "authorization.k8s.io/v1",
      kind: "SubjectAccessReview",
      spec: { user, resourceAttributes },
    });
    expect(status).toMatchObject({ allowed });
  });
}

/** Applies a binding that lets its service account read Secrets at least, and waits until it counts. */
export async function grant(admin: Cluster, binding) {
  await admin.client.apply(binding);
  await untilAllowed(admin, binding, true);
}

export async function revoke(admin: Cluster, binding) {
  await admin.client.delete(binding, binding.metadata);
  await untilAllowed(admin, binding, false);
}

/** Waits until the cluster's own user may make a request. */
export function access({ client }: Cluster, resourceAttributes: object) {
  const kind = { apiVersion: "authorization.k8s.io/v1", kind: "SelfSubjectAccessReview" };
  return eventually(async () => {
    const { status } = await client.create({ ...kind, spec: { resourceAttributes } });
    expect(status).toMatchObject({ allowed: true });
  });
}

export const roleOf = (name: string, verbs = ["*"], resources = ["*"]) => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "Role",
  metadata: { name },
  rules: [{ apiGroups: ["*"], resources, verbs }],
});

export const bindingOf = (name: string, subject: object, role = name, kind = "Role") => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "RoleBinding",
  metadata: { name },
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind, name: role },
  subjects: [subject],
});
