// Compiled, never run: every line must compile, but for those that are marked to fail.
import { chart, Scheme } from "keelson";
import type { Checked, Cluster, Kind, KindRef, KubeObject, ObjectOf } from "keelson";
import { Reconciler, type HookContext, type ResolvedSpec } from "keelson/controller";
import { Informer } from "keelson/runtime";
import type { Container, Deployment } from "keelson/kubernetes";

declare const cluster: Cluster;
const { client, manager, applier } = cluster;
const set = cluster.objectSet("shop");
const name = "a";
const metadata = { name };

interface Widget {
  spec: {
    size: number;
    mode?: "fast" | "slow";
    parts?: { name: string }[];
    source?: { git: string } | { oci: string };
    values?: object;
    extra?: Record<string, unknown>;
  };
  status?: { built: number; note: string };
}
const Widget = new Scheme().register<Widget>("example.com/v1", "Widget");

export async function misspeltFields(): Promise<void> {
  // @ts-expect-error unknown field dat
  await client.create({ kind: "ConfigMap", metadata, dat: { a: "1" } });
  // @ts-expect-error unknown field replcas
  await client.replace({ apiVersion: "apps/v1", kind: "Deployment", spec: { replcas: 1 } });
  // @ts-expect-error unknown field imge
  await client.apply({ kind: "Pod", metadata, spec: { containers: [{ name }, { imge: "a" }] } });
  // @ts-expect-error unknown field lables
  await client.apply({ ...Widget, metadata: { name, lables: {} } });
  // @ts-expect-error unknown field nam
  await client.apply({ ...Widget, metadata, spec: { parts: [{ nam: "a" }] } });
  // @ts-expect-error unknown field svn
  await client.apply({ ...Widget, metadata, spec: { source: { svn: "a" } } });
  // @ts-expect-error unknown field pased
  await client.patch("Deployment", { name, patch: { spec: { pased: true } } });
  // @ts-expect-error unknown field bilt
  await client.patch(Widget, { name, subresource: "status", patch: { status: { bilt: null } } });
  // @ts-expect-error unknown field namspace
  await applier.apply({ kind: "Pod", metadata: { name, namspace: "a" } }, () => {});
  // @ts-expect-error 'sise' does not exist
  await applier.apply({ ...Widget, metadata }, ({ spec }) => (spec.sise = 1));
  // @ts-expect-error unknown field stringdata
  await set.apply([{ kind: "Secret", metadata, stringdata: {} }]);
  // @ts-expect-error unknown field sise
  await set.plan([...([] as object[]), { ...Widget, metadata, spec: { sise: 1 } }]);
  // @ts-expect-error unknown field webhoks
  await manager.apply([{ kind: "ValidatingWebhookConfiguration", metadata, webhoks: [] }]);
  // @ts-expect-error unknown field rule
  await manager.diff([{ kind: "Foo" }, { kind: "Role", metadata, rule: [] }]);
}

export async function misspeltInVariables(): Promise<void> {
  const widget = { ...Widget, metadata, spec: { size: 1, mod: "fast" } };
  // @ts-expect-error unknown field mod
  await client.create(widget);
  const widgets = [widget];
  // @ts-expect-error unknown field mod
  await set.apply(widgets);
  const job = { kind: "Job" as const, metadata, spec: { parallelsm: 1 } };
  // @ts-expect-error unknown field parallelsm
  await manager.apply([job]);
  const spec = { parallelsm: 1 };
  // @ts-expect-error unknown field parallelsm
  await client.create({ kind: "Job", metadata, spec });
  const live = await client.get(Widget, { name });
  // @ts-expect-error unknown field sise
  await client.replace({ ...live, spec: { ...live.spec, sise: 2 } });
  // @ts-expect-error unknown field dat
  await set.apply(["a"].map((name) => ({ kind: "ConfigMap", metadata: { name }, dat: {} })));
}

