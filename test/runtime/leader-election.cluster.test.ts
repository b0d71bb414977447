import { once } from "node:events";
import { describe, it, vi } from "vitest";
import { Controller, runAsLeader } from "../../src/runtime/index.js";
import { ahead } from "../support/link.js";
import { eventually, failure, scenario } from "../support/scenario.js";

const name = "leader";
const long = 3_600_000;
const untilAborted = async (signal) => void (signal.aborted || (await once(signal, "abort")));

async function election(context) {
  const world = await scenario(context);
  const { namespace, admin, cluster } = world;
  // Connecting and discovery are done first, so that they use up no part of a term.
  await cluster.client.find("Lease", { namespace, name });
  /** A candidate. By default it goes through the link, and leads until it is told to stop. */
  function run(identity, { client = cluster.client, lead = untilAborted, ...options } = {}) {
    const [stop, events] = [new AbortController(), []];
    const onEvent = ({ type }) => events.push(type);
    const all = { namespace, name, identity, signal: stop.signal, onEvent };
    const ended = runAsLeader(client, { ...all, ...options }, lead);
    ended.catch(() => {});
    context.onTestFinished(() => stop.abort());
    const until = (type) => eventually(() => context.expect(events).toContain(type));
    return { events, ended, until, stop: () => (stop.abort(), ended) };
  }
  return {
    ...world,
    run,
    spec: async () => (await world.live("Lease", name)).spec,
    held: (spec) => admin.client.create({ kind: "Lease", metadata: { namespace, name }, spec }),
  };
}

describe.concurrent("leader election", () => {
  it("elects one of many, and hands over in turn without overlap", async (context) => {
    const { run, spec } = await election(context);
    const log = [];
    const lead = async () => {
      log.push("start");
      const first = await spec();
      await eventually(async () => context.expect(await spec()).not.toEqual(first));
      context.expect(await spec()).toEqual({ ...first, renewTime: context.expect.any(String) });
      log.push("end");
    };
    await Promise.all(["a", "b", "c"].map((identity) => run(identity, { lead }).ended));
    context.expect(log).toEqual(["start", "end", "start", "end", "start", "end"]);
    context.expect(await spec()).toMatchObject({ holderIdentity: "", leaseTransitions: 2 });
  });

  it("goes by the holder's term, not by its clock or by others' edits", async (context) => {
    const { run, held, tamper, link } = await election(context);
    const renewTime = "2100-01-01T00:00:00.000000Z";
    await held({ holderIdentity: "dead", leaseDurationSeconds: 1, renewTime });
    // Each read finds a new version, until the candidate has once tried to write.
    const edit = () =>
      tamper("Lease", name, { metadata: { labels: { edit: String(link.requests.length) } } });
    link.intercept(ahead(() => link.writes().length === 0, edit));
    const candidate = run("a");
    await candidate.until("leading");
    context
      .expect(candidate.events.filter((type) => type !== "error"))
      .toEqual(["waiting", "leading"]);
  });

  it("waits for a holder whose clock is behind, even if the Lease is deleted", async (context) => {
    const { run, held, admin, namespace, link } = await election(context);
    const renewTime = "2000-01-01T00:00:00.000000Z";
    await held({ holderIdentity: "slow", leaseDurationSeconds: 3600, renewTime });
    const candidate = run("a");
    await candidate.until("waiting");
    await admin.client.delete("Lease", { namespace, name });
    const seen = link.requests.length;
    await eventually(() => context.expect(link.requests.length).toBeGreaterThan(seen + 1));
    await candidate.stop();
    context.expect(link.writes()).toEqual([]);
  });

  it("stops a leader that is cut off before a standby starts", async (context) => {
    const { run, link, admin } = await election(context);
    const leader = run("a", { leaseDuration: 4000 });
    await leader.until("leading");
    link.intercept(() => "stall");
    const lead = async () => context.expect(leader.events).toContain("lost");
    await run("b", { client: admin.client, lead }).ended;
    context.expect((await failure(leader.ended)).code).toBe("Locked");
  });

  it("outlasts a refused renewal", async (context) => {
    const { run, link, spec } = await election(context);
    const leader = run("a");
    await leader.until("leading");
    const before = await spec();
    link.intercept(() => (link.intercept(), { status: 403 }));
    await leader.until("error");
    await eventually(async () => context.expect(await spec()).not.toEqual(before));
    await leader.stop();
    context
      .expect(leader.events.filter((type) => type !== "error"))
      .toEqual(["leading", "released"]);
  });

  it.for(["running", "winding down"])(
    "cuts a %s controller off at a loss",
    async (state, context) => {
      const { run, tamper, spec } = await election(context);
      const reconcile = vi.fn((_, { signal }) => untilAborted(signal));
      const controller = new Controller({ reconcile, shutdownGrace: long });
      controller.enqueue("key");
      const leader = run("a", { lead: (signal) => controller.run(signal) });
      await eventually(() => context.expect(reconcile).toHaveBeenCalled());
      if (state === "winding down") leader.stop();
      await tamper("Lease", name, { spec: { holderIdentity: "b" } });
      context.expect((await failure(leader.ended)).message).toContain("b holds it now");
      context.expect((await spec()).holderIdentity).toBe("b");
    },
  );

  it("releases after a failure, though the Lease changes meanwhile", async (context) => {
    const { run, link, tamper, spec } = await election(context);
    const edit = () => tamper("Lease", name, { metadata: { labels: { a: "b" } } });
    link.intercept(ahead(({ method }) => method === "PUT", edit));
    const error = new Error("failed");
    const leader = run("a", { leaseDuration: long, lead: () => Promise.reject(error) });
    context.expect(await failure(leader.ended)).toBe(error);
    context.expect((await spec()).holderIdentity).toBe("");
  });

  it("releases a Lease that it acquired without waiting for the answer", async (context) => {
    const { run, link, held, spec } = await election(context);
    link.intercept(async ({ method, body }) => {
      if (method !== "POST") return;
      await held(JSON.parse(body).spec);
      candidate.stop();
      return "stall";
    });
    const candidate = run("a", { leaseDuration: long });
    await candidate.ended;
    context.expect([candidate.events, (await spec()).holderIdentity]).toEqual([["released"], ""]);
  });

  it("ends a standby whose client is closed", async (context) => {
    const { run, held, cluster } = await election(context);
    await held({ holderIdentity: "b", leaseDurationSeconds: 3600 });
    const candidate = run("a");
    await candidate.until("waiting");
    await cluster.close();
    context.expect((await failure(candidate.ended)).code).toBe("Aborted");
  });

  it("refuses at once what is set up wrongly", async (context) => {
    const { run, cluster } = await election(context);
    const client = cluster.client.impersonating({ user: "nobody" });
    const runs = [run("a", { client }), run(""), run("a", { leaseDuration: 15 })];
    const codes = await Promise.all(runs.map(async ({ ended }) => (await failure(ended)).code));
    context.expect(codes).toEqual(["Forbidden", "InvalidInput", "InvalidInput"]);
  });
});
