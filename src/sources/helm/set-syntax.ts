// Reads the `KEY=VALUE,...` syntax of Helm's --set flags, and writes the result into values.
import { inputError, maxDepth, tooDeep } from "../../manifests/limits.js";
import { isFields, type Fields } from "../../objects/kube-object.js";

/** Both are Helm's. */
const maxIndex = 65_536;
const maxDots = 30;

/** Keys of maps, and indices of lists. */
export type ValuePath = readonly (string | number)[];

interface Assignment {
  path: ValuePath;
  /** A list, if it was written as `{a,b}`. */
  text: string | string[];
  /** The flag and its first key, for messages. What follows may be part of a password. */
  place: string;
}

const keyText = /(?:[^\\=[,.]|\\.)*/sy;
const index = /\[([-+]?\d+)\]/y;
const valueText = /(?:[^\\,]+|\\.)*/sy;
const itemText = /(?:[^\\,}]+|\\.)*/sy;

/** Where Helm would drop a part without a word, as it does an empty key, this refuses it. */
export function parseAssignments(flag: string, line: string): Assignment[] {
  const place = [flag, /^[\w./\\[\]-]{1,100}(?==)/.exec(line)?.[0]].filter(Boolean).join(" ");
  let at = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = at;
    const match = pattern.exec(line);
    at += match?.[0].length ?? 0;
    return match;
  };
  const text = (pattern: RegExp): string => take(pattern)?.[0].replace(/\\(.)/gs, "$1") ?? "";
  const skip = (character: string): boolean => line[at] === character && ++at > 0;

  function readPath(): ValuePath {
    const path: (string | number)[] = [];
    let dots = 0;
    do {
      if (dots++ > maxDots) throw inputError(place, `a key has more than ${maxDots} dots`);
      path.push(text(keyText));
      for (let match; (match = take(index));) path.push(Number(match[1]));
    } while (skip("."));
    if (!skip("=")) {
      const problem = "[]".includes(line[at] ?? "=")
        ? "expected an index such as [0]; write \\[ for a bracket within a key"
        : "expected KEY=VALUE; write \\, for a comma within a value";
      throw inputError(place, problem);
    }
    if (path.length > maxDepth) throw inputError(place, tooDeep);
    if (path.includes(""))
      throw inputError(place, "a key is empty; write \\. for a dot within one");
    if (path.some((step) => typeof step === "number" && (step < 0 || step > maxIndex))) {
      throw inputError(place, `an index must be from 0 to ${maxIndex}`);
    }
    return path;
  }

  function readValue(): Assignment["text"] {
    if (!skip("{")) return text(valueText);
    const items = [text(itemText)];
    while (skip(",")) items.push(text(itemText));
    if (skip("}")) return items;
    throw inputError(place, "a list has no closing }; write \\{ for a value that starts with {");
  }

  const assignments: Assignment[] = [];
  while (at < line.length) {
    assignments.push({ path: readPath(), text: readValue(), place });
    if (line.slice(at) === "\\") throw inputError(place, "it ends in \\; write \\\\ for one");
    skip(",");
  }
  return assignments;
}

/** What `--set` makes of a text. There are no floats, and a leading zero keeps digits a string. */
export function typedValue(text: string): unknown {
  if (/^(true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
  if (!/^(0|[1-9]\d*|[-+]\d+)$/.test(text)) return text;
  const integer = BigInt(text);
  if (BigInt.asIntN(64, integer) !== integer) return text;
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

/** A copy of `values` with the value at the path. Gaps in a list are filled with null. */
export function assign(values: Fields, { path, place }: Assignment, value: unknown): Fields {
  const refuse = (kind: string): never => {
    throw inputError(place, `it reaches into an earlier value that is not a ${kind}`);
  };
  const into = (present: unknown, depth: number): unknown => {
    const step = path[depth];
    if (step === undefined) return value;
    const isItem = typeof path[depth - 1] === "number";
    if (typeof step === "string") {
      const map = isFields(present)
        ? present
        : present === undefined || isItem
          ? {}
          : refuse("map");
      return { ...map, [step]: into(Object.hasOwn(map, step) ? map[step] : undefined, depth + 1) };
    }
    const isNew = present === undefined || (isItem && present === null);
    const list: unknown[] = Array.isArray(present) ? present : isNew ? [] : refuse("list");
    return Array.from({ length: Math.max(list.length, step + 1) }, (_, at) =>
      at === step ? into(list[at], depth + 1) : (list[at] ?? null),
    );
  };
  return into(values, 0) as Fields;
}
