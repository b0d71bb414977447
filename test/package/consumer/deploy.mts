import { connect, KeelsonError, Scheme } from "keelson";
import * as controller from "keelson/controller";
import { keyOf } from "keelson/runtime";
import type { Sandbox } from "keelson/testing";

export type Subpaths = [typeof controller, Sandbox];

const [namespace] = process.argv.slice(2);
const scheme = new Scheme();
const Widget = scheme.register<{ spec: { size: number } }>("unserved.example.com/v1", "Widget");

await using cluster = await connect({
  scheme,
  healthChecks: [{ apiVersion: "v1", kind: "ConfigMap", current: "data.count.matches('^1$')" }],
});
const counter = { kind: "ConfigMap", metadata: { name: "counter" }, data: { count: "1" } };
const { entries } = await cluster.objectSet("library", { namespace }).apply([counter]);
console.log(entries[0]?.action, entries[0]?.status);

const edited = await cluster.applier.apply(
  { kind: "ConfigMap", metadata: { name: "counter", namespace } },
  (draft) => void (draft.data = { count: "2" }),
);
console.log(keyOf(edited), edited.data?.count);

try {
  const size: number = (await cluster.client.get(Widget, { name: "none" })).spec.size;
  console.log(size);
} catch (error) {
  if (error instanceof KeelsonError) console.log(error.code);
}

export const mistakes = [
  // @ts-expect-error A ConfigMap has no spec.
  edited.spec,
  // @ts-expect-error What is internal is not in the shipped types.
  cluster.derive,
];
