import fc from "fast-check";
import { expect, it } from "vitest";
import { parseJson, stringifyJson } from "../../src/objects/json.js";

const seeded = { seed: 1, numRuns: 500 };
const large = fc
  .bigInt(-(2n ** 63n), 2n ** 63n - 1n)
  .filter((integer) => !Number.isSafeInteger(Number(integer)));
const lookAlike = fc.tuple(fc.constantFrom("", ":", '\\", ', "\\"), large).map((p) => p.join(""));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(large, lookAlike, fc.maxSafeInteger(), fc.string(), fc.constant(null)),
    fc.array(tie("value")),
    fc.dictionary(fc.oneof(fc.string(), lookAlike), tie("value")),
  ),
}));

it("keeps 64-bit integers exact in both directions, and digits in strings as text", () => {
  const property = fc.property(value, fc.constantFrom(undefined, 2), (data, indent) => {
    expect(parseJson(stringifyJson(data, indent))).toEqual(data);
  });
  fc.assert(property, seeded);
});

it("refuses exactly what JSON.parse refuses", () => {
  const accepts = (parse: (text: string) => unknown, text: string) => {
    try {
      parse(text);
      return true;
    } catch {
      return false;
    }
  };
  const property = fc.property(
    value,
    fc.nat(),
    fc.constantFrom(...'"\\,:-.e0 '),
    (data, at, extra) => {
      const whole = stringifyJson(data);
      const text = whole.slice(0, at % whole.length) + extra + whole.slice(at % whole.length);
      expect(accepts(parseJson, text)).toBe(accepts(JSON.parse, text));
    },
  );
  fc.assert(property, seeded);
});

it("leaves safe integers and fractions as numbers", () => {
  expect(
    parseJson("[9007199254740991,9007199254740992,0.12345678901234567,1234567890123456789e0]"),
  ).toEqual([2 ** 53 - 1, 2n ** 53n, Number("0.12345678901234567"), Number("1234567890123456789")]);
});

it("reads a large integer beside a string of millions of escapes", () => {
  const text = `["${"\\n".repeat(5_000_000)}",9007199254740993]`;
  expect((parseJson(text) as unknown[])[1]).toBe(9007199254740993n);
});
