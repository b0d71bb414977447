// Describes the fields of an object, from its JSON Schema.
import { code, prose, table } from "./markdown.js";

/** `closed` are the paths whose own fields another table describes. */
export function fieldsText(schema, closed = []) {
  return table(["Field", "Type", "Default", "Meaning"], rowsOf(schema, "", closed));
}

function rowsOf({ properties = {}, required = [] }, prefix, closed) {
  return Object.entries(properties).flatMap(([name, field]) => {
    const path = `${prefix}${name}`;
    const initial = defaultOf(field) ?? (required.includes(name) ? "required" : "");
    const row = (more = "") => [
      code(path),
      typeOf(field),
      initial,
      prose(field.description) + more,
    ];
    if (closed.includes(path) || field.description?.startsWith("Opaque")) return [row()];
    const inner = field.items ?? field;
    const children = Object.entries(inner.properties ?? {});
    if (children.length > 0 && children.every(([, it]) => !it.description && !it.items))
      return [row(` Fields: ${children.map(([child]) => code(child)).join(", ")}.`)];
    return [row(), ...rowsOf(inner, field.items ? `${path}[].` : `${path}.`, closed)];
  });
}

function defaultOf({ default: value, properties }) {
  if (value === undefined) return undefined;
  // The rows of its fields have their defaults.
  if (properties) return "";
  return code(Array.isArray(value) ? `[${value.join(", ")}]` : value);
}

function typeOf(field) {
  if (field.enum) return field.enum.map(code).join(", ");
  if (field["x-kubernetes-int-or-string"]) return "integer or string";
  if (field.anyOf) return [...new Set(field.anyOf.map(typeOf))].join(" or ");
  if (field.type === "array") return field.items.enum ? `list of ${typeOf(field.items)}` : "list";
  if (field.format === "date-time") return "time";
  return [field.type].flat().join(" or ");
}
