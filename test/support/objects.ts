export const configMap = (name: string, data = { k: "v" }, metadata = {}) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name, ...metadata },
  data,
});

export const namespaceObject = (name: string, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, ...metadata },
});

/** `fail` is what the sandbox's node makes of its Pods. */
export const podTemplate = (
  name: string,
  { fail = undefined, image = "example.invalid/app:1" } = {},
) => ({
  metadata: { labels: { app: name }, annotations: fail && { "sandbox.keelson.dev/fail": fail } },
  spec: { containers: [{ name: "c", image }] },
});

export const deployment = (name: string, { metadata = {}, spec = {}, ...pod } = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name, ...metadata },
  spec: { selector: { matchLabels: { app: name } }, template: podTemplate(name, pod), ...spec },
});

export function job(name: string, { metadata = {}, spec = {}, ...pod } = {}) {
  const template = podTemplate(name, pod);
  template.spec.restartPolicy = "Never";
  return {
    apiVersion: "batch/v1",
    kind: "Job",
    metadata: { name, ...metadata },
    spec: { backoffLimit: 0, template, ...spec },
  };
}

export const secret = (name: string, stringData = { password: "hunter22" }, metadata = {}) => ({
  apiVersion: "v1",
  kind: "Secret",
  metadata: { name, ...metadata },
  stringData,
});

/** A copy of a workload with more in its Pods' spec, and in their one container. */
export function using(workload, spec = {}, container = {}) {
  const copy = structuredClone(workload);
  const pod = copy.spec.template.spec;
  Object.assign(pod.containers[0], container);
  Object.assign(pod, spec);
  return copy;
}

/** Its Pods get a claim each, named `data-NAME-ORDINAL`. */
export const statefulSet = (name: string, spec = {}) => ({
  ...deployment(name, { spec: { volumeClaimTemplates: [claim("data")], ...spec } }),
  kind: "StatefulSet",
});

export const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});

export const claim = (name: string, metadata = {}) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name, ...metadata },
  spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
});

export const service = (name: string, spec = {}) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { ports: [{ port: 80 }], ...spec },
});

export const widgetCrd = (group: string, version = {}) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `widgets.${group}` },
  spec: {
    group,
    scope: "Namespaced",
    names: { kind: "Widget", plural: "widgets" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true },
        },
        ...version,
      },
    ],
  },
});

/**
 * A kind that the shared sandbox has from its start. The garbage collector looks for new kinds only
 * twice a minute, so a test that needs it would wait that long for a kind of its own.
 */
export const collectedKind = { apiVersion: "collected.example.com/v1", kind: "Widget" };
export const collectedCrd = widgetCrd("collected.example.com", { subresources: { status: {} } });

export const widget = (group: string, name: string, metadata = {}) => ({
  apiVersion: `${group}/v1`,
  kind: "Widget",
  metadata: { name, ...metadata },
  spec: { size: 1 },
});

/** The widget `w`, after a CRD that allows only the integer fields of this `spec`. */
export function widgetWithCrd(group: string, spec: Record<string, number>) {
  const properties = Object.fromEntries(Object.keys(spec).map((key) => [key, { type: "integer" }]));
  const openAPIV3Schema = { type: "object", properties: { spec: { type: "object", properties } } };
  return [widgetCrd(group, { schema: { openAPIV3Schema } }), { ...widget(group, "w"), spec }];
}

export const annotated = (annotations: Record<string, string>) => ({ annotations });

/** The metadata of a Helm hook. */
export const hookOf = (events: string, { weight = undefined, policy = undefined } = {}) =>
  annotated({
    "helm.sh/hook": events,
    ...(weight !== undefined && { "helm.sh/hook-weight": String(weight) }),
    ...(policy && { "helm.sh/hook-delete-policy": policy }),
  });
