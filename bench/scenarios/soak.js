import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { isReady } from "../../src/controller/manifest/dependencies.ts";
import { startLink } from "../../test/support/link.ts";
import {
  configMap,
  manifest,
  manifestKind,
  register,
  startCluster,
  withController,
} from "../controller-bed.js";

const [clusters, size, actsPerSecond] = [4, 100, 5];
const faults = [
  "reset",
  "drop",
  "lose-answer",
  "stall",
  { status: 503 },
  { status: 429, headers: { "retry-after": "1" } },
];
const pick = (items) => items[Math.floor(Math.random() * items.length)];
const range = (values) => `${Math.min(...values)} to ${Math.max(...values)}`;
const slots = Array.from({ length: size }, (_, index) => index);

/** Steady churn over a link on which one request in 200 fails. What the controller holds must stay level. */
export async function run({ minutes }) {
  const managed = await startCluster();
  const link = await startLink(managed.sandbox);
  link.intercept(() => (Math.random() < 1 / 200 ? pick(faults) : undefined));
  try {
    return await withController(async ({ hub, metric }) => {
      const acts = await actsOn(hub, managed, await readFile(link.kubeconfig, "utf8"));
      const rows = [];
      for (let step = 1; step <= 10; step++) {
        const samples = [];
        for (const end = Date.now() + minutes * 6000; Date.now() < end;) {
          for (let n = 0; n < actsPerSecond; n++) {
            await Promise.all([
              pick(acts)(pick(slots)).catch(ignoreRace),
              sleep(1000 / actsPerSecond),
            ]);
          }
          link.requests.length = 0;
          samples.push(
            await metric(
              "process_resident_memory_bytes",
              "nodejs_heap_size_used_bytes",
              "process_open_fds",
              "keelson_watches",
            ),
          );
        }
        const column = (index) => samples.map((sample) => sample[index]);
        rows.push({
          Minute: (step * minutes) / 10,
          "Most RSS (MB)": Math.round(Math.max(...column(0)) / 2 ** 20),
          "Least heap (MB)": Math.round(Math.min(...column(1)) / 2 ** 20),
          Descriptors: range(column(2)),
          Watches: range(column(3)),
        });
      }
      link.intercept();
      await requireConvergence(hub, managed);
      return [{ title: `${size} Manifests under churn and link faults`, rows }];
    });
  } finally {
    await link.close();
    await managed.stop();
  }
}

/** Edits or creates a Manifest, deletes one, tampers with a member, or rotates a credential. */
async function actsOn(hub, managed, kubeconfig) {
  const names = slots.map((slot) => `app-${slot}`);
  const rotate = (slot) =>
    register(hub, `cluster-${slot % clusters}`, `${kubeconfig}\n# ${Math.random()}`);
  const edit = (slot) => {
    const inline = [
      configMap(names[slot], String(Math.random())),
      configMap(`${names[slot]}-${pick("abc")}`),
    ];
    const spec = {
      source: { inline },
      cluster: { secret: `cluster-${slot % clusters}` },
      interval: "1m",
    };
    return hub.client.apply(manifest(names[slot], spec));
  };
  const remove = (slot) => hub.client.delete(manifestKind, { name: names[slot] });
  const tamper = (slot) =>
    managed.client.patch("ConfigMap", {
      name: names[slot],
      patch: { data: { value: "tampered" } },
      fieldManager: "someone",
    });
  for (const slot of slots.slice(0, clusters)) await rotate(slot);
  for (const slot of slots) await edit(slot);
  return [...Array(60).fill(edit), ...Array(30).fill(tamper), ...Array(9).fill(remove), rotate];
}

function ignoreRace(error) {
  if (error.code !== "NotFound") throw error;
}

/** Once all is quiet, the cluster must hold exactly what the Manifests declare. */
async function requireConvergence(hub, managed) {
  const lines = (objects) =>
    objects
      .map((it) => `${it.metadata.name} ${it.data.value}`)
      .sort()
      .join();
  for (const end = Date.now() + 180_000; Date.now() < end; await sleep(1000)) {
    const { items } = await hub.client.list(manifestKind);
    const live = await managed.client.list("ConfigMap", { namespace: "default" });
    if (
      items.every(isReady) &&
      lines(items.flatMap(({ spec }) => spec.source.inline)) === lines(live.items)
    )
      return;
  }
  throw new Error("the cluster did not converge after the churn");
}
