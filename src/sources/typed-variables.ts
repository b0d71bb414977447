// Reads a variable's text as the type in `${keelson.NAME:TYPE}`. No problem quotes the text.
import { tryParseJson } from "../objects/json.js";

type Typed = { value: unknown } | { problem: string };

/** What a JSON value may still take up. */
interface Room {
  levels: number;
  budget: { values: number };
}

const readers = new Map<string, (text: string, room: Room) => Typed>([
  ["int", readInteger],
  ["bool", readBoolean],
  ["json", readJson],
]);

export function readTyped(text: string, type: string, room: Room): Typed {
  const unknown = { problem: "is given an unknown type; write :int, :bool or :json" };
  return readers.get(type)?.(text, room) ?? unknown;
}

/** A leading zero is refused, since YAML would read it as octal. */
function readInteger(text: string): Typed {
  const value = /^(0|-?[1-9]\d{0,18})$/.test(text) ? BigInt(text) : undefined;
  if (value === undefined || BigInt.asIntN(64, value) !== value) {
    return { problem: "is not a 64-bit integer; write only digits, with no leading zero" };
  }
  return { value: Number.isSafeInteger(Number(value)) ? Number(value) : value };
}

function readBoolean(text: string): Typed {
  if (text === "true" || text === "false") return { value: text === "true" };
  return { problem: "is not a boolean; write true or false" };
}

function readJson(text: string, { levels, budget }: Room): Typed {
  const value = tryParseJson(text);
  if (value === undefined) return { problem: "is not JSON; put keys and strings in double quotes" };
  // Level by level, since the value may be nested too deep for the stack.
  for (let level = [value] as unknown[], depth = 0; level.length > 0; depth++) {
    if (depth > levels) return { problem: "is nested too deep for this place" };
    if ((budget.values -= level.length) < 0) {
      return { problem: "adds more values than the limit on the input allows" };
    }
    if (level.some((it) => it === Infinity || it === -Infinity)) {
      return { problem: "holds a number that is too large; quote it" };
    }
    level = level.flatMap((it): unknown[] =>
      typeof it === "object" ? Object.values(it ?? {}) : [],
    );
  }
  return { value };
}
