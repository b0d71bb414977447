import { expect, test } from "vitest";
import { ClusterPins } from "../../../src/controller/fleet/cluster-pins.js";
import { conditionFields } from "../../../src/controller/fleet/fleet-conditions.js";
import { fleetSpecSchema } from "../../../src/controller/fleet/fleet-schema.js";
import { planManifests } from "../../../src/controller/fleet/fleet-snapshot.js";
import { summarizeRollout } from "../../../src/controller/fleet/fleet-summary.js";
import { specFor } from "../../../src/controller/fleet/manifests.js";
import { conditionsFor } from "../../../src/controller/status/status.js";
import { healthOf } from "../../../src/index.js";

const summaries = {
  Ready: { state: "Ready" },
  Contested: { state: "Warning" },
  Drifted: { state: "Warning" },
  Progressing: { state: "Processing" },
  Suspended: { state: "Processing" },
  ClusterChanged: { state: "Processing", stalled: true },
  Unreachable: { state: "Error" },
  Unauthorized: { state: "Error" },
  JobFailed: { state: "Error", stalled: true, message: "apply or reconcile again" },
  NotHealthy: { state: "Error", stalled: true },
};

/** A Fleet whose clusters all hold the revision `b`, and whose Manifests have these reasons. */
function statusFor(
  reasons: string,
  { rejected = false, lastGood = "a", status = {}, generation = 1, ...rollout } = {},
) {
  const spec = fleetSpecSchema.parse({
    clusters: {},
    template: { source: { configMap: { name: "files" } } },
    rollout: { waves: ["100%"], ...rollout },
  });
  const head = { apiVersion: "keelson.dev/v1alpha1", kind: "Fleet" };
  const fleet = {
    ...head,
    metadata: { namespace: "team", name: "shop", uid: "uid", generation },
    spec,
    status,
  };
  const clusters = reasons.split(" ").map((reason, at) => {
    const cluster = { name: `c${at}`, labels: {}, variables: {} };
    const summary = { reason, message: `is ${reason}`, ...summaries[reason] };
    const conditions = conditionsFor([], summary, 1);
    const manifest = {
      metadata: { namespace: "team", generation: 1, labels: { "keelson.dev/revision": "b" } },
      spec: specFor(fleet, spec, cluster),
      status: { state: summary.state, observedGeneration: 1, conditions },
    };
    return { cluster, name: `shop.c${at}`, manifest };
  });
  const snapshot = { clusters, taken: [], deleting: [], departures: {} };
  const progress = {
    revision: rejected ? "a" : "b",
    lastGood,
    rejected,
    openedWave: 1,
    approved: [],
  };
  const all = [
    { id: "a", number: 1, template: { ...spec.template, interval: "1h" } },
    { id: "b", number: 2, template: spec.template },
  ];
  const history = { all, pins: new ClusterPins(undefined, []), given: new Map() };
  const plan = planManifests(fleet, snapshot, progress, history, 0);
  const fields = conditionFields(fleet, summarizeRollout(fleet, plan));
  return {
    message: fields.conditions[0].message,
    seen: [
      fields.conditions[0].reason,
      fields.conditions.flatMap((it) => (it.status === "True" ? it.type : [])).join(" "),
      healthOf({ ...fleet, status: fields }).status,
      plan.decision.progress.lastGood,
    ],
    fields: { ...fields, revision: "b" },
  };
}

const [one, good] = [{ maxFailures: 1 }, { lastGood: "b" }];

test.each([
  ["Ready Contested", {}, "RolledOut", "Ready RolledOut", "Current", "b"],
  ["Ready Unauthorized Unauthorized Unauthorized", {}, "Halted", "Stalled", "Failed", "a"],
  ["Ready Unauthorized", { rollback: true }, "RollingBack", "Reconciling", "InProgress", "a"],
  ["Ready Unauthorized", one, "ClustersFailed", "Stalled RolledOut", "Failed", "b"],
  ["Ready NotHealthy", one, "ClustersFailed", "Stalled RolledOut", "Failed", "b"],
  ["Ready Unreachable", {}, "ClustersUnreachable", "Reconciling RolledOut", "InProgress", "b"],
  ["Ready Drifted", {}, "Drifted", "RolledOut", "InProgress", "b"],
  ["NotHealthy", one, "Unproven", "Stalled", "Failed", "a"],
  ["Unauthorized Unreachable", one, "Unproven", "Reconciling", "InProgress", "a"],
  ["Ready Suspended", {}, "RollingOut", "Stalled", "Failed", "a"],
  ["Progressing ClusterChanged", {}, "RollingOut", "Reconciling", "InProgress", "a"],
  ["Ready ClusterChanged", good, "CatchingUp", "Stalled", "Failed", "b"],
  ["Ready Progressing", good, "CatchingUp", "Reconciling", "InProgress", "b"],
  ["Ready NotHealthy", good, "ClustersFailed", "Stalled", "Failed", "b"],
  ["Unreachable", good, "ClustersUnreachable", "Reconciling", "InProgress", "b"],
])("%s with %j is %s, with the conditions %s", (reasons, options, ...expected) => {
  expect(statusFor(reasons, options).seen).toEqual(expected);
});

test("the message names each cluster that lacks the revision, and why", () => {
  expect(
    statusFor("Ready Unreachable Drifted Unauthorized ClusterChanged", { ...good, ...one }).message,
  ).toBe(
    "revision b is ready on 2 of 5 clusters; unreachable: c1; drifted: c2; failed on c3: is Unauthorized; held on c4: is ClusterChanged",
  );
});

test("a rollout stays over when a cluster fails later, until the spec or the revision changes", () => {
  const status = statusFor("Ready Ready").fields;
  const later = (options) =>
    statusFor("Ready Unauthorized", { ...good, status, ...options }).seen[1];
  expect(later({})).toBe("Stalled RolledOut");
  expect(later({ generation: 2 })).toBe("Stalled");
  expect(later({ status: { ...status, revision: "c" } })).toBe("Stalled");
});

test("conditions that hold keep their times, so that nothing is written", () => {
  const { fields } = statusFor("Ready Unreachable");
  for (const condition of fields.conditions) condition.lastTransitionTime = "2020-01-01T00:00:00Z";
  expect(statusFor("Ready Unreachable", { ...good, status: fields }).fields).toEqual(fields);
});

test("says first that a rollback has failed", () => {
  const back = { rejected: true, rollback: true, lastGood: "b" };
  expect(statusFor("Ready Ready", back).message).toMatch(/^revision a is rolled back/);
  expect(statusFor("Ready NotHealthy", back).message).toMatch(
    /^the rollback has failed on c1: is NotHealthy\n/,
  );
});

test("says how to try a failed cluster again", () => {
  for (const options of [{}, good])
    expect(statusFor("Ready JobFailed", options).message).toContain(
      "keelson fleet retry shop -n team --revision b",
    );
});
