import { describe, it } from "vitest";
import { commandScenario } from "../support/command-scenario.js";
import { annotated, configMap, deployment } from "../support/objects.js";
import { failure, outcomes, scenario } from "../support/scenario.js";

const skip = { "keelson.dev/apply": "skip" };

describe.concurrent.for(["labels", "annotations"])("skip among the live %s", (place) => {
  it("fails a run whose change it holds back, until the advised command ends it", async (t) => {
    const { run, k } = await commandScenario();
    const next = [configMap("held", { k: "2" }), configMap("free", { k: "2" })];
    await run("apply shop", [configMap("held"), configMap("free"), configMap("old")]);
    await k(`patch cm/held -p ${JSON.stringify({ metadata: { [place]: skip } })}`);
    const values = () => k("get cm -l keelson.dev/name -o jsonpath={.items[*].data.k}");

    const diff = await run("diff shop", [next[0], configMap("free"), configMap("old")]);
    t.expect([diff.code, diff.stdout]).toEqual([1, t.expect.stringContaining('+  k: "2"')]);
    t.expect((await run("apply shop --no-wait", next)).code).toBe(1);
    const { code, stderr } = await run("apply shop", next);
    t.expect([code, await values()]).toEqual([1, "2 v v"]);
    const status = await run("status shop --wait");
    t.expect([status.code, status.stdout]).toEqual([1, t.expect.stringMatching(/held +Failed/)]);

    await k(/ConfigMap\/\S+\/held: .* run: kubectl (.*)/.exec(stderr)[1]);
    t.expect([(await run("apply shop", next)).code, await values()]).toEqual([0, "2 2"]);
    t.expect((await run("status shop")).code).toBe(0);
  });

  it("is no failure while it holds nothing back, and stops a prune of its object", async (t) => {
    const { set, tamper, live, link } = await scenario(t);
    await set.apply([configMap("m"), configMap("other")]);
    await tamper("ConfigMap", "m", { metadata: { [place]: skip } });
    link.requests.length = 0;
    for (const input of [[configMap("m"), configMap("other")], [configMap("other")]]) {
      t.expect(outcomes(await set.apply(input))).toEqual({ "ConfigMap/m": "skipped Skip" });
      t.expect((await set.status()).healthy).toBe(true);
    }
    t.expect(link.writes().filter((it) => JSON.stringify(it).includes("configmaps"))).toEqual([]);
    await set.delete();
    t.expect(await live("ConfigMap", "m")).toBeDefined();
  });
});

describe.concurrent("a hold", () => {
  it("holds back the repair of drift, and clears once that is undone", async (t) => {
    const { set, tamper } = await scenario(t);
    await set.apply([configMap("m")]);
    await tamper("ConfigMap", "m", { metadata: { labels: skip }, data: { k: "hotfix" } });
    const { code, changes } = await failure(set.apply([configMap("m")]));
    t.expect([code, outcomes(changes)]).toEqual(["NotHealthy", { "ConfigMap/m": "skipped Held" }]);
    await tamper("ConfigMap", "m", { data: { k: "v" } });
    await set.apply([configMap("m")]);
    t.expect((await set.status()).healthy).toBe(true);
  });

  it("does not make an unhealthy member healthy", async (t) => {
    const { set, tamper } = await scenario(t);
    const input = [
      deployment("web", { fail: "never-ready", spec: { progressDeadlineSeconds: 1 } }),
    ];
    await set.apply(input, { wait: false });
    await tamper("Deployment", "web", { metadata: annotated(skip) });
    const { code, changes } = await failure(set.apply(input));
    t.expect(code).toBe("NotHealthy");
    t.expect(changes.entries).toMatchObject([{ reason: "Skip", status: "Failed" }]);
  });

  it("holds back what depends on the held change", async (t) => {
    const { set, tamper, live, namespace } = await scenario(t);
    const after = (name) =>
      annotated({
        "config.kubernetes.io/depends-on": `/namespaces/${namespace}/ConfigMap/${name}`,
      });
    const input = (k) => [
      configMap("c", { k }, after("b")),
      configMap("b", undefined, after("a")),
      configMap("a", { k }),
    ];
    await set.apply(input("1"));
    await tamper("ConfigMap", "a", { metadata: { labels: skip } });
    const { message } = await failure(set.apply(input("2")));
    t.expect(message).toContain(`/c: it depends on ConfigMap/${namespace}/a`);
    t.expect((await live("ConfigMap", "c")).data.k).toBe("1");
  });

  it("as a label, is neither ended nor revived by kubectl rollout undo", async (t) => {
    const { run, k } = await commandScenario();
    const release = (tag) => [deployment("web", { image: `example.invalid/app:${tag}` })];
    const undoAndApply = async () => {
      await k("rollout undo deploy/web");
      await k("rollout status deploy/web");
      return (await run("apply shop", release(3))).code;
    };
    await run("apply shop", release(1));
    await run("apply shop", release(2));
    await k("label deploy/web keelson.dev/apply=skip");
    t.expect(await undoAndApply()).toBe(1);
    await k("label deploy/web keelson.dev/apply-");
    t.expect(await undoAndApply()).toBe(0);
  });

  it("that the input declares is no failure", async (t) => {
    const { set, live } = await scenario(t);
    await set.apply([configMap("m")]);
    const changes = await set.apply([configMap("m", { k: "2" }, { labels: skip })]);
    t.expect(outcomes(changes)).toEqual({ "ConfigMap/m": "skipped Skip" });
    t.expect((await live("ConfigMap", "m")).data.k).toBe("v");
  });
});
