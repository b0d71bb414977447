import { expect, it } from "vitest";
import { asText } from "../../../src/controller/reconciler/stored-repair.js";
import { summaryOfFailure } from "../../../src/controller/status/summaries.js";
import { KeelsonError } from "../../../src/index.js";

it.each([
  new KeelsonError("InvalidInput", "bad hunter22", { cause: { objects: [] } }),
  new KeelsonError("NotFound", "bad hunter22", { retryable: true }),
  new Error("bad hunter22"),
])("remembers a source's failure as masked text alone: %s", (error) => {
  const failure = { phase: "source", error };
  const redact = (text) => text.replace("hunter22", "***");
  const kept = asText({ failure, warnings: ["saw hunter22"], redact });
  expect(summaryOfFailure(kept.failure)).toEqual({
    ...summaryOfFailure(failure),
    message: "bad ***",
  });
  expect([kept.warnings, kept.redact, kept.failure.error.cause]).toEqual([
    ["saw ***"],
    undefined,
    undefined,
  ]);
});
