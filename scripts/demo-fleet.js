// Fills a hub with a few Fleets in mid-rollout, for the demo of `keelson ui`.
import { readFile } from "node:fs/promises";
import { readManifests } from "keelson";

export const clusterNames = ["canary", "eu-1", "eu-2", "us-1", "us-2"];

const namespace = "platform";
const application = await readManifests("examples/shop/web.yaml");

function clusterSecret(name, kubeconfig) {
  const [region] = name.split("-");
  const place = name === "canary" ? { ring: "canary" } : { ring: "prod", region };
  const metadata = { namespace, name, labels: { "keelson.dev/cluster": "", ...place } };
  return { apiVersion: "v1", kind: "Secret", metadata, stringData: { kubeconfig } };
}

const stages = [
  { name: "canary", clusters: { matchLabels: { ring: "canary" } }, waves: ["100%"] },
  { name: "prod", clusters: {}, waves: [1, "50%", "100%"], soak: "10s", approval: "Manual" },
];

const settled = [
  { name: "shop", version: "1.9.0" },
  { name: "checkout", version: "1.3.2" },
  { name: "search", version: "3.0.1" },
  { name: "ingress", version: "4.12.0", template: { drift: "Report" } },
  { name: "audit", version: "0.8.0", clusters: { matchLabels: { region: "eu" } } },
];

/** `failure` is a way in which the sandbox's Pods can fail. */
const changed = [
  { name: "shop", version: "2.0.0", rollout: { stages } },
  { name: "search", version: "3.1.0", rollout: { waves: [2, 4, "100%"], soak: "1h" } },
  {
    name: "checkout",
    version: "1.4.0",
    failure: "image-pull",
    template: { timeout: "10s" },
    rollout: { waves: [1, "100%"] },
  },
];

async function fleetOf({ name, version, failure, template, ...spec }, charts) {
  const inline = structuredClone(application);
  const pod = inline.find(({ kind }) => kind === "Deployment").spec.template;
  pod.spec.containers[0].image = `registry.example/${name}:${version}`;
  if (failure) pod.metadata.annotations = { "sandbox.keelson.dev/fail": failure };
  const source = charts ? await charts.publish(name, version, inline) : { inline };
  return {
    apiVersion: "keelson.dev/v1alpha1",
    kind: "Fleet",
    metadata: { namespace, name },
    spec: {
      clusters: {},
      template: { source, targetNamespace: name, createNamespace: true, ...template },
      rollout: { waves: ["100%"] },
      ...spec,
    },
  };
}

/**
 * `sandboxes` and `clusters` are in the order of `clusterNames`. The first is the hub, whose
 * controller must run. Without `charts`, the sources are inline.
 */
export async function startRollouts(sandboxes, clusters, charts) {
  const secrets = await Promise.all(
    sandboxes.map(async ({ kubeconfig }, at) =>
      clusterSecret(clusterNames[at], await readFile(kubeconfig, "utf8")),
    ),
  );
  const apply = (objects, wait) => clusters[0].manager.apply(objects, { wait, timeout: 300_000 });
  const fleetsOf = (releases) => Promise.all(releases.map((it) => fleetOf(it, charts)));
  const [before, after] = [await fleetsOf(settled), await fleetsOf(changed)];
  await apply([{ kind: "Namespace", metadata: { name: namespace } }, ...secrets], true);
  await apply(before, true);
  await apply(after, false);
  await clusters.at(-1).client.patch("Deployment", {
    namespace: "ingress",
    name: "web",
    patch: { spec: { replicas: 1 } },
    fieldManager: "kubectl-edit",
  });
}
