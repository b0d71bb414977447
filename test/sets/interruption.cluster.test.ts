import { describe, it } from "vitest";
import { keelson, spawnKeelson } from "../support/command.js";
import { deadline } from "../support/deadline.js";
import { ahead, isWrite } from "../support/link.js";
import { configMap, deployment, namespaceObject } from "../support/objects.js";
import { ownSandbox, sharedSandbox, uniqueName } from "../support/sandbox.js";
import { actions, eventually, failure, reaction, scenario } from "../support/scenario.js";

const maps = (prefix, amount, k = "v") =>
  Array.from({ length: amount }, (_, n) => configMap(`${prefix}-${n}`, { k }));
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name).sort();

/** The ConfigMaps that bear the set's name, as `name=value`. */
async function present({ admin, namespace }) {
  const { items } = await admin.client.list("ConfigMap", {
    namespace,
    labelSelector: "keelson.dev/name=shop",
  });
  return contents(items);
}
const contents = (objects) =>
  objects.map(({ metadata, data }) => `${metadata.name}=${data.k}`).sort();

function command(namespace, objects, kubeconfig = sharedSandbox().kubeconfig) {
  const args = [
    "apply",
    "shop",
    "-n",
    namespace,
    "-f",
    "-",
    "--max-deletes",
    "100%",
    "--concurrency",
    "2",
  ];
  return [
    args,
    { kubeconfig, input: JSON.stringify({ apiVersion: "v1", kind: "List", items: objects }) },
  ] as const;
}

describe.concurrent("a run that is killed", () => {
  it.for([
    ["apply", "PATCH"],
    ["prune", "DELETE"],
  ])("during %s strands nothing, and its lock expires", async ([, method], t) => {
    const s = await scenario(t);
    await s.set.apply(maps("old", 12));
    const child = spawnKeelson(...command(s.namespace, maps("new", 12), s.link.kubeconfig));
    let seen = 0;
    s.link.intercept((request) => {
      if (
        request.method !== method ||
        !isWrite(request) ||
        !request.path.includes("configmaps") ||
        ++seen < 6
      )
        return;
      child.process.kill("SIGKILL");
      return "lose-answer";
    });
    t.expect((await child.exited).signal).toBe("SIGKILL");
    s.link.intercept();
    t.expect((await present(s)).length).toBeGreaterThan(12);

    const next = await keelson(...command(s.namespace, maps("third", 2)));
    t.expect(next).toMatchObject({
      code: 0,
      stderr: t.expect.stringContaining(`process ${child.process.pid}`),
    });
    t.expect(await present(s)).toEqual(contents(maps("third", 2)));
    t.expect(await s.members()).toHaveLength(2);
  });

  it("after its last write has its lock cleared by a run with nothing to change", async (t) => {
    const { set, cluster, namespace, tamper } = await scenario(t);
    await set.apply(maps("m", 1));
    const annotations = {
      "keelson.dev/lock-id": "dead",
      "keelson.dev/lock-renewed": "2020-01-01T00:00:00Z",
    };
    await tamper("Secret", "keelson.shop", { metadata: { annotations } });
    t.expect(actions(await set.apply(maps("m", 1)))).toEqual({ "ConfigMap/m-0": "unchanged" });
    t.expect((await cluster.listSets({ namespace }))[0].lockedBy).toBeUndefined();
  });

  it("between its Namespace and its inventory still owns that Namespace", async (t) => {
    const { cluster, link } = await scenario(t);
    const namespace = uniqueName("own");
    const set = cluster.objectSet("shop", { namespace });
    link.intercept((request) =>
      isWrite(request) && request.path.includes("secrets") ? { status: 401 } : undefined,
    );
    t.expect((await failure(set.apply([namespaceObject(namespace)]))).code).toBe("Unauthorized");
    link.intercept();
    await set.apply([namespaceObject(namespace)]);
    t.expect(Object.values(actions(await set.delete({ dryRun: true })))).toEqual(["deleted"]);
  });
});

