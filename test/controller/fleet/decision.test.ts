import fc from "fast-check";
import { expect, test } from "vitest";
import { decideRollout } from "../../../src/controller/fleet/rollout-decision.js";
import { waveEnds } from "../../../src/fleet/waves.js";

const healths = { "+": "ready", "!": "failed", "?": "unreachable", "~": "progressing" };
const fresh = { revision: "b", lastGood: "a", rejected: false, openedWave: 0, approved: [] };
const defaults = { waves: [1, "50%"], maxFailures: 0, soak: 0, rollback: false };

/** `stages` has each stage's size and settings. By default one stage has every cluster. */
function policyOf({ waves, soak, stages = undefined, ...rest }, clusters) {
  const all = (stages ?? [{ size: clusters.length }]).map(({ size, ...stage }, at) => ({
    ...{ name: `s${at}`, clusters: Array(size), waves, soak, needsApproval: false },
    ...stage,
  }));
  return { ...rest, stages: all, hasSchedule: rest.hasSchedule ?? !!rest.closure };
}

/**
 * A cluster is its revision and a sign of its health, or `-` if it has no Manifest. Then `=` if the
 * new revision changes nothing there, or `<` if its own is older than the good one, or `*` if
 * it has yet to answer.
 */
function decide(clusters: string, progress = {}, policy = {}, now = 1000) {
  const standings = clusters.split(" ").map(([revision, sign = "~", mark]) => ({
    revision: revision === "-" ? undefined : revision,
    health: healths[sign],
    isUnaffected: mark === "=",
    isBehind: mark === "<",
    isConnecting: mark === "*",
  }));
  return decideRollout(
    { ...fresh, ...progress },
    standings,
    policyOf({ ...defaults, ...policy }, standings),
    now,
  );
}

const first = { lastGood: undefined };
const [one, two, three] = [1, 2, 3].map((openedWave) => ({ openedWave }));
const back = { rollback: true };
const staged = { stages: [{ size: 1 }, { size: 3, waves: [1], needsApproval: true }] };
const at = (stage, openedWave) => ({ openedStage: `s${stage}`, openedWave });
const approved = { ...at(0, 1), approved: ["s1"] };
const emptied = { stages: [{ size: 1 }, { size: 0, needsApproval: true }] };
const mistyped = { stages: [...emptied.stages, { size: 1 }] };
const soaked = (size) => ({ stages: [{ size, soak: 1 }, { size: 1 }] });
const closed = { closure: { reason: "Frozen", until: 5000 } };
const done = { lastGood: "b" };

