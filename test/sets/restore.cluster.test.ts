import { describe, it } from "vitest";
import { configMap, secret, service } from "../support/objects.js";
import { restore } from "../support/restore.js";
import { failure, outcomes, scenario } from "../support/scenario.js";

const [a, b, old] = [configMap("a"), configMap("b"), secret("old")];

/** A set of three, and an export of its members and of its inventory. */
async function backedUp(t) {
  const s = await scenario(t);
  await s.set.apply([a, b, old]);
  const members = await Promise.all([a, b, old].map((it) => s.live(it, it.metadata.name)));
  const loseInventory = () =>
    s.admin.client.delete("Secret", { namespace: s.namespace, name: "keelson.shop" });
  return {
    ...s,
    exported: members,
    inventory: await s.live("Secret", "keelson.shop"),
    loseInventory,
  };
}

describe.concurrent.for([true, false])(
  "a restore of all, with managedFields %s",
  (managedFields) => {
    it("prunes as before, and then rests", async (t) => {
      const { set, admin, exported, inventory, link } = await backedUp(t);
      await restore(admin, [...exported, inventory], { managedFields });
      t.expect(outcomes(await set.apply([a, b]))).toEqual({ "Secret/old": "deleted" });
      link.requests.length = 0;
      await set.apply([a, b]);
      t.expect(link.requests.filter(({ method }) => method !== "GET")).toEqual([]);
    });

    it("removes a field that leaves the input, and not one that it never held", async (t) => {
      const { set, admin, live, tamper, inventory } = await backedUp(t);
      await restore(admin, [await tamper("ConfigMap", "a", { data: { theirs: "x" } }), inventory], {
        managedFields,
      });
      t.expect(outcomes(await set.apply([a, b, old]))).toEqual({});
      await set.apply([configMap("a", { other: "v" }), b, old]);
      t.expect((await live("ConfigMap", "a")).data).toEqual({ other: "v", theirs: "x" });
    });

    it("still knows its members after a run that changes nothing", async (t) => {
      const { set, admin, exported, inventory } = await backedUp(t);
      await restore(admin, [...exported, inventory], { managedFields });
      await set.apply([a, b], { prune: false });
      t.expect(Object.values(outcomes(await set.delete()))).toEqual(Array(3).fill("deleted"));
    });
  },
);

describe.concurrent.for(["kept", "lost"])(
  "members restored beside an inventory that is %s",
  (state) => {
    async function restored(t, managedFields) {
      const s = await backedUp(t);
      await restore(s.admin, s.exported, { managedFields });
      if (state === "lost") await s.loseInventory();
      s.link.requests.length = 0;
      return s;
    }

    it("are taken back by our field manager", async (t) => {
      const { set } = await restored(t, true);
      t.expect(outcomes(await set.apply([a, b]))["Secret/old"]).toBe("deleted");
    });

    it("fail the run without it, and are not forgotten", async (t) => {
      const { set, link } = await restored(t, false);
      t.expect((await failure(set.apply([a, b]))).message).toMatch(
        /Secret\/.*\/old: .*backup.*--adopt/,
      );
      t.expect((await failure(set.delete())).message).toContain("3 objects cannot be deleted");
      t.expect(link.writes()).toEqual([]);
      await set.apply([a, b], { prune: false });
      t.expect(outcomes((await failure(set.apply([a, b]))).changes)).toEqual({
        "Secret/old": "failed Replaced",
      });
      t.expect(outcomes(await set.apply([a, b], { adopt: true }))).toEqual({
        "Secret/old": "deleted",
      });
    });
  },
);

describe.concurrent("a lost inventory", () => {
  it("is rebuilt from kinds that the input lacks, and not from what inherits the labels", async (t) => {
    const { set, admin, namespace, live, link } = await scenario(t);
    await set.apply([a, service("web", { selector: { app: "web" } })]);
    await admin.manager.wait([{ kind: "Endpoints", metadata: { name: "web" } }], { namespace });
    await admin.client.delete("Secret", { namespace, name: "keelson.shop" });
    t.expect(outcomes(await set.plan([a]))).toEqual({ "Service/web": "deleted" });
    link.requests.length = 0;
    t.expect(outcomes(await set.delete())).toEqual({
      "Service/web": "deleted",
      "ConfigMap/a": "deleted",
    });
    t.expect(await live("Secret", "keelson.shop")).toBeUndefined();
  });

  it("still holds the prune to the limit", async (t) => {
    const { set, loseInventory } = await backedUp(t);
    await loseInventory();
    t.expect((await failure(set.apply([configMap("c"), configMap("d")]))).code).toBe("Refused");
  });
});

it.concurrent("finds the members that an older inventory does not list", async (t) => {
  const { set, admin, inventory, live } = await backedUp(t);
  await set.apply([a, b, old, service("newer")]);
  const { uid } = (await live("Secret", "keelson.shop")).metadata;
  await restore(admin, [{ ...inventory, metadata: { ...inventory.metadata, uid } }], {
    managedFields: true,
  });
  t.expect(outcomes(await set.apply([a, b, old]))).toEqual({ "Service/newer": "deleted" });
});
