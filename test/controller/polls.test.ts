import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { Polls } from "../../src/controller/polls.js";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const minute = 60_000;

function repository() {
  const stop = new AbortController();
  const polls = new Polls(stop.signal);
  const state = { refs: { main: "a", side: "a" }, isDown: false, reads: 0, requeued: [], stop };
  const gone = new Set();
  const read = async (_, tenant) => {
    state.reads++;
    state.tenant = tenant;
    const refs = { ...state.refs };
    await new Promise((resolve) => setTimeout(resolve, 100));
    if (state.isDown) throw new Error("down");
    return refs;
  };
  const ask = (id, { branch = "main", ...given } = {}) => {
    const subscriber = { id, mark: "", namespace: "team", interval: minute, ...given };
    const poll = polls.for({
      ...subscriber,
      isCurrent: () => !gone.has(id),
      requeue: () => state.requeued.push(id),
    });
    return poll(
      { key: "key", read, wanted: branch, pick: (refs) => refs[branch] },
      stop.signal,
    ).catch(({ message }) => message);
  };
  const settled = async (...asked) => (await vi.advanceTimersByTimeAsync(300), Promise.all(asked));
  return Object.assign(state, { ask, settled, gone });
}

it("polls once in the shortest interval, and requeues only those whose ref has moved", async () => {
  const it = repository();
  const asked = Array.from({ length: 100 }, (_, id) => it.ask(id, { interval: 10 * minute }));
  await it.settled(...asked, it.ask("side", { branch: "side" }));
  it.refs.side = "b";
  await vi.advanceTimersByTimeAsync(3 * minute);
  expect([it.reads, it.requeued]).toEqual([5, ["side"]]);
  expect([await it.ask("side", { branch: "side" }), await it.ask(1), it.reads]).toEqual([
    "b",
    "a",
    5,
  ]);
});

it("answers requests with one poll that started after them", async () => {
  const it = repository();
  const first = it.ask("first");
  it.refs.main = "b";
  const requests = ["second", "third"].map((id) => it.ask(id));
  expect(await it.settled(first, ...requests)).toEqual(["a", "b", "b"]);
  expect([it.reads, it.requeued]).toEqual([2, ["first"]]);
  it.refs.main = "newer";
  expect(await it.settled(it.ask("newcomer", { namespace: "other" }))).toEqual(["newer"]);
  expect(it.tenant).toBe("other,team");
  it.refs.main = "c";
  expect(await it.settled(it.ask("first", { mark: "asked again" }))).toEqual(["c"]);
});

it("tells of a failure once, tries again early, and tells of the recovery", async () => {
  const it = repository();
  await it.settled(it.ask("shop"));
  it.isDown = true;
  await vi.advanceTimersByTimeAsync(minute + 6000);
  expect([await it.ask("shop"), it.reads, it.requeued]).toEqual(["down", 3, ["shop"]]);
  it.isDown = false;
  await vi.advanceTimersByTimeAsync(10_000);
  expect([await it.ask("shop"), it.requeued]).toEqual(["a", ["shop", "shop"]]);
});

it.each([
  ["its last follower has gone", (it) => it.gone.add("shop")],
  ["the controller stops", (it) => it.stop.abort()],
])("ends when %s", async (_, end) => {
  const it = repository();
  await it.settled(it.ask("shop"));
  end(it);
  await vi.advanceTimersByTimeAsync(10 * minute);
  expect([it.reads, vi.getTimerCount()]).toEqual([1, 0]);
});
