import { hash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { connect } from "../../../src/index.js";
import {
  installController,
  runningController,
  startController,
  team,
} from "../../support/controller.js";
import { startLink } from "../../support/link.js";
import {
  annotated,
  claim,
  configMap,
  deployment,
  widget,
  widgetCrd,
} from "../../support/objects.js";
import { ownSandbox } from "../../support/sandbox.js";
import { eventually } from "../../support/scenario.js";

const world = runningController();
const inline = (...objects) => ({ source: { inline: objects } });
const containing = (text) => expect.stringContaining(text);
const tamper = (namespace, name, k) =>
  world.admin.client.patch("ConfigMap", { namespace, name, patch: { data: { k } } });

describe.concurrent("drift", () => {
  it("repairs an edit, a deletion and a removed label through the watch", async () => {
    const { namespace, put, until, live, events } = await world.team();
    const { client } = world.admin;
    await put("shop", inline(configMap("a"), configMap("b"), configMap("c"), deployment("web")));
    await until("shop");

    await tamper(namespace, "a", "edited");
    await eventually(async () => expect((await live("ConfigMap", "a")).data.k).toBe("v"));
    await client.delete("ConfigMap", { namespace, name: "b" });
    await eventually(async () => expect(await live("ConfigMap", "b")).toBeDefined());
    const patch = { metadata: { labels: { "keelson.dev/name": null } } };
    await client.patch("ConfigMap", { namespace, name: "c", patch });
    await eventually(async () =>
      expect((await live("ConfigMap", "c")).metadata.labels["keelson.dev/name"]).toBe("shop"),
    );
    const messages = (await events()).map(({ message }) => message).join("\n");
    expect(messages).toContain('(took .data.k from "someone")');
  });

  it("only reports with drift: Report, and still applies a new revision", async () => {
    const { namespace, put, until, live } = await world.team();
    await put("shop", { ...inline(configMap("a"), configMap("b")), drift: "Report" });
    await until("shop");
    await tamper(namespace, "a", "edited");
    await world.admin.client.delete("ConfigMap", { namespace, name: "b" });
    const message = `2 objects drifted: ConfigMap/${namespace}/a: .data.k by "someone"\n  ConfigMap/${namespace}/b: deleted`;
    await until("shop", { state: "Warning", reason: "Drifted", ready: "False", message });
    expect((await live("ConfigMap", "a")).data.k).toBe("edited");

    await put("shop", { ...inline(configMap("a", { k: "2" }), configMap("b")), drift: "Report" });
    await until("shop");
    await tamper(namespace, "a", "edited");
    await until("shop", { reason: "Drifted" });
    await tamper(namespace, "a", "2");
    await until("shop");
  });

  it("backs off from another writer, with a Warning", async () => {
    const { namespace, put, until, live } = await world.team();
    await put("shop", inline(configMap("a")));
    await until("shop");
    for (let round = 0; round < 4; round++) {
      await tamper(namespace, "a", "theirs");
      await eventually(async () => expect((await live("ConfigMap", "a")).data.k).toBe("v"));
    }
    const message = containing('.data.k by "someone"');
    await until("shop", { state: "Warning", reason: "Contested", ready: "True", message });
    await tamper(namespace, "a", "theirs");
    await eventually(async () => expect((await live("ConfigMap", "a")).data.k).toBe("v"));
  });

  it("leaves a suspended set alone, and catches up when resumed", async () => {
    const { namespace, put, until, live } = await world.team();
    await put("shop", inline(configMap("a")));
    await until("shop");
    await put("shop", { ...inline(configMap("a"), configMap("b")), suspend: true });
    await until("shop", { reason: "Suspended" });
    await tamper(namespace, "a", "edited");
    expect(await live("ConfigMap", "b")).toBeUndefined();
    await put("shop", inline(configMap("a"), configMap("b")));
    await until("shop");
    expect((await live("ConfigMap", "a")).data.k).toBe("v");
  });
});

describe.concurrent("drift: Report on a hub that is restored without status", () => {
  const db = (password) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "db" },
    stringData: { password },
  });

  /** A Ready Manifest whose source is a Secret. `restore` makes both anew, with new UIDs. */
  async function reporting() {
    const team = await world.team();
    const { namespace } = team;
    const { client } = world.admin;
    const ref = { namespace, name: "source" };
    const store = (...items) => {
      const stringData = { all: JSON.stringify({ apiVersion: "v1", kind: "List", items }) };
      return client.apply({ apiVersion: "v1", kind: "Secret", metadata: ref, stringData });
    };
    const put = () => team.put("shop", { source: { secret: { name: "source" } }, drift: "Report" });
    await store(configMap("a"), configMap("b"), db("one"));
    await put();
    await team.until("shop");
    const restore = async (...items) => {
      await world.controller.lose(client, namespace, "shop");
      await client.delete("Secret", ref);
      // The Manifest may come back before its source.
      await put();
      await team.until("shop", { reason: "InvalidSource" });
      await store(...items);
    };
    const values = async () => [
      (await team.live("ConfigMap", "a")).data.k,
      atob((await team.live("Secret", "db")).data.password),
    ];
    return { ...team, store, restore, values };
  }

  it.for(["1", "2"])(
    "leaves the drift, also of a Secret in format %s, and applies the next revision",
    async (version) => {
      const { namespace, store, restore, until, values } = await reporting();
      const inventory = { namespace, name: "keelson.shop" };
      await world.admin.client.patch("Secret", {
        ...inventory,
        patch: { stringData: { version } },
      });
      await tamper(namespace, "a", "hotfix");
      const patch = { stringData: { password: "by hand" } };
      await world.admin.client.patch("Secret", { namespace, name: "db", patch });
      await restore(configMap("a"), configMap("b"), db("one"));
      await until("shop", { reason: "Drifted", revision: containing("sha256"), objects: 3 });
      expect(await values()).toEqual(["hotfix", "by hand"]);
      await store(configMap("a"), configMap("b"), db("two"));
      await until("shop");
      expect(await values()).toEqual(["v", "two"]);
    },
  );

  it("leaves new drift of an object whose earlier drift was put in the source", async () => {
    const { namespace, store, restore, until, values } = await reporting();
    const source = [configMap("a", { k: "hotfix" }), configMap("b"), db("one")];
    await tamper(namespace, "a", "hotfix");
    await until("shop", { reason: "Drifted" });
    await store(...source);
    await until("shop");
    await tamper(namespace, "a", "again");
    await restore(...source);
    await until("shop", { reason: "Drifted" });
    expect(await values()).toEqual(["again", "one"]);
  });

  it.for([
    ["an edit", [configMap("a"), configMap("b", { k: "2" }), db("one")], "one"],
    ["another Secret value", [configMap("a"), configMap("b"), db("two")], "two"],
  ])("applies a source that has had %s meanwhile", async ([, source, password]) => {
    const { namespace, restore, until, values } = await reporting();
    await tamper(namespace, "a", "hotfix");
    await restore(...source);
    await until("shop", { state: "Ready", objects: source.length });
    expect(await values()).toEqual(["v", password]);
  });

  it("refuses a source that lacks a member, as an old backup would, until adopt is set", async () => {
    const { namespace, restore, until, values, live, patch } = await reporting();
    await tamper(namespace, "a", "hotfix");
    await restore(configMap("a"), db("one"));
    await until("shop", { reason: "Refused", message: containing("from an old backup?") });
    expect(await values()).toEqual(["hotfix", "one"]);
    expect(await live("ConfigMap", "b")).toBeDefined();
    await patch("shop", { spec: { adopt: true } });
    await until("shop", { state: "Ready", objects: 2 });
    expect(await values()).toEqual(["v", "one"]);
    expect(await live("ConfigMap", "b")).toBeUndefined();
  });
});

