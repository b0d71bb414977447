import { expect, it, vi } from "vitest";
import { ahead } from "../support/link.js";
import { freshNamespace, ownSandbox } from "../support/sandbox.js";
import { caseObject, clientFor, configMap, failureOf, gather, linked } from "./fixtures.js";

const sandbox = ownSandbox({ controllerManager: false });
const absent = { apiVersion: "absent.example.com/v1", kind: "Absent" };

it("reads discovery again on a miss, once for concurrent misses", async () => {
  const { client, link } = await linked({}, sandbox());
  expect(await client.discovery.find(absent, { cached: true })).toBeUndefined();
  expect(await client.discovery.find({ apiVersion: "apps/v1", kind: "Deployment" })).toMatchObject({
    plural: "deployments",
    namespaced: true,
    subresources: ["scale", "status"],
  });
  expect(link.requests).toEqual([]);
  const errors = await Promise.all([1, 2, 3].map(() => failureOf(client.list(absent))));
  expect(errors.map(({ code }) => code)).toEqual(["UnknownKind", "UnknownKind", "UnknownKind"]);
  expect(link.requests.map(({ path }) => path).sort()).toEqual(["/api", "/apis"]);
});

it("rides out a restart of the API server, and sees every kind straight after it", async () => {
  const client = await clientFor(sandbox().kubeconfig);
  const namespace = await freshNamespace(sandbox());
  await client.apply(caseObject("throttled-watch/crd.yaml"));
  const widget = { apiVersion: "r41.example.com/v1", kind: "Widget" };
  await expect.poll(() => client.discovery.find(widget)).toBeDefined();
  const onRetry = vi.fn();
  const { events } = gather(client.watch("ConfigMap", { namespace, onRetry }));
  await expect.poll(() => events).toHaveLength(1);

  await sandbox().stopApiServer();
  await expect.poll(() => onRetry.mock.lastCall?.[0].message).toContain("connection refused");
  const [created, { resources }] = await Promise.all([
    client.create(configMap(namespace, "during")),
    client.discovery.all(),
    sandbox().startApiServer(),
  ]);
  expect(resources).toContainEqual(expect.objectContaining(widget));
  await expect.poll(() => JSON.stringify(events)).toContain(created.metadata.uid);

  // The new server remembers no earlier version, so a watch from one has to list again.
  const outdated = gather(client.watch("Namespace", { resourceVersion: "1" }));
  await expect.poll(() => outdated.events[0]?.type).toBe("Listed");
});

it("broken-discovery: a dead group fails only its own objects, in either format", async () => {
  const { client, direct, link, namespace } = await linked({}, sandbox());
  await direct.apply(caseObject("broken-discovery/apiservice.yaml"));
  const down = ["r27.example.com/v1"];
  await expect.poll(async () => (await direct.discovery.all()).unavailable).toEqual(down);
  const outline = async () => {
    const { resources, unavailable } = await client.discovery.all();
    const lines = resources.map((r) => JSON.stringify({ ...r, verbs: r.verbs.toSorted() }));
    return { lines: lines.sort(), unavailable };
  };
  const aggregated = await outline();
  const isDiscovery = ({ path }) => /^\/apis?$/.test(path);

  for (const legacy of [false, true]) {
    if (legacy)
      link.intercept(ahead(isDiscovery, ({ headers }) => (headers.accept = "application/json")));
    expect(await outline()).toEqual(aggregated);
    await client.apply(caseObject("broken-discovery/1.yaml", namespace));
    const error = await failureOf(client.apply(caseObject("broken-discovery/2.yaml", namespace)));
    expect(error.code).toBe("Unavailable");
    expect(error.message).toContain("the API r27.example.com/v1 is unavailable");
    expect(link.requests.some(({ path }) => path === "/apis/apps/v1")).toBe(legacy);
  }
});
