// Reads candidates from the kubeconfig, the cluster and the project file. Never writes or prompts.
import { defaultOwner } from "../../apply/owner.js";
import { execRefusal } from "../../client/config/allowed-exec.js";
import type { Access } from "../../client/config/connection-config.js";
import { listContexts, loadConfig } from "../../client/config/kubeconfig.js";
import type { SelectOptions } from "../../client/rest/request-options.js";
import { Cluster } from "../../cluster/cluster.js";
import type { RolloutRecord } from "../../controller/fleet/fleet-status-schema.js";
import { builtInChecker } from "../../health/checks.js";
import { fieldAt } from "../../objects/field-path.js";
import { groupOfCrd } from "../../objects/identity.js";
import { clusterLabel, keelsonApiVersion, secretKind } from "../../objects/kinds.js";
import type { TypeMeta } from "../../objects/kube-object.js";
import type { ProjectFile } from "../../project/file/project-file.js";
import { inventoryLabel } from "../../sets/inventory/inventory-secret.js";
import type { Typed } from "./position.js";

export interface Candidate {
  value: string;
  /** Shown beside it by zsh and fish. */
  about?: string;
}

/** Exec plugins that fail when their login has expired. Any other might open a browser. */
const quietPlugins = ["aws eks get-token", "aws-iam-authenticator token", "gke-gcloud-auth-plugin"];

const fleetKind = { apiVersion: keelsonApiVersion, kind: "Fleet" };

const valueOf = ({ flags }: Typed, flag: string): string | undefined => flags.get(flag)?.at(-1);

export async function contexts(typed: Typed): Promise<Candidate[]> {
  const names = await listContexts({ kubeconfig: valueOf(typed, "--kubeconfig") });
  return names.map((value) => ({ value }));
}

/** Those of `--from-kubeconfig`, if that is given. */
export async function sourceContexts(typed: Typed): Promise<Candidate[]> {
  const kubeconfig = valueOf(typed, "--from-kubeconfig") ?? valueOf(typed, "--kubeconfig");
  return (await listContexts({ kubeconfig })).map((value) => ({ value }));
}

export async function namespaces(typed: Typed, signal: AbortSignal): Promise<Candidate[]> {
  const { client } = await clusterOf(typed);
  const { items } = await client.list("Namespace", { metadataOnly: true, signal });
  return items.map(({ metadata }) => ({ value: metadata.name }));
}

/** The cluster's CRDs and their groups, unless files are to be read. */
export async function crds(typed: Typed, signal: AbortSignal): Promise<Candidate[]> {
  if (typed.flags.has("--filename")) return [];
  const { client } = await clusterOf(typed);
  const { items } = await client.list("CustomResourceDefinition", { metadataOnly: true, signal });
  const names = items.flatMap(({ metadata: { name } }) => [groupOfCrd(name), name]);
  return [...new Set(names)].map((value) => ({ value }));
}

export async function sets(typed: Typed, signal: AbortSignal): Promise<Candidate[]> {
  const { client, context } = await clusterOf(typed);
  const namespace = valueOf(typed, "--namespace") ?? context.namespace;
  const query = { namespace, labelSelector: inventoryLabel, metadataOnly: true, signal };
  const { items } = await client.list("Secret", query);
  return items.map(({ metadata }) => ({ value: metadata.labels?.[inventoryLabel] ?? "" }));
}

export function clusters(typed: Typed, signal: AbortSignal): Promise<Candidate[]> {
  return namesOf(typed, secretKind, { labelSelector: clusterLabel, signal });
}

export function fleets(typed: Typed, signal: AbortSignal): Promise<Candidate[]> {
  return namesOf(typed, fleetKind, { signal });
}

/** Newest first. */
export async function fleetRevisions(typed: Typed, signal: AbortSignal): Promise<Candidate[]> {
  const { client, context } = await clusterOf(typed);
  const namespace = valueOf(typed, "--namespace") ?? context.namespace;
  const fleet = await client.get(fleetKind, { namespace, name: typed.args[0] ?? "", signal });
  const history = fieldAt<RolloutRecord[]>(fleet, "status", "history") ?? [];
  return history.toReversed().map(({ revision, outcome }) => ({ value: revision, about: outcome }));
}

async function namesOf(typed: Typed, kind: TypeMeta, query: SelectOptions): Promise<Candidate[]> {
  const { client, context } = await clusterOf(typed);
  const namespace = valueOf(typed, "--namespace") ?? context.namespace;
  const { items } = await client.list(kind, { ...query, namespace, metadataOnly: true });
  return items.map(({ metadata }) => ({ value: metadata.name }));
}

/** Newest first. */
export async function revisions(typed: Typed, signal: AbortSignal): Promise<Candidate[]> {
  const cluster = await clusterOf(typed);
  const set = cluster.objectSet(typed.args[0] ?? "", { namespace: valueOf(typed, "--namespace") });
  const history = await set.ofAnyOwner().history({ signal });
  return history.revisions.toReversed().map(({ revision, outcome, time, source, message }) => ({
    value: String(revision),
    about: `${outcome} ${time} ${message || source}`,
  }));
}

export async function environments(typed: Typed, signal: AbortSignal): Promise<Candidate[]> {
  return (await projectOf(typed, signal)).environments.map((value) => ({ value }));
}

export async function projectSets(typed: Typed, signal: AbortSignal): Promise<Candidate[]> {
  return (await projectOf(typed, signal)).setNames.map((value) => ({ value }));
}

async function projectOf(typed: Typed, signal: AbortSignal): Promise<ProjectFile> {
  const { readProjectFile } = await import("../../project/file/project-file.js");
  return readProjectFile(valueOf(typed, "-f") ?? ".", { signal });
}

/** With `--contexts`, the first of them. The process ends soon, so nothing closes it. */
async function clusterOf(typed: Typed): Promise<Cluster> {
  const user = valueOf(typed, "--as");
  const config = await loadConfig({
    kubeconfig: valueOf(typed, "--kubeconfig"),
    context: valueOf(typed, "--context") ?? typed.flags.get("--contexts")?.[0]?.split(",")[0],
    impersonate: user === undefined ? undefined : { user, groups: typed.flags.get("--as-group") },
  });
  const access = withoutPrompts(config.access());
  return Cluster.open(
    { ...config, access: () => access },
    { owner: defaultOwner, healthChecker: builtInChecker, scheme: undefined, onWarning: undefined },
  );
}

function withoutPrompts(access: Access): Access {
  const { exec } = access.login;
  if (!exec) return access;
  // A profile only chooses among the user's own logins.
  const env = Object.entries(exec.env).filter(([name]) => name !== "AWS_PROFILE");
  if (execRefusal(quietPlugins, { ...exec, env }))
    throw new Error("the plugin is not run on a Tab");
  // An untrusted plugin cannot open the terminal, as aws would to ask for a one-time code.
  return { ...access, login: { exec: { ...exec, interactiveMode: "Never", untrusted: true } } };
}
