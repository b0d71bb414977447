import { beforeAll, describe, it } from "vitest";
import { connect } from "../../src/index.js";
import { ahead } from "../support/link.js";
import { configMap, deployment, service, widget, widgetCrd } from "../support/objects.js";
import { sharedSandbox, uniqueName } from "../support/sandbox.js";
import { failure, scenario } from "../support/scenario.js";

const [group, plainGroup] = [uniqueName("edit"), uniqueName("plain")].map(
  (g) => `${g}.example.com`,
);

beforeAll(async () => {
  const cluster = await connect(sharedSandbox());
  const crds = [widgetCrd(group, { subresources: { status: {} } }), widgetCrd(plainGroup)];
  await cluster.manager.apply(crds, { wait: true });
  await cluster.close();
});

/** An object that the manager "someone" applied, and the means to edit it through a link. */
async function editing(context, object) {
  const { namespace, cluster, admin, ...rest } = await scenario(context);
  const target = await admin.client.apply({
    ...object,
    metadata: { ...object.metadata, namespace },
  });
  const { name } = target.metadata;
  return {
    link: rest.link,
    admin,
    target,
    edit: (change, options?) => cluster.applier.apply(target, change, options),
    live: () => rest.live(target, name),
    tamper: (patch, subresource?) => rest.tamper(target, name, patch, subresource),
  };
}

const entriesOf = (object, manager = "keelson-edit") =>
  object.metadata.managedFields.filter((entry) => entry.manager === manager);
const counter = configMap("counter", { n: "0" });
const increment = (draft) => (draft.data.n = String(Number(draft.data.n) + 1));
const containerOf = (object) => object.spec.template.spec.containers[0];

function withEnv(...names) {
  const object = deployment("web", { spec: { replicas: 0 } });
  containerOf(object).env = names.map((name) => ({ name, value: "1" }));
  return object;
}

describe.concurrent("concurrent edits", () => {
  it("gives twenty for twenty increments", async (context) => {
    const { edit, live } = await editing(context, counter);
    const results = await Promise.all(Array.from({ length: 20 }, () => edit(increment)));
    context.expect((await live()).data.n).toBe("20");
    context.expect(new Set(results.map(({ data }) => data.n)).size).toBe(20);
  });

  it("gives up on an object that changes under every attempt", async (context) => {
    const { edit, tamper, live } = await editing(context, counter);
    let calls = 0;
    const error = await failure(
      edit(async (draft) => {
        await tamper({ data: { other: String(++calls) } });
        increment(draft);
      }),
    );
    context.expect(error).toMatchObject({ code: "Conflict", retryable: true });
    context.expect((await live()).data).toEqual({ n: "0", other: "32" });
  });

  it("does not repeat an edit whose answer was lost", async (context) => {
    const { edit, link, live } = await editing(context, counter);
    link.intercept(({ method }) =>
      method === "PATCH" && link.writes().length === 1 ? "lose-answer" : undefined,
    );
    const error = await failure(edit(increment));
    context.expect(error).toMatchObject({ code: "Conflict", retryable: false });
    context.expect(error.message).toContain("may or may not have been made");
    context.expect((await live()).data.n).toBe("1");
  });

  it("makes an edit whose request was lost", async (context) => {
    const { edit, link } = await editing(context, counter);
    link.intercept(({ method }) =>
      method === "PATCH" && link.writes().length === 1 ? "reset" : undefined,
    );
    context.expect((await edit(increment)).data.n).toBe("1");
  });

  it("does not bring back an object that was deleted meanwhile", async (context) => {
    const { edit, admin, target, live } = await editing(context, counter);
    const edited = edit(async (draft) => {
      await admin.client.delete(target, target.metadata);
      increment(draft);
    });
    context.expect((await failure(edited)).code).toBe("NotFound");
    context.expect(await live()).toBeUndefined();
  });
});

