import { describe, it } from "vitest";
import { chartOf, objectWrites, unreadable } from "../../support/charts.js";
import { timingOutAt } from "../../support/deadline.js";
import { isWrite } from "../../support/link.js";
import {
  annotated,
  claim,
  configMap,
  deployment,
  hookOf,
  job,
  namespaceObject,
  podTemplate,
} from "../../support/objects.js";
import { eventually, failure, outcomes, scenario } from "../../support/scenario.js";

const app = (version = "1") => configMap("app", { version });
const hookJob = (name, events, { weight, policy, ...more } = {}) =>
  job(name, { metadata: hookOf(events, { weight, policy }), ...more });
const hookMap = (name, events, options) => configMap(name, undefined, hookOf(events, options));
const hooksIn = ({ entries }) =>
  entries.flatMap(({ name, hook }) => (hook ? `${hook} ${name}` : []));
const created = (link) => objectWrites(link).filter((it) => it.startsWith("PATCH"));

/** Ends the Pod of a Job that the sandbox keeps running. */
async function endJob({ admin, namespace, tamper }, name, fail = null) {
  const labelSelector = `job-name=${name}`;
  const pod = await eventually(
    async () => (await admin.client.list("Pod", { namespace, labelSelector })).items[0].metadata,
  );
  await tamper("Pod", pod.name, {
    metadata: { annotations: { "sandbox.keelson.dev/fail": fail } },
  });
}

/** Stops a run as soon as it waits for a hook. */
function stopAtHook(set, input) {
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "waiting" && stop.abort();
  return failure(set.apply(input, { onEvent, signal: stop.signal }));
}

