import { expect, it, vi } from "vitest";
import { call } from "../../../src/controller/reconciler/hooks.js";
import { Draft } from "../../../src/controller/status/draft.js";
import { Scheme } from "../../../src/index.js";

const { signal } = new AbortController();

it("gives up on a callback that never ends, and fires its signal", async ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const hang = vi.fn(() => new Promise(() => undefined));
  const outcome = call(hang, { settings: { timeout: 600_000 } }, { signal }).catch((it) => it.code);
  await vi.advanceTimersByTimeAsync(599_999);
  expect(hang.mock.lastCall[1].signal.aborted).toBe(false);
  await vi.advanceTimersByTimeAsync(1);
  expect([await outcome, hang.mock.lastCall[1].signal.aborted]).toEqual(["Timeout", true]);
});

it("requeues no sooner than in a second, and only for a number", () => {
  const draft = new Draft(new Scheme());
  const { requeueAfter } = draft.context({ set: { name: "a" }, signal });
  const now = Date.now();
  requeueAfter(-5);
  expect(draft.requeueAt).toBeGreaterThanOrEqual(now + 1000);
  expect(() => requeueAfter(undefined)).toThrow("a number");
});