describe.concurrent("ownership", () => {
  it("takes only what changed, and keeps what it took before", async (context) => {
    const { edit } = await editing(context, configMap("c", { a: "1", b: "1", c: "1" }));
    await edit((draft) => (draft.data.a = "2"));
    const result = await edit((draft) => (draft.metadata.labels = { tier: "web" }));
    context.expect(result.data).toEqual({ a: "2", b: "1", c: "1" });
    context.expect(entriesOf(result)).toMatchObject([{ operation: "Apply" }]);
    context.expect(entriesOf(result)[0].fieldsV1).toEqual({
      "f:data": { "f:a": {} },
      "f:metadata": { "f:labels": { "f:tier": {} } },
    });
    const named = await edit((draft) => (draft.data.b = "2"), { fieldManager: "mine" });
    context.expect(entriesOf(named, "mine")[0].fieldsV1).toEqual({ "f:data": { "f:b": {} } });
  });

  it("takes a changed list whole, and later not what others add to it", async (context) => {
    const { edit, admin, target } = await editing(context, withEnv("A"));
    await edit((draft) => (containerOf(draft).image = "example.invalid/app:2"));
    const containers = [{ name: "c", env: [{ name: "B", value: "1" }] }];
    await admin.client.patch(target, {
      ...target.metadata,
      type: "strategic",
      patch: { spec: { template: { spec: { containers } } } },
    });
    const result = await edit((draft) => (draft.spec.minReadySeconds = 1));
    const owned = JSON.stringify(entriesOf(result)).replaceAll("\\", "");
    context.expect(containerOf(result).image).toBe("example.invalid/app:2");
    context.expect(containerOf(result).env.map(({ name }) => name)).toEqual(["B", "A"]);
    context.expect(owned).toContain('{"name":"A"}');
    context.expect(owned).not.toMatch(/"B"|f:replicas/);
  });

  it("moves another manager's field in a single write", async (context) => {
    const { edit, link } = await editing(context, configMap("c", { old: "1", other: "1" }));
    const result = await edit(({ data }) => {
      data.new = data.old;
      delete data.old;
    });
    context.expect(link.writes()).toHaveLength(1);
    context.expect(entriesOf(result)[0].fieldsV1).toEqual({ "f:data": { "f:new": {} } });
    const later = await edit(({ data }) => (data.later = "1"));
    context.expect(later.data).toEqual({ new: "1", other: "1", later: "1" });
  });
});

describe.concurrent("the live object becomes what the change made of it", () => {
  const fromField = { fieldRef: { apiVersion: "v1", fieldPath: "metadata.name" } };
  const selecting = service("s", { selector: { app: "web", tier: "front" } });
  const finalized = configMap("c", {}, { finalizers: ["example.com/a", "example.com/b"] });
  const cases = {
    "a list item removed": [withEnv("A", "B"), (d) => containerOf(d).env.shift()],
    "a list item put first": [withEnv("A"), (d) => containerOf(d).env.unshift({ name: "Z" })],
    "a list item repeated": [withEnv("A"), (d) => containerOf(d).env.push({ name: "A" })],
    "a list reordered": [withEnv("A", "B", "C"), (d) => containerOf(d).env.reverse()],
    "a list item's key changed": [withEnv("A"), (d) => (containerOf(d).name = "renamed")],
    "a field swapped for one that excludes it": [
      withEnv("A"),
      (d) => (containerOf(d).env[0] = { name: "A", valueFrom: fromField }),
    ],
    "a defaulted block removed": [withEnv("A"), (d) => (d.spec.strategy = { type: "Recreate" })],
    "a key of an atomic map set": [selecting, (d) => (d.spec.selector.app = "api")],
    "a key added to an atomic map": [selecting, (d) => (d.spec.selector.zone = "a")],
    "a key of an atomic map removed": [selecting, (d) => delete d.spec.selector.tier],
    "an item of a set replaced": [finalized, (d) => (d.metadata.finalizers[0] = "example.com/c")],
    "an atomic list shortened": [
      { ...widget(group, "w"), spec: { sizes: [1, 2] } },
      (d) => d.spec.sizes.pop(),
    ],
    "a map turned into a number": [
      { ...widget(group, "w"), spec: { size: { of: 1 } } },
      (d) => (d.spec.size = 2n ** 62n),
    ],
  };

  it.for(Object.keys(cases))("with %s", async (name, context) => {
    const [object, change] = cases[name];
    const { edit, target } = await editing(context, object);
    const expected = structuredClone(target);
    change(expected);
    await edit(change);
    // A second edit must keep the first.
    const { spec, metadata } = await edit((draft) => (draft.metadata.labels = { again: "yes" }));
    context
      .expect([spec, metadata.finalizers])
      .toEqual([expected.spec, expected.metadata.finalizers]);
  });

  it("where no ownership is recorded", async (context) => {
    const { edit, tamper } = await editing(context, selecting);
    await tamper({ metadata: { managedFields: [{}] } });
    const { spec } = await edit((draft) => (draft.spec.selector.app = "api"));
    context.expect(spec.selector).toEqual({ app: "api", tier: "front" });
  });

  it("with a Secret's stringData", async (context) => {
    const secret = { kind: "Secret", metadata: { name: "s" }, stringData: { a: "1" } };
    const { edit } = await editing(context, secret);
    const result = await edit((draft) => (draft.stringData = { b: "é" }));
    context.expect(result.data).toEqual({ a: "MQ==", b: "w6k=" });
    context.expect(entriesOf(result)[0].fieldsV1).toEqual({ "f:data": { "f:b": {} } });
    const error = await failure(edit((draft) => (draft.data.a = "not base64!")));
    context.expect(error.message).toMatch(/^Secret\/.*: data.a is not base64/);
  });
});

