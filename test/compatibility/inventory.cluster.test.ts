// The fixtures are exactly as a release stored them. Never edit or regenerate them.
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { readManifests } from "../../src/index.js";
import { configMap, job, secret } from "../support/objects.js";
import { createFromExport } from "../support/restore.js";
import { outcomes, scenario } from "../support/scenario.js";

async function stored(t, path) {
  const s = await scenario(t);
  const objects = await readManifests(join(import.meta.dirname, path));
  for (const object of objects) await createFromExport(s.admin, object, { managedFields: true });
  return { ...s, objects };
}

const digestOf = ({ data }, name) => {
  const packed = JSON.parse(gunzipSync(Buffer.from(data.inventory, "base64")).toString());
  return packed.digest[packed.name.indexOf(name)];
};

it("migrates format 1's digests of Secrets, and writes no member", async (t) => {
  const { cluster, admin, link, objects } = await stored(t, "format-1/secrets.yaml");
  const set = cluster.objectSet("vault", { namespace: "default" });
  const input = [secret("login", { password: "hunter22" }), configMap("settings")];
  expect(outcomes(await set.apply(input))).toEqual({});
  expect(link.writes().filter(({ path }) => !path.includes("/keelson.vault"))).toEqual([]);

  const [before, after] = [
    objects.at(-1),
    await admin.client.get("Secret", { name: "keelson.vault" }),
  ];
  expect(atob(after.data.version)).toBe("2");
  expect(digestOf(after, "login")).not.toBe(digestOf(before, "login"));
  expect(digestOf(after, "settings")).toBe(digestOf(before, "settings"));
  link.requests.length = 0;
  await set.apply(input);
  expect(link.requests.filter(({ method }) => method !== "GET")).toEqual([]);
});

it.for([
  ["a controller, which recorded only failures", "Manifest team/shop", "Complete"],
  ["the command line", undefined, "Unfinished"],
])("reads format 1's note of an unfinished Job from %s", async ([, claimant, outcome], t) => {
  const { set, live, tamper } = await scenario(t);
  await set.apply([job("once", { spec: { ttlSecondsAfterFinished: 600 } })], { wait: false });
  const { data } = await live("Secret", "keelson.shop");
  const packed = JSON.parse(gunzipSync(Buffer.from(data.inventory, "base64")).toString());
  const inventory = gzipSync(JSON.stringify({ ...packed, claimant })).toString("base64");
  await tamper("Secret", "keelson.shop", { data: { version: btoa("1"), inventory } });
  const [member] = (await set.inventory({})).members.values();
  expect(member.job).toBe(outcome);
});

it("opens format 2, with what it notes of members that left", async (t) => {
  const { admin } = await stored(t, "format-2/inventory.yaml");
  const { members } = await admin.objectSet("bank", { namespace: "default" }).inventory({});
  expect(Object.fromEntries(members)).toMatchObject({
    "StatefulSet.apps/default/new": { volumes: { prefixes: ["data-new-"], secrets: ["new"] } },
    "PersistentVolumeClaim/default/data-old-0": { fromTemplate: true },
    "Secret/default/old": { keyTo: ["data-old-0"], left: { of: 4 } },
    "ConfigMap/default/conf-b4h2c9dk5t": {
      left: { allowed: true },
      neededBy: { id: "Deployment.apps/default/web", spec: expect.stringMatching(/^.{16}$/) },
    },
  });
});

it("opens a history of format 1, and rolls back to its first revision", async (t) => {
  const { admin, cluster } = await stored(t, "history-1/chart.yaml");
  const set = cluster.objectSet("archive", { namespace: "default" });
  expect((await set.history()).revisions).toMatchObject([
    { revision: 1, source: "shop 1.0.0", outcome: "Healthy", message: "first" },
    { revision: 2, user: "sandbox-admin", time: "2026-12-31T22:48:21.646Z" },
  ]);
  expect((await set.get()).values).toEqual({ size: 2 });
  expect(outcomes(await set.rollback())).toEqual({
    "ConfigMap/archive": "configured",
    "Secret/archive": "configured",
    "ConfigMap/archive-hook": "created Hook",
  });
  const { data } = await admin.client.get("Secret", { name: "archive" });
  expect(atob(data.password)).toBe("eQa0lKTUbs6T");
});

it("opens a history of format 2, whose revision holds a document as text", async (t) => {
  const { cluster, link } = await stored(t, "history-2/stored.yaml");
  const set = cluster.objectSet("notes", { namespace: "default" });
  const input = await readManifests(join(import.meta.dirname, "history-2/input.yaml"));
  expect((await set.get({ revision: 2 })).objects).toEqual(input);
  const { members } = await set.inventory({});
  expect([...members.values()].map((it) => it.textDigest.length)).toEqual([16, 16]);
  expect(outcomes(await set.apply(input))).toEqual({});
  expect(link.writes().filter(({ path }) => path.includes("/configmaps"))).toEqual([]);
  expect(outcomes(await set.rollback())).toEqual({ "ConfigMap/notes-edited": "configured" });
});
