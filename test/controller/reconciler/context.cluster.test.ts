import { describe, expect, it } from "vitest";
import { KeelsonError } from "../../../src/index.js";
import { configMap, secret } from "../../support/objects.js";
import { eventually } from "../../support/scenario.js";
import { kindNamed, operators } from "./operators.js";

const open = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const status = { ...open, properties: { count: { type: "integer" } } };
const Widget = kindNamed("Widget", {
  schema: { openAPIV3Schema: { type: "object", properties: { spec: open, status } } },
});
const reporting = {
  resolveSpec: () => ({ objects: [] }),
  postRun: [({ spec }, { setStatus }) => setStatus(JSON.parse(spec.status))],
};

describe.concurrent("an operator's own", () => {
  it("status fields stay until they are set again, and are replaced whole", async (test) => {
    const { run, create, edit } = await operators(test);
    run(Widget, reporting);
    const first = { url: "http://a", count: 1, parts: { a: 1, b: 2 } };
    const created = await create(Widget, { spec: { status: JSON.stringify(first) } });
    expect(created.status).toMatchObject(first);
    const { status } = await edit(Widget, { status: '{"url": null, "parts": {"b": 3}}' });
    expect([status.url, status.count, status.parts]).toEqual([undefined, 1, { b: 3 }]);
  });

  it("status cannot hide a failure, by being invalid or by taking the reconciler's", async (test) => {
    const { run, create, edit } = await operators(test);
    run(Widget, reporting);
    await create(Widget, { spec: { status: "{}" } });
    const refused = await edit(Widget, { status: '{"count": "many"}' }, "InvalidStatus");
    expect(refused.status.conditions[0]).toMatchObject({
      status: "False",
      message: expect.stringContaining("count"),
    });
    const taken = await edit(Widget, { status: '{"state": "Ready"}' }, "InvalidInput");
    expect(taken.status.state).toBe("Error");
    expect((await edit(Widget, { status: '{"count": 2}' })).status.count).toBe(2);
  });

  it("conditions and Events are written after a failure too, without Secret values", async (test) => {
    const { run, create, edit, tamper, admin, namespace, live } = await operators(test);
    run(Widget, {
      resolveSpec: () => ({ objects: [{ ...secret("login"), apiVersion: undefined }] }),
      postRun: [
        ({ spec }, { setCondition, recordEvent }) => {
          const [status, message] = [spec.fail ? "False" : "True", "tried hunter22"];
          setCondition({ type: "LoggedIn", status, reason: "Tried", message });
          recordEvent({ type: "Normal", reason: "Tried", message });
          if (spec.fail) throw new Error("no luck with hunter22");
        },
      ],
    });
    const { conditions } = (await create(Widget)).status;
    const foreign = { type: "Backed", status: "True" };
    await tamper(Widget, "w", { status: { conditions: [...conditions, foreign] } }, "status");
    const same = await edit(Widget, { n: 1 });
    expect(same.status.conditions.slice(1)).toEqual([
      { ...conditions[1], observedGeneration: 2 },
      foreign,
    ]);
    const { status } = await edit(Widget, { fail: true }, "Retrying");
    expect(status.conditions.slice(-2)).toMatchObject([{ status: "False" }, foreign]);
    const tried = await eventually(async () => {
      const { items } = await admin.client.list("Event", {
        namespace,
        fieldSelector: "reason=Tried",
      });
      expect(items).toMatchObject([{ involvedObject: { name: "w", kind: "Widget" } }]);
      return items;
    });
    expect(JSON.stringify([tried, await live(Widget, "w")])).not.toContain("hunter22");
  });

  it("text is masked wherever it comes from", async (test) => {
    const { run, create, edit } = await operators(test);
    const message = "as hunter22";
    const fail = ({ spec }, place: string) => {
      if (spec.fail === place) throw new KeelsonError("Refused", message);
    };
    run(Widget, {
      resolveSpec: (it) => (
        fail(it, "resolver"),
        { objects: [secret("login")], warnings: [message] }
      ),
      preRun: [(it) => fail(it, "hook")],
      readyCheck: () => ({ state: "Warning", message }),
    });
    for (const { status } of [
      await create(Widget, { reason: "Degraded" }),
      await edit(Widget, { fail: "hook" }, "Refused"),
      await edit(Widget, { fail: "resolver" }, "InvalidSource"),
    ]) {
      expect(status.conditions[0].message).toContain("as ***");
      expect(JSON.stringify(status)).not.toContain("hunter22");
    }
  });

  it("text is masked of a password that only the cluster has", async (test) => {
    const { run, create, edit } = await operators(test);
    const once = { annotations: { "keelson.dev/apply": "once" } };
    run(Widget, {
      resolveSpec: ({ spec }) => ({ objects: [secret("login", spec, once)] }),
      readyCheck: () => ({ state: "Warning", message: "as hunter22" }),
    });
    await create(Widget, { spec: { password: "hunter22" }, reason: "Degraded" });
    const { status } = await edit(Widget, { password: "generated anew" }, "Degraded");
    expect(status.conditions[0].message).toBe("as ***");
  });

  it.for([
    [{ settings: () => ({ timeout: Infinity }) }, "InvalidSource", "at most"],
    [{ settings: () => ({ deletion: "orphan" }) }, "InvalidSource", "deletion"],
    [{ settings: () => ({ deleton: "Orphan" }) }, "InvalidSource", "no setting deleton"],
    [{ settings: () => ({ interval: "10m" }) }, "InvalidSource", "interval must be"],
    [{ resolveSpec: () => [] }, "InvalidSource", "must return { objects }"],
    [{ readyCheck: () => false }, "InvalidInput", "readyCheck must return"],
    [{ postRun: [() => ({ id: 5 })] }, "InvalidInput", "a hook must return"],
  ])("slip shows in the status: %#", async ([options, reason, message], test) => {
    const { run, create } = await operators(test);
    run(Widget, { resolveSpec: () => ({ objects: [] }), ...options });
    expect((await create(Widget, { reason })).status.conditions[0].message).toContain(message);
  });
});