describe.concurrent("status", () => {
  const fromText = async ({ namespace, put }, all) => {
    await world.admin.client.apply(configMap("source", { all }, { namespace }));
    await put("shop", { source: { configMap: { name: "source" } } });
  };

  it("shows a warning about the input in the message, and once in an Event", async () => {
    const team = await world.team();
    await fromText(
      team,
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: a, k: b}}",
    );
    const { message } = await team.until("shop");
    expect(message).toMatch(/^1 object applied\nwarning: ConfigMap\/source\/all/);
    await team.patch("shop", { metadata: { annotations: { "keelson.dev/reconcile-at": "now" } } });
    await team.until("shop", { lastHandledReconcileAt: "now", message });
    await eventually(async () =>
      expect((await team.events()).filter(({ reason }) => reason === "InputWarning")).toMatchObject(
        [{ type: "Warning", count: 1, message: message.split("warning: ")[1] }],
      ),
    );
  });

  it("salts the revision of a ConfigMap that holds a Secret", async () => {
    const team = await world.team();
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "db" } };
    const all = JSON.stringify({ ...secret, stringData: { password: "hunter2" } });
    await fromText(team, all);
    const guess = `sha256:${hash("sha256", JSON.stringify([{ all }, null]))}`;
    expect((await team.until("shop")).revision).not.toBe(guess);
  });
});

