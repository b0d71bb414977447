import { describe, it } from "vitest";
import { spawnKeelson } from "../support/command.js";
import { claim, deployment, job, secret, statefulSet, using } from "../support/objects.js";
import { eventually, failure, scenario } from "../support/scenario.js";

const base64 = (text) => Buffer.from(text).toString("base64");

async function troubled(t) {
  const context = await scenario(t);
  const { admin, link, namespace } = context;
  const pods = async () => (await admin.client.list("Pod", { namespace })).items;
  return {
    ...context,
    start(line, objects = undefined) {
      const args = ["-n", namespace, ...line.split(" "), ...(objects ? ["-f", "-"] : [])];
      const input = objects?.map((object) => JSON.stringify(object)).join("\n");
      const command = spawnKeelson(args, { kubeconfig: link.kubeconfig, input });
      t.onTestFinished(() => void command.process.kill());
      return command;
    },
    /** No kubelet runs in a sandbox, so the link gives the log. */
    serveLog: (body) =>
      link.intercept(({ path }) => (path.includes("/log?") ? { status: 200, body } : undefined)),
    async warnOfPod(reason, message) {
      await eventually(async () => t.expect(await pods()).toHaveLength(1));
      const [{ metadata }] = await pods();
      const involvedObject = { kind: "Pod", namespace, name: metadata.name, uid: metadata.uid };
      const event = { kind: "Event", metadata: { namespace, name: reason.toLowerCase() } };
      await admin.client.create({
        apiVersion: "v1",
        ...event,
        type: "Warning",
        involvedObject,
        reason,
        message,
      });
    },
  };
}

