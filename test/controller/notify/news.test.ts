import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DriftBatches } from "../../../src/controller/notify/drift-batches.js";
import { newsOf } from "../../../src/controller/notify/manifest-news.js";
import { conditionsFor } from "../../../src/controller/status/status.js";

const minute = 60_000;

describe("a Manifest's news", () => {
  const at = (state, reason, message = "why") => ({
    status: {
      state,
      revision: "r",
      appliedDigest: "a",
      conditions: conditionsFor([], { state, reason, message }, 1),
    },
  });
  const [ready, busy] = [at("Ready", "Ready"), at("Processing", "Progressing")];
  const [failed, away] = [at("Error", "NotHealthy"), at("Error", "Unreachable")];
  const drifted = (...lines) => at("Warning", "Drifted", `drifted: ${lines.join("\n  ")}`);
  const same = { spec: { digest: "a" }, isNewRevision: false };
  const next = { spec: { digest: "b" }, isNewRevision: true, wrote: true };
  const changes = [{ action: "configured", subject: "ConfigMap/a/b" }];

  /** What each reconcile sends, in a process that starts with the status `before`. */
  function told(before, steps, period = minute) {
    let known;
    return steps
      .map(([after, result], index) => {
        const news = newsOf({ before, after, result }, known, index * period);
        [before, known] = [after, news.known];
        return (
          [...news.notices.map((it) => it.event), ...news.drift.map(() => "Drifted")].join() || "-"
        );
      })
      .join(" ");
  }

  test.each([
    [
      "a revision is rolled out once",
      ready,
      [
        [busy, { ...next, changes }],
        [ready, { ...next, complete: true }],
        [ready, same],
      ],
      "- RolledOut -",
    ],
    [
      "a rollout waits for spec.resource",
      ready,
      [
        [busy, { ...next, complete: true }],
        [ready, same],
      ],
      "- RolledOut",
    ],
    [
      "a recovery is no rollout",
      ready,
      [
        [failed, same],
        [ready, same],
      ],
      "Halted -",
    ],
    [
      "a timeout that an edit starts again is known",
      failed,
      [
        [busy, same],
        [failed, same],
      ],
      "- -",
    ],
    [
      "another revision fails anew",
      failed,
      [
        [failed, same],
        [failed, next],
      ],
      "- Halted",
    ],
    [
      "an outage does not renew a failure",
      failed,
      [
        [away, {}],
        [failed, same],
      ],
      "Halted -",
    ],
    [
      "a cluster that comes and goes is told once",
      ready,
      [
        [away, {}],
        [ready, same],
        [away, {}],
      ],
      "Halted - -",
    ],
    [
      "only more drift is told again",
      drifted("a"),
      [
        [drifted("a"), same],
        [drifted("a", "b"), same],
        [drifted("b"), same],
      ],
      "- Drifted -",
    ],
    [
      "drift that returns is told again",
      drifted("a"),
      [
        [ready, same],
        [drifted("a"), same],
      ],
      "- Drifted",
    ],
    [
      "a repair is drift, and a new render is not",
      ready,
      [
        [ready, { ...same, changes }],
        [ready, { ...same, changes, isNewRender: true }],
      ],
      "Drifted -",
    ],
    [
      "a repair from the stored revision is drift",
      busy,
      [[busy, { sourceFailure: {}, changes }]],
      "Drifted",
    ],
  ])("%s", (_, before, steps, expected) => expect(told(before, steps)).toBe(expected));

  test("an edit of a broken source that fails in another way is told", () => {
    const broken = (observedSource, message) => ({
      status: { ...at("Error", "InvalidSource", message).status, observedSource },
    });
    const steps = [broken("2", "line 1"), broken("3", "line 7")].map((it) => [it, {}]);
    expect(told(broken("1", "line 1"), steps)).toBe("- Halted");
  });

  test("a relapse is told again after an hour", () => {
    expect(
      told(
        ready,
        [
          [away, {}],
          [ready, same],
          [away, {}],
        ],
        31 * minute,
      ),
    ).toBe("Halted - Halted");
  });
});

describe("drift", () => {
  function start() {
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    const sent = [];
    return { sent, batches: new DriftBatches((_, { message }) => sent.push(message)) };
  }

  test("on 1,000 clusters is one short message", () => {
    const { sent, batches } = start();
    for (let at = 1000; at < 2000; at++)
      batches.add("shop", at < 1900 ? "alike" : `odd ${at}`, `c${at}`);
    vi.runAllTimers();
    expect(sent).toHaveLength(1);
    const lines = sent[0].split("\n");
    expect(lines.slice(0, 3)).toEqual([
      "drift on 1000 clusters",
      "c1000, c1001, c1002, c1003, c1004 and 895 more: alike",
      "c1900: odd 1900",
    ]);
    expect(lines).toHaveLength(12);
  });

  test("that never ends is told hourly, and promptly again after a quiet time", () => {
    const { sent, batches } = start();
    for (let second = 0; second < 3 * 3600; second++) {
      batches.add("shop", "again");
      vi.advanceTimersByTime(1000);
    }
    expect(sent).toHaveLength(4 + 2);
    vi.runAllTimers();
    batches.add("shop", "later");
    vi.advanceTimersByTime(5000);
    expect(sent.slice(6)).toEqual(["again", "later"]);
  });
});
