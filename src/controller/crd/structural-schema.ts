// Converts a zod schema to the structural schema of a CRD. What a CRD cannot say is refused, since
// nothing but the server checks a resource before a controller reads it.
import { isDeepStrictEqual } from "node:util";
import { invalidInput } from "../../objects/errors.js";
import { isFields, type Fields } from "../../objects/kube-object.js";
import { defined } from "../../objects/merge-patch.js";
import { escapedForRegExp } from "../../objects/regexp.js";
import {
  allowOnly,
  checkedRe2,
  listConstraints,
  numberSchema,
  re2Of,
  textConstraints,
} from "./constraints.js";
import { checksOf, Inexpressible, isZodNode, useCel, type ZodNode } from "./zod-node.js";

/** Converts a part of the schema at hand. `step` extends the field's path. */
type Convert = (node: ZodNode, step?: string) => Fields;

const deepest = 200;
const mostNodes = 100_000;

const validations = "x-kubernetes-validations";
const intOrString = "x-kubernetes-int-or-string";
const preserveUnknown = "x-kubernetes-preserve-unknown-fields";

/** What `.meta()` may say. The server refuses or drops any other keyword. */
const keywords = [
  ...["description", "title", "example", "externalDocs", "format", "pattern"],
  ...["minimum", "maximum", "minProperties", "maxProperties"],
  ...[validations, intOrString, preserveUnknown, "x-kubernetes-embedded-resource"],
  ...["x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type"],
];

const noTransform = "the server cannot transform a value; do so where you read it";

/** What to do in place of a type that has no equal. */
const advice: Record<string, string> = {
  date: "JSON has no dates; use z.iso.datetime()",
  bigint: "use z.int(), or text, in place of a bigint",
  tuple: "the items of a list have one schema; use z.array() or z.object()",
  intersection: "a CRD has no intersections; use .extend()",
  map: "JSON has no Map; use z.record()",
  set: 'JSON has no Set; use z.array().meta({ "x-kubernetes-list-type": "set" })',
  catch: "the server cannot replace an invalid value; use .default()",
  custom: `the server cannot run a refinement; ${useCel}`,
  pipe: noTransform,
  transform: noTransform,
};

/** `kind` starts the path of the field that an error names. */
export function structuralSchemaOf(root: unknown, kind: string): Fields {
  let nodes = 0;
  const visit = (node: unknown, path: string, above: ZodNode[]): Fields => {
    try {
      if (!isZodNode(node)) throw new Inexpressible('it must be a schema of "zod", version 4');
      if (above.includes(node)) {
        throw new Inexpressible("a CRD cannot be recursive; end it with z.unknown()");
      }
      if (above.length === deepest || ++nodes > mostNodes) {
        throw new Inexpressible(`it is past the limit of ${deepest} levels or ${mostNodes} parts`);
      }
      return convertNode(node, (part, step = "") => visit(part, path + step, [...above, node]));
    } catch (error) {
      if (!(error instanceof Inexpressible)) throw error;
      throw invalidInput(`${path} cannot be in a CRD: ${error.message}`);
    }
  };
  return visit(root, kind, []);
}

function convertNode(node: ZodNode, convert: Convert): Fields {
  const { def } = node._zod;
  if (def.coerce) throw new Inexpressible(noTransform);
  const meta = metaOf(node);
  if (!def.innerType && def.type !== "lazy") {
    const isOpen = def.type === "object" && takesAnything(def.catchall);
    return defined({
      ...typeOf(node, convert),
      ...meta,
      ...(isOpen && { [preserveUnknown]: true }),
    });
  }
  allowOnly(checksOf(node));
  const inner = convert(def.type === "lazy" ? def.getter() : def.innerType);
  const outer = { ...wrapperOf(node, inner), ...meta };
  return defined({ ...outer, ...inner, ...outer, [validations]: rulesOf([inner, outer]) });
}

