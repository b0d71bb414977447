import { describe, expect, it } from "vitest";
import { defaultSetNameOf } from "../../../src/controller/reconciler/set-name.js";
import { settingsOf } from "../../../src/controller/reconciler/settings.js";
import { isDnsLabel } from "../../../src/objects/identity.js";
import { claim, configMap } from "../../support/objects.js";
import { eventually } from "../../support/scenario.js";
import { forgetDetails, kindNamed, operators } from "./operators.js";

const [Site, Cache, OtherSite] = [kindNamed("Site"), kindNamed("Cache"), kindNamed("Site")];
const declaring = (name: string, settings = {}) => ({
  resolveSpec: () => ({ objects: [configMap(name)] }),
  settings: () => settings,
});
const setOf = (object) => object.metadata.labels["example.com/name"];

it("gives each resource a valid name of its own, which must never change", () => {
  const nameOf = (name, more = {}) =>
    defaultSetNameOf({ apiVersion: "a.io/v1", kind: "Site", metadata: { name, ...more } });
  expect(nameOf("hello", { namespace: "shop" })).toBe("site-hello-13fee999");
  const long = "x".repeat(250);
  const names = [
    ...["a.b", "a-b", "a--b", `${long}1`, `${long}2`, `${"x".repeat(21)}.y`].map((it) =>
      nameOf(it),
    ),
    nameOf("a-b", { namespace: "shop" }),
  ];
  expect(new Set(names.filter(isDnsLabel)).size).toBe(7);
});

describe.concurrent("resources of one name", () => {
  it("have a set each, whatever their kinds and groups", async (test) => {
    const { run, create, remove, live } = await operators(test);
    const kinds = { a: Site, b: Cache, c: OtherSite };
    for (const [child, kind] of Object.entries(kinds)) {
      run(kind, declaring(child, { adopt: true }));
      const { status } = await create(kind);
      expect(setOf(await live("ConfigMap", child))).toBe(status.setName);
    }
    await remove(Cache);
    const children = await Promise.all(["a", "b", "c"].map((name) => live("ConfigMap", name)));
    expect(children.map(Boolean)).toEqual([true, false, true]);
  });

  it.for([Cache, OtherSite])("never take a live one's set, even by adopt", async (kind, test) => {
    const { run, create, remove, live } = await operators(test);
    run(Site, declaring("a", { setName: "shared" }));
    await create(Site);
    run(kind, declaring("b", { setName: "shared", adopt: true }));
    await create(kind, { reason: "Conflict" });
    await remove(kind);
    expect(await live("ConfigMap", "a")).toBeDefined();
  });
});

describe.concurrent("a set with its resource's bare name", () => {
  it.for(["nothing", "status", "inventory"])("keeps it, with %s lost", async (lost, test) => {
    const { run, create, edit, remove, live, tamper, admin, namespace } = await operators(test);
    const stop = run(Site, declaring("a", { setName: "w" }));
    await create(Site);
    await stop();
    const before = await live("ConfigMap", "a");
    await forgetDetails(admin, namespace, "w");
    await tamper(Site, "w", { status: lost === "status" ? null : { setName: null } }, "status");
    if (lost === "inventory") await admin.client.delete("Secret", { namespace, name: "keelson.w" });

    if (lost !== "inventory") {
      run(OtherSite, declaring("c", { adopt: true }));
      expect((await create(OtherSite)).status.setName).not.toBe("w");
    }
    run(Site, declaring("a"));
    expect((await edit(Site, { n: 1 })).status.setName).toBe("w");
    run(Cache, declaring("b", { adopt: true }));
    await create(Cache);
    expect(await live("ConfigMap", "a")).toEqual(before);
    await remove(Site);
    expect(await live("ConfigMap", "a")).toBeUndefined();
  });

  it("goes, with the data that it kept, only to a resource that declares that", async (test) => {
    const { run, create, remove, live } = await operators(test);
    const resolveSpec = () => ({ objects: [claim("w")] });
    const stop = run(Site, { resolveSpec, settings: () => ({ setName: "w", wait: false }) });
    await create(Site);
    await remove(Site);
    await stop();
    run(Cache, {
      resolveSpec: (_, { setName }) => ({ objects: [claim(setName)] }),
      settings: () => ({ adopt: true, deleteData: true, wait: false }),
    });
    expect((await create(Cache)).status.setName).not.toBe("w");
    run(Site, { resolveSpec, settings: () => ({ wait: false }) });
    expect((await create(Site)).status.setName).toBe("w");
    expect((await live("PersistentVolumeClaim", "w")).metadata.deletionTimestamp).toBeUndefined();
  });
});

it.concurrent("applies and deletes a resource with a dot in its name", async (test) => {
  const { run, create, remove, live } = await operators(test);
  run(Site, declaring("a"));
  await create(Site, { name: "www.example.com" });
  expect(await live("ConfigMap", "a")).toBeDefined();
  await remove(Site, { name: "www.example.com" });
  expect(await live("ConfigMap", "a")).toBeUndefined();
});

it.concurrent.for(["setName", "targetNamespace"])(
  "lets a resource go whose %s is not valid",
  async (setting, test) => {
    const { run, create, remove } = await operators(test);
    run(Site, declaring("a", { [setting]: "a.b" }));
    const { status } = await create(Site, { reason: "InvalidInput" });
    expect(status.conditions[0].message).toContain('"a.b"');
    await remove(Site);
  },
);

it.concurrent(
  "is not hindered by the set of the same name that holds the resource",
  async (test) => {
    const { run, admin, namespace, live } = await operators(test);
    run(Site, declaring("a"));
    const outer = admin.objectSet("w", { namespace });
    await outer.apply([{ ...Site, metadata: { name: "w" } }]);
    await eventually(async () => expect(await live("ConfigMap", "a")).toBeDefined());
    await outer.delete();
    expect(await live("ConfigMap", "a")).toBeUndefined();
  },
);

it.concurrent.for(["setName", "targetNamespace"])(
  "leaves no set behind when its %s changes",
  async (setting, test) => {
    const { run, create, edit, remove, live } = await operators(test);
    run(Site, { ...declaring("a"), settings: ({ spec }) => spec });
    await create(Site);
    const { status } = await edit(Site, { [setting]: "other" }, "InvalidInput");
    expect(status.conditions[0].message).toContain("cannot become");
    await remove(Site);
    expect(await live("ConfigMap", "a")).toBeUndefined();
  },
);

it("keeps a cluster-scoped resource's set where it is, when the operator moves", () => {
  const resource = { ...Site, metadata: { name: "w" }, status: { setNamespace: "first" } };
  const { targetNamespace } = settingsOf(resource, {}, { context: { namespace: "second" } });
  expect(targetNamespace).toBe("first");
});