describe.concurrent("status", () => {
  const grow = (draft) => {
    draft.spec.size++;
    draft.status = { ...draft.status, size: draft.spec.size };
  };

  it.for([
    ["as a subresource", group, 2],
    ["as an ordinary field", plainGroup, 1],
  ])("lands with the spec, %s", async ([, group, writes], context) => {
    const { edit, link, live } = await editing(context, widget(group, "w"));
    const result = await edit(grow);
    context.expect(result).toMatchObject({ spec: { size: 2 }, status: { size: 2 } });
    context.expect(result).toEqual(await live());
    context.expect(link.writes()).toHaveLength(writes);
  });

  it("is tried again by itself when another write comes between the two", async (context) => {
    const { edit, link, tamper } = await editing(context, widget(group, "w"));
    link.intercept(
      ahead(
        ({ path }) => path.includes("/status"),
        () => tamper({ status: { other: true } }, "status"),
      ),
    );
    const { spec, status } = await edit(grow);
    context.expect([spec, status]).toEqual([{ size: 2 }, { size: 2, other: true }]);
  });

  it("keeps its own fields and removes another manager's", async (context) => {
    const { edit, link, tamper } = await editing(context, widget(group, "w"));
    await tamper({ status: { theirs: 1 } }, "status");
    await edit(({ status }) => (status.a = 1));
    await edit(({ status }) => (status.b = 1));
    context
      .expect((await edit(({ status }) => delete status.theirs)).status)
      .toEqual({ a: 1, b: 1 });
    context.expect(link.writes().filter(({ path }) => !path.includes("/status"))).toEqual([]);
  });
});

it("writes nothing for a change that is none, throws, or cannot be made", async (context) => {
  const { edit, link, target } = await editing(context, counter);
  const thrown = new Error("no");
  const refusal = async (change) => (await failure(edit(change))).message;
  context.expect(await edit((draft) => (draft.data.n = "0"))).toEqual(target);
  context.expect(await edit((draft) => (draft.metadata.labels ??= {}))).toEqual(target);
  context.expect(await failure(edit(() => Promise.reject(thrown)))).toBe(thrown);
  context.expect(await refusal((d) => (d.metadata.name = "x"))).toContain("name cannot be changed");
  context.expect(await refusal((d) => (d.data.n = NaN))).toContain(".data.n holds a value");
  context.expect(await refusal((d) => ({ ...d, data: {} }))).toContain("returned another object");
  context.expect(link.writes()).toEqual([]);
});
