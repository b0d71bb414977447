// Limits how much of a set one prune may delete, to catch a wrong input.
import type { Problem } from "../../objects/advice.js";
import { invalidInput } from "../../objects/errors.js";
import { groupBy } from "../../objects/grouping.js";
import type { ObjectRef } from "../../objects/identity.js";
import { isNamespace } from "../../objects/kinds.js";
import { count, listOf } from "../../objects/phrases.js";
import type { MemberStep } from "../inventory/inventory.js";

/** A limit on deletions: a number of objects, or a share of the set. */
export type MaxDeletes = number | `${number}%`;

type Deletion = Pick<MemberStep, "item" | "cascade">;

export const leastDefaultLimit = 3;

export function deletionLimit(maxDeletes: MaxDeletes | undefined, size: number): number {
  if (maxDeletes === undefined) return Math.max(leastDefaultLimit, Math.floor(size / 2));
  const [, amount, percent] = /^(\d+)(%?)$/.exec(String(maxDeletes)) ?? [];
  if (amount === undefined) {
    const message = "maxDeletes must be a whole number, or a percentage such as 50%";
    throw invalidInput(message);
  }
  return percent ? Math.floor((size * Number(amount)) / 100) : Number(amount);
}

/**
 * The default limit also compares each deletion with the set's size when that member left, so that
 * members added under `--no-prune` do not make the old ones look few.
 */
export function exceedsLimit(
  deletions: readonly Deletion[],
  size: number,
  maxDeletes: MaxDeletes | undefined,
): boolean {
  const exceeds = (some: readonly Deletion[], of: number): boolean =>
    some.length + cascadeSize(some) > deletionLimit(maxDeletes, of + cascadeSize(some));
  if (maxDeletes !== undefined) return exceeds(deletions, size);

  const counted = deletions.filter(({ item }) => !item.left?.allowed);
  const isUnknown = ({ cascade }: Deletion): boolean => !!cascade && cascade.count === undefined;
  return (
    counted.some((it) => it.item.left?.all || isUnknown(it)) ||
    exceeds(counted, size) ||
    [...groupBy(counted, ({ item }) => item.left?.of ?? size)].some(([of, some]) =>
      exceeds(some, of),
    )
  );
}

/** The message names the namespaces, which show a wrong overlay best. */
export function refusalOfMassDeletion(
  deletions: readonly Deletion[],
  size: number,
  input: readonly ObjectRef[],
  maxDeletes: MaxDeletes | undefined,
): Problem {
  const along = cascadeSize(deletions);
  const total = deletions.length + along;
  const [from, to] = [namespacesOf(deletions.map(({ item }) => item.ref)), namespacesOf(input)];
  const owner = deletions.find(({ cascade }) => cascade)?.item.ref;
  const facts = [
    `this would delete ${total} of the set's ${count(size + along, "object")}`,
    from && `in ${from}`,
    owner &&
      `counting ${along || "all"} that ${owner.kind} resources such as ${owner.name} take along`,
    from && to && from !== to && `while the input is for ${to}`,
    maxDeletes !== undefined && `over the limit of ${deletionLimit(maxDeletes, size + along)}`,
  ];
  return {
    reason: "Refused",
    message: `${facts.filter(Boolean).join(", ")}. Is it the wrong input, only a part of it, or the wrong set name? Nothing was changed`,
    advice: { option: "maxDeletes", value: total, condition: "if the deletions are meant" },
  };
}

function cascadeSize(deletions: readonly Deletion[]): number {
  return deletions.reduce((sum, { cascade }) => sum + (cascade?.count ?? 0), 0);
}

function namespacesOf(refs: readonly ObjectRef[]): string {
  const all = refs.flatMap((ref) => (isNamespace(ref) ? ref.name : (ref.namespace ?? [])));
  const names = [...new Set(all)].sort();
  if (names.length === 0) return "";
  return `the namespace${names.length > 1 ? "s" : ""} ${listOf(names, 5)}`;
}
