// Finds the secret values in an object: Secrets nested in it, and the variables that fill them.
import { fieldAt, leavesOf } from "../objects/field-path.js";
import { tryParseJson } from "../objects/json.js";
import { isFields, type Fields } from "../objects/kube-object.js";
import { secretValuePaths } from "../objects/secret-values.js";

// Loose enough for YAML, JSON, either of them within a quoted string, and Go's way to print a map.
const secretKind = /kind[\\"']*\s*:\s*[\\"']*Secret(?:List)?\b/;
const valuesField = /data[\\"']*\s*:/i;

/** Whether text may spell out a Secret with its values, as a key of a ConfigMap source can. */
export function spellsOutSecret(text: string): boolean {
  return secretKind.test(text) && valuesField.test(text);
}

/** The names of the `variables` of a Manifest's spec, or a Fleet's template, that fill a Secret in it. */
export function secretVariablesOf(spec: unknown): string[] {
  if (!isFields(fieldAt(spec, "variables"))) return [];
  return secretTextsOf(spec).flatMap((text) => {
    const forms = `${text}\n${decoded(text)}`;
    return [...forms.matchAll(/\$\{keelson\.([^{}]*)\}/g)].map(([, name = ""]) =>
      name.replace(/:(int|bool|json)$/, ""),
    );
  });
}

export function secretsIn(object: unknown): string[] {
  const variables = mapsIn(object).flatMap((spec) =>
    secretVariablesOf(spec).map((name) => fieldAt(spec, "variables", name)),
  );
  const texts = textsOf(variables);
  return [...secretTextsOf(object), ...texts, ...texts.flatMap(textsInJson)];
}

/** The strings and numbers that `${keelson.NAME:json}` would take out of this text. */
export function textsInJson(text: string): string[] {
  const texts: string[] = [];
  const queue = /^\s*["[{]/.test(text) ? [tryParseJson(text)] : [];
  // Without recursion, since nothing has bounded the depth yet.
  for (const value of queue) {
    if (typeof value !== "object") texts.push(...textsOf(value));
    else for (const child of Object.values(value ?? {})) queue.push(child);
  }
  return texts;
}

/** Every string, and every number as text, in a tree. */
export function textsOf(value: unknown): string[] {
  return leavesOf(value)
    .filter((leaf) => ["string", "number", "bigint"].includes(typeof leaf))
    .map(String);
}

export function decoded(base64: string): string {
  return Buffer.from(base64, "base64").toString();
}

function secretTextsOf(object: unknown): string[] {
  const values = secretValuePaths(object).map((path) => fieldAt(object, ...path));
  return [...textsOf(values), ...textsOf(object).filter(spellsOutSecret)];
}

function mapsIn(value: unknown): Fields[] {
  if (typeof value !== "object" || value === null) return [];
  const below = Object.values(value).flatMap(mapsIn);
  return isFields(value) ? [value, ...below] : below;
}