test.each([
  ["a first revision starts at the canary", "- - - -", first, {}, "rolling", "b---"],
  ["a change starts at the canary", "a+ a+ a+ a+", {}, {}, "rolling", "baaa"],
  ["the canary is awaited", "b~ a+ a+ a+", one, {}, "rolling", "baaa"],
  ["a ready canary opens the next wave", "b+ a+ a+ a+", one, {}, "rolling", "bbaa"],
  ["an unreachable canary draws in another", "b? a+ a+ a+", one, {}, "rolling", "bbaa"],
  ["a canary that is known to be silent is passed by", "a? a+ a+ a+", {}, {}, "rolling", "abaa"],
  ["an outage gives the change to no cluster", "a? a? a? a?", {}, {}, "unproven", "aaaa"],
  ["those that return wait for the canary", "a? a+ a+ b~", one, {}, "rolling", "aaab"],
  ["and for the end of a halt", "a+ b! a+ a+", one, {}, "halted", "abaa"],
  ["one that was passed by catches up", "a+ b+ b+ b+", three, {}, "rolling", "bbbb"],
  ["or gets the change once it is good", "a? b+ b+ b+", three, {}, "complete", "bbbb"],
  ["an abandoned revision is replaced even so", "x? a+ a+ a+", {}, {}, "rolling", "baaa"],
  ["a change that silences clusters stops", "b? b? b? a+", one, {}, "unproven", "bbba"],
  ["unless that is tolerated", "b? b? b? a+", one, { maxFailures: 1 }, "rolling", "bbbb"],
  ["or they may never have answered", "b? b? b? -", { ...first, ...one }, {}, "rolling", "bbbb"],
  ["a failure halts", "b! a+ a+ a+", one, {}, "halted", "baaa"],
  ["a tolerated failure does not", "b+ b! a+ a+", two, { maxFailures: 1 }, "rolling", "bbba"],
  ["an older failure does not", "a! a! a! a!", {}, {}, "rolling", "baaa"],
  ["a halt rolls back, abandoned revisions too", "b! x+ a+ a+", one, back, "rejected", "aaaa"],
  ["a first revision cannot roll back", "b! - - -", { ...first, ...one }, back, "halted", "b---"],
  ["a rejected revision is not retried", "a+ a+", { rejected: true }, back, "rejected", "aa"],
  ["nor without a good one", "a+ a+", { rejected: true, ...first }, back, "halted", "aa"],
  ["a newcomer gets the good revision", "b~ a+ a+ -", one, {}, "rolling", "baaa"],
  ["also during a halt", "b! - a+ a+", one, {}, "halted", "baaa"],
  ["silence proves nothing", "b? b? b? b?", three, {}, "unproven", "bbbb"],
  ["a silent cluster does not hold up the end", "b+ b? b+ b+", three, {}, "complete", "bbbb"],
  ["a canary that is connecting gets a stand-in", "b~* a+ a+ a+", one, {}, "rolling", "bbaa"],
  ["one that is connecting holds no wave", "b+ b~* a+ a+", two, {}, "rolling", "bbba"],
  ["but the end waits to learn of it", "b+ b~* b+ b+", three, {}, "rolling", "bbbb"],
  ["and so does a stop for silence", "b~* b~* b~* a+", one, {}, "rolling", "bbba"],
  [
    "a first revision gets few stand-ins",
    "b~* b~* b~* -",
    { ...first, ...one },
    {},
    "rolling",
    "bbb-",
  ],
  ["a good revision needs no waves", "b! - x+ -", { lastGood: "b" }, back, "complete", "bbbb"],
  ["a wave soaks", "b+ a+ a+ a+", one, { soak: 1 }, "soaking", "baaa"],
  ["the last wave soaks", "b+ b+ b+ b+", three, { soak: 1 }, "soaking", "bbbb"],
  ["a stage waits for its approval", "b+ a+ a+ a+", one, staged, "unapproved", "baaa"],
  ["and then starts at its first wave", "b+ a+ a+ a+", approved, staged, "rolling", "bbaa"],
  ["an early approval skips no stage", "b~ a+ a+ a+", approved, staged, "rolling", "baaa"],
  ["nor a halt", "b! a+ a+ a+", approved, staged, "halted", "baaa"],
  ["an outage is no approval", "b+ a? a? a?", one, staged, "unapproved", "baaa"],
  ["a silent stage opens no other", "a? a+ a+ a+", approved, staged, "unproven", "aaaa"],
  ["a newcomer to a stage needs it too", "b+ - a+ a+", one, staged, "unapproved", "baaa"],
  ["a rollback needs no approval", "b! b+ a+ a+", two, { ...staged, ...back }, "rejected", "aaaa"],
  [
    "failures add up over stages",
    "b! b+ b! a+",
    three,
    { stages: [{ size: 2 }, { size: 2 }], maxFailures: 1 },
    "halted",
    "bbba",
  ],
  ["an unchanged canary proves nothing", "b+= a+ a+ a+", one, { waves: [1] }, "rolling", "bbaa"],
  ["nor does an unchanged fleet", "b+= a?", two, {}, "unproven", "ba"],
  ["even if the failure is tolerated", "b+= b!", two, { maxFailures: 1 }, "unproven", "bb"],
  ["unless no cluster changes", "b+= b+=", two, {}, "complete", "bb"],
  [
    "a stage whose clusters are away needs its approval",
    "b+",
    at(0, 1),
    emptied,
    "unapproved",
    "b",
  ],
  ["and then ends the rollout", "b+", approved, emptied, "complete", "b"],
  ["a stage that selects nothing holds the rest", "b+ a+", at(0, 1), mistyped, "unapproved", "ba"],
  ["a stage that has lost a wave still soaks", "b+ a+", at(0, 2), soaked(1), "soaking", "ba"],
  ["or has lost every cluster", "a+", at(0, 2), soaked(0), "soaking", "a"],
  ["or its name", "b+ a+", at(9, 2), soaked(1), "soaking", "ba"],
  [
    "a stage's newcomer ends no later soak",
    "b+ b+",
    at(0, 1),
    { stages: [{ size: 1 }, { size: 1, soak: 1 }] },
    "soaking",
    "bb",
  ],
  [
    "a failed stage is no way to an empty one",
    "b!",
    at(0, 1),
    { ...emptied, maxFailures: 1 },
    "unproven",
    "b",
  ],
  ["or had none", "b+ a+", two, soaked(1), "soaking", "ba"],
  ["a freeze holds a cluster that returns", "b+ -~<", done, closed, "complete", "b-"],
  ["also in mid-rollout", "a+ -~<", {}, closed, "rolling", "a-"],
  ["a freeze holds the first wave", "a+ a+ a+ a+", {}, closed, "rolling", "aaaa"],
  ["and a later one", "b+ a+ a+ a+", one, closed, "rolling", "baaa"],
  ["but no rollback", "b! b+ a+ a+", two, { ...closed, ...back }, "rejected", "aaaa"],
  ["nor a return to the good revision", "x+ b+", done, closed, "complete", "bb"],
  ["nor a newcomer's good revision", "a+ -", {}, closed, "rolling", "aa"],
  ["it holds a cluster that was left out", "b+ a+<", done, closed, "complete", "ba"],
  ["which could return in the next one", "b+ a?", two, { hasSchedule: true }, "complete", "ba"],
])("%s", (_, clusters, progress, policy, phase, targets) => {
  const decision = decide(clusters, progress, policy);
  expect(decision.phase).toBe(phase);
  expect(decision.targets.map((target) => target ?? "-").join("")).toBe(targets);
  expect(decision.progress.lastGood === "b").toBe(phase === "complete");
});