describe.concurrent("a chart's hooks", () => {
  it("run in Helm's order and by its policies, once for a revision", async (t) => {
    const { set, link, tamper } = await scenario(t);
    const hooks = [
      hookJob("migrate", "pre-install,pre-upgrade", { weight: 5, policy: "hook-succeeded" }),
      hookMap("z", "pre-install", { weight: -1, policy: "hook-succeeded" }),
      hookMap("b", "pre-install,post-upgrade"),
      hookMap("a", "pre-install", { weight: "heavy" }),
      hookMap("after", "post-install"),
      hookMap("never", "test,pre-delete,pre-rollback"),
    ];
    const first = chartOf([app(), ...hooks]);
    t.expect(hooksIn(await set.plan(first))).toEqual(
      ["z", "a", "b", "migrate"].map((it) => `pre-install ${it}`).concat("post-install after"),
    );
    t.expect(link.writes()).toEqual([]);
    await set.apply(first);
    t.expect(objectWrites(link)).toEqual([
      ...["z", "a", "b"].map((name) => `PATCH configmaps/${name}`),
      ...["PATCH jobs/migrate", "DELETE jobs/migrate", "DELETE configmaps/z"],
      ...["PATCH configmaps/app", "PATCH configmaps/after"],
    ]);

    link.requests.length = 0;
    await set.apply(unreadable(first));
    t.expect(link.writes()).toEqual([]);
    await tamper("ConfigMap", "app", { data: { version: "drift" } });
    await set.apply(unreadable(first));
    await set.apply({ ...first, values: { unused: 1 } });
    t.expect(objectWrites(link)).toEqual(["PATCH configmaps/app"]);

    link.requests.length = 0;
    await set.apply(chartOf([app("2"), ...hooks]));
    t.expect(objectWrites(link)).toEqual([
      ...["PATCH jobs/migrate", "DELETE jobs/migrate", "PATCH configmaps/app"],
      ...["DELETE configmaps/b", "PATCH configmaps/b"],
    ]);
    t.expect(hooksIn(await set.rollback())).toEqual(["pre-rollback never"]);
    t.expect(hooksIn(await set.apply(chartOf([app("3"), ...hooks]), { hooks: false }))).toEqual([]);
  });

  it("stop the run when one fails, and go on from there", async (t) => {
    const s = await scenario(t);
    const chart = chartOf([
      app(),
      hookMap("settings", "pre-install", { weight: 1, policy: "hook-succeeded" }),
      hookJob("backup", "pre-install", { weight: 2, policy: "hook-succeeded" }),
      hookJob("migrate", "pre-install", { weight: 3, policy: "hook-failed", fail: "never-ready" }),
    ]);
    const [error] = await Promise.all([failure(s.set.apply(chart)), endJob(s, "migrate", "error")]);
    t.expect(error.code).toBe("NotHealthy");
    t.expect(error.message).toMatch(
      /^the pre-install hook failed: Job\S+migrate: .*BackoffLimitExceeded/,
    );
    t.expect(objectWrites(s.link).slice(3)).toEqual([
      "DELETE jobs/migrate",
      "DELETE jobs/backup",
      "DELETE configmaps/settings",
    ]);
    t.expect((await s.set.history()).revisions).toMatchObject([{ outcome: "Failed" }]);

    await eventually(async () => t.expect((await s.admin.client.list("Pod", s)).items).toEqual([]));
    s.link.requests.length = 0;
    await Promise.all([s.set.apply(unreadable(chart)), endJob(s, "migrate")]);
    t.expect(created(s.link)).toEqual([
      "PATCH configmaps/settings",
      "PATCH jobs/migrate",
      "PATCH configmaps/app",
    ]);
    t.expect((await s.set.history()).revisions).toMatchObject([{ outcome: "Healthy" }]);
  });

  it.for([
    ["still runs", {}, false],
    ["has ended, and its TTL removed it", { ttlSecondsAfterFinished: 0 }, true],
  ])("do not start a Job again that %s", async ([, spec, endsFirst], t) => {
    const s = await scenario(t);
    const chart = chartOf([
      app(),
      hookJob("migrate", "pre-install", { fail: "never-ready", spec }),
    ]);
    await stopAtHook(s.set, chart);
    if (endsFirst) {
      await endJob(s, "migrate");
      await eventually(async () => t.expect(await s.live("Job", "migrate")).toBeUndefined());
    }
    const onEvent = ({ type }) => type === "waiting" && void endJob(s, "migrate");
    await s.set.apply(unreadable(chart), { onEvent });
    t.expect(objectWrites(s.link)).toEqual(["PATCH jobs/migrate", "PATCH configmaps/app"]);
  });

  it("are finished by the next run, whichever write a run stopped at", async (t) => {
    const chart = chartOf([
      app(),
      hookJob("migrate", "pre-install", { policy: "hook-succeeded" }),
      hookMap("after", "post-install"),
    ]);
    const stopAt = async (count) => {
      const { set, link, live, tamper } = await scenario(t);
      const stop = new AbortController();
      // As after a kill, nothing that follows the write reaches the server.
      link.intercept((request) => {
        if (!isWrite(request) || link.writes().length < count) return undefined;
        stop.abort();
        return link.writes().length === count ? "lose-answer" : { status: 403 };
      });
      await failure(set.apply(chart, { signal: stop.signal }));
      await link.answered();
      link.intercept();
      link.requests.splice(link.requests.indexOf(link.writes()[count - 1]) + 1);
      const unlocked = { annotations: { "keelson.dev/lock-id": null } };
      if (await live("Secret", "keelson.shop"))
        await tamper("Secret", "keelson.shop", { metadata: unlocked });
      await set.apply(chart);
      t.expect([await live("ConfigMap", "after"), await live("Job", "migrate")]).toEqual([
        t.expect.anything(),
        undefined,
      ]);
      t.expect((await set.history()).revisions).toMatchObject([
        { revision: 1, outcome: "Healthy" },
      ]);
      return created(link).filter((it) => it.includes("jobs/")).length;
    };
    const counts = await Promise.all([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12].map(stopAt));
    t.expect(counts).toEqual(counts.map(() => 1));
  });

  it("wait for an earlier revision's running Job, but replace one that cannot start", async (t) => {
    const s = await scenario(t);
    const release = (name, fail) => chartOf([app(), hookJob(name, "pre-install", { fail })]);
    await stopAtHook(s.set, release("one", "image-pull"));
    const pods = async () => (await s.admin.client.list("Pod", s)).items;
    await eventually(async () =>
      t.expect((await pods())[0].status.containerStatuses).toBeDefined(),
    );
    await stopAtHook(s.set, release("one", "never-ready"));
    await eventually(async () =>
      t.expect(await pods()).toMatchObject([{ status: { phase: "Running" } }]),
    );

    const waits = [];
    const onEvent = ({ type, message }) =>
      type === "waiting" && waits.push(message) === 1 && void endJob(s, "one");
    await s.set.apply(release("two"), { onEvent });
    t.expect(waits[0]).toContain("an earlier hook, is still running");
    t.expect(objectWrites(s.link)).toEqual([
      "PATCH jobs/one",
      "DELETE jobs/one",
      "PATCH jobs/one",
      "PATCH jobs/two",
      "PATCH configmaps/app",
    ]);
  });

  it("include post-install until an install has been healthy", async (t) => {
    const { set } = await scenario(t);
    const hooks = ["pre-install", "pre-upgrade", "post-install", "post-upgrade"].map((it) =>
      hookMap(it, it),
    );
    const error = await failure(
      set.apply(
        chartOf([
          deployment("web", { fail: "crash-loop", spec: { progressDeadlineSeconds: 1 } }),
          ...hooks,
        ]),
      ),
    );
    t.expect(hooksIn(error.changes)).toEqual(["pre-install pre-install"]);
    const changes = await set.apply(chartOf([deployment("web"), ...hooks]));
    t.expect(changes.entries.flatMap(({ hook }) => hook ?? [])).toEqual([
      "pre-upgrade",
      "post-install",
      "post-upgrade",
    ]);
  });

  it("delete nothing that is foreign, a member or data", async (t) => {
    const { set, outside, link, live, admin, namespace } = await scenario(t);
    await outside([configMap("theirs")]);
    for (const adopt of [false, true]) {
      const error = await failure(
        set.apply(chartOf([app(), hookMap("theirs", "pre-install")]), { adopt }),
      );
      t.expect(error.message).toContain("no hook of this set created it");
    }
    t.expect(link.writes()).toEqual([]);

    const hooks = [
      claim("data", hookOf("pre-install,pre-upgrade")),
      hookMap("app", "pre-install,pre-upgrade"),
    ];
    await set.apply(chartOf([app(), ...hooks]));
    await set.apply(chartOf([app("2"), ...hooks]));
    t.expect(objectWrites(link).filter((it) => it.startsWith("DELETE"))).toEqual([]);
    t.expect((await live("ConfigMap", "app")).data).toEqual({ version: "2" });
    await set.delete();
    t.expect((await admin.client.list("PersistentVolumeClaim", { namespace })).items).toHaveLength(
      1,
    );
  });

  it("are validated first, and may create what a member needs", async (t) => {
    const { set, link, namespace } = await scenario(t);
    const misspelt = hookJob("late", "post-install", { spec: { backofLimit: 1 } });
    t.expect((await failure(set.apply(chartOf([app(), misspelt])))).message).toContain(
      "backofLimit",
    );
    t.expect(link.writes()).toEqual([]);
    const far = `${namespace}-far`;
    const chart = chartOf([
      namespaceObject(far, hookOf("pre-install")),
      configMap("app", undefined, { namespace: far }),
    ]);
    t.expect(outcomes(await set.apply(chart))).toMatchObject({ "ConfigMap/app": "created" });
  });

  it("may delete a member, which the run then creates", async (t) => {
    const s = await scenario(t);
    await s.set.apply(chartOf([app()]));
    const onEvent = async ({ type }) => {
      if (type !== "waiting") return;
      await s.admin.client.delete("ConfigMap", { namespace: s.namespace, name: "app" });
      await endJob(s, "reset");
    };
    await s.set.apply(chartOf([app(), hookJob("reset", "pre-upgrade", { fail: "never-ready" })]), {
      onEvent,
    });
    t.expect(await s.live("ConfigMap", "app")).toBeDefined();
  });

  it("run around a deletion, which one that fails stops", async (t) => {
    const { set, link, live } = await scenario(t);
    const after = hookMap("after", "post-delete");
    await set.apply(chartOf([app(), hookJob("drain", "pre-delete", { fail: "error" }), after]));
    t.expect((await failure(set.delete())).message).toMatch(/pre-delete hook failed.*--no-hooks/s);
    t.expect(await live("ConfigMap", "app")).toBeDefined();

    await set.apply(chartOf([app(), hookJob("drain", "pre-delete"), after]));
    t.expect(hooksIn(await set.delete({ dryRun: true }))).toEqual([
      "pre-delete drain",
      "post-delete after",
    ]);
    link.requests.length = 0;
    await set.delete();
    t.expect(objectWrites(link)).toEqual([
      "DELETE jobs/drain",
      "PATCH jobs/drain",
      "DELETE configmaps/app",
      "PATCH configmaps/after",
    ]);

    for (const options of [{ hooks: false }, { orphan: true }]) {
      await set.apply(chartOf([app(), after]));
      t.expect(hooksIn(await set.delete(options))).toEqual([]);
    }
  });

  it("include tests, which run only on request", async (t) => {
    const { set, live } = await scenario(t);
    const test = (fail) => {
      const { metadata, spec } = podTemplate("test", { fail });
      const annotations = { ...metadata.annotations, "helm.sh/hook": "test" };
      return {
        apiVersion: "v1",
        kind: "Pod",
        metadata: { name: "check", annotations },
        spec: { ...spec, restartPolicy: "Never" },
      };
    };
    await set.apply(chartOf([app(), test()]));
    t.expect(await live("Pod", "check")).toBeUndefined();
    t.expect(hooksIn(await set.test())).toEqual(["test check"]);
    await set.apply(chartOf([app(), test("error")]));
    t.expect((await failure(set.test())).message).toContain("the test hook failed");
  });
});

