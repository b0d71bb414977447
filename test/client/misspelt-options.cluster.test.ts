import { it } from "vitest";
import { configMap } from "../support/objects.js";
import { failure, scenario } from "../support/scenario.js";

it("sends no request whose dry run, precondition or selector is misspelt", async (t) => {
  const { cluster, link, namespace, outside, live } = await scenario(t);
  const { client } = cluster;
  const [object, at] = [configMap("a", undefined, { namespace }), { namespace, name: "a" }];
  await outside([object]);
  for (const [call, words] of [
    [
      () => client.delete(object, { ...at, dryrun: true }),
      "dryrun, so nothing was sent; did you mean dryRun?",
    ],
    [() => client.delete(object, { ...at, "dry-run": true }), "mean dryRun"],
    [() => client.delete(object, { ...at, dryRnu: true }), "mean dryRun"],
    [() => client.delete(object, { name: "a", namepsace: namespace }), "mean namespace"],
    [() => client.delete(object, { ...at, preconditions: { uid: "1" } }), "mean uid"],
    [() => client.delete(object, { ...at, propagationPolicy: "Orphan" }), "mean propagation"],
    [() => client.patch(object, { ...at, patch: {}, dry_run: true }), "mean dryRun"],
    [() => client.apply(object, { dry: true }), "mean dryRun"],
    [() => client.find(object, { name: "a", ns: namespace }), "mean namespace"],
    [() => client.create(object, { DryRun: true }), "mean dryRun"],
    [() => client.replace(object, { subResource: "status" }), "mean subresource"],
    [() => client.list(object, { namespace, selector: "a=b" }), "mean labelSelector"],
    [async () => client.watch(object, { fieldselector: "a=b" }), "mean fieldSelector"],
    [() => client.request("/api", { method: "DELETE", dryRun: true }), "no option dryRun"],
  ]) {
    t.expect(await failure(call())).toMatchObject({
      code: "InvalidInput",
      message: t.expect.stringContaining(words),
    });
  }
  t.expect(link.requests).toEqual([]);
  const misplaced = await failure(client.apply(configMap("a"), { namespace }));
  t.expect([misplaced.message, link.writes()]).toEqual([
    t.expect.stringContaining(`set metadata.namespace to ${namespace}`),
    [],
  ]);

  const found = await live("ConfigMap", "a");
  await client.delete(found, { ...found, ...found.metadata });
  t.expect(await live("ConfigMap", "a")).toBeUndefined();
});
