import { readFile } from "node:fs/promises";
import { delimiter, dirname } from "node:path";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { fleetKind } from "../../../src/controller/fleet/fleet-schema.js";
import { steerFleet } from "../../../src/controller/fleet/steering/actions.js";
import { conditionOf } from "../../../src/health/conditions.js";
import { connect } from "../../../src/index.js";
import { startChartRepository } from "../../support/chart-repository.js";
import { keelson } from "../../support/command.js";
import { installController, manifestKind, startController } from "../../support/controller.js";
import { configMap, secret } from "../../support/objects.js";
import { startGitServer } from "../../support/git-server.js";
import { kubectl, program } from "../../support/programs.js";
import { freshNamespace, ownSandbox, sharedSandbox } from "../../support/sandbox.js";
import { ageKey, encrypt } from "../../support/sops.js";
import { countingHelm, shop } from "../charts.js";
import { until } from "./scenario.js";

const renders = countingHelm();
const sandbox = ownSandbox({ controllerManager: false });
let hub, other, controller;
beforeAll(async () => {
  [{ client: hub }, { client: other }] = await Promise.all(
    [sandbox(), sharedSandbox()].map(({ kubeconfig }) => connect({ kubeconfig })),
  );
  controller = await startController(await installController(sandbox()));
});
afterAll(() => Promise.all([controller.kill(), hub.close(), other.close()]));

const app = (data) => configMap("app", data);

/** A namespace with two clusters: `c0` is the hub itself, and `c1` is large. */
async function stage() {
  const namespace = await freshNamespace(sandbox());
  await other.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  const clusterSecret = (name, kubeconfig, labels = {}) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { namespace, name, labels: { "keelson.dev/cluster": "", env: "prod", ...labels } },
    stringData: { kubeconfig },
  });
  const kubeconfigs = await Promise.all(
    [sandbox(), sharedSandbox()].map((it) => readFile(it.kubeconfig, "utf8")),
  );
  await hub.create(clusterSecret("c0", kubeconfigs[0]));
  await hub.create(clusterSecret("c1", kubeconfigs[1], { size: "large" }));
  const textOf = (objects) =>
    [objects]
      .flat()
      .map((it) => JSON.stringify(it))
      .join("\n---\n");
  const diff = (objects, ...flags) =>
    keelson(["fleet", "diff", "-f", "-", "-n", namespace, ...flags], {
      kubeconfig: sandbox().kubeconfig,
      input: `\uFEFF${textOf(objects)}`,
    });
  /** The Fleet's status, once it has this reason and, if given, another revision than `former`. */
  const reaches = (reason, former = undefined) =>
    until(async () => {
      const { metadata, status } = await hub.get(fleetKind, { namespace, name: "shop" });
      expect(conditionOf({ status }, "Ready"), JSON.stringify(status)).toMatchObject({
        reason,
        observedGeneration: metadata.generation,
      });
      expect(status.revision).not.toBe(former);
      return status;
    });
  const put = (objects, ...flags) =>
    kubectl(sandbox(), ["apply", "-n", namespace, "-f", "-", ...flags], { input: textOf(objects) });
  return {
    ...{ namespace, clusterSecret, kubeconfigs, diff, reaches, put },
    edit: (name, metadata) => hub.patch("Secret", { namespace, name, patch: { metadata } }),
    /** What each cluster holds. */
    values: () =>
      Promise.all(
        [hub, other].map(
          async (it) => (await it.find("ConfigMap", { namespace, name: "app" }))?.data.k,
        ),
      ),
    fleet: ({ template = {}, ...spec } = {}) => ({
      ...fleetKind,
      metadata: { name: "shop" },
      spec: {
        clusters: { matchLabels: { env: "prod" } },
        template: { source: { inline: [app({ k: "v1" })] }, ...template },
        ...spec,
      },
    }),
    async json(objects) {
      const { code, stdout, stderr } = await diff(objects, "-o", "json");
      return { code, stdout, stderr, ...JSON.parse(stdout).fleets[0] };
    },
    async apply(objects, ...flags) {
      await put(objects, ...flags);
      return reaches("RolledOut");
    },
    /** Changes with any write to a Secret, ConfigMap or Fleet's spec, on either cluster. */
    async versions() {
      const lists = [hub, other].flatMap((client) =>
        ["Secret", "ConfigMap"].map((kind) => client.list(kind, { namespace })),
      );
      const fleets = await hub.list(fleetKind, { namespace });
      return [
        ...(await Promise.all(lists))
          .flatMap(({ items }) => items)
          .filter(({ metadata }) => !metadata.name.includes(".rollout-"))
          .map((it) => it.metadata.resourceVersion),
        ...fleets.items.map((it) => it.metadata.generation),
      ];
    },
  };
}

