import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, it } from "vitest";
import { writes } from "../../src/objects/change-set.js";
import { parseJson, stringifyJson } from "../../src/objects/json.js";
import { setOmissions } from "../../src/objects/origin.js";
import { executePlan } from "../../src/sets/execute-plan.js";
import { planSet } from "../../src/sets/plan/plan-set.js";
import { ahead, isWrite } from "../support/link.js";
import {
  annotated,
  configMap,
  deployment,
  namespaceObject,
  secret,
  widget,
  widgetCrd,
} from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { actions, failure, scenario } from "../support/scenario.js";

const plan = ({ set }, objects, options = {}) =>
  set.withRun({}, (run) => planSet(run, set.identity, objects, options));
const throughJson = (value) => parseJson(stringifyJson(value));
const execute = ({ set }, saved, onStale = "fail", options = {}) =>
  set.withRun(options, (run) => executePlan(run, saved, { onStale }));

async function executeElsewhere({ link }, saved, onStale) {
  const args = ["--import=tsx", "test/support/execute-plan.ts", link.kubeconfig, onStale];
  const running = promisify(execFile)(process.execPath, args);
  running.child.stdin.end(stringifyJson(saved));
  return JSON.parse((await running).stdout);
}

/** Freezes a tree, and throws at anything in it that JSON would lose or change. */
function frozenData(value) {
  if (typeof value === "function") throw new Error("the plan holds a function");
  if (typeof value !== "object" || value === null) return value;
  if (![Object.prototype, Array.prototype].includes(Object.getPrototypeOf(value)))
    throw new Error(`the plan holds a ${value.constructor.name}`);
  Object.values(value).forEach(frozenData);
  return Object.freeze(value);
}

/** A set, and an input for it that needs every kind of step. */
async function withEveryStep(t) {
  const s = await scenario(t);
  const group = `${uniqueName("plan")}.example.com`;
  const frozen = (k) => ({ ...configMap("frozen", { k }), immutable: true });
  const keep = annotated({ "keelson.dev/prune": "keep" });
  const common = [configMap("same"), deployment("web")];
  const departing = [configMap("old"), configMap("kept", undefined, keep)];
  await s.set.apply([...common, ...departing, frozen("1"), secret("login")]);
  await s.outside([configMap("theirs")]);
  const large = { ...widget(group, "w"), spec: { id: 9007199254740993n } };
  const input = [
    ...common,
    ...[frozen("2"), secret("login", { password: "changed" }), configMap("theirs")],
    ...[configMap("new"), widgetCrd(group), large],
  ];
  const expected = {
    "ConfigMap/same": "unchanged",
    "Deployment/web": "unchanged",
    "ConfigMap/frozen": "recreated",
    "Secret/login": "configured",
    "ConfigMap/theirs": "adopted",
    "ConfigMap/new": "created",
    [`CustomResourceDefinition/widgets.${group}`]: "created",
    "Widget/w": "created",
    "ConfigMap/old": "deleted",
    "ConfigMap/kept": "released",
  };
  return {
    s,
    input,
    large,
    expected,
    saved: await plan(s, input, { adopt: true, recreate: true }),
  };
}

describe.concurrent("a plan", () => {
  it.for(["replan", "fail"])("goes through JSON to another process (%s)", async (onStale, t) => {
    const { s, input, large, expected, saved } = await withEveryStep(t);
    t.expect(await s.live("ConfigMap", "new")).toBeUndefined();

    const result = await executeElsewhere(s, saved, onStale);
    t.expect(result.error).toBeUndefined();
    t.expect(result.reached).toBe("prune");
    t.expect(actions(result)).toEqual(expected);
    t.expect((await s.live("Secret", "login")).data.password).toBe(btoa("changed"));
    t.expect((await s.live(large, "w")).spec.id).toBe(9007199254740993n);
    t.expect(await s.live("ConfigMap", "old")).toBeUndefined();
    s.cluster.client.discovery.invalidate();
    t.expect((await s.set.plan(input)).entries.filter(writes)).toEqual([]);
  });

  it("is plain data, which executing does not change", async (t) => {
    const { s, expected, saved } = await withEveryStep(t);
    const result = await execute(s, frozenData(saved), "replan");
    t.expect(result.error).toBeUndefined();
    t.expect(actions(result)).toEqual(expected);
    t.expect(result.inventory.members.size).toBe(8);
  });

  it("holds a refusal, and its advice, as data", async (t) => {
    const s = await scenario(t);
    await s.set.apply([configMap("a"), configMap("b")]);
    const saved = frozenData(await plan(s, [configMap("c")]));
    t.expect(saved.refusal.advice).toMatchObject({ option: "maxDeletes", value: 2 });
    const { error, reached } = await execute(s, throughJson(saved));
    t.expect([error.code, reached]).toEqual(["Refused", "plan"]);
    t.expect(await s.members()).toEqual(["ConfigMap/a", "ConfigMap/b"]);
  });

  it("stays refused for an incomplete input, of which the plan holds only the objects", async (t) => {
    const s = await scenario(t);
    await s.set.apply([configMap("a"), configMap("b")]);
    const input = [configMap("a")];
    setOmissions(input, [{ empty: ["b.yaml is empty."], skipped: () => [] }]);
    const { error } = await execute(s, throughJson(await plan(s, input)));
    t.expect(error.message).toContain("b.yaml is empty");
    t.expect(await s.live("ConfigMap", "b")).toBeDefined();
  });

  it("is made again if the inventory has changed, and onStale is replan", async (t) => {
    const s = await scenario(t);
    await s.set.apply([configMap("a")]);
    const saved = await plan(s, [configMap("a", { k: "2" })]);
    await s.set.apply([configMap("a"), configMap("b")]);
    const result = await execute(s, saved, "replan");
    t.expect(actions(result)).toEqual({ "ConfigMap/a": "configured", "ConfigMap/b": "deleted" });
  });
});

