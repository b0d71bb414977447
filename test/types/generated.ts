// Compiled, never run, beside the module that is generated from crds.yaml and some odd names.
import type { Cluster, ConnectOptions } from "keelson";
import * as kinds from "./kinds.js";
import { Gadget, GadgetV2beta1, Scheme, Service } from "./kinds.js";

declare const cluster: Cluster;
export const options: ConnectOptions = { scheme: kinds.scheme };
const metadata = { name: "a" };

export const gadget: Gadget = {
  ...Gadget,
  metadata,
  spec: {
    size: 1,
    mode: null,
    port: "http",
    levels: [1, -2],
    parts: { a: { on: true } },
    anything: [1],
    values: { known: "a", other: {} },
    template: { apiVersion: "v1", kind: "Pod", metadata: { labels: {} }, spec: {} },
    empty: {},
    "a.b/c-d": "a",
    '"; x': "a",
    class: "a",
  },
};

export const specs: Gadget["spec"][] = [
  { size: 1, mode: 'a"b\\', port: 80 },
  // @ts-expect-error 'size' is missing
  { mode: "fast" },
  // @ts-expect-error "slow"
  { size: 1, mode: "slow" },
  // @ts-expect-error '3' is not assignable
  { size: 1, levels: [3] },
  // @ts-expect-error 'null' is not assignable
  { size: null },
  // @ts-expect-error 'never'
  { size: 1, empty: { a: 1 } },
];

export async function writes(): Promise<number> {
  const { client } = cluster;
  await client.create(gadget);
  await client.create({ ...Gadget, metadata, spec: { values: { a: 1 }, anything: { b: 1 } } });
  await client.create({ ...GadgetV2beta1, metadata, anything: 1 });
  await client.create({ ...Scheme, metadata });
  // @ts-expect-error unknown field spec
  await client.create({ ...Service, metadata, spec: {} });
  // @ts-expect-error unknown field of
  await client.create({ ...Gadget, metadata, spec: { parts: { a: { of: true } } } });
  // @ts-expect-error unknown field lables
  await client.create({ ...Gadget, metadata, spec: { template: { metadata: { lables: {} } } } });
  // @ts-expect-error not assignable to type 'string'
  await client.create({ ...Gadget, metadata, spec: { values: { known: 1 } } });
  // @ts-expect-error 'injected' does not exist
  void kinds.injected;
  return (await client.get(Gadget, metadata)).spec.size;
}
