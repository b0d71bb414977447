// Makes the objects that register admission webhooks with the API server.
import { invalidInput } from "../../objects/errors.js";
import { groupOf } from "../../objects/identity.js";
import type { Fields, KubeObject } from "../../objects/kube-object.js";
import { defined } from "../../objects/merge-patch.js";
import { byPath, phases, type AdmissionWebhook, type Phase } from "./webhook.js";

/** What the configurations are called, and where the API server finds the webhooks' server. */
export interface WebhookConfigurationOptions {
  /** The name of both configurations. They are cluster-scoped. */
  name: string;
  /** The Service in front of the server. Its port is by default 443. */
  service?: { namespace: string; name: string; port?: number };
  /** In place of `service`, the `https` URL of a server outside the cluster. */
  url?: string;
  /** The authorities that sign the server's certificate, as PEM text. */
  caBundle?: string;
  /** Such as `cert-manager.io/inject-ca-from`, in place of `caBundle`. */
  annotations?: Record<string, string>;
}

const kinds = {
  mutate: "MutatingWebhookConfiguration",
  validate: "ValidatingWebhookConfiguration",
};

/**
 * A MutatingWebhookConfiguration if any webhook mutates, and a ValidatingWebhookConfiguration if
 * any validates. It asks no cluster, so they can be in one set with the CRD and the Deployment.
 */
export function webhookConfigurations(
  webhooks: readonly AdmissionWebhook[],
  options: WebhookConfigurationOptions,
): KubeObject[] {
  const { name, service, url, caBundle, annotations } = options;
  if (!name) throw invalidInput("webhook configurations need a name");
  if (!service === !url)
    throw invalidInput("webhook configurations need a service or a url, not both");
  if (url && !url.startsWith("https://"))
    throw invalidInput("a webhook's url must start with https://");
  if (caBundle !== undefined && !isOnlyCertificates(caBundle)) {
    throw invalidInput("caBundle must be PEM text with certificates, and no private key");
  }
  const blocking = service && webhooks.find(blocksItsOwnPods);
  if (blocking) {
    throw invalidInput(
      `the webhook ${blocking.name} would keep its own Pods from starting while it is down; give it a namespaceSelector that leaves out ${service.namespace} and kube-system`,
    );
  }
  return phases.flatMap((phase) => {
    const entries = [...byPath(webhooks, phase)].map(([path, webhook]) => ({
      ...entryOf(webhook, phase),
      clientConfig: clientConfigOf(path, options),
    }));
    if (entries.length === 0) return [];
    const metadata = { name, ...(annotations && { annotations }) };
    const apiVersion = "admissionregistration.k8s.io/v1";
    return [{ apiVersion, kind: kinds[phase], metadata, webhooks: entries }];
  });
}

function entryOf({ name, kind: { apiVersion }, options }: AdmissionWebhook, phase: Phase): Fields {
  const { namespaceSelector, objectSelector, matchConditions, timeoutSeconds } = options;
  const rule = {
    apiGroups: [groupOf(apiVersion)],
    apiVersions: [apiVersion.slice(apiVersion.indexOf("/") + 1)],
    resources: [options.resource],
    operations: options.operations.filter((it) => phase === "validate" || it !== "DELETE"),
  };
  return defined({
    name,
    admissionReviewVersions: ["v1"],
    sideEffects: "NoneOnDryRun",
    failurePolicy: options.failurePolicy ?? "Fail",
    reinvocationPolicy: phase === "mutate" ? options.reinvocationPolicy : undefined,
    timeoutSeconds,
    rules: [rule],
    namespaceSelector,
    objectSelector,
    matchConditions,
  });
}

function clientConfigOf(path: string, options: WebhookConfigurationOptions): Fields {
  const { service, url = "", caBundle } = options;
  return {
    ...(service
      ? { service: { ...service, port: service.port ?? 443, path } }
      : { url: url.replace(/\/$/, "") + path }),
    ...(caBundle && { caBundle: Buffer.from(caBundle).toString("base64") }),
  };
}

/** Many accounts can read a configuration. */
function isOnlyCertificates(pem: string): boolean {
  return pem.includes("-----BEGIN CERTIFICATE-----") && !pem.includes("PRIVATE KEY-----");
}

function blocksItsOwnPods({ kind, options }: AdmissionWebhook): boolean {
  const { resource, operations, failurePolicy } = options;
  const isLimited = options.namespaceSelector ?? options.objectSelector ?? options.matchConditions;
  const admitsPods =
    kind.apiVersion === "v1" && resource === "pods" && operations.includes("CREATE");
  return admitsPods && failurePolicy !== "Ignore" && !isLimited;
}
