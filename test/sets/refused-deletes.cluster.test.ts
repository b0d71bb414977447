import { describe, it } from "vitest";
import { connect } from "../../src/index.js";
import { deadWebhook } from "../support/link.js";
import { configMap, deployment, secret, widget, widgetCrd } from "../support/objects.js";
import { access, bindingOf, roleOf } from "../support/rights.js";
import { sharedSandbox, uniqueName } from "../support/sandbox.js";
import { eventually, failure, outcomes, scenario } from "../support/scenario.js";

const guarded = configMap("guarded");
const entryOf = ({ entries }, name) => entries.find((it) => it.name === name);

/** A policy and its binding, which refuse to delete whatever is named "guarded". */
function policyFor(
  namespace,
  { expression = "oldObject.metadata.name != 'guarded'", parameter } = {},
) {
  const apiVersion = "admissionregistration.k8s.io/v1";
  const metadata = { name: namespace };
  const resourceRules = [
    {
      apiGroups: ["*"],
      apiVersions: ["*"],
      operations: ["DELETE"],
      resources: ["*"],
      resourceNames: ["guarded"],
    },
  ];
  const namespaceSelector = { matchLabels: { "kubernetes.io/metadata.name": namespace } };
  const spec = {
    matchConstraints: { resourceRules, namespaceSelector },
    validations: [{ expression, message: "ask the platform team" }],
    paramKind: parameter && { apiVersion: "v1", kind: "ConfigMap" },
  };
  const paramRef = parameter && { name: parameter, namespace, parameterNotFoundAction: "Deny" };
  return [
    { apiVersion, kind: "ValidatingAdmissionPolicy", metadata, spec },
    {
      apiVersion,
      kind: "ValidatingAdmissionPolicyBinding",
      metadata,
      spec: { policyName: namespace, validationActions: ["Deny"], paramRef },
    },
  ];
}

const untilRefused = (t, { admin, namespace }, object = guarded) =>
  eventually(async () => {
    const deleting = admin.client.delete(object, { namespace, name: "guarded", dryRun: true });
    t.expect((await failure(deleting)).message).toContain("platform team");
  });

describe.concurrent("a deletion that a policy refuses", () => {
  it("does not show the stored Secret that the policy quotes", async (t) => {
    const s = await scenario(t);
    await s.set.apply([secret("guarded")]);
    const policy = policyFor(s.namespace);
    policy[0].spec.validations[0].messageExpression = "'platform team: ' + oldObject.data.password";
    await s.outside(policy);
    await untilRefused(t, s, secret("guarded"));
    t.expect((await failure(s.set.delete())).message).toMatch(/platform team: \*\*\*$/);
  });

  it("fails the diff, the apply and the delete before any write", async (t) => {
    const s = await scenario(t);
    await s.set.apply([configMap("a"), configMap("b"), guarded]);
    await s.outside(policyFor(s.namespace));
    await untilRefused(t, s);
    const before = s.link.writes().length;
    const input = [configMap("a", { k: "new" })];
    for (const call of [s.set.plan(input), s.set.apply(input), s.set.delete()].map(failure))
      t.expect((await call).message).toMatch(/ConfigMap\/\S+\/guarded: .*ask the platform team/);
    t.expect(s.link.writes()).toHaveLength(before);
  });

  it.for(["pruned", "changed", "given another parameter"])(
    "goes through once the policy is %s in the same run",
    async (how, t) => {
      const s = await scenario(t);
      const parameter = how.includes("parameter") ? "switch" : undefined;
      const input = (expression, open) => [
        configMap("switch", { open }),
        ...policyFor(s.namespace, { expression, parameter }),
      ];
      const refusing = parameter ? "params.data.open == 'yes'" : "false";
      await s.set.apply([guarded, ...input(refusing, "no")]);
      await untilRefused(t, s);
      const next = {
        pruned: [configMap("switch", { open: "no" })],
        changed: input("true", "no"),
        "given another parameter": input(refusing, "yes"),
      }[how];
      t.expect(entryOf(await s.set.plan(next), "guarded")).toMatchObject({
        action: "deleted",
        validated: false,
        message: t.expect.stringContaining("ask the platform team"),
      });
      t.expect(outcomes(await s.set.apply(next))["ConfigMap/guarded"]).toBe("deleted");
    },
  );

  it("follows the policy's own, though custom resources otherwise go first", async (t) => {
    const s = await scenario(t);
    const group = `${uniqueName("guarded")}.example.com`;
    await s.outside([widgetCrd(group)]);
    await s.set.apply([widget(group, "guarded"), ...policyFor(s.namespace)], { wait: false });
    await untilRefused(t, s, widget(group, "guarded"));
    t.expect(Object.values(outcomes(await s.set.delete()))).toEqual(Array(3).fill("deleted"));
  });
});

describe.concurrent("a deletion that a webhook refuses while a Deployment exists", () => {
  async function withWebhook(t) {
    const s = await scenario(t);
    await s.set.apply([configMap("a"), guarded, deployment("user")]);
    const message = 'admission webhook "in-use.example.com" denied the request: it is in use';
    s.link.intercept(async ({ method, path }) => {
      if (method !== "DELETE" || !path.includes("/guarded")) return;
      if (await s.live("Deployment", "user"))
        return { status: 400, body: { kind: "Status", code: 400, message } };
    });
    return s;
  }

  it("fails the diff if nothing else changes", async (t) => {
    const { set } = await withWebhook(t);
    const error = await failure(set.plan([configMap("a"), deployment("user")]));
    t.expect(error.message).toContain("it is in use");
  });

  it("goes through after the Deployment's", async (t) => {
    const { set } = await withWebhook(t);
    t.expect(outcomes(await set.apply([configMap("a")]))).toEqual({
      "Deployment/user": "deleted",
      "ConfigMap/guarded": "deleted",
    });
  });
});

it.concurrent("a deletion whose webhook is down is shown as not validated", async (t) => {
  const { set, link } = await scenario(t);
  await set.apply([configMap("a"), guarded]);
  link.intercept(({ method }) => (method === "DELETE" ? deadWebhook : undefined));
  t.expect(entryOf(await set.plan([configMap("a")]), "guarded")).toMatchObject({
    validated: false,
    message: t.expect.stringContaining("webhook"),
  });
});

describe.concurrent("a deletion that RBAC refuses", () => {
  async function withVerbs(t, verbs) {
    const s = await scenario(t);
    const [user, { namespace }] = [uniqueName("user"), s];
    const input = (more = []) => [
      roleOf("own", [...verbs, ...more]),
      bindingOf("own", { kind: "User", name: user }),
    ];
    await s.set.apply([...input(), guarded]);
    const cluster = await connect({
      kubeconfig: sharedSandbox().kubeconfig,
      impersonate: { user },
    });
    t.onTestFinished(() => cluster.close());
    await access(cluster, { verb: "get", resource: "secrets", namespace });
    return { input, set: cluster.objectSet("shop", { namespace }) };
  }

  it("fails the diff of a user who may apply, unless the run gives the right", async (t) => {
    const { set, input } = await withVerbs(t, ["get", "list", "patch", "escalate"]);
    t.expect((await failure(set.plan(input()))).message).toContain("cannot delete resource");
    t.expect(outcomes(await set.apply(input(["delete"])))["ConfigMap/guarded"]).toBe("deleted");
  });

  it("is shown to a user who may only read", async (t) => {
    const { set, input } = await withVerbs(t, ["get", "list"]);
    t.expect(entryOf(await set.plan(input()), "guarded")).toMatchObject({
      action: "deleted",
      validated: false,
    });
  });
});
