import { describe, expect, test } from "vitest";
import { fleetStatusLines } from "../../../src/cli/output/fleet-status-lines.js";
import { ClusterPins } from "../../../src/controller/fleet/cluster-pins.js";
import { fleetSpecSchema } from "../../../src/controller/fleet/fleet-schema.js";
import { specFor } from "../../../src/controller/fleet/manifests.js";
import { withEvent, withRollout } from "../../../src/controller/fleet/steering/history.js";
import { grant, parseRequest, refusalOf } from "../../../src/controller/fleet/steering/requests.js";
import { closureAt } from "../../../src/controller/fleet/steering/schedule.js";

describe("windows and freezes", () => {
  const office = { schedule: "0 9 * * 1-4", duration: "7h", timeZone: "Europe/Berlin" };
  const night = { schedule: "0 22 * * *", duration: "4h" };
  const holidays = { from: "2026-12-20T00:00:00Z", to: "2027-01-04T10:00:00+01:00" };
  const [windows, freezes] = [[office], [holidays]];

  test.each([
    ["none hold nothing", {}, "2026-12-24T12:00Z", undefined],
    ["a window opens on the minute", { windows }, "2026-12-07T08:00Z", undefined],
    ["and not before", { windows }, "2026-12-07T07:59:59.900Z", "OutsideWindow 2026-12-07T08:00"],
    ["it is open to its end", { windows }, "2026-12-07T14:59:59.900Z", undefined],
    ["and no longer", { windows }, "2026-12-07T15:00Z", "OutsideWindow 2026-12-08T08:00"],
    ["summer time counts", { windows }, "2027-03-26T12:00Z", "OutsideWindow 2027-03-29T07:00"],
    ["a window spans midnight", { windows: [night] }, "2026-12-08T01:00Z", undefined],
    [
      "any window will do",
      { windows: [office, night] },
      "2026-12-07T16:00Z",
      "OutsideWindow 2026-12-07T22:00",
    ],
    [
      "a freeze wins over a window",
      { windows, freezes },
      "2026-12-21T09:00Z",
      "Frozen 2027-01-04T09:00",
    ],
    [
      "a window in a freeze is skipped",
      { windows, freezes },
      "2026-12-18T09:00Z",
      "OutsideWindow 2027-01-04T09:00",
    ],
    [
      "freezes join",
      { freezes: [{ from: holidays.to, to: "2027-01-05T00:00:00Z" }, holidays] },
      "2026-12-20T00:00Z",
      "Frozen 2027-01-05T00:00",
    ],
    ["a freeze ends", { freezes }, "2027-01-04T09:00Z", undefined],
  ])("%s", (_, schedule, now, expected) => {
    const closure = closureAt(schedule, Date.parse(now));
    const until = closure && new Date(closure.until).toISOString().slice(0, 16);
    expect(closure && `${closure.reason} ${until}`).toBe(expected);
  });

  test.each([
    [{ timeZone: "Berlin" }, /windows\[1\].*time zone.*Berlin/],
    [{ schedule: "0 25 * * *" }, /windows\[1\].*hour/],
    [{ schedule: "0 9 30 2 *" }, /windows\[1\].*no time that exists/],
  ])("%j is an error", (mistake, message) => {
    expect(() => closureAt({ windows: [night, { ...office, ...mistake }] }, 0)).toThrow(message);
  });
});

