// Refuses unquoted values that YAML would silently drop as a tag, an anchor or a comment.
import { KeelsonError } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import { isFields } from "../objects/kube-object.js";
import { secretValuePaths } from "../objects/secret-values.js";
import { countLines, type Chunk } from "./chunk.js";

const problems = {
  tag: "invalid YAML: an unknown tag; quote a value that starts with !",
  anchor: "an anchor is never used; quote a value that starts with &",
  comment:
    'a comment stands where the value should; quote a value that starts with #, or write "" for none',
};

export class LostValueError extends KeelsonError {
  constructor(place: string, takenFor: keyof typeof problems) {
    super("InvalidInput", `${place}: ${problems[takenFor]}`);
  }
}

/** After a key: a comment with no space after its `#`, or an anchor before unquoted text. */
const suspect = /: +(?:#+[^\s#]|&(\S+) +[^\s"'|>#])/g;
const lastKey = /([\w.-]+)["']? *$/;

/**
 * YAML reads `password: #abc` as no value, and `password: &abc def` as `def`. In a Secret or
 * ConfigMap that is far likelier a value that lacks its quotes.
 */
export function refuseLostValues(values: unknown[], { text, line }: Chunk, source: string): void {
  if (!text.includes("#") && !text.includes("&")) return;
  let suspects: { blank: Set<unknown>; secret: Set<unknown> } | undefined;
  let aliases: Set<string> | undefined;
  for (const { 1: anchor, index } of text.matchAll(suspect)) {
    const { blank, secret } = (suspects ??= keysIn(values));
    const [, key] = lastKey.exec(text.slice(Math.max(0, index - 256), index)) ?? [];
    const isLost =
      anchor === undefined
        ? blank.has(key)
        : secret.has(key) && !(aliases ??= aliasesIn(text)).has(anchor);
    if (!isLost) continue;
    const place = `${source}:${line + countLines(text, 0, index)}`;
    throw new LostValueError(place, anchor === undefined ? "comment" : "anchor");
  }
}

/** The name of every alias, and of whatever else looks like one. */
export function aliasesIn(text: string): Set<string> {
  return new Set(text.match(/(?<=\*)[^\s,[\]{}]+/g));
}

/** The keys of Secrets, and those keys of Secrets and ConfigMaps that have no value. */
function keysIn(values: unknown[]): { blank: Set<unknown>; secret: Set<unknown> } {
  const secret = secretValuePaths(values);
  const blank = secret.filter((path) => fieldAt(values, ...path) === undefined);
  const blankInConfigMaps = values
    .flatMap((value) => [value, fieldAt(value, "items")].flat())
    .map((value) => fieldAt(value, "kind") === "ConfigMap" && fieldAt(value, "data"))
    .filter(isFields)
    .flatMap((data) => Object.keys(data).filter((key) => data[key] === null));
  return {
    blank: new Set([...blank.map((path) => path.at(-1)), ...blankInConfigMaps]),
    secret: new Set(secret.map((path) => path.at(-1))),
  };
}
