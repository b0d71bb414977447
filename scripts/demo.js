// A tour of the real command on local control planes. Needs `npm run build` first.
// With --ui it ends by serving the page on a small fleet, until Ctrl-C.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { delimiter } from "node:path";
import { parseArgs, styleText } from "node:util";
import { connect, readManifests } from "keelson";
import { startSandbox } from "keelson/testing";
import { cachedPrograms } from "../dist/sandbox/program-cache.js";
import { findConda, fromCondaForge } from "../dist/sandbox/programs.js";
import { findOnPath } from "../dist/sources/programs/find-program.js";
import { serveCharts } from "./demo-charts.js";
import { clusterNames, startRollouts } from "./demo-fleet.js";

const { values: flags } = parseArgs({ options: { ui: { type: "boolean" } } });

const heading = (text) => console.log(`\n${styleText("bold", `# ${text}`)}`);

function start({ kubeconfig }, line, stdio) {
  console.log(styleText("cyan", `$ keelson ${line}`));
  const env = { ...process.env, KUBECONFIG: kubeconfig };
  return spawn(process.execPath, ["dist/bin/keelson.js", ...line.split(" ")], { env, stdio });
}

async function keelson(sandbox, line, expected = 0) {
  const [status] = await once(start(sandbox, line, "inherit"), "exit");
  if (status !== expected) throw new Error(`keelson ${line} exited with ${status}`);
}

function scaleByHand(cluster, replicas) {
  const patch = { spec: { replicas } };
  return cluster.client.patch("Deployment", { name: "web", patch, fieldManager: "kubectl-edit" });
}

async function commandLineTour(sandbox) {
  const cluster = await connect(sandbox);
  heading("Apply an application, and wait until it is healthy");
  await keelson(sandbox, "apply shop -f examples/shop");
  await keelson(sandbox, "status shop");

  heading("Someone scales it down by hand. See the drift, and repair it");
  await scaleByHand(cluster, 1);
  await keelson(sandbox, "diff shop -f examples/shop", 1);
  await keelson(sandbox, "apply shop -f examples/shop");

  heading("Drop the reports service from the input. It is pruned, and its data is kept");
  await keelson(sandbox, "apply shop -f examples/shop/web.yaml");

  heading("Delete the set, data and all");
  await keelson(sandbox, "delete shop --yes --delete-data");
  await cluster.close();
}

/** Whether helm is on PATH, or could be put there in the way that the sandbox gets its programs. */
async function provideHelm() {
  if (findOnPath("helm")) return true;
  const conda = findConda();
  if (!conda) return false;
  const wanted = { packages: ["kubernetes-helm>=4"], programs: ["helm"] };
  const install = fromCondaForge(conda, wanted, { onProgress: console.log });
  process.env.PATH += delimiter + (await cachedPrograms("helm", install));
  return true;
}

async function chartTour(sandbox) {
  heading("Install a Helm chart, with its migration hook, and run its test");
  if (!(await provideHelm())) {
    console.log("This part needs helm on PATH: see https://helm.sh/docs/intro/install/");
    return;
  }
  await keelson(sandbox, "apply blog --chart examples/blog");
  await keelson(sandbox, "test blog");

  heading("Apply it again. Nothing is rendered or written, and no hook runs");
  await keelson(sandbox, "apply blog --chart examples/blog");

  heading("Upgrade it, regret that, and roll back. A rollback needs no chart");
  await keelson(sandbox, "apply blog --chart examples/blog --set tag=2.0");
  await keelson(sandbox, "diff blog --revision 1", 1);
  await keelson(sandbox, "rollback blog");
  await keelson(sandbox, "history blog");
}

async function controllerTour(hubSandbox, edgeSandbox) {
  const [hub, edge] = await Promise.all([connect(hubSandbox), connect(edgeSandbox)]);
  heading("Run the controller, and give it a Manifest for a second cluster");
  await keelson(hubSandbox, "install --crds-only");
  const controller = start(hubSandbox, "controller", ["ignore", "ignore", "inherit"]);
  const exited = once(controller, "exit");
  try {
    const kubeconfig = await readFile(edgeSandbox.kubeconfig, "utf8");
    const inline = await readManifests("examples/shop/web.yaml");
    const secret = { kind: "Secret", metadata: { name: "edge" }, stringData: { kubeconfig } };
    const manifest = {
      apiVersion: "keelson.dev/v1alpha1",
      kind: "Manifest",
      metadata: { name: "shop" },
      spec: { source: { inline }, cluster: { secret: "edge" }, interval: "1h" },
    };
    await hub.manager.apply([secret, manifest], { wait: true, timeout: 120_000 });
    await keelson(edgeSandbox, "status shop");

    heading("Someone scales it down there. The controller repairs it");
    const { resourceVersion } = (await scaleByHand(edge, 1)).metadata;
    const began = performance.now();
    const signal = AbortSignal.timeout(60_000);
    for await (const { object } of edge.client.watch("Deployment", { resourceVersion, signal })) {
      if (object?.spec.replicas === 3) break;
    }
    signal.throwIfAborted();
    console.log(`Back at 3 replicas after ${Math.round(performance.now() - began)} ms`);
  } finally {
    controller.kill();
    await Promise.all([exited, hub.close(), edge.close()]);
  }
}

/** The first sandbox is the hub, and one of the fleet's clusters too. */
async function pageTour(sandboxes) {
  heading(`Roll five Fleets out to ${clusterNames.length} clusters, and change three of them`);
  while (sandboxes.length < clusterNames.length) sandboxes.push(await startSandbox());
  const clusters = await Promise.all(sandboxes.map((sandbox) => connect(sandbox)));
  const charts = findOnPath("helm") && (await serveCharts());
  const controller = start(sandboxes[0], "controller", "ignore");
  const exited = once(controller, "exit");
  try {
    await startRollouts(sandboxes, clusters, charts);
    heading("See what fails, and promote shop");
    const page = start(sandboxes[0], "ui", "inherit");
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => page.kill());
    await once(page, "exit");
  } finally {
    controller.kill();
    charts?.close();
    await Promise.all([exited, ...clusters.map((cluster) => cluster.close())]);
  }
}

heading("Start a local Kubernetes control plane");
const sandboxes = [await startSandbox({ onProgress: console.log })];
try {
  await commandLineTour(sandboxes[0]);
  await chartTour(sandboxes[0]);
  heading("Start a second one");
  sandboxes.push(await startSandbox({ onProgress: console.log }));
  await controllerTour(...sandboxes);
  if (flags.ui) await pageTour(sandboxes);
  else console.log("\nTo end on the page, with a fleet in mid-rollout: npm run demo -- --ui");
} finally {
  heading("Clean up");
  await Promise.all(sandboxes.map((sandbox) => sandbox.stop()));
}
