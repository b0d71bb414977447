import fc from "fast-check";
import { expect, it } from "vitest";
import { inBatches } from "../../src/apply/input/order.js";
import { idOf } from "../../src/objects/identity.js";

const kinds = [
  ["v1", "Namespace"],
  ["v1", "ServiceAccount"],
  ["v1", "Secret"],
  ["apps/v1", "Deployment"],
  ["apiregistration.k8s.io/v1", "APIService"],
  ["example.com/v1", "Namespace"],
];

function placed([apiVersion, kind], name, dependsOn = []) {
  const namespace = apiVersion === "v1" && kind === "Namespace" ? undefined : "home";
  const ref = { apiVersion, kind, namespace, name };
  return { id: idOf(ref), ref, dependsOn };
}

it("gives each stage a batch, with custom resources last whatever their kind is called", () => {
  const items = kinds.map((kind) => placed(kind, "x"));
  expect(inBatches(items.toReversed())).toEqual(items.map((item) => [item]));
});

it("puts every object after its dependencies and its Namespace", () => {
  const shapes = fc.array(
    fc.tuple(fc.constantFrom(...kinds.slice(1)), fc.array(fc.nat(), { maxLength: 3 })),
  );
  const property = fc.property(shapes, (shapes) => {
    const items = [placed(kinds[0], "home")];
    for (const [kind, picks] of shapes) {
      items.push(
        placed(
          kind,
          `o${items.length}`,
          picks.map((pick) => items[pick % items.length].id),
        ),
      );
    }
    const batches = inBatches(items.toReversed(), { isInput: true });
    const batchOf = (id) => batches.findIndex((batch) => batch.some((item) => item.id === id));
    expect(batches.flat()).toHaveLength(items.length);
    for (const { id, dependsOn } of items.slice(1)) {
      for (const earlier of [items[0].id, ...dependsOn])
        expect(batchOf(earlier)).toBeLessThan(batchOf(id));
    }
  });
  fc.assert(property, { seed: 1 });
});

it.for(["dependencies", "dependents"])("limits a chain of depends-on with %s first", (first) => {
  const chain = (length) => {
    const items = [placed(kinds[0], "home"), placed(kinds[2], "o")];
    while (items.length <= length)
      items.push(placed(kinds[2], `o${items.length}`, [items.at(-1).id]));
    return first === "dependents" ? items.toReversed() : items;
  };
  expect(inBatches(chain(500), { isInput: true })).toHaveLength(501);
  for (const length of [501, 20_000])
    expect(() => inBatches(chain(length), { isInput: true })).toThrow("exceeds 500 objects");
  expect(inBatches(chain(600)).flat()).toHaveLength(601);
});
