// Turns zod's checks on a text, a number or a list into the keywords of a CRD's schema.
import { RE2JS } from "re2js";
import { messageOf } from "../../objects/errors.js";
import { longestName } from "../../objects/identity.js";
import type { Fields } from "../../objects/kube-object.js";
import { Inexpressible, useCel, type Check } from "./zod-node.js";

interface Format {
  format?: string;
  pattern: RegExp | undefined;
  maximum?: number;
}

/** The formats of which zod checks nothing but their pattern. */
const plainFormats = new Set(
  "regex starts_with ends_with includes lowercase uppercase guid uuid nanoid cuid cuid2 ulid xid ksuid time ipv4 cidrv4 mac e164 hex".split(
    " ",
  ),
);

const hostLabel = "[a-zA-Z0-9]([-a-zA-Z0-9]{0,61}[a-zA-Z0-9])?";

/** Each other format that the server can check. */
const formats: Record<string, (check: Check) => Format> = {
  // With a format, CEL sees a timestamp. The server's needs seconds and a zone.
  datetime: ({ pattern, local, precision }) => ({
    format: local || precision === -1 ? undefined : "date-time",
    pattern,
  }),
  date: ({ pattern }) => ({ format: "date", pattern }),
  // Older versions of zod look ahead for misplaced dots, which the server's format refuses too.
  email: ({ pattern }) => ({
    format: "email",
    pattern:
      pattern && new RegExp(pattern.source.replace("(?!\\.)(?!.*\\.\\.)", ""), pattern.flags),
  }),
  url({ hostname, protocol, normalize }) {
    if (hostname || protocol || normalize) {
      throw new Inexpressible("the server cannot take a URL apart; use z.url().regex(...)");
    }
    // The server's format also takes a bare path.
    return { format: "uri", pattern: /^[a-zA-Z][-+.a-zA-Z0-9]*:/ };
  },
  // The server's format refuses a name such as my-db-1.
  hostname: () => ({
    pattern: new RegExp(`^(${hostLabel}\\.)*${hostLabel}\\.?$`),
    maximum: longestName,
  }),
  ipv6: () => ({ format: "ipv6", pattern: undefined }),
  cidrv6: () => ({ format: "cidr", pattern: /:/ }),
  base64: () => ({ pattern: /^([+/a-zA-Z0-9]{4})*([+/a-zA-Z0-9]{2}[+/=a-zA-Z0-9]=)?$/ }),
};

const ranges: Record<string, [least: number, most: number]> = {
  safeint: [Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint32: [0, 2 ** 32 - 1],
  float32: [-3.4028234663852886e38, 3.4028234663852886e38],
  float64: [-Infinity, Infinity],
};

const lengthChecks = ["min_length", "max_length", "length_equals"];

export function allowOnly(checks: Check[], ...known: string[]): void {
  const other = checks.find(({ check }) => !known.includes(check));
  if (!other) return;
  throw new Inexpressible(
    other.check === "overwrite"
      ? "the server cannot change a value, as .trim() does; check it with .regex()"
      : `the server cannot run a refinement; ${useCel}`,
  );
}

export function textConstraints(checks: Check[]): Fields {
  allowOnly(checks, ...lengthChecks, "string_format");
  const found = checks.filter(({ check }) => check === "string_format").map(formatOf);
  const [minLength, maxLength] = lengthsOf([...checks, ...found]);
  const [format, ...moreFormats] = found.flatMap((it) => it.format ?? []);
  const [pattern, ...morePatterns] = found.flatMap((it) => (it.pattern ? re2Of(it.pattern) : []));
  const more = [
    ...moreFormats.map((format) => ({ format })),
    ...morePatterns.map((pattern) => ({ pattern })),
  ];
  return { minLength, maxLength, format, pattern, allOf: more.length > 0 ? more : undefined };
}

export function listConstraints(checks: Check[]): Fields {
  allowOnly(checks, ...lengthChecks);
  const [minItems, maxItems] = lengthsOf(checks);
  return { minItems, maxItems };
}

export function numberSchema(checks: Check[]): Fields {
  allowOnly(checks, "number_format", "greater_than", "less_than", "multiple_of");
  const named = (name: string): Check[] => checks.filter(({ check }) => check === name);
  const kinds = named("number_format").map(({ format }) => format);
  const bound = (name: string, end: 0 | 1): [number?, true?] => {
    const implied = kinds.map((kind) => ({ value: ranges[kind]?.[end] ?? NaN, inclusive: true }));
    const all = [...named(name), ...implied].filter(({ value }) => Number.isFinite(value));
    if (all.length === 0) return [];
    const value = (end ? Math.min : Math.max)(...all.map((it) => it.value));
    return [value, all.some((it) => it.value === value && !it.inclusive) || undefined];
  };
  const [minimum, exclusiveMinimum] = bound("greater_than", 0);
  const [maximum, exclusiveMaximum] = bound("less_than", 1);
  const [first, ...more] = named("multiple_of").map(({ value }) => ({ multipleOf: value }));
  return {
    type: kinds.some((kind) => kind.includes("int")) ? "integer" : "number",
    ...{ minimum, exclusiveMinimum, maximum, exclusiveMaximum },
    ...first,
    allOf: more.length > 0 ? more : undefined,
  };
}

function lengthsOf(checks: Partial<Check>[]): [least?: number, most?: number] {
  const least = checks.flatMap((it) => it.length ?? it.minimum ?? []);
  const most = checks.flatMap((it) => it.length ?? it.maximum ?? []);
  return [
    least.length > 0 ? Math.max(...least) : undefined,
    most.length > 0 ? Math.min(...most) : undefined,
  ];
}

function formatOf(check: Check): Format {
  const { format, pattern } = check;
  if (pattern && plainFormats.has(format)) return { pattern };
  const convert = Object.hasOwn(formats, format) ? formats[format] : undefined;
  if (convert) return convert(check);
  throw new Inexpressible(`the server cannot check the format ${format}; use .regex()`);
}

/** The pattern in the syntax of the server, which is RE2. */
export function re2Of({ source, flags }: Pick<RegExp, "source" | "flags">): string {
  const refuse = (why: string): Inexpressible =>
    new Inexpressible(`the server's RE2 cannot match /${source}/${flags}: ${why}`);
  if (/[vy]/.test(flags)) throw refuse("it has no flags v and y");
  const twoWays = flags.includes("u") ? /^\[\^?\]$/ : /^(\\[aAzQCpP]|\[\^?\]|\[:\w+:\])$/;
  const differing = source.match(/\\.|\[\^?\]|\[:\w+:\]/gs)?.find((it) => twoWays.test(it));
  if (differing) throw refuse(`${differing} means something else there`);
  const modes = flags.replace(/[^ims]/g, "");
  return checkedRe2((modes && `(?${modes})`) + source);
}

export function checkedRe2(pattern: string): string {
  try {
    RE2JS.compile(pattern);
    return pattern;
  } catch (error) {
    throw new Inexpressible(`the server's RE2 cannot match /${pattern}/: ${messageOf(error)}`);
  }
}
