// Writes an OpenAPI schema as the text of a TypeScript type. It uses no global name but Partial.
import { invalidInput } from "../../objects/errors.js";
import { isFields, type Fields } from "../../objects/kube-object.js";
import { printable } from "../../objects/printable.js";
import { escaped } from "../output/line.js";

/** Where a schema stands. */
export interface Place {
  /** For errors. */
  path: string;
  /** How many objects enclose it. */
  depth: number;
  /** The type that a schema is known by, if it need not be spelt out. */
  nameOf?: (schema: Fields) => string | undefined;
}

/** Far past any real schema, and short of what overflows the compiler's stack. */
const deepestSchema = 100;

/** What the server allows in every resource, whatever its schema says of these fields. */
export const headFields: Record<string, string> = {
  apiVersion: "string",
  kind: "string",
  metadata: 'Partial<keelson.ObjectHead["metadata"]>',
};

/**
 * In a structural schema, allOf, anyOf, oneOf and not can add neither a field nor a type. They
 * only validate, and so are left to the server.
 */
export function typeText(schema: unknown, place: Place): string {
  return alternatives(schema, place).join(" | ");
}

function alternatives(schema: unknown, place: Place): string[] {
  if (!isFields(schema)) throw refusal(place, "must be a schema");
  if (place.depth > deepestSchema) {
    throw refusal(place, `is nested more than ${deepestSchema} levels deep`);
  }
  const name = place.nameOf?.(schema);
  const types = name ? [name] : (literalsOf(schema) ?? typesOf(schema, place));
  return schema.nullable === true && types[0] !== "unknown" ? [...types, "null"] : types;
}

function literalsOf(schema: Fields): string[] | undefined {
  const type = schema.type === "integer" ? "number" : schema.type;
  // No object can hold a value that is not of the schema's type.
  const values = listAt(schema, "enum").filter(
    (value) => value !== null && (!type || typeof value === type || typeof value === "bigint"),
  );
  const isLiteral = (value: unknown): boolean =>
    typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
  return values.length > 0 && values.every(isLiteral)
    ? [...new Set(values.map(quoted))]
    : undefined;
}

function typesOf(schema: Fields, place: Place): string[] {
  if (schema["x-kubernetes-int-or-string"] === true) return ["number", "string"];
  switch (schema.type ?? "") {
    case "":
      return ["unknown"];
    case "string":
      return ["string"];
    case "boolean":
      return ["boolean"];
    case "integer":
    case "number":
      return ["number"];
    case "array": {
      const items = alternatives(schema.items ?? {}, { ...place, path: `${place.path}[*]` });
      return [items.length > 1 ? `(${items.join(" | ")})[]` : `${items.join("")}[]`];
    }
    case "object":
      return [objectText(schema, place)];
    default:
      throw refusal(
        place,
        `has the type ${printable(quoted(schema.type))}; Kubernetes takes one of array, boolean, integer, number, object and string`,
      );
  }
}

/** `inherited` names the fields that the type has from elsewhere. */
export function objectText(schema: Fields, place: Place, inherited: string[] = []): string {
  const declared = schema.properties ?? {};
  if (!isFields(declared))
    throw invalidInput(`${printable(place.path)}: properties must be a map of schemas`);
  const head = schema["x-kubernetes-embedded-resource"] === true ? headFields : {};
  const properties: Fields = { ...head, ...declared };
  const required = new Set(listAt(schema, "required"));
  const inner = (name: string): Place => ({
    ...place,
    path: `${place.path}.${name}`,
    depth: place.depth + 1,
  });
  const indent = "  ".repeat(place.depth + 1);
  // Sorted, as the server returns them, so that a file and a cluster give the same text.
  const names = Object.keys(properties).sort();
  const members = names
    .filter((name) => !inherited.includes(name))
    .map((name) => {
      const property = properties[name] ?? {};
      const key = /^[A-Za-z_$][\w$]*$/.test(name) ? name : quoted(name);
      const type = Object.hasOwn(head, name) ? headFields[name] : typeText(property, inner(name));
      return `${commentOn(property, indent)}${indent}${key}${required.has(name) ? "" : "?"}: ${type};\n`;
    });
  const hasFields = names.length + inherited.length > 0;
  const others = otherFieldsOf(schema, hasFields, inner("*"));
  if (others && !hasFields && !others.includes("\n")) return `{ [key: string]: ${others} }`;
  if (others) members.push(`${indent}[key: string]: ${others};\n`);
  return `{\n${members.join("")}${indent.slice(2)}}`;
}

/** The type of the fields that a schema does not name, if there can be any. */
function otherFieldsOf(schema: Fields, hasFields: boolean, place: Place): string | undefined {
  const { additionalProperties } = schema;
  // An index signature must admit the named fields too.
  if (isFields(additionalProperties) && !hasFields) return typeText(additionalProperties, place);
  if (additionalProperties || schema["x-kubernetes-preserve-unknown-fields"] === true) {
    return "unknown";
  }
  // The type {} would admit anything.
  return hasFields ? undefined : "never";
}

/** A schema's description as a comment, which nothing in it can end or turn into a tag. */
export function commentOn(schema: unknown, indent = "", ...tags: string[]): string {
  const text = isFields(schema) && typeof schema.description === "string" ? schema.description : "";
  const lines = [...(text.trim() ? commentLines(text) : []), ...tags];
  if (lines.length <= 1) return lines.map((line) => `${indent}/** ${line} */\n`).join("");
  const body = lines.map((line) => `${indent} * ${line}`.trimEnd()).join("\n");
  return `${indent}/**\n${body}\n${indent} */\n`;
}

export function commentLines(text: string): string[] {
  // With stripInternal, the compiler drops a member whose comment holds "@internal" anywhere.
  const inert = text
    .replaceAll("*/", "*\\/")
    .replace(/(?<=^|[\s{*])@|@(?=internal|ts-|jsx)/g, "&#64;");
  return inert.trim().split(/\r?\n/).map(escaped);
}

/** A literal. Control characters and those that reorder text are written as escapes. */
export function quoted(value: unknown): string {
  return escaped(
    JSON.stringify(value, (_, it: unknown) => (typeof it === "bigint" ? Number(it) : it)),
  );
}

function refusal({ path }: Place, problem: string): Error {
  return invalidInput(`${printable(path)} ${problem}`);
}

function listAt(schema: Fields, key: string): unknown[] {
  const list = schema[key];
  return Array.isArray(list) ? list : [];
}
