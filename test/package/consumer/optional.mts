// Gives undefined for optional settings, under exactOptionalPropertyTypes, and uses its own zod.
import { connect, oci, type ChangeEntry, type ObjectOf } from "keelson";
import type * as root from "keelson";
import { customResource, type ReconcilerOptions } from "keelson/controller";
import type * as runtime from "keelson/runtime";
import type { SandboxOptions } from "keelson/testing";
import { z } from "zod";

/** The optional keys of T that refuse undefined. */
type Strict<T> = T extends unknown
  ? {
      [K in keyof T]-?: object extends Pick<T, K>
        ? { [_ in K]: undefined } extends Pick<T, K>
          ? never
          : K
        : never;
    }[keyof T]
  : never;

export const strict: never[] = [] as Strict<
  | root.ConnectOptions
  | root.ApplyOptions
  | root.ProjectApplyOptions
  | root.WatchOptions
  | root.LogOptions
  | root.Impersonation
  | runtime.ControllerOptions
  | ReconcilerOptions<root.KubeObject>
  | SandboxOptions
>[];
export const result: Strict<ChangeEntry> = "message";
// @ts-expect-error An unset variable must not turn verification off.
export const unsigned = () => oci("registry.example.com/a:1", { signedBy: undefined });

const [namespace] = process.argv.slice(2);
const none = undefined;
await using cluster = await connect({
  context: none,
  owner: { field: none, group: none },
  onWarning: none,
  healthChecks: [{ apiVersion: "v1", kind: "ConfigMap", current: "true", failed: none }],
});
const set = cluster.objectSet("optional", { namespace });
const patch = "{kind: ConfigMap, metadata: {name: a}, data: {a: b}}";
const common = { timeout: none, signal: none, onEvent: none, deleteData: none };
const applied = await set.apply([{ kind: "ConfigMap", metadata: { name: "a" } }], {
  ...common,
  ...{ wait: none, prune: none, history: none, maxDeletes: none, concurrency: none },
  patches: [{ target: { kind: "ConfigMap", name: none, labelSelector: none }, patch }],
});
const { revisions } = await set.history({ timeout: none });
const deleted = await set.delete({ ...common, dryRun: none });
console.log(applied.entries[0]?.action, revisions.length, deleted.entries[0]?.action);

const Site = customResource({
  ...{ group: "example.com", version: "v1", kind: "Site", plural: none, columns: none },
  schema: z.object({
    spec: z.object({ host: z.string().describe("Where it is served."), size: z.int().default(1) }),
    status: z.object({ url: z.url() }),
  }),
});
console.log(/"host":.*?"description":"(.*?)"/.exec(JSON.stringify(Site.crd))?.[1]);

export async function typed(site: ObjectOf<typeof Site>) {
  const metadata = { name: "a" };
  await cluster.client.create({ ...Site, metadata, spec: { host: "a" } });
  // @ts-expect-error A misspelt field.
  await cluster.client.create({ ...Site, metadata, spec: { hots: "a" } });
  // @ts-expect-error A status is filled in field by field.
  void site.status?.url.length;
  const { size } = (await cluster.client.get(Site, metadata)).spec;
  return [size + 1, site.status?.state, site.status?.conditions?.[0]?.reason];
}
