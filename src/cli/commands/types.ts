// `keelson types` writes TypeScript types for the kinds that CRDs define.
import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Command } from "commander";
import { replaceFile } from "../../manifests/replace-file.js";
import { invalidInput, KeelsonError, messageOf } from "../../objects/errors.js";
import { groupOfCrd } from "../../objects/identity.js";
import { crdKind, isCrd } from "../../objects/kinds.js";
import type { KubeObject } from "../../objects/kube-object.js";
import { count, listOf } from "../../objects/phrases.js";
import { sourceKinds } from "../../sources/source-kinds.js";
import type { Invocation } from "../command.js";
import {
  addKubeconfigFlags,
  addLoginFlags,
  addOutputFlags,
  type ClusterFlags,
} from "../flags/cluster-flags.js";
import { commaList, once } from "../flags/flag-values.js";
import { addSourceFlags, kindNamedBy } from "../flags/source-flags.js";
import type { Line } from "../output/line.js";
import type { Outcome } from "../output/outcome.js";
import { sourceContextOf } from "../read-input.js";
import { connectWith } from "../set-run.js";
import { generatedMark, kindsModuleOf } from "../types/kinds-module.js";
import { servedKindsOf } from "../types/served-kinds.js";

interface TypesFlags extends ClusterFlags {
  fromCluster?: boolean;
  crd?: string[];
  out?: string;
}

export function define(command: Command): void {
  command
    .description("Write a TypeScript module with a type and a Kind for each version of each CRD.")
    .optionsGroup("Input:");
  addSourceFlags(
    command,
    sourceKinds.filter(({ name }) => ["filename", "kustomize"].includes(name)),
  );
  for (const option of command.options)
    option.conflicts(["fromCluster", "kubeconfig", "context", "as", "asGroup"]);
  command
    .option("--from-cluster", "Read the cluster's CRDs")
    .option("--crd <NAME,...>", "Only these CRDs, or those of these API groups", commaList);
  addLoginFlags(addKubeconfigFlags(command.optionsGroup("Cluster:")));
  command.optionsGroup("Output:").option("--out <file>", "Write here, not to stdout", once);
  addOutputFlags(command);
}

export const examples = {
  "Type the CRDs in a folder": "keelson types -f crds/ --out src/kinds.ts",
  "Type one API group of a cluster": "keelson types --from-cluster --crd cert-manager.io",
};

export async function run(command: Command, invocation: Invocation): Promise<Outcome> {
  const flags = command.opts<TypesFlags>();
  const crds = await (flags.fromCluster ? fromCluster : fromFiles)(flags, invocation);
  const { kinds, text } = kindsModuleOf(servedKindsOf(crds));
  if (kinds.length === 0) throw invalidInput("none of the CRDs serves a version");
  const { out = "-" } = flags;
  if (out === "-") {
    const lines = (): Line[] =>
      text
        .trimEnd()
        .split("\n")
        .map((line) => ({ text: line, isData: true }));
    return { status: 0, document: { kinds, text }, lines };
  }
  const changed = await write(out, text).catch((cause: unknown) => {
    throw new KeelsonError("InvalidInput", `cannot write ${out}: ${messageOf(cause)}`, { cause });
  });
  const summary = `${out} ${changed ? "now" : "already"} has ${count(kinds.length, "type")}.`;
  return { status: 0, document: { kinds, file: out, changed }, lines: () => [{ text: summary }] };
}

async function fromFiles(flags: TypesFlags, invocation: Invocation): Promise<KubeObject[]> {
  const kind = kindNamedBy(flags);
  if (!kind)
    throw invalidInput("no input; give -f FILE, -f FOLDER, -f -, -k FOLDER or --from-cluster");
  const { objects } = await kind.open(flags).load(sourceContextOf(invocation));
  const crds = objects.filter(isCrd);
  if (crds.length > 0) return chosen(crds, flags.crd, "the input");
  const kinds = listOf([...new Set(objects.map(({ kind }) => kind))], 5);
  throw invalidInput(`the input has no CustomResourceDefinition, only ${kinds}`);
}

async function fromCluster(flags: TypesFlags, invocation: Invocation): Promise<KubeObject[]> {
  const { signal } = invocation;
  const { client } = await connectWith(flags, invocation);
  // A cluster may have thousands, of which few are wanted.
  const { items } = await client.list(crdKind, { metadataOnly: !!flags.crd, signal });
  if (items.length === 0) {
    throw new KeelsonError("NotFound", "the cluster has no CustomResourceDefinition");
  }
  if (!flags.crd) return items;
  const names = chosen(items, flags.crd, "the cluster").map(({ metadata }) => metadata.name);
  return Promise.all(names.map((name) => client.get(crdKind, { name, signal })));
}

/** A CRD's name is its plural, a dot and its group. */
function chosen(crds: KubeObject[], wanted: string[] | undefined, where: string): KubeObject[] {
  if (!wanted) return crds;
  const groupOf = ({ metadata }: KubeObject): string => groupOfCrd(metadata.name);
  const matches = (crd: KubeObject, it: string): boolean =>
    it === crd.metadata.name || it === groupOf(crd);
  const missing = wanted.find((it) => !crds.some((crd) => matches(crd, it)));
  if (missing === undefined) return crds.filter((crd) => wanted.some((it) => matches(crd, it)));
  const groups = listOf([...new Set(crds.map(groupOf))].sort(), 10);
  const message = `${where} has no CRD or API group ${missing}; give PLURAL.GROUP, or one of the groups ${groups}`;
  throw new KeelsonError("NotFound", message);
}

/** Returns whether the file changed. It replaces no file but its own, and keeps a link to that. */
async function write(out: string, text: string): Promise<boolean> {
  const exists = existsSync(out);
  if (exists && !statSync(out).isFile()) throw new Error("it is not a file");
  // Git may have checked it out with Windows' line ends.
  const before = exists ? readFileSync(out, "utf8").replaceAll("\r\n", "\n") : "";
  if (before === text) return false;
  if (before.trim() && !before.includes(generatedMark)) {
    throw new Error("keelson types did not write it; remove it first, or name another file");
  }
  mkdirSync(dirname(out), { recursive: true });
  await replaceFile(exists ? realpathSync(out) : out, text);
  return true;
}
