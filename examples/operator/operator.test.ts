// Tests the operator against a real control plane of its own.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { connect } from "keelson";
import { startLocalWebhooks, startSandbox } from "keelson/testing";
import { reconcileSites } from "./reconciler.js";
import { Site } from "./site.js";
import { webhooksOf } from "./webhooks.js";

const sandbox = await startSandbox();
const cluster = await connect({ kubeconfig: sandbox.kubeconfig });
const { client, manager } = cluster;
await manager.apply([Site.crd]);
const webhooks = await startLocalWebhooks(cluster, webhooksOf(cluster));
const stop = new AbortController();
const running = reconcileSites(cluster, stop.signal);
after(async () => {
  stop.abort();
  await running.then(webhooks.close).finally(() => sandbox.stop());
});

const siteAt = (name: string, host: string): object => ({
  ...Site,
  metadata: { name },
  spec: { host, pages: "pages", replicas: 2 },
});

void test("serves a Site, and deletes its objects with it", async () => {
  const blog = siteAt("blog", "blog.example.com");
  await manager.apply([{ kind: "ConfigMap", metadata: { name: "pages" } }, blog], { wait: true });
  const { status } = await client.get(Site, { name: "blog" });
  assert.deepEqual([status?.url, status?.readyReplicas], ["http://blog.example.com", 2]);
  await manager.delete([blog]);
  await manager.waitForTermination([blog]);
  assert.deepEqual((await client.list("Deployment")).items, []);
});

void test("refuses a host that is taken", async () => {
  await client.create(siteAt("first", "example.com"));
  await assert.rejects(client.create(siteAt("second", "example.com")), /default\/first/);
});
