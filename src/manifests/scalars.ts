// js-yaml schemas that read unquoted scalars as kubectl does.
import { FAILSAFE_SCHEMA, Type, type Schema } from "js-yaml";

type Scalar = string | number | bigint | boolean | null;

const words = new Map<string, Scalar>(
  (
    [
      ["y Y yes Yes YES on On ON true True TRUE", true],
      ["n N no No NO off Off OFF false False FALSE", false],
      ["~ null Null NULL", null],
      [".inf .Inf .INF +.inf +.Inf +.INF", Infinity],
      ["-.inf -.Inf -.INF", -Infinity],
      [".nan .NaN .NAN", NaN],
    ] as const
  ).flatMap(([spellings, value]) => spellings.split(" ").map((word) => [word, value] as const)),
);

const smallInteger = /^[1-9]\d{0,14}$/;
const integer = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|[1-9]\d*|0)$/i;
const float = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** YAML 1.1's words and Go's numbers, but no dates. */
export function readScalar(text: string): Scalar {
  const first = text.charCodeAt(0);
  if (text.length <= 5) {
    const word = words.get(text);
    if (word !== undefined) return word;
  }
  // From "+" to "9". Nearly every scalar leaves here.
  if (!(first >= 0x2b && first <= 0x39)) return text;
  if (smallInteger.test(text)) return Number(text);
  // After a leading point, Go allows an underscore only between two digits.
  if (text.startsWith(".") && /(?<!\d)_|_(?!\d)/.test(text)) return text;
  const digits = text.replaceAll("_", "");
  return readInteger(digits) ?? readFloat(digits) ?? text;
}

function readInteger(text: string): number | bigint | undefined {
  const [, sign, digits] = integer.exec(text) ?? [];
  const literal = digits?.replace(/^0(?=\d)/, "0o");
  if (literal === undefined || Number(literal) > 2 ** 64) return undefined;
  const value = sign === "-" ? -BigInt(literal) : BigInt(literal);
  if (Number.isSafeInteger(Number(value))) return Number(value);
  if (BigInt.asIntN(64, value) === value) return value;
  // What fits only an unsigned integer reaches the server as a float.
  return sign === "" && value < 2n ** 64n ? Number(value) : undefined;
}

function readFloat(text: string): number | undefined {
  const value = float.test(text) ? Number(text) : NaN;
  // Adding zero turns -0 into 0, as the trip through JSON does.
  return Number.isFinite(value) ? value + 0 : undefined;
}

/** A type for an explicit tag such as `!!int`, whose text must read as such a value. */
function tagged(name: string, accepts: (value: Scalar) => boolean): Type {
  const construct = (text: string | null): Scalar => (text ? readScalar(text) : null);
  return new Type(`tag:yaml.org,2002:${name}`, {
    kind: "scalar",
    resolve: (text: string | null) => accepts(construct(text)),
    construct,
  });
}

const isNumeric = (value: unknown): boolean => ["number", "bigint"].includes(typeof value);

const explicit = [
  tagged("null", (value) => value === null),
  tagged("bool", (value) => typeof value === "boolean"),
  tagged("int", (value) => typeof value === "bigint" || Number.isInteger(value)),
  tagged("float", isNumeric),
  new Type("tag:yaml.org,2002:binary", {
    kind: "scalar",
    resolve: (text: string | null) => /^[A-Za-z\d+/\s]*(=\s*){0,2}$/.test(text ?? ""),
    construct: (text: string | null) => Buffer.from(text ?? "", "base64").toString(),
  }),
  // Generators write these on dates, on `<<` and on `=`. They change nothing.
  ...["timestamp", "merge", "value"].map(
    (name) => new Type(`tag:yaml.org,2002:${name}`, { kind: "scalar" }),
  ),
  // Any other tag passes here and is refused by the reader, which can tell its line.
  ...(["scalar", "sequence", "mapping"] as const).map(
    (kind) => new Type("", { kind, multi: true, construct: (value: unknown) => value ?? "" }),
  ),
];

/** The tag that the parser reports for a scalar written without quotes or a tag. */
export const plainTag = "tag:keelson.dev,2025:plain";

const standardTag =
  /^tag:yaml\.org,2002:(str|seq|map|null|bool|int|float|binary|timestamp|merge|value)$/;

export function isKnownTag(tag: string | null): boolean {
  return tag === null || tag === plainTag || tag === "?" || standardTag.test(tag);
}

function readingPlainAs(construct: (text: string) => Scalar): Schema {
  const plain = new Type(plainTag, { kind: "scalar", construct });
  return FAILSAFE_SCHEMA.extend({ implicit: [plain], explicit });
}

/** `kubectl` reads scalars as kubectl does; `text` keeps them as written, so 1.10 stays "1.10". */
export const schemas = {
  kubectl: readingPlainAs(readScalar),
  text: readingPlainAs((text) => text),
};