test("overrides are laid over the template in order, and the cluster's variables last", () => {
  const patch = (name) => ({ patch: name });
  const spec = fleetSpecSchema.parse({
    clusters: {},
    template: {
      source: { chart: { repo: "https://charts.test", name: "shop" } },
      values: { web: { replicas: 1, image: "a" }, ports: [1, 2] },
      variables: { a: "template", b: "template", c: "template" },
      patches: [patch("template")],
    },
    overrides: [
      {
        clusters: {},
        values: { web: { replicas: 2 }, ports: [3] },
        variables: { b: "all", c: "all" },
      },
      {
        clusters: { matchLabels: { size: "small" } },
        variables: { a: "small" },
        patches: [patch("small")],
      },
      {
        clusters: { matchLabels: { size: "large" } },
        values: { web: { replicas: 9 } },
        patches: [patch("large")],
      },
    ],
  });
  const cluster = { name: "eu", labels: { size: "large" }, variables: { c: "own" } };
  const { values, variables, patches } = specFor(
    { metadata: { name: "shop" }, spec },
    spec,
    cluster,
  );
  expect(values).toEqual({ web: { replicas: 9, image: "a" }, ports: [3] });
  expect(variables).toEqual({ a: "template", b: "all", c: "own" });
  expect(patches).toEqual([patch("template"), patch("large")]);
});

test("each revision keeps a cluster's inputs as they were, while the history has it", () => {
  const cluster = (v, labels = {}) => ({ name: "eu", labels, variables: { v } });
  const after = (pins, number, numbers, it) =>
    new ClusterPins(pins.next(number, numbers, [it], []), []);
  let pins = after(new ClusterPins(undefined, []), 1, [1], cluster("one"));
  expect(pins.fits({ number: 1 }, [cluster("one", { unread: "label" })])).toBe(true);
  expect(pins.fits({ number: 1 }, [cluster("two")])).toBe(false);
  const overrides = [{ clusters: { matchLabels: { size: "large" } }, variables: { w: "1" } }];
  expect(pins.fits({ number: 1, overrides }, [cluster("one", { size: "large" })])).toBe(false);

  pins = after(after(pins, 2, [1, 2], cluster("two")), 3, [1, 3], cluster("three"));
  const seen = [1, 3, 4].map((number) => pins.at({ number }, cluster("live")).variables.v);
  expect(seen).toEqual(["one", "three", "live"]);
  expect(pins.next(3, [1, 3], [cluster("live")], []).clusters.eu).toHaveLength(2);
});

test("a failed cluster takes its variables at once only if it has never applied a revision", () => {
  const cluster = (v) => ({ name: "eu", labels: {}, variables: { v } });
  const manifest = (status) => ({ metadata: {}, spec: { cluster: { secret: "eu" } }, status });
  const failing = (stored) => new ClusterPins(stored, [manifest({ state: "Error" })]);
  const joined = new ClusterPins(undefined, []).next(1, [1], [cluster("one")], []);
  expect(failing(joined).fits({ number: 1 }, [cluster("two")])).toBe(true);
  const applied = new ClusterPins(joined, [manifest({ revision: "a" })]);
  const stored = applied.next(1, [1], [cluster("one")], []);
  expect(failing(stored).fits({ number: 1 }, [cluster("two")])).toBe(false);
});

const [a, b, c] = ["a", "b", "c"].map((it) => it.repeat(12));
const record = (revision, outcome) => ({ revision, outcome, events: [] });

describe("a request", () => {
  const spec = {
    template: {},
    rollout: { stages: [{ name: "canary" }, { name: "prod", approval: "Manual" }] },
  };
  const history = [record(a, "RolledOut"), record(b, "RolledOut"), record(c, "RollingOut")];
  const rolling = { revision: c, lastGoodRevision: b, history, rollout: {} };
  const rejected = {
    ...rolling,
    rollout: { rejection: "failed", approved: ["prod"], openedWave: 2 },
  };

  test.each([
    [`promote ${c} prod # looks good`, rolling, undefined],
    [`promote ${b} prod`, rolling, /newest revision is c+, and not b+/],
    [`promote ${c} canary`, rolling, /no stage named canary has approval/],
    [`promote ${c} prod`, rejected, /retry it first/],
    [`promote ${c}`, rolling, /must be promote REVISION STAGE/],
    ["promote", rolling, /must be/],
    [`retry ${c}`, rolling, /failed on no cluster/],
    [`retry ${c}`, rejected, undefined],
    [`rollback ${c} ${a}`, rolling, undefined],
    [`rollback ${c} ${c}`, rolling, /no earlier good revision/],
    [`rollback ${c}`, { revision: c, history: history.slice(2) }, /no revision before/],
  ])("%s", (value, status, refusal) => {
    const expected = refusal && expect.stringMatching(refusal);
    expect(refusalOf({ spec, status }, parseRequest(value))).toEqual(expected);
  });

  test("to retry starts over, without the approval", () => {
    expect(grant(rejected, parseRequest(`retry ${c}`)).rollout).toEqual({ openedWave: 0 });
  });

  test("to roll back twice goes back once, unless it names an earlier revision", () => {
    const once = grant(rolling, parseRequest(`rollback ${c}`));
    expect(once.lastGoodRevision).toBe(b);
    expect(grant(once, parseRequest(`rollback ${c} # again`))).toBe(once);
    const further = grant(once, parseRequest(`rollback ${c} ${a}`));
    expect(further.history.map((it) => it.outcome)).toEqual([
      "RolledOut",
      "RolledBack",
      "RolledBack",
    ]);
    expect(grant(further, parseRequest(`rollback ${c} # again`)).lastGoodRevision).toBe(a);
  });
});