describe.concurrent("health", () => {
  it("fails at the timeout with the Pod's reason, and prunes only once healthy", async () => {
    const { namespace, put, patch, until, live } = await world.team();
    await put("shop", inline(deployment("old")));
    await until("shop");
    await put("shop", inline(deployment("new", { fail: "image-pull" })));
    await eventually(async () =>
      expect(JSON.stringify(await world.admin.client.list("Pod", { namespace }))).toContain(
        "ImagePullBackOff",
      ),
    );
    await patch("shop", { spec: { timeout: "1s" } });
    await until("shop", {
      state: "Error",
      reason: "NotHealthy",
      message: containing("ImagePullBackOff"),
    });
    expect(await live("Deployment", "old")).toBeDefined();
    await put("shop", { ...inline(deployment("new")), timeout: "5m" });
    await until("shop");
    expect(await live("Deployment", "old")).toBeUndefined();
  });

  it("judges by the Manifest's CEL checks, and refuses a bad one", async () => {
    const { namespace, put, until } = await world.team();
    const checked = (current) => ({
      ...inline(configMap("a")),
      healthChecks: [{ apiVersion: "v1", kind: "ConfigMap", current }],
    });
    await put("shop", checked("data.k =="));
    await until("shop", { state: "Error", reason: "InvalidInput" });
    await put("shop", checked("has(data.go)"));
    await until("shop", { state: "Processing", reason: "Progressing" });
    await world.admin.client.patch("ConfigMap", {
      namespace,
      name: "a",
      patch: { data: { go: "" } },
    });
    await until("shop");
  });

  it("waits for the sets that it depends on, and names a cycle", async () => {
    const { put, until, live } = await world.team();
    await put("shop", { ...inline(configMap("a")), dependsOn: [{ name: "base" }] });
    await until("shop", { state: "Processing", reason: "DependencyNotReady" });
    expect(await live("ConfigMap", "a")).toBeUndefined();
    const base = { ...inline(configMap("b")), setName: "base" };
    await put("first", { ...base, dependsOn: [{ name: "shop" }] });
    await until("first", { state: "Error", message: containing("base → shop → base") });
    await put("first", base);
    await until("shop");
  });
});

describe.concurrent("deletion", () => {
  it("needs no source, and keeps data for a later delete", async ({ onTestFinished }) => {
    const { namespace, put, until, remove, gone, live } = await world.team();
    const data = {
      all: [configMap("a"), claim("data")].map((it) => JSON.stringify(it)).join("\n"),
    };
    await world.admin.client.apply(configMap("source", data, { namespace }));
    await put("shop", { source: { configMap: { name: "source" } }, wait: false });
    await until("shop");
    await world.admin.client.delete("ConfigMap", { namespace, name: "source" });
    await remove("shop");
    await gone("shop");
    expect(await live("ConfigMap", "a")).toBeUndefined();
    expect(await live("PersistentVolumeClaim", "data")).toBeDefined();
    const cluster = await connect({ kubeconfig: world.hub.kubeconfig });
    onTestFinished(() => cluster.close());
    await cluster.objectSet("shop", { namespace }).delete({ deleteData: true });
    expect(await live("PersistentVolumeClaim", "data")).toBeUndefined();
    expect(await live("Secret", "keelson.shop")).toBeUndefined();
  });

  it("releases the objects with deletion: Orphan", async () => {
    const { put, until, remove, gone, live } = await world.team();
    await put("shop", { ...inline(configMap("a")), deletion: "Orphan" });
    await until("shop");
    await remove("shop");
    await gone("shop");
    expect((await live("ConfigMap", "a")).metadata.labels).toBeUndefined();
  });

  it("refuses a second Manifest for a set, whose deletion touches nothing", async () => {
    const { namespace, put, until, remove, gone, live } = await world.team();
    await put("first", { ...inline(configMap("a")), setName: "shop" });
    await until("first");
    for (const name of ["second", "third"]) {
      await put(name, { ...inline(configMap("b")), setName: "shop" });
      await until(name, {
        state: "Error",
        message: containing(`managed by Manifest ${namespace}/first`),
      });
    }
    await remove("second");
    await gone("second");
    expect(await live("ConfigMap", "a")).toBeDefined();
    await remove("first");
    await until("third");
    expect(await live("ConfigMap", "a")).toBeUndefined();
  });

  it("takes over from a Manifest that is not on this hub only with adopt", async () => {
    const { namespace, put, until, live } = await world.team();
    const reconcile = { managedBy: { name: "Manifest elsewhere/shop", confirm: async () => {} } };
    await world.admin.objectSet("shop", { namespace }).apply([configMap("a")], { reconcile });
    await put("shop", inline(configMap("b")));
    await until("shop", { reason: "Conflict", message: containing("Manifest elsewhere/shop") });
    expect(await live("ConfigMap", "a")).toBeDefined();
    await put("shop", { ...inline(configMap("b")), adopt: true });
    await until("shop");
  });

  it("says so when the inventory went first", async () => {
    const { namespace, put, until, remove, gone, events } = await world.team();
    await put("shop", { ...inline(configMap("a")) });
    await until("shop");
    // Without a source, no reconcile writes the inventory again.
    await put("shop", { source: { configMap: { name: "absent" } } });
    await until("shop", { reason: "InvalidSource" });
    await world.admin.client.delete("Secret", { namespace, name: "keelson.shop" });
    await remove("shop");
    await gone("shop");
    await eventually(async () =>
      expect((await events()).map((it) => it.message).join()).toContain("inventory was deleted"),
    );
  });

  it("tells once of a pruned object that a finalizer holds", async () => {
    const { namespace, put, patch, until, events } = await world.team();
    await put(
      "shop",
      inline(configMap("a"), configMap("b", { k: "v" }, { finalizers: ["example.com/hold"] })),
    );
    await until("shop");
    await put("shop", inline(configMap("a")));
    for (const round of ["1", "2"]) {
      await patch("shop", { metadata: { annotations: { "keelson.dev/reconcile-at": round } } });
      await until("shop", {
        lastHandledReconcileAt: round,
        message: containing("example.com/hold"),
      });
    }
    await world.admin.client.patch("ConfigMap", {
      namespace,
      name: "b",
      patch: { metadata: { finalizers: null } },
    });
    await until("shop");
    expect((await events()).filter(({ message }) => message.startsWith("deleted"))).toMatchObject([
      { count: 1 },
    ]);
  });

  it("spares a set of the same name that it never applied", async () => {
    const { namespace, put, until, remove, gone, live } = await world.team();
    await world.admin.objectSet("shop", { namespace }).apply([configMap("a")]);
    await put("shop", { source: { configMap: { name: "absent" } } });
    await until("shop", { state: "Error" });
    await remove("shop");
    await gone("shop");
    expect(await live("ConfigMap", "a")).toBeDefined();
  });
});

