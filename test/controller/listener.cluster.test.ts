import { pino } from "pino";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { startListener } from "../../src/controller/listener.js";
import { manifestCrd } from "../../src/controller/manifest/manifest-crd.js";
import { manifestKind } from "../../src/controller/manifest/manifest-schema.js";
import { connect } from "../../src/index.js";
import { certificateAuthority, eventFor, forwarded, sendEvent } from "../support/certificates.js";
import { ahead, startLink } from "../support/link.js";
import { freshNamespace, ownSandbox } from "../support/sandbox.js";

const sandbox = ownSandbox({ controllerManager: false });
const ca = await certificateAuthority();
const { cert, key } = await ca.issue({ names: ["127.0.0.1"] });
const eu = await ca.issue({ names: ["eu.example"] });
const us = await ca.issue({ names: ["us.example"] });
const impostor = await (await certificateAuthority()).issue({ names: ["eu.example"] });
const address = { host: "127.0.0.1", port: 0 };
const direct = { cert, key, clientCa: ca.cert };
const silent = pino({ enabled: false });
let admin, namespace;

beforeAll(async () => {
  admin = await connect({ kubeconfig: sandbox().kubeconfig });
  await admin.manager.apply([manifestCrd()]);
  namespace = await freshNamespace(sandbox());
  const annotations = { "keelson.dev/domain": "eu.example" };
  await admin.client.create({ kind: "Secret", metadata: { namespace, name: "eu", annotations } });
  await admin.client.create({ kind: "Secret", metadata: { namespace, name: "bare" } });
  for (const [name, secret] of [["shop", "eu"], ["local"], ["bare", "bare"], ["lost", "lost"]]) {
    const spec = { source: { configMap: { name } }, cluster: secret && { secret } };
    await admin.client.create({ ...manifestKind, metadata: { namespace, name }, spec });
  }
});
afterAll(() => admin?.close());

async function requestedAt() {
  const { metadata } = await admin.client.get(manifestKind, { namespace, name: "shop" });
  return metadata.annotations?.["keelson.dev/reconcile-at"];
}

async function start(settings) {
  const link = await startLink(sandbox());
  const hub = await connect({ kubeconfig: link.kubeconfig });
  const logs = [];
  const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
  const { port, close } = await startListener(hub, { address, ...settings }, log);
  onTestFinished(() =>
    close()
      .then(() => hub.close())
      .then(link.close),
  );
  const send = (options = {}, event = eventFor(namespace, "shop")) =>
    sendEvent(port, event, { ca: settings.cert && ca.cert, ...options });
  return { link, logs, port, close, send, before: await requestedAt() };
}

it("annotates a Manifest for its own cluster, reading only the Secret's metadata", async () => {
  const { send, link, before } = await start(direct);
  expect((await send(eu)).status).toBe(200);
  await expect.poll(requestedAt).not.toBe(before);
  const reads = link.requests.filter(({ path }) => path.includes("/secrets"));
  expect(reads.map(({ headers }) => headers.accept)).toEqual([
    expect.stringContaining("as=PartialObjectMetadata"),
  ]);
});

it.each([
  ["no certificate", {}],
  ["another authority's certificate", impostor],
  ["a forged header", { headers: forwarded(eu) }],
])("refuses %s without a request to the API server", async (_, options) => {
  const { send, link, close } = await start(direct);
  expect((await send(options)).status).toBe(401);
  await close();
  expect(link.requests).toEqual([]);
});

it("answers another cluster as it answers for any Manifest that nobody may speak for", async () => {
  const { send, link, logs, close } = await start(direct);
  const refusal = await send({ ...us, headers: forwarded(eu) });
  expect(refusal.status).toBe(403);
  expect(logs[0].reason).toContain("lacks the name eu.example");
  for (const name of ["missing", "local", "bare", "lost", "eu"]) {
    expect(await send(eu, eventFor(namespace, name))).toEqual(refusal);
  }
  expect(await send(eu, eventFor("elsewhere", "shop"))).toEqual(refusal);
  expect(await send(eu, eventFor("", "shop"))).toEqual(refusal);
  await close();
  expect(link.writes()).toEqual([]);
});

