// Says in plain words where a file departs from its schema.
import { z } from "zod";
import type { KeyPath } from "../../manifests/located-file.js";
import { durationPattern } from "../../objects/duration.js";
import { dnsLabelPattern, longestLabel } from "../../objects/identity.js";
import { adviceOn } from "./foreign-keys.js";
import { nearest, type FileProblem } from "./problems.js";

type Issue = z.core.$ZodIssue;

export const labelRule = `up to ${longestLabel} lower-case letters, digits and inner hyphens`;

const types: Record<string, string> = {
  string: "text",
  boolean: "true or false",
  int: "a whole number",
  number: "a whole number",
  array: "a list",
  object: "a map",
  record: "a map",
};

const units: Record<string, string> = { string: " characters", array: " items" };

/** What a field of several types takes. */
const unions: Record<string, string> = {
  maxDeletes: "a number from 0, or a percentage such as 25%",
  plainHTTP: "true or false",
  signedBy: "the path of a public key, or a list of such paths",
  waves: "a count, or a share such as 25%",
};

const patterns = new Map([
  [String(dnsLabelPattern), labelRule],
  [String(durationPattern), "a duration such as 30s, 5m or 1h30m"],
]);

export function checkSchema<T>(
  schema: z.ZodType<T>,
  value: unknown,
  at: KeyPath = [],
): { data?: T; problems: FileProblem[] } {
  // Only here is an issue's schema at hand. Its keys travel on in the message.
  const { data, error } = schema.safeParse(value, {
    reportInput: true,
    error: ({ inst }) => (inst instanceof z.ZodObject ? Object.keys(inst.shape).join(", ") : ""),
  });
  const issues = (error?.issues ?? []).map((it) => ({ ...it, path: [...at, ...it.path] }));
  const strays = issues.flatMap(strayKeysOf);
  const meant = new Set(strays.map(({ meant }) => meant?.join()));
  const others = issues.filter(
    ({ code, path, input }) =>
      code !== "unrecognized_keys" && !(input === undefined && meant.has(path.join())),
  );
  const described = others.map((it) => ({ path: it.path, message: describe(it) }));
  return { data, problems: [...strays, ...described] };
}

/** `meant` is the key that it stands for, which is then not also called missing. */
function strayKeysOf(issue: Issue): (FileProblem & { meant?: KeyPath })[] {
  if (issue.code !== "unrecognized_keys") return [];
  return issue.keys.map((key) => {
    const path = [...issue.path, key];
    const advice = adviceOn(issue.path, key);
    if (advice) {
      const meant = [...issue.path, advice.replace(/^write /, "")];
      return { path, meant, message: `a project has no ${key}: ${advice}` };
    }
    const near = nearest(key, issue.message.split(", "));
    const hint = near ? `did you mean ${near}?` : `the keys here are ${issue.message}`;
    const message = isName(key)
      ? `unknown key ${key}; ${hint}`
      : "a key is malformed; look for a colon with no space after it, or a no-break space";
    return { path, message, meant: near ? [...issue.path, near] : undefined };
  });
}

/** In `{token:abc}` the key holds the value. */
function isName(key: PropertyKey): boolean {
  return /^[\w.-]{1,63}$/.test(String(key));
}

function describe(issue: Issue): string {
  const { path, input } = issue;
  const key = path.findLast((it) => typeof it === "string") ?? "the file";
  const name = key === "the file" || isName(key) ? key : "a key";
  const subject = typeof path.at(-1) === "number" ? `an item of ${name}` : name;
  if (issue.code === "invalid_key") {
    return path.at(-2) === "variables"
      ? "a variable's name cannot hold a space, a brace or a colon; put a space after its colon"
      : `an environment's name must be ${labelRule}`;
  }
  if (input === undefined) return `${subject} is missing`;
  if (input === null) return `${subject} has no value; give it one, or remove it`;
  return `${subject} ${ruleOf(issue, name)}`;
}

function ruleOf(issue: Issue, key: string): string {
  switch (issue.code) {
    case "invalid_type": {
      const keys = issue.expected === "object" && issue.message.split(", ");
      const example = keys && keys[0] ? `, as in {${keys[0]}: …}` : "";
      return `must be ${types[issue.expected] ?? issue.expected}${example}`;
    }
    case "invalid_value":
      return `must be ${issue.values.map(String).join(" or ")}`;
    case "too_small":
      return issue.origin === "number" ? `must be at least ${issue.minimum}` : "must not be empty";
    case "too_big": {
      const unit = units[issue.origin] ?? "";
      return `is past the limit of ${issue.maximum}${unit}`;
    }
    default: {
      const rule = issue.code === "invalid_format" && patterns.get(issue.pattern ?? "");
      const wanted = rule || unions[key];
      return wanted ? `must be ${wanted}` : "is not valid";
    }
  }
}