export async function wrongValues(): Promise<void> {
  // @ts-expect-error not assignable to type 'number'
  await client.apply({ kind: "Deployment", metadata, spec: { replicas: "3" } });
  // @ts-expect-error not assignable to type 'number'
  await set.apply([{ ...Widget, metadata, spec: { size: "3" } }]);
  // @ts-expect-error not assignable to type 'string'
  await set.apply([{ kind: "ConfigMap", metadata, data: { port: 80 } }]);
  // @ts-expect-error Container[]
  await client.create({ kind: "Pod", metadata, spec: { containers: { name } } });
  // @ts-expect-error not assignable
  await client.create("Pod");
  // @ts-expect-error 'kind' does not exist
  await set.apply({ kind: "Pod", metadata });
}

export async function partialObjects(): Promise<void> {
  await client.apply({ kind: "Deployment", metadata, spec: { replicas: 2 } });
  await client.apply({ ...Widget, metadata, status: { built: 1 } }, { subresource: "status" });
  await client.create({ kind: "Pod", metadata: { generateName: "a-", creationTimestamp: null } });
  await client.patch("ConfigMap", { name, patch: { data: { a: null }, binaryData: null } });
  await client.patch(Widget, { name, type: "json", patch: [{ op: "remove", path: "/spec" }] });
  await client.patch(Widget, { name, subresource: "scale", patch: { spec: { replicas: 1 } } });
  await client.patch("Pod", {
    name,
    type: "strategic",
    patch: { spec: { containers: [{ name, $patch: "delete" }] } },
  });
}

export async function whatTheServerTakes(): Promise<void> {
  const resources = { limits: { cpu: 1, memory: "1Gi" } };
  await client.create({ kind: "Pod", metadata, spec: { containers: [{ name, resources }] } });
  await client.create({ kind: "Service", spec: { ports: [{ targetPort: "a" }, { port: 1 }] } });
  await client.create({ kind: "Lease", metadata, spec: { renewTime: new Date() } });
  await client.create({ kind: "ConfigMap", metadata, data: { 80: "a" } });
  const spec = { size: 2n ** 60n, mode: "fast", values: { a: 1 }, extra: { b: [{ c: 1 }] } };
  await client.create({ ...Widget, metadata, spec });
  const filled = { ...Widget, metadata, spec: { size: "${keelson.size}" } };
  await set.apply([filled, { ...Widget, metadata, spec: { size: "${keelson.size}" } }]);
  // Newer than Kubernetes 1.30.
  const container: Container = { name, restartPolicyRules: [{ action: "Restart" }] };
  await client.create({ kind: "Pod", spec: { hostnameOverride: "a", containers: [container] } });
}

export async function otherKinds(objects: object[], any: KubeObject, json: unknown): Promise<void> {
  const knative = { apiVersion: "serving.knative.dev/v1", spec: { template: {} } };
  await client.create({ ...knative, kind: "Service", metadata });
  await client.create({ apiVersion: "serving.knative.dev/v1", kind: "Service", spec: { a: 1 } });
  await set.apply([{ apiVersion: "serving.knative.dev/v1", kind: "Service", spec: { a: 1 } }]);
  await set.apply([...objects, any, { kind: "Foo", spec: { a: 1 } }, JSON.parse("{}")]);
  await set.apply(objects.length > 0 ? objects : chart("blog"));
  await set.apply([]);
  await manager.apply(JSON.parse("[]"));
  await client.apply(JSON.parse("{}"));
  await client.apply({ ...any, kind: "Pod", spec: json });
  await client.apply({ kind: "Pod", spec: json as Record<string, unknown> });
  await client.patch("Pod", { name, patch: json });
  await client.apply({ kind: "Pod", spec: { fromALaterRelease: true } as object });
  class Settings {
    readonly kind = "ConfigMap";
    metadata = metadata;
    describe(): string {
      return this.metadata.name;
    }
  }
  class Registered {
    metadata = metadata;
    spec = { size: 1 };
  }
  await set.apply([new Settings(), new Registered()]);
  await client.create(new Registered());
}

export async function results(): Promise<void> {
  const created = await client.create({ kind: "ConfigMap", metadata, data: { a: "1" } });
  created.data.a = created.metadata.uid ?? "2";
  await client.replace(created);
  await client.replace(await client.get("CustomResourceDefinition", { name }));
  await client.create<Deployment>({ metadata });
  const pod = await client.get("Pod", { name });
  pod.spec?.containers[0]?.resources?.limits?.cpu satisfies string | undefined;
  await manager.apply(manager.withOwnerLabels([pod], { name, namespace: name }));
}

