import { gunzipSync, gzipSync } from "node:zlib";
import { describe, it } from "vitest";
import { connect } from "../../src/index.js";
import { keelson } from "../support/command.js";
import { isWrite, outage } from "../support/link.js";
import { configMap, deployment } from "../support/objects.js";
import { sharedSandbox } from "../support/sandbox.js";
import { eventually, failure, scenario } from "../support/scenario.js";

async function listing(t) {
  const s = await scenario(t);
  const { namespace } = s;
  return {
    ...s,
    add: (name) => s.cluster.objectSet(name, { namespace }).apply([configMap(name)]),
    shop: async () => (await s.admin.listSets({ namespace })).find(({ name }) => name === "shop"),
    list: (...args) => keelson(["list", "-n", namespace, ...args], sharedSandbox()),
    async edit(name, change) {
      const { data } = await s.live("Secret", `keelson.${name}`);
      const packed = JSON.parse(String(gunzipSync(Buffer.from(data.inventory, "base64"))));
      change(packed);
      const inventory = gzipSync(JSON.stringify(packed)).toString("base64");
      await s.tamper("Secret", `keelson.${name}`, { data: { inventory } });
    },
  };
}

describe.concurrent("the list of sets", () => {
  it("has each set's revision, source and outcome", async (t) => {
    const { namespace, list } = await listing(t);
    for (const k of ["1", "2"]) {
      const input = JSON.stringify(configMap("a", { k }));
      await keelson(["apply", "shop", "-n", namespace, "-f", "-"], { ...sharedSandbox(), input });
    }
    t.expect((await list()).stdout).toMatch(
      /^NAMESPACE +NAME +MEMBERS +REVISION +OUTCOME +UPDATED +SOURCE\n\S+ +shop +1 +2 +Healthy +\S+ +stdin\n$/,
    );
    const set = { name: "shop", namespace, members: 1, updatedAt: t.expect.any(String) };
    t.expect(JSON.parse((await list("-o", "json")).stdout).sets).toEqual([
      { ...set, revision: 2, source: "stdin", outcome: "Healthy" },
    ]);
  });

  it("shows why an inventory is of no use, and lists the others", async (t) => {
    const { add, edit, tamper, list, namespace } = await listing(t);
    await Promise.all(["bare", "cut", "fine", "newer", "odd", "old"].map(add));
    await tamper("Secret", "keelson.bare", { data: null, metadata: { annotations: null } });
    await tamper("Secret", "keelson.cut", { data: { inventory: btoa("cut") } });
    await tamper("Secret", "keelson.newer", { data: { version: btoa("99") } });
    await edit("odd", (it) => (it.history.records = 7));
    await edit("old", (it) => delete it.history);
    const other = await connect({ ...sharedSandbox(), owner: { group: "example.com" } });
    t.onTestFinished(() => other.close());
    await other.objectSet("theirs", { namespace }).apply([configMap("theirs")]);

    const { code, stdout } = await list();
    const [rows, causes] = stdout.split("\n\n").map((part) => part.trim().split("\n"));
    t.expect(code).toBe(0);
    t.expect(rows.slice(1).map((row) => row.split(/ +/).slice(1, 5).join(" "))).toEqual([
      "bare 0 ? Damaged",
      "cut 1 ? Damaged",
      "fine 1 1 Healthy",
      "newer 1 ? NewerFormat",
      "odd 1 ? Damaged",
      "old 1 none Unknown",
      "theirs 1 1 Healthy",
    ]);
    t.expect(causes).toEqual(
      [
        /bare: .*names no format/,
        /cut: .*cannot be unpacked; restore it/,
        /newer: .*format 99.*upgrade/,
        /odd: .*cannot be unpacked/,
      ].map((pattern) => t.expect.stringMatching(pattern)),
    );
  });

  it("shows a run that is under way, and then that it failed", async (t) => {
    const { set, shop } = await listing(t);
    const stop = new AbortController();
    const stuck = deployment("web", { spec: { minReadySeconds: 500 } });
    const run = failure(set.apply([stuck], { signal: stop.signal }));
    await eventually(async () => t.expect(await shop()).toMatchObject({ outcome: "Running" }));
    stop.abort();
    await run;
    t.expect(await shop()).toMatchObject({ revision: 1, outcome: "Failed" });
  });

  it("shows a killed run, even one that made no revision", async (t) => {
    const { add, tamper, shop } = await listing(t);
    await add("shop");
    const annotations = {
      "keelson.dev/lock-id": "laptop",
      "keelson.dev/lock-renewed": new Date(0).toISOString(),
    };
    await tamper("Secret", "keelson.shop", { metadata: { annotations } });
    t.expect(await shop()).toMatchObject({ outcome: "Interrupted", lockedBy: "laptop" });
    await add("shop");
    t.expect(await shop()).toMatchObject({ revision: 1, outcome: "Healthy" });
  });

  it("takes an unfinished revision to be running only while a controller manages it", async (t) => {
    const { add, edit, shop } = await listing(t);
    await add("shop");
    await edit("shop", (it) => delete it.history.records[0].outcome);
    t.expect((await shop()).outcome).toBe("Interrupted");
    await edit("shop", (it) => (it.claimant = "Manifest a/shop"));
    t.expect((await shop()).outcome).toBe("Running");
    await edit("shop", (it) => (it.claimantDetails = { state: "Suspended" }));
    t.expect((await shop()).outcome).toBe("Interrupted");
  });

  it("shows a failed repair of a revision that was healthy, until one succeeds", async (t) => {
    const { add, tamper, link, shop } = await listing(t);
    await add("shop");
    await tamper("ConfigMap", "shop", { data: { k: "drifted" } });
    link.intercept((it) => (isWrite(it) && it.path.includes("/configmaps/") ? outage : undefined));
    await failure(add("shop"));
    t.expect(await shop()).toMatchObject({
      revision: 1,
      outcome: "Failed",
      cause: t.expect.stringMatching(/shop was left unwritten/),
    });
    link.intercept();
    await add("shop");
    t.expect(await shop()).toMatchObject({ revision: 1, outcome: "Healthy" });
  });

  it("is read in small pages with no other request, and leaves out copies", async (t) => {
    const { admin, cluster, link, namespace } = await listing(t);
    const create = (name, set) =>
      admin.client.create({
        apiVersion: "v1",
        kind: "Secret",
        metadata: { name, namespace, labels: { "keelson.dev/inventory": set } },
      });
    await Promise.all(Array.from({ length: 60 }, (_, n) => create(`keelson.s${n}`, `s${n}`)));
    await create("backup", "s1");
    t.expect(await cluster.listSets({ namespace })).toHaveLength(60);
    t.expect(link.requests.map(({ path }) => /limit=50(&continue)?/.exec(path)?.[0])).toEqual([
      "limit=50",
      "limit=50&continue",
    ]);
  });
});
