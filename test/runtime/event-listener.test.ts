import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, it, onTestFinished, vi } from "vitest";
import { ApiError } from "../../src/client/api-error.js";
import { KeelsonError } from "../../src/objects/errors.js";
import { listenForEvents } from "../../src/runtime/index.js";
import { certificateAuthority, eventFor, sendEvent } from "../support/certificates.js";
import { deadline } from "../support/deadline.js";

const event = eventFor("team", "shop");
const path = "/v1/widgets/event";
const head = `POST ${path} HTTP/1.1\r\nHost: x\r\n`;
const never = () => new Promise(() => {});

async function start(options = {}) {
  const [onEvent, onRefusal] = [vi.fn(), vi.fn()];
  const defaults = { component: "widgets", host: "127.0.0.1", port: 0, verifier: false };
  const listener = await listenForEvents({ ...defaults, onEvent, onRefusal, ...options });
  onTestFinished(listener.close);
  return {
    ...listener,
    onEvent,
    onRefusal,
    send: (body = event, more = {}) => sendEvent(listener.port, body, { path, ...more }),
    raw(bytes) {
      const socket = connect(listener.port, "127.0.0.1");
      socket.write(bytes);
      return socket;
    },
  };
}

it("hands on an event for its component", async () => {
  const { send, onEvent, onRefusal } = await start();
  expect((await send(event, { path: `${path}?from=x` })).status).toBe(200);
  expect(onEvent.mock.calls[0][0]).toEqual({
    owner: { namespace: "team", name: "shop" },
    watched: { namespace: "shop", name: "web" },
    watchedGvk: { group: "apps", version: "v1", kind: "Deployment" },
  });
  expect(onRefusal).not.toHaveBeenCalled();
});

it.each([
  [404, event, { path: "/v1/other/event" }],
  [404, event, { path: "/v2/widgets/event" }],
  [405, event, { method: "PUT" }],
  [400, "{", {}],
  [400, "", {}],
  [400, {}, {}],
])("answers %i to %j with %j, and asks no verifier", async (status, body, options) => {
  const verify = vi.fn();
  const { send, onEvent } = await start({ verifier: { verify } });
  const answer = await send(body, options);
  expect(answer.status).toBe(status);
  expect(answer.headers.allow).toBe(status === 405 ? "POST" : undefined);
  expect([verify.mock.calls, onEvent.mock.calls]).toEqual([[], []]);
});

it.each([{}, { "transfer-encoding": "chunked" }])("takes 16 KiB, with %j", async (headers) => {
  const { send } = await start();
  const ofSize = (size) => send(JSON.stringify(event).padEnd(size), { headers });
  expect([(await ofSize(16_384)).status, (await ofSize(16_385)).status]).toEqual([200, 413]);
});

it("takes 64 KiB of headers", async () => {
  const { send } = await start();
  const ofSize = (size) => send(event, { headers: { filler: "x".repeat(size) } });
  expect([(await ofSize(65_000)).status, (await ofSize(65_537)).status]).toEqual([200, 431]);
});

it("refuses a large body before it arrives, and does not wait for it for ever", async () => {
  const { raw } = await start({ timeout: 1500 });
  expect(await text(raw(`${head}Content-Length: 1000000000\r\n\r\n`))).toMatch(/^HTTP\/1.1 413/);
});

it.each([
  [401, new KeelsonError("Unauthorized", "private")],
  [403, new KeelsonError("Forbidden", "private")],
  [503, new KeelsonError("NotFound", "private")],
  [503, new ApiError({ status: 403, body: {}, server: "private", login: "" })],
  [503, new Error("private")],
])(
  "answers %i when the verifier throws %s, and tells only the operator why",
  async (status, error) => {
    const { send, onEvent, onRefusal } = await start({
      verifier: { verify: () => Promise.reject(error) },
    });
    const answer = await send();
    expect(answer.status).toBe(status);
    expect(JSON.stringify(answer)).not.toContain("private");
    expect(onEvent).not.toHaveBeenCalled();
    expect(onRefusal).toHaveBeenCalledExactlyOnceWith({ status, error, address: "127.0.0.1" });
  },
);

it.each([
  [404, new KeelsonError("NotFound", "gone")],
  [503, new KeelsonError("Forbidden", "no rights")],
])("answers %i when the handler throws %s", async (status, error) => {
  const { send } = await start({ onEvent: () => Promise.reject(error) });
  expect((await send()).status).toBe(status);
});

it.each(["", head, `${head}Content-Length: 9\r\n\r\n{`])("hangs up after %j", async (bytes) => {
  const { raw } = await start({ timeout: 100 });
  expect(await text(raw(bytes))).toMatch(/^HTTP\/1.1 408/);
});

it("hangs up on a handshake that never comes", async () => {
  const { raw } = await start({ timeout: 100, tls: await certificateAuthority() });
  expect(await text(raw(""))).toBe("");
});

it("answers 503 when the verifier takes too long, and signals it", async () => {
  const { timeout, expire } = deadline();
  const verify = vi.fn(() => (expire(), never()));
  const { send } = await start({ timeout, verifier: { verify } });
  expect((await send()).status).toBe(503);
  expect(verify.mock.calls[0][2].aborted).toBe(true);
});

it("outlives a sender that hangs up in mid-event", async () => {
  const { raw, send, onRefusal } = await start();
  raw(`${head}Content-Length: 9\r\n\r\n{`).end().resume();
  await expect.poll(() => onRefusal.mock.calls[0]?.[0].status).toBe(400);
  expect((await send()).status).toBe(200);
});

it("answers what is under way when it closes, and waits for no silent connection", async () => {
  let finish;
  const onEvent = () => new Promise((resolve) => (finish = resolve));
  const { raw, send, close } = await start({ onEvent, timeout: 600_000 });
  const silent = once(raw("").resume(), "close");
  const answer = send();
  await expect.poll(() => finish).toBeDefined();
  const closed = close();
  finish();
  expect((await answer).status).toBe(200);
  await Promise.all([closed, silent]);
});

it.each([
  [{ component: "" }, "component"],
  [{ verifier: undefined }, "needs a verifier"],
  [{ timeout: 0 }, "timeout"],
  [{ verifier: { clientCa: "x", verify: never } }, "only over TLS"],
  [{ tls: { cert: "x", key: "y" } }, "not a pair"],
])("refuses the options %j", async (options, why) => {
  await expect(start(options)).rejects.toThrow(why);
});
