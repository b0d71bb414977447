import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { basic, login, startFront } from "../../oci/front.js";
import { runningController } from "../../support/controller.js";
import { configMap, deployment } from "../../support/objects.js";
import { kubectl } from "../../support/programs.js";
import { startRegistry } from "../../support/registry.js";
import { eventually, failure } from "../../support/scenario.js";

// With one worker, whatever held it would hold up every other Manifest.
const world = runningController("--concurrency", "1");
let registry;
beforeAll(async () => void (registry = await startRegistry()));
afterAll(() => registry.stop());

const yaml = (name, value = "v") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: {k: "${value}"}\n`;
const store = (kind, namespace, files) =>
  world.admin.client.apply({
    apiVersion: "v1",
    kind,
    metadata: { namespace, name: "source" },
    data: Object.fromEntries(
      Object.entries(files).map(([key, text]) => [
        key,
        kind === "Secret" ? Buffer.from(text).toString("base64") : text,
      ]),
    ),
  });

describe.concurrent("sources", () => {
  it("converges inline objects, as kubectl sees too", async () => {
    const { namespace, put, live, events } = await world.team();
    await put("shop", { source: { inline: [configMap("a"), deployment("web")] } });
    await kubectl(world.hub, [
      "-n",
      namespace,
      "wait",
      "--for=condition=Ready",
      "manifest/shop",
      "--timeout=60s",
    ]);
    expect((await live("Deployment", "web")).status.availableReplicas).toBe(1);
    expect(await kubectl(world.hub, ["-n", namespace, "get", "manifests"])).toMatch(
      /shop +Ready +True +Ready/,
    );
    const messages = (await events()).map(({ message }) => message).join("\n");
    expect(messages).toContain(`created ConfigMap/${namespace}/a`);
  });

  it.each([
    ["ConfigMap", "configMap"],
    ["Secret", "secret"],
  ])("follows a %s that comes late and changes", async (kind, field) => {
    const { namespace, put, until, live } = await world.team();
    await put("shop", { source: { [field]: { name: "source" } } });
    await until("shop", {
      state: "Error",
      reason: "InvalidSource",
      message: expect.stringContaining("does not exist"),
    });
    await store(kind, namespace, {
      one: yaml("a"),
      "two.yaml": `\ufeff${yaml("b").replaceAll("\n", "\r\n")}`,
    });
    const { revision } = await until("shop");
    expect(await live("ConfigMap", "b")).toBeDefined();

    await store(kind, namespace, { one: yaml("a", "new") });
    await until("shop", { state: "Ready", revision: expect.not.stringContaining(revision) });
    expect((await live("ConfigMap", "a")).data).toEqual({ k: "new" });
    expect(await live("ConfigMap", "b")).toBeUndefined();
  });

  it("follows a tag when asked, and prunes nothing after a failed fetch", async () => {
    const { put, patch, until, live } = await world.team();
    const oci = (tag) => ({
      source: { oci: { ref: `${registry.host}/shop:${tag}`, plainHTTP: true } },
    });
    const first = await registry.push("shop:1", { file: yaml("a") });
    await put("shop", oci(1));
    await until("shop", { state: "Ready", revision: first });

    const second = await registry.push("shop:1", {
      folder: { "a.yaml": yaml("a"), "more/b.yaml": yaml("b") },
    });
    await patch("shop", { metadata: { annotations: { "keelson.dev/reconcile-at": "now" } } });
    await until("shop", { state: "Ready", revision: second, lastHandledReconcileAt: "now" });

    await put("shop", oci("absent"));
    await until("shop", { state: "Error", reason: "InvalidSource", revision: second });
    expect(await live("ConfigMap", "b")).toBeDefined();
  });

  it("reports a broken source with its place, keeps the set, and does not spin", async () => {
    const { namespace, put, until, live, events, read } = await world.team();
    await store("ConfigMap", namespace, { one: yaml("a"), two: yaml("b") });
    await put("shop", { source: { configMap: { name: "source" } } });
    await until("shop");
    await store("ConfigMap", namespace, { one: yaml("a"), two: "kind: [" });
    const { conditions } = await until("shop", {
      state: "Error",
      message: expect.stringContaining("ConfigMap/source/two:"),
    });
    expect(conditions.map(({ type, status }) => `${type}=${status}`)).toEqual([
      "Ready=False",
      "Stalled=True",
    ]);
    const { metadata } = await read("shop");

    // Another Manifest's whole life is time enough for a hot loop to show.
    await put("other", { source: { inline: [deployment("web")] } });
    await until("other");
    expect((await read("shop")).metadata.resourceVersion).toBe(metadata.resourceVersion);
    expect((await events()).filter(({ reason }) => reason === "InvalidSource")).toMatchObject([
      { count: 1 },
    ]);
    expect(await live("ConfigMap", "b")).toBeDefined();
  });

  it("shows no value of a Secret source, in an object of any kind", async () => {
    const { namespace, put, until, events } = await world.team();
    const object = configMap("a", { k: "v" }, { labels: { token: "hunter2 is no label" } });
    await store("Secret", namespace, { one: JSON.stringify(object) });
    await put("shop", { source: { secret: { name: "source" } } });
    const status = await until("shop", {
      state: "Error",
      message: expect.stringContaining("metadata.labels"),
    });
    await store("Secret", namespace, { one: yaml("a", "${keelson.hunter2}") });
    await until("shop", {
      reason: "InvalidSource",
      message: expect.stringContaining("a variable is not"),
    });
    await eventually(async () => expect(await events()).toHaveLength(2));
    expect(JSON.stringify([status, await events(), world.controller.logs()])).not.toContain(
      "hunter2",
    );
  });

  it("fills in variables as text, and refuses an undefined one before any write", async () => {
    const { put, until, live } = await world.team();
    const source = { inline: [configMap("a", { k: "${keelson.region}" }), configMap("b")] };
    await put("shop", { source });
    await until("shop", {
      state: "Error",
      message: expect.stringContaining("${keelson.region} is not defined"),
    });
    expect(await live("ConfigMap", "b")).toBeUndefined();
    await put("shop", { source, variables: { region: "eu\nkind: x" } });
    await until("shop");
    expect((await live("ConfigMap", "a")).data).toEqual({ k: "eu\nkind: x" });
  });
});

describe("a registry that asks for credentials", () => {
  it("is pulled from with the pullSecret, once that is right, and not without", async () => {
    const { namespace, put, until, live, events, remove } = await world.team();
    const revision = await registry.push("private:1", { file: yaml("a") });
    const { host } = await startFront(registry, ({ request, response, forward }) =>
      request.headers.authorization === basic("right")
        ? forward()
        : response.writeHead(401, { "www-authenticate": 'Basic realm="private"' }).end(),
    );
    const setPassword = (password) =>
      store("Secret", namespace, { ".dockerconfigjson": login(host, password).dockerConfig });
    const oci = { ref: `${host}/private@${revision}`, plainHTTP: true };
    const refused = { state: "Error", message: expect.stringContaining("cannot pull") };

    await setPassword("hunter2");
    await put("shop", { source: { oci: { ...oci, pullSecret: "source" } } });
    const status = await until("shop", refused);
    await setPassword("right");
    await until("shop", { state: "Ready", revision });
    expect(await live("ConfigMap", "a")).toBeDefined();
    expect(JSON.stringify([status, await events(), world.controller.logs()])).not.toMatch(
      /hunter2|cm9ib3Q6/,
    );

    await put("shop", { source: { oci } });
    await until("shop", refused);
    await remove("shop");
  });
});

describe("the only worker", () => {
  it("is not held by a wait for health", async () => {
    const { put, until, live } = await world.team();
    const healthChecks = [{ apiVersion: "v1", kind: "ConfigMap", current: "false" }];
    await put("stuck", { source: { inline: [configMap("a")] }, healthChecks });
    await eventually(async () => expect(await live("ConfigMap", "a")).toBeDefined());
    await put("other", { source: { inline: [configMap("b")] } });
    await until("other");
    await until("stuck", { state: "Processing", reason: "Progressing" });
  });

  it("is not held by another namespace's source that does not answer", async () => {
    const [slow, other] = await Promise.all([world.team(), world.team()]);
    await registry.push("slow:1", { file: yaml("a") });
    const held = [];
    const { host } = await startFront(registry, (exchange) =>
      exchange.isBlob ? exchange.forward() : held.push(exchange),
    );
    await slow.put("shop", { source: { oci: { ref: `${host}/slow:1`, plainHTTP: true } } });
    await eventually(() => expect(held).toHaveLength(1));
    await other.put("shop", { source: { inline: [configMap("a")] } });
    await other.until("shop");

    // The first request still stands, so it was not a timeout that freed the worker.
    expect(held.map(({ response }) => response.destroyed)).toEqual([false]);
    await held[0].forward();
    await slow.until("shop");
  });
});

describe.concurrent("the schema", () => {
  const source = { inline: [configMap("a")] };
  it.each([
    [{}, "spec.source: Required"],
    [{ source: {} }, "exactly one of"],
    [{ source: { ...source, secret: { name: "a" } } }, "exactly one of"],
    [{ source, interval: "often" }, "spec.interval"],
    [{ source, interval: "0s" }, "from 1s"],
    [{ source, drift: "Ignore" }, "spec.drift"],
    [{ source, serviceAccountName: "other:admin" }, "spec.serviceAccountName"],
    [{ source, cluster: { secret: "other/prod" } }, "spec.cluster.secret"],
    [{ source, resource: { apiVersion: "v1", kind: "X" } }, "spec.resource.metadata"],
  ])("refuses %j", async (spec, message) => {
    const { put } = await world.team();
    expect((await failure(put("shop", spec))).message).toContain(message);
  });

  it("keeps the cluster, the set's name and its namespace as they are", async () => {
    const { put } = await world.team();
    await put("shop", { source });
    for (const change of [
      { cluster: { secret: "b" } },
      { setName: "b" },
      { targetNamespace: "b" },
    ]) {
      expect((await failure(put("shop", { source, ...change }))).message).toContain("is immutable");
    }
  });
});
