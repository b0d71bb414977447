import fc from "fast-check";
import { expect, it } from "vitest";
import { commandPath } from "../support/command.js";
import { sharedSandbox } from "../support/sandbox.js";
import { operations } from "./model/operations.js";
import { play } from "./model/world.js";

// `npm run bench -- model` plays many more.
it(
  "keeps every guarantee through random runs, slips and bad days",
  { timeout: 480_000 },
  async () => {
    const stage = { sandbox: sharedSandbox(), command: commandPath(), tally: {} };
    const property = fc.asyncProperty(operations(6), (drawn) => play(drawn, stage));
    await fc.assert(property, { seed: 20261229, numRuns: 6, endOnFailure: true });
    expect(Object.keys(stage.tally).sort()).toEqual([
      "foreign writes",
      "killed runs",
      "link faults",
      "partial inputs",
      "refusals",
      "restores",
      "runs",
    ]);
  },
);
