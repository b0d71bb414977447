import { createServer } from "node:net";
import { listen } from "../../test/support/ports.ts";
import {
  configMap,
  each,
  empower,
  kubeconfigOf,
  manifest,
  register,
  secondsToReady,
  startCluster,
  withController,
} from "../controller-bed.js";
import { median } from "../measure.js";

const perCluster = 40;
const range = (length) => Array.from({ length }, (_, index) => index);

/**
 * A "cluster" here is a namespace on one of two real API servers, with a credential, a connection
 * and watches of its own. A silent one accepts connections and never answers.
 */
export async function run({ clusters: [few, many], runs }) {
  const cases = [[few, 0], [few, 2], ...(many ? [[many, 0]] : [])].map(([clusters, silent]) => ({
    clusters,
    silent,
    samples: [],
  }));
  for (let round = 0; round < runs; round++) {
    // The large case takes minutes, and runs once.
    for (const { clusters, silent, samples } of cases.slice(0, round === 0 ? 3 : 2)) {
      samples.push(await rollOut(clusters, silent));
    }
  }
  const typical = ({ samples }, field) => median(samples.map((sample) => sample[field]));
  const perManifest = (it) => (typical(it, "seconds") * 1000) / (it.clusters * perCluster);
  const rows = cases.map((it) => ({
    Clusters: it.silent ? `${it.clusters}, and ${it.silent} silent` : it.clusters,
    Runs: it.samples.length,
    "To Ready (s)": typical(it, "seconds").toFixed(1),
    "Per Manifest (ms)": perManifest(it).toFixed(1),
    "Times the first": (perManifest(it) / perManifest(cases[0])).toFixed(2),
    "Peak MB": Math.round(typical(it, "megabytes")),
  }));
  return [{ title: `${perCluster} one-object Manifests on each cluster`, rows }];
}

async function rollOut(clusters, silent) {
  const servers = await Promise.all([startCluster(), startCluster()]);
  const hole = createServer((socket) => socket.on("error", () => {}).resume());
  const nowhere = `https://127.0.0.1:${await listen(hole)}`;
  try {
    return await withController(async ({ hub, peakMegabytes }) => {
      // The silent ones come first, where they could do the most harm.
      const names = [
        ...range(silent).map((n) => `silent-${n}`),
        ...range(clusters).map((n) => `cluster-${n}`),
      ];
      await each([...names.entries()], async ([index, name]) => {
        const server = servers[index % servers.length];
        await server.client.create({ kind: "Namespace", metadata: { name } });
        await empower(server, name);
        const kubeconfig = await kubeconfigOf(server, name, "default");
        await register(
          hub,
          name,
          index < silent ? kubeconfig.replace(server.sandbox.server, nowhere) : kubeconfig,
        );
      });
      const manifests = range(perCluster).flatMap((n) =>
        names.map((secret) =>
          manifest(`${secret}-${n}`, {
            source: { inline: [configMap(`addon-${n}`)] },
            cluster: { secret },
            targetNamespace: secret,
          }),
        ),
      );
      const seconds = await secondsToReady(
        hub,
        manifests,
        ({ spec }) => !spec.cluster.secret.startsWith("silent"),
      );
      return { seconds, megabytes: await peakMegabytes() };
    });
  } finally {
    hole.close();
    await Promise.all(servers.map(({ stop }) => stop()));
  }
}
