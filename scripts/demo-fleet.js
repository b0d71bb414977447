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

/** `failure` is a way in which the sandbox's Pods can fail. */
function fleet(name, { tag = "1.0", failure, template, ...spec } = {}) {
  const inline = structuredClone(application);
  const pod = inline.find(({ kind }) => kind === "Deployment").spec.template;
  pod.spec.containers[0].image = `registry.example/${name}:${tag}`;
  if (failure) pod.metadata.annotations = { "sandbox.keelson.dev/fail": failure };
  return {
    apiVersion: "keelson.dev/v1alpha1",
    kind: "Fleet",
    metadata: { namespace, name },
    spec: {
      clusters: {},
      template: { source: { inline }, targetNamespace: name, createNamespace: true, ...template },
      rollout: { waves: ["100%"] },
      ...spec,
    },
  };
}

const stages = [
  { name: "canary", clusters: { matchLabels: { ring: "canary" } }, waves: ["100%"] },
  { name: "prod", clusters: {}, waves: [1, "50%", "100%"], soak: "10s", approval: "Manual" },
];

/** `sandboxes` and `clusters` are in the order of `clusterNames`. The hub's controller must run. */
export async function startRollouts(hub, sandboxes, clusters) {
  const secrets = await Promise.all(
    sandboxes.map(async ({ kubeconfig }, at) =>
      clusterSecret(clusterNames[at], await readFile(kubeconfig, "utf8")),
    ),
  );
  const apply = (objects, wait) => hub.manager.apply(objects, { wait, timeout: 300_000 });
  await apply([{ kind: "Namespace", metadata: { name: namespace } }, ...secrets], true);
  await apply(
    [
      ...["shop", "checkout", "search"].map((name) => fleet(name)),
      fleet("ingress", { template: { drift: "Report" } }),
      fleet("audit", { clusters: { matchLabels: { region: "eu" } } }),
    ],
    true,
  );

  await apply(
    [
      fleet("shop", { tag: "2.0", rollout: { stages } }),
      fleet("search", { tag: "1.1", rollout: { waves: [2, 4, "100%"], soak: "1h" } }),
      fleet("checkout", {
        tag: "1.4",
        failure: "image-pull",
        template: { timeout: "10s" },
        rollout: { waves: [1, "100%"] },
      }),
    ],
    false,
  );
  await clusters.at(-1).client.patch("Deployment", {
    namespace: "ingress",
    name: "web",
    patch: { spec: { replicas: 1 } },
    fieldManager: "kubectl-edit",
  });
}
