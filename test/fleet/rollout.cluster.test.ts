import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { rollOut } from "../../src/fleet/rollout.js";
import { connect } from "../../src/index.js";
import { keelson } from "../support/command.js";
import { ahead, anyRequest, startLink } from "../support/link.js";
import { configMap, service } from "../support/objects.js";
import { listen } from "../support/ports.js";
import { kubectl } from "../support/programs.js";
import { ownSandbox, sharedSandbox, uniqueName } from "../support/sandbox.js";

const second = ownSandbox({ controllerManager: false });
const third = ownSandbox({ controllerManager: false });
const sandboxes = () => ({ canary: sharedSandbox(), "prod-a": second(), "prod-b": third() });
const path = (name) => join(dirname(second().kubeconfig), name);

// It accepts connections and never answers.
const mute = createServer((socket) => socket.resume().on("error", () => {}));
afterAll(() => void mute.close());

beforeAll(async () => {
  const config = { apiVersion: "v1", kind: "Config", clusters: [], users: [], contexts: [] };
  const dead = { ...second(), server: `https://127.0.0.1:${await listen(mute)}` };
  for (const [name, { kubeconfig, server }] of Object.entries({ ...sandboxes(), dead })) {
    const { clusters, users } = JSON.parse(await readFile(kubeconfig, "utf8"));
    config.clusters.push({ name, cluster: { ...clusters[0].cluster, server } });
    config.users.push({ name, user: users[0].user });
    config.contexts.push({ name, context: { cluster: name, user: name } });
  }
  await writeFile(path("fleet"), JSON.stringify(config));
  await writeFile(
    path("checks"),
    "- {apiVersion: v1, kind: ConfigMap, current: 'true', failed: data.k == 'bad'}",
  );
});

function setUp() {
  const namespace = uniqueName("fleet");
  const run = (line, objects = undefined, contexts = "canary,prod-*") => {
    const input = objects ? ["-f", "-", "--create-namespace"] : [];
    return keelson([...line.split(" "), "--contexts", contexts, "-n", namespace, ...input], {
      kubeconfig: path("fleet"),
      input: objects?.map((object) => JSON.stringify(object)).join("\n"),
    });
  };
  const k = (sandbox, line) => kubectl(sandbox, ["-n", namespace, ...line.split(" ")]);
  const values = () =>
    Promise.all(
      Object.values(sandboxes()).map((sandbox) =>
        k(sandbox, "get configmap a --ignore-not-found -o jsonpath={.data.k}"),
      ),
    );
  return { run, k, values };
}

