import { getEventListeners } from "node:events";
import { describe, expect, it } from "vitest";
import { anyRequest, inTurn, type Fault } from "../../support/link.js";
import { clientFor, configMap, failureOf, linked } from "../fixtures.js";

const status = (code: number, message: string) => ({
  status: code,
  body: { kind: "Status", message },
});

describe.concurrent("over a faulty link", () => {
  it.for<Fault>(["reset", "drop", "stall", "lose-answer", { status: 503 }, { status: 429 }])(
    "an apply outlasts %j",
    async (fault) => {
      const timing = fault === "stall" ? { stall: 3000 } : {};
      const { client, link, namespace } = await linked({ timing });
      link.intercept(...inTurn(anyRequest, fault));
      expect((await client.apply(configMap(namespace))).data).toEqual({ k: "v" });
      expect(link.writes().length).toBeGreaterThanOrEqual(2);
    },
  );

  it("a write that could take effect twice is not sent again", async () => {
    const { client, direct, link, namespace } = await linked();
    const at = { namespace, name: "m" };
    const patch = [{ op: "add", path: "/data/a", value: "1" }];
    link.intercept(() => "lose-answer");
    const unreachable = { code: "Unreachable" };
    expect(await failureOf(client.create(configMap(namespace)))).toMatchObject(unreachable);
    const patching = client.patch("ConfigMap", { ...at, type: "json", patch });
    expect(await failureOf(patching)).toMatchObject(unreachable);
    expect((await direct.get("ConfigMap", at)).data).toEqual({ k: "v", a: "1" });
    expect(await failureOf(client.delete("ConfigMap", at))).toMatchObject(unreachable);
    expect(link.writes()).toHaveLength(3);
  });

  it("a failure that follows a lost answer says so", async () => {
    const { client, link, namespace } = await linked();
    const live = await client.apply(configMap(namespace));
    link.intercept(...inTurn(anyRequest, "lose-answer"));
    const replacing = client.replace({ ...live, data: {} });
    expect(await failureOf(replacing)).toMatchObject({ code: "Conflict", afterRetry: true });
    link.intercept(...inTurn(anyRequest, "lose-answer"));
    const deleting = client.delete(live, { namespace, name: "m", uid: live.metadata.uid });
    expect(await failureOf(deleting)).toMatchObject({ code: "NotFound", afterRetry: true });
  });

  it("a create waits out Retry-After", async () => {
    const { client, link, namespace } = await linked();
    const times: number[] = [];
    link.intercept(() => {
      if (times.push(Date.now()) === 1) return { status: 429, headers: { "retry-after": "1" } };
    });
    await client.create(configMap(namespace));
    expect(times[1]! - times[0]!).toBeGreaterThanOrEqual(1000);
  });

  it("retries are bounded, and a failing webhook is left to the caller", async () => {
    const { client, link, namespace } = await linked({ timing: { retry: 500 } });
    const unavailable = { code: "Unavailable", retryable: true };
    link.intercept(() => status(500, 'Internal error occurred: failed calling webhook "w"'));
    expect(await failureOf(client.apply(configMap(namespace)))).toMatchObject(unavailable);
    expect(link.requests).toHaveLength(1);
    link.intercept(() => ({ status: 503 }));
    expect(await failureOf(client.apply(configMap(namespace)))).toMatchObject(unavailable);
    link.intercept(() => "reset");
    expect((await failureOf(client.list("Role"))).message).toContain(link.server);
  });

  it("a request on a silent connection moves to a new one", async () => {
    const { client, link, namespace } = await linked({ timing: { ping: 1000, stall: 600_000 } });
    link.mute();
    expect((await client.apply(configMap(namespace))).metadata.name).toBe("m");
    expect(link.connections()).toBeGreaterThan(1);
  });

  it("a signal or close() ends a stalled request", async ({ expect }) => {
    const { client, link } = await linked();
    link.intercept(() => "stall");
    const timed = client.list("Role", { signal: AbortSignal.timeout(50) });
    expect((await failureOf(timed)).code).toBe("Timeout");
    const stalled = failureOf(client.list("Secret"));
    await expect.poll(() => link.requests.at(-1)?.path).toContain("secrets");
    await client.close();
    expect(await stalled).toMatchObject({ code: "Aborted", message: "the client is closed" });
    expect((await failureOf(client.list("Role"))).code).toBe("Aborted");
    await expect.poll(link.openConnections).toBe(0);
  });

  it("first requests share a connection and a discovery, and one listener on a signal", async () => {
    const { link, namespace } = await linked();
    const client = await clientFor(link.kubeconfig);
    const { signal } = new AbortController();
    await Promise.all(Array.from({ length: 50 }, () => client.list("Role", { namespace, signal })));
    expect(link.connections()).toBe(2);
    expect(link.requests).toHaveLength(52);
    expect(getEventListeners(signal, "abort").length).toBeLessThanOrEqual(1);
  });

  it("an unused connection is closed, and the next request opens another", async ({ expect }) => {
    const { client, link, namespace } = await linked({ timing: { ping: 1000, idle: 1 } });
    await expect.poll(link.openConnections).toBe(0);
    expect((await client.list("Role", { namespace })).items).toEqual([]);
  });
});