describe.concurrent("the result of a run", () => {
  it("has the health of the set's own Namespace, which is applied before the rest", async (t) => {
    const { cluster } = await scenario(t);
    const namespace = uniqueName("own");
    const { entries } = await cluster
      .objectSet("shop", { namespace })
      .apply([namespaceObject(namespace), configMap("a")]);
    t.expect(entries).toMatchObject([
      { kind: "Namespace", action: "created", status: "Current" },
      { kind: "ConfigMap", action: "created", status: "Current" },
    ]);
  });

  it("has the same entries as its change events, after a failure too", async (t) => {
    const { set, tamper } = await scenario(t);
    await set.apply([configMap("a")]);
    await tamper("ConfigMap", "a", { data: { k: "theirs" } });
    const entries = [];
    const onEvent = (event) => event.type === "change" && entries.push(event.entry);
    const { changes } = await failure(set.apply([configMap("a")], { conflicts: "fail", onEvent }));
    t.expect(entries).toMatchObject([{ action: "failed", conflicts: [{ manager: "someone" }] }]);
    t.expect(changes.entries).toEqual(entries);
  });
});

describe.concurrent("a plan that fails when it is stale", () => {
  const before = [configMap("a"), configMap("b"), configMap("old")];
  const after = [configMap("a", { k: "2" }), configMap("b")];
  const done = {
    "ConfigMap/a": "configured",
    "ConfigMap/b": "unchanged",
    "ConfigMap/old": "deleted",
  };
  async function planned(t) {
    const s = await scenario(t);
    await s.set.apply(before);
    return { s, saved: throughJson(await plan(s, after)) };
  }

  it.for([
    ["a field that it changes", "a", (s) => s.tamper("ConfigMap", "a", { data: { k: "3" } })],
    [
      "an object that it leaves alone",
      "b",
      (s) => s.tamper("ConfigMap", "b", { data: { k: "3" } }),
    ],
    ["an object that it deletes", "old", (s) => s.tamper("ConfigMap", "old", { data: { k: "3" } })],
    ["the inventory alone", "keelson.shop", (s) => s.set.apply(after, { prune: false })],
    ["the set's members", "c", (s) => s.set.apply([...before, configMap("c")])],
    ["the whole set", "a", (s) => s.set.delete().then(() => s.set.apply(before))],
  ])("writes nothing after a change to %s", async ([, name, change], t) => {
    const { s, saved } = await planned(t);
    await change(s);
    s.link.forbid((request) => (isWrite(request) ? "pass" : undefined));
    const { error, reached } = await execute(s, saved);
    t.expect(error.message).toMatch(new RegExp(`/${name}\\b.* changed after the plan was made`));
    t.expect(reached).toBe("plan");
  });

  it("goes on after a change to a field that it does not touch", async (t) => {
    const { s, saved } = await planned(t);
    await s.tamper("ConfigMap", "a", { metadata: { labels: { team: "x" } } });
    t.expect(actions(await execute(s, saved))).toEqual(done);
  });

  it("stops at a conflict that would change what it does", async (t) => {
    const { s, saved } = await planned(t);
    const isUpdate = (request) => isWrite(request) && request.path.includes("configmaps/a");
    s.link.intercept(ahead(isUpdate, () => s.tamper("ConfigMap", "a", { data: { k: "3" } })));
    const { error, reached } = await execute(s, saved);
    t.expect([error.code, reached]).toEqual(["Conflict", "apply"]);
    t.expect((await s.live("ConfigMap", "a")).data.k).toBe("3");
    t.expect(await s.live("ConfigMap", "old")).toBeDefined();
  });

  it("is resumed after it was cut off, and not run again after a later apply", async (t) => {
    const { s, saved } = await planned(t);
    const stop = new AbortController();
    const onEvent = (event) => event.phase === "wait" && stop.abort();
    const cutOff = await execute(s, saved, "fail", { onEvent, signal: stop.signal });
    t.expect(cutOff.error.code).toBe("Aborted");
    t.expect(actions(await execute(s, saved))).toEqual({ ...done, "ConfigMap/a": "unchanged" });

    await s.set.apply([configMap("a"), configMap("b")]);
    t.expect((await execute(s, saved)).error.code).toBe("Conflict");
    t.expect((await s.live("ConfigMap", "a")).data.k).toBe("v");
  });

  it("keeps a member that changes between the check and its deletion", async (t) => {
    const { s, saved } = await planned(t);
    const isUpdate = (request) => isWrite(request) && request.path.includes("configmaps/a");
    s.link.intercept(ahead(isUpdate, () => s.tamper("ConfigMap", "old", { data: { k: "3" } })));
    const { entries } = await execute(s, saved);
    t.expect(entries.at(-1)).toMatchObject({ name: "old", action: "kept", reason: "Changed" });
  });

  it("does not repair an instance of a CRD that it changes, if it shows that as unchanged", async (t) => {
    const s = await scenario(t);
    const group = `${uniqueName("plan")}.example.com`;
    const instance = { ...widget(group, "w"), spec: { size: 1 } };
    await s.set.apply([widgetCrd(group), instance]);
    const additionalPrinterColumns = [{ name: "Size", type: "integer", jsonPath: ".spec.size" }];
    const saved = await plan(s, [widgetCrd(group, { additionalPrinterColumns }), instance]);
    await s.tamper(instance, "w", { spec: { size: 99 } });
    t.expect((await execute(s, saved)).error.message).toContain("/w changed after the plan");
    t.expect((await s.live(instance, "w")).spec.size).toBe(99);
  });
});
