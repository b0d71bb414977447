import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { request } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { parsePointer } from "../../src/objects/field-path.js";
import { jsonPatch } from "../../src/objects/json-patch.js";
import { admissionWebhook, serveWebhooks, webhookConfigurations } from "../../src/runtime/index.js";
import { newAuthority, serverCertificate } from "../../src/sandbox/certificate.js";
import { startLocalWebhooks } from "../../src/sandbox/index.js";

const authority = newAuthority();
const pair = serverCertificate(authority.key);
const hookOf = (options) => admissionWebhook("ConfigMap", { resource: "configmaps", ...options });
const reviewOf = (fields = {}) =>
  JSON.stringify({
    apiVersion: "admission.k8s.io/v1",
    request: {
      uid: "1",
      operation: "CREATE",
      object: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" }, ...fields },
    },
  });

async function serving({ onTestFinished }, handlers, { certificate, key } = pair, options = {}) {
  const folder = await mkdtemp(join(tmpdir(), "keelson-webhook-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "tls.crt"), certificate);
  await writeFile(join(folder, "tls.key"), key);
  const [host, onError] = ["127.0.0.1", vi.fn()];
  const where = { certificate: folder, host, port: 0, onError, ...options };
  const server = await serveWebhooks([hookOf(handlers)], where);
  onTestFinished(server.close);
  const path = `/${handlers.mutate ? "mutate" : "validate"}/configmaps.core.k8s.io`;
  const send = async (body = reviewOf(), more = {}) => {
    const target = { host, port: server.port, ca: authority.certificate, agent: false };
    const sent = request({ ...target, method: "POST", path, ...more }).end(body);
    const [response] = await once(
      sent.on("error", () => {}),
      "response",
    );
    const answer = await text(response);
    return response.statusCode === 200 && body ? JSON.parse(answer).response : response.statusCode;
  };
  return { server, send, onError };
}

describe("the server", () => {
  it("sends no patch if nothing changed", async (t) => {
    const { send } = await serving(t, { mutate: (map) => (map.data = undefined) });
    expect(await send()).toEqual({ uid: "1", allowed: true, warnings: [] });
  });

  it("refuses what is no review of its kind, and goes on", async (t) => {
    const validate = vi.fn();
    const { send } = await serving(t, { validate });
    expect(await send("", { method: "GET", path: "/healthz" })).toBe(200);
    expect(await send("", { method: "GET" })).toBe(405);
    expect(await send("{}", { path: "/other" })).toBe(404);
    expect(await send("{}", { headers: { "content-length": 8 * 2 ** 20 } })).toBe(413);
    for (const body of ["{", "null", "{}", reviewOf({ metadata: { name: { toString: 1 } } })]) {
      expect(await send(body)).toBe(400);
    }
    const deep = reviewOf({ data: "DEEP" }).replace('"DEEP"', "[".repeat(1e5) + "]".repeat(1e5));
    for (const body of [reviewOf({ kind: "Pod" }), deep]) {
      expect(await send(body)).toMatchObject({ allowed: false });
    }
    expect(validate).not.toHaveBeenCalled();
    expect(await send()).toMatchObject({ allowed: true });
  });

  it("denies whatever a handler throws", async (t) => {
    const { send } = await serving(t, { validate: () => Promise.reject(Object.create(null)) });
    expect(await send()).toMatchObject({ allowed: false, status: { code: 500 } });
  });

  it("gives up on a handler that hangs, and fires its signal", async (t) => {
    const validate = vi.fn(() => new Promise(() => {}));
    const { send, onError } = await serving(t, { validate, timeoutSeconds: 1 });
    expect(await send()).toBe(503);
    expect(validate.mock.lastCall[1].signal.aborted).toBe(true);
    expect(onError.mock.lastCall[0].message).toContain("did not validate within 1s");
  });

  it("sends the whole of an answer under way before it closes", async (t) => {
    const large = "x".repeat(2 ** 21);
    let closed;
    const { server, send } = await serving(t, {
      async mutate(map) {
        closed = server.close();
        await new Promise(setImmediate);
        map.data = { large };
      },
    });
    expect(JSON.parse(atob((await send()).patch))[0].value.large).toHaveLength(large.length);
    await closed;
  });

  const otherAlgorithm = generateKeyPairSync("ed25519").privateKey.export({
    type: "pkcs8",
    format: "pem",
  });
  it.for([
    ["an empty certificate", { certificate: "" }],
    ["half a chain", { certificate: pair.certificate + authority.certificate.slice(0, 200) }],
    [
      "a chain cut after a header",
      { certificate: `${pair.certificate}-----BEGIN CERTIFICATE-----\n` },
    ],
    ["half a key", { key: pair.key.slice(0, 99) }],
    ["a key of another algorithm", { key: otherAlgorithm }],
  ] as const)("does not take %s", async ([, fault], t) => {
    const started = serving(t, { validate() {} }, { ...pair, ...fault });
    await expect(started).rejects.toThrow(/^cannot use .*tls.crt and .*tls.key: /);
  });
});

describe("a definition", () => {
  const validate = () => {};
  it.each([
    [{}, "mutate or validate"],
    [{ validate, resource: undefined }, "a resource"],
    [{ validate, name: "short" }, "three or more parts"],
    [{ validate, operations: ["create"] }, "operations out of"],
    [{ mutate: validate, operations: ["DELETE"] }, "CREATE or UPDATE"],
    [{ validate, timeoutSeconds: 5000 }, "from 1 to 30"],
    [{ validate, mutates: validate }, "no option mutates"],
  ])("with %j is refused", (options, cause) => {
    expect(() => hookOf(options)).toThrow(cause);
  });

  const service = { namespace: "ops", name: "operator" };
  const maps = hookOf({ validate });
  it.each([
    [[maps], {}, "a service or a url"],
    [[maps], { url: "http://localhost" }, "https://"],
    [[maps], { service, caBundle: pair.certificate + pair.key }, "no private key"],
    [[maps, maps], { service }, "give one a name"],
    [[admissionWebhook("Pod", { resource: "pods", validate })], { service }, "its own Pods"],
  ])("gets no faulty configuration (%#)", (webhooks, options, cause) => {
    expect(() => webhookConfigurations(webhooks, { name: "demo", ...options })).toThrow(cause);
  });

  it("is not registered locally with a cluster elsewhere", async () => {
    const cluster = { config: { server: "https://cluster.invalid" } };
    await expect(startLocalWebhooks(cluster, [maps])).rejects.toThrow("use a sandbox");
  });
});

it("makes a JSON patch that turns any value into any other", () => {
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(null, 0, "", true, 2n ** 60n),
      fc.array(tie("value"), { maxLength: 4 }),
      fc.dictionary(fc.constantFrom("a", "0", "/", "~", "~1", "-", "length"), tie("value"), {
        maxKeys: 3,
      }),
    ),
  }));
  const property = fc.property(value, value, (before, after) => {
    const patched = structuredClone({ root: before });
    for (const { op, path, value } of jsonPatch({ root: before }, { root: after })) {
      const keys = [...parsePointer(path)];
      const last = keys.pop();
      const parent = keys.reduce((it, key) => it[key], patched);
      if (Array.isArray(parent))
        parent.splice(+last, op === "add" ? 0 : 1, ...(op === "remove" ? [] : [value]));
      else if (op === "remove") delete parent[last];
      else parent[last] = value;
    }
    expect(patched.root).toEqual(after);
  });
  fc.assert(property, { numRuns: 500 });
});
