import { readdirSync, readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { dump, load } from "js-yaml";
import { expect, it } from "vitest";
import { schemas } from "../../src/manifests/scalars.js";
import { parseSimpleYaml } from "../../src/manifests/simple-yaml.js";
import { trailingEmptyEntry } from "../../src/manifests/yaml.js";

const numRuns = Number(process.env.FUZZ_RUNS ?? 4000);

const everyStyle = `# comment
plain: some text, with:colons#and [brackets] # comment
"quoted key": 'it''s'
folded: first
  - second

  third
long: "one \\"two\\"
  three"
single: 'a

  b '
text: |
  line
    # indented

list:
- a
-   b: 1
    c: |-
      x
-
  - 0644
- # nothing
flow: {a: [1, "2", {b: c d}], url: http://x/y, e: [], f: {} }
`;

const samples = readdirSync("test/cases", { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".yaml"))
  .sort()
  .flatMap((path) => readFileSync(`test/cases/${path}`, "utf8").split("---\n"));

function byJsYaml(text) {
  try {
    return load(text, { schema: schemas.kubectl });
  } catch (error) {
    return error.reason;
  }
}

/** Asserts agreement on each text that is taken, and that a fair share of them is. */
function expectAgreement(texts) {
  let taken = 0;
  fc.assert(
    fc.property(texts, (text) => {
      fc.pre(trailingEmptyEntry(text) === undefined);
      const simple = parseSimpleYaml(text, Infinity).value;
      if (simple) taken++;
      return !simple || isDeepStrictEqual(simple, byJsYaml(text));
    }),
    { seed: 1, numRuns },
  );
  expect(taken).toBeGreaterThan(numRuns / 10);
}

it("takes the usual styles, with either line ending", () => {
  for (const text of [everyStyle, everyStyle.replaceAll("\n", "\r\n")]) {
    expect(parseSimpleYaml(text, Infinity).value).toStrictEqual(byJsYaml(text));
  }
});

it("agrees with js-yaml on damaged manifests", () => {
  const token = fc.constantFrom(
    ..."\n\n  \r\t\"'\\:-#&*!|>%?[]{},.~\xa0",
    "",
    "",
    "",
    "\n  ",
    "\n    ",
    "- ",
    ": ",
    " #",
    "a: ",
    "\n...\n",
  );
  const edits = fc.array(fc.tuple(fc.noBias(fc.nat()), fc.nat(2), token), { maxLength: 3 });
  const base = fc.oneof(fc.constant(everyStyle), fc.constantFrom(...samples));
  const edit = (text, [place, cut, inserted]) => {
    const at = place % (text.length + 1);
    return text.slice(0, at) + inserted + text.slice(at + cut);
  };
  expectAgreement(fc.tuple(base, edits).map(([text, edits]) => edits.reduce(edit, text)));
});

it("agrees with js-yaml on generated documents in any layout", () => {
  const text = fc.string({ unit: fc.constantFrom(..."aab1  \n:#-'\",é") });
  const value = fc.anything({
    key: fc.constantFrom("a", "b", "1", "y"),
    values: [text, fc.integer()],
    maxDepth: 3,
    maxKeys: 3,
  });
  const layout = fc.record({
    indent: fc.integer({ min: 2, max: 4 }),
    flowLevel: fc.integer({ min: -1, max: 3 }),
    noArrayIndent: fc.boolean(),
    quotingType: fc.constantFrom("'", '"'),
  });
  expectAgreement(fc.tuple(value, layout).map(([value, layout]) => dump({ value }, layout)));
});
