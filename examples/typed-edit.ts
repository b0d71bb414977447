// Adds a replica to a Deployment. Any number of these can run at once, and none is lost.
// Usage: typed-edit.ts NAMESPACE [DEPLOYMENT]
import { connect } from "keelson";

const [namespace, name = "web"] = process.argv.slice(2);

const cluster = await connect();
const { spec } = await cluster.applier.apply(
  { kind: "Deployment", metadata: { name, namespace } },
  ({ spec }) => {
    if (spec) spec.replicas = (spec.replicas ?? 1) + 1;
  },
);
console.log(`${name} has ${spec?.replicas} replicas`);
await cluster.close();
