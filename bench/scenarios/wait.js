import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../../src/index.ts";
import { deployment } from "../../test/support/objects.ts";
import { median } from "../measure.js";
import { withTestbed } from "../testbed.js";
import { keelson } from "../tools.js";

const size = 100;
const idleSeconds = 5;
const names = Array.from({ length: size }, (_, index) => `web-${index}`);
const rolledOut = {
  observedGeneration: 1,
  replicas: 1,
  updatedReplicas: 1,
  readyReplicas: 1,
  availableReplicas: 1,
  conditions: [
    { type: "Available", status: "True" },
    { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
  ],
};

/** How soon a wait ends once its last object turns healthy, and what it asks while nothing changes. */
export function run({ runs }) {
  return withTestbed({}, async (testbed) => {
    const cluster = await connect(testbed.sandbox);
    const rows = [];
    for (const command of ["apply", "status"]) {
      const samples = [];
      for (let round = 0; round < runs; round++) {
        samples.push(await waitOnce(command, `${command}-${round}`, cluster, testbed));
      }
      const typical = (field) => median(samples.map((sample) => sample[field])).toFixed(0);
      rows.push({
        Command: command === "apply" ? "`apply`" : "`status --wait`",
        "Milliseconds to exit": typical("milliseconds"),
        [`Requests in ${idleSeconds} idle seconds`]: typical("requests"),
      });
    }
    await cluster.close();
    return [{ title: `Waiting for ${size} Deployments`, rows }];
  });
}

async function waitOnce(command, namespace, cluster, { env, requestCount }) {
  const objects = names.map((name) => deployment(name));
  await cluster.client.create({ kind: "Namespace", metadata: { name: namespace } });
  if (command === "status")
    await cluster.objectSet("bench", { namespace }).apply(objects, { wait: false });

  const flags = command === "apply" ? ["-f", "-"] : ["--wait"];
  const [node, ...args] = [...keelson, command, "bench", ...flags, "-n", namespace, "-o", "ndjson"];
  const child = spawn(node, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  child.stdin.end(JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }));
  await new Promise((resolve) => {
    createInterface(child.stdout).on(
      "line",
      (line) => JSON.parse(line).type === "health" && resolve(),
    );
  });

  const finish = (name) =>
    cluster.client.patch("Deployment", {
      namespace,
      name,
      subresource: "status",
      patch: { status: rolledOut },
    });
  await Promise.all(names.slice(1).map(finish));
  const before = await requestCount();
  await sleep(idleSeconds * 1000);
  const requests = (await requestCount()) - before;

  const start = performance.now();
  await finish(names[0]);
  const [status] = await exited;
  if (status !== 0) throw new Error(`keelson ${command} exited with ${status}`);
  return { milliseconds: performance.now() - start, requests };
}
