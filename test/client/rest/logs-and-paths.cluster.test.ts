import type { ServerResponse } from "node:http";
import { createServer } from "node:https";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { linesOf } from "../../../src/client/rest/pod-logs.js";
import { newAuthority, serverCertificate } from "../../../src/sandbox/certificate.js";
import { anyRequest, inTurn } from "../../support/link.js";
import { listen } from "../../support/ports.js";
import { ownSandbox } from "../../support/sandbox.js";
import { atEnd, clientFor, configMap, failureOf, gather, linked } from "../fixtures.js";

describe("a Pod's log", () => {
  // A second Node would get the Pods of other tests' DaemonSets.
  const sandbox = ownSandbox({ controllerManager: false });
  const pod = { namespace: "default", name: "web", container: "app" };
  let kubelet: (response: ServerResponse, url: string) => unknown;

  beforeAll(async () => {
    const { certificate: cert, key } = serverCertificate(newAuthority().key);
    const server = createServer({ cert, key }, ({ url }, response) => kubelet(response, url!));
    atEnd(() => server.close().closeAllConnections());
    const client = await clientFor(sandbox().kubeconfig);
    const status = {
      addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
      daemonEndpoints: { kubeletEndpoint: { Port: await listen(server) } },
    };
    const post = (path, body) => client.request(`/api/v1/${path}`, { method: "POST", body });
    await post("nodes", { metadata: { name: "n" }, status });
    await post("namespaces/default/serviceaccounts", { metadata: { name: "web" } });
    const containers = ["app", "proxy"].map((name) => ({ name, image: "none" }));
    const spec = { nodeName: "n", serviceAccountName: "web", containers };
    await post("namespaces/default/pods", { metadata: { name: "web" }, spec });
  });

  it("is read with each option, and fails with the server's reason", async () => {
    const client = await clientFor(sandbox().kubeconfig);
    kubelet = (response, url) => response.end(decodeURIComponent(url));
    const options = { previous: true, tailLines: 0, limitBytes: 99, timestamps: true };
    expect(await client.logs({ ...pod, ...options, sinceTime: new Date(1500) })).toBe(
      "/containerLogs/default/web/app?limitBytes=99&previous=true&sinceTime=1970-01-01T00:00:01Z&tailLines=0&timestamps=true",
    );
    expect(await client.logs({ ...pod, sinceSeconds: 5 })).toMatch(/\?sinceSeconds=5$/);
    await expect(client.logs({ name: "web" })).rejects.toThrow(/choose one of: \[app proxy\]/);
    await expect(client.logs({ ...pod, sinceTime: new Date(NaN) })).rejects.toThrow(/sinceTime/);
    const { ended } = gather(client.followLogs({ name: "absent" }));
    await expect(ended).rejects.toMatchObject({ code: "NotFound", object: { name: "absent" } });
  });

  it("is followed through a silence longer than the timeout, until the container ends", async () => {
    const { client, link } = await linked({ timing: { stall: 1000, retry: 0 } }, sandbox());
    let log: ServerResponse;
    const euro = Buffer.from("€");
    kubelet = (response) => (log = response).write(Buffer.from([97, 10, 10, euro[0]!]));
    const { events, ended } = gather(client.followLogs(pod));
    await vi.waitFor(() => expect(events).toEqual(["a", ""]), 30_000);
    link.intercept(() => "stall");
    await expect(client.request("/version")).rejects.toThrow("gave no answer in 1s");
    log!.end(Buffer.concat([euro.subarray(1), Buffer.from("\nlast")]));
    await ended;
    expect(events).toEqual(["a", "", "€", "last"]);
  });

  it("leaves room for other requests, ends with the signal, and throws when it is cut", async () => {
    const { client, link } = await linked({}, sandbox());
    let open = 0;
    kubelet = (response) => (open++, response.on("close", () => open--).write("up\n"));
    const stop = new AbortController();
    // More than one connection of the link holds.
    const followers = Array.from({ length: 101 }, () =>
      gather(client.followLogs({ ...pod, signal: stop.signal })),
    );
    await vi.waitFor(() => expect(followers.flatMap((it) => it.events)).toHaveLength(101), 30_000);
    expect((await client.get("Pod", pod)).metadata.name).toBe("web");
    stop.abort();
    await Promise.all(followers.map((it) => it.ended));
    await vi.waitFor(() => expect(open).toBe(0), 30_000);

    const { events, ended } = gather(client.followLogs(pod));
    await vi.waitFor(() => expect(events).toEqual(["up"]), 30_000);
    link.drop();
    await expect(ended).rejects.toMatchObject({ code: "Unreachable" });
  });

  it("yields an endless line in pieces", async () => {
    async function* endless() {
      for (;;) yield Buffer.alloc(600_000, "x");
    }
    expect((await linesOf(endless()).next()).value).toHaveLength(1_200_000);
  });
});

