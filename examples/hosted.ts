// Deploys to a cluster whose kubeconfig is in a Secret of this one.
// Usage: hosted.ts NAMESPACE SECRET
import { connect, managedCluster } from "keelson";

const [namespace = "clusters", name = "edge"] = process.argv.slice(2);

const hub = await connect();
const edge = await managedCluster(hub, { mode: "Hosted", secret: { namespace, name } });

const settings = { kind: "ConfigMap", metadata: { name: "settings" }, data: { cluster: name } };
const agent = edge.objectSet("agent", { namespace: "agent" });
const { entries } = await agent.apply([settings], { createNamespace: true });
for (const { subject, action } of entries) console.log(subject, action, "on", edge.config.server);
await hub.close();
