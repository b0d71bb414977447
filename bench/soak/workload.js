// What users do to Manifests, Fleets and clusters during a soak, and what must be there after it.
import { fleetKind } from "../../src/controller/fleet/fleet-schema.ts";
import { isReady } from "../../src/controller/manifest/dependencies.ts";
import { shardOf } from "../../src/controller/shards.ts";
import { ignoring } from "../../src/objects/errors.ts";
import { clusterLabel } from "../../src/objects/kinds.ts";
import { each, manifest, manifestKind, register } from "../controller-bed.js";
import { shardCount } from "./replicas.js";
import { pick } from "./sources.js";

const namespace = "default";
const interval = "20s";
const manifestsOfKind = { inline: 30, chart: 6, git: 3, kustomize: 3 };
const kindsOfFleets = ["inline", "chart", "kustomize"];

/** The first name with this prefix that falls to the shard. */
function nameOn(shard, prefix) {
  for (let n = 0; ; n++)
    if (shardOf(`${namespace}/${prefix}-${n}`, shardCount) === shard) return `${prefix}-${n}`;
}

/** Each of `servers` has a `kubeconfig`. Each shard gets clusters, and a Fleet of each kind. */
export async function startWorkload(hub, servers, sources) {
  const clusters = servers.map((it, at) => ({ ...it, name: nameOn(1 + (at % 2), `cluster${at}`) }));
  const manifests = Object.entries(manifestsOfKind).flatMap(([kind, length]) =>
    Array.from({ length }, (_, at) => ({
      kind,
      name: `${kind}-${at}`,
      cluster: clusters[at % clusters.length],
    })),
  );
  const fleets = kindsOfFleets.flatMap((kind) =>
    [1, 2].map((shard) => ({ kind, name: nameOn(shard, `fleet-${kind}${shard}`) })),
  );

  const specOf = ({ kind, name }) => ({ ...sources.kinds[kind](name), interval });
  const edit = (it) =>
    hub.client.apply(manifest(it.name, { ...specOf(it), cluster: { secret: it.cluster.name } }));
  const rollOut = (it) =>
    hub.client.apply({
      ...fleetKind,
      metadata: { namespace, name: it.name },
      spec: {
        clusters: {},
        template: specOf(it),
        rollout: { waves: [1, "100%"], maxFailures: clusters.length },
      },
    });
  const rotate = ({ name, kubeconfig }) =>
    register(hub, name, `${kubeconfig}\n# ${Math.random()}`, { [clusterLabel]: "" });
  const remove = ({ name }) => hub.client.delete(manifestKind, { name });
  const tamper = ({ name, cluster = pick(clusters) }) =>
    cluster.client.patch("ConfigMap", {
      name,
      patch: { data: { value: "tampered" } },
      fieldManager: "someone",
    });

  const login = { namespace, name: "git-login" };
  await hub.client.apply({
    kind: "Secret",
    metadata: login,
    stringData: sources.server.httpsLogin,
  });
  await each(clusters, rotate);
  await Promise.all([each(manifests, edit), each(fleets, rollOut)]);

  const weights = [
    [50, () => edit(pick(manifests))],
    [33, () => tamper(pick([...manifests, ...fleets]))],
    [7, () => remove(pick(manifests))],
    [6, () => rollOut(pick(fleets))],
    [3, sources.commit],
    [1, () => rotate(pick(clusters))],
  ];
  const acts = weights.flatMap(([weight, act]) => Array(weight).fill(act));
  return {
    title: `${manifests.length} Manifests and ${fleets.length} Fleets on ${clusters.length} clusters`,
    act: () => pick(acts)().catch(ignoring("NotFound")),

    /** What is not Ready, and each ConfigMap that is missing, wrong or left over. */
    async differences() {
      const list = async (client, kind) => (await client.list(kind, { namespace })).items;
      const [all, rolledOut] = await Promise.all(
        [manifestKind, fleetKind].map((kind) => list(hub.client, kind)),
      );
      const found = [...all, ...rolledOut]
        .filter((it) => !isReady(it))
        .map((it) => `${it.kind} ${it.metadata.name}: ${it.status?.conditions?.[0]?.message}`);
      for (const { name, client } of clusters) {
        const own = all.filter((it) => !it.spec.setName && it.spec.cluster.secret === name);
        const declared = [...own, ...rolledOut].flatMap(({ metadata, spec }) =>
          sources.declaredBy(metadata.name, spec.template ?? spec),
        );
        const live = (await list(client, "ConfigMap")).map(
          (it) => `${it.metadata.name} ${it.data.value}`,
        );
        for (const it of declared) if (!live.includes(it)) found.push(`${name} lacks ${it}`);
        for (const it of live) if (!declared.includes(it)) found.push(`${name} has ${it}`);
      }
      return found;
    },
  };
}
