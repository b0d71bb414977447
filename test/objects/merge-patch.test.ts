import { expect, test } from "vitest";
import { mergePatch, partialMergePatch } from "../../src/objects/merge-patch.js";

const before = { a: 1, map: { x: 1, y: 2 }, list: [{ p: 1, q: 2 }] };

test.each([
  [structuredClone(before), undefined],
  [{ a: 2 }, { a: 2, map: null, list: null }],
  [{ ...before, map: { x: 1, z: 3 } }, { map: { y: null, z: 3 } }],
  [{ ...before, list: [{ p: 1 }] }, { list: [{ p: 1 }] }],
])("a merge patch to %j removes absent keys", (after, patch) => {
  expect(mergePatch(before, after)).toStrictEqual(patch);
});

test.each([
  [{ a: 2 }, { a: 2 }],
  [{ a: undefined, b: undefined }, { a: null }],
  [{ map: { x: 1 } }, undefined],
  [{ map: { x: 1, y: undefined, z: 3 } }, { map: { y: null, z: 3 } }],
  [{ list: [{ q: 2, p: 1, r: undefined }] }, undefined],
  [{ list: [{ p: 1 }] }, { list: [{ p: 1 }] }],
])("a partial merge patch of %j leaves absent keys", (fields, patch) => {
  expect(partialMergePatch(before, fields)).toStrictEqual(patch);
});

test("a shallow patch sends a nested map in full, and only if it differs", () => {
  const patchOf = (map) => partialMergePatch(before, { a: 1, map }, { shallow: true });
  expect(patchOf({ x: 1, y: 3 })).toStrictEqual({ map: { x: 1, y: 3 } });
  expect(patchOf({ y: 2, x: 1 })).toBeUndefined();
});
