import { readFile } from "node:fs/promises";
import { afterAll, beforeAll, expect } from "vitest";
import { fleetKind } from "../../../src/controller/fleet/fleet-schema.js";
import { manifestKind } from "../../../src/controller/manifest/manifest-schema.js";
import { connect } from "../../../src/index.js";
import { startSandbox } from "../../../src/sandbox/index.js";
import { installController, startController } from "../../support/controller.js";
import { configMap } from "../../support/objects.js";
import { freshNamespace, sharedSandbox } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";

export const until = (check) => eventually(check, { timeout: 70_000 });

/** A ConfigMap that has failed while its value is `bad`, and is on its way while it is `slow` and lacks the key `done`. */
export const release = (k: string, name = "app") => configMap(name, { k });
const healthChecks = [
  {
    apiVersion: "v1",
    kind: "ConfigMap",
    current: "data.k != 'slow' || has(data.done)",
    failed: "data.k == 'bad'",
  },
];

/** Three API servers. The first is also the hub. Of the first two, only the one at `collector` collects garbage. */
export function threeClusters({ collector = undefined } = {}) {
  const world = { sandboxes: [], clients: [], account: undefined, start, stage, view };
  const running = [];
  beforeAll(async () => {
    const own = await Promise.all(
      [0, 1].map((at) => startSandbox({ controllerManager: at === collector })),
    );
    world.sandboxes = [...own, sharedSandbox()];
    const clusters = await Promise.all(
      world.sandboxes.map(({ kubeconfig }) => connect({ kubeconfig })),
    );
    world.clients = clusters.map(({ client }) => client);
    const kubeconfig = await installController(own[0]);
    world.account = { server: own[0].server, kubeconfig };
  });
  afterAll(async () => {
    await Promise.all(running.map((controller) => controller.kill()));
    await Promise.all(world.clients.map((client) => client.close()));
    await Promise.all(world.sandboxes.slice(0, 2).map((sandbox) => sandbox.stop()));
  });

  async function start(flags = [], kubeconfig = world.account.kubeconfig) {
    const controller = await startController(kubeconfig, ...flags);
    running.push(controller);
    return controller;
  }

  /** A namespace on the hub, with the cluster Secrets `c0`, `c1` and `c2`. */
  async function stage(kubeconfigs = undefined) {
    const [hub] = world.clients;
    const namespace = await freshNamespace(world.sandboxes[0]);
    const own = await Promise.all(world.sandboxes.map((it) => readFile(it.kubeconfig, "utf8")));
    const labels = { "keelson.dev/cluster": "", env: "prod" };
    for (const [at, kubeconfig] of (kubeconfigs ?? own).entries()) {
      const metadata = { namespace, name: `c${at}`, labels };
      await hub.create({ apiVersion: "v1", kind: "Secret", metadata, stringData: { kubeconfig } });
    }
    return view(hub, namespace);
  }

  /** A namespace on a hub. */
  function view(hub, namespace) {
    const patch = (kind, name, patch) => hub.patch(kind, { namespace, name, patch });
    const fleet = (name = "shop") => hub.get(fleetKind, { namespace, name });
    const values = (name = "app") =>
      Promise.all(
        world.clients.map(async (client) => {
          const found = await client.find("ConfigMap", { namespace, name });
          return found?.data.k ?? "-";
        }),
      ).then((all) => all.join(" "));
    const names = async (kind, labelSelector = "keelson.dev/fleet") =>
      (await hub.list(kind, { namespace, labelSelector })).items.map((it) => it.metadata.name);
    return {
      hub,
      namespace,
      patch,
      fleet,
      /** What each cluster holds. */
      values,
      /** Changes with every write to a member. */
      versions: () =>
        Promise.all(
          world.clients.map(async (client) => {
            const found = await client.find("ConfigMap", { namespace, name: "app" });
            return found?.metadata.resourceVersion;
          }),
        ),
      names,
      manifests: () => names(manifestKind),
      label: (name, labels) => patch("Secret", name, { metadata: { labels } }),
      edit: (spec, name = "shop") => patch(fleetKind, name, { spec }),
      ship: (k, name = "shop", object = "app") =>
        patch(fleetKind, name, {
          spec: { template: { source: { inline: [release(k, object)] } } },
        }),
      create: ({ template = {}, rollout = {}, ...spec } = {}, name = "shop") =>
        hub.create({
          ...fleetKind,
          metadata: { namespace, name },
          spec: {
            clusters: { matchLabels: { env: "prod" } },
            rollout: { waves: [1, 2], ...rollout },
            template: {
              source: { inline: [release("v1")] },
              createNamespace: true,
              healthChecks,
              ...template,
            },
            ...spec,
          },
        }),
      /** Waits until the Fleet's own generation has this reason, and these fields of its status. */
      reaches: (reason, fields = {}, name = "shop") =>
        until(async () => {
          const { metadata, status } = await fleet(name);
          const ready = status.conditions?.find(({ type }) => type === "Ready");
          const seen = { ...status, reason: ready?.reason };
          const expected = { ...fields, reason, observedGeneration: metadata.generation };
          expect(seen, JSON.stringify(status)).toMatchObject(expected);
          return { ...status, message: ready.message, isReady: ready.status === "True" };
        }),
    };
  }
  return world;
}
