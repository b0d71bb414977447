// An admission webhook on loopback, for one test's namespace.
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { certificateAuthority } from "./certificates.js";
import { configMap } from "./objects.js";
import { listen } from "./ports.js";
import { eventually } from "./scenario.js";

/**
 * The async `review` gets each created or updated object of `resources`, and the request. It returns a message
 * to deny it, a JSON patch to change it, or nothing.
 */
export async function startWebhook({ onTestFinished }, { admin, namespace }, resources, review) {
  const authority = await certificateAuthority();
  const { cert, key } = await authority.issue({ names: ["127.0.0.1"] });
  let isLoaded = false;
  const server = createServer({ cert, key }, async (incoming, answer) => {
    const { apiVersion, kind, request } = await json(incoming);
    const isProbe = request.name === "webhook-probe";
    const isReviewed = !isProbe && resources.includes(request.resource.resource);
    isLoaded ||= isProbe;
    const result = isReviewed && (await review(request.object, request).catch(String));
    const response = Array.isArray(result)
      ? { allowed: true, patchType: "JSONPatch", patch: btoa(JSON.stringify(result)) }
      : { allowed: !result, status: result ? { message: result } : undefined };
    answer.setHeader("content-type", "application/json");
    answer.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...response } }));
  });
  const rule = { apiGroups: ["*"], apiVersions: ["*"], operations: ["CREATE", "UPDATE"] };
  const configuration = await admin.client.create({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: namespace },
    webhooks: [
      {
        name: "review.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: {
          url: `https://127.0.0.1:${await listen(server)}/`,
          caBundle: btoa(authority.cert),
        },
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
        rules: [
          { ...rule, scope: "Namespaced", resources: [...new Set([...resources, "configmaps"])] },
        ],
      },
    ],
  });
  onTestFinished(async () => {
    await admin.client.delete(configuration, configuration.metadata);
    server.close();
    server.closeAllConnections();
  });
  await eventually(async () => {
    await admin.client.create(configMap("webhook-probe", {}, { namespace }), { dryRun: true });
    expect(isLoaded).toBe(true);
  });
}
