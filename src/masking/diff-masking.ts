// Masks the values of Secrets in the two sides of a diff.
import { isDeepStrictEqual } from "node:util";
import { parseDocuments } from "../manifests/documents.js";
import { InputBudget } from "../manifests/limits.js";
import { toYaml } from "../manifests/write.js";
import { fieldAt, withField, type FieldPath } from "../objects/field-path.js";
import { isFields, type Fields } from "../objects/kube-object.js";
import { decoded, secretVariablesOf, spellsOutSecret, textsOf } from "./embedded-secrets.js";
import { mask } from "./text-masking.js";

export type Side = "before" | "after";

/**
 * A copy with no value of a Secret, wherever the Secret is: the object itself, a field at any depth,
 * or YAML or JSON in a string. `other` is the other side of the diff. A value that differs there is
 * masked with the name of its side, so that the diff shows which keys change.
 */
export function masked<T>(value: T, other: unknown, side: Side): T {
  if (typeof value === "string") return maskedText(value, other, side) as T;
  if (Array.isArray(value)) return maskedList(value, other, side) as T;
  if (!isFields(value)) return value;

  const paths = secretPathsOf(value, other);
  const safe = paths.reduce<Fields>(
    (rest, path) =>
      withField(rest, path, maskOf(fieldAt(value, ...path), fieldAt(other, ...path), side)),
    value,
  );
  return Object.fromEntries(
    Object.entries(safe).map(([key, child]) => [key, masked(child, fieldAt(other, key), side)]),
  ) as T;
}

function maskOf(value: unknown, counterpart: unknown, side: Side): string {
  // An unset variable must not pass for a new password.
  if (value === "") return value;
  const changes = counterpart !== undefined && !isDeepStrictEqual(counterpart, value);
  return changes ? `${mask} (${side})` : mask;
}

/** The secret fields of one map. `masked` recurses into nested maps. */
function secretPathsOf(fields: Fields, other: unknown): FieldPath[] {
  const kind = typeof fields.kind === "string" ? fields.kind.toLowerCase() : "";
  if (kind === "secret") return pathsInSecret(fields, other);
  if (kind === "secretlist" && Array.isArray(fields.items)) {
    // The items of a typed list need no kind of their own.
    return fields.items.flatMap((item: unknown, index) => {
      const at = ["items", String(index)];
      if (!isFields(item) || item.kind === "Secret") return [];
      return pathsInSecret(item, fieldAt(other, ...at)).map((path) => [...at, ...path]);
    });
  }
  const variables = new Set([...secretVariablesOf(fields), ...secretVariablesOf(other)]);
  return [
    ...pathsIn(fields, ["variables"], (_, name) => variables.has(name)),
    ...pathsIn(fields, ["binaryData"], (text) => spellsOutSecret(decoded(text))),
  ];
}

const plainInSecrets = ["apiVersion", "kind", "metadata", "type", "immutable"];
const valueFields = ["data", "stringData"];

/**
 * A Secret's values, the annotations in which other tools keep copies of them, and any misspelt
 * field, which a plan shows where the server could not check it.
 */
function pathsInSecret(secret: Fields, other: unknown): FieldPath[] {
  const values = textsOf(valueFields.flatMap((key) => [secret[key], fieldAt(other, key)]))
    .flatMap((value) => [value, decoded(value)])
    .filter((value) => value.length >= 4);
  const isCopy = (text: string): boolean =>
    /"(data|stringData)"/.test(text) || values.some((value) => text.includes(value));

  const fields = Object.keys(secret).flatMap((key): FieldPath[] => {
    if (valueFields.includes(key)) {
      return isFields(secret[key]) ? pathsIn(secret, [key], () => true) : [[key]];
    }
    // A map without metadata only refers to a Secret, and its other fields are names.
    return secret.metadata && !plainInSecrets.includes(key) ? [[key]] : [];
  });
  return [...fields, ...pathsIn(secret, ["metadata", "annotations"], isCopy)];
}

function pathsIn(
  root: Fields,
  path: FieldPath,
  isSecret: (text: string, key: string) => boolean,
): FieldPath[] {
  const map = fieldAt(root, ...path);
  return Object.entries(isFields(map) ? map : {})
    .filter(([key, value]) => isSecret(typeof value === "string" ? value : "", key))
    .map(([key]) => [...path, key]);
}

/** An object is compared with the one of the same name, so that moving it changes none of its keys. */
function maskedList(items: readonly unknown[], other: unknown, side: Side): unknown[] {
  const others: unknown[] = Array.isArray(other) ? other : [];
  const byIdentity = new Map(others.map((item) => [identityOf(item), item]));
  byIdentity.delete(undefined);
  return items.map((item, index) =>
    masked(item, byIdentity.get(identityOf(item)) ?? others[index], side),
  );
}

function identityOf(item: unknown): string | undefined {
  const name = fieldAt(item, "metadata", "name");
  if (typeof name !== "string") return undefined;
  return textsOf([fieldAt(item, "kind"), fieldAt(item, "metadata", "namespace"), name]).join("/");
}

function maskedText(text: string, other: unknown, side: Side): string {
  if (!spellsOutSecret(text)) return text;
  const documents = documentsIn(text);
  if (!documents) return maskOf(text, other, side);
  const others = typeof other === "string" ? documentsIn(other) : undefined;
  // Printing the documents again drops comments, which may hold an earlier value.
  const shown = maskedList(documents, others, side).map((it) => toYaml(it as Fields));
  const onlyFormChanges = text !== other && isDeepStrictEqual(documents, others);
  return `${onlyFormChanges ? `# comments or layout (${side})\n` : ""}${shown.join("---\n")}`;
}

/** Undefined unless the text is nothing but Kubernetes objects, as only those can be masked in part. */
function documentsIn(text: string): unknown[] | undefined {
  try {
    const documents = [...parseDocuments(text, { source: "", budget: new InputBudget() })];
    const values = documents.map(({ value }) => value);
    return values.length > 0 && values.every((it) => fieldAt(it, "kind")) ? values : undefined;
  } catch {
    return undefined;
  }
}
