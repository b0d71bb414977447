import { expect, it, onTestFinished, vi } from "vitest";
import { syncSet } from "../../../src/controller/reconciler/sync-set.js";
import { reportOf } from "../../../src/controller/status/report.js";

it.for([
  ["Connecting", "earlier"],
  ["Progressing", "now"],
])("reports %s with the request of %s as handled", ([reason, handled]) => {
  const resource = {
    metadata: { annotations: { "keelson.dev/reconcile-at": "now" } },
    status: { lastHandledReconcileAt: "earlier" },
  };
  const summary = { state: "Processing", reason, message: "" };
  const { status } = reportOf(resource, {}, summary, { timeout: 1000 }, 0);
  expect(status.lastHandledReconcileAt).toBe(handled);
});

it.for([
  ["Ready", 1, ["Progressing"]],
  ["Unreachable", 1, []],
  ["Unreachable", 2, ["Progressing"]],
])("a slow apply after %s, at generation %i, announces %j", async ([reason, generation, told]) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const announced = [];
  const checkObjects = vi.fn(() => new Promise(() => undefined));
  void syncSet({
    resource: {
      metadata: { generation },
      status: { observedGeneration: 1, conditions: [{ type: "Ready", reason }] },
    },
    options: { resolveSpec: () => ({ objects: [], digest: "new" }), checkObjects },
    settings: { timeout: 60_000 },
    set: { name: "shop" },
    draft: { context: (it) => it, secrets: [] },
    startedAt: Date.now(),
    signal: new AbortController().signal,
    announce: (summary) => announced.push(summary.reason),
  });
  await vi.advanceTimersByTimeAsync(10_000);
  expect(checkObjects).toHaveBeenCalled();
  expect(announced).toEqual(told);
});
