import { afterAll, beforeAll, expect, test, vi } from "vitest";
import {
  fleetCrd,
  fleetKind,
  fleetSpecSchema,
} from "../../../src/controller/fleet/fleet-schema.js";
import { connect } from "../../../src/index.js";
import { freshNamespace, sharedSandbox } from "../../support/sandbox.js";

let cluster, namespace;
const template = { source: { configMap: { name: "files" } } };
const create = (spec, name = "shop", dryRun = true) =>
  cluster.client.create(
    { ...fleetKind, metadata: { name, namespace }, spec: { clusters: {}, template, ...spec } },
    { dryRun },
  );

beforeAll(async () => {
  cluster = await connect({ kubeconfig: sharedSandbox().kubeconfig });
  namespace = await freshNamespace();
  await cluster.client.apply(fleetCrd(), { force: true });
  await vi.waitFor(() => create({}), { timeout: 30_000 });
});
afterAll(() => cluster.close());

test("the server fills in the same defaults as the schema", async () => {
  const { spec } = await create({});
  expect(spec).toEqual(fleetSpecSchema.parse({ clusters: {}, template }));
  expect(spec.rollout.waves).toEqual([1, "25%", "100%"]);
});

test.each([
  [{ rollout: { waves: [0] } }, /waves/],
  [{ rollout: { waves: ["101%"] } }, /waves/],
  [{ rollout: { soak: "1d" } }, /soak/],
  [{ template: { ...template, history: 251 } }, /history/],
  [{ clusters: { matchExpressions: [{ key: "env", operator: "In" }] } }, /need values/],
  [{ clusters: { matchLabel: { env: "prod" } } }, /unknown field/],
  [{ template: { ...template, cluster: { secret: "other" } } }, /unknown field/],
])("the server refuses %j", async (spec, message) => {
  await expect(create(spec)).rejects.toThrow(message);
});

test("the server refuses a name that cannot name a set", async () => {
  await expect(create({}, "a.b")).rejects.toThrow(/names its set/);
});

test("the target namespace cannot change", async () => {
  await create({}, "fixed", false);
  const patch = { spec: { template: { targetNamespace: "other" } } };
  const patching = cluster.client.patch(fleetKind, { namespace, name: "fixed", patch });
  await expect(patching).rejects.toThrow(/immutable/);
});