function wrapperOf({ _zod: { def } }: ZodNode, inner: Fields): Fields {
  switch (def.type) {
    case "optional":
    case "nonoptional":
    case "readonly":
    case "lazy":
      return {};
    case "nullable":
      return nullable(inner);
    case "default":
    case "prefault":
      return { default: checkedDefault(def.innerType, def.defaultValue, def.defaultValue) };
    default:
      throw noEqual(def.type);
  }
}

function typeOf(node: ZodNode, convert: Convert): Fields {
  const { def, values, pattern } = node._zod;
  const checks = checksOf(node);
  if (def.type === "string") return { type: "string", ...textConstraints(checks) };
  if (def.type === "number") return numberSchema(checks);
  if (def.type === "array") {
    return { ...listConstraints(checks), type: "array", items: convert(def.element, "[]") };
  }
  allowOnly(checks);
  switch (def.type) {
    case "boolean":
      return { type: "boolean" };
    case "enum":
    case "literal":
      // Older versions of zod clear the values of the keys of a partial record.
      return enumOf([...(values ?? Object.values(def.entries ?? {}))]);
    case "template_literal":
      return { type: "string", pattern: pattern && re2Of(pattern) };
    case "any":
    case "unknown":
      return { [preserveUnknown]: true, nullable: true };
    case "object":
      return objectOf(node, convert);
    case "record":
      return recordOf(node, convert);
    case "union":
      return unionOf(def.options, convert);
    default:
      throw noEqual(def.type);
  }
}

function objectOf({ _zod: { def } }: ZodNode, convert: Convert): Fields {
  const { catchall } = def;
  const fields = Object.entries(def.shape);
  // The server never stores an unknown field, so a strict object needs nothing more.
  if (!catchall || takesAnything(catchall) || catchall._zod.def.type === "never") {
    return withFields(fields, convert);
  }
  if (fields.length === 0) return { type: "object", additionalProperties: convert(catchall, ".*") };
  throw new Inexpressible(
    "an object has either named fields or any keys; use z.record() for those",
  );
}

function recordOf({ _zod: { def } }: ZodNode, convert: Convert): Fields {
  const keys = convert(def.keyType);
  if (keys.type === "string" && Array.isArray(keys.enum) && def.mode !== "loose") {
    const fields = keys.enum.map((key): [string, ZodNode] => [String(key), def.valueType]);
    const isPartial = def.partial || !def.keyType._zod.values;
    return { ...withFields(fields, convert), ...(isPartial && { required: undefined }) };
  }
  if (!isDeepStrictEqual(defined({ ...keys, description: undefined }), { type: "string" })) {
    throw new Inexpressible(
      `the keys of a record are z.string() or z.enum(); to check them, ${useCel}`,
    );
  }
  return { type: "object", additionalProperties: convert(def.valueType, ".*") };
}

function withFields(fields: [string, ZodNode][], convert: Convert): Fields {
  const properties = Object.fromEntries(fields.map(([key, it]) => [key, convert(it, `.${key}`)]));
  const required = fields.filter(([, it]) => !it._zod.optin).map(([key]) => key);
  return { type: "object", properties, required: required.length > 0 ? required : undefined };
}

/** A field has one type, except that it may be null, or an integer or text. */
function unionOf(options: ZodNode[], convert: Convert): Fields {
  const isNull = (it: ZodNode): boolean => isZodNode(it) && it._zod.def.type === "null";
  const parts = options.filter((it) => !isNull(it)).map((it) => convert(it));
  const merged = parts.length === 1 ? parts[0] : (joinedEnums(parts) ?? joinedIntOrString(parts));
  if (!merged) {
    throw new Inexpressible(
      `a union must be of literals, or of z.int() and text; for a choice of objects, make one with optional fields and ${useCel}`,
    );
  }
  const mayBeNull = options.some(isNull) || parts.some((it) => it.nullable);
  return { ...merged, ...(mayBeNull && nullable(merged)) };
}

