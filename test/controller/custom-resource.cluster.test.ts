import { beforeAll, describe, expect, it } from "vitest";
import { z } from "zod";
import * as mini from "zod/mini";
import { customResource } from "../../src/controller/index.js";
import { connect, healthOf, type Cluster } from "../../src/index.js";
import { freshNamespace, sharedSandbox, uniqueName } from "../support/sandbox.js";

const names = { group: `${uniqueName("zod")}.example.com`, version: "v1", kind: "Policy" };
const rule = (rule: string) => ({ "x-kubernetes-validations": [{ rule }] });
const one = z.object({ a: z.int() });

/** A schema, values that it takes, and values that it refuses. The server must agree with zod. */
const cases: Record<string, [z.ZodType, unknown[], unknown[]]> = {
  text: [z.string().min(2).max(3), ["ab"], ["a", "abcd", 1, null]],
  patterns: [z.string().startsWith("a.").regex(/Z$/i), ["a.z"], ["abz", "a.y"]],
  template: [z.templateLiteral([z.int(), "%"]), ["5%"], ["%"]],
  open: [z.number().gt(0).lt(1), [0.5], [0, 1]],
  integer: [z.int().positive().multipleOf(2).multipleOf(3), [6], [0, 2, 3, 6.5]],
  small: [z.uint32(), [2 ** 32 - 1], [-1, 2 ** 32]],
  literals: [z.union([z.literal("a"), z.enum(["b"])]), ["a", "b"], ["c"]],
  numbers: [z.literal([1, 2]), [2], [3]],
  nullable: [z.union([z.string(), z.null()]), [null, "a"], [1]],
  port: [z.union([z.int().min(1), z.literal("auto")]), [1, "auto"], [0, "other", true]],
  list: [z.array(one.nullable()).length(1).readonly(), [[{ a: 1 }], [null]], [[], [{}]]],
  strict: [one.strict(), [{ a: 1 }], [{ a: 1, b: 1 }]],
  loose: [one.loose().meta({ id: names.group }), [{ a: 1, b: { c: [1] } }], [{ b: 1 }]],
  anything: [z.unknown(), [{ a: [{ b: null }] }, 1, null], []],
  record: [z.record(z.string(), z.any()), [{ a: { b: 1 }, c: null }], [[]]],
  catchall: [z.object({}).catchall(one), [{ x: { a: 1 } }], [{ x: 1 }]],
  full: [z.record(z.enum(["a", "b"]), z.int()), [{ a: 1, b: 2 }], [{ a: 1 }]],
  part: [z.partialRecord(z.enum(["a", "b"]), z.int()), [{ a: 1 }], [{ c: 1 }]],
  nested: [z.object({ in: z.object({ a: z.int().default(1) }).prefault({}) }), [{}], []],
  lazy: [z.lazy(() => one), [{ a: 1 }], [{}]],
  url: [z.url(), ["https://example.com/a?b#c", "oci://a/b"], ["/a", "a"]],
  email: [z.email(), ["a.b@example.com"], ["a@b", "a..b@example.com"]],
  host: [z.hostname(), ["my-db-1", "a.example.com"], ["-a", "a_b"]],
  base64: [z.base64(), ["", "YQ==", "YWI="], ["YQ"]],
  ipv6: [z.ipv6(), ["::1"], ["127.0.0.1"]],
  cidrv6: [z.cidrv6(), ["::1/128"], ["127.0.0.0/8"]],
  time: [z.iso.datetime(), ["2020-01-01T00:00:00Z"], ["2020-01-01", "2020-02-30T00:00:00Z"]],
  local: [z.iso.datetime({ local: true }), ["2020-01-01T00:00:00"], ["noon"]],
};

