import { describe, expect, it } from "vitest";
import { nextPodStep } from "../../src/sandbox/pod-step.js";

const podWith = (spec, fail?) => ({
  metadata: { name: "web", annotations: fail && { "sandbox.keelson.dev/fail": fail } },
  spec: { containers: [{ name: "app", image: "app" }], restartPolicy: "Always", ...spec },
  status: { phase: "Pending" },
});

describe("the simulated node's next step", () => {
  it.each([undefined, "image-pull", "crash-loop", "error", "never-ready", "unschedulable", "typo"])(
    "is nothing once it has reported a Pod annotated %s",
    (fail) => {
      const pod = podWith({ nodeName: fail === "unschedulable" ? undefined : "sandbox" }, fail);
      const step = nextPodStep(pod, "2030-01-01T00:00:00Z");
      expect(step.do).toBe("report");
      expect(nextPodStep({ ...pod, status: step.status }, "2030-01-02T00:00:00Z")).toBeUndefined();
    },
  );

  it.each([
    ["on another node", { nodeName: "other" }],
    ["behind a scheduling gate", { schedulingGates: [{ name: "later" }] }],
  ])("is nothing for a Pod %s", (_, spec) => {
    expect(nextPodStep(podWith(spec), "2030-01-01T00:00:00Z")).toBeUndefined();
  });
});
