// Works on sets side by side, each as soon as those that it waits for have succeeded.
import type { SetRef } from "../project-set.js";
import type { ProjectSetResult } from "../results.js";
import { resultOf } from "./set-results.js";

/** The sets that `set` depends on, directly or not, among `sets`. */
export function dependenciesOf<T extends SetRef>(set: SetRef, sets: readonly T[]): T[] {
  const names = new Set(set.dependsOn);
  for (const name of names)
    for (const it of sets.find((it) => it.name === name)?.dependsOn ?? []) names.add(it);
  return sets.filter((it) => it !== set && names.has(it.name));
}

/** The reverse. Records of different times may form a cycle, which is then ignored. */
export function dependentsOf<T extends SetRef>(set: T, sets: readonly T[]): T[] {
  const own = dependenciesOf(set, sets);
  return sets.filter((it) => !own.includes(it) && it.dependsOn.includes(set.name) && it !== set);
}

/** A failure holds back only what waits for that set. `work` returns its failure, and does not throw. */
export function inOrder<T extends SetRef, Entry>(
  sets: readonly T[],
  waitsFor: (set: T, sets: readonly T[]) => T[],
  work: (set: T) => Promise<ProjectSetResult<Entry>>,
): Promise<ProjectSetResult<Entry>[]> {
  const started = new Map<T, Promise<ProjectSetResult<Entry>>>();
  const begin = async (set: T): Promise<ProjectSetResult<Entry>> => {
    const before = await Promise.all(waitsFor(set, sets).map(start));
    const cause =
      before.find(({ error }) => error) ?? before.find((it) => it.state === "notReached");
    if (!cause) return work(set);
    return resultOf(set, { state: "notReached", message: `it waits for the set ${cause.set}` });
  };
  const start = (set: T): Promise<ProjectSetResult<Entry>> => {
    const result = started.get(set) ?? begin(set);
    started.set(set, result);
    return result;
  };
  return Promise.all(sets.map(start));
}
