import { beforeAll, expect, it, vi, type TestContext } from "vitest";
import { Reconciler } from "../../../src/controller/index.js";
import { probePeriod } from "../../../src/controller/reconciler/probe.js";
import { SourceBudget } from "../../../src/controller/reconciler/source-budget.js";
import { connect } from "../../../src/index.js";
import { ahead, inTurn, isWrite } from "../../support/link.js";
import { configMap, widget, widgetCrd } from "../../support/objects.js";
import { sharedSandbox, uniqueName } from "../../support/sandbox.js";
import { eventually, scenario } from "../../support/scenario.js";

/** The probe's periods that are running. Each ends when the test says so, and never by the clock. */
const periods = vi.hoisted(() => ({ length: 0, running: new Set<() => void>() }));
periods.length = probePeriod;
vi.mock("../../../src/async/timers.js", async (original) => {
  const real = await original<typeof import("../../../src/async/timers.js")>();
  const { interruptible } = await import("../../../src/async/interruption.js");
  function sleep(time, ...signals) {
    // The rest are back-offs, which need not take their time.
    if (time !== periods.length) return real.sleep(time / 10, ...signals);
    let end;
    const ended = new Promise<void>((resolve) => periods.running.add((end = resolve)));
    return interruptible(ended, signals).finally(() => periods.running.delete(end));
  }
  return { ...real, sleep };
});

const crd = widgetCrd(`${uniqueName("silence")}.example.com`, { subresources: { status: {} } });
const kind = { apiVersion: `${crd.spec.group}/v1`, kind: "Widget" };
const names = ["a", "b", "c"];
const isProbe = ({ path }) => path === "/api/v1/namespaces/kube-system";
const endPeriod = () => [...periods.running].forEach((end) => end());
/** Between two checks, the only period is the one until the next. */
const checked = () => eventually(() => expect(periods.running.size).toBe(1));

beforeAll(async () => {
  const admin = await connect(sharedSandbox());
  await admin.manager.apply([crd], { wait: true }).finally(() => admin.close());
});

/** Three Ready Widgets, each with a ConfigMap on a cluster that is reached through a link. */
async function atRest(test: TestContext, data?: Record<string, string>) {
  const world = await scenario(test);
  const { namespace, admin, cluster, link } = world;
  const warnings: string[] = [];
  let resolutions = 0;
  const stopping = new AbortController();
  const running = new Reconciler(admin, {
    kind,
    namespace,
    resolveCluster: async () => (resolutions++, cluster.derive()),
    resolveSpec: ({ metadata }) => ({ objects: [configMap(metadata.name, data)] }),
    log: { info() {}, warn: ({ reason }) => reason && warnings.push(reason) },
  }).run(stopping.signal);
  test.onTestFinished(() => (stopping.abort(), running));
  const widgets = async () => (await admin.client.list(kind, { namespace })).items;
  const reach = (reason: string) =>
    eventually(async () => {
      const reasons = (await widgets()).map(({ status }) => status?.conditions[0].reason);
      expect(reasons).toEqual(names.map(() => reason));
    });
  for (const name of names) await admin.client.create(widget(crd.spec.group, name, { namespace }));
  await reach("Ready");
  await eventually(() => expect(link.openWatches()).toBe(names.length));
  await checked();
  const probes = () => link.requests.filter(isProbe).length;
  return {
    ...world,
    warnings,
    widgets,
    resolutions: () => resolutions,
    reach,
    /** Ends a period, and waits for the request that follows. */
    async nextProbe() {
      const before = probes();
      endPeriod();
      await eventually(() => expect(probes()).toBeGreaterThan(before));
    },
    /** Deletes a member, and no open watch tells of it. */
    async loseMember() {
      link.muteWatches();
      await admin.client.delete("ConfigMap", { namespace, name: "a" });
    },
    repaired: () =>
      eventually(async () => expect(await world.live("ConfigMap", "a")).toBeDefined()),
  };
}

it("asks a cluster once a period for all its resources, and writes nothing", async (test) => {
  const { link, widgets, nextProbe } = await atRest(test);
  const [before, connections] = [await widgets(), link.connections()];
  link.requests.length = 0;
  for (let period = 0; period < 3; period++) await nextProbe().then(checked);
  expect(link.requests.filter(isProbe)).toHaveLength(3);
  expect(link.requests.filter(isWrite)).toEqual([]);
  expect([await widgets(), link.connections()]).toEqual([before, connections]);
});

