import { describe, it } from "vitest";
import { timingOutAt } from "../support/deadline.js";
import { widget, widgetCrd } from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { actions, failure, scenario } from "../support/scenario.js";

/** Leaves every custom group out of so many reads of discovery. */
function lagFor(reads: number) {
  const groups = [{ versions: [{ groupVersion: "apiextensions.k8s.io/v1" }] }];
  const outdated = { status: 200, body: { kind: "APIGroupList", groups } };
  return ({ path }) => (path === "/apis" && reads-- > 0 ? outdated : undefined);
}

it.concurrent("a kind that discovery drops late is unknown, and no outage", async (t) => {
  const { cluster, outside, link, namespace } = await scenario(t);
  const object = widget(`${uniqueName("dropped")}.example.com`, "w");
  await outside([widgetCrd(object.apiVersion.split("/")[0])]);
  await cluster.client.list(object, { namespace });
  const [dropped, gone] = [lagFor(Infinity), { status: 404, body: "404 page not found" }];
  let staleReads = 2;
  link.intercept(
    ({ path }) => (path.includes("widgets") ? gone : undefined),
    (request) => (request.path === "/apis" && staleReads-- <= 0 ? dropped(request) : undefined),
  );
  t.expect((await failure(cluster.client.list(object, { namespace }))).code).toBe("UnknownKind");
});

describe.concurrent("a CRD that discovery lists late", () => {
  it.for(["manager", "set"])("can be used once the %s has applied it", async (by, t) => {
    const { cluster, set, link, namespace } = await scenario(t);
    const group = `${uniqueName("late")}.example.com`;
    link.intercept(lagFor(5));
    await { manager: cluster.manager, set }[by].apply([widgetCrd(group)], { wait: false });
    const changes = await cluster.manager.apply([widget(group, "w")], { namespace });
    t.expect(actions(changes)).toEqual({ "Widget/w": "created" });
  });

  it("can be used once the manager has awaited it", async (t) => {
    const { cluster, outside, link, namespace } = await scenario(t);
    const group = `${uniqueName("awaited")}.example.com`;
    await outside([widgetCrd(group)]);
    link.intercept(lagFor(5));
    const { apiVersion, kind, metadata } = widgetCrd(group);
    await cluster.manager.wait([{ apiVersion, kind, metadata }]);
    const changes = await cluster.manager.apply([widget(group, "w")], { namespace });
    t.expect(actions(changes)).toEqual({ "Widget/w": "created" });
  });

  it("fails a wait that ends before discovery lists it", async (t) => {
    const { cluster, outside, link } = await scenario(t);
    const crd = widgetCrd(`${uniqueName("unlisted")}.example.com`);
    await outside([crd]);
    link.intercept(lagFor(Infinity));
    const error = await failure(cluster.manager.wait([crd], timingOutAt("health")));
    t.expect(error.code).toBe("NotHealthy");
    t.expect(error.message).toContain("discovery does not list its kind");
  });

  it("is awaited while its group is listed and does not answer", async (t) => {
    const { cluster, link } = await scenario(t);
    const group = `${uniqueName("mute")}.example.com`;
    const versions = ["apiextensions.k8s.io/v1", `${group}/v1`];
    const groups = versions.map((groupVersion) => ({ versions: [{ groupVersion }] }));
    let silences = 3;
    link.intercept(
      ({ path }) =>
        path === "/apis" ? { status: 200, body: { kind: "APIGroupList", groups } } : undefined,
      ({ path }) =>
        path === `/apis/${group}/v1` && silences-- > 0 ? { status: 404, body: "" } : undefined,
    );
    await cluster.manager.apply([widgetCrd(group)], { wait: false });
    t.expect(silences).toBeLessThan(0);
  });

  it("is applied all the same when discovery never lists it", async (t) => {
    const { cluster, link } = await scenario(t);
    link.intercept(lagFor(Infinity));
    const changes = await cluster.manager.apply([widgetCrd(`${uniqueName("never")}.example.com`)]);
    t.expect(Object.values(actions(changes))).toEqual(["created"]);
  });
});
