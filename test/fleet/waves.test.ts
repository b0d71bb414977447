import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { defaultWaves, nextStep, parseWaves, waveEnds } from "../../src/fleet/waves.js";

const letters = { ".": "waiting", p: "progressing", R: "ready", F: "failed", U: "unreachable" };
const statesOf = (text) => [...text].map((letter) => letters[letter]);

describe("wave sizes", () => {
  it("reads counts and shares from text or a list", () => {
    expect(parseWaves("1, 25%,100%")).toEqual([1, "25%", "100%"]);
    expect(parseWaves([1, "5", "50%"])).toEqual([1, 5, "50%"]);
  });

  it.each(["", "0", "0%", "101%", "1.5", "-1", "1,,2", "a", "5,5", "50%,25%", "100%,3"])(
    "refuses %j",
    (text) => expect(() => parseWaves(text)).toThrow(/the wave/),
  );

  it.each([
    ["1,25%,100%", 200, [1, 50, 200]],
    ["1,25%,100%", 3, [1, 3]],
    ["1,25%,100%", 5, [1, 2, 5]],
    ["1,25%,100%", 0, []],
    ["2", 9, [2, 9]],
    ["10,20", 4, [4]],
  ])("%s over %i clusters ends at %j", (text, clusters, ends) => {
    expect(waveEnds(parseWaves(text), clusters)).toEqual(ends);
  });
});

describe("the next step of waves 1,50%,100%", () => {
  it.each([
    ["starts with the canary alone", "........", 0, "rolling", 1, [0]],
    ["waits for the canary", "p.......", 0, "rolling", 1, []],
    ["opens the next wave whole", "R.......", 0, "rolling", 2, [1, 2, 3]],
    ["waits for a wave's slowest", "RRpR....", 0, "rolling", 2, []],
    ["halts on a failed canary", "F.......", 0, "halted", 1, []],
    ["starts no more of a wave after a failure", "RFp.....", 0, "halted", 2, []],
    ["halts on a failure in the last wave", "RRRRRRRF", 0, "halted", 3, []],
    ["goes on within the allowed failures", "RFRR....", 1, "rolling", 3, [4, 5, 6, 7]],
    ["tries one more after a tolerated canary", "F.......", 1, "rolling", 1, [1]],
    ["draws in one for an unreachable canary", "U.......", 0, "rolling", 1, [1]],
    ["goes on drawing in singly", "UUUUU...", 0, "rolling", 1, [5]],
    ["opens the next wave after a stand-in", "UR......", 0, "rolling", 2, [2, 3]],
    ["draws in one for an unreachable wave", "RUUU....", 0, "rolling", 2, [4]],
    ["passes an unreachable cluster by", "RURR....", 0, "rolling", 3, [4, 5, 6, 7]],
    ["lets a cluster that returns catch up", ".RRRRRRR", 0, "rolling", 1, [0]],
    ["is done though some are unreachable", "RURRRRUR", 0, "done", 3, []],
    ["is done without clusters", "", 0, "done", 0, []],
  ])("%s", (_, states, maxFailures, state, wave, start) => {
    const step = nextStep(statesOf(states), { waves: [1, "50%", "100%"], maxFailures });
    expect(step).toMatchObject({ state, wave, start });
  });
});

it("ends every rollout in order, and risks one cluster at a time until one is ready", () => {
  const outcomes = fc.array(fc.constantFrom("ready", "ready", "failed", "unreachable"), {
    maxLength: 30,
    size: "max",
  });
  fc.assert(
    fc.property(
      outcomes,
      fc.nat(3),
      fc.infiniteStream(fc.nat()),
      (outcomes, maxFailures, picks) => {
        const states = outcomes.map(() => "waiting");
        const indexesOf = (wanted) => states.flatMap((state, at) => (state === wanted ? [at] : []));
        let step;
        for (;;) {
          step = nextStep(states, { waves: defaultWaves, maxFailures });
          if (indexesOf("failed").length > maxFailures) expect(step.start).toEqual([]);
          expect(step.start).toEqual(indexesOf("waiting").slice(0, step.start.length));
          for (const index of step.start) states[index] = "progressing";
          const running = indexesOf("progressing");
          if (!states.includes("ready")) expect(running.length).toBeLessThanOrEqual(1);
          if (running.length === 0) break;
          const next = running[picks.next().value % running.length];
          states[next] = outcomes[next];
        }
        expect(step.state).toBe(indexesOf("failed").length > maxFailures ? "halted" : "done");
        if (step.state === "done") expect(states).toEqual(outcomes);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});
