import fc from "fast-check";
import { expect, it } from "vitest";
import { fieldAt, parsePointer, pointerOf, withField } from "../../src/objects/field-path.js";

const seeded = { seed: 1, numRuns: 500 };
const awkward = fc.string({ unit: fc.constantFrom(..."~/01a") });

it("reads back every pointer that it writes", () => {
  const property = fc.property(fc.array(awkward, { minLength: 1 }), (path) => {
    expect(parsePointer(pointerOf(path))).toEqual(path);
  });
  fc.assert(property, seeded);
});

it("accepts only pointers that it would write the same way", () => {
  const property = fc.property(awkward, (text) => {
    if (/^(\/([^~]|~[01])*)$/.test(text)) expect(pointerOf(parsePointer(text))).toBe(text);
    else expect(() => parsePointer(text)).toThrow("is not a JSON pointer");
  });
  fc.assert(property, seeded);
});

it("sets and removes a field without touching its input or any prototype", () => {
  const key = fc.constantFrom("a", "b", "__proto__", "constructor");
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof({ maxDepth: 3 }, fc.integer(), fc.dictionary(key, tie("tree"))),
  }));
  const property = fc.property(tree, fc.array(key, { minLength: 1 }), (root, path) => {
    const before = JSON.stringify(root);
    const changed = withField(root, path, "new");
    expect(fieldAt(changed, ...path)).toBe("new");
    expect(fieldAt(withField(changed, path, undefined), ...path)).toBeUndefined();
    expect(JSON.stringify(root)).toBe(before);
    expect(Object.keys(Object.prototype)).toEqual([]);
  });
  fc.assert(property, seeded);
});

it("addresses a list's items by index, and nothing else of it", () => {
  const root = { list: [{ a: 1 }, { a: 2 }] };
  expect(withField(root, ["list", "1", "a"], 3)).toEqual({ list: [{ a: 1 }, { a: 3 }] });
  expect(withField(root, ["list", "0"], undefined)).toEqual({ list: [{ a: 2 }] });
  expect(withField(root, ["absent", "a"], undefined)).toBe(root);
  expect(fieldAt(root, "list", "length")).toBeUndefined();
});
