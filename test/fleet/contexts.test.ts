import { expect, it } from "vitest";
import { selectContexts } from "../../src/fleet/contexts.js";

const known = ["prod-us", "prod-eu", "canary", "arn:aws:eks:eu:1:cluster/a.b", "x(1)"];

it.each([
  ["canary,prod-*", "canary,prod-eu,prod-us"],
  ["prod-us,prod-??", "prod-us,prod-eu"],
  ["arn:*a.b,x(1)", "arn:aws:eks:eu:1:cluster/a.b,x(1)"],
])("%s selects %s", (patterns, expected) => {
  expect(selectContexts(patterns.split(","), known)).toEqual(expected.split(","));
});

it.each(["prod", "prod.eu", "stage-*", "[a"])("refuses %s, which matches nothing", (pattern) => {
  expect(() => selectContexts(["canary", pattern], known)).toThrow(/no context matches/);
});
