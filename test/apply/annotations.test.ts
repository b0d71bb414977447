import { expect, it } from "vitest";
import { directivesOf } from "../../src/apply/input/annotations.js";
import { configMap } from "../support/objects.js";

const wishes = (metadata) => directivesOf(configMap("m", undefined, metadata));

it.for([
  [{ annotations: { "keelson.dev/prun": "keep" } }, "write keelson.dev/prune: keep"],
  [{ annotations: { "keelson.dev/reconcile": "skip" } }, "write keelson.dev/apply: skip"],
  [{ labels: { "keelson.dev/prune": "keep" } }, "is an annotation, not a label"],
  [{ labels: { "keelson.dev/apply": "once" } }, 'the label keelson.dev/apply must be "skip"'],
])("refuses %j, which would protect nothing", ([metadata, advice]) => {
  expect(() => wishes(metadata)).toThrow(advice);
});

it("lets other annotations pass", () => {
  const annotations = { "keelson.dev/reconcile-at": "now", "example.com/prune": "keep" };
  expect(wishes({ annotations })).toMatchObject({ keep: false, apply: undefined });
});
