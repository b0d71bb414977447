import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isReady } from "../../src/controller/manifest/dependencies.ts";
import { MiB } from "../../src/objects/size.ts";
import {
  configMap,
  each,
  empower,
  install,
  kubeconfigOf,
  manifest,
  manifestKind,
  register,
  startCluster,
  startController,
} from "../controller-bed.js";

export const clusters = [300];

const range = (length) => Array.from({ length }, (_, index) => index);
/** 25 ConfigMaps of 400 values, as 1 MB of YAML. */
const documents = range(25).map((n) => {
  const values = range(400).map((key) => `  key-${key}: v${randomBytes(44).toString("hex")}\n`);
  return `---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: part-${n}\ndata:\n${values.join("")}`;
});

/**
 * One ConfigMap is the source of a Manifest for each cluster. A "cluster" is a namespace on one of
 * two real API servers, with a credential of its own. Each row has a new controller process.
 */
export async function run({ clusters: sizes }) {
  const starting = range(3).map(() => startCluster());
  try {
    const [hub, ...servers] = await Promise.all(starting);
    const names = range(sizes.at(-1)).map((n) => `cluster-${n}`);
    const kubeconfig = await install(hub);
    await each([...names.entries()], async ([index, name]) => {
      const server = servers[index % servers.length];
      await server.client.create({ kind: "Namespace", metadata: { name } });
      await empower(server, name);
      await register(hub, name, await kubeconfigOf(server, name, "default"));
      const spec = { source: { configMap: { name: "source" } }, cluster: { secret: name } };
      await hub.client.create(manifest(name, { ...spec, targetNamespace: name }));
    });
    const rollOut = async (Event, flags) => {
      const marker = `---\n${JSON.stringify(configMap("marker", Event))}`;
      const data = { "all.yaml": documents.join("") + marker };
      await hub.client.apply({ ...configMap("source"), data });
      const { status } = await hub.client.get(manifestKind, { name: names[0] });
      const controller = await startController(kubeconfig, flags);
      const measuring = measure(hub, controller, status?.revision);
      const measured = await measuring.finally(controller.stopController);
      return { Event, Flags: flags.join(" "), ...measured };
    };
    const rows = [
      await rollOut("First rollout", []),
      await rollOut("One object changed", ["--concurrency", "2"]),
    ];
    return [{ title: `A source of 1 MB on ${names.length} clusters`, rows }];
  } finally {
    await Promise.allSettled(starting.map(async (it) => (await it).stop()));
  }
}

/** Until every Manifest is Ready on another revision than `before`. */
async function measure({ client }, { metric, peakMegabytes }, before) {
  const began = performance.now();
  const signal = AbortSignal.timeout(600_000);
  let [inFlight, heap] = [0, 0];
  const isDone = (it) => isReady(it) && it.status.revision !== before;
  for (let round = 1; ; round++) {
    const now = await metric("keelson_manifests_in_flight", "nodejs_heap_size_used_bytes");
    [inFlight, heap] = [Math.max(inFlight, now[0]), Math.max(heap, now[1])];
    if (round % 5 === 0 && (await client.list(manifestKind, { signal })).items.every(isDone)) break;
    await sleep(200);
  }
  return {
    "To Ready (s)": Math.round((performance.now() - began) / 1000),
    "Most in flight": inFlight,
    "Most heap (MB)": Math.round(heap / MiB),
    "Peak RSS (MB)": await peakMegabytes(),
  };
}
