// Renders the results of `keelson cluster`.
import { isDeepStrictEqual } from "node:util";
import type { Added } from "../../controller/clusters/add.js";
import { labelsOf } from "../../controller/clusters/cluster-secret.js";
import type { AddPlan } from "../../controller/clusters/plan-add.js";
import type { RemovePlan } from "../../controller/clusters/remove.js";
import { defaultRole, describeRights } from "../../controller/clusters/rights.js";
import type { ClusterSummary, ManifestSummary } from "../../controller/clusters/list.js";
import { table, tally, type Line } from "./line.js";

/** `manifests` is absent if the user may not list them. */
type ListedCluster = ClusterSummary & { manifests: ManifestSummary[] | undefined };

const healths = ["ready", "progressing", "failed", "unreachable"] as const;

function pairsOf(map: Record<string, string>): string {
  const entries = Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1));
  return entries.map((it) => it.join("=")).join(",") || "none";
}

export function addedLines(added: Added, hub: string, { fleets, record }: AddPlan): Line[] {
  const { account, rights } = record;
  const isAdmin = rights.roles.includes(defaultRole) && rights.namespaces.length === 0;
  const facts = {
    Secret: `${added.namespace}/${added.name} on ${hub}`,
    Server: `${record.server}${record.skipServerCheck ? " (not tried from here)" : ""}`,
    Account: `${account.namespace}/${account.name}, with a token that does not expire`,
    Rights: `${describeRights(rights)}${isAdmin ? ": it may do anything there; --role and --namespaces narrow that" : ""}`,
    Labels: pairsOf(added.labels),
    Variables: pairsOf(added.variables),
    Fleets: fleets ? fleets.selecting.join(", ") || "none selects it" : "unknown",
  };
  const texts = [
    `cluster/${added.name} ${added.action}`,
    ...Object.entries(facts).map(([name, text]) => `  ${name.padEnd(11)}${text}`),
    `Whoever can read Secrets or write Manifests in ${added.namespace} on the hub has these rights.`,
  ];
  return texts.map((text) => ({ text }));
}

/** What the new labels would take from Fleets. Empty if nothing. */
export function departureTexts({ stored, secret, fleets }: AddPlan): string[] {
  if (!fleets && stored && !isDeepStrictEqual(labelsOf(stored), labelsOf(secret)))
    return ["You may not list Fleets here, and the new labels may take the cluster out of one."];
  return (fleets?.leaving ?? []).map(
    ({ name, deletesSet }) =>
      `With these labels the cluster leaves the Fleet ${name}, which ${deletesSet ? "DELETES its set there" : "leaves its set there unmanaged"}.`,
  );
}

export function clusterLines(clusters: readonly ListedCluster[], allNamespaces: boolean): Line[] {
  const isBroken = ({ health }: ManifestSummary): boolean =>
    health === "failed" || health === "unreachable";
  const rows = clusters.map(({ namespace, name, server, labels, manifests }) => {
    const found = manifests?.map(({ health }) => health);
    const counts = found ? tally(found, healths) || "none" : "unknown";
    const cells = [namespace, name, counts, server ?? "unknown", pairsOf(labels)];
    const style = manifests?.some(isBroken) ? ("red" as const) : undefined;
    return { cells: cells.slice(allNamespaces ? 0 : 1), style };
  });
  const headings = ["NAMESPACE", "NAME", "MANIFESTS", "SERVER", "LABELS"];
  return table(headings.slice(allNamespaces ? 0 : 1), rows);
}

/** What becomes of each set. None is deleted. */
export function useTexts({ fleets, manifests, secret }: RemovePlan): string[] {
  if (!secret) return ["The hub no longer has its Secret."];
  const texts = (manifests ?? []).map(({ name, fleet, set, deleting }) => {
    const stays = `its set ${set.namespace}/${set.name} stays on the cluster`;
    if (deleting) return `Manifest ${name} is being deleted: what is left of ${stays}.`;
    return fleet
      ? `Fleet ${fleet} loses the cluster: ${stays}, unmanaged.`
      : `Manifest ${name} can no longer reach the cluster: ${stays}. Set its deletion to Orphan, and delete it.`;
  });
  const unreached = fleets?.filter((name) => !manifests?.some(({ fleet }) => fleet === name));
  texts.push(...(unreached ?? []).map((name) => `Fleet ${name} loses the cluster.`));
  if (!fleets || !manifests)
    return [...texts, "You may not list all that uses the cluster. Any set on it stays."];
  return texts.length > 0 ? texts : ["No Fleet or Manifest uses the cluster."];
}

export function howToRevoke(commands: readonly string[]): string {
  const advice =
    commands.length > 0
      ? ["To revoke it, run with an administrator's context for that cluster:", ...commands]
      : ["Revoke it where it was issued."];
  return advice.join("\n  ");
}