test("the history is bounded, and keeps the last good revision and each first cause", () => {
  let history = [record(a, "RolledOut")];
  for (let at = 0; at < 30; at++) history = withRollout(history, record(`r${at}`, "RollingOut"), a);
  expect(history).toHaveLength(10);
  expect([history[0], history[1].outcome]).toEqual([record(a, "RolledOut"), "Superseded"]);
  let last = history.at(-1);
  for (let at = 0; at < 50; at++) last = withEvent(last, { type: "Halted", message: `${at}` });
  expect([last.events.length, last.events[0].message, last.events[19].message]).toEqual([
    20,
    "0",
    "49",
  ]);
});

describe("the status of 1,000 clusters", () => {
  const linesFor = (standing, full = false) => {
    const clusters = Array.from({ length: 1000 }, (_, at) => ({ name: `c${at}`, ...standing(at) }));
    const history = [{ revision: c, source: { name: "shop", version: "2.0.0" }, events: [] }];
    const fleet = {
      namespace: "team",
      name: "shop",
      state: "Error",
      reason: "Halted",
      message: "halted",
    };
    const view = { ...fleet, revision: c, stages: [], selected: 1000, clusters, history };
    return fleetStatusLines(view, full).map(({ text }) => text);
  };
  const failed = (message) => ({ state: "failed", revision: c, reason: "NotHealthy", message });

  test("is a few rows, with the failures and their causes first", () => {
    const lines = linesFor((at) => {
      if (at >= 100) return { state: "waiting", revision: b };
      if (at === 50) return failed("the quota is used up");
      return at % 10 === 9
        ? failed(`Pod web-${at}x7 of c${at} crashes`)
        : { state: "ready", revision: c };
    });
    expect(lines.slice(3).join("\n")).toBe(`Revision   ${c} (shop 2.0.0)
Last good  none
Clusters   11 failed, 900 waiting, 89 ready

COUNT   STATE     REVISION       CLUSTERS
10      failed    ${c}   c9, c19, c29 and 7 more
  NotHealthy: Pod web-9x7 of c9 crashes
1       failed    ${c}   c50
  NotHealthy: the quota is used up
900     waiting   ${b}   c100, c101, c102 and 897 more
89      ready     ${c}   c0, c1, c2 and 86 more`);
  });

  test("stays short if every cause differs, and still has the other states", () => {
    const word = (at) => [...String(at)].map((digit) => "abcdefghij"[digit]).join("");
    const standing = (at) => (at < 990 ? failed(word(at)) : { state: "ready", revision: c });
    expect(linesFor(standing).slice(48)).toEqual([
      expect.stringMatching(/^10 +ready/),
      "and 970 more clusters with other causes; --full shows them all",
    ]);
    expect(linesFor(standing, true).filter((it) => it.includes("NotHealthy"))).toHaveLength(990);
  });
});
