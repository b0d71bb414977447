import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { kindsModuleOf } from "../../src/cli/types/kinds-module.js";
import { servedKindsOf } from "../../src/cli/types/served-kinds.js";
import { parseManifests } from "../../src/index.js";
import { surprisesIn } from "../support/compiler.js";

const read = (name: string) => readFileSync(new URL(name, import.meta.url), "utf8");
const [gadget] = parseManifests(read("crds.yaml"));

const version = (name: string, openAPIV3Schema: unknown = { type: "object" }) => ({
  name,
  served: true,
  schema: { openAPIV3Schema },
});
const crd = (kind: string, group = "a.io", versions: object[] = [version("v1")]) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${kind.toLowerCase()}s.${group}` },
  spec: { group, names: { kind }, versions },
});
const moduleOf = (...crds) => kindsModuleOf(servedKindsOf(crds));

const oddlyNamed = [
  ...["Service", "Scheme", "Object", "Record", "Partial", "class", "keelson"].map((it) => crd(it)),
  crd("Bucket", "1.io"),
  crd("Bucket", "b-c.io"),
  crd(
    "Disk",
    "a.io",
    ["v1beta1", "v2alpha1", "v1", "next"].map((it) => version(it)),
  ),
  crd("DiskNext"),
];

// One program for all, since most of its cost is the start.
it("compiles generated types and typed writes, but for each mistake", { timeout: 60_000 }, () => {
  const files = {
    "writes.ts": read("writes.ts"),
    "generated.ts": read("generated.ts"),
    "kinds.ts": moduleOf(gadget, ...oddlyNamed).text,
  };
  expect(surprisesIn(files)).toEqual([]);
});

it("gives each served version a name of its own, in any order of the input", () => {
  const { kinds, text } = moduleOf(...oddlyNamed);
  expect(Object.fromEntries(kinds.map((it) => [it.name, `${it.apiVersion} ${it.kind}`]))).toEqual({
    _1IoBucket: "1.io/v1 Bucket",
    BCIoBucket: "b-c.io/v1 Bucket",
    Disk: "a.io/v1 Disk",
    DiskV1beta1: "a.io/v1beta1 Disk",
    DiskV2alpha1: "a.io/v2alpha1 Disk",
    DiskNext: "a.io/next Disk",
    DiskNext_2: "a.io/v1 DiskNext",
    AIoObject: "a.io/v1 Object",
    AIoPartial: "a.io/v1 Partial",
    AIoRecord: "a.io/v1 Record",
    Scheme: "a.io/v1 Scheme",
    Service: "a.io/v1 Service",
    Class: "a.io/v1 class",
    Keelson: "a.io/v1 keelson",
  });
  expect(moduleOf(...oddlyNamed.toReversed(), crd("Service")).text).toBe(text);
});

it("keeps a description as text", () => {
  const { text } = moduleOf(gadget);
  expect(text).toContain("* Such as *\\/5.\n     * &#64;internal\n     * \\u202e\\u001b[31m\n");
  expect(text).toContain("/** @deprecated Use v1 *\\/ instead */\nexport const GadgetV2beta1");
});

const withSpec = (spec: unknown) =>
  crd("A", "a.io", [version("v1", { type: "object", properties: { spec } })]);
const nested = (depth: number) =>
  depth === 0 ? {} : { type: "object", additionalProperties: nested(depth - 1) };

it.each([
  [
    "is of apiextensions.k8s.io/v1beta1",
    [{ ...crd("A"), apiVersion: "apiextensions.k8s.io/v1beta1" }],
  ],
  ["has no spec.group", [crd("A", "")]],
  ["has no list spec.versions", [crd("A", "a.io", [])]],
  ["v1 has no schema.openAPIV3Schema", [crd("A", "a.io", [{ name: "v1", served: true }])]],
  ["v1 needs served", [crd("A", "a.io", [{ name: "v1" }])]],
  ["lists the version v1 twice", [crd("A", "a.io", [version("v1"), version("v1")])]],
  ["differs from the CRD as.a.io", [crd("A"), withSpec({ type: "string" })]],
  ['v1: $.spec has the type "int"', [withSpec({ type: "int" })]],
  ["v1: $.spec[*] must be a schema", [withSpec({ type: "array", items: [] })]],
  ["is nested more than 100 levels deep", [withSpec(nested(101))]],
])("refuses a CRD that %s", (message, crds) => {
  expect(() => moduleOf(...crds)).toThrow(message);
});