function joinedEnums(parts: Fields[]): Fields | undefined {
  const isBare = (it: Fields): boolean => "enum" in it && !(validations in it || "default" in it);
  return parts.every(isBare) ? enumOf(parts.flatMap((it) => it.enum)) : undefined;
}

/** A bound applies only to the integer, and a pattern or a length only to the text. */
function joinedIntOrString(parts: Fields[]): Fields | undefined {
  const [integer, text] = ["integer", "string"].map((type) => parts.find((it) => it.type === type));
  if (parts.length !== 2 || !integer || !text || integer.enum || text.format) return undefined;
  if (parts.some((it) => validations in it || "allOf" in it)) return undefined;
  const words = (text.enum as string[] | undefined)?.map(escapedForRegExp);
  return {
    [intOrString]: true,
    ...integer,
    ...text,
    ...(words && { pattern: checkedRe2(`^(${words.join("|")})$`) }),
    ...(integer.minimum === Number.MIN_SAFE_INTEGER && { minimum: undefined }),
    ...(integer.maximum === Number.MAX_SAFE_INTEGER && { maximum: undefined }),
    type: undefined,
    enum: undefined,
  };
}

function enumOf(values: unknown[]): Fields {
  const [type = "", ...others] = new Set(values.map((it) => typeof it));
  if (others.length > 0 || !["string", "number", "boolean"].includes(type)) {
    throw new Inexpressible("its values must be all text, all numbers or all booleans");
  }
  return { type: values.every(Number.isInteger) ? "integer" : type, enum: [...new Set(values)] };
}

function nullable(schema: Fields): Fields {
  // The server compares null with the listed values too, and finds it equal to none.
  if (schema.enum) throw new Inexpressible("the server takes no null for an enum; use .optional()");
  return { nullable: true };
}

/** zod calls a function for each reading, so two readings show a default that is not constant. */
function checkedDefault(inner: ZodNode, value: unknown, again: unknown): unknown {
  if (!isDeepStrictEqual(value, again)) throw new Inexpressible("its default must be a constant");
  if (value === null || value === undefined) {
    throw new Inexpressible(`the server fills in no ${value}; use .optional()`);
  }
  const { success, data } = inner.safeParse(value);
  if (success && isKept(value, data)) return value;
  throw new Inexpressible("its default does not match its schema");
}

function isKept(value: unknown, parsed: unknown): boolean {
  if (!isFields(value) && !Array.isArray(value)) return value === undefined || value === parsed;
  return Object.entries(value).every(([key, it]) =>
    isKept(it, (parsed as Fields | undefined)?.[key]),
  );
}

function metaOf(node: ZodNode): Fields {
  // An id only names the schema in zod's registry.
  const meta = defined({ ...node.meta(), id: undefined });
  const unknown = Object.keys(meta).find((key) => !keywords.includes(key));
  if (unknown) throw new Inexpressible(`.meta() takes no ${unknown}, only ${keywords.join(", ")}`);
  if (typeof meta.pattern === "string") checkedRe2(meta.pattern);
  // zod lets a later list of rules replace an earlier one.
  const line: Fields[] = [];
  for (let it: ZodNode | undefined = node; it; it = it._zod.parent) line.unshift(it.meta() ?? {});
  return defined({ ...meta, [validations]: rulesOf(line) });
}

function rulesOf(schemas: Fields[]): unknown[] | undefined {
  const rules = new Set(schemas.flatMap((it) => it[validations] ?? []));
  return rules.size > 0 ? [...rules] : undefined;
}

function takesAnything(node: ZodNode | undefined): boolean {
  return !!node && ["any", "unknown"].includes(node._zod.def.type) && checksOf(node).length === 0;
}

function noEqual(type: string): Inexpressible {
  return new Inexpressible(advice[type] ?? `a CRD has no type ${type}`);
}
