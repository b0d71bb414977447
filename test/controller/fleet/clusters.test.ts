import fc from "fast-check";
import { expect, test } from "vitest";
import { planDepartures } from "../../../src/controller/fleet/departures.js";
import {
  healthOfManifest,
  manifestNameOf,
  selectorLabelOf,
} from "../../../src/controller/fleet/manifests.js";
import { selectClusters, selects } from "../../../src/controller/fleet/selection.js";

const secret = (name, labels = {}, annotations = {}) => ({
  metadata: { name, labels: { "keelson.dev/cluster": "", ...labels }, annotations },
});
const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });

test.each([
  [{}, true],
  [{ matchLabels: { env: "prod" } }, true],
  [{ matchLabels: { env: "prod", tier: "" } }, false],
  [where("env", "In", "test", "prod"), true],
  [where("tier", "In", "prod"), false],
  [where("env", "NotIn", "prod"), false],
  [where("tier", "NotIn", "prod"), true],
  [where("env", "Exists"), true],
  [where("constructor", "Exists"), false],
  [where("env", "DoesNotExist"), false],
  [where("tier", "DoesNotExist"), true],
])("%j selects env=prod: %s", (selector, expected) => {
  expect(selects(selector, secret("a", { env: "prod" }))).toBe(expected);
  expect(selects(selector, { metadata: { name: "a", labels: { env: "prod" } } })).toBe(false);
});

test("clusters go by order label, as numbers and with none last, then by name", () => {
  const orders = { b: undefined, a: undefined, c: "10", e: "2", d: "2" };
  const secrets = Object.entries(orders).map(([name, order]) =>
    secret(name, { "keelson.dev/order": order }),
  );
  expect(selectClusters({}, secrets).map(({ name }) => name)).toEqual([..."decab"]);
});

test("Manifest names are valid, and differ wherever the Fleet or the cluster does", () => {
  const label = fc.stringMatching(/^[ab]([-ab]{0,2}[ab])?$/);
  const pair = fc.tuple(
    label,
    fc
      .tuple(fc.constantFrom(0, 190, 192, 194, 196, 230), fc.array(label, { minLength: 1 }))
      .map(([length, parts]) => "a".repeat(length) + parts.slice(0, 3).join(".")),
  );
  const pairs = fc.uniqueArray(pair, { selector: String, minLength: 50 });
  const property = fc.property(pairs, (all) => {
    const names = all.map(([fleet, cluster]) => manifestNameOf(fleet, cluster));
    expect(new Set(names).size).toBe(all.length);
    const subdomain = /^(?=.{1,253}$)\w([-\w]*\w)?(\.\w([-\w]*\w)?)*$/;
    expect(names.filter((name) => !subdomain.test(name))).toEqual([]);
  });
  fc.assert(property, { seed: 6, numRuns: 30 });
});

test.each([
  ["Ready", "True", "Ready", 2, "ready"],
  ["Ready", "True", "Ready", 1, "progressing"],
  ["Warning", "False", "Drifted", 2, "ready"],
  ["Error", "False", "Unreachable", 2, "unreachable"],
  ["Error", "False", "Unauthorized", 2, "failed"],
  ["Error", "False", "Forbidden", 2, "failed"],
  ["Error", "False", "InvalidConfig", 2, "failed"],
  ["Error", "False", "NotHealthy", 2, "failed"],
  ["Error", "False", "NotHealthy", 1, "progressing"],
  ["Processing", "False", "Retrying", 2, "progressing"],
])("%s, Ready=%s, %s at generation %i of 2 is %s", (state, status, reason, seen, health) => {
  const conditions = [{ type: "Ready", status, reason }];
  const manifest = {
    metadata: { generation: 2 },
    status: { state, observedGeneration: seen, conditions },
  };
  expect(healthOfManifest(manifest)).toBe(health);
});

test("a Ready condition about an older generation proves nothing", () => {
  const conditions = [{ type: "Ready", status: "True", observedGeneration: 1 }];
  const status = { state: "Ready", observedGeneration: 2, conditions };
  expect(healthOfManifest({ metadata: { generation: 2 }, status })).toBe("progressing");
});