describe.concurrent("a resource is requeued", () => {
  it("when what its resolver watches appears, changes or goes", async (test) => {
    const world = await operators(test);
    const { run, create, settled, admin, cluster, namespace, live, tamper } = world;
    const input = { namespace, name: "input" };
    run(Widget, {
      async resolveSpec(_, { watch }) {
        watch({ kind: "ConfigMap", ...input });
        return {
          objects: [configMap("copy", (await cluster.client.get("ConfigMap", input)).data)],
        };
      },
    });
    // A missing object is no reason to retry, so only the watch can end this.
    await create(Widget, { reason: "InvalidSource" });
    await admin.client.create(configMap("input", { k: "1" }, input));
    await settled(Widget);
    await tamper("ConfigMap", "input", { data: { k: "2" } });
    await eventually(async () => expect((await live("ConfigMap", "copy")).data.k).toBe("2"));
    await admin.client.delete("ConfigMap", input);
    await settled(Widget, "w", "InvalidSource");
    expect(await live("ConfigMap", "copy")).toBeDefined();
  });

  it("when its labels change, and when it asks for it", async (test) => {
    const { run, create, tamper, live } = await operators(test);
    let count = 0;
    run(Widget, {
      resolveSpec({ metadata }, { setStatus, requeueAfter }) {
        if (metadata.labels?.tick && count < 2) {
          setStatus({ count: ++count });
          requeueAfter(10);
        }
        return { objects: [] };
      },
    });
    await create(Widget);
    await tamper(Widget, "w", { metadata: { labels: { tick: "yes" } } });
    await eventually(async () => expect((await live(Widget, "w")).status.count).toBe(2));
  });
});
