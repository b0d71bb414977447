import { inspect } from "node:util";
import { describe, expect, it, vi } from "vitest";
import { ahead } from "../support/link.js";
import { widget, widgetCrd } from "../support/objects.js";
import { kubectl } from "../support/programs.js";
import { sharedSandbox, uniqueName } from "../support/sandbox.js";
import { caseObject, configMap, failureOf, linked } from "./fixtures.js";

const longWait = { timeout: 30_000 };

describe.concurrent("KubeClient", () => {
  it("creates, reads, replaces, patches and deletes, always naming the kind", async () => {
    const { client, namespace } = await linked();
    const at = { namespace, name: "m" };
    const kind = { apiVersion: "v1", kind: "ConfigMap" };
    const created = await client.create({ kind: "ConfigMap", metadata: at, data: { a: "1" } });
    await client.replace({ ...created, data: { a: "2" } });
    await expect(client.replace(created)).rejects.toMatchObject({
      code: "Conflict",
      afterRetry: false,
      object: { ...kind, ...at },
    });
    await client.patch("ConfigMap", { ...at, patch: { data: { b: "3" } } });
    const patch = [{ op: "add", path: "/data/c", value: "4" }];
    await client.patch("ConfigMap", { ...at, type: "json", patch });
    await client.apply(configMap(namespace, "m", { d: "5" }), { dryRun: true });
    await client.delete("ConfigMap", { ...at, dryRun: true });
    expect((await client.get("ConfigMap", at)).data).toEqual({ a: "2", b: "3", c: "4" });

    const head = { ...kind, metadata: expect.objectContaining(at) };
    const metadataOnly = true;
    expect(await client.get("ConfigMap", { ...at, metadataOnly })).toEqual(head);
    expect(await client.apply(configMap(namespace), { metadataOnly })).toEqual(head);
    const only = { namespace, fieldSelector: "metadata.name=m" };
    expect((await client.list("ConfigMap", { ...only, metadataOnly })).items).toEqual([head]);
    expect((await client.list("ConfigMap", only)).items).toMatchObject([head]);

    await expect(client.delete("ConfigMap", { ...at, uid: "other" })).rejects.toMatchObject({
      code: "Conflict",
    });
    expect(await client.delete("ConfigMap", at)).toBeUndefined();
    expect(await client.find("ConfigMap", at)).toBeUndefined();
    expect(await client.find("ConfigMap", { ...at, namespace: "absent" })).toBeUndefined();
    await expect(client.delete("ConfigMap", at)).rejects.toMatchObject({ code: "NotFound" });
  });

  it("returns what lingers after a delete, and reaches a subresource of another kind", async () => {
    const { client, namespace } = await linked();
    const metadata = { namespace, name: "m" };
    await client.create({ kind: "ServiceAccount", metadata });
    const request = { apiVersion: "authentication.k8s.io/v1", kind: "TokenRequest", metadata };
    const token = await client.create(request, { parent: "ServiceAccount", subresource: "token" });
    expect(token).toMatchObject({ kind: "TokenRequest", status: { token: expect.any(String) } });
    expect(await client.delete("ServiceAccount", metadata)).toBeUndefined();

    await client.apply({ kind: "ConfigMap", metadata: { ...metadata, finalizers: ["a.b/c"] } });
    expect((await client.delete("ConfigMap", metadata))?.metadata.deletionTimestamp).toBeDefined();
    expect((await client.delete("Namespace", { name: namespace }))?.kind).toBe("Namespace");
  });

  it("names the other manager in a conflict, and takes the field when forced", async () => {
    const { client, namespace } = await linked();
    await client.apply(configMap(namespace), { fieldManager: "other" });
    const mine = configMap(namespace, "m", { k: "mine" });
    expect((await failureOf(client.apply(mine))).causes).toEqual([
      { reason: "FieldManagerConflict", message: 'conflict with "other"', field: ".data.k" },
    ]);
    expect((await client.apply(mine, { force: true })).data).toEqual({ k: "mine" });
  });

  it("stores awkward characters and 64-bit integers exactly", async () => {
    const { client, namespace } = await linked();
    const controls = String.fromCharCode(...Array.from({ length: 0xa1 }, (_, code) => code));
    const k = `${controls}\u2028\u2029\ufeff\ufffe\uffff 😀 "\\u0085`;
    expect((await client.apply(configMap(namespace, "m", { k }))).data).toEqual({ k });

    const spec = {
      terminationGracePeriodSeconds: 9007199254740993n,
      containers: [{ name: "c", image: "example.invalid/app" }],
    };
    const template = { apiVersion: "v1", kind: "PodTemplate", metadata: { namespace, name: "t" } };
    expect(await client.apply({ ...template, template: { spec } })).toMatchObject({
      template: { spec },
    });
    expect(
      await kubectl(sharedSandbox(), ["get", "podtemplate/t", "-n", namespace, "-ojson"]),
    ).toContain("9007199254740993");
  });

  it("keeps names as text in a URL, and never lets one address a collection", async () => {
    const { client, link, namespace } = await linked();
    const name = "a b?watch=1#é:c";
    await client.apply({ kind: "Role", metadata: { namespace, name } });
    expect((await client.get("Role", { namespace, name })).metadata.name).toBe(name);
    link.requests.length = 0;
    for (const bad of ["", ".", "..", "a/b", "%2e", "\ud800", undefined as never]) {
      const error = await failureOf(client.delete("Role", { namespace, name: bad }));
      expect(error.code).toBe("InvalidInput");
    }
    const everywhere = client.list("Role", { namespace: "" });
    await expect(everywhere).rejects.toMatchObject({ code: "InvalidInput" });
    expect(link.requests).toEqual([]);
  });

  it("lists from the server's cache if it may lag, and in pages if that fails", async () => {
    const { client, link, namespace } = await linked();
    await client.create({ kind: "Role", metadata: { namespace, name: "a" } });
    const list = async () => (await client.list("Role", { namespace, mayLag: true })).items;
    const cached = () => link.requests.filter(({ path }) => path.includes("resourceVersion=0"));
    await expect.poll(list).toHaveLength(1);
    expect(cached()).not.toEqual([]);
    link.intercept(({ path }) =>
      path.includes("resourceVersion=0") ? { status: 400 } : undefined,
    );
    expect(await list()).toHaveLength(1);
  });

  it("follows pages, stops at a limit, and starts again when a page has expired", async () => {
    const { client, link, namespace } = await linked();
    const names = ["a", "b", "c", "d", "e"];
    await Promise.all(
      names.map((name) => client.create({ kind: "Role", metadata: { namespace, name } })),
    );
    const list = async (limit?: number) =>
      (await client.list("Role", { namespace, limit })).items.map((role) => role.metadata.name);
    let expired = false;
    link.intercept(
      ({ path }) =>
        expired && path.includes("continue=")
          ? { status: 410, body: { kind: "Status" } }
          : undefined,
      ahead(
        ({ path }) => /limit=\d{2,}/.test(path),
        ({ path, headers }) => (headers[":path"] = path.replace(/limit=\d+/, "limit=2")),
      ),
    );
    expect(await list()).toEqual(names);
    expect(link.requests.filter(({ path }) => path.includes("continue="))).toHaveLength(2);
    expect(await list(3)).toEqual(["a", "b", "c"]);
    expired = true;
    expect(await list()).toEqual(names);
  });

  it.for([
    ["duplicate-env", "env"],
    ["duplicate-port", "ports"],
    ["unknown-field", "replicaz"],
    ["wrong-type", "data.port"],
  ])("permanent-500: %s fails at once, naming the field", async ([file, field]) => {
    const { client, link, namespace } = await linked();
    const error = await failureOf(
      client.apply(caseObject(`permanent-500/${file}.yaml`, namespace)),
    );
    expect(error).toMatchObject({ status: 500, code: "Rejected", retryable: false });
    expect(error.message).toContain(field);
    expect(link.requests).toHaveLength(1);
  });

  it("refuses an unknown field of a custom resource, in its spec or its metadata", async () => {
    const { client, namespace } = await linked();
    const group = `${uniqueName("g")}.example.com`;
    const spec = { type: "object", properties: { size: { type: "integer" } } };
    const openAPIV3Schema = { type: "object", properties: { spec } };
    await client.apply(widgetCrd(group, { schema: { openAPIV3Schema } }));
    await vi.waitFor(() => client.apply(widget(group, "old", { namespace })), longWait);
    for (const name of ["old", "new"]) {
      const inSpec = { ...widget(group, name, { namespace }), spec: { sise: 1 } };
      await expect(client.apply(inSpec)).rejects.toThrow(".spec.sise");
      const inMetadata = widget(group, name, { namespace, lables: {} });
      await expect(client.apply(inMetadata)).rejects.toThrow(".metadata.lables");
    }
  });

  it("stale-managedfields-version: the 500 is permanent, and the old version is gone", async ({
    expect,
  }) => {
    const { client, direct, namespace } = await linked();
    const group = `${uniqueName("g")}.example.com`;
    const file = (name: string) =>
      caseObject(`stale-managedfields-version/${name}.yaml`, namespace, group);
    await direct.apply(file("crd-1"));
    await vi.waitFor(() => client.apply(file("1")), longWait);
    await direct.apply(file("crd-2"));
    const at = { namespace, name: "w" };
    await expect
      .poll(() => client.find(file("1"), at).catch((error) => error.message))
      .toContain(`does not serve Widget in ${group}/v1beta1; it serves Widget in ${group}/v1`);
    expect((await client.discovery.findAnyVersion(file("1")))?.apiVersion).toBe(`${group}/v1`);
    expect(await failureOf(client.apply(file("2")))).toMatchObject({
      status: 500,
      code: "Rejected",
    });
  });

  it("secret-leak: no error holds a value, whether sent or stored", async () => {
    const { client, namespace } = await linked();
    const file = (name: string) => caseObject(`secret-leak/${name}.yaml`, namespace);
    await client.apply(file("1"));
    const at = { namespace, name: "s" };
    const attempts = ["bad-base64", "nested", "not-a-map", "number"].flatMap((name) => [
      () => client.apply(file(name)),
      () => client.replace(file(name)),
      () => client.patch("Secret", { ...at, patch: file(name) }),
      () => client.patch("Secret", { ...at, patch: file(name), type: "strategic" }),
    ]);
    const patch = [{ op: "add", path: "/data/pin", value: 731942 }];
    attempts.push(() => client.patch("Secret", { ...at, type: "json", patch }));
    for (const attempt of attempts) {
      const error = await failureOf(attempt());
      expect(error.code, error.message).toBe("Rejected");
      expect(inspect(error, { depth: null })).not.toMatch(/CANARY|Q0FOQVJZ|731942/);
    }
    expect((await failureOf(client.apply(file("number")))).message).toContain(".stringData.pin");
  });

  it("does not read a gateway's 404 as absence, or quote its page", async () => {
    const { client, link, namespace } = await linked();
    link.intercept(({ path }) => {
      if (path.includes("configmaps")) return { status: 404, body: "<html>CANARY</html>" };
    });
    const error = await failureOf(client.find("ConfigMap", { namespace, name: "m" }));
    expect(error).toMatchObject({ status: 404, code: "Unavailable" });
    link.intercept(() => ({ status: 200, body: "<html>CANARY</html>" }));
    const other = await failureOf(client.list("ConfigMap"));
    expect(other.message).toContain("did not answer with JSON");
    expect(inspect([error, other])).not.toContain("CANARY");
  });

  it("reports each warning once", async () => {
    const warnings: string[] = [];
    const { client, namespace } = await linked({ onWarning: (text) => warnings.push(text) });
    await Promise.all([1, 2, 3].map(() => client.list("Endpoints", { namespace })));
    expect(warnings).toEqual([expect.stringMatching(/^v1 Endpoints is deprecated/)]);
  });

  it("impersonates over the same connection, and outlives the impersonating client", async () => {
    const { client, link, namespace } = await linked();
    const other = client.impersonating({ user: "zoë", groups: ["a", "b, c"] });
    const review = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
    expect((await other.create(review)).status).toEqual({
      userInfo: { username: "zoë", groups: ["a", "b, c", "system:authenticated"] },
    });
    await expect(other.list("Secret", { namespace })).rejects.toMatchObject({ code: "Forbidden" });
    await other.close();
    await client.list("Secret", { namespace });
    expect(link.connections()).toBe(1);
    for (const user of ["", " ", "a\r\nb: c"]) {
      expect(() => client.impersonating({ user })).toThrow("cannot impersonate");
    }
  });
});
