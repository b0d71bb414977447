import { readFileSync } from "node:fs";
import { describe, it } from "vitest";
import { deadline, timingOutAt } from "../support/deadline.js";
import { ahead } from "../support/link.js";
import {
  annotated,
  configMap,
  deployment,
  job,
  podTemplate,
  widget,
  widgetCrd,
} from "../support/objects.js";
import { ownSandbox, uniqueName } from "../support/sandbox.js";
import {
  actions,
  casePath,
  eventually,
  failure,
  reaction,
  readCase,
  scenario,
} from "../support/scenario.js";

const statusFile = (path) => JSON.parse(readFileSync(casePath(path), "utf8"));

describe.concurrent("waiting, with controllers and a node", () => {
  it.for([
    ["image-pull", /ImagePull/],
    ["crash-loop", /CrashLoopBackOff/],
    ["unschedulable", /Unschedulable/],
  ])("explains a timeout by the Pod's reason: %s", async ([fail, reason], t) => {
    const { set } = await scenario(t);
    const objects = [deployment("web", { fail })];
    await set.apply(objects, { wait: false });
    await eventually(async () => t.expect((await set.status()).entries[0].message).toMatch(reason));
    const limit = deadline();
    const showsReason = ({ type, entry }) => type === "health" && reason.test(entry.message);
    const error = await failure(set.apply(objects, timingOutAt(showsReason, limit)));
    t.expect(error.message).toMatch(
      new RegExp(
        `^timed out after ${limit.text}: 1 object is not healthy: Deployment/.*/web: .*Pod web-`,
      ),
    );
    t.expect(error.message).toMatch(reason);
  });

  it("ends early on a failure, though others are still on their way", async (t) => {
    const { set } = await scenario(t);
    const error = await failure(
      set.apply([job("bad", { fail: "error" }), deployment("slow", { fail: "never-ready" })]),
    );
    t.expect(error).toMatchObject({ code: "NotHealthy", retryable: false });
    t.expect(error.changes.entries.map(({ status }) => status)).toEqual(["Failed", "InProgress"]);
  });

  it("fails a Pod that stays unschedulable, with no event to say so", async (t) => {
    const { set } = await scenario(t);
    const { metadata, spec } = podTemplate("p", { fail: "unschedulable" });
    const error = await failure(
      set.apply([{ kind: "Pod", metadata: { name: "p", ...metadata }, spec }]),
    );
    t.expect(error.changes.entries[0].status).toBe("Failed");
  });

  it("does not await what is annotated not to be", async (t) => {
    const { set } = await scenario(t);
    await set.apply([
      deployment("web", {
        fail: "never-ready",
        metadata: annotated({ "keelson.dev/wait": "false" }),
      }),
    ]);
    t.expect(await set.status({ wait: true })).toMatchObject({
      healthy: true,
      entries: [{ status: "InProgress" }],
    });
  });

  it("accepts a claim that awaits its first consumer", async (t) => {
    const { apply } = await scenario(t);
    const { entries } = await apply("pvc-first-consumer/1.yaml", { wait: true });
    t.expect(entries[1]).toMatchObject({
      status: "Current",
      message: t.expect.stringContaining("awaits a consumer"),
    });
  });

  it("learns how a Job ended that vanished before the wait began", async (t) => {
    const { set, link, live } = await scenario(t);
    const objects = [job("quick", { fail: "error", spec: { ttlSecondsAfterFinished: 0 } })];
    const untilGone = () =>
      eventually(async () => t.expect(await live("Job", "quick")).toBeUndefined());
    link.intercept(ahead(({ path }) => /jobs\?.*fieldSelector/.test(path), untilGone));
    t.expect((await failure(set.apply(objects))).changes.entries[0].status).toBe("Failed");
  });
});