const actionsOf = ({ groups }) =>
  groups.map(({ clusters, entries }) => [
    clusters.join(),
    entries.map(({ name, action }) => `${name} ${action}`).join(", "),
  ]);

it("shows a new Fleet, then no change, then a changed one by groups, and writes nothing", async () => {
  const { fleet, diff, apply, versions } = await stage();
  const inline = [
    app({ k: "v1" }),
    configMap("old", {}),
    secret("login", { password: "hunter2!" }),
  ];
  const first = fleet({ template: { source: { inline }, timeout: "9m" } });
  const empty = await versions();
  const created = await diff(first);
  expect(created).toMatchObject({ code: 1 });
  expect(created.stdout).toMatch(/would be created\nJoining, 2 clusters: c0, c1\n/);
  expect(created.stdout).toMatch(/Wave 1, 1 cluster: c0\n *Wave 2, 1 cluster: c1\n/);
  expect(created.stdout).toContain("=== 2 clusters: c0, c1");
  expect(await versions()).toEqual(empty);

  await apply(first);
  const same = await diff(first);
  expect(same).toMatchObject({ code: 0 });
  expect(same.stdout).toMatch(/is unchanged\nNo rollout starts\.[^]*2 clusters: 2 unchanged/);

  const before = await versions();
  const next = [app({ k: "${keelson.cluster}" }), secret("login", { password: "tr0ub4dor" })];
  const { code, stdout } = await diff(fleet({ template: { source: { inline: next } } }));
  expect(code).toBe(1);
  // kubectl removes the field that has left the file, and the default returns.
  expect(stdout).toContain("template.timeout: 9m -> 5m");
  expect(stdout).toMatch(/=== 1 cluster: c0[^]*\+ {2}k: c0[^]*=== 1 other cluster: c1/);
  expect(stdout).toContain("configmap/old would be deleted");
  expect(stdout).toContain("*** (after)");
  for (const password of ["hunter2!", "tr0ub4dor"].flatMap((it) => [it, btoa(it)]))
    expect(created.stdout + stdout).not.toContain(password);
  expect(await versions()).toEqual(before);
});

it("finds no change in a chart that generates passwords, and reads valuesFrom in the file", async () => {
  const { namespace, fleet, json, apply } = await stage();
  const repository = await startChartRepository();
  await repository.publish(shop("1.0.0"));
  const source = { chart: { repo: repository.url, name: "shop", version: "1.x" } };
  const chart = fleet({
    template: { source, valuesFrom: [{ configMap: "values" }, { secret: "login" }] },
  });
  const values = (k) => configMap("values", { "values.yaml": `k: ${k}` });
  const login = (word) => secret("login", { "values.yaml": `word: ${word}` });
  await apply([values("one"), login("hunter2"), chart]);
  const rendered = await renders(namespace);
  expect(await json([values("one"), chart])).toMatchObject({ code: 0, rollout: "none" });
  expect(await renders(namespace)).toBe(rendered);

  await repository.publish(shop("1.1.0"));
  const changed = await json([chart, values("two"), login("tr0ub4dor")]);
  expect(changed).toMatchObject({
    code: 1,
    action: "unchanged",
    rollout: "starts",
    source: { before: { version: "1.0.0" }, after: { version: "1.1.0" } },
  });
  for (const { entries } of changed.groups) expect(entries[0].after.data.k).toBe("two");
  expect(changed.stdout).toContain("word");
  expect(changed.stdout + changed.stderr).not.toMatch(/hunter2|tr0ub4dor/);
});

