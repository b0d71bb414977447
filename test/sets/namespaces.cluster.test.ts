import { describe, it } from "vitest";
import { connect } from "../../src/index.js";
import { keelson } from "../support/command.js";
import { binding } from "../support/controller.js";
import { configMap, namespaceObject } from "../support/objects.js";
import { grant } from "../support/rights.js";
import { serviceAccountKubeconfig, sharedSandbox, uniqueName } from "../support/sandbox.js";
import { eventually, failure, outcomes, scenario } from "../support/scenario.js";

it("skips another set's Namespace only if it has the declared labels and annotations", async (t) => {
  const { set, cluster, namespace, live } = await scenario(t);
  const name = uniqueName("shared");
  await cluster
    .objectSet("base", { namespace })
    .apply([namespaceObject(name, { labels: { a: "1", b: "1" } })]);

  const more = { labels: { a: "1", b: "2", c: "1" }, annotations: { note: "x" } };
  const { message } = await failure(set.apply([namespaceObject(name, more), configMap("m")]));
  t.expect(message).toContain(
    "/base, and lacks the label b=2, the label c=1, the declared annotation note;",
  );
  t.expect(await live("ConfigMap", "m")).toBeUndefined();

  const same = { labels: { a: "1" }, annotations: { "keelson.dev/prune": "keep" } };
  t.expect(outcomes(await set.apply([namespaceObject(name, same)]))).toEqual({
    [`Namespace/${name}`]: "skipped OtherSet",
  });
});

it.concurrent.for(["apply", "diff", "status", "delete", "list"])(
  "%s suggests -n where the inventory is forbidden in a namespace that nobody named",
  async (command, t) => {
    const rest = { list: [], status: ["shop"], delete: ["shop", "--yes"] }[command];
    const args = [command, ...(rest ?? ["shop", "-f", "-"]), "--as", "nobody"];
    const options = { ...sharedSandbox(), input: JSON.stringify(configMap("m")) };
    const { code, stderr } = await keelson(args, options);
    t.expect([code, stderr]).toEqual([2, t.expect.stringMatching(/forbidden.* in default.*-n /)]);
    if (command !== "status") return;
    t.expect((await keelson([...args, "-n", "default"], options)).stderr).toMatch(/"default"\n$/);
  },
);

describe.concurrent("deleting a set without naming its namespace", () => {
  async function elsewhere(t) {
    const [s, name] = [await scenario(t), uniqueName("set")];
    const set = s.cluster.objectSet(name, { namespace: s.namespace });
    await set.apply([configMap("m")]);
    return { ...s, set, name };
  }

  it("fails while another namespace has one of that name", async (t) => {
    const { set, cluster, name, namespace } = await elsewhere(t);
    const remove = (...flags) => keelson(["delete", name, "--yes", ...flags], sharedSandbox());
    const { code, stderr } = await remove();
    t.expect([code, stderr]).toEqual([2, t.expect.stringContaining(`-n ${namespace}`)]);
    t.expect((await failure(cluster.objectSet(name).delete())).code).toBe("NotFound");
    t.expect((await remove("-n", "default")).code).toBe(0);

    t.expect(outcomes(await set.delete())).toEqual({ "ConfigMap/m": "deleted" });
    t.expect((await remove()).code).toBe(0);
  });

  it("searches as far as the user's rights go, and says where they end", async (t) => {
    const { admin, name, namespace } = await elsewhere(t);
    const kubeconfig = await serviceAccountKubeconfig(sharedSandbox(), namespace, "ci");
    const here = binding(namespace, "ci");
    await grant(admin, here);
    await grant(admin, { ...here, metadata: { ...here.metadata, namespace: "default" } });
    const user = await connect({ kubeconfig });
    t.onTestFinished(() => user.close());
    const events = [];
    await user.objectSet(name).delete({ onEvent: (event) => events.push(event.message) });
    t.expect(events.join()).toContain("you may not search every namespace");

    const rules = [{ apiGroups: [""], resources: ["namespaces"], verbs: ["list"] }];
    await admin.client.apply({
      apiVersion: here.apiVersion,
      kind: "ClusterRole",
      metadata: { name },
      rules,
    });
    await admin.client.apply(binding(namespace, "ci", name, "ClusterRoleBinding"));
    await eventually(() => user.client.list("Namespace"));
    t.expect((await failure(user.objectSet(name).delete())).message).toContain(`-n ${namespace}`);
  });
});
