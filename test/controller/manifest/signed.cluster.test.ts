import { afterAll, beforeAll, expect, it } from "vitest";
import { pushCharts } from "../../support/chart-repository.js";
import { keelson } from "../../support/command.js";
import { runningController } from "../../support/controller.js";
import { formats, keyPair, sign } from "../../support/cosign.js";
import { configMap, secret } from "../../support/objects.js";
import { startRegistry } from "../../support/registry.js";
import { shop } from "../charts.js";
import { yaml } from "../git.js";

const world = runningController();
let registry, ours, theirs;
beforeAll(async () => {
  [registry, ours, theirs] = await Promise.all([
    startRegistry({ login: true }),
    keyPair(),
    keyPair(),
  ]);
});
afterAll(() => registry.stop());

const folders = {
  bundle: (k) => ({
    "kustomization.yaml": "resources: [a.yaml]",
    "a.yaml": yaml(configMap("app", { k })),
  }),
  legacy: (k) => shop("1.0.0", {}, k),
};

it.for(formats)("takes an artifact only with our signature, as a %s one", async (format) => {
  const { namespace, put, until, live } = await world.team();
  const { client } = world.admin;
  await client.create(secret("login", registry.login, { namespace }));
  await client.create(secret("keys", { "cosign.pub": ours.publicKey }, { namespace }));
  const repository = `${registry.host}/${namespace}`;
  const push = (k) => registry.push(`${namespace}:1`, { folder: folders[format](k) });
  const signWith = (key, digest) => sign(`${repository}@${digest}`, key, { ...registry, format });
  const reconcile = () => keelson(["reconcile", "shop", "-n", namespace], world.hub);
  const value = async () => (await live("ConfigMap", "app")).data.k;

  const first = await push("1");
  await signWith(ours, first);
  const access = { pullSecret: "login", plainHTTP: true, signedBy: { secret: "keys" } };
  await put("shop", { source: { oci: { ref: `${repository}:1`, path: "deploy", ...access } } });
  await until("shop", { state: "Ready", revision: first });

  const second = await push("2");
  expect((await reconcile()).stderr).toMatch(/has no signature/);
  await signWith(theirs, second);
  expect((await reconcile()).stderr).toMatch(/none of the given keys/);
  await client.patch("ConfigMap", { namespace, name: "app", patch: { data: { k: "x" } } });
  await expect.poll(value).toBe("1");
  await until("shop", { reason: "InvalidSource", revision: first });

  await signWith(ours, second);
  expect([(await reconcile()).code, await value()]).toEqual([0, "2"]);
});

it("is healthy to status on a signed chart, as long as its version is the highest", async (t) => {
  const { namespace, put, until } = await world.team();
  const open = await startRegistry();
  t.onTestFinished(() => open.stop());
  await pushCharts(`${open.host}/charts`, shop());
  await sign(`${open.host}/charts/shop:1.0.0`, ours);
  await world.admin.client.create(secret("keys", { "cosign.pub": ours.publicKey }, { namespace }));
  const access = { plainHTTP: true, signedBy: { secret: "keys" } };
  await put("shop", {
    source: { chart: { repo: `oci://${open.host}/charts`, name: "shop", ...access } },
  });
  await until("shop");
  const status = () => keelson(["status", "shop", "-n", namespace], world.hub);
  expect(await status()).toMatchObject({ code: 0, stderr: "" });
  await pushCharts(`${open.host}/charts`, shop("1.1.0"));
  await sign(`${open.host}/charts/shop:1.1.0`, ours);
  expect((await status()).stdout).toContain("has moved to 1.1.0@");
});