it("shows no value of a source that is a Secret, whatever the objects' kinds", async () => {
  const { fleet, json, apply } = await stage();
  const files = (k) => secret("files", { "app.json": JSON.stringify(app({ k, n: "same" })) });
  const given = fleet({ template: { source: { secret: { name: "files" } } } });
  await apply([files("first-value"), given]);
  const { code, stdout, groups } = await json([files("second-value"), given]);
  expect(code, stdout).toBe(1);
  expect(groups[0].entries[0].fields).toMatchObject([
    { field: ".data.k", before: "*** (before)", after: "*** (after)" },
  ]);
  expect(stdout).not.toMatch(/first-value|second-value|same/);
});

it("names the sets that would be deleted, and tells a renamed Secret from a departure", async () => {
  const { namespace, fleet, diff, json, apply, clusterSecret, kubeconfigs } = await stage();
  await apply(fleet({ departure: "Delete", rollout: { maxFailures: 1 } }), "--server-side");
  const large = { matchLabels: { size: "large" } };
  const { code, stdout } = await diff(fleet({ departure: "Delete", clusters: large }));
  expect(code).toBe(1);
  expect(stdout).toContain("DELETED after 1m on 1 cluster that would leave: c0 (1 object)");
  expect(stdout).toMatch(/Held now \(SelectorChanged\).*allow-departures=/);
  expect(stdout).toContain("rollout.maxFailures: 1 -> 0");

  const renamed = clusterSecret("renamed", kubeconfigs[0], { size: "large" });
  const handover = await json([fleet({ clusters: large }), renamed]);
  expect(handover).toMatchObject({
    code: 1,
    joining: ["renamed"],
    leaving: [{ cluster: "c0", set: "handedOver", to: "renamed" }],
  });
  expect(actionsOf(handover)).toEqual([["c1,renamed", "app unchanged"]]);
  expect((await hub.list(manifestKind, { namespace })).items).toHaveLength(2);
});

it("keeps what others set in the Fleet, and counts no drift that would only be reported", async () => {
  const { namespace, fleet, json, apply } = await stage();
  const given = fleet({ template: { drift: "Report" } });
  await apply(given);
  await hub.patch(fleetKind, { namespace, name: "shop", patch: { spec: { suspend: true } } });
  await other.patch("ConfigMap", { namespace, name: "app", patch: { data: { k: "edited" } } });
  const result = await json(given);
  expect(result).toMatchObject({
    code: 0,
    leftFields: ["spec.suspend"],
    holds: [{ reason: "Suspended" }],
  });
  expect(result.stderr).toContain("c1: the set has drifted");
});

it("fails for an unknown field and for a cluster that cannot be planned, and shows the rest", async () => {
  const { fleet, diff, apply, clusterSecret, kubeconfigs } = await stage();
  await apply(fleet());
  const typos = [fleet({ rolout: {} }), { ...fleet({ rolout: {} }), metadata: { name: "new" } }];
  const refused = await diff(typos);
  expect(refused.code).toBe(2);
  expect(refused.stderr).toMatch(/shop: .*spec.rolout.*\n.*new: .*spec.rolout/);
  expect(refused.stderr).not.toContain("inline");
  const unquoted = await diff({ ...fleet(), metadata: { name: "shop", namespace: false } });
  expect([unquoted.code, unquoted.stderr]).toEqual([2, expect.stringContaining("in quotes")]);
  const stages = [{ name: "canary", clusters: { matchLabels: { rnig: "0" } } }];
  expect((await diff(fleet({ rollout: { stages } }))).stderr).toMatch(/canary .* no cluster/);

  const exec = { apiVersion: "client.authentication.k8s.io/v1", command: "true" };
  const plugin = JSON.stringify({
    "current-context": "it",
    contexts: [{ name: "it", context: { cluster: "it", user: "it" } }],
    clusters: [{ name: "it", cluster: { server: sandbox().server } }],
    users: [{ name: "it", user: { exec } }],
  });
  const file = [fleet(), clusterSecret("c2", plugin), clusterSecret("c3", kubeconfigs[1])];
  const { code, stdout, stderr } = await diff(file);
  expect(code).toBe(2);
  expect(stdout).toContain("4 clusters: 2 unchanged, 2 not planned");
  expect(stderr).toMatch(/c2: .*--allow-exec/);
  expect(stderr).toMatch(/c3: the set .* is managed by Manifest .*shop\.c1/);
});

