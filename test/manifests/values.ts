import fc from "fast-check";

/** Text that is, or nearly is, a number or a YAML word. */
export const numberLike = fc
  .array(fc.constantFrom(..."0011789+-._eExob:", "0x", "F", "922337203685477580", "y", "null"), {
    minLength: 1,
    maxLength: 5,
  })
  .map((parts) => parts.join(""));

const text = fc.oneof(
  numberLike,
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.constantFrom(..." \n\n\t\r:#-a'\"\x85\u2028\uFEFF", "---", "...", "<<") }),
);

const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.constantFrom(null, true, false, 0.1, 1e-7, 1.5e300, -(2n ** 63n)),
    fc.integer(),
    fc.bigInt(2n ** 53n, 2n ** 63n - 1n),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(text, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
}));

export const widgetWith = (value) => ({
  apiVersion: "example.com/v1",
  kind: "Widget",
  metadata: { name: "w" },
  value,
});

export const widget = value.map(widgetWith);
