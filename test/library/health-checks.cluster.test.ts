import { beforeAll, describe, it } from "vitest";
import { connect, readyAtCurrentGeneration } from "../../src/index.js";
import { widgetCrd } from "../support/objects.js";
import { freshNamespace, sharedSandbox } from "../support/sandbox.js";
import { failure } from "../support/scenario.js";

const group = "fluxcd.controlplane.io";
const apiVersion = `${group}/v1`;
const kinds = ["FluxInstance", "ResourceSet", "ResourceSetInputProvider"];

beforeAll(async () => {
  const crds = kinds.map((kind) => {
    const plural = `${kind.toLowerCase()}s`;
    const crd = widgetCrd(group, { subresources: { status: {} } });
    const metadata = { name: `${plural}.${group}` };
    return { ...crd, metadata, spec: { ...crd.spec, names: { kind, plural } } };
  });
  const cluster = await connect(sharedSandbox());
  await cluster.manager.apply(crds, { wait: true });
  await cluster.close();
});

/** A set of one object, and the means to play its operator. */
async function operated(kind: string, healthChecks) {
  const namespace = await freshNamespace();
  const cluster = await connect({ ...sharedSandbox(), healthChecks });
  const set = cluster.objectSet("flux", { namespace });
  const object = { apiVersion, kind, metadata: { name: "flux", namespace } };
  return {
    apply: (spec, options = {}) => set.apply([{ ...object, spec }], options),
    health: async () => (await set.status()).entries[0].status,
    report: (status, observedGeneration) =>
      cluster.applier.apply(object, (draft) => {
        draft.status = { conditions: [{ type: "Ready", status, observedGeneration }] };
      }),
  };
}

const inCel = kinds.map((kind) => ({
  apiVersion,
  kind,
  current:
    "status.conditions.exists(c, c.type == 'Ready' && c.status == 'True' && c.observedGeneration == metadata.generation)",
  failed: "status.conditions.exists(c, c.type == 'Ready' && c.status == 'False')",
}));

describe.concurrent.each([
  ["readyAtCurrentGeneration", readyAtCurrentGeneration(inCel)],
  ["a CEL check", inCel],
])("%s", (_, checks) => {
  it.for(kinds)("holds a %s back until it is Ready at its generation", async (kind, { expect }) => {
    const { apply, health, report } = await operated(kind, checks);
    await apply({ version: 1 }, { wait: false });
    expect(await health()).toBe("InProgress");
    await report("True", 1);
    expect(await health()).toBe("Current");

    const seen = [];
    const applied = apply({ version: 2 }, { onEvent: ({ entry }) => seen.push(entry?.status) });
    await expect.poll(() => seen).toContain("InProgress");
    await report("True", 2);
    expect((await applied).entries).toMatchObject([{ action: "configured", status: "Current" }]);
  });
});

it("ends a wait when the failed expression holds", async ({ expect }) => {
  const { apply, report } = await operated("ResourceSet", inCel);
  await apply({}, { wait: false });
  await report("False", 1);
  const error = await failure(apply({}));
  expect(error).toMatchObject({ code: "NotHealthy", changes: { entries: [{ status: "Failed" }] } });
});

it("refuses a bad expression when connecting", async ({ expect }) => {
  const healthChecks = [{ apiVersion, kind: "ResourceSet", current: "status.ready ==" }];
  const error = await failure(connect({ ...sharedSandbox(), healthChecks }));
  expect(error.code).toBe("InvalidInput");
  expect(error.message).toContain("ResourceSet");
});

it("warns of each check for a kind that is not served, at any version", async ({ expect }) => {
  const warnings = [];
  const healthChecks = readyAtCurrentGeneration([
    { apiVersion: "apps/v1", kind: "Deploymnet" },
    { apiVersion: "app/v1", kind: "Deployment" },
    { apiVersion: `${group}/v2`, kind: "ResourceSet" },
    { apiVersion: "v1", kind: "Pod" },
  ]);
  const onWarning = (message) => warnings.push(message);
  const cluster = await connect({ ...sharedSandbox(), healthChecks, onWarning });
  await cluster.client.get("Namespace", { name: "default" });
  await cluster.close();
  expect(warnings).toEqual([
    expect.stringMatching(/^health check 1 \(Deploymnet\).* apps\/v1; check the spelling/),
    expect.stringMatching(/^health check 2 \(Deployment\).* app\/v1; check the spelling/),
  ]);
});