describe.concurrent("hooks in plain input", () => {
  it("run on request, and are then no members", async (t) => {
    const { set, members } = await scenario(t);
    const input = [app(), hookMap("first", "pre-install"), hookJob("migrate", "pre-upgrade")];
    await set.apply(input);
    t.expect(await members()).toHaveLength(3);
    t.expect(hooksIn(await set.plan(input, { hooks: true }))).toEqual(["pre-upgrade migrate"]);
    await set.apply(input, { hooks: true });
    t.expect(await members()).toEqual(["ConfigMap/app"]);
    t.expect(outcomes(await set.apply(input, { hooks: true }))).toEqual({});
  });
});

describe.concurrent("a revision that has not come past its migration", () => {
  it("is not rolled back while that runs, so the next run does not repeat it", async (t) => {
    const s = await scenario(t);
    const upgrade = chartOf([app("2"), hookJob("migrate", "pre-upgrade", { fail: "never-ready" })]);
    await s.set.apply(chartOf([app()]));
    const options = { rollbackOnFailure: true, ...timingOutAt("waiting") };
    t.expect((await failure(s.set.apply(upgrade, options))).message).toContain(
      "Nothing was rolled back",
    );
    await endJob(s, "migrate");
    s.link.requests.length = 0;
    await s.set.apply(upgrade);
    t.expect(objectWrites(s.link)).toEqual(["PATCH configmaps/app"]);
  });

  it("still runs it when the inventory is lost", async (t) => {
    const { set, admin, namespace, live } = await scenario(t);
    const migrate = hookJob("migrate", "pre-upgrade", { fail: "error", spec: { backoffLimit: 0 } });
    await set.apply(chartOf([app()]));
    await failure(set.apply(chartOf([app("2"), migrate])));
    await admin.client.delete("Secret", { namespace, name: "keelson.shop" });
    t.expect((await failure(set.apply(chartOf([app("2"), migrate])))).message).toContain(
      "hook failed",
    );
    t.expect((await live("ConfigMap", "app")).data.version).toBe("1");
  });

  it("is no revision to roll back to", async (t) => {
    const { set } = await scenario(t);
    const migrate = hookJob("migrate", "pre-upgrade", { fail: "error", spec: { backoffLimit: 0 } });
    await set.apply(chartOf([app()]));
    await failure(set.apply(chartOf([app("2"), migrate]), { rollbackOnFailure: true }));
    t.expect((await failure(set.rollback({ revision: 2 }))).message).toContain("never came past");
    t.expect(outcomes(await set.rollback({ revision: 2, hooks: false }))).toEqual({
      "ConfigMap/app": "configured",
    });
  });
});