export async function genericCallers<
  T extends object,
  Pod extends ObjectOf<"Pod">,
  List extends object[],
  K extends KindRef,
  Spec,
>(object: T, pod: Pod, list: List, kind: Kind<T>, ref: K, spec: Spec): Promise<T> {
  await client.replace({ ...pod, metadata });
  await client.create({ ...kind, metadata, spec });
  await client.create({ ...Widget, metadata, spec });
  await client.patch(ref, { name, patch: { metadata: { finalizers: [] } } });
  await client.patch(kind, { name, patch: { spec } });
  await applier.apply(pod, () => {});
  await set.apply([object, pod]);
  await manager.apply(list);
  return client.apply(object);
}

declare function children<const T extends readonly object[]>(options: {
  of: (name: string) => { objects: Checked<T> } | Promise<{ objects: Checked<T> }>;
}): void;

children({ of: (name) => ({ objects: [{ kind: "ConfigMap", metadata: { name }, data: {} }] }) });
// @ts-expect-error unknown field dat
children({ of: (name) => ({ objects: [{ kind: "ConfigMap", metadata: { name }, dat: {} }] }) });
// @ts-expect-error unknown field dat
children({ of: async () => ({ objects: [{ kind: "ConfigMap", metadata, dat: {} }] }) });

export function operators(): void {
  const kind = Widget;
  new Reconciler(cluster, {
    kind,
    resolveSpec: ({ metadata, spec }) => ({
      objects: spec.size > 0 ? [{ kind: "ConfigMap", metadata, data: { a: "1" } }] : [],
    }),
    postRun: [
      (_, { setStatus }) => setStatus({ built: 1, note: undefined }),
      // @ts-expect-error 'bilt' does not exist
      (_, { setStatus }) => setStatus({ bilt: 1 }),
      (_: unknown, { objects }: HookContext) => void objects,
    ],
  });
  new Reconciler(cluster, {
    kind,
    async resolveSpec({ spec }) {
      if (spec.mode) return { objects: chart("cache"), patches: [] };
      if (spec.parts) return { objects: [{ kind: "Secret", metadata, stringData: {} }] };
      return {
        objects: [
          { kind: "Pod", metadata },
          { ...kind, metadata },
        ],
        revision: "1",
      };
    },
  });
  new Reconciler(cluster, { kind, resolveSpec: () => ({ objects: chart("cache") }) });
  new Reconciler<ObjectOf<typeof kind>>(cluster, { kind, resolveSpec: () => ({ objects: [{}] }) });
  new Reconciler(cluster, {
    kind,
    // @ts-expect-error unknown field dat
    resolveSpec: async () => ({ objects: [{ kind: "ConfigMap", metadata, dat: {} }] }),
  });
  new Reconciler(cluster, {
    kind,
    resolveSpec({ spec }) {
      if (spec.mode) return { objects: [] };
      return { objects: [{ kind: "Pod", metadata }], revision: "1" };
    },
  });
  // @ts-expect-error unknown field sise
  new Reconciler(cluster, { kind, resolveSpec: () => ({ objects: [{ ...kind, sise: 1 }] }) });
  void new Informer(client, kind).list()[0]?.spec.size;
}

export async function asReleased(spec: ResolvedSpec, subresource: string): Promise<void> {
  await client.create({ kind: "ServiceAccount", metadata, spec: {} }, { subresource: "token" });
  await client.patch<"Deployment">("Deployment", { name, subresource: "scale", patch: {} });
  await client.apply({ kind: "Pod", metadata }, { subresource });
  await set.apply([...spec.objects]);
  // @ts-expect-error unknown field patchs
  new Reconciler(cluster, { kind: Widget, resolveSpec: () => ({ objects: [], patchs: [] }) });
}

export async function choices(either: boolean): Promise<void> {
  const [pod, secret] = [
    { kind: "Pod", metadata },
    { kind: "Secret", metadata, data: {} },
  ] as const;
  await set.apply(either ? [pod] : [secret, pod]);
  await set.plan(either ? [pod] : chart("cache"));
  await manager.apply(either ? [] : [secret]);
  await client.apply(either ? pod : secret);
}
