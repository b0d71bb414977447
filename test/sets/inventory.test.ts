import { randomBytes, randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { defaultOwner } from "../../src/apply/owner.js";
import { idOf } from "../../src/objects/identity.js";
import { refusalOfSize } from "../../src/sets/inventory/inventory-secret.js";
import { pack, unpack } from "../../src/sets/inventory/inventory.js";
import { deletionLimit } from "../../src/sets/prune/deletion-limit.js";
import { applySetIdOf, identifySet } from "../../src/sets/set-identity.js";

const set = identifySet(defaultOwner, "shop", "team-a");

/** Names that do not compress, which is the worst case. */
function inventoryOf(size, settled) {
  const members = Array.from({ length: size }, (_, n) => {
    const ref = {
      apiVersion: "apps/v1",
      kind: "Deployment",
      namespace: `ns-${n % 100}`,
      name: randomUUID(),
    };
    const state = {
      uid: randomUUID(),
      digest: randomBytes(12).toString("base64url"),
      resourceVersion: String(9e9 + n * 7919),
      generation: n % 50,
    };
    return { id: idOf(ref), ref, dependsOn: [], ...(settled && state) };
  });
  return { group: "keelson.dev", members: new Map(members.map((it) => [it.id, it])) };
}

describe("the inventory", () => {
  it("reads back what was packed", () => {
    const inventory = inventoryOf(3, true);
    const [first] = inventory.members.values();
    Object.assign(first, { dependsOn: ["Job.batch/a/b"], keep: true, job: "Failed" });
    expect(unpack(pack(inventory), "s")).toEqual(inventory);
  });

  it("drops the checksums of fields, and no member, where they would not fit", () => {
    const inventory = inventoryOf(100, true);
    const bare = pack(inventory);
    for (const member of inventory.members.values()) member.fields = randomUUID();
    expect(unpack(pack(inventory, bare.length * 2), "s")).toEqual(inventory);
    expect(pack(inventory, bare.length)).toEqual(bare);
  });

  it("holds 10,000 members, and its estimate for unwritten ones is on the safe side", () => {
    expect(refusalOfSize(set, inventoryOf(10_000, false))).toBeUndefined();
    const growth = pack(inventoryOf(10_000, true)).length - pack(inventoryOf(10_000, false)).length;
    expect(growth / 10_000).toBeLessThan(48);
    expect(refusalOfSize(set, inventoryOf(16_000, false))?.message).toContain("would not fit");
  });

  it("does not take few members for a fit when their names are huge", () => {
    const inventory = inventoryOf(2, true);
    for (const member of inventory.members.values()) {
      member.ref.name = randomBytes(600_000).toString("base64url");
      member.id = idOf(member.ref);
    }
    expect(refusalOfSize(set, inventory)?.message).toContain("would not fit");
  });

  it.each([
    ["cut short", pack(inventoryOf(3, true)).subarray(0, 60), "is damaged"],
    ["missing a column", gzipSync('{"name":["a"],"kind":["B"]}'), "is damaged"],
    ["a gzip bomb", gzipSync(Buffer.alloc(65 * 2 ** 20)), "limit of 64 MiB"],
  ])("is refused when it is %s", (_, bytes, message) => {
    expect(() => unpack(bytes, "s")).toThrow(message);
  });
});

it("derives the ApplySet id as the specification's example does", () => {
  expect(applySetIdOf("test-foo", "test-ns", "Foo", "foo.bar")).toBe(
    "applyset-f9Rk5tKHoB72oV1tU2iFKxDwL8MBZTjMHFQ8V9WNNlA-v1",
  );
});

it.each(["", "Shop", "a.b", "a,b=c", "x".repeat(64)])("refuses %j as a set's name", (name) => {
  expect(() => identifySet(defaultOwner, name, "default")).toThrow("a set's name must be");
});

it.each([
  [undefined, 4, 3],
  [undefined, 12, 6],
  [undefined, 101, 50],
  [0, 100, 0],
  ["25%", 10, 2],
])("limits deletions, given %s and %i members, to %i", (maxDeletes, size, limit) => {
  expect(deletionLimit(maxDeletes, size)).toBe(limit);
});
