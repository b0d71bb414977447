// Runs the operator. Without TLS_FOLDER, it installs its CRD and its webhook in a sandbox.
import { connect } from "keelson";
import { runAsLeader, serveWebhooks } from "keelson/runtime";
import { startLocalWebhooks } from "keelson/testing";
import { reconcileSites } from "./reconciler.js";
import { Site } from "./site.js";
import { webhooksOf } from "./webhooks.js";

const stop = new AbortController();
process.on("SIGINT", () => stop.abort()).on("SIGTERM", () => stop.abort());

await using cluster = await connect({ owner: { field: "site-operator", group: "example.com" } });
const { TLS_FOLDER: certificate, NAMESPACE: namespace = "default", POD_IP, PORT } = process.env;
const address = { host: POD_IP, port: Number(PORT ?? 9443) };
if (!certificate) await cluster.manager.apply([Site.crd]);
const server = await (certificate
  ? serveWebhooks(webhooksOf(cluster), { ...address, certificate, onError: console.error })
  : startLocalWebhooks(cluster, webhooksOf(cluster)));
console.log("watching Sites");
const lease = { namespace, name: "site-operator", signal: stop.signal };
await runAsLeader(cluster.client, lease, (signal) => reconcileSites(cluster, signal)).finally(
  server.close,
);
