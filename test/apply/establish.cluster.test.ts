import { describe, it } from "vitest";
import { widget, widgetCrd } from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { actions, scenario } from "../support/scenario.js";

/** Leaves every custom group out of so many reads of discovery. */
function lagFor(reads: number) {
  const groups = [{ versions: [{ groupVersion: "apiextensions.k8s.io/v1" }] }];
  const outdated = { status: 200, body: { kind: "APIGroupList", groups } };
  return ({ path }) => (path === "/apis" && reads-- > 0 ? outdated : undefined);
}

describe.concurrent("a CRD that discovery lists late", () => {
  it.for(["manager", "set"])("can be used once the %s has applied it", async (by, t) => {
    const { cluster, set, link, namespace } = await scenario(t);
    const group = `${uniqueName("late")}.example.com`;
    link.intercept(lagFor(5));
    await { manager: cluster.manager, set }[by].apply([widgetCrd(group)], { wait: false });
    const changes = await cluster.manager.apply([widget(group, "w")], { namespace });
    t.expect(actions(changes)).toEqual({ "Widget/w": "created" });
  });

  it("is applied all the same when discovery never lists it", async (t) => {
    const { cluster, link } = await scenario(t);
    link.intercept(lagFor(Infinity));
    const changes = await cluster.manager.apply([widgetCrd(`${uniqueName("never")}.example.com`)]);
    t.expect(Object.values(actions(changes))).toEqual(["created"]);
  });
});
