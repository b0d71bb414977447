import { writeFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { fleetKind } from "../../src/controller/fleet/fleet-schema.ts";
import { configMap, each, startController } from "../controller-bed.js";
import { targetNamespace } from "../namespace-proxy.js";
import { startRolloutBed } from "../rollout-bed.js";

export const clusters = [100, 1000];

const range = (length) => Array.from({ length }, (_, index) => index);
const fleets = range(10).map((n) => `addon-${n}`);
const shardCount = 4;
/** Two probe periods. */
const restSeconds = 30;
const tamperPeriod = 500;
const patience = 1_200_000;
const election = ["--leader-elect", "--leader-elect-namespace=keelson-system"];
const collecting = [
  ...["--expose-gc", "--require"],
  fileURLToPath(new URL("../collect-garbage.cjs", import.meta.url)),
];

const progress = (text) => console.error(`${new Date().toISOString().slice(11, 19)} ${text}`);

/**
 * Ten Fleets of one ConfigMap, with the default waves. Shards are compared at the last size. Only the
 * first has a leader election, since a machine that also runs the API servers may starve it.
 */
export async function* run({ clusters: sizes, concurrency, scratch }) {
  const flags = concurrency ? [`--concurrency=${concurrency}`] : [];
  let first;
  for (const size of sizes) {
    progress(`setting up ${size} clusters`);
    const bed = await startRolloutBed(size, scratch);
    try {
      const [idle] = await measureShards(bed, 1, 0);
      await bed.registerAll();
      const phases = await measurePhases(bed, first ? flags : [...flags, ...election]);
      yield { title: `${fleets.length} Fleets on ${size} clusters`, rows: phases.map(phaseRow) };
      if (first) yield ratios(`${size} clusters, as a multiple of ${sizes[0]}`, phases, first);
      first ??= phases;
      if (size === sizes.at(-1)) yield await compareShards(bed, idle);
    } finally {
      await bed.stop();
    }
  }
}

async function measurePhases(bed, flags) {
  const controller = await startController(bed.kubeconfig, flags);
  const measure = async (name, work) => {
    progress(name);
    // Resets the kernel's record of the peak.
    await writeFile(`/proc/${controller.pid}/clear_refs`, "5");
    const cpu = async () => (await controller.metric("process_cpu_seconds_total"))[0];
    const [count, cpuBefore, began] = [await bed.countRequests(), await cpu(), performance.now()];
    const repairs = await Promise.race([work(), controller.ended]);
    const seconds = (performance.now() - began) / 1000;
    const [megabytes, cpuSeconds] = [await controller.peakMegabytes(), (await cpu()) - cpuBefore];
    const phase = { name, seconds, cpuSeconds, megabytes, repairs, ...(await count()) };
    progress(JSON.stringify(phaseRow(phase)));
    return phase;
  };
  try {
    const first = await measure("First rollout", () => rollOut(bed, "first"));
    const second = await measure("Second revision, with drift", () =>
      tamperDuring(bed, rollOut(bed, "second")),
    );
    await untilQuiet(bed);
    return [first, second, await measure("Rest", () => sleep(restSeconds * 1000))];
  } finally {
    await controller.stopController();
  }
}

async function rollOut({ hub: { client }, clusters }, value) {
  await each(fleets, (name) =>
    client.apply({
      ...fleetKind,
      metadata: { namespace: "default", name },
      spec: {
        clusters: {},
        template: { targetNamespace, source: { inline: [configMap(name, value)] } },
      },
    }),
  );
  const pending = new Set(fleets);
  const signal = AbortSignal.timeout(patience);
  for await (const { object, objects = [object] } of client.watch(fleetKind, { signal })) {
    for (const { metadata, status = {} } of objects) {
      if (status.observedGeneration !== metadata.generation) continue;
      if (status.state === "Error") progress(`${metadata.name}: ${status.conditions[0].message}`);
      if (status.state === "Ready" && status.ready === clusters.length)
        pending.delete(metadata.name);
    }
    if (pending.size === 0) return;
  }
  throw new Error(`${[...pending].join(", ")} did not become Ready`);
}

/** Gives the times to repair, sorted. No object is changed twice, since that slows its repairs. */
async function tamperDuring({ clusters }, rollout) {
  let isOver = false;
  const ended = rollout.finally(() => (isOver = true));
  const repairs = [];
  // A prime stride spreads the changes over the waves.
  for (let n = 0, all = clusters.length * fleets.length; !isOver && n < all; n++) {
    const at = (n * 7919) % all;
    const cluster = clusters[Math.floor(at / fleets.length)];
    repairs.push(timeRepair(cluster, fleets[at % fleets.length]).catch(() => Infinity));
    await Promise.race([ended, sleep(tamperPeriod)]);
  }
  await ended;
  return (await Promise.all(repairs)).sort((a, b) => a - b);
}

async function timeRepair({ server: { client }, namespace }, name) {
  const began = performance.now();
  const patch = { data: { value: "tampered" } };
  const place = { namespace, name, fieldManager: "someone" };
  const { resourceVersion } = (await client.patch("ConfigMap", { ...place, patch })).metadata;
  const signal = AbortSignal.timeout(patience);
  const options = { namespace, fieldSelector: `metadata.name=${name}`, resourceVersion, signal };
  for await (const { object, objects = [object] } of client.watch("ConfigMap", options))
    if (objects[0].data.value !== "tampered") return performance.now() - began;
  return Infinity;
}

/** Events are sent after the statuses that they tell of. Gives up after a minute. */
async function untilQuiet(bed) {
  for (let tries = 0; tries < 30; tries++) {
    const count = await bed.countRequests();
    await sleep(2000);
    if ((await count()).hubWrites === 0) return;
  }
}

function phaseRow({ name, seconds, cpuSeconds, megabytes, repairs, ...requests }) {
  const slow = repairs?.[Math.ceil(repairs.length * 0.95) - 1];
  return {
    Phase: name,
    "Time (s)": seconds.toFixed(1),
    "Controller's CPU (s)": cpuSeconds.toFixed(1),
    "Peak MB": megabytes,
    "Hub requests": requests.hub,
    "Of them writes": requests.hubWrites,
    "Writes to clusters": requests.clusterWrites,
    "Lease renewals": requests.leases,
    "Repair, 95th percentile (ms)": repairs ? `${slow.toFixed(0)} (of ${repairs.length})` : "",
  };
}

function ratios(title, phases, base) {
  const rows = phases.map((phase, at) => {
    const times = (field) => (base[at][field] ? (phase[field] / base[at][field]).toFixed(1) : "");
    return {
      Phase: phase.name,
      Time: times("seconds"),
      CPU: times("cpuSeconds"),
      "Peak memory": times("megabytes"),
      "Hub requests": times("hub"),
    };
  });
  return { title, rows };
}

async function compareShards(bed, idle) {
  const manifests = bed.clusters.length * fleets.length;
  const count = await bed.countRequests();
  const [one] = await measureShards(bed, 1, manifests);
  const several = await measureShards(bed, shardCount, manifests);
  const { hubWrites, clusterWrites } = await count();
  const rows = [idle, one, ...several].map((it) => {
    const share = (field) =>
      `${Math.round((100 * (it[field] - idle[field])) / (one[field] - idle[field]))}%`;
    return {
      Process: it === idle ? "Idle" : `Shard ${it.shard}`,
      Clusters: it.clusters,
      Fleets: it.fleets,
      "RSS (MB)": Math.round(it.rss),
      "Of one shard's RSS, above idle": share("rss"),
      "Live heap (MB)": Math.round(it.heap),
      "Of one shard's heap, above idle": share("heap"),
      "Peak MB": it.peak,
    };
  });
  const writes = `${hubWrites} writes to the hub and ${clusterWrites} to clusters`;
  return { title: `Shards of ${manifests} Manifests, started with ${writes}`, rows };
}

/** Starts the shards, and reads their memory once they have checked every Manifest. */
async function measureShards({ kubeconfig }, count, manifests) {
  const shards = range(count).map((n) => `${n + 1}/${count}`);
  const starting = shards.map((it) => startController(kubeconfig, ["--shard", it], collecting));
  try {
    const controllers = await Promise.all(starting);
    const checked = async () => {
      const ready =
        'keelson_reconcile_duration_seconds_count{controller="manifest",outcome="Ready"}';
      const all = await Promise.all(controllers.map((it) => it.metric(ready)));
      return all.reduce((sum, [it]) => sum + (it || 0), 0);
    };
    for (const deadline = Date.now() + patience; (await checked()) < manifests; await sleep(1000))
      if (Date.now() > deadline) throw new Error("the shards did not check every Manifest");
    return await Promise.all(controllers.map((it, at) => memoryOf(it, shards[at])));
  } finally {
    await Promise.allSettled(starting.map(async (it) => (await it).stopController()));
  }
}

async function memoryOf({ pid, metric, metrics, peakMegabytes }, shard) {
  // The last reconciles end, and a second collection frees what the first one's finalizers let go.
  for (const pause of [2000, 1000]) await sleep(pause).then(() => process.kill(pid, "SIGUSR2"));
  await sleep(1000);
  const [rss, heap, clusters] = await metric(
    "process_resident_memory_bytes",
    "nodejs_heap_size_used_bytes",
    'keelson_clusters{state="reachable"}',
  );
  const fleets = (await metrics()).match(/^keelson_fleet_reason\{/gm)?.length ?? 0;
  const [peak, megabyte] = [await peakMegabytes(), 2 ** 20];
  const memory = { shard, clusters, fleets, rss: rss / megabyte, heap: heap / megabyte, peak };
  progress(JSON.stringify(memory));
  return memory;
}
