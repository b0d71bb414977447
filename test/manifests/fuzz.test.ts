import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, it } from "vitest";
import { parseManifests } from "../../src/manifests/parse.js";
import { toYaml } from "../../src/manifests/write.js";
import { stringifyJson } from "../../src/objects/json.js";
import { widget } from "./values.js";

const samples = readdirSync("test/cases", { recursive: true, encoding: "utf8" })
  .filter((path) => /\.yaml$|json-stream/.test(path))
  .sort()
  .map((path) => readFileSync(`test/cases/${path}`, "utf8"));

it("reads back what toYaml and JSON write, losing no document", () => {
  const written = fc.tuple(widget, fc.constantFrom(toYaml, stringifyJson));
  fc.assert(
    fc.property(fc.array(written, { maxLength: 3 }), (documents) => {
      const text = documents.map(([object, write]) => write(object)).join("\n---\n");
      expect(parseManifests(text)).toEqual(documents.map(([object]) => object));
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("answers a damaged manifest with objects, or a short error that names the line", () => {
  const token = fc.constantFrom(
    ..."\n\r\t \"'\\:-#&*!|>%?[]{},\0\uFEFF",
    "---\n",
    "...\n",
    "<<: ",
    "&a ",
    "*a",
    "!!int ",
    "? ",
    "- ",
    ": ",
    "",
  );
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(3), token), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(fc.constantFrom(...samples), edits, (text, edits) => {
      for (const [place, cut, inserted] of edits) {
        const at = place % (text.length + 1);
        text = text.slice(0, at) + inserted + text.slice(at + cut);
      }
      let objects;
      try {
        objects = parseManifests(text);
      } catch (error) {
        expect(error.code).toBe("InvalidInput");
        expect(error.message).toMatch(/^input:\d+: .{1,140}$/);
        return;
      }
      // The reader's own marks, which are UUIDs, must never reach its result.
      expect(stringifyJson(objects)).not.toMatch(/[\da-f]{8}-[\da-f]{4}-|\[object /);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

it("writes sorted keys, exact integers and unfolded lines", () => {
  const long = "word ".repeat(40).trim();
  expect(toYaml({ z: long, id: 2n ** 60n, skip: undefined, a: ["yes", "0644", "x\ny\n"] })).toBe(
    `a:\n- "yes"\n- "0644"\n- |\n  x\n  y\nid: 1152921504606846976\nz: ${long}\n`,
  );
});
