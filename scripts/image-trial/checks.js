// What the controller must do in its Pod, by name. Each check builds on those before it.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { configMap, empower, manifest, manifestKind } from "../../bench/controller-bed.js";
import { secret } from "../../test/support/objects.ts";
import { podUser } from "./pod.js";
import { password } from "./sources.js";

/** Milliseconds for each wait: well past those for which a Git host may be silent. */
const patience = 90_000;
const namespace = "default";

/** Repeats `check` until it passes. */
async function eventually(check) {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(100);
  }
}

export function checksOf(pod, hub, { git, repositories, secrets, specs, signArtifact }) {
  const { client } = hub;
  const dataOf = async (name, kind = "ConfigMap") =>
    (await client.find(kind, { namespace, name })).data;
  const until = (name, check) =>
    eventually(async () => {
      const { status } = await client.find(manifestKind, { namespace, name });
      assert.ok(check(status, status.conditions[0]), `${name}: ${JSON.stringify(status)}`);
    });
  const deliver = async (name, data) => {
    await client.apply(manifest(name, specs[name]));
    await until(name, ({ state }) => state === "Ready");
    assert.deepEqual(await dataOf(name), data);
  };
  const follow = async (name, files) => {
    const commit = await repositories[name].commit(files);
    await until(name, ({ state, source }) => state === "Ready" && source.commit === commit);
    assert.equal((await dataOf(name)).value, "next");
  };
  const stopPolling = (name) =>
    client.patch(manifestKind, { namespace, name, patch: { spec: { interval: "1h" } } });

  return {
    async "it leads, and answers its probes"() {
      await eventually(() => assert.ok(pod.logged(/^reconciling$/), "it does not reconcile"));
      const { port } = pod.logged(/serving metrics/);
      for (const { httpGet } of [pod.spec.livenessProbe, pod.spec.readinessProbe])
        assert.equal((await fetch(`http://127.0.0.1:${port}${httpGet.path}`)).status, 200);
    },
    async "it has no account and no privilege, and can write to /tmp alone"() {
      assert.doesNotMatch(await pod.read("/etc/passwd"), new RegExp(`:${podUser.uid}:`));
      for (const { Uid, CapEff, CapBnd, NoNewPrivs } of await pod.processes()) {
        const numbers = [Uid, CapEff, CapBnd, NoNewPrivs].map((it) => parseInt(it));
        assert.deepEqual(numbers, [podUser.uid, 0, 0, 1]);
      }
      const writable = (await pod.read("/proc/1/mounts")).match(/(?<= )\S+(?= \S+ rw)/g);
      assert.deepEqual(writable, ["/proc", "/tmp"]);
    },
    async "a chart from a repository"() {
      await empower(hub, namespace);
      await client.apply({ kind: "ServiceAccount", metadata: { namespace, name: "default" } });
      for (const [name, data] of Object.entries(secrets))
        await client.apply(secret(name, data, { namespace }));
      await deliver("chart", { value: "x" });
    },
    async "Git over HTTPS: a kustomization, a SOPS Secret and a patch"() {
      await deliver("https", { value: "declared", patched: "yes" });
      assert.deepEqual(await dataOf("db", "Secret"), { password: btoa(password) });
    },
    "Git over SSH: a chart": () => deliver("ssh", { value: "default" }),
    async "an OCI artifact, once it is signed"() {
      await client.apply(manifest("oci", specs.oci));
      await until(
        "oci",
        ({ state }, { message }) => state === "Error" && /signature/.test(message),
      );
      await signArtifact();
      await deliver("oci", { value: "declared" });
    },
    async "a new commit arrives, over both"() {
      await follow("https", { "base/settings.yaml": JSON.stringify(configMap("https", "next")) });
      await follow("ssh", { "values.yaml": "value: next" });
    },
    async "a host that hangs leaves no process, not even a zombie"() {
      const names = Object.keys(repositories);
      git.hang();
      await eventually(async () => {
        const all = await pod.processes();
        const helpers = all.filter(({ Name }) => /^(ssh|git-remote-http)$/.test(Name));
        assert.equal(helpers.length, names.length, "git does not wait for the host");
      });
      for (const name of names)
        await until(name, (_, { message }) => /check that the host is up/.test(message));
      git.up();
      for (const name of names) await stopPolling(name);
      for (const name of names) await until(name, ({ state }) => state === "Ready");
      await eventually(async () => {
        const left = (await pod.processes()).map(({ Name, State }) => `${Name} ${State}`);
        assert.ok(left.length === 2 && !/zombie/.test(left), left.join(", "));
      });
    },
    "/tmp is empty": () => eventually(async () => assert.deepEqual(await pod.list("/tmp"), [])),
    async "SIGTERM ends it with status 0"() {
      process.kill(pod.pid(), "SIGTERM");
      const late = sleep(patience, "still running", { ref: false });
      assert.equal(await Promise.race([pod.ended, late]), 0);
    },
    "it wrote nothing to standard error": () => assert.equal(pod.output.stderr, ""),
  };
}
