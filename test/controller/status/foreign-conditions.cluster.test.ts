import { expect, it } from "vitest";
import { Reconciler } from "../../../src/controller/index.js";
import { conditionsFor } from "../../../src/controller/status/status.js";
import { inTurn } from "../../support/link.js";
import { configMap, widget, widgetCrd } from "../../support/objects.js";
import { uniqueName } from "../../support/sandbox.js";
import { eventually, scenario } from "../../support/scenario.js";

it("keeps the conditions that others write between its read and its write", async (test) => {
  const { namespace, admin, cluster, link, live, tamper } = await scenario(test);
  const crd = widgetCrd(`${uniqueName("own")}.example.com`, { subresources: { status: {} } });
  const kind = { apiVersion: `${crd.spec.group}/v1`, kind: "Widget" };
  await admin.manager.apply([crd], { wait: true });
  await admin.client.create(widget(crd.spec.group, "w", { namespace }));
  const setForeign = (...theirs: object[]) =>
    admin.applier.apply({ ...kind, metadata: { namespace, name: "w" } }, (it) => {
      const ours = it.status?.conditions.filter(({ type }) => type === "Ready") ?? [];
      it.status = { ...it.status, conditions: [...ours, ...theirs] };
    });
  const writesStatus = ({ method, path }) =>
    method === "PATCH" && path.includes("/widgets/w/status");
  const race = (...writes: (() => unknown)[]) => link.intercept(...inTurn(writesStatus, ...writes));
  const conditionsAt = (observedGeneration: number) =>
    eventually(async () => {
      const { status } = await live(kind, "w");
      expect(status).toMatchObject({ state: "Ready", observedGeneration });
      return status.conditions.slice(1);
    });

  const [audited, backedUp] = ["Audited", "BackedUp"].map((type) => ({ type, status: "True" }));
  race(
    () => setForeign(audited),
    () => setForeign(audited, backedUp),
  );
  const stopping = new AbortController();
  const resolveSpec = () => ({ objects: [configMap("a")] });
  const running = new Reconciler(cluster, { kind, namespace, resolveSpec }).run(stopping.signal);
  try {
    expect(await conditionsAt(1)).toEqual([audited, backedUp]);

    race(() => setForeign({ ...backedUp, status: "False" }));
    await tamper(kind, "w", { spec: { size: 2 } });
    expect(await conditionsAt(2)).toEqual([{ ...backedUp, status: "False" }]);
  } finally {
    stopping.abort();
    await running;
  }
});

it("keeps both ends of a message that is too long for a condition", () => {
  const message = `the cause ${"x".repeat(9000)} what it holds back`;
  const [ready] = conditionsFor([], { state: "Error", reason: "ObjectsFailed", message }, 1);
  expect(ready.message).toMatch(/^the cause .* what it holds back$/s);
  expect(ready.message.length).toBeLessThanOrEqual(4096);
});
