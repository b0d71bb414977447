// Gives each Site a Deployment, a Service and an Ingress, and reports on them.
import type { Cluster, ObjectOf } from "keelson";
import { Reconciler } from "keelson/controller";
import type { Deployment, Ingress, PodSpec, Service } from "keelson/kubernetes";
import { Site } from "./site.js";

function objectsOf(site: ObjectOf<typeof Site>, name: string): [Deployment, Service, Ingress] {
  const { host, pages, replicas } = site.spec;
  const metadata = { name, labels: { site: name } };
  const mount = { name: "pages", mountPath: "/usr/share/nginx/html" };
  const spec: PodSpec = {
    containers: [{ name: "web", image: "nginx:1.29", volumeMounts: [mount] }],
    volumes: [{ name: "pages", configMap: { name: pages } }],
  };
  const selector = { matchLabels: metadata.labels };
  const backend = { service: { name, port: { number: 80 } } };
  const http = { paths: [{ path: "/", pathType: "Prefix", backend }] };
  return [
    { kind: "Deployment", metadata, spec: { replicas, selector, template: { metadata, spec } } },
    { kind: "Service", metadata, spec: { selector: metadata.labels, ports: [{ port: 80 }] } },
    { kind: "Ingress", metadata, spec: { rules: [{ host, http }] } },
  ];
}

export function reconcileSites(cluster: Cluster, signal: AbortSignal): Promise<void> {
  const { client } = cluster;
  return new Reconciler(cluster, {
    kind: Site,
    settings: () => ({ ownerReferences: true }),
    async resolveSpec(site, { setName, watch, setCondition, signal }) {
      const pages = { namespace: site.metadata.namespace, name: site.spec.pages };
      watch({ kind: "ConfigMap", ...pages });
      const { data } = await client.get("ConfigMap", { ...pages, signal });
      const status = data?.["index.html"] ? "True" : "False";
      setCondition({ type: "HasIndex", status, reason: "PagesRead" });
      return { objects: objectsOf(site, setName) };
    },
    postRun: [
      async (site, { setName, setStatus, recordEvent, signal }) => {
        const query = { namespace: site.metadata.namespace, name: setName, signal };
        const { readyReplicas = 0 } = (await client.get("Deployment", query)).status ?? {};
        const url = `http://${site.spec.host}`;
        setStatus({ url, readyReplicas });
        if (url !== site.status?.url)
          recordEvent({ type: "Normal", reason: "Routed", message: url });
      },
    ],
    log: console,
  }).run(signal);
}
