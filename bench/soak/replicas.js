// Runs the controller as two shards: one process that lives through the whole run, and for the
// other shard a leader and a standby. A process ends with its leadership, so only those two change.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, readdir, readFile, readlink, stat } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathWithHelm } from "../../test/support/programs.ts";
import { keelson } from "../tools.js";

export const shardCount = 2;
const gone = () => undefined;

/** `folder` is their home and their temporary folder, so it has all that they write. */
export async function startReplicas(kubeconfig, folder) {
  await mkdir(folder);
  const env = { PATH: await pathWithHelm(), HOME: folder, TMPDIR: folder };
  const all = new Set();
  let [changes, failure] = [0];

  async function start(shard) {
    const [node, ...args] = [...keelson, "controller", "--kubeconfig", kubeconfig];
    args.push("--shard", `${shard}/${shardCount}`, "--metrics-address", "127.0.0.1:0");
    if (shard === 2) args.push("--leader-elect", "--leader-elect-namespace", "keelson-system");
    const child = spawn(node, args, { env, stdio: ["ignore", "pipe", "inherit"] });
    const replica = { child, shard, leads: false, ended: once(child, "exit") };
    all.add(replica);
    await new Promise((resolve, reject) => {
      child.on("exit", (code, signal) => {
        all.delete(replica);
        if (child.killed) return;
        const error = new Error(`a process of shard ${shard} ended with ${code ?? signal}`);
        reject(error);
        // On a busy machine a leader may lose its Lease. Whatever it was, it has said why.
        if (shard === 2 && replica.leads) changes++;
        else failure = error;
      });
      createInterface(child.stdout).on("line", (line) => {
        const { port, msg } = JSON.parse(line);
        replica.port ??= port;
        replica.leads ||= msg === "reconciling";
        if (replica.leads || msg === "standing by") resolve();
      });
    });
    return replica;
  }

  const stop = () => Promise.all([...all].map(({ child, ended }) => (child.kill(), ended)));
  const [lasting] = await Promise.all([start(1), start(2), start(2)]).catch(async (error) => {
    await stop();
    throw error;
  });
  return {
    stop,
    leaderChanges: () => changes,
    /** By turns the leader steps down, and is killed. Each process that has ended is replaced. */
    async changeLeader() {
      const leader = [...all].find((it) => it.shard === 2 && it.leads);
      leader?.child.kill(changes++ % 2 ? "SIGKILL" : "SIGTERM");
      await leader?.ended;
      while (all.size < 3 && !failure) await start(2);
    },
    /** Child processes and disk are those of all replicas, with whatever a killed one has left. */
    async sample() {
      if (failure) throw failure;
      const scrape = async () => (await fetch(`http://127.0.0.1:${lasting.port}/metrics`)).text();
      // The server may close an idle connection just as it is used again.
      const text = await scrape().catch(scrape);
      const metric = (name) => Number(new RegExp(`^${name} (.*)`, "m").exec(text)?.[1]);
      const descriptors = await descriptorsOf(lasting.child.pid);
      const replicas = [...all].map(({ child }) => String(child.pid));
      return {
        rss: metric("process_resident_memory_bytes"),
        heap: metric("nodejs_heap_size_used_bytes"),
        buffers: metric("nodejs_external_memory_bytes"),
        watches: metric("keelson_watches"),
        descriptors: descriptors.length,
        sockets: descriptors.filter((it) => it?.startsWith("socket:")).length,
        children: await countProcesses(folder, replicas),
        disk: await bytesIn(folder),
      };
    },
  };
}

async function descriptorsOf(pid) {
  const names = await readdir(`/proc/${pid}/fd`);
  return Promise.all(names.map((name) => readlink(`/proc/${pid}/fd/${name}`).catch(gone)));
}

/** An orphan is known by the folder in its arguments or its working directory, a zombie by its parent. */
async function countProcesses(folder, replicas) {
  const pids = (await readdir("/proc")).filter((it) => /^\d+$/.test(it) && !replicas.includes(it));
  const isTheirs = async (pid) => {
    const read = (name) => readFile(`/proc/${pid}/${name}`, "utf8");
    const parent = /^PPid:\s+(\d+)/m.exec(await read("status"))?.[1];
    if (replicas.includes(parent) || (await read("cmdline")).includes(folder)) return true;
    return (await readlink(`/proc/${pid}/cwd`)).startsWith(folder);
  };
  return (await Promise.all(pids.map((pid) => isTheirs(pid).catch(gone)))).filter(Boolean).length;
}

/** As allocated, so that an empty folder counts too. */
async function bytesIn(folder) {
  const sizeOf = async (entry) => {
    const path = join(folder, entry.name);
    return (await stat(path)).blocks * 512 + (entry.isDirectory() ? await bytesIn(path) : 0);
  };
  const entries = await readdir(folder, { withFileTypes: true });
  const sizes = await Promise.all(entries.map((it) => sizeOf(it).catch(() => 0)));
  return sizes.reduce((sum, it) => sum + it, 0);
}
