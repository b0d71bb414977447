import { describe, it } from "vitest";
import { timingOutAt } from "../support/deadline.js";
import { configMap, service } from "../support/objects.js";
import { uniqueName } from "../support/sandbox.js";
import { eventually, failure, scenario } from "../support/scenario.js";

const admission = "admissionregistration.k8s.io/v1";
const rule = {
  apiGroups: [""],
  apiVersions: ["v1"],
  operations: ["CREATE"],
  resources: ["configmaps"],
};
const only = (namespace) => ({ matchLabels: { "kubernetes.io/metadata.name": namespace } });

describe.concurrent("a departing member that is in the way", () => {
  it("is named when it holds a node port", async (t) => {
    const { set, live } = await scenario(t);
    await set.apply([service("old", { type: "NodePort" })]);
    const { ports } = (await live("Service", "old")).spec;
    const error = await failure(set.apply([service("new", { type: "NodePort", ports })]));
    t.expect(error.message).toMatch(
      /already allocated; Service\/.*\/old is in the way.*delete it first/,
    );
  });

  it("is named when it is the quota", async (t) => {
    const { set, tamper } = await scenario(t);
    const spec = { hard: { services: "0" } };
    await set.apply([{ kind: "ResourceQuota", metadata: { name: "none" }, spec }]);
    // The quota controller would write the same, but pauses while other tests change CRDs.
    await tamper("ResourceQuota", "none", { status: { ...spec, used: spec.hard } }, "status");
    await eventually(async () =>
      t
        .expect((await failure(set.plan([service("s")]))).message)
        .toMatch(/exceeded quota.*ResourceQuota\/.*\/none is in the way/),
    );
  });

  it("is named when it is an admission policy", async (t) => {
    const { set, namespace } = await scenario(t);
    const name = uniqueName("deny");
    const policy = (kind, spec) => ({ apiVersion: admission, kind, metadata: { name }, spec });
    await set.apply([
      policy("ValidatingAdmissionPolicy", {
        matchConstraints: { resourceRules: [rule], namespaceSelector: only(namespace) },
        validations: [{ expression: "false" }],
      }),
      policy("ValidatingAdmissionPolicyBinding", { policyName: name, validationActions: ["Deny"] }),
    ]);
    // Until the server has loaded the policy, only the deletion limit would refuse the plan.
    const plan = () => set.plan([configMap("m")], { maxDeletes: 2 });
    const { message } = await eventually(() => failure(plan()));
    t.expect(message).toContain(`/${name} is in the way`);
    await set.delete();
  });

  it("is named when it is a webhook that the run waited for in vain", async (t) => {
    const { set, admin, namespace } = await scenario(t);
    const name = uniqueName("retired");
    const webhook = {
      name: "check.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { service: { namespace, name: "absent" } },
      namespaceSelector: only(namespace),
      rules: [rule],
    };
    const kind = "ValidatingWebhookConfiguration";
    await set.apply([{ apiVersion: admission, kind, metadata: { name }, webhooks: [webhook] }]);
    const probe = configMap("probe", undefined, { namespace });
    await eventually(() => failure(admin.client.create(probe, { dryRun: true })));
    const error = await failure(set.apply([configMap("m")], timingOutAt("waiting")));
    t.expect(error.message).toContain(`${kind}/${name} is in the way`);
    await set.delete();
  });
});
