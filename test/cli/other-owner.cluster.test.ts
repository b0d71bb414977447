import { describe, it } from "vitest";
import { z } from "zod";
import { customResource, Reconciler } from "../../src/controller/index.js";
import { connect, KeelsonError } from "../../src/index.js";
import { forgetDetails } from "../controller/reconciler/operators.js";
import { commandScenario } from "../support/command-scenario.js";
import { configMap } from "../support/objects.js";
import { sharedSandbox, uniqueName } from "../support/sandbox.js";
import { eventually } from "../support/scenario.js";

async function operator(t) {
  const owner = { field: "site-operator", group: `${uniqueName("owner")}.example.com` };
  const cluster = await connect({ ...sharedSandbox(), owner });
  t.onTestFinished(() => cluster.close());
  const scenario = await commandScenario();
  const { namespace } = scenario;
  const names = async (kind, labelSelector) =>
    (await cluster.client.list(kind, { namespace, labelSelector })).items.map(
      (it) => it.metadata.name,
    );
  return {
    ...scenario,
    owner,
    cluster,
    set: cluster.objectSet("shop", { namespace }),
    members: () => names("ConfigMap", `${owner.group}/name=shop`),
    secrets: () => names("Secret", undefined),
  };
}

describe.concurrent("a set of another owner group", () => {
  it("is listed, inspected and deleted without a flag, but not applied", async (t) => {
    const { run, set, owner, cluster, namespace, members, secrets } = await operator(t);
    await set.apply([configMap("a"), configMap("b")]);
    // Only the owner's field manager proves that an object with a new UID is a member.
    const { metadata } = await cluster.client.get("ConfigMap", { namespace, name: "b" });
    await cluster.client.delete("ConfigMap", metadata);
    await cluster.client.apply(configMap("b", { k: "v" }, { namespace, labels: metadata.labels }));

    t.expect(JSON.parse((await run("list -o json")).stdout).sets).toMatchObject([
      { name: "shop", members: 2, outcome: "Healthy", ownerGroup: owner.group },
    ]);
    const program = cluster.derive({ owner: { field: "keelson", group: "keelson.dev" } });
    t.expect(await program.listSets({ namespace })).toMatchObject([{ outcome: "OtherOwner" }]);
    t.expect(await run("status shop")).toMatchObject({ code: 0 });
    t.expect((await run("history shop")).stdout).toMatch(/^1 .* Healthy/m);
    t.expect((await run("get shop")).stdout).toContain("name: b");
    t.expect((await run("apply shop", [configMap("a")])).stderr).toContain("only a program of");

    t.expect(await run("delete shop --yes")).toMatchObject({ code: 0, stderr: "" });
    t.expect([await members(), await secrets()]).toEqual([[], []]);
  });

  it("is not called gone when only its inventory is", async (t) => {
    const { run, set, owner, cluster, namespace, members } = await operator(t);
    await set.apply([configMap("a")]);
    await cluster.client.delete("Secret", { namespace, name: "keelson.shop" });
    const flags = `--owner-group ${owner.group} --field-manager ${owner.field}`;
    for (const given of ["", ` --owner-group ${owner.group}`]) {
      const refused = await run(`delete shop --yes${given}`);
      t.expect([refused.code > 0, await members()]).toEqual([true, ["a"]]);
      t.expect(refused.stderr).toContain(flags);
    }
    t.expect(await run(`delete shop --yes ${flags}`)).toMatchObject({ code: 0 });
    t.expect(await members()).toEqual([]);
  });

  it("is protected while its resource exists, in whatever version, and shares its health", async (t) => {
    const { run, k, owner, cluster, namespace, members } = await operator(t);
    const schema = z.object({ spec: z.object({ size: z.int() }), status: z.object({}) });
    const [Site, Next] = ["v1", "v2"].map((version) =>
      customResource({ group: owner.group, version, kind: "Storefront", schema }),
    );
    await cluster.manager.apply([Site.crd], { wait: true });
    const site = { namespace, name: "shop" };
    await cluster.client.create({ ...Site, metadata: site, spec: { size: 1 } });
    const stop = new AbortController();
    const resolveSpec = ({ spec }) => {
      if (spec.size === 0) throw new KeelsonError("InvalidInput", "it needs a size");
      return { objects: [configMap("a")] };
    };
    const running = new Reconciler(cluster, { kind: Site, namespace, resolveSpec }).run(
      stop.signal,
    );
    t.onTestFinished(() => stop.abort());
    await eventually(async () =>
      t.expect((await cluster.client.get(Site, site)).status.state).toBe("Ready"),
    );
    const [{ name }] = await cluster.listSets({ namespace });
    t.expect(await run(`status ${name}`)).toMatchObject({ code: 0 });
    for (const [size, state, listed] of [
      [0, "Error", /Failed[^]*Storefront.*shop is not ready: .*it needs a size/],
      [1, "Ready", /Healthy/],
    ]) {
      await cluster.client.patch(Site, { ...site, patch: { spec: { size } } });
      await eventually(async () =>
        t.expect((await cluster.client.get(Site, site)).status.state).toBe(state),
      );
      t.expect((await run("list")).stdout).toMatch(listed);
    }
    stop.abort();
    await running;

    await cluster.client.patch(Site, { ...site, patch: { spec: { size: 2 } } });
    const behind = await run(`status ${name}`);
    t.expect([behind.code, behind.stdout]).toEqual([
      1,
      t.expect.stringMatching(/storefront.*InProgress/),
    ]);

    const { data } = await cluster.client.get("Secret", { namespace, name: `keelson.${name}` });
    await forgetDetails(cluster, namespace, name);
    t.expect(await run(`status ${name}`)).toMatchObject({ code: 1 });
    await cluster.client.patch("Secret", { namespace, name: `keelson.${name}`, patch: { data } });

    const [old] = Site.crd.spec.versions;
    Next.crd.spec.versions.push({ ...old, served: false, storage: false });
    await cluster.manager.apply([Next.crd], { wait: true });
    await eventually(() => cluster.client.get(Next, site));
    const { stderr } = await run(`delete ${name} --yes --adopt`);
    const [, advised] = /kubectl (delete .*)/.exec(stderr);
    await k(`${advised} --wait=false`);
    t.expect((await run(`delete ${name} --yes`)).stderr).toContain("remove its finalizer");
    t.expect((await cluster.client.list("ConfigMap", { namespace })).items).toContainEqual(
      t.expect.objectContaining({ data: { k: "v" } }),
    );

    await cluster.client.patch(Next, { ...site, patch: { metadata: { finalizers: null } } });
    t.expect(await run(`delete ${name} --yes`)).toMatchObject({ code: 0 });
    t.expect([await members(), await cluster.listSets({ namespace })]).toEqual([[], []]);
    await cluster.manager.delete([Next.crd]);
  });
});
