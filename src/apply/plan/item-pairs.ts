// Finds which item of a list became which, so that one inserted item is one change.
import { diffArrays } from "diff/lib/diff/array.js";
import { groupBy } from "../../objects/grouping.js";
import { stringifyJson } from "../../objects/json.js";
import { isFields } from "../../objects/kube-object.js";
import { keyedItems } from "../../objects/list-keys.js";

interface ItemPairs {
  /** The new index of each item that stays, by its old index. */
  pairs: Map<number, number>;
  /** Whether those items change their order. */
  isReordered: boolean;
}

/** The indexes of the items that differ between two runs of equal ones. */
interface Gap {
  old: number[];
  next: number[];
}

/** The search is quadratic in the edits. Beyond this, items are paired without regard to runs. */
const mostEdits = 1000;

/** Pairs equal items, then those with one key, then keyless ones that take each other's place. */
export function pairItems(before: readonly unknown[], after: readonly unknown[]): ItemPairs {
  const [oldTexts, nextTexts] = [before.map(textOf), after.map(textOf)];
  const [oldKeys, nextKeys] = [before.map(keyOf), after.map(keyOf)];
  const { pairs, gaps } = equalRuns(oldTexts, nextTexts);
  const taken = new Set(pairs.values());
  type Name = (index: number) => string | undefined;
  const pairBy = ({ old, next }: Gap, oldName: Name, nextName: Name): void => {
    const free = groupBy(next.filter((at) => !taken.has(at)).reverse(), nextName);
    free.delete(undefined);
    for (const from of old) {
      const to = pairs.has(from) ? undefined : free.get(oldName(from))?.pop();
      if (to === undefined) continue;
      pairs.set(from, to);
      taken.add(to);
    }
  };
  const among = (names: (string | undefined)[]): Name => names.at.bind(names);
  const all = { old: [...before.keys()], next: [...after.keys()] };
  pairBy(all, among(oldTexts), among(nextTexts));
  pairBy(all, among(oldKeys), among(nextKeys));
  const order = all.old.flatMap((from) => pairs.get(from) ?? []);
  const [oldKinds, nextKinds] = [before.map(keylessKindOf), after.map(keylessKindOf)];
  for (const gap of gaps) pairBy(gap, among(oldKinds), among(nextKinds));
  return { pairs, isReordered: order.some((to, at) => to < (order[at - 1] ?? 0)) };
}

function equalRuns(old: string[], next: string[]): { pairs: Map<number, number>; gaps: Gap[] } {
  const pairs = new Map<number, number>();
  const runs = diffArrays(old, next, { maxEditLength: mostEdits });
  if (!runs) return { pairs, gaps: [{ old: [...old.keys()], next: [...next.keys()] }] };
  let gap: Gap = { old: [], next: [] };
  const gaps = [gap];
  let [from, to] = [0, 0];
  for (const { added, removed, count } of runs) {
    if (!added && !removed) gaps.push((gap = { old: [], next: [] }));
    for (let left = count; left > 0; left--) {
      if (added) gap.next.push(to++);
      else if (removed) gap.old.push(from++);
      else pairs.set(from++, to++);
    }
  }
  return { pairs, gaps };
}

/** Equal for equal values, whatever the order of their keys. */
function textOf(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(textOf).join()}]`;
  if (!isFields(value)) return stringifyJson(value ?? null);
  const fields = Object.entries(value).map(([key, it]) => `${JSON.stringify(key)}:${textOf(it)}`);
  return `{${fields.sort().join()}}`;
}

/** The key of an argument such as `--level=info` is its flag. */
export function keyOf(item: unknown): string | undefined {
  if (typeof item === "string") return /^[^=]+=/.exec(item)?.[0];
  const selector = keyedItems([item])[0]?.[0];
  return selector === "[0]" ? undefined : selector;
}

function keylessKindOf(item: unknown): string | undefined {
  if (!isFields(item)) return "value";
  return keyOf(item) === undefined ? "map" : undefined;
}
