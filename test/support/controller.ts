import { readFile } from "node:fs/promises";
import pLimit from "p-limit";
import { afterAll, beforeAll, expect } from "vitest";
import { installObjects } from "../../src/controller/install/install-objects.js";
import { deleteWithoutCleanup } from "../../src/controller/install/uninstall.js";
import { connect, type Cluster } from "../../src/index.js";
import { spawnKeelson } from "./command.js";
import { grant } from "./rights.js";
import { freshNamespace, ownSandbox, serviceAccountKubeconfig } from "./sandbox.js";
import { eventually } from "./scenario.js";

type Address = { kubeconfig: string; server: string };

export const manifestKind = { apiVersion: "keelson.dev/v1alpha1", kind: "Manifest" };

/** Installs all but the Deployments, and gives a kubeconfig with the installed account's token. */
export async function installController(hub: Address): Promise<string> {
  const objects = installObjects({ image: "example.invalid/keelson" });
  const admin = await connect({ kubeconfig: hub.kubeconfig });
  await admin.manager.apply(objects.filter(({ kind }) => kind !== "Deployment"));
  await admin.close();
  return serviceAccountKubeconfig(hub, "keelson-system", "keelson");
}

/** Starts `keelson controller`, and resolves once it reconciles or stands by. */
export async function startController(kubeconfig: string, ...args: string[]) {
  const lease = args.includes("--leader-elect") ? ["--leader-elect-namespace=keelson-system"] : [];
  const flags = [...lease, "--metrics-address", "127.0.0.1:0", ...args];
  const child = spawnKeelson(["controller", ...flags], { kubeconfig });
  const logs = () =>
    child
      .stdout()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const logged = (pattern: RegExp) =>
    eventually(() => {
      const line = logs().find(({ msg }) => pattern.test(msg));
      if (!line) throw new Error(`no ${pattern} in:\n${child.stdout()}${child.stderr()}`);
      return line;
    });
  const ended = child.exited.then(({ stderr }) => Promise.reject(new Error(stderr)));
  await Promise.race([logged(/^(reconciling|standing by)$/), ended]);
  const { port } = await logged(/serving metrics/);
  const end = (signal: NodeJS.Signals) => (child.process.kill(signal), child.exited);
  const oneAtATime = pLimit(1);
  return {
    ...child,
    logs,
    /** The first line whose message matches, once there is one. */
    logged,
    get: (path: string) => fetch(`http://127.0.0.1:${port}${path}`),
    /**
     * Deletes a Manifest without its cleanup, as when a hub is lost. The controller is stopped
     * meanwhile, since it can put its finalizer back faster than the next request arrives.
     */
    lose: (client: Cluster["client"], namespace: string, name: string) =>
      oneAtATime(async () => {
        child.process.kill("SIGSTOP");
        try {
          await deleteWithoutCleanup(client, { ...manifestKind, namespace, name }, undefined);
        } finally {
          child.process.kill("SIGCONT");
        }
      }),
    stop: () => end("SIGTERM"),
    kill: () => end("SIGKILL"),
  };
}

/** A Secret that leads to a cluster. */
export async function clusterSecret(
  namespace: string,
  name: string,
  kubeconfig: string,
  metadata = {},
) {
  return {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { namespace, name, ...metadata },
    data: { kubeconfig: await readFile(kubeconfig, "base64") },
  };
}

export const binding = (
  namespace: string,
  account: string,
  role = "cluster-admin",
  kind = "RoleBinding",
) => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind,
  metadata: { name: `${namespace}-${account}`, ...(kind === "RoleBinding" && { namespace }) },
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: role },
  subjects: [{ kind: "ServiceAccount", namespace, name: account }],
});

/** A fresh namespace on the hub, whose default account may do anything there, and nothing beyond. */
export async function team(hub: Address, admin: Cluster) {
  const namespace = await freshNamespace(hub);
  const { client } = admin;
  await grant(admin, binding(namespace, "default"));
  const read = (name: string) => client.find(manifestKind, { namespace, name });
  return {
    namespace,
    read,
    put: (name: string, spec: object) =>
      client.apply(
        { ...manifestKind, metadata: { namespace, name }, spec: { interval: "1h", ...spec } },
        { force: true },
      ),
    patch: (name: string, patch: object) => client.patch(manifestKind, { namespace, name, patch }),
    remove: (name: string) => client.delete(manifestKind, { namespace, name }),
    /** Waits until the status is about the current spec and matches. Gives the Ready condition too. */
    until: (name: string, wanted: object = { state: "Ready" }) =>
      eventually(async () => {
        const { metadata, status } = await read(name);
        const { reason, message, status: ready } = status.conditions?.[0] ?? {};
        const seen = { ...status, reason, message, ready };
        expect(seen, message).toMatchObject({ observedGeneration: metadata.generation, ...wanted });
        return seen;
      }),
    gone: (name: string) =>
      eventually(async () => expect((await read(name))?.status).toBeUndefined()),
    events: async () => (await client.list("Event", { namespace })).items,
    live: (kind, name: string) => client.find(kind, { namespace, name }),
  };
}

/** A hub with a running controller, for the enclosing file. */
export function runningController(...args: string[]) {
  const hub = ownSandbox();
  const world = {} as {
    hub: ReturnType<typeof hub>;
    admin: Cluster;
    controller;
    kubeconfig: string;
  };
  beforeAll(async () => {
    world.hub = hub();
    world.admin = await connect({ kubeconfig: hub().kubeconfig, owner: { field: "someone" } });
    world.kubeconfig = await installController(hub());
    world.controller = await startController(world.kubeconfig, ...args);
  });
  afterAll(async () => {
    const { code, stderr } = await world.controller.stop();
    await world.admin.close();
    expect({ code, stderr }).toEqual({
      code: 0,
      stderr: "",
    });
  });
  return Object.assign(world, { team: () => team(world.hub, world.admin) });
}
