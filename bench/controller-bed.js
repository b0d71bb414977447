import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { isReady } from "../src/controller/manifest/dependencies.ts";
import { installObjects } from "../src/controller/install/install-objects.ts";
import { connect } from "../src/index.ts";
import { startSandbox } from "../src/sandbox/index.ts";
import { keelson } from "./tools.js";

export const manifestKind = { apiVersion: "keelson.dev/v1alpha1", kind: "Manifest" };

export const manifest = (name, spec) => ({
  ...manifestKind,
  metadata: { namespace: "default", name },
  spec: { interval: "1h", ...spec },
});

export const configMap = (name, value = "declared") => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name },
  data: { value },
});

/** Does `work` for each item, sixteen at a time. */
export async function each(items, work) {
  const queue = items.values();
  const worker = async () => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: 16 }, worker));
}

/** A sandbox without the controller manager, and its administrator. */
export async function startCluster(options) {
  const sandbox = await startSandbox({ controllerManager: false, ...options });
  const admin = await connect(sandbox);
  return { sandbox, admin, client: admin.client, stop: () => admin.close().then(sandbox.stop) };
}

/** Lets an account do anything in its own namespace. */
export function empower({ client }, namespace) {
  return client.apply({
    kind: "RoleBinding",
    metadata: { namespace, name: "deployer" },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", namespace, name: "default" }],
  });
}

/** The text of a kubeconfig with a token of a service account, which is created if missing. */
export async function kubeconfigOf({ sandbox, client }, namespace, name) {
  const metadata = { namespace, name };
  await client.apply({ kind: "ServiceAccount", metadata });
  const request = {
    apiVersion: "authentication.k8s.io/v1",
    kind: "TokenRequest",
    metadata,
    spec: { expirationSeconds: 86_400 },
  };
  const { status } = await client.create(request, {
    parent: "ServiceAccount",
    subresource: "token",
  });
  const config = JSON.parse(await readFile(sandbox.kubeconfig, "utf8"));
  config.users[0].user = { token: status.token };
  return JSON.stringify(config);
}

export function register(hub, name, kubeconfig, labels) {
  const metadata = { namespace: "default", name, labels };
  return hub.client.apply({ kind: "Secret", metadata, stringData: { kubeconfig } });
}

/** Installs all but the Deployment. Gives the path of a kubeconfig of the installed account. */
export async function install(hub) {
  const objects = installObjects({ image: "unused" }).filter(({ kind }) => kind !== "Deployment");
  await hub.admin.manager.apply(objects);
  const path = `${hub.sandbox.kubeconfig}.controller`;
  await writeFile(path, await kubeconfigOf(hub, "keelson-system", "keelson"), { mode: 0o600 });
  return path;
}

/** Runs the real command, and resolves once it reconciles. */
export async function startController(kubeconfig, flags = [], nodeFlags = []) {
  const [node, ...args] = [...keelson, "controller", "--metrics-address", "127.0.0.1:0"];
  const child = spawn(node, [...nodeFlags, ...args, ...flags, "--kubeconfig", kubeconfig], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(child, "exit").then(() => Promise.reject(new Error("the controller ended")));
  const port = await new Promise((resolve, reject) => {
    let port;
    ended.catch(reject);
    createInterface(child.stdout).on("line", (line) => {
      port ??= JSON.parse(line).port;
      if (line.includes('"msg":"reconciling"')) resolve(port);
    });
  });
  // On a busy machine, an idle connection may be closed just as it is used again.
  const headers = { connection: "close" };
  const metrics = async () => (await fetch(`http://127.0.0.1:${port}/metrics`, { headers })).text();
  return {
    pid: child.pid,
    ended,
    metrics,
    async metric(...names) {
      const text = await metrics();
      return names.map((name) => Number(new RegExp(`^${name} (.*)`, "m").exec(text)?.[1]));
    },
    async peakMegabytes() {
      const status = await readFile(`/proc/${child.pid}/status`, "utf8");
      return Math.round(Number(/VmHWM:\s+(\d+)/.exec(status)[1]) / 1024);
    },
    async stopController() {
      if (child.kill()) await once(child, "exit");
    },
  };
}

/** Calls `use` with a fresh hub, on which the real command runs under its installed account. */
export async function withController(use) {
  const hub = await startCluster();
  let controller;
  try {
    controller = await startController(await install(hub));
    return await use({ hub, ...controller });
  } finally {
    await controller?.stopController();
    await hub.stop();
  }
}

/** Creates Manifests, and gives the seconds until those that `counts` are all Ready. */
export async function secondsToReady({ client }, manifests, counts = () => true) {
  const pending = new Set(manifests.filter(counts).map(({ metadata }) => metadata.name));
  const signal = AbortSignal.timeout(900_000);
  const began = performance.now();
  const watching = async () => {
    for await (const { object, objects = [object] } of client.watch(manifestKind, { signal })) {
      for (const ready of objects.filter(isReady)) pending.delete(ready.metadata.name);
      if (pending.size === 0) return (performance.now() - began) / 1000;
    }
    throw new Error(`${pending.size} Manifests did not become Ready`);
  };
  const creating = each(manifests, (it) => client.create(it, { metadataOnly: true }));
  return (await Promise.all([watching(), creating]))[0];
}
