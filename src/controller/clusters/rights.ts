// The rights of a hub's account on a cluster: choosing them, checking them and saying them.
import { z } from "zod";
import { allows } from "../../apply/delete/access.js";
import type { KubeClient } from "../../client/kube-client.js";
import type { PolicyRule } from "../../kubernetes/index.js";
import { hasCode, KeelsonError } from "../../objects/errors.js";
import { dnsLabelPattern } from "../../objects/identity.js";

export const defaultRole = "cluster-admin";

/** ClusterRoles, bound in each of the namespaces or, with none, across the cluster. */
export const rightsSchema = z.object({
  roles: z.array(z.string()).min(1),
  namespaces: z.array(z.string().regex(dnsLabelPattern)),
});

export type Rights = z.output<typeof rightsSchema>;

/** What is not given stays as it was, so that a second run never widens anything by itself. */
export function chooseRights(given: Partial<Rights>, earlier: Rights | undefined): Rights {
  const sorted = (names: readonly string[]): string[] => [...new Set(names)].sort();
  return {
    roles: sorted(given.roles ?? earlier?.roles ?? [defaultRole]),
    namespaces: sorted(given.namespaces ?? earlier?.namespaces ?? []),
  };
}

export function describeRights({ roles, namespaces }: Rights): string {
  const noun = namespaces.length === 1 ? "namespace" : "namespaces";
  const where =
    namespaces.length > 0 ? `in the ${noun} ${namespaces.join(", ")}` : "on the whole cluster";
  return `${roles.join(" and ")} ${where}`;
}

/**
 * The roles' rules, or undefined if the user may not read them. The server would bind a role that
 * does not exist, and so grant whatever is later created under its name.
 */
export async function rulesOf(
  client: KubeClient,
  { roles }: Rights,
  signal: AbortSignal,
): Promise<PolicyRule[] | undefined> {
  const rules: PolicyRule[] = [];
  for (const name of roles) {
    try {
      rules.push(...((await client.get("ClusterRole", { name, signal })).rules ?? []));
    } catch (error) {
      if (hasCode(error, "Forbidden")) return undefined;
      if (!hasCode(error, "NotFound")) throw error;
      const message = `the cluster has no ClusterRole ${name}; create it there, or name another with --role`;
      throw new KeelsonError("NotFound", message);
    }
  }
  return rules;
}

/** Every set has an inventory, which is a Secret. */
export function allowsInventories(rules: readonly PolicyRule[]): boolean {
  return ["get", "create", "patch", "delete"].every((verb) =>
    allows({ rules }, { verb, resource: "secrets" }),
  );
}
