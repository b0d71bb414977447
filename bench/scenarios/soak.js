import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MiB } from "../../src/objects/size.ts";
import { startLink } from "../../test/support/link.ts";
import { install, startCluster } from "../controller-bed.js";
import { startReplicas } from "../soak/replicas.js";
import { pick, startSources } from "../soak/sources.js";
import { startWorkload } from "../soak/workload.js";

const [clusterCount, actsPerSecond, faultRate] = [3, 3, 1 / 200];
const faults = [
  "reset",
  "drop",
  "lose-answer",
  "stall",
  { status: 503 },
  { status: 429, headers: { "retry-after": "1" } },
];
/** Long enough for the lock of a killed leader to expire, and for the backoff after that. */
const convergence = 300_000;

/**
 * Steady churn, leader changes, outages of the Git server, and links to the hub and the clusters on
 * which one request in 200 fails. What the controller holds must stay level. It needs Linux.
 */
export async function run({ minutes, scratch }) {
  const stops = [];
  const started = async (starting, stop = "stop") => {
    const it = await starting;
    stops.unshift(it[stop]);
    return it;
  };
  process.on("uncaughtException", ignoreClosedPeer);
  try {
    const beds = [];
    for (let n = 0; n <= clusterCount; n++) {
      const bed = await started(startCluster());
      const link = await started(startLink(bed.sandbox), "close");
      beds.push({ ...bed, link, kubeconfig: await readFile(link.kubeconfig, "utf8") });
    }
    const [hub, ...servers] = beds;
    const sources = await started(startSources(join(scratch, "charts")));
    const kubeconfig = await install({ ...hub, sandbox: hub.link });
    const replicas = await started(startReplicas(kubeconfig, join(scratch, "replicas")));
    const workload = await startWorkload(hub, servers, sources);
    await soak(minutes, { workload, replicas, sources, links: beds.map(({ link }) => link) });
    return [];
  } finally {
    for (const stop of stops) await stop();
    process.off("uncaughtException", ignoreClosedPeer);
  }
}

/** The links and the Git server run in this process, and may write to what a fault has just closed. */
function ignoreClosedPeer(error) {
  if (!/^(ERR_HTTP2_|ERR_STREAM_|EPIPE|ECONNRESET)/.test(error.code)) throw error;
}

async function soak(minutes, { workload, replicas, sources, links }) {
  let faulted = 0;
  const fault = () => (Math.random() < faultRate ? (faulted++, pick(faults)) : undefined);
  const sample = () => {
    for (const link of links) {
      // A link keeps both for tests.
      link.requests.length = 0;
      link.answered();
    }
    return replicas.sample();
  };
  const print = table(`${workload.title}, under churn, leader changes and link faults`);
  const report = (Minute, samples) =>
    print({ Minute, ...rowOf(samples), Faults: faulted, Leaders: 1 + replicas.leaderChanges() });

  const tenth = minutes * 6000;
  const done = new AbortController();
  const every = async (period, work) => {
    const pause = () => sleep(period, true, { signal: done.signal }).catch(() => false);
    while (await pause()) await work();
  };
  const outage = async () => {
    sources.server.down();
    await sleep(3000);
    sources.server.up();
  };
  const samples = [];
  const began = Date.now();
  let step = 1;
  const measure = async () => {
    samples.push(await sample());
    if (Date.now() < began + step * tenth) return;
    report((step * minutes) / 10, samples.splice(0));
    if (step++ === 10) done.abort();
  };
  for (const link of links) link.intercept(fault);
  const loops = [
    every(1000 / actsPerSecond, workload.act),
    every(Math.min(60_000, 4 * tenth), replicas.changeLeader),
    every(Math.min(100_000, 5 * tenth), outage),
    every(1000, measure),
  ];
  await Promise.allSettled(loops.map((it) => it.catch(() => done.abort())));
  await Promise.all(loops);
  for (const link of links) link.intercept();

  const ended = Date.now();
  let differences;
  while ((differences = await workload.differences()).length > 0) {
    if (Date.now() > ended + convergence) break;
    await Promise.all([sample(), sleep(1000)]);
  }
  const seconds = Math.round((Date.now() - ended) / 1000);
  for (let n = 0; n < 15; n++) samples.push((await Promise.all([sample(), sleep(1000)]))[0]);
  report("At rest", samples);
  if (differences.length > 0)
    throw new Error(`the clusters differ from what is declared:\n${differences.join("\n")}`);
  console.log(`\nThe clusters equal what is declared, ${seconds} s after the churn.\n`);
}

function rowOf(samples) {
  const [least, most] = [Math.min, Math.max].map(
    (choose) =>
      (field, unit = 1) =>
        Math.round(choose(...samples.map((it) => it[field])) / unit),
  );
  const range = (...column) => `${least(...column)} to ${most(...column)}`;
  return {
    "Most RSS (MB)": most("rss", MiB),
    "Least heap (MB)": least("heap", MiB),
    "Least buffers (MB)": least("buffers", MiB),
    Descriptors: range("descriptors"),
    Sockets: range("sockets"),
    Watches: range("watches"),
    "Child processes": range("children"),
    "Disk (kB)": range("disk", 1024),
  };
}

/** Gives a function that prints a row at once, so that a run that fails late has shown the rest. */
function table(title) {
  const line = (cells) => console.log(`| ${cells.join(" | ")} |`);
  let isHeaded = false;
  return (row) => {
    if (!isHeaded) {
      console.log(`### ${title}\n`);
      line(Object.keys(row));
      line(Object.keys(row).fill("---"));
      isHeaded = true;
    }
    line(Object.values(row));
  };
}
