import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  configMap,
  empower,
  manifest,
  secondsToReady,
  startCluster,
  withController,
} from "../controller-bed.js";
import { measure, median } from "../measure.js";
import { tools } from "../tools.js";

const objectsOf = (name) => [
  { apiVersion: "v1", kind: "ServiceAccount", metadata: { name } },
  configMap(name),
  { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData: { password: name } },
  {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name },
    spec: { clusterIP: "None", ports: [{ port: 80 }] },
  },
];

/** Manifests of four objects in one namespace, from creation to Ready; then repairs, one at a time. */
export async function run({ objects: [size], runs, scratch }) {
  const names = Array.from({ length: size }, (_, index) => `app-${index}`);
  const samples = [];
  for (let round = 0; round < runs; round++) {
    const kubectl = await kubectlSeconds(names.flatMap(objectsOf), scratch);
    samples.push({ kubectl, ...(await withController((bed) => keep(names, bed))) });
  }
  const typical = (field) => median(samples.map((sample) => sample[field]));
  const row = {
    "To Ready (s)": typical("seconds").toFixed(1),
    "kubectl (s)": typical("kubectl").toFixed(1),
    "Times kubectl's": (typical("seconds") / typical("kubectl")).toFixed(2),
    "Peak MB": typical("megabytes").toFixed(0),
    "Repair, 95th percentile (ms)": typical("repair").toFixed(0),
  };
  return [{ title: `${size} Manifests of 4 objects`, rows: [row] }];
}

async function keep(names, { hub, peakMegabytes }) {
  await empower(hub, "default");
  const manifests = names.map((name) => manifest(name, { source: { inline: objectsOf(name) } }));
  const seconds = await secondsToReady(hub, manifests);
  const repairs = await repairTimes(hub, names.slice(0, 100));
  const repair = repairs[Math.ceil(repairs.length * 0.95) - 1];
  return { seconds, repair, megabytes: await peakMegabytes() };
}

async function kubectlSeconds(items, scratch) {
  const path = join(scratch, "manifests.json");
  await writeFile(path, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
  const { sandbox, stop } = await startCluster();
  const argv = await tools.kubectl({ path }, sandbox.kubeconfig);
  const { seconds, failure } = await measure(argv, { HOME: scratch }).finally(stop);
  if (failure) throw new Error(`kubectl failed: ${failure}`);
  return seconds;
}

async function repairTimes({ client }, names) {
  const times = [];
  const watch = client.watch("ConfigMap", { signal: AbortSignal.timeout(600_000) });
  const events = watch[Symbol.asyncIterator]();
  await events.next();
  for (const name of names) {
    const began = performance.now();
    await client.patch("ConfigMap", {
      name,
      patch: { data: { value: "tampered" } },
      fieldManager: "someone",
    });
    let object;
    do ({ object } = (await events.next()).value);
    while (object.metadata.name !== name || object.data.value !== "declared");
    times.push(performance.now() - began);
  }
  await events.return();
  return times.sort((a, b) => a - b);
}
