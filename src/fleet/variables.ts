import { KeelsonError } from "../objects/errors.js";
import { pointerOf } from "../objects/field-path.js";
import { groupOf, refOf, subjectOf } from "../objects/identity.js";
import { stringifyJson } from "../objects/json.js";
import { isFields, type Fields, type KubeObject } from "../objects/kube-object.js";
import { originOf, setOrigin } from "../objects/origin.js";

/** The text for each variable's name. */
export type Variables = Readonly<Record<string, string>>;

const placeholder = /(\$?)\$\{keelson\.([^{}]*)\}/g;

/** The most text that variables may put into one set, so that a small source stays small. */
const mostInserted = 64 * 2 ** 20;

/**
 * Replaces `${keelson.NAME}` in the keys and strings of objects; `$${keelson.NAME}` stands for
 * that text itself. A value stays text and is not searched again, so it can change nothing but its
 * own string. Base64, as in a Secret's `data`, is not decoded: variables belong in `stringData`.
 *
 * What holds no variable is shared with the input, and each object keeps its origin. With `secret`,
 * the objects came out of a Secret.
 */
export function substitute(
  objects: readonly KubeObject[],
  values: Variables,
  { secret = false } = {},
): KubeObject[] {
  let inserted = 0;
  return objects.map((object) => {
    const filled = mapStrings(
      object,
      [],
      (text, path) => {
        if (!text.includes("${keelson.")) return text;
        return text.replace(placeholder, (whole, escape: string, name: string) => {
          if (escape) return whole.slice(1);
          const value = Object.hasOwn(values, name) ? values[name] : undefined;
          if (value === undefined)
            throw refusal(
              object,
              path,
              undefinedName(name, values, secret || object.kind === "Secret"),
            );
          inserted += value.length;
          if (inserted > mostInserted) {
            throw refusal(object, path, "variables add more than the limit of 64 MiB of text");
          }
          return value;
        });
      },
      (path) => refusal(object, path, "two keys are the same once variables are filled in"),
    ) as KubeObject;
    if (filled !== object) setOrigin(filled, originOf(object));
    return filled;
  });
}

/** Whether an object names a variable, other than a Manifest or Fleet, which fills in its own. */
export function awaitsVariables(object: KubeObject): boolean {
  return (
    groupOf(object.apiVersion) !== "keelson.dev" && stringifyJson(object).includes("${keelson.")
  );
}

function mapStrings(
  value: unknown,
  path: string[],
  map: (text: string, path: string[]) => string,
  collision: (path: string[]) => KeelsonError,
): unknown {
  if (typeof value === "string") return map(value, path);
  if (!isFields(value) && !Array.isArray(value)) return value;
  let changed = false;
  const entries = Object.entries(value as Fields).map(([key, child]) => {
    path.push(key);
    const entry = [map(key, path), mapStrings(child, path, map, collision)] as const;
    path.pop();
    changed ||= entry[0] !== key || !Object.is(entry[1], child);
    return entry;
  });
  if (!changed) return value;
  if (Array.isArray(value)) return entries.map(([, item]) => item);
  const fields = Object.fromEntries(entries);
  if (Object.keys(fields).length < entries.length) throw collision(path);
  return fields;
}

function undefinedName(name: string, values: Variables, secret: boolean): string {
  // In a Secret, what looks like a name is part of a value.
  const what = secret ? "a variable" : `\${keelson.${name.slice(0, 100)}}`;
  const defined = Object.keys(values).sort().slice(0, 20).join(", ") || "none";
  return `${what} is not defined (defined: ${defined}); define it, or write $\${ to keep the text`;
}

function refusal(object: KubeObject, path: string[], why: string): KeelsonError {
  const ref = refOf(object);
  const place = [originOf(object), subjectOf(ref), pointerOf(path)].filter(Boolean).join(": ");
  return new KeelsonError("InvalidInput", `${place}: ${why}`, { object: ref });
}