describe.concurrent("the cause of a wait", () => {
  it("shows while the wait goes on, and is kept current by watches alone", async (t) => {
    const { start, warnOfPod, link } = await troubled(t);
    const { stderr } = start("apply shop", [deployment("web", { fail: "image-pull" })]);
    await eventually(() => t.expect(stderr()).toMatch(/Pod web-.*container c: ImagePullBackOff/));
    link.requests.length = 0;
    await warnOfPod("Failed", "manifest unknown");
    await eventually(() => t.expect(stderr()).toContain("Event Failed: manifest unknown"));
    t.expect(link.requests.filter(({ path }) => /\/(pods|events)/.test(path))).toEqual([]);
  });

  it("takes one watch of Pods for many workloads", async (t) => {
    const { start, link } = await troubled(t);
    const slow = ["b", "c", "d", "e"].map((name) => deployment(name, { fail: "never-ready" }));
    const { stdout } = start("apply shop -o ndjson", [
      ...slow,
      deployment("a", { fail: "image-pull" }),
    ]);
    await eventually(() =>
      t.expect(stdout()).toMatch(/"cause":"Pod a-\S+: container c: ImagePullBackOff/),
    );
    t.expect(link.requests.filter(({ path }) => /\/pods\?.*watch=/.test(path)).length).toBeLessThan(
      2,
    );
  });

  it("names a Pod that is never ready, and masks the Secrets in its Event and log", async (t) => {
    const { set, start, warnOfPod, serveLog, outside, link } = await troubled(t);
    await outside([secret("foreign", { token: "t0ken/of+another" })]);
    const web = using(
      deployment("web", { fail: "never-ready" }),
      {},
      { envFrom: [{ secretRef: { name: "foreign" } }] },
    );
    await set.apply([secret("login"), web], { wait: false });
    await warnOfPod("Unhealthy", "Readiness probe failed: bad password hunter22");
    serveLog(
      `starting\nauth ${base64("hunter22")} t0ken%2Fof%2Banother\n\u001b[2Jgiving up on hunter22\n`,
    );

    await eventually(async () => {
      const { code, stdout } = await start("status shop").exited;
      t.expect(code).toBe(1);
      t.expect(stdout).toMatch(
        /Pod web-\S+: container c: running, but not ready; Event Unhealthy: Readiness probe failed: bad password \*\*\*; its log ends: \[2Jgiving up on \*\*\*\n +\| starting\n +\| auth \*\*\* \*\*\*\n/,
      );
    });

    link.requests.length = 0;
    t.expect((await set.status()).entries[1].message).toMatch(/bad password \*\*\*$/);
    t.expect(link.requests.filter(({ path }) => path.includes("/log?"))).toEqual([]);
  });

  it("stands on the first line of the error, with the log below", async (t) => {
    const { start, serveLog } = await troubled(t);
    serveLog("migrating\nno such table\n");
    const objects = [
      deployment("slow", { fail: "never-ready" }),
      job("migrate", { fail: "error" }),
    ];
    const { code, stderr } = await start("apply shop", objects).exited;
    t.expect(code).toBe(1);
    t.expect(stderr).toMatch(
      /^error: 2 objects are not healthy: Job\/.*Pod migrate-\S+: container c: Error: exit code 1.*its log ends: no such table\n +\| migrating\n +\| no such table\n {2}Deployment/m,
    );
  });

  it("withholds a log if a Secret of the set cannot be read", async (t) => {
    const { set, start, link } = await troubled(t);
    await set.apply([secret("login"), deployment("web", { fail: "crash-loop" })], { wait: false });
    link.intercept(
      ({ path }) => (path.includes("/log?") ? { status: 200, body: "hunter22\n" } : undefined),
      ({ path }) => (path.includes("/secrets/login") ? { status: 403 } : undefined),
    );
    await eventually(async () => {
      const { stdout } = await start("status shop").exited;
      t.expect(stdout).toMatch(/CrashLoopBackOff.*its log ends: \(not shown/);
    });
  });

  it("is an Event where there is no Pod", async (t) => {
    const { set } = await troubled(t);
    const stranded = {
      ...claim("data"),
      spec: { ...claim("data").spec, storageClassName: "typo" },
    };
    await set.apply([stranded, using(job("migrate"), { serviceAccountName: "absent" })], {
      wait: false,
    });
    await eventually(async () => {
      t.expect((await set.status()).entries.map(({ cause }) => cause)).toEqual([
        t.expect.stringMatching(/^Event ProvisioningFailed: .*"typo" not found/),
        t.expect.stringMatching(/^Event FailedCreate: .*"absent" not found/),
      ]);
    });
  });

  it("says to delete the Pod that keeps a StatefulSet from its fixed template", async (t) => {
    const { set, namespace } = await troubled(t);
    const db = (fail) =>
      statefulSet("db", {
        volumeClaimTemplates: [],
        template: deployment("db", { fail }).spec.template,
      });
    await set.apply([db("image-pull")], { wait: false });
    const cause = async () => (await set.status()).entries[0].cause;
    await eventually(async () => t.expect(await cause()).toMatch(/ImagePullBackOff[^;]*$/));
    await set.apply([db(undefined)], { wait: false });
    await eventually(async () =>
      t.expect(await cause()).toContain(`kubectl delete pod db-0 -n ${namespace}`),
    );
  });

  it("says so too if that Pod shows no fault, unless a partition would bring it back", async (t) => {
    const { set } = await troubled(t);
    // The sandbox's node leaves a Pod on another node alone, as if its volume were not mounted.
    const db = (nodeName, partition = 0) =>
      using(
        statefulSet("db", {
          volumeClaimTemplates: [],
          updateStrategy: { rollingUpdate: { partition } },
        }),
        { nodeName },
      );
    const causeAfter = async (object, pattern) => {
      await set.apply([object], { wait: false });
      await eventually(async () =>
        t.expect((await set.status()).entries[0].cause).toMatch(pattern),
      );
    };
    await causeAfter(db("other"), /not yet running$/);
    await causeAfter(db(undefined), /kubectl delete pod db-0/);
    await causeAfter(db(undefined, 1), /not yet running$/);
  });

  it("ends the wait if no retry can fix it", async (t) => {
    const { set, tamper, admin, namespace } = await troubled(t);
    // The sandbox's node leaves a Pod on another node alone.
    const applying = failure(
      set.apply([using(deployment("web", { image: "Bad:Name:1" }), { nodeName: "other" })]),
    );
    const pods = async () => (await admin.client.list("Pod", { namespace })).items;
    await eventually(async () => t.expect(await pods()).toHaveLength(1));
    const state = { waiting: { reason: "InvalidImageName" } };
    const containerStatuses = [
      { name: "c", image: "Bad:Name:1", imageID: "", ready: false, restartCount: 0, state },
    ];
    await tamper(
      "Pod",
      (await pods())[0].metadata.name,
      { status: { containerStatuses } },
      "status",
    );
    t.expect((await applying).message).toMatch(/^1 object .*failed: .*InvalidImageName/);
  });
});

it("counts apart what is only known to exist", async (t) => {
  const { set, start } = await troubled(t);
  await set.apply([deployment("web"), job("later", { spec: { suspend: true } })]);
  t.expect(await start("status shop").exited).toMatchObject({
    code: 0,
    stdout: t.expect.stringContaining(
      "1 of 1 object healthy, and 1 object exists; nothing more is known",
    ),
  });
});