describe.concurrent("what a revision leaves unfinished", () => {
  it("is awaited by the next hook, even after a revision without any", async (t) => {
    const { set, live } = await scenario(t);
    const upgrade = (n) =>
      chartOf([app(n), hookJob(`migrate-${n}`, "pre-upgrade", { fail: "never-ready" })]);
    await set.apply(chartOf([app()]));
    await failure(set.apply(upgrade("2"), timingOutAt("waiting")));
    await eventually(async () => t.expect((await live("Job", "migrate-2")).status.ready).toBe(0));
    await set.rollback();
    const isWaiting = ({ message }) =>
      message?.includes("migrate-2, an earlier hook, is still running");
    await failure(set.apply(upgrade("3"), timingOutAt(isWaiting)));
    t.expect(await live("Job", "migrate-3")).toBeUndefined();
  });

  it("includes the post-install hooks, which a rollback runs", async (t) => {
    const { set } = await scenario(t);
    const broken = deployment("web", { fail: "crash-loop", spec: { progressDeadlineSeconds: 1 } });
    const hook = hookMap("seed", "post-install,post-rollback");
    await failure(set.apply(chartOf([app(), broken, hook, hookMap("first", "post-install")])));
    await failure(set.apply(chartOf([app("2"), broken, hookMap("first", "post-install")])));
    const hooks = hooksIn(await set.rollback({ revision: 1, wait: false }));
    t.expect(hooks).toEqual(["post-install first", "post-rollback seed"]);
  });
});

it("lets no hook replace a member that is annotated to stay", async (t) => {
  const { set, link } = await scenario(t);
  await set.apply(
    chartOf([app(), configMap("m", undefined, annotated({ "helm.sh/resource-policy": "keep" }))]),
  );
  link.requests.length = 0;
  const { message } = await failure(set.apply(chartOf([app(), hookMap("m", "pre-upgrade")])));
  t.expect([message, link.writes()]).toEqual([t.expect.stringContaining("annotated to stay"), []]);
});
