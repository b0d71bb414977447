// An operator: each Site becomes a page, a Deployment that serves it, and a Service.
// Usage: operator.ts, then: kubectl apply -f examples/site.yaml
import { connect, readManifests, type ObjectHead } from "keelson";
import { Reconciler } from "keelson/controller";

interface Site extends ObjectHead {
  spec: { text: string; replicas: number };
}

function objectsOf({ metadata: { name }, spec }: Site): object[] {
  const labels = { site: name };
  const mount = { name: "page", mountPath: "/usr/share/nginx/html" };
  const pod = {
    containers: [{ name: "web", image: "nginx:1.29", volumeMounts: [mount] }],
    volumes: [{ name: "page", configMap: { name } }],
  };
  return [
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { "index.html": spec.text } },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name },
      spec: {
        replicas: spec.replicas,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: pod },
      },
    },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name },
      spec: { selector: labels, ports: [{ port: 80 }] },
    },
  ];
}

const cluster = await connect({ owner: { field: "site-operator", group: "example.com" } });
await cluster.manager.apply(await readManifests("examples/site-crd.yaml"));

const reconciler = new Reconciler<Site>(cluster, {
  kind: { apiVersion: "example.com/v1", kind: "Site" },
  resolveSpec: (site) => ({ objects: objectsOf(site) }),
  readyCheck: ({ spec }) =>
    spec.replicas > 0
      ? { state: "Ready", message: "serving" }
      : { state: "Warning", message: "scaled to zero" },
  log: { info: console.log, warn: console.error },
});

const stop = new AbortController();
process.once("SIGINT", () => stop.abort()).once("SIGTERM", () => stop.abort());
console.log("watching Sites");
await reconciler.run(stop.signal);
await cluster.close();