it("groups by overrides, and tells of stages, approvals and a freeze, as they then come", async () => {
  const { namespace, fleet, json, diff, apply, put, reaches, values } = await stage();
  const template = { source: { inline: [app({ k: "${keelson.k}" })] }, variables: { k: "small" } };
  await apply(fleet({ template }));
  const large = { matchLabels: { size: "large" } };
  const rollout = {
    stages: [{ name: "large", clusters: large, approval: "Manual", soak: "1h" }],
    freezes: [{ from: "2000-01-01T00:00:00Z", to: "2999-01-01T00:00:00Z" }],
  };
  const settingsOnly = await json(fleet({ template, rollout }));
  expect(settingsOnly).toMatchObject({ code: 1, rollout: "none", stages: [], holds: [] });
  expect(actionsOf(settingsOnly)).toEqual([["c1,c0", "app unchanged"]]);

  const overrides = [{ clusters: large, variables: { k: "big" } }];
  const { stdout } = await diff(fleet({ template, rollout, overrides }));
  expect(stdout).toContain(`A new revision would roll out:
  Stage large: waits for approval (keelson fleet promote)
    Wave 1, 1 cluster, then a soak of 1h: c1
  Stage (rest)
    Wave 1, 1 cluster: c0
Held now (Frozen): the revision is held by a freeze until 2999-01-01T00:00:00Z`);
  expect(stdout).toMatch(/=== 1 cluster: c1[^]*\+ {2}k: big[^]*other cluster: c0\nNo differences/);

  const thawed = fleet({ template, rollout: { stages: rollout.stages }, overrides });
  await put(fleet({ template, rollout, overrides }));
  await reaches("AwaitingApproval");
  const signal = new AbortController().signal;
  await steerFleet(hub, { namespace, name: "shop", action: "promote", signal });
  await reaches("Frozen");
  expect(await json(thawed)).toMatchObject({
    ...{ rollout: "continues", holds: [] },
    stages: [{ name: "large", needsApproval: false }, { name: "(rest)" }],
  });
  await put(thawed);
  await reaches("Soaking");
  expect(await values()).toEqual(["small", "big"]);
});

it("starts a revision for a cluster's variable or label only where the controller does", async () => {
  const { fleet, json, apply, put, reaches, values, clusterSecret, kubeconfigs } = await stage();
  const given = fleet({
    template: { source: { inline: [app({ k: "${keelson.k}" })] }, variables: { k: "small" } },
    overrides: [{ clusters: { matchLabels: { size: "large" } }, variables: { k: "big" } }],
  });
  const c0 = (labels) => clusterSecret("c0", kubeconfigs[0], labels);
  const { revision } = await apply(given);
  expect(await json([given, c0({ team: "a" })])).toMatchObject({ code: 0, rollout: "none" });

  const relabelled = await json([given, c0({ size: "large" })]);
  expect(relabelled).toMatchObject({ code: 1, action: "unchanged", rollout: "starts" });
  expect(relabelled.groups[0].entries[0].after.data.k).toBe("big");

  const annotated = c0({ size: "large" });
  annotated.metadata.annotations = { "variables.keelson.dev/k": "own" };
  const result = await json([given, annotated]);
  expect(actionsOf(result)).toEqual([
    ["c0", "app configured"],
    ["c1", "app unchanged"],
  ]);
  await put(annotated);
  await reaches("RolledOut", revision);
  expect(await values()).toEqual([result.groups[0].entries[0].after.data.k, "big"]);
});

it("tells of a halt, and of a rollback that a cluster's new variable does not end", async () => {
  const { fleet, json, apply, put, reaches, values, clusterSecret, kubeconfigs } = await stage();
  const healthChecks = [
    { apiVersion: "v1", kind: "ConfigMap", current: "true", failed: "data.k == 'bad'" },
  ];
  const release = (k, rollback) =>
    fleet({ template: { source: { inline: [app({ k })] }, healthChecks }, rollout: { rollback } });
  const held = (rollout, reason) => ({
    ...{ code: 1, rollout },
    holds: [{ reason, message: expect.stringContaining("failed on c0") }],
  });
  await apply(release("v1", false));
  await put(release("bad", false));
  await reaches("Halted");
  expect(await json(release("bad", false))).toMatchObject(held("continues", "Halted"));
  const bad = release("bad", true);
  expect(await json(bad)).toMatchObject(held("continues", "RolledBack"));
  await put(bad);
  const { revision } = await reaches("RolledBack");

  const c1 = clusterSecret("c1", kubeconfigs[1]);
  c1.metadata.annotations = { "variables.keelson.dev/zone": "b" };
  expect(await json([bad, c1])).toMatchObject(held("starts", "RolledBack"));
  await put(c1);
  await reaches("RolledBack", revision);
  expect(await values()).toEqual(["v1", "v1"]);
});

