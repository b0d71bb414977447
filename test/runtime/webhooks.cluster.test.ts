import { mkdir, mkdtemp, rename, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { connect, Scheme } from "../../src/index.js";
import { admissionWebhook, serveWebhooks, webhookConfigurations } from "../../src/runtime/index.js";
import { newAuthority, serverCertificate } from "../../src/sandbox/certificate.js";
import { startLocalWebhooks } from "../../src/sandbox/index.js";
import { widgetCrd } from "../support/objects.js";
import { freshNamespace, sharedSandbox, uniqueName } from "../support/sandbox.js";
import { eventually, failure } from "../support/scenario.js";

const group = `${uniqueName("hooks")}.example.com`;
const Widget = new Scheme().register(`${group}/v1`, "Widget");
const definition = widgetCrd(group, { subresources: { status: {} } });

const warnings: string[] = [];
let cluster, client, namespace;
beforeAll(async () => {
  const onWarning = (message) => warnings.push(message);
  cluster = await connect({ kubeconfig: sharedSandbox().kubeconfig, onWarning });
  client = cluster.client;
  namespace = await freshNamespace();
  await cluster.manager.apply([definition]);
});
afterAll(async () => {
  await client.delete("CustomResourceDefinition", definition.metadata);
  await cluster.close();
});

const widget = (spec = {}) => ({ ...Widget, metadata: { name: uniqueName("w"), namespace }, spec });
const hookOf = (options) => admissionWebhook(Widget, { resource: "widgets", ...options });

async function serving({ onTestFinished }, webhook) {
  const onError = vi.fn();
  const local = await startLocalWebhooks(cluster, [webhook], { namespace, onError });
  onTestFinished(local.close);
  return { ...local, onError };
}

it("denies and warns from the first request, and stops at close", async (t) => {
  const validate = ({ spec }, { warn }) => {
    if (spec.size > 5) warn(`${spec.size} is large`);
    if (spec.size > 9) return "size is at most 9";
  };
  const { close } = await serving(t, hookOf({ validate }));
  const error = await failure(client.create(widget({ size: 10 })));
  expect(error.code).toBe("Forbidden");
  expect(error.message).toContain(`"widgets.${group}" denied the request: size is at most 9`);
  await client.create(widget({ size: 6 }));
  expect(warnings).toEqual(["10 is large", "6 is large"]);
  await close();
  await client.create(widget({ size: 11 }));
});

it("stores what a mutator made of the object", async (t) => {
  const mutate = async ({ metadata, spec }) => {
    metadata.annotations = { ...metadata.annotations, "example.com/by": "hook" };
    spec.map["a/b~c"] = 2n ** 62n + 1n;
    spec.map["~1"] = undefined;
    spec.shorter.splice(0, 2);
    spec.longer.unshift({ n: 0 }, { n: 1 });
  };
  await serving(t, hookOf({ mutate }));
  const big = 2n ** 63n - 1n;
  const made = await client.create(
    widget({ big, map: { "~1": 1, "/": 2 }, shorter: [1, 2, big], longer: [{ n: big }] }),
  );
  expect(made.metadata.annotations).toEqual({ "example.com/by": "hook" });
  expect(made.spec).toEqual({
    big,
    map: { "/": 2, "a/b~c": 2n ** 62n + 1n },
    shorter: [big],
    longer: [{ n: 0 }, { n: 1 }, { n: big }],
  });
});

it("tells a handler the operation, the old object, the user and of a dry run", async (t) => {
  const seen = [];
  const mutate = vi.fn();
  const validate = ({ spec }, { operation, oldObject, dryRun, user }) => {
    seen.push([operation, spec.size, oldObject?.spec.size, dryRun, user.username]);
    if (operation === "DELETE") return "it is in use";
  };
  await serving(t, hookOf({ mutate, validate, operations: ["CREATE", "UPDATE", "DELETE"] }));
  const first = widget({ size: 1 });
  await client.create(first, { dryRun: true });
  await client.create(first);
  await client.patch(Widget, { ...first.metadata, patch: { spec: { size: 2 } } });
  expect((await failure(client.delete(Widget, first.metadata))).message).toContain("it is in use");
  const user = expect.stringContaining("admin");
  expect(seen).toEqual([
    ["CREATE", 1, undefined, true, user],
    ["CREATE", 1, undefined, false, user],
    ["UPDATE", 2, 1, false, user],
    ["DELETE", 2, 2, false, user],
  ]);
  expect(mutate).toHaveBeenCalledTimes(3);
});

it("reviews a subresource apart from its object", async (t) => {
  await serving(t, hookOf({ resource: "widgets/status", validate: ({ status }) => status.phase }));
  const { metadata } = await client.create(widget());
  const patch = { status: { phase: "Unheard of" } };
  const write = client.patch(Widget, {
    name: metadata.name,
    namespace,
    subresource: "status",
    patch,
  });
  expect((await failure(write)).message).toContain("denied the request: Unheard of");
});

it("admits nothing that a handler fails on, even if failures are to be ignored", async (t) => {
  const mutate = (object) => {
    if (object.spec.mutate === "throws") throw new Error("no default");
    if (object.spec.mutate === "copies") return { ...object };
    if (object.spec.mutate === "denies") return "no";
  };
  const validate = ({ spec }) =>
    spec.rejects ? Promise.reject(new Error("no list")) : spec.result;
  const { onError } = await serving(t, hookOf({ mutate, validate, failurePolicy: "Ignore" }));
  for (const [spec, cause] of [
    [{ mutate: "throws" }, "no default"],
    [{ mutate: "copies" }, "in place"],
    [{ mutate: "denies" }, "cannot deny"],
    [{ rejects: true }, "no list"],
    [{ result: false }, "must return a message"],
    [{ result: "" }, "must return a message"],
  ] as const) {
    expect((await failure(client.create(widget(spec)))).message).toContain(cause);
    expect(onError.mock.lastCall[0].message).toContain(cause);
  }
});

it("keeps a Secret's values out of errors, denials and warnings", async (t) => {
  const password = "correct-horse-battery-staple";
  const validate = ({ metadata, data }, { warn }) => {
    if (metadata.name === "parsed") JSON.parse(atob(data.password));
    warn(`weak: ${data.password}`);
    return `${atob(data.password)} is weak`;
  };
  const { onError } = await serving(
    t,
    admissionWebhook("Secret", { resource: "secrets", validate }),
  );
  const create = (name) =>
    failure(
      client.create({ kind: "Secret", metadata: { name, namespace }, stringData: { password } }),
    );
  expect((await create("denied")).message).toContain("*** is weak");
  expect(warnings.at(-1)).toBe("weak: ***");
  const printed = inspect([await create("parsed"), onError.mock.calls], { depth: 9 });
  expect(printed).toContain("SyntaxError is withheld");
  expect(printed).toContain("webhooks.cluster.test.ts");
  expect(printed).not.toContain("correct");
});

it("shows a webhook for ConfigMaps neither its probe nor another namespace", async (t) => {
  const validate = vi.fn(() => "no");
  await serving(
    t,
    admissionWebhook("ConfigMap", {
      resource: "configmaps",
      validate,
      objectSelector: { matchExpressions: [{ key: "checked", operator: "NotIn", values: ["no"] }] },
    }),
  );
  const create = (metadata) =>
    client.create(
      { kind: "ConfigMap", metadata: { name: "hooked", ...metadata } },
      { dryRun: true },
    );
  await create({ namespace: "default" });
  await create({ namespace, labels: { checked: "no" } });
  expect((await failure(create({ namespace }))).code).toBe("Forbidden");
  expect(
    validate.mock.calls.filter(([it]) => it.metadata.name !== "kube-root-ca.crt"),
  ).toHaveLength(1);
});

it("refuses a resource that the kind does not have", async () => {
  const start = startLocalWebhooks(cluster, [hookOf({ resource: "widget", validate() {} })]);
  expect((await failure(start)).message).toContain("must be widgets or widgets/status, not widget");
});

it("gives configurations for a Service that the API server accepts", async () => {
  const webhook = hookOf({
    mutate() {},
    validate() {},
    reinvocationPolicy: "IfNeeded",
    matchConditions: [
      { name: "not-leaving", expression: "!has(object.metadata.deletionTimestamp)" },
    ],
  });
  const service = { namespace, name: "operator" };
  const objects = webhookConfigurations([webhook], { name: group, service });
  const made = await Promise.all(objects.map((it) => client.create(it, { dryRun: true })));
  expect(made.map(({ webhooks }) => webhooks[0].clientConfig.service)).toEqual([
    { ...service, port: 443, path: `/mutate/widgets.${group}` },
    { ...service, port: 443, path: `/validate/widgets.${group}` },
  ]);
});

it("follows a mounted Secret to a certificate of a new authority", async ({ onTestFinished }) => {
  const folder = await mkdtemp(join(tmpdir(), "keelson-webhook-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  /** As the kubelet updates a volume. */
  const mount = async ({ certificate, key }) => {
    const version = uniqueName("..version");
    await mkdir(join(folder, version));
    await writeFile(join(folder, version, "tls.crt"), certificate);
    await writeFile(join(folder, version, "tls.key"), key);
    await symlink(version, join(folder, "..data_tmp"));
    await rename(join(folder, "..data_tmp"), join(folder, "..data"));
  };
  const [oldAuthority, nextAuthority] = [newAuthority(), newAuthority()];
  const [old, next] = [serverCertificate(oldAuthority.key), serverCertificate(nextAuthority.key)];
  await mount(old);
  for (const file of ["tls.crt", "tls.key"]) await symlink(`..data/${file}`, join(folder, file));

  const validate = ({ spec }) => {
    if (spec.throws) throw new Error("the database is at 10.0.0.7");
    return "reviewed";
  };
  const webhooks = [hookOf({ validate })];
  const onError = vi.fn();
  const server = await serveWebhooks(webhooks, {
    certificate: folder,
    host: "127.0.0.1",
    port: 0,
    onError,
  });
  onTestFinished(server.close);
  const url = `https://127.0.0.1:${server.port}`;
  const trust = (caBundle) =>
    client.apply(webhookConfigurations(webhooks, { name: group, url, caBundle })[0]);
  const answers = (text, spec = {}) =>
    eventually(async () => {
      expect((await failure(client.create(widget(spec), { dryRun: true }))).message).toMatch(text);
    });
  const configuration = await trust(oldAuthority.certificate);
  onTestFinished(() => client.delete(configuration, { name: group }));
  await answers(/reviewed/);

  await mount({ ...next, key: old.key });
  await eventually(() => expect(onError).toHaveBeenCalledOnce());
  expect(onError.mock.lastCall[0].message).toMatch(/not the certificate's; the last good pair/);
  // The API server connects anew for each bundle.
  await trust(nextAuthority.certificate);
  await answers(/unknown authority/);
  await trust(`${nextAuthority.certificate}${oldAuthority.certificate}`);
  await answers(/reviewed/);

  await trust(nextAuthority.certificate);
  await answers(/unknown authority/);
  await mount(next);
  await answers(/reviewed/);
  await answers(/the webhook failed; its log has the cause$/, { throws: true });
  expect(onError.mock.lastCall[0].message).toContain("10.0.0.7");
});