describe("waiting, with statuses set by hand", () => {
  const sandbox = ownSandbox({ controllerManager: false });

  it.concurrent.for([
    ["complete", "Current", "unchanged"],
    ["failed", "Failed", "created"],
  ])("judges a Job that its TTL removed by its last state: %s", async ([file, status, next], t) => {
    const { apply, tamper, admin, namespace, set, live } = await scenario(t, sandbox());
    const onEvent = reaction(t, "health", async () => {
      await tamper("Job", "once", statusFile(`job-ttl/status-${file}.json`), "status");
      await admin.client.delete("Job", { namespace, name: "once" });
    });
    const changes = await apply("job-ttl/1.yaml", { wait: true, onEvent }).catch(
      (error) => error.changes,
    );
    t.expect(changes.entries[0].status).toBe(status);
    await eventually(async () => t.expect(await live("Job", "once")).toBeUndefined());

    t.expect((await set.status()).entries[0].status).toBe(status);
    t.expect(actions(await apply("job-ttl/1.yaml"))).toEqual({ "Job/once": next });
  });

  it.concurrent(
    "creates an expiring Job again when it changed, or was deleted unfinished",
    async (t) => {
      const { apply, set, tamper, admin, namespace } = await scenario(t, sandbox());
      const remove = () => admin.client.delete("Job", { namespace, name: "once" });
      await apply("job-ttl/1.yaml");
      await remove();
      t.expect(actions(await apply("job-ttl/1.yaml"))).toEqual({ "Job/once": "created" });

      await tamper("Job", "once", statusFile("job-ttl/status-complete.json"), "status");
      await remove();
      t.expect(actions(await apply("job-ttl/1.yaml", { wait: true }))).toEqual({
        "Job/once": "unchanged",
      });
      const [changed] = await readCase("job-ttl/1.yaml");
      changed.spec.backoffLimit = 1;
      t.expect(actions(await set.apply([changed], { wait: false }))).toEqual({
        "Job/once": "created",
      });
    },
  );

  it.concurrent("does not trust a status from before the change", async (t) => {
    const { apply, outside, tamper, set } = await scenario(t, sandbox());
    await outside("stale-status/crd.yaml");
    await apply("stale-status/1.yaml");
    await tamper("Deployment", "web", statusFile("stale-status/status-deployment.json"), "status");
    await tamper(
      { apiVersion: "r29.example.com/v1", kind: "Widget" },
      "w",
      statusFile("stale-status/status-widget.json"),
      "status",
    );
    t.expect((await set.status()).healthy).toBe(true);
    await apply("stale-status/2.yaml");
    t.expect((await set.status()).entries.map(({ status }) => status)).toEqual([
      "InProgress",
      "InProgress",
    ]);
  });

  it.concurrent("finds a StatefulSet that updates on delete healthy", async (t) => {
    const { apply, tamper, set } = await scenario(t, sandbox());
    await apply("statefulset-ondelete/1.yaml");
    await apply("statefulset-ondelete/2.yaml");
    await tamper("StatefulSet", "db", statusFile("statefulset-ondelete/status.json"), "status");
    t.expect((await set.status()).healthy).toBe(true);
  });

  it.concurrent("awaits a Ready condition that the CRD prints, by watch alone", async (t) => {
    const { set, tamper, link } = await scenario(t, sandbox());
    const group = `${uniqueName("ready")}.example.com`;
    const jsonPath = '.status.conditions[?(@.type=="Ready")].status';
    const objects = [
      widgetCrd(group, { additionalPrinterColumns: [{ name: "Ready", type: "string", jsonPath }] }),
      widget(group, "a"),
      widget(group, "b"),
    ];
    await set.apply(objects, { wait: false });
    t.expect((await set.status()).entries[1].message).toBe("has no Ready condition yet");

    link.requests.length = 0;
    const waiting = set.status({ wait: true });
    await eventually(() =>
      t.expect(link.requests.some(({ path }) => /\/widgets\?.*watch=/.test(path))).toBe(true),
    );
    link.requests.length = 0;
    const ready = { status: { conditions: [{ type: "Ready", status: "True" }] } };
    for (const name of ["a", "b"]) await tamper(objects[1], name, ready);
    t.expect((await waiting).healthy).toBe(true);
    t.expect(link.requests.filter(({ path }) => !path.includes("watch="))).toEqual([]);
  });

  it.concurrent(
    "follows a member that loses its labels, and ends when one is deleted",
    async (t) => {
      const { set, tamper, admin, namespace, link } = await scenario(t, sandbox());
      const onEvent = reaction(t, "health", async () => {
        await tamper("Deployment", "a", { metadata: { labels: null } });
        await eventually(() =>
          t
            .expect(
              link.requests.some(({ path }) => /name%3Da.*watch=|watch=.*name%3Da/.test(path)),
            )
            .toBe(true),
        );
        await tamper(
          "Deployment",
          "a",
          statusFile("stale-status/status-deployment.json"),
          "status",
        );
      });
      const deleteOther = reaction(
        t,
        ({ entry }) => entry?.status === "Current",
        () => admin.client.delete("Deployment", { namespace, name: "b" }),
      );
      const listener = (event) => {
        deleteOther(event);
        onEvent(event);
      };
      const error = await failure(
        set.apply([deployment("a"), deployment("b")], { onEvent: listener }),
      );
      t.expect(error.changes.entries.map(({ status }) => status)).toEqual(["Current", "NotFound"]);
    },
  );

  it("fails only the objects of an API group that is down", async (t) => {
    const { apply, outside, admin, cluster, namespace } = await scenario(t, sandbox());
    await outside("broken-discovery/apiservice.yaml");
    await eventually(async () =>
      t.expect((await admin.client.discovery.all()).unavailable).toHaveLength(1),
    );
    await apply("broken-discovery/1.yaml");
    t.expect(await failure(apply("broken-discovery/2.yaml"))).toMatchObject({
      code: "Unavailable",
      retryable: true,
    });
    t.expect(
      (await cluster.objectSet("shop", { namespace }).apply([configMap("m")])).entries,
    ).toHaveLength(1);
  });
});