it("notices silence in three periods, also in mid-reconcile, and repairs what it missed", async (test) => {
  const { link, tamper, reach, nextProbe, loseMember, repaired } = await atRest(test);
  link.requests.length = 0;
  link.intercept(() => "stall");
  await loseMember();
  await tamper(kind, "b", { metadata: { annotations: { "keelson.dev/reconcile-at": "now" } } });
  await eventually(() => expect(link.requests).not.toEqual([]));
  await nextProbe();
  await nextProbe();
  await nextProbe();
  await reach("Unreachable");

  link.intercept();
  await nextProbe();
  await reach("Ready");
  await repaired();
});

it("takes none of the budget for sources until the cluster has answered", async (test) => {
  const { link, tamper, loseMember, repaired } = await atRest(test, { k: "x".repeat(40_000) });
  const ask = vi.spyOn(SourceBudget.prototype, "ask");
  test.onTestFinished(() => ask.mockRestore());
  let answer;
  const answered = new Promise((resolve) => (answer = resolve));
  link.requests.length = 0;
  link.intercept(ahead(isProbe, () => answered));
  await loseMember();
  await tamper(kind, "a", { metadata: { annotations: { "keelson.dev/reconcile-at": "now" } } });
  await eventually(() => expect(link.requests).not.toEqual([]));
  expect(ask).not.toHaveBeenCalled();
  answer();
  await repaired();
  expect(ask).toHaveBeenCalled();
});

it("takes no slow answer for silence", async (test) => {
  const { link, warnings, reach, nextProbe } = await atRest(test);
  let answer;
  const slow = new Promise((resolve) => (answer = resolve));
  link.intercept(...inTurn(isProbe, () => slow, "stall"));
  link.requests.length = 0;
  await nextProbe();
  await nextProbe();
  answer();
  // The check took more than a period, so the next follows at once.
  await eventually(() => expect(link.requests.filter(isProbe).length).toBeGreaterThan(2));
  await checked();
  await nextProbe();
  await reach("Ready");
  expect(warnings).toEqual([]);
});

it("leaves a connection that hangs, and misses nothing of its watches", async (test) => {
  const { link, warnings, nextProbe, loseMember, repaired } = await atRest(test);
  const connections = link.connections();
  link.intercept(() => (link.connections() === connections ? "stall" : undefined));
  await loseMember();
  await nextProbe();
  await nextProbe();
  await repaired();
  expect(warnings).toEqual([]);
});

it.for([
  [401, "Unauthorized"],
  [403, "Forbidden"],
  [503, "Unreachable"],
])("shows %i as %s while the watches stay open, and recovers", async ([status, reason], test) => {
  const { link, reach, nextProbe, loseMember, repaired } = await atRest(test);
  link.intercept(() => ({ status }));
  await loseMember();
  await nextProbe();
  await reach(reason);
  link.intercept();
  if (reason === "Forbidden") await checked().then(nextProbe);
  await reach("Ready");
  await repaired();
});

it("goes on with one probe while a refused credential is resolved again", async (test) => {
  const { link, reach, nextProbe, resolutions } = await atRest(test);

  link.requests.length = 0;
  link.intercept(...inTurn(isProbe, { status: 401 }, { status: 401 }), (request) =>
    isProbe(request) ? "stall" : undefined,
  );
  await nextProbe();
  await reach("Unauthorized");
  const before = resolutions();
  await eventually(() => expect(resolutions()).toBeGreaterThanOrEqual(before + 2 * names.length));
  expect(link.requests.filter(isProbe)).toHaveLength(3);
});

it.for([
  ["one refusal", 401, 1],
  ["a server that sheds load", 429, Infinity],
])("takes %s for no outage", async ([, status, times], test) => {
  const { link, warnings, reach, nextProbe } = await atRest(test);
  let refused = 0;
  link.intercept((request) => (isProbe(request) && refused++ < times ? { status } : undefined));
  await nextProbe();
  await checked();
  link.intercept();
  await nextProbe().then(checked);
  await reach("Ready");
  expect([refused > 1, warnings]).toEqual([true, []]);
});
