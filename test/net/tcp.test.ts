import dns from "node:dns";
import { createServer, isIP, Socket } from "node:net";
import { afterEach, expect, it, vi } from "vitest";
import { dial } from "../../src/net/dial.js";
import { serve } from "../support/proxy.js";

afterEach(() => vi.restoreAllMocks());

/** A host with these addresses. An attempt goes nowhere until the test lets it reach the server. */
async function hostWith(...addresses: string[]) {
  const port = await serve(createServer());
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  vi.spyOn(dns, "lookup").mockImplementation(((_host, _options, done) =>
    done(null, found)) as never);
  const attempts: { address: string; socket: Socket; succeed(): void; fail(): void }[] = [];
  const { connect } = Socket.prototype;
  vi.spyOn(Socket.prototype, "connect").mockImplementation(function (this: Socket, [{ host }]) {
    attempts.push({
      address: host,
      socket: this,
      succeed: () => connect.call(this, { host: "127.0.0.1", port }),
      fail: () => this.destroy(Object.assign(new Error(), { code: "ECONNREFUSED" })),
    });
    return this;
  } as never);
  const caller = new AbortController();
  const dialled = dial({ server: new URL("http://far.test"), timeout: 60_000 }, caller.signal);
  const attempt = async (index: number) => vi.waitUntil(() => attempts[index], { timeout: 30_000 });
  return { dialled, attempts, attempt, caller };
}

it("takes a slow address that answers after the others were tried", async () => {
  const { dialled, attempts, attempt } = await hostWith("127.0.0.1", "127.0.0.2", "127.0.0.3");
  (await attempt(2)).fail();
  attempts[0].succeed();
  expect(await dialled).toBe(attempts[0].socket);
  expect(attempts.map(({ socket }) => socket.destroyed)).toEqual([false, true, true]);
});

it("goes on to the other family while an address is silent", async () => {
  const { dialled, attempt } = await hostWith("::1", "::ffff:127.0.0.2", "127.0.0.1");
  const second = await attempt(1);
  second.succeed();
  expect([second.address, await dialled]).toEqual(["127.0.0.1", second.socket]);
});

it("fails once every address has", async () => {
  const { dialled, attempt } = await hostWith("127.0.0.1", "127.0.0.2");
  (await attempt(0)).fail();
  (await attempt(1)).fail();
  await expect(dialled).rejects.toThrow("cannot reach http://far.test: connection refused");
});

it("ends every attempt with its caller", async () => {
  const { dialled, attempts, attempt, caller } = await hostWith("127.0.0.1", "127.0.0.2");
  await attempt(1);
  caller.abort();
  await expect(dialled).rejects.toMatchObject({ code: "Aborted" });
  expect(attempts.map(({ socket }) => socket.destroyed)).toEqual([true, true]);
});
