import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, it } from "vitest";
import { connect } from "../../src/index.js";
import { configMap, deployment, namespaceObject, service } from "../support/objects.js";
import { kubectl, program } from "../support/programs.js";
import { sharedSandbox, uniqueName } from "../support/sandbox.js";
import { actions, casePath, failure, readCase, scenario } from "../support/scenario.js";

const run = (namespace, args, options?) =>
  kubectl(sharedSandbox(), ["-n", namespace, ...args], options);

describe.concurrent("ownership", () => {
  it("adopts from client-side apply, and leaves other managers' fields", async (t) => {
    const { apply, plan, live, namespace } = await scenario(t);
    await run(namespace, ["apply", "-f", casePath("from-client-side-apply/1.yaml")]);
    await run(namespace, ["label", "configmap", "m", "theirs=x"]);
    t.expect((await failure(apply("from-client-side-apply/2.yaml"))).message).toMatch(
      /belongs to kubectl.*--adopt/,
    );

    const [{ after }] = (await plan("from-client-side-apply/2.yaml", { adopt: true })).entries;
    t.expect(actions(await apply("from-client-side-apply/2.yaml", { adopt: true }))).toEqual({
      "ConfigMap/m": "adopted",
    });
    const stored = await live("ConfigMap", "m");
    t.expect(stored).toMatchObject(after);
    t.expect([stored.data, stored.metadata.annotations, stored.metadata.labels.theirs]).toEqual([
      { keep: "x" },
      undefined,
      "x",
    ]);
  });

  it.for(["--server-side", "--server-side=false"])(
    "adopts a workload from kubectl %s with no restart",
    async (flag, t) => {
      const { set, live, namespace } = await scenario(t);
      const objects = [deployment("web"), service("web")];
      await run(namespace, ["apply", flag, "-f", "-"], {
        input: objects.map((it) => JSON.stringify(it)).join("\n"),
      });
      const before = await live("Deployment", "web");
      const planned = await set.plan(objects, { adopt: true });
      t.expect(
        planned.entries
          .flatMap(({ fields }) => fields)
          .filter(({ path }) => !path.includes("/labels/")),
      ).toEqual([]);
      await set.apply(objects, { adopt: true });
      const after = await live("Deployment", "web");
      t.expect([after.metadata.uid, after.spec]).toEqual([before.metadata.uid, before.spec]);
      t.expect(Object.values(actions(await set.apply(objects, { verify: true })))).toEqual([
        "unchanged",
        "unchanged",
      ]);
    },
  );

  it("strands no key of a Secret that kubectl applied through stringData", async (t) => {
    const { apply, live, namespace } = await scenario(t);
    await run(namespace, ["apply", "--server-side", "-f", casePath("stringdata/1.yaml")]);
    await apply("stringdata/2.yaml", { adopt: true });
    t.expect((await live("Secret", "s")).data).toEqual({ a: btoa("one") });
  });

  it.for(["--server-side=true", "--server-side=false"])(
    "adopts from helm install %s, with a warning",
    async (flag, t) => {
      const { apply, live, namespace } = await scenario(t);
      const target = ["--kubeconfig", sharedSandbox().kubeconfig, "-n", namespace];
      await promisify(execFile)(await program("helm"), [
        "install",
        "demo",
        casePath("from-helm/chart"),
        flag,
        ...target,
      ]);
      t.expect((await failure(apply("from-helm/2.yaml"))).message).toContain(
        `Helm release ${namespace}/demo`,
      );

      const events = [];
      await apply("from-helm/2.yaml", { adopt: true, onEvent: (event) => events.push(event) });
      t.expect((await live("ConfigMap", "m")).data).toEqual({ keep: "changed" });
      t.expect(events).toContainEqual({
        type: "warning",
        message: t.expect.stringContaining("helm uninstall"),
      });
    },
  );

  it("moves an object between sets, and neither takes it back nor deletes it", async (t) => {
    const { apply, cluster, live, namespace, members } = await scenario(t);
    await apply("moved-between-sets/a1.yaml");
    const { uid } = (await live("ConfigMap", "moved")).metadata;
    await cluster
      .objectSet("b", { namespace })
      .apply(await readCase("moved-between-sets/b1.yaml"), { adopt: true });

    t.expect((await failure(apply("moved-between-sets/a1.yaml"))).message).toContain(
      `the set ${namespace}/b`,
    );
    t.expect(actions(await apply("moved-between-sets/a2.yaml"))["ConfigMap/moved"]).toBe(
      "released",
    );
    t.expect((await live("ConfigMap", "moved")).metadata.uid).toBe(uid);
    t.expect(await members()).toEqual(["ConfigMap/a"]);
  });

  it("strands no field when the field manager is renamed", async (t) => {
    const { set, live, namespace } = await scenario(t);
    await set.apply([configMap("m", { k: "v", old: "x" })]);
    const renamed = await connect({
      kubeconfig: sharedSandbox().kubeconfig,
      owner: { field: "pipeline" },
    });
    await renamed.objectSet("shop", { namespace }).apply([configMap("m")]);
    await renamed.close();
    t.expect((await live("ConfigMap", "m")).data).toEqual({ k: "v" });
  });

  it("applies to a Namespace that it finds but never deletes it, and skips another set's", async (t) => {
    const { set, cluster, outside, live, namespace } = await scenario(t);
    const name = uniqueName("found");
    await outside([namespaceObject(name)]);
    t.expect(actions(await set.apply([namespaceObject(name)]))).toEqual({
      [`Namespace/${name}`]: "configured",
    });
    const second = await cluster.objectSet("second", { namespace }).apply([namespaceObject(name)]);
    t.expect(second.entries).toMatchObject([{ action: "skipped", reason: "OtherSet" }]);

    t.expect(actions(await set.delete({ deleteData: true }))).toEqual({
      [`Namespace/${name}`]: "released",
    });
    const { metadata } = await live("Namespace", name);
    t.expect([metadata.deletionTimestamp, Object.keys(metadata.labels)]).toEqual([
      undefined,
      ["kubernetes.io/metadata.name"],
    ]);
  });
});