test("a stage that is moved ahead is soaked, though a later one was entered", () => {
  const { progress } = decide("a+ b+", at(1, 1), soaked(1));
  expect(decide("b+ b+", progress, soaked(1)).phase).toBe("soaking");
});

test("a soak counts from when the wave settled, and starts over if it wavers", () => {
  const policy = { soak: 500 };
  const { progress, requeueAt, wave } = decide("b+ a+", one, policy, 1000);
  expect([requeueAt, wave]).toEqual([1500, 1]);
  expect(decide("b+ a+", progress, policy, 1499).targets).toEqual(["b", "a"]);
  expect(decide("b+ a+", progress, policy, 1500).targets).toEqual(["b", "b"]);
  const wavered = decide("b~ a+", progress, policy, 1400).progress;
  expect(decide("b+ a+", wavered, policy, 1500).requeueAt).toBe(2000);
});

const scenario = fc.record({
  outcomes: fc.array(fc.constantFrom("ready", "ready", "ready", "failed", "unreachable"), {
    minLength: 1,
    maxLength: 20,
  }),
  policy: fc.record({
    waves: fc.constantFrom([1], [1, "25%", "100%"], [2, 5], ["50%"]),
    maxFailures: fc.nat(2),
    soak: fc.nat(3),
    rollback: fc.boolean(),
  }),
  // Which writes are lost, and which clusters are slow.
  luck: fc.array(fc.boolean(), { maxLength: 200 }),
});

function simulate({ outcomes, policy, luck }, check?) {
  const clusters = outcomes.map(() => ({ revision: "a", health: "ready" }));
  const reached = new Set<number>();
  let turn = 0;
  const lucky = () => luck[turn++] ?? true;
  let decision = { progress: fresh };
  for (let now = 0; now < 80 + luck.length; now++) {
    decision = decideRollout(decision.progress, clusters, policyOf(policy, clusters), now);
    check?.(decision, clusters);
    decision.targets.forEach((revision, at) => {
      const cluster = clusters[at];
      if (revision === "b") reached.add(at);
      if (cluster.revision !== revision) {
        if (lucky()) clusters[at] = { revision, health: "progressing" };
      } else if (cluster.health === "progressing" && lucky()) {
        cluster.health = revision === "b" ? outcomes[at] : "ready";
      }
    });
  }
  return { decision, clusters, reached };
}

const holds = (property) => fc.assert(fc.property(scenario, property), { seed: 6, numRuns: 200 });

test("whatever writes are lost, a rollout ends as its clusters' outcomes dictate", () => {
  holds(({ outcomes, policy, luck }) => {
    const { decision, clusters, reached } = simulate({ outcomes, policy, luck });
    if (decision.phase === "unproven" && reached.size < outcomes.length) {
      const met = [...reached].map((at) => outcomes[at]);
      expect(met).not.toContain("ready");
      expect(met.filter((outcome) => outcome === "unreachable").length).toBeGreaterThan(2);
      return;
    }
    const bad = outcomes.filter((outcome) => outcome === "failed").length > policy.maxFailures;
    const ending = policy.rollback ? "rejected" : "halted";
    expect(decision.phase).toBe(
      bad ? ending : outcomes.includes("ready") ? "complete" : "unproven",
    );
    if (decision.phase === "halted") return;
    expect(new Set(clusters.map(({ revision }) => revision))).toEqual(new Set(bad ? "a" : "b"));
  });
});

test("a revision that fails everywhere gets no further than the failures allow", () => {
  holds(({ outcomes, policy, luck }) => {
    const { reached } = simulate({ outcomes: outcomes.map(() => "failed"), policy, luck });
    const [firstWave] = waveEnds(policy.waves, outcomes.length);
    expect(reached.size).toBeLessThanOrEqual(Math.max(firstWave, policy.maxFailures + 1));
  });
});

test("a revision that cuts off every cluster gets two past the first wave and the failures", () => {
  holds(({ outcomes, policy, luck }) => {
    const { reached } = simulate({ outcomes: outcomes.map(() => "unreachable"), policy, luck });
    const [firstWave] = waveEnds(policy.waves, outcomes.length);
    expect(reached.size).toBe(Math.min(firstWave + 2 + policy.maxFailures, outcomes.length));
  });
});

test("deciding again from the stored progress decides the same", () => {
  holds((given) => {
    let now = 0;
    simulate(given, ({ progress, targets }, clusters) => {
      const again = decideRollout(progress, clusters, policyOf(given.policy, clusters), now++);
      const [left, right] = [again, { progress, targets }].map((it) =>
        JSON.stringify([it.progress, it.targets]),
      );
      if (left !== right) expect(left).toBe(right);
    });
  });
});