describe("a CRD from a zod schema", () => {
  const fields = Object.entries(cases).map(([name, [schema]]) => [name, schema.optional()]);
  const ruled = z.int().meta(rule("self != 1")).meta(rule("self != 2")).optional();
  const Policy = customResource({
    ...names,
    schema: z.object({
      spec: z.object({ ...Object.fromEntries(fields), ruled: ruled.meta(rule("self != 3")) }),
      status: z.object({ url: z.string(), visits: z.int() }),
    }),
    columns: [{ name: "URL", jsonPath: ".status.url" }],
  });
  const Zone = customResource({ ...names, kind: "Zone", scope: "Cluster", schema: one });
  let cluster: Cluster;
  let namespace: string;
  const policy = (spec: object) => ({ ...Policy, metadata: { name: "p", namespace }, spec });
  const tried = (spec: object) => cluster.client.create(policy(spec), { dryRun: true });

  beforeAll(async () => {
    cluster = await connect({ kubeconfig: sharedSandbox().kubeconfig });
    namespace = await freshNamespace();
    await cluster.manager.apply([Policy.crd, Zone.crd], { wait: true });
    return async () => {
      await cluster.manager.delete([Policy.crd, Zone.crd], { deleteData: true });
      await cluster.close();
    };
  });

  it.each(Object.keys(cases))("takes, keeps and refuses what zod does: %s", async (name) => {
    const [schema, good, bad] = cases[name]!;
    for (const value of good) {
      expect((await tried({ [name]: value })).spec).toEqual({ [name]: schema.parse(value) });
    }
    for (const value of bad) {
      expect(schema.safeParse(value).success).toBe(false);
      // The server reads a null that is not allowed as an absent field.
      if (value === null) expect((await tried({ [name]: value })).spec).toEqual({});
      else await expect(tried({ [name]: value })).rejects.toThrow(`spec.${name}`);
    }
  });

  it("keeps every CEL rule of a field", async () => {
    for (const ruled of [1, 2, 3]) await expect(tried({ ruled })).rejects.toThrow("failed rule");
    expect((await tried({ ruled: 4 })).spec).toEqual({ ruled: 4 });
  });

  it("is not healthy when new, and takes its status one field at a time", async () => {
    const created = await cluster.client.create(policy({}));
    expect(created.status).toEqual({ observedGeneration: -1 });
    expect(healthOf(created).status).toBe("InProgress");
    const at = { name: "p", namespace, subresource: "status" };
    await cluster.client.patch(Policy, {
      ...at,
      patch: { status: { state: "Ready", objects: 1 } },
    });
    await cluster.client.patch(Policy, { ...at, patch: { status: { url: "here" } } });

    const path = `/apis/${Policy.apiVersion}/namespaces/${namespace}/policies`;
    const accept = "application/json;as=Table;g=meta.k8s.io;v=v1";
    expect((await cluster.client.request(path, { accept })).json()).toMatchObject({
      columnDefinitions: ["Name", "Ready", "URL", "Age"].map((name) => ({ name })),
      rows: [{ cells: ["p", null, "here", expect.any(String)] }],
    });
  });

  it("serves a cluster-scoped kind without a status, and spreads as its two names", async () => {
    expect({ ...Zone }).toStrictEqual({ apiVersion: `${names.group}/v1`, kind: "Zone" });
    const zone = await cluster.client.create({ ...Zone, metadata: { name: "z" }, a: 1 });
    expect([zone.a, zone.metadata.namespace, zone.status]).toEqual([1, undefined, undefined]);
  });
});

describe("what a CRD cannot say", () => {
  const tree = z.object({
    get children() {
      return z.array(tree);
    },
  });
  const endless = () => z.lazy(() => z.object({ a: endless() }));
  let wide: z.ZodType = z.int();
  for (let level = 0; level < 40; level++) wide = z.object({ a: wide, b: wide });

  it.each<[unknown, string]>([
    [z.string().refine(Boolean), "refinement"],
    [one.optional().superRefine(() => {}), "refinement"],
    [z.string().transform(Number), "transform"],
    [z.coerce.number(), "transform"],
    [z.string().trim(), "change a value"],
    [z.string().catch(""), "invalid value"],
    [z.union([one, z.object({ b: z.int() })]), "union"],
    [z.literal(["a", 1]), "all text"],
    [z.enum(["a"]).nullable(), "no null"],
    [tree, "recursive"],
    [endless(), "limit"],
    [wide, "limit"],
    [z.tuple([z.int()]), "one schema"],
    [z.date(), "dates"],
    [z.symbol(), "no type symbol"],
    [z.record(z.string().min(1), one), "keys"],
    [one.catchall(z.int()), "named fields"],
    [z.string().regex(/a(?=b)/), "RE2"],
    [z.string().regex(/(a)\1/), "RE2"],
    [z.string().regex(/\u00e9/), "RE2"],
    [z.string().regex(/[^]a]/), "something else"],
    [z.jwt(), "format jwt"],
    [z.httpUrl(), "URL"],
    [z.int().min(1).default(0), "does not match"],
    [one.default({ a: 1, b: 1 } as never), "does not match"],
    [z.number().default(Math.random), "constant"],
    [z.int().nullable().default(null), "no null"],
    [z.int().meta({ "x-kubernetes-validation": [] }), "takes no"],
    [mini.string(), "version 4"],
  ])("is refused with the field's name: %#", (field, why) => {
    const schema = z.object({ spec: z.object({ list: z.array(field as z.ZodType) }) });
    expect(() => customResource({ ...names, schema })).toThrow(
      new RegExp(`^Policy\\.spec\\.list\\[\\]\\S* cannot be in a CRD: .*${why}`),
    );
  });

  it.each<[object, string]>([
    [{ schema: z.object({ status: z.object({ state: z.int() }) }) }, "status.state is there"],
    [{ schema: z.object({ status: z.string() }) }, "Policy.status must be a z.object()"],
    [{ schema: z.object({ metadata: one }) }, "Policy.metadata is there"],
    [{ group: "example" }, "CRD's group"],
    [{ kind: "my kind" }, "CRD's kind"],
    [{ version: undefined }, "CRD's version"],
  ])("is refused at the top too: %#", (options, message) => {
    expect(() => customResource({ ...names, schema: one, ...options })).toThrow(message);
  });
});
