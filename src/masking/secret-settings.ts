// Tells which settings are secret, among a chart's values or in a text: by their keys, or by the
// Secrets that hold them.
import { fieldAt, leafEntriesOf, type FieldPath } from "../objects/field-path.js";
import { isFields, type KubeObject } from "../objects/kube-object.js";
import { decoded, secretsIn, textsOf } from "./embedded-secrets.js";
import { urlPassword } from "./log-masking.js";
import { isPartOf, shortestDistinct } from "./text-masking.js";

const secretKey = /pass|secret|token|key|credential|auth/i;
/** Such a key holds the name of a Secret, of one of its keys, or of a label. */
const referenceKey =
  /^existing.*(secret|claim|configmap)|(names?|namespace|ref|pullsecrets?|(topology|user|username|password)[-_]?key)$/i;
/** Below these, so does a plain `key`. */
const referringField = /^(tolerations|matchExpressions|matchFields)$|KeyRef$/;
const setting = /(?<![\w.-])([\w.-]+)["']?[ \t]*[=:][ \t]*["']?([^\s"',;&]+)/g;
const noSecrets = ["", "true", "false"];

/**
 * Whether the value at `path` says that it is secret. That is all there is to go by for a password
 * that is in no Secret yet, or that a template hashes or escapes on its way into one.
 */
export function isSecretSetting(values: unknown, path: FieldPath): boolean {
  const text = String(fieldAt(values, ...path));
  if (noSecrets.includes(text)) return false;
  if (path.at(-1) === "key" && path.some((it) => referringField.test(it))) return false;
  return keysOf(values, path).some(isSecretKey) || secretPartsOf(text).length > 0;
}

/** The secret settings among a chart's values, or among those below `root`. */
export function secretSettingsIn(values: unknown, root: FieldPath = []): string[] {
  return leafEntriesOf(fieldAt(values, ...root), root).flatMap(([path, leaf]) =>
    isSecretSetting(values, path) ? textsOf(leaf) : [],
  );
}

/** Those of a chart's secret settings that are long enough to be searched for in a text. */
export function secretsAmong(values: unknown): string[] {
  return secretSettingsIn(values).filter((it) => it.length >= shortestDistinct);
}

/** The passwords of a text's URLs, and what follows a secret key in it, as in `--token=x`. */
export function secretPartsOf(text: string): string[] {
  return [
    ...[...text.matchAll(urlPassword)].map(([, , password = ""]) => password),
    ...[...text.matchAll(setting)].flatMap(([, key = "", value = ""]) =>
      isSecretKey(key) && !noSecrets.includes(value) && !/^\d{1,5}(\/|$)/.test(value) ? value : [],
    ),
  ];
}

function isSecretKey(key: string): boolean {
  return secretKey.test(key) && !referenceKey.test(key);
}

/** A list's item goes by the list's key or the flag before it, and a `value` by the `name` beside it. */
function keysOf(values: unknown, path: FieldPath): string[] {
  const [above, key] = [path.slice(0, -1), path.at(-1)];
  if (key === undefined) return [];
  const parent = fieldAt(values, ...above);
  if (isFields(parent) && key !== "value") return [key];
  const label = fieldAt(parent, isFields(parent) ? "name" : String(Number(key) - 1));
  const isLabel = typeof label === "string" && (isFields(parent) || /^-[\w-]+$/.test(label));
  return [...(isLabel ? [label] : []), ...keysOf(values, above)];
}

/** Makes a test of whether one of a chart's values went into a Secret, or holds what a Secret does. */
export function secretTestFor(
  objects: readonly KubeObject[],
  sensitive: readonly string[] = [],
): (value: string) => boolean {
  const texts = [...secretsIn(objects).flatMap((it) => [it, decoded(it)]), ...sensitive];
  return (value) =>
    !noSecrets.includes(value) &&
    texts.some((text) => isPartOf(value, text) || isPartOf(text, value));
}
