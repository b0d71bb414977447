// A hub that logs the controller's requests, and many clusters on a few real API servers.
import { createReadStream } from "node:fs";
import { mkdtemp, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { clusterLabel } from "../src/objects/kinds.ts";
import { each, empower, install, kubeconfigOf, register, startCluster } from "./controller-bed.js";
import { namespaceOf, startNamespaceProxy } from "./namespace-proxy.js";

const serverCount = 2;
const auditPolicy = {
  apiVersion: "audit.k8s.io/v1",
  kind: "Policy",
  omitStages: ["ResponseStarted", "ResponseComplete", "Panic"],
  rules: [{ level: "Metadata", users: ["system:serviceaccount:keelson-system:keelson"] }],
};

/** Each cluster is a namespace, with a service account that may do nothing outside it. */
export async function startRolloutBed(size, scratch) {
  const folder = await mkdtemp(join(scratch, "rollout-"));
  const [policy, log] = ["policy.json", "audit.log"].map((name) => join(folder, name));
  await writeFile(policy, JSON.stringify(auditPolicy));
  const apiServerFlags = [
    `--audit-policy-file=${policy}`,
    `--audit-log-path=${log}`,
    "--audit-log-maxsize=100000",
  ];
  const starting = [{ apiServerFlags }, ...Array(serverCount)].map(startCluster);
  const proxies = [];
  const stop = async () => {
    for (const proxy of proxies) proxy.close();
    await Promise.allSettled(starting.map(async (it) => (await it).stop()));
  };
  try {
    const [hub, ...servers] = await Promise.all(starting);
    for (const { sandbox } of servers) {
      const { clusters } = JSON.parse(await readFile(sandbox.kubeconfig, "utf8"));
      proxies.push(await startNamespaceProxy(clusters[0].cluster));
    }
    const clusters = Array.from({ length: size }, (_, at) => {
      const id = String(at).padStart(5, "0");
      const [server, proxy] = [servers, proxies].map((all) => all[at % serverCount]);
      return { id, server, proxy, namespace: namespaceOf(id) };
    });
    const [kubeconfig] = await Promise.all([install(hub), each(clusters, addCluster)]);
    /** Only now does the hub know of the clusters. */
    const registerAll = () =>
      each(clusters, (it) => register(hub, `c${it.id}`, it.kubeconfig, { [clusterLabel]: "" }));
    return { hub, kubeconfig, clusters, registerAll, countRequests, stop };
  } catch (error) {
    await stop();
    throw error;
  }

  /** Gives a function that counts the controller's requests from now on. */
  async function countRequests() {
    const clusterWrites = () => proxies.reduce((sum, it) => sum + it.writes(), 0);
    const [{ size: start }, before] = [await stat(log), clusterWrites()];
    return async () => {
      const counts = { hub: 0, hubWrites: 0, leases: 0, clusterWrites: clusterWrites() - before };
      for await (const line of createInterface(createReadStream(log, { start }))) {
        const isWrite = !/"verb":"(get|list|watch)"/.test(line);
        if (line.includes('"resource":"leases"')) counts.leases += Number(isWrite);
        else [counts.hub, counts.hubWrites] = [counts.hub + 1, counts.hubWrites + Number(isWrite)];
      }
      return counts;
    };
  }
}

async function addCluster(cluster) {
  const { id, server, proxy, namespace } = cluster;
  await server.client.create({ kind: "Namespace", metadata: { name: namespace } });
  await empower(server, namespace);
  const config = JSON.parse(await kubeconfigOf(server, namespace, "default"));
  config.clusters[0].cluster = proxy.clusterOf(id);
  cluster.kubeconfig = JSON.stringify(config);
}
