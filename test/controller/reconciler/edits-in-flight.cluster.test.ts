import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { connect } from "../../../src/index.js";
import { installController, startController, team } from "../../support/controller.js";
import { deadWebhook, inTurn, outage, startLink } from "../../support/link.js";
import { annotated, configMap } from "../../support/objects.js";
import { ownSandbox } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";

const hub = ownSandbox({ controllerManager: false });
let admin, link, controller;

beforeAll(async () => {
  admin = await connect({ kubeconfig: hub().kubeconfig, owner: { field: "someone" } });
  link = await startLink({ server: hub().server, kubeconfig: await installController(hub()) });
  controller = await startController(link.kubeconfig);
});
afterEach(() => link.intercept());
afterAll(() => Promise.all([controller.kill(), admin.close(), link.close()]));

const inline = (k) => ({ source: { inline: [configMap("a", { k })] } });
const writesStatus = ({ method, path }, { namespace }) =>
  method === "PATCH" && path.includes(`${namespace}/manifests/shop/status`);

/** Has `edit` get in ahead of the next write to the Manifest's status. */
function beforeStatus(tenant, edit) {
  link.intercept(...inTurn((request) => writesStatus(request, tenant), edit));
}

it("honours Orphan until the deletion takes the lock", async () => {
  const tenant = await team(hub(), admin);
  await tenant.put("shop", inline("v"));
  await tenant.until("shop");
  beforeStatus(tenant, () => tenant.patch("shop", { spec: { deletion: "Orphan" } }));
  await tenant.remove("shop");
  await tenant.gone("shop");
  expect((await tenant.live("ConfigMap", "a")).data).toEqual({ k: "v" });
});

/** Deletes a Manifest with a default resource, while every list of PersistentVolumeClaims gets `answer`. */
async function deleteUnchecked(answer) {
  const tenant = await team(hub(), admin);
  await tenant.put("shop", { ...inline("v"), resource: configMap("r") });
  await tenant.until("shop");
  link.intercept(({ path }) => (path.includes("persistentvolumeclaims") ? answer : undefined));
  await tenant.remove("shop");
  return tenant;
}

it("waits for a default resource that it cannot check for data, and then deletes it", async () => {
  const tenant = await deleteUnchecked(outage);
  await tenant.until("shop", { state: "Deleting", reason: "Retrying" });
  link.intercept();
  await tenant.gone("shop");
  expect(await tenant.live("ConfigMap", "r")).toBeUndefined();
});

it("leaves a default resource that it can never check for data, and goes", async () => {
  const tenant = await deleteUnchecked(deadWebhook);
  await tenant.gone("shop");
  link.intercept();
  expect(await tenant.live("ConfigMap", "r")).toBeDefined();
});

it("keeps no part of a status that was written while the spec changed", async () => {
  const missing = (name) => ({ source: { configMap: { name } } });
  // The cache is caught between the edit and the status only in some rounds.
  for (let round = 0; round < 12; round++) {
    const tenant = await team(hub(), admin);
    await tenant.put("shop", missing("one"));
    await tenant.until("shop", { state: "Error" });
    beforeStatus(tenant, () => tenant.put("shop", missing("another")));
    await tenant.put("shop", inline("v"));
    const status = await tenant.until("shop", { observedGeneration: 3 });
    expect(status).toMatchObject({ state: "Error", reason: "InvalidSource" });
  }
});

it("applies a revert under drift: Report, though it was killed before it could report", async () => {
  const tenant = await team(hub(), admin);
  const put = (k) => tenant.put("shop", { ...inline(k), drift: "Report" });
  const value = async () => (await tenant.live("ConfigMap", "a")).data.k;
  await put("good");
  await tenant.until("shop");
  let stalled = false;
  link.intercept(async (request) => {
    if (!writesStatus(request, tenant) || (await value()) !== "bad") return;
    stalled = true;
    return "stall";
  });
  await put("bad");
  await eventually(async () => expect(await value()).toBe("bad"));
  await eventually(async () =>
    expect((await admin.listSets({ namespace: tenant.namespace }))[0].lockedBy).toBeUndefined(),
  );
  await eventually(() => expect(stalled).toBe(true));
  await controller.kill();
  link.intercept();

  await put("good");
  controller = await startController(link.kubeconfig);
  await tenant.until("shop");
  expect(await value()).toBe("good");
});

it("leaves reported drift alone through a revision that is refused, and its revert", async () => {
  const { namespace, put, until, live } = await team(hub(), admin);
  const ship = (metadata = {}) =>
    put("shop", { source: { inline: [configMap("a", undefined, metadata)] }, drift: "Report" });
  await ship();
  await until("shop");
  await admin.client.patch("ConfigMap", { namespace, name: "a", patch: { data: { k: "hotfix" } } });
  await ship(annotated({ "keelson.dev/prune": "kep" }));
  await until("shop", { state: "Error" });
  await ship();
  await until("shop", { reason: "Drifted" });
  expect((await live("ConfigMap", "a")).data.k).toBe("hotfix");
});
