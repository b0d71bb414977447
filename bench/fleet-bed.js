import { readFile } from "node:fs/promises";
import { fleetKind } from "../src/controller/fleet/fleet-schema.ts";
import { clusterLabel } from "../src/objects/kinds.ts";
import { configMap, each, manifestKind, register } from "./controller-bed.js";

const namespace = "default";
const range = (length) => Array.from({ length }, (_, index) => index);

export const writeStatus = ({ client }, kind, name, status) =>
  client.patch(kind, { namespace, name, patch: { status }, subresource: "status" });

/**
 * A Fleet's sets would collide on clusters that share an API server. So the controller rolls the
 * Fleets out to one cluster and is stopped, and what it wrote is copied for the other clusters.
 * Gives the Manifests.
 */
export async function fillHub({ hub, stopController }, fleets, clusters) {
  const { client, admin, sandbox } = hub;
  const kubeconfig = await readFile(sandbox.kubeconfig, "utf8");
  const [first, ...others] = range(clusters).map((n) => `cluster-${n}`);
  const add = (name) => register(hub, name, kubeconfig, { [clusterLabel]: "" });
  const names = range(fleets).map((n) => `addon-${n}`);
  const fleetOf = (name) => ({
    ...fleetKind,
    metadata: { namespace, name },
    spec: { clusters: {}, template: { source: { inline: [configMap(name)] } } },
  });
  await add(first);
  await admin.manager.apply(names.map(fleetOf), { wait: true, timeout: 300_000 });
  await stopController();

  const { items: originals } = await client.list(manifestKind, { namespace });
  await each(others, add);
  const copies = others.flatMap((secret) =>
    originals.map(({ metadata: { name, labels, ownerReferences, finalizers }, spec, status }) => ({
      ...manifestKind,
      metadata: {
        ...{ namespace, labels, ownerReferences, finalizers },
        name: name.replace(first, secret),
      },
      spec: { ...spec, cluster: { secret } },
      status,
    })),
  );
  await each(copies, async ({ status, ...copy }) => {
    await client.apply(copy);
    await writeStatus(hub, manifestKind, copy.metadata.name, status);
  });
  await each(names, (name) => writeStatus(hub, fleetKind, name, { clusters, ready: clusters }));
  return [...originals, ...copies];
}
