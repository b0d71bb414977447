import { describe, it } from "vitest";
import { keelson, spawnKeelson } from "../support/command.js";
import { commandDeadline } from "../support/deadline.js";
import { configMap } from "../support/objects.js";
import { scenario } from "../support/scenario.js";

const asIfOnTerminal = {
  NODE_OPTIONS: "--import data:text/javascript,process.stdin.isTTY=process.stderr.isTTY=true",
  TERM: "dumb",
};

describe.concurrent("delete on a terminal", () => {
  const answer = ({ namespace, link }, input) =>
    keelson(["delete", "shop", "-n", namespace], {
      kubeconfig: link.kubeconfig,
      env: asIfOnTerminal,
      input,
    });

  it("lists what would go, and goes on only after a yes", async (t) => {
    const s = await scenario(t);
    await s.set.apply([configMap("a")]);
    t.expect(await answer(s, "\n")).toMatchObject({
      code: 2,
      stderr: t.expect.stringMatching(/a would be deleted\n.*\[y\/N\].*not confirmed/s),
    });
    t.expect((await answer(s, "y\n")).stdout).toBe("configmap/a deleted\n1 deleted\n");
    const { code, stderr } = await answer(s, "");
    t.expect([code, stderr.match(/there is no set|\[y\/N\]/g)]).toEqual([0, ["there is no set"]]);
  });

  it("asks even when no member exists at the moment", async (t) => {
    const s = await scenario(t);
    await s.set.apply([configMap("a")]);
    await s.admin.client.delete("ConfigMap", { namespace: s.namespace, name: "a" });
    t.expect((await answer(s, "n\n")).code).toBe(2);
    t.expect(await s.members()).toEqual(["ConfigMap/a"]);
  });
});

it.concurrent.for([
  ["a missing file", { file: "absent.yaml" }, /cannot read absent.yaml/],
  ["a missing namespace", { metadata: { namespace: "absent" } }, /\/absent\/b: .*not found/],
  ["expired credentials", { fault: { status: 401 } }, /rejected the credentials of user/],
  ["a cluster that does not answer", { fault: "stall" }, /timed out after 1001m/],
])("apply exits 2 on %s, and deletes nothing", async ([, bad, cause], t) => {
  const { set, link, namespace, live } = await scenario(t);
  await set.apply([configMap("a")]);
  const limit = bad.fault === "stall" ? commandDeadline() : undefined;
  const flags = ["-f", bad.file ?? "-", ...(limit ? ["--timeout", limit.text] : [])];
  const command = spawnKeelson(["apply", "shop", "-n", namespace, ...flags], {
    kubeconfig: link.kubeconfig,
    input: JSON.stringify(configMap("b", undefined, bad.metadata)),
    env: limit?.env,
  });
  if (bad.fault) link.intercept(() => (limit?.expire(command.process), bad.fault));
  const { code, stderr } = await command.exited;
  t.expect([code, stderr]).toEqual([2, t.expect.stringMatching(cause)]);
  t.expect(stderr).not.toMatch(/^\s+at /m);
  t.expect(await live("ConfigMap", "a")).toBeDefined();
});
