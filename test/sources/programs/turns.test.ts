import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Turns } from "../../../src/sources/programs/turns.js";

/** Work is named by its tenant's letter and a number. A name without a letter has no tenant. */
function queue(places: number) {
  const turns = new Turns(places);
  const started: string[] = [];
  const ends = new Map<string, () => void>();
  return {
    add: (name: string, signal = new AbortController().signal) =>
      turns.take(/[a-z]/.exec(name)?.[0], signal, () => {
        started.push(name);
        return new Promise<void>((resolve) => ends.set(name, resolve));
      }),
    /** Ends some work, and tells what has started since the last call. */
    async after(name = "") {
      ends.get(name)?.();
      await setImmediate();
      return started.splice(0);
    },
  };
}

test("a tenant leaves a place free, and goes behind those who have waited", async () => {
  const { add, after } = queue(2);
  for (const name of ["a1", "a2", "a3"]) void add(name);
  expect(await after()).toEqual(["a1"]);
  for (const name of ["b1", "b2", "c1"]) void add(name);
  expect(await after()).toEqual(["b1"]);
  expect(await after("a1")).toEqual(["c1"]);
  expect(await after("b1")).toEqual(["a2"]);
  expect(await after("c1")).toEqual(["b2"]);
});

test("work without a tenant takes every place, but no more", async () => {
  const { add, after } = queue(2);
  for (const name of ["1", "2", "3"]) void add(name);
  expect(await after()).toEqual(["1", "2"]);
  expect(await after("2")).toEqual(["3"]);
});

test("work that is cancelled while it waits never starts, and takes no place", async () => {
  const { add, after } = queue(1);
  const cancel = new AbortController();
  void add("a1");
  const cancelled = add("b1", cancel.signal);
  void add("b2");
  cancel.abort();
  await expect(cancelled).rejects.toMatchObject({ code: "Aborted" });
  expect(await after()).toEqual(["a1"]);
  expect(await after("a1")).toEqual(["b2"]);
});

test("only a few of a tenant's own wait behind its slow turn", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const { add, after } = queue(2);
  const refused: string[] = [];
  const wait = (name: string) =>
    void add(name).catch(({ retryable }) => refused.push(`${name} ${retryable}`));
  for (let index = 0; index < 10; index++) wait(`a${index}`);
  expect([await after(), refused]).toEqual([["a0"], []]);
  vi.advanceTimersByTime(5000);
  expect([await after(), refused]).toEqual([[], ["a9 true"]]);
  for (const name of ["a10", "b1"]) wait(name);
  expect([await after(), refused]).toEqual([["b1"], ["a9 true", "a10 true"]]);
});
