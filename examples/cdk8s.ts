// Deploys what cdk8s synthesises. Whatever later leaves the chart is pruned.
// Usage: cdk8s.ts NAMESPACE [REGION...]
import { ApiObject, App, Chart } from "cdk8s";
import { connect } from "keelson";

const [namespace, ...regions] = process.argv.slice(2);

const chart = new Chart(new App(), "regions", { disableResourceNameHashes: true });
for (const region of regions) {
  new ApiObject(chart, region, { apiVersion: "v1", kind: "ConfigMap", data: { region } });
}

const cluster = await connect();
const set = cluster.objectSet("regions", { namespace });
const { entries } = await set.apply(chart.toJson(), { createNamespace: true });
for (const { name, action } of entries) console.log(name, action);
await cluster.close();
