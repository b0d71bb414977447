import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { podProblem } from "../../src/health/pod-problems.js";
import { healthOf } from "../../src/health/rules.js";
import { unschedulableGrace } from "../../src/health/workloads.js";
import { withField } from "../../src/objects/field-path.js";

const cases = readFileSync("test/cases/health.ndjson", "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

const make = (apiVersion, kind, spec, status, metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name: "x", ...metadata },
  spec,
  status,
});
const pod = (status, metadata?) => make("v1", "Pod", {}, status, metadata);

function pathsIn(value, path: string[] = []): string[][] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => [
    [...path, key],
    ...pathsIn(item, [...path, key]),
  ]);
}

describe("the built-in rules", () => {
  it("give the right status on every recorded object", () => {
    expect(cases.length).toBeGreaterThan(250);
    expect(cases.filter(({ object, status }) => healthOf(object).status !== status)).toEqual([]);
  });

  it.each([
    [
      make(
        "apps/v1",
        "Deployment",
        { replicas: 3 },
        { replicas: 3, updatedReplicas: 3, readyReplicas: 2 },
      ),
      "2 of 3 replicas ready",
    ],
    [
      make(
        "apps/v1",
        "Deployment",
        {},
        {
          conditions: [
            {
              type: "ReplicaFailure",
              status: "True",
              reason: "FailedCreate",
              message: "exceeded quota",
            },
          ],
        },
      ),
      "0 of 1 replicas created: FailedCreate: exceeded quota",
    ],
    [
      make("batch/v1", "Job", { completions: 3 }, { succeeded: 1, active: 2 }),
      "1 of 3 Pods completed, 2 running, 0 failed",
    ],
    [
      make(
        "v1",
        "ConfigMap",
        {},
        {},
        { deletionTimestamp: "2020-01-01T00:00:00Z", finalizers: ["a.example/hold"] },
      ),
      "is terminating, held by the finalizers a.example/hold",
    ],
  ])("say what is awaited (%#)", (object, message) => {
    expect(healthOf(object).message).toBe(message);
  });

  it("do not take another group's kind for a built-in one", () => {
    expect(healthOf(make("example.com/v1", "Deployment", {}, {})).status).toBe("Current");
  });

  it("give an unschedulable Pod a grace period", () => {
    const conditions = [
      { type: "PodScheduled", status: "False", reason: "Unschedulable", message: "no nodes" },
    ];
    const aged = (age) =>
      healthOf(
        pod(
          { phase: "Pending", conditions },
          { creationTimestamp: new Date(Date.now() - age).toISOString() },
        ),
      );
    expect(aged(0).status).toBe("InProgress");
    expect(aged(unschedulableGrace + 1000)).toEqual({
      status: "Failed",
      message: "Unschedulable: no nodes",
    });
  });

  it("give a status whichever field is malformed", () => {
    const junk = fc.anything({ withBigInt: true, withNullPrototype: true, maxDepth: 2 });
    fc.assert(
      fc.property(fc.constantFrom(...cases), fc.nat(), junk, ({ object }, pick, value) => {
        const paths = pathsIn(object);
        const { message } = healthOf(withField(object, paths[pick % paths.length], value));
        expect(message).toMatch(/./);
        expect(message).not.toMatch(/undefined|\[object/);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});

describe("a Pod's trouble", () => {
  const container = (state) => [{ name: "app", state }];
  it.each([
    [
      {
        containerStatuses: container({
          waiting: { reason: "ImagePullBackOff", message: "no such image" },
        }),
      },
      "container app: ImagePullBackOff: no such image",
    ],
    [
      { initContainerStatuses: container({ waiting: { reason: "CrashLoopBackOff" } }) },
      "container app: CrashLoopBackOff",
    ],
    [
      {
        containerStatuses: container({
          terminated: { reason: "Error", exitCode: 3, message: "CANARY" },
        }),
      },
      "container app: Error: exit code 3",
    ],
    [{ reason: "Evicted", message: "low on memory" }, "Evicted: low on memory"],
    [{ containerStatuses: container({ waiting: { reason: "ContainerCreating" } }) }, undefined],
    [
      { initContainerStatuses: container({ terminated: { reason: "Completed", exitCode: 0 } }) },
      undefined,
    ],
  ])("is told from its status (%#)", (status, trouble) => {
    expect(podProblem(pod(status))).toBe(trouble);
  });
});
