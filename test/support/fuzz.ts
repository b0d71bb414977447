// Feeds a parser damaged input. With FUZZ=N, each property runs N times as long, from a new seed.
import fc from "fast-check";
import { expect } from "vitest";
import { KeelsonError } from "../../src/objects/errors.js";

const factor = Number(process.env.FUZZ ?? 0);

/** Stands in a sample wherever a password could. No message may show it. */
export const secret = "s3cr3t-pa55w0rd";

export function fuzzing(numRuns: number) {
  return factor ? { numRuns: numRuns * factor } : { numRuns, seed: 1 };
}

/** Checks that `parse` ends in a result, or in a KeelsonError that is short and keeps the secret. */
export async function fuzz<T>(
  inputs: fc.Arbitrary<T>,
  parse: (input: T) => unknown,
  numRuns = 100,
): Promise<void> {
  const inherited = () => [Object, Array].map((it) => Reflect.ownKeys(it.prototype).length);
  const before = inherited();
  let accepted = 0;
  const property = fc.asyncProperty(inputs, async (input) => {
    try {
      await parse(input);
      accepted++;
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      expect(error.message).not.toContain(secret);
      expect(error.message.length).toBeLessThan(20_000);
    }
    expect(inherited()).toEqual(before);
  });
  await fc.assert(property, fuzzing(numRuns));
  // Otherwise the samples are broken, and only the first check was tried.
  expect(accepted).toBeGreaterThan(0);
}

const inheritedNames = ["__proto__", "constructor", "toString", "length"];
const marks = [..."\n\r\t \"'\\/:=.,-#&*!|@$?[]{}0\0\u2028\uFEFF😀", "", ...inheritedNames];

/** One of the samples with a few edits. Some put in thousands of one token, or a piece of the text. */
export function damaged(samples: string[], tokens: string[] = []): fc.Arbitrary<string> {
  const edit = fc.record({
    place: fc.noBias(fc.nat()),
    cut: fc.constantFrom(0, 0, 1, 1, 2, 10),
    token: fc.oneof(fc.constantFrom(...marks), fc.constantFrom("", ...tokens), fc.nat()),
    count: fc.constantFrom(...Array(18).fill(1), 2, 6000),
  });
  return fc.tuple(fc.constantFrom(...samples), fewOf(edit)).map(([text, all]) => {
    for (const { place, cut, token, count } of all) {
      const at = place % (text.length + 1);
      const piece = typeof token === "string" ? token : text.substr(token % text.length, 12);
      text = text.slice(0, at) + piece.repeat(count) + text.slice(at + cut);
    }
    return text;
  });
}

const strayValues = [
  ...[undefined, null, true, 0, -1, 1.5, 1e21, "", "x", "*/", [], [null], [[]], {}, { a: null }],
  ...inheritedNames.flatMap((name) => [name, { [name]: { polluted: 1 } }]),
];

/** One of the samples, with a few fields removed or given a value of another type. */
export function reshaped<T>(samples: T[], values: unknown[] = []): fc.Arbitrary<T> {
  const edit = fc.tuple(fc.noBias(fc.nat()), fc.constantFrom(...strayValues, ...values));
  return fc.tuple(fc.constantFrom(...samples), fewOf(edit)).map(([sample, all]) => {
    const root = { value: structuredClone(sample) };
    for (const [place, value] of all) {
      const fields = fieldsIn(root);
      const [parent, key] = fields[place % fields.length];
      parent[key] = structuredClone(value);
    }
    return JSON.parse(JSON.stringify(root)).value ?? null;
  });
}

/** Now and then none, which shows that the sample is valid. */
function fewOf<T>(edit: fc.Arbitrary<T>): fc.Arbitrary<T[]> {
  return fc.option(fc.array(edit, { minLength: 1, maxLength: 3 }), { nil: [], freq: 8 });
}

function fieldsIn(parent: unknown): [object, string][] {
  if (typeof parent !== "object" || parent === null) return [];
  return Object.entries(parent).flatMap(([key, child]) => [[parent, key], ...fieldsIn(child)]);
}

/** The samples as YAML or JSON text, damaged either way. */
export function damagedDocument(samples: unknown[], write: (value: unknown) => string) {
  const yaml = ["&a ", "*a", "<<: ", "- ", "? ", ": ", "\n---\n", "!!int ", "{toString: 1}: "];
  return fc.oneof(damaged(samples.map(write), yaml), reshaped(samples).map(write));
}