describe("a raw request", () => {
  it("sends and reads text or JSON, as whoever the client is", async () => {
    const { client, namespace } = await linked();
    const maps = `/api/v1/namespaces/${namespace}/configmaps`;
    const created = await client.request(maps, { method: "POST", body: configMap(namespace) });
    expect(created.status).toBe(201);
    await client.request(`${maps}/m`, { method: "PATCH", body: { data: { b: "é" } } });
    const yaml = { method: "POST", contentType: "application/yaml" } as const;
    await client.request(maps, { ...yaml, body: "metadata: {name: other}" });
    const query = { fieldSelector: "metadata.name=m", continue: undefined };
    expect((await client.request(`${maps}?limit=5`, { query })).json()).toMatchObject({
      items: [{ data: { k: "v", b: "é" } }],
    });
    const alive = await client.request("/livez/ping");
    expect(alive.text).toBe("ok");
    expect(() => alive.json()).toThrow("did not answer with JSON");
    expect((await client.request("/livez/ping", { method: "HEAD" })).text).toBe("");

    await expect(client.request(`${maps}/absent`)).rejects.toMatchObject({ code: "NotFound" });
    await expect(client.request("/livez/absent")).rejects.toThrow(/HTTP 404: .*not found/);
    await expect(client.impersonating({ user: "nobody" }).request(maps)).rejects.toMatchObject({
      code: "Forbidden",
    });
    const body = { metadata: { name: "s" }, stringData: { password: 12345678 } };
    const secrets = `/api/v1/namespaces/${namespace}/secrets`;
    const refusal = await failureOf(client.request(secrets, { method: "POST", body }));
    expect(refusal.message).toContain("***");
  });

  it("repeats a read whose answer is lost, but no write, and follows no redirect", async () => {
    const { client, link } = await linked();
    link.intercept(...inTurn(anyRequest, "lose-answer"));
    expect((await client.request("/version")).status).toBe(200);
    link.intercept(() => "lose-answer");
    for (const method of ["POST", "PUT", "PATCH", "DELETE"] as const) {
      await expect(client.request("/version", { method })).rejects.toThrow("lost the connection");
    }
    link.intercept(() => ({ status: 302, headers: { location: `${link.server}/version` } }));
    await expect(client.request("/moved")).rejects.toMatchObject({ status: 302 });
    expect(link.requests).toHaveLength(7);
  });

  it("refuses what is no path of the server, before it sends anything", async () => {
    const { client, link } = await linked();
    const host = new URL(link.server).host;
    const paths = [link.server, `//${host}`, "api", "/a/../b", "/a/%2E%2e", "/a b", "/a#b", "/é"];
    const options = [{ method: "CONNECT" }, { accept: "a\nb" }, { body: Buffer.from("a") }];
    for (const request of [
      ...paths.map((path) => () => client.request(path)),
      ...options.map((it) => () => client.request("/version", it as never)),
    ]) {
      await expect(request()).rejects.toMatchObject({ code: "InvalidInput" });
    }
    expect(link.requests).toEqual([]);
  });
});