it("reports its own lack of rights, alike whether the Manifest exists or not", async () => {
  const { send, link } = await start(direct);
  const denied = { status: 403, body: { kind: "Status", message: "denied" } };
  link.intercept(({ path }) => (path.includes("/secrets") ? denied : undefined));
  const answer = await send(us);
  expect(answer.status).toBe(503);
  expect(await send(us, eventFor(namespace, "missing"))).toEqual(answer);
});

it("behind a trusted proxy, believes only the certificate that the proxy added", async () => {
  const { send, link, before } = await start({ clientCa: ca.cert, trustProxy: true });
  const via = async (...senders) => {
    const elements = senders.flatMap((sender) => Object.values(forwarded(sender)));
    return (await send({ headers: { "x-forwarded-client-cert": elements } })).status;
  };
  expect((await send()).status).toBe(401);
  expect([await via(impostor), await via(us), await via(eu, us)]).toEqual([401, 403, 403]);
  expect(link.writes()).toEqual([]);
  expect(await via(eu)).toBe(200);
  await expect.poll(requestedAt).not.toBe(before);
});

it("without verification, accepts anyone and says that it does", async () => {
  const { send, logs, before } = await start({ verify: false });
  expect((await send({}, eventFor(namespace, "missing"))).status).toBe(404);
  expect((await send()).status).toBe(200);
  await expect.poll(requestedAt).not.toBe(before);
  expect(logs[0].msg).toContain("from anyone");
});

it.each(["goes on", "closes"])("merges a burst into one more write if it %s", async (then) => {
  const { send, link, close, before } = await start(direct);
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  link.intercept(
    ahead(
      ({ method }) => method === "PATCH",
      () => gate,
    ),
  );
  await send(eu);
  await expect.poll(() => link.writes().length).toBe(1);
  const answers = await Promise.all(Array.from({ length: 20 }, () => send(eu)));
  expect(answers.map(({ status }) => status)).toEqual(Array(20).fill(200));
  open();
  if (then === "goes on") await expect.poll(() => link.writes().length).toBe(2);
  else await close();
  const [first, second, ...more] = link.writes().map(({ body }) => body);
  await expect.poll(requestedAt).not.toBe(before);
  expect(second).not.toBe(first);
  expect(more).toEqual([]);
});

it.each([
  [{}, /--listener-address needs --listener-client-ca .* --listener-no-verify/],
  [{ cert, clientCa: ca.cert }, /--listener-cert and --listener-key go together/],
  [{ key, verify: false }, /--listener-cert and --listener-key go together/],
  [{ clientCa: ca.cert }, /--listener-cert and --listener-key, or --listener-trust-proxy/],
  [{ ...direct, verify: false }, /--listener-no-verify .* --listener-client-ca/],
  [{ trustProxy: true, verify: false }, /--listener-no-verify .* --listener-trust-proxy/],
  [{ ...direct, clientCa: "" }, /^--listener-client-ca: /],
  [{ ...direct, key: eu.key }, /^--listener-cert and --listener-key: .* not a pair/],
  [{ ...direct, cert: "" }, /^--listener-cert and --listener-key: .* empty/],
  [{ ...direct, address: { ...address, port: 70_000 } }, /^--listener-address: /],
])("refuses inconsistent settings %#, naming the flags", async (settings, message) => {
  await expect(startListener(admin, { address, ...settings }, silent)).rejects.toMatchObject({
    code: "InvalidInput",
    message: expect.stringMatching(message),
  });
});

it("takes certificates and a key that were saved on Windows", async () => {
  const saved = (pem) => `\ufeff${pem.replaceAll("\n", "\r\n")}`;
  const { send } = await start({ cert: saved(cert), key: saved(key), clientCa: saved(ca.cert) });
  expect((await send(eu)).status).toBe(200);
});

it("says when its port is taken", async () => {
  const { port } = await start(direct);
  const second = startListener(admin, { ...direct, address: { ...address, port } }, silent);
  await expect(second).rejects.toThrow(/^--listener-address: .*EADDRINUSE/);
});