it("takes template.suspend for no release, and names a set that its end would delete", async () => {
  const { fleet, json, apply, put, reaches, values, edit } = await stage();
  const given = (suspend) =>
    fleet({ template: { suspend }, departure: "Delete", departureDelay: "0s" });
  const { revision } = await apply(given(false));
  expect(await json(given(true))).toMatchObject({
    rollout: "none",
    holds: [{ reason: "Suspended" }],
  });
  await put(given(true));
  await reaches("Suspended");

  // Its Secret still leads to the cluster.
  const mark = (value) => edit("c1", { labels: { "keelson.dev/cluster": value } });
  await mark(null);
  expect(await json(given(false))).toMatchObject({
    ...{ rollout: "none", holds: [] },
    leaving: [{ cluster: "c1", set: "deleted" }],
  });
  await mark("");
  expect(await apply(given(false))).toMatchObject({ revision });
  await mark(null);
  await expect.poll(values).toEqual(["v1", undefined]);
});

it("takes a return to the last good revision for a rollback, which no deletion limit stops", async () => {
  const { namespace, fleet, json, apply } = await stage();
  const healthChecks = [{ apiVersion: "v1", kind: "ConfigMap", current: "data.k != 'slow'" }];
  const release = (...inline) => fleet({ template: { source: { inline }, healthChecks } });
  const good = release(app({ k: "v1" }));
  await apply(good);
  const added = [..."abcde"].map((name) => configMap(name, { k: "slow" }));
  const { spec } = release(app({ k: "v1" }), ...added);
  await hub.patch(fleetKind, { namespace, name: "shop", patch: { spec } });
  await until(() => hub.get("ConfigMap", { namespace, name: "e" }));
  const result = await json(good);
  expect(result, result.stderr).toMatchObject({ code: 1, rollout: "returns", stages: [] });
  const [[canary, actions], rest] = actionsOf(result);
  expect([canary, actions.match(/deleted/g).length]).toEqual(["c0", 5]);
  expect(rest).toEqual(["c1", "app unchanged"]);
});

it("follows a Git branch, starts no rollout for other files, and obeys the deletion limit", async () => {
  const { namespace, fleet, json, apply } = await stage();
  const server = await startGitServer();
  onTestFinished(() => server.stop());
  const repository = server.repository();
  const list = (names) => names.map((it) => JSON.stringify(configMap(it, {}))).join("\n---\n");
  await repository.commit({ "prod/all.yaml": list([..."abcde"]) });
  await hub.create(secret("login", server.httpsLogin, { namespace }));
  const source = { git: { url: repository.httpsUrl, secret: "login", path: "prod" } };
  const given = fleet({ template: { source } });
  await apply(given);
  await repository.commit({ "README.md": "words" });
  expect(await json(given)).toMatchObject({ code: 0, rollout: "none" });
  const commit = await repository.commit({ "prod/all.yaml": list(["a"]) });
  const result = await json(given);
  expect(result).toMatchObject({ code: 2, rollout: "starts", source: { after: { commit } } });
  expect(result.stderr).toMatch(/c0, c1: [^]*maxDeletes/);
});

it("shows no value that SOPS decrypted in the file", async () => {
  const { namespace, fleet } = await stage();
  const key = await ageKey();
  const template = { source: { inline: [app({ k: "${keelson.token}" })] } };
  const plain = fleet({ template: { ...template, variables: { token: "opensesame" } } });
  const { code, stdout, stderr } = await keelson(["fleet", "diff", "-f", "-", "-n", namespace], {
    kubeconfig: sandbox().kubeconfig,
    input: await encrypt(JSON.stringify(plain), key, { regex: "^token$" }),
    env: {
      SOPS_AGE_KEY: key.identity,
      PATH: [dirname(await program("sops")), process.env.PATH].join(delimiter),
    },
  });
  expect(code, stderr).toBe(1);
  expect(stdout).toMatch(/\+ {2}k: .\*\*\*/);
  expect(stdout).not.toContain("opensesame");
});
