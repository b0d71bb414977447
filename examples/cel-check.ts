// Counts a Deployment as healthy once a majority of its replicas is available.
// Usage: cel-check.ts NAMESPACE [FILE]
import { connect, readManifests } from "keelson";

const [namespace, file = "examples/shop/web.yaml"] = process.argv.slice(2);

const cluster = await connect({
  healthChecks: [
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      current: "status.availableReplicas * 2 > spec.replicas",
      failed: "status.conditions.exists(c, c.reason == 'ProgressDeadlineExceeded')",
    },
  ],
});
const set = cluster.objectSet("shop", { namespace });
await set.apply(await readManifests(file), { createNamespace: true });
for (const { subject, status, message } of (await set.status()).entries) {
  console.log(subject, status, message);
}
await cluster.close();
