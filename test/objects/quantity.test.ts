import { expect, it } from "vitest";
import { exceeds } from "../../src/objects/quantity.js";

it.for([
  ["1Gi", "1G"],
  ["1025Mi", "1Gi"],
  ["1.5Gi", "1500Mi"],
  ["1Ti", "999Gi"],
  ["2e9", "1Gi"],
  ["1E", "1e17"],
  [2000, "1k"],
  ["2", "1500m"],
])("finds %s larger than %s", ([a, b]) => {
  expect([exceeds(a, b), exceeds(b, a)]).toEqual([true, false]);
});

it.for([
  ["1Gi", "1024Mi"],
  ["1Gi", 1073741824n],
  ["1Gi", "1GB"],
  ["1Gi", undefined],
])("finds neither of %s and %s larger", ([a, b]) => {
  expect([exceeds(a, b), exceeds(b, a)]).toEqual([false, false]);
});