describe("a controller whose requests are recorded", () => {
  const hub = ownSandbox();

  it("writes nothing while idle, even in full checks", async ({ onTestFinished }) => {
    const admin = await connect({ kubeconfig: hub().kubeconfig, owner: { field: "someone" } });
    const link = await startLink({
      server: hub().server,
      kubeconfig: await installController(hub()),
    });
    const controller = await startController(link.kubeconfig);
    onTestFinished(
      async () => void (await Promise.all([controller.kill(), admin.close(), link.close()])),
    );
    const { namespace, put, until, read, live, events } = await team(hub(), admin);
    // Only a Manifest that had to wait says in an Event, its last, that it is Ready.
    const healthChecks = [{ apiVersion: "v1", kind: "ConfigMap", current: "has(data.go)" }];
    await put("shop", {
      ...inline(configMap("a"), deployment("web")),
      interval: "1s",
      healthChecks,
    });
    await until("shop", { reason: "Progressing" });
    await admin.client.patch("ConfigMap", {
      namespace,
      name: "a",
      patch: { data: { go: "" } },
    });
    await until("shop");
    const state = async () => {
      const objects = [
        read("shop"),
        live("ConfigMap", "a"),
        live("Deployment", "web"),
        live("Secret", "keelson.shop"),
      ];
      return (await Promise.all(objects)).map(({ metadata }) => metadata.resourceVersion);
    };
    await eventually(async () =>
      expect((await events()).some(({ reason }) => reason === "Ready")).toBe(true),
    );
    const ours = async () => (await events()).filter((it) => it.involvedObject.kind === "Manifest");
    const before = [await state(), await ours()];

    // A full check dry-runs each member. By the third, two checks are over.
    const dryRuns = () => link.requests.filter(({ path }) => /configmaps\/a\?.*dryRun/.test(path));
    link.requests.length = 0;
    await eventually(() => expect(dryRuns().length).toBeGreaterThanOrEqual(3));
    expect([await state(), await ours()]).toEqual(before);
  });
});

it("keeps retrying a resource until its operator has created the CRD", async () => {
  const { namespace, put, until } = await world.team();
  const group = `${namespace}.example.com`;
  const metadata = annotated({ "config.kubernetes.io/depends-on": "Deployment/operator" });
  await put("shop", { source: { inline: [deployment("operator"), widget(group, "w", metadata)] } });
  await until("shop", { state: "Processing", message: expect.stringContaining("has no Widget") });
  await world.admin.manager.apply([widgetCrd(group)]);
  await until("shop", { state: "Ready", objects: 2 });
});
