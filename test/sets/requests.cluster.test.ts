import { describe, it } from "vitest";
import { configMap, deployment, service } from "../support/objects.js";
import { actions, eventually, failure, reaction, scenario } from "../support/scenario.js";

const maps = (amount) => Array.from({ length: amount }, (_, n) => configMap(`m-${n}`));

describe.concurrent("a run", () => {
  it("asks after neither its namespace nor a plain Service on a first apply", async (t) => {
    const { set, link, namespace } = await scenario(t);
    const { entries } = await set.apply([service("web")]);
    t.expect(entries).toMatchObject([{ action: "created", status: "Current" }]);
    const paths = link.requests.map(({ path }) => path.split("?")[0]);
    t.expect(paths).not.toContain(`/api/v1/namespaces/${namespace}`);
    t.expect(paths).not.toContain(`/api/v1/namespaces/${namespace}/services`);
  });

  it("awaits a load balancer", async (t) => {
    const { set } = await scenario(t);
    const events = [];
    const objects = [service("web", { type: "LoadBalancer" })];
    await set.apply(objects, { onEvent: (event) => events.push(event) });
    t.expect(events).toContainEqual({ type: "phase", phase: "wait", total: 1 });
  });

  it("notices a Service that goes while something else is awaited", async (t) => {
    const { set, admin, namespace } = await scenario(t);
    const onEvent = reaction(t, "health", () =>
      admin.client.delete("Service", { namespace, name: "web" }),
    );
    const objects = [service("web"), deployment("web", { fail: "never-ready" })];
    t.expect((await failure(set.apply(objects, { onEvent }))).message).toContain(
      "web: does not exist",
    );
  });

  it.for([1, 50])("finds its namespace missing within a few dry runs of %i", async (size, t) => {
    const { cluster, link, namespace } = await scenario(t);
    const set = cluster.objectSet("shop", { namespace: `${namespace}-typo` });
    t.expect((await failure(set.apply(maps(size)))).message).toContain("--create-namespace");
    t.expect(link.requests.filter(({ method }) => method === "PATCH").length).toBeLessThan(5);
  });

  it("lists the members while the input is still being read", async (t) => {
    const { set, link, tamper } = await scenario(t);
    await set.apply(maps(2));
    await tamper("ConfigMap", "m-1", { data: { k: "drifted" } });
    link.requests.length = 0;
    const lists = () => link.requests.filter(({ path }) => path.includes("/configmaps?"));
    const changes = await set.apply(async () => {
      await eventually(() => t.expect(lists()).toHaveLength(1));
      return maps(3);
    });
    t.expect(Object.values(actions(changes))).toEqual(["unchanged", "configured", "created"]);
    t.expect(lists()).toHaveLength(1);
  });

  it("reports a fault of the input ahead of one of the cluster", async (t) => {
    const { set, link } = await scenario(t);
    link.intercept(({ path }) => (path.includes("/secrets/") ? { status: 403 } : undefined));
    const error = await failure(
      set.apply(async () => {
        t.expect((await failure(set.status())).code).toBe("Forbidden");
        return [];
      }),
    );
    t.expect(error.message).toContain("the input holds no objects");
  });

  it("renews its lock while its writes take up all the room", async (t) => {
    const { set, link } = await scenario(t);
    const stop = new AbortController();
    const isWrite = ({ method, path }) => method === "PATCH" && !path.includes("dryRun");
    const writesTo = (kind) => link.requests.filter((it) => isWrite(it) && it.path.includes(kind));
    link.intercept((it) => (isWrite(it) && it.path.includes("/configmaps/") ? "stall" : undefined));
    const ended = failure(set.apply(maps(260), { concurrency: 260, signal: stop.signal }));
    await eventually(() => t.expect(writesTo("/configmaps/")).not.toEqual([]));
    await eventually(() => t.expect(writesTo("/secrets/").length).toBeGreaterThan(2));
    stop.abort();
    t.expect((await ended).code).toBe("Aborted");
  });
});
