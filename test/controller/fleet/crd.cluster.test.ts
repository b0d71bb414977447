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
const stage = { name: "prod", clusters: {} };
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
  [{ rollout: { stages: [stage, stage] } }, /names must be unique/],
  [{ rollout: { stages: [{ ...stage, approval: "manual" }] } }, /approval/],
  [{ rollout: { windows: [{ schedule: "0 9 * *", duration: "1h" }] } }, /schedule/],
  [
    { rollout: { freezes: [{ from: "2027-01-04T00:00:00Z", to: "2026-12-20T00:00:00Z" }] } },
    /before/,
  ],
  [{ rollout: { freezes: [{ from: "2026-12-20", to: "2027-01-04" }] } }, /date-time/],
  [{ overrides: [{ clusters: {}, values: { size: 2 } }] }, /need a source with a chart/],
  [{ overrides: [{ variables: { size: "2" } }] }, /clusters: Required/],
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
