import { writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { connect } from "../../src/index.js";
import { certificateAuthority, eventFor, forwarded, sendEvent } from "../support/certificates.js";
import {
  binding,
  clusterSecret,
  installController,
  startController,
  team,
} from "../support/controller.js";
import { ahead, startLink } from "../support/link.js";
import { configMap } from "../support/objects.js";
import { grant, revoke } from "../support/rights.js";
import { certificateKubeconfig, ownSandbox, serviceAccountKubeconfig } from "../support/sandbox.js";
import { eventually } from "../support/scenario.js";

const hub = ownSandbox({ controllerManager: false });
const managed = ownSandbox({ controllerManager: false });
let admin, remote, token;
const running = [];

async function start(...flags) {
  running.push(await startController(token, "--leader-elect", ...flags));
  return running.at(-1);
}

beforeAll(async () => {
  [admin, remote] = await Promise.all(
    [hub(), managed()].map(({ kubeconfig }) => connect({ kubeconfig })),
  );
  token = await installController(hub());
  await start();
});
afterAll(() => Promise.all([...running.map((it) => it.kill()), admin.close(), remote.close()]));

async function managedTeam(kubeconfig = managed().kubeconfig) {
  const tenant = await team(hub(), admin);
  const { namespace } = tenant;
  await admin.client.apply(await clusterSecret(namespace, "prod", kubeconfig));
  return {
    ...tenant,
    spec: (...inline) => ({
      source: { inline },
      cluster: { secret: "prod" },
      createNamespace: true,
    }),
    names: async () =>
      (await remote.client.list("ConfigMap", { namespace })).items.map((it) => it.metadata.name),
  };
}

it("applies to the managed cluster alone, and follows a rotated credential", async () => {
  const account = await serviceAccountKubeconfig(managed(), "default", "deployer");
  const rights = binding("default", "deployer", "cluster-admin", "ClusterRoleBinding");
  await grant(remote, rights);
  const { namespace, put, patch, spec, until, names, live } = await managedTeam(account);
  await put("shop", spec(configMap("a")));
  await until("shop");
  expect([await live("ConfigMap", "a"), await live("Secret", "keelson.shop")]).toEqual([
    undefined,
    undefined,
  ]);

  await revoke(remote, rights);
  await remote.client.delete("ConfigMap", { namespace, name: "a" });
  // The rights may have gone before the watch was open.
  await patch("shop", { metadata: { annotations: { "keelson.dev/reconcile-at": "now" } } });
  await until("shop", { state: "Error", reason: "Forbidden" });
  const rotated = await certificateKubeconfig(managed(), "rotated", ["system:masters"]);
  await admin.client.apply(await clusterSecret(namespace, "prod", rotated));
  await until("shop");
  expect(await names()).toEqual(["a"]);
});

it("outlasts a stopped cluster, loses nothing, and holds up no other", async () => {
  const { namespace, put, patch, spec, until, names, remove, gone } = await managedTeam();
  for (const name of ["stays", "goes", "orphan"]) await put(name, spec(configMap(name)));
  for (const name of ["stays", "goes", "orphan"]) await until(name);

  await managed().stopApiServer();
  await until("stays", { state: "Error", reason: "Unreachable" });
  await put("stays", spec(configMap("stays"), configMap("new")));
  await remove("goes");
  await remove("orphan");
  await until("goes", { state: "Deleting", reason: "Unreachable" });
  await put("local", { source: { inline: [configMap("a")] } });
  await until("local");
  await patch("orphan", { spec: { deletion: "Orphan" } });
  await gone("orphan");

  await managed().startApiServer();
  await until("stays");
  await gone("goes");
  expect(await names()).toEqual(["new", "orphan", "stays"]);
  await remote.client.delete("ConfigMap", { namespace, name: "new" });
  await eventually(async () => expect(await names()).toContain("new"));
});

it("does not stay Ready while a changed source is slow to apply", async () => {
  const link = await startLink(managed());
  const { namespace, put, spec, until, names } = await managedTeam(link.kubeconfig);
  const declare = (...items) =>
    admin.client.apply({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { namespace, name: "source" },
      data: { "all.json": JSON.stringify({ apiVersion: "v1", kind: "List", items }) },
    });
  await declare(configMap("a"));
  await put("shop", { ...spec(), source: { configMap: { name: "source" } } });
  await until("shop");

  let release;
  const held = new Promise((resolve) => (release = resolve));
  link.intercept(
    ahead(
      ({ path }) => path.includes("/configmaps/b"),
      () => held,
    ),
  );
  await declare(configMap("a"), configMap("b"));
  await until("shop", { state: "Processing", message: "is being applied" });
  release();
  await until("shop");
  expect(await names()).toEqual(["a", "b"]);
  await link.close();
});

it("hands over to a standby when the leader is killed mid-apply and mid-delete", async () => {
  const link = await startLink(managed());
  const { put, spec, until, names, remove, gone } = await managedTeam(link.kubeconfig);
  const objects = (prefix) =>
    Array.from({ length: 20 }, (_, index) => configMap(`${prefix}-${index}`));
  await put("going", spec(...objects("going")));
  await until("going");
  const [leader, standby] = [running[0], await start()];
  expect((await standby.get("/readyz")).status).toBe(200);

  const held = new Set();
  link.intercept(({ method, path, body }) => {
    if (!/configmaps\/\w+-1\d/.test(path) || method === "GET" || /dryRun/.test(path + body)) return;
    held.add(method);
    return "stall";
  });
  await put("coming", spec(...objects("coming")));
  await remove("going");
  await eventually(async () => {
    expect(held).toEqual(new Set(["PATCH", "DELETE"]));
    expect(await names()).toHaveLength(20);
  });
  await leader.kill();
  link.intercept();

  await standby.logged(/^reconciling$/);
  await until("coming");
  await gone("going");
  expect(await names()).toEqual(
    objects("coming")
      .map((it) => it.metadata.name)
      .sort(),
  );
  await link.close();
});

it("lets a managed cluster ask for a check through a standby, and nobody else", async () => {
  const [ca, foreign] = await Promise.all([certificateAuthority(), certificateAuthority()]);
  const server = await ca.issue({ names: ["127.0.0.1"] });
  const flags = ["--listener-address", "127.0.0.1:0"];
  const files = { cert: server.cert, key: server.key, "client-ca": ca.cert };
  for (const [name, text] of Object.entries(files)) {
    const path = join(dirname(token), `listener-${name}.pem`);
    await writeFile(path, text);
    flags.push(`--listener-${name}`, path);
  }
  const { port } = await (await start(...flags)).logged(/serving events/);
  const { namespace, put, spec, until } = await managedTeam();
  const patch = { metadata: { annotations: { "keelson.dev/domain": "prod.example" } } };
  await admin.client.patch("Secret", { namespace, name: "prod", patch });
  await put("shop", spec(configMap("a")));
  await until("shop");

  const send = async (sender) =>
    (await sendEvent(port, eventFor(namespace, "shop"), { ca: ca.cert, ...sender })).status;
  const own = await ca.issue({ names: ["prod.example"] });
  expect(await send({})).toBe(401);
  expect(await send(await foreign.issue({ names: ["prod.example"] }))).toBe(401);
  expect(await send(await ca.issue({ names: ["test.example"] }))).toBe(403);
  expect(await send({ headers: forwarded(own) })).toBe(401);
  expect((await until("shop")).lastHandledReconcileAt).toBeUndefined();
  expect(await send(own)).toBe(200);
  await until("shop", { state: "Ready", lastHandledReconcileAt: expect.any(String) });
});