describe.concurrent("the lock", () => {
  it("lets two commands at once leave exactly one of their inputs", async (t) => {
    const s = await scenario(t);
    const inputs = ["left", "right"].map((side) => [
      ...maps(side, 15, side),
      ...maps("both", 15, side),
    ]);
    const results = await Promise.all(
      inputs.map((input) => keelson(...command(s.namespace, input))),
    );
    t.expect(results.map(({ code }) => code)).toEqual([0, 0]);
    const result = await present(s);
    t.expect(inputs.map(contents)).toContainEqual(result);
    t.expect(await s.members()).toHaveLength(30);
  });

  it("plans again when the inventory changed between planning and locking", async (t) => {
    const s = await scenario(t);
    await s.set.apply(maps("first", 1));
    let other;
    s.link.intercept(
      ahead(isWrite, () => (other ??= keelson(...command(s.namespace, maps("between", 2))))),
    );
    await s.set.apply(maps("last", 1), { maxDeletes: 2 });
    t.expect((await other).code).toBe(0);
    t.expect(await present(s)).toEqual(contents(maps("last", 1)));
  });

  it("is renewed for as long as its holder runs, and makes others wait", async (t) => {
    const s = await scenario(t);
    const stop = new AbortController();
    const holder = failure(
      s.set.apply([deployment("web", { fail: "never-ready" })], { signal: stop.signal }),
    );
    await eventually(async () => t.expect(await s.live("Deployment", "web")).toBeDefined());

    t.expect(await failure(s.set.apply(maps("m", 1), { timeout: 17_000 }))).toMatchObject({
      code: "Locked",
      message: t.expect.stringContaining(`process ${process.pid}`),
    });
    stop.abort();
    t.expect(await holder).toMatchObject({
      code: "Aborted",
      changes: { entries: [{ action: "created" }] },
    });
    t.expect((await s.cluster.listSets(s))[0].lockedBy).toBeUndefined();
  });

  it.for(["is taken", "cannot be renewed"])("stops its holder when it %s", async (how, t) => {
    const s = await scenario(t);
    await s.set.apply(maps("old", 1));
    const holder = failure(s.set.apply([deployment("web", { fail: "never-ready" })]));
    await eventually(async () => t.expect(await s.live("Deployment", "web")).toBeDefined());
    if (how === "is taken")
      await s.tamper("Secret", "keelson.shop", {
        metadata: { annotations: { "keelson.dev/lock-id": "other" } },
      });
    else s.link.intercept(({ path }) => (path.includes("secrets") ? "stall" : undefined));
    t.expect((await holder).code).toBe("Locked");
    t.expect(await present(s)).toEqual(contents(maps("old", 1)));
  });
});

describe.concurrent("a faulty link", () => {
  const faults = {
    resets: "reset",
    "dropped connections": "drop",
    "lost answers": "lose-answer",
    "429s": { status: 429, headers: { "retry-after": "0" } },
    "503s": { status: 503, body: "upstream connect error" },
  };

  it.for(Object.keys(faults))("with %s changes nothing of the result", async (fault, t) => {
    const s = await scenario(t);
    await s.set.apply([...maps("old", 3), ...maps("both", 3)]);
    const failedOnce = new Set();
    s.link.intercept(({ method, path, body }) => {
      const key = `${method} ${path} ${body.includes("dryRun")} ${body.includes('lock-id":null')}`;
      return failedOnce.has(key) ? undefined : (failedOnce.add(key), faults[fault]);
    });
    const input = [...maps("both", 3, "new"), ...maps("new", 3)];
    const changes = await s.set.apply(input, {
      concurrency: fault === "dropped connections" ? 1 : 8,
    });
    s.link.intercept();

    t.expect(Object.values(actions(changes))).toEqual(
      ["configured", "created", "deleted"].flatMap((it) => [it, it, it]),
    );
    t.expect(await present(s)).toEqual(contents(input));
    t.expect(await s.members()).toEqual(namesOf(input).map((name) => `ConfigMap/${name}`));
    t.expect((await s.cluster.listSets(s))[0].lockedBy).toBeUndefined();
  });

  it("that stalls ends the run at its timeout, with nothing lost", async (t) => {
    const s = await scenario(t);
    await s.set.apply(maps("old", 2));
    const stalls = (request) => isWrite(request) && request.path.includes("new-1");
    s.link.intercept((request) => (stalls(request) ? "stall" : undefined));
    const { timeout, expire } = deadline();
    // The first change is that of the other ConfigMap.
    const onEvent = reaction(t, "change", () =>
      eventually(() => t.expect(s.link.requests.some(stalls)).toBe(true)).then(expire),
    );
    const error = await failure(s.set.apply(maps("new", 2), { timeout, onEvent, maxDeletes: 2 }));
    t.expect([error.code, actions(error.changes)]).toEqual([
      "Timeout",
      { "ConfigMap/new-0": "created" },
    ]);
    s.link.intercept();
    await s.set.apply(maps("third", 1), { maxDeletes: 4 });
    t.expect(await present(s)).toEqual(contents(maps("third", 1)));
  });
});

describe.concurrent("an API server that restarts mid-run", () => {
  const sandbox = ownSandbox({ controllerManager: false });

  it("lets the run finish or fail clearly, and the next converge", async (t) => {
    const s = await scenario(t, sandbox());
    const set = s.admin.objectSet("shop", s);
    await set.apply(maps("old", 5));
    let restart;
    const onEvent = reaction(
      t,
      "change",
      () =>
        (restart = sandbox()
          .stopApiServer()
          .then(() => sandbox().startApiServer())),
    );
    const outcome = await set
      .apply(maps("new", 100), { onEvent, concurrency: 1, maxDeletes: 5 })
      .then(
        () => "done",
        (error) => error.code,
      );
    await restart;
    t.expect(outcome).toMatch(/^(done|Locked|Unreachable)$/);

    await set.apply(maps("third", 3), { maxDeletes: "100%" });
    t.expect(await present(s)).toEqual(contents(maps("third", 3)));
  });
});