const manifestOf = (name, labels, cluster = undefined) => ({
  metadata: { uid: name, labels, annotations: { "keelson.dev/cluster-uid": cluster } },
  spec: { cluster: { secret: name } },
});

function departuresOf(departure, selected, staying, uids, more = {}) {
  const { allowed, departures, now = 0, cluster } = more;
  const fleet = {
    metadata: { annotations: { "keelson.dev/allow-departures": allowed } },
    spec: { departure, clusters: {}, template: {} },
    status: { rollout: { departures } },
  };
  const earlier = { spec: { clusters: where("env", "Exists") } };
  // x was last matched by another selector, and y has no label at all.
  const labels = { x: selectorLabelOf(earlier), y: {} };
  const leaving = [...uids].map((it) =>
    manifestOf(it, labels[it] ?? selectorLabelOf(fleet), cluster),
  );
  const clusters = Array.from({ length: selected }, (_, at) => `c${at}`).map((name, at) => [
    name,
    at < staying ? manifestOf(name, {}) : undefined,
  ]);
  return planDepartures(fleet, { selected: new Map(clusters), taken: 0, leaving }, now);
}

const holdOf = (departure, selected, staying, uids, allowed = undefined) =>
  departuresOf(departure, selected, staying, uids, { allowed }).hold;

test.each([
  ["Orphan", 0, 0, "", "NoClusters"],
  ["Orphan", 0, 0, "ab", "NoClusters"],
  ["Delete", 0, 0, "a", "NoClusters"],
  ["Orphan", 1, 1, "ab", undefined],
  ["Delete", 1, 1, "ab", "TooManyDepartures"],
  ["Delete", 50, 0, "a", "TooManyDepartures"],
  ["Delete", 1, 1, "a", undefined],
  ["Delete", 17, 17, "ab", "TooManyDepartures"],
  ["Delete", 18, 18, "ab", undefined],
  ["Delete", 50, 50, "x", "SelectorChanged"],
  ["Delete", 50, 50, "y", "SelectorChanged"],
  ["Delete", 50, 50, "ax", "SelectorChanged"],
  ["Orphan", 50, 50, "x", undefined],
])("%s with %i selected, %i staying and [%s] leaving holds: %s", (...row) => {
  expect(holdOf(...row.slice(0, 4))?.reason).toBe(row[4]);
});

test("an approval covers only the departures that it was given for", () => {
  const [, token] = /departures=(\w+)/.exec(holdOf("Delete", 1, 1, "ab").message);
  expect(holdOf("Delete", 1, 1, "ba", token)).toBeUndefined();
  expect(holdOf("Delete", 0, 0, "abc", token)).toBeDefined();
});

test("the delay starts over when another cluster leaves, and when one returns", () => {
  let departures;
  const dueAt = (leaving, now) => {
    const plan = departuresOf("Delete", 50, 50, leaving, { departures, now });
    departures = plan.status;
    return plan.due.length > 0 ? "now" : plan.dueAt;
  };
  const seen = [dueAt("a", 0), dueAt("a", 59_000), dueAt("ab", 59_000), dueAt("b", 100_000)];
  expect([...seen, dueAt("b", 160_000)]).toEqual([60_000, 60_000, 119_000, 160_000, "now"]);
});

test("a slow loop takes a tenth of a Fleet, and no more until a day has passed", () => {
  let [departures, now, staying] = [undefined, 0, 30];
  const leaves = (name) => {
    const step = () => departuresOf("Delete", staying - 1, staying - 1, name, { departures, now });
    departures = step().status;
    now += 3600_000;
    const { due, status } = step();
    departures = status;
    staying -= due.length;
    return due.length > 0;
  };
  expect([..."abcd"].map(leaves)).toEqual([true, true, true, false]);
  now += 24 * 3600_000;
  expect(leaves("e")).toBe(true);
});

test("no set is deleted while a new Secret may turn out to name the same cluster", () => {
  const { status } = departuresOf("Delete", 50, 50, "a", { cluster: "uid" });
  const later = { cluster: "uid", departures: status, now: 3600_000 };
  expect(departuresOf("Delete", 50, 50, "a", later)).toMatchObject({ due: [], waiting: [{}] });
});