describe.concurrent("many clusters", () => {
  it("get their own values, the canary first, and only if all have them", async () => {
    const { run, values } = setUp();
    const objects = [configMap("a", { k: "${keelson.cluster} ${keelson.v}" })];
    const apply = `apply dns --variables ${path("values")} -o ndjson`;
    await writeFile(path("values"), "canary: {v: 1.10}\nprod-a: {v: no}\n");
    expect((await run(apply, objects)).stderr).toMatch(/context prod-b: .*keelson.v/);
    expect(await values()).toEqual(["", "", ""]);

    await writeFile(path("values"), "prod-b: {v: 3}\n", { flag: "a" });
    const { code, stdout } = await run(apply, objects);
    const steps = stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line))
      .filter(({ type }) => type === "cluster")
      .map(({ context, state }) => `${context.slice(0, 4)} ${state}`);
    expect(code).toBe(0);
    expect(steps.slice(0, 4)).toEqual([
      "cana running",
      "cana done",
      "prod running",
      "prod running",
    ]);
    expect(await values()).toEqual(["canary 1.10", "prod-a no", "prod-b 3"]);
    expect((await run("status dns")).stdout).toContain("3 clusters: 3 done");
  });

  it("are spared a change that fails on the canary", async () => {
    const { run, values } = setUp();
    const apply = `apply dns --health-checks ${path("checks")}`;
    await run(apply, [configMap("a", { k: "good" })]);
    const { code, stdout, stderr } = await run(apply, [configMap("a", { k: "bad" })]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/canary +failed.*\nprod-a +not reached\nprod-b +not reached\n/);
    expect(stderr).toMatch(/the rollout halted.*\n {2}canary: /);
    expect(await values()).toEqual(["bad", "good", "good"]);
  });

  it("resume where a rollout halted", async () => {
    const { run, k } = setUp();
    const objects = [configMap("a")];
    const apply = async () => {
      const { code, stdout } = await run("apply dns --waves 1,2 -o json", objects);
      const { clusters } = JSON.parse(stdout);
      return [code, ...clusters.map(({ state, entries }) => `${state} ${entries[0]?.action}`)];
    };
    await run("apply other", objects, "prod-a");
    expect(await apply()).toEqual([2, "done created", "failed failed", "notReached undefined"]);
    await k(second(), "delete configmap a");
    expect(await apply()).toEqual([0, "done unchanged", "done created", "done created"]);
  });

  it("go on past as many failures as --max-failures allows", async () => {
    const { run, values } = setUp();
    await run("apply other", [configMap("a", { k: "theirs" })], "prod-a");
    const { code, stdout } = await run("apply dns --waves 1,2 --max-failures 1", [configMap("a")]);
    expect(code).toBe(2);
    expect(stdout).toContain("3 clusters: 2 done, 1 failed");
    expect(await values()).toEqual(["v", "theirs", "v"]);
  });

  it("are grouped by their diffs", async () => {
    const { run, k } = setUp();
    await run("apply dns", [configMap("a")]);
    await k(second(), 'patch configmap a -p {"data":{"k":"odd"}}');
    const { code, stdout } = await run("diff dns", [configMap("a"), service("s")]);
    expect(code).toBe(1);
    expect(stdout.match(/^===.*/gm)).toEqual([
      "=== 2 clusters: canary, prod-b",
      "=== 1 other cluster: prod-a",
    ]);
  });

  it("are grouped in Markdown, which says first that one of them failed", async () => {
    const { run } = setUp();
    const { code, stdout } = await run("diff dns -o markdown", [configMap("a")], "dead,prod-*");
    expect(code).toBe(2);
    expect(stdout).toMatch(/^## Failed: .*\n {2}dead: .*\n- `2 clusters: prod-a, prod-b`\n/s);
  });

  it("get a stand-in for a canary that never answers", async () => {
    const { run } = setUp();
    const { code, stdout } = await run("apply dns -o json", [configMap("a")], "dead,prod-*");
    expect(code).toBe(2);
    expect(JSON.parse(stdout).clusters).toMatchObject([
      { context: "dead", state: "unreachable", wave: 1, error: { code: "Unreachable" } },
      { context: "prod-a", state: "done", wave: 1 },
      { context: "prod-b", state: "done", wave: 2 },
    ]);
  });

  it.for([
    ["gets the change once it answers", "ready", "ready"],
    ["gets no change that has failed since", "failed", "waiting"],
  ])("go ahead of a stalled one, which %s", async ([, last, stalled], { onTestFinished }) => {
    const link = await startLink(third());
    onTestFinished(() => link.close());
    const places = { first: second(), stalled: link, last: second() };
    const open = new Map();
    for (const [name, { kubeconfig }] of Object.entries(places))
      open.set(name, await connect({ kubeconfig }));
    onTestFinished(() => Promise.all([...open.values()].map((it) => it.close())));
    let answer;
    const lastHasEnded = new Promise((resolve) => (answer = resolve));
    link.intercept(ahead(anyRequest, () => lastHasEnded));

    const changed = [];
    const job = async (_, { context }) => {
      changed.push(context);
      if (context === "last" && last === "failed") throw new Error("unhealthy");
    };
    const results = await rollOut(Object.keys(places), job, {
      connection: {},
      open,
      policy: { waves: [1, 2], maxFailures: 0 },
      signal: new AbortController().signal,
      onEvent: (event) => event.context === "last" && event.state === last && answer(),
    });
    expect(results.map(({ state }) => state)).toEqual(["ready", stalled, last]);
    expect(changed).toEqual(["first", "last", ...(stalled === "ready" ? ["stalled"] : [])]);
  });
});
