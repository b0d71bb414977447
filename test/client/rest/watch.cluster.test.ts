import { describe, expect, it, vi } from "vitest";
import { inTurn, isWatch } from "../../support/link.js";
import { uniqueName } from "../../support/sandbox.js";
import { caseObject, configMap, failureOf, gather, linked } from "../fixtures.js";

const fieldSelector = "metadata.name=m";

const typesOf = (events: { type: string }[]) => () => events.map(({ type }) => type);

describe.concurrent("watch", () => {
  it("lists, yields each change once across a cut link, and ends quietly", async ({ expect }) => {
    const { client, direct, link, namespace } = await linked();
    const controller = new AbortController();
    const options = { namespace, fieldSelector, metadataOnly: true, signal: controller.signal };
    const { events, ended } = gather(client.watch("ConfigMap", options));
    await expect.poll(typesOf(events)).toEqual(["Listed"]);
    await direct.apply(configMap(namespace));
    await expect.poll(typesOf(events)).toEqual(["Listed", "Added"]);
    link.drop();
    await direct.apply(configMap(namespace, "m", { k: "2" }));
    await direct.delete("ConfigMap", { namespace, name: "m" });
    await expect.poll(typesOf(events)).toEqual(["Listed", "Added", "Modified", "Deleted"]);
    expect(events[1]).toMatchObject({ object: { apiVersion: "v1", kind: "ConfigMap" } });
    controller.abort();
    await ended;
  });

  it('begins with a list when asked for version "0"', async ({ expect }) => {
    const { client, direct, namespace } = await linked();
    await direct.apply(configMap(namespace));
    const { events } = gather(client.watch("ConfigMap", { namespace, resourceVersion: "0" }));
    await expect.poll(() => events[0]?.type).toBe("Listed");
  });

  it("watch-dies: a change is seen after the link goes silent", async ({ expect }) => {
    const { client, direct, link, namespace } = await linked({ timing: { ping: 1000 } });
    const onRetry = vi.fn();
    const { events } = gather(client.watch("ConfigMap", { namespace, fieldSelector, onRetry }));
    await expect.poll(() => link.requests.some(isWatch)).toBe(true);
    await direct.apply(caseObject("watch-dies/1.yaml", namespace));
    await expect.poll(() => events.at(-1)?.type).toBe("Added");
    link.mute();
    await direct.apply(caseObject("watch-dies/2.yaml", namespace));
    await expect.poll(() => events.at(-1)).toMatchObject({ object: { data: { k: "2" } } });
    expect(onRetry).toHaveBeenCalledWith(expect.objectContaining({ code: "Unreachable" }));
  });

  it("throttled-watch: works on a new kind, and throws once the kind is gone", async ({
    expect,
  }) => {
    const { client, direct, link, namespace } = await linked();
    const group = `${uniqueName("g")}.example.com`;
    const crd = await direct.apply(caseObject("throttled-watch/crd.yaml", undefined, group));
    const kind = { apiVersion: `${group}/v1`, kind: "Widget" };
    await expect.poll(() => client.discovery.find(kind)).toBeDefined();
    // The server's own 429 depends on timing, so the link adds one.
    link.intercept(...inTurn(isWatch, { status: 429, headers: { "retry-after": "1" } }));
    const { events, ended } = gather(client.watch(kind, { namespace }));
    await expect.poll(typesOf(events)).toEqual(["Listed"]);
    await direct.apply({ ...kind, metadata: { namespace, name: "w" } });
    await expect.poll(() => JSON.stringify(events)).toContain('"name":"w"');
    await direct.delete(crd, { name: crd.metadata.name });
    expect((await failureOf(ended)).code).toBe("UnknownKind");
  });

  it("lists again after an unreadable event", async ({ expect }) => {
    const { client, link, namespace } = await linked();
    link.intercept(...inTurn(isWatch, { status: 200, body: "{oops\n" }));
    const { events } = gather(client.watch("Role", { namespace }));
    await expect.poll(typesOf(events)).toEqual(["Listed", "Listed"]);
  });

  it("throws when it is forbidden", async () => {
    const { client } = await linked();
    const { ended } = gather(client.impersonating({ user: "nobody" }).watch("Secret"));
    expect((await failureOf(ended)).code).toBe("Forbidden");
  });

  it("gives up its stream when the consumer stops", async ({ expect }) => {
    const { client, link, namespace } = await linked({ timing: { ping: 1000, idle: 1 } });
    const { resourceVersion } = await client.list("ConfigMap", { namespace });
    await client.apply(configMap(namespace));
    for await (const event of client.watch("ConfigMap", { namespace, resourceVersion })) {
      expect(event.type).toBe("Added");
      break;
    }
    await expect.poll(link.openConnections).toBe(0);
  });

  it("never starves requests, however many are open, and ends with the client", async ({
    expect,
  }) => {
    const { client, link, namespace } = await linked();
    const { resourceVersion } = await client.list("ConfigMap", { namespace });
    const watches = Array.from({ length: 120 }, () =>
      gather(client.watch("ConfigMap", { namespace, fieldSelector, resourceVersion })),
    );
    await expect.poll(() => link.requests.filter(isWatch).length).toBeGreaterThanOrEqual(120);
    await client.apply(configMap(namespace));
    await expect.poll(() => watches.every(({ events }) => events.length === 1)).toBe(true);
    expect(link.connections()).toBe(2);
    await client.close();
    await Promise.all(watches.map(({ ended }) => ended));
  });
});
