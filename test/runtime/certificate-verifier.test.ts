import { Agent } from "node:https";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { certificateVerifier, listenForEvents } from "../../src/runtime/index.js";
import { certificateAuthority, eventFor, forwarded, sendEvent } from "../support/certificates.js";

const domain = "eu.example";
const names = [domain];
const root = await certificateAuthority();
const untrusted = await certificateAuthority();
const middle = await root.issue({ commonName: "middle", authority: true });
const tls = await root.issue({ names: ["127.0.0.1"] });
const hours = (count) => new Date(Date.now() + count * 3_600_000);

describe.each([false, true])("with trustProxy %s", (trustProxy) => {
  async function start({ clientCa = root.cert, registered = domain } = {}) {
    const domainOf = vi.fn(async () => registered);
    const verifier = certificateVerifier({ clientCa, trustProxy, domainOf });
    const address = { host: "127.0.0.1", port: 0, component: "keelson" };
    const { port, close } = await listenForEvents({ ...address, tls, verifier, onEvent() {} });
    onTestFinished(close);
    const send = async (options) =>
      (await sendEvent(port, eventFor("a", "b"), { ca: root.cert, ...options })).status;
    const show = (sender, options = {}) =>
      send({ ...(trustProxy ? { headers: forwarded(sender) } : sender), ...options });
    return { domainOf, send, show };
  }

  it.each([
    [200, domain, { names: ["other.example", domain] }],
    [200, "EU.Example", { names }],
    [200, "spiffe://eu/a,b", { names: ["spiffe://eu/a,b"] }],
    [200, "192.0.2.1", { names: ["192.0.2.1"] }],
    [200, "2001:db8::1", { names: ["2001:db8::1"] }],
    [403, "spiffe://eu/A", { names: ["spiffe://eu/a"] }],
    [403, domain, { names: ["*.example", `a.${domain}`, `${domain}.org`, `n${domain}`] }],
    [403, domain, { names: [`a, DNS:${domain}, DNS:b`] }],
    [403, domain, { commonName: domain }],
    [403, ".example", { names }],
    [403, "", { names }],
  ])(
    "answers %i for the domain %j and a certificate with %j",
    async (status, registered, profile) => {
      const { show } = await start({ registered });
      expect(await show(await root.issue(profile))).toBe(status);
    },
  );

  it.each([
    ["another authority of the same name", () => untrusted.issue({ names })],
    ["nobody but itself", () => certificateAuthority({ names })],
    ["the past", () => root.issue({ names, notAfter: hours(-1) })],
    ["the future", () => root.issue({ names, notBefore: hours(1) })],
    ["a server", () => root.issue({ names, usages: ["serverAuth"] })],
    [
      "another sender",
      async () => {
        const sender = await root.issue({ commonName: "sender" });
        const { cert, key } = await sender.issue({ names });
        return { cert: cert + sender.cert, key };
      },
    ],
  ])("refuses a certificate from %s before any look-up", async (_, make) => {
    const { show, domainOf } = await start();
    expect(await show(await make())).toBe(401);
    expect(domainOf).not.toHaveBeenCalled();
  });

  it("refuses the certificates of an authority that has expired", async () => {
    const expired = await certificateAuthority({ notAfter: hours(-1) });
    const { show } = await start({ clientCa: expired.cert });
    expect(await show(await expired.issue({ names }))).toBe(401);
  });

  it("takes the certificate from one place only", async () => {
    const { send } = await start();
    const sender = await root.issue({ names });
    expect(await send({})).toBe(401);
    expect(await send(trustProxy ? sender : { headers: forwarded(sender) })).toBe(401);
  });

  it("trusts each authority of a bundle saved on Windows, an intermediate too", async () => {
    const other = await certificateAuthority({ commonName: "other" });
    const clientCa = `\ufeff${other.cert}# note\n${middle.cert}${root.cert}`.replaceAll(
      "\n",
      "\r\n",
    );
    const { show } = await start({ clientCa });
    expect(await show(await other.issue({ names }))).toBe(200);
    expect(await show(await middle.issue({ names }))).toBe(200);
  });

  it("follows an intermediate that the sender brings only in a handshake", async () => {
    const { show } = await start();
    const { cert, key } = await middle.issue({ names });
    expect(await show({ cert: cert + middle.cert, key })).toBe(trustProxy ? 401 : 200);
  });

  it.each([true, false])("judges alike again, with keepAlive %s", async (keepAlive) => {
    const { show, send } = await start();
    const agent = new Agent({ keepAlive });
    onTestFinished(() => void (vi.useRealTimers(), agent.destroy()));
    const good = await root.issue({ names, notAfter: hours(1) });
    const bad = await untrusted.issue({ names });
    for (let round = 0; round < 3; round++) {
      expect(await show(good, { agent })).toBe(200);
      expect(await show(bad, { agent })).toBe(401);
      expect(await send({ agent })).toBe(401);
    }
    vi.setSystemTime(hours(2));
    expect(await show(good, { agent })).toBe(401);
  });
});

it.each(["", root.key, tls.cert, root.cert + middle.cert.slice(0, 200)])(
  "refuses unusable client CA %#",
  (clientCa) => {
    expect(() => certificateVerifier({ clientCa, domainOf: vi.fn() })).toThrow("the client CA");
  },
);
