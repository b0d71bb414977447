// Serves admission webhooks on loopback, and registers them with an API server on this machine.
import { randomUUID } from "node:crypto";
import { sleep, within } from "../async/timers.js";
import type { KubeClient } from "../client/kube-client.js";
import type { Cluster } from "../cluster/cluster.js";
import type { LabelSelector, LabelSelectorRequirement } from "../kubernetes/index.js";
import { isLoopback } from "../net/proxy.js";
import { ignoring, invalidInput, withPlace } from "../objects/errors.js";
import { defaultNamespace } from "../objects/identity.js";
import type { KubeObject } from "../objects/kube-object.js";
import { webhookConfigurations } from "../runtime/webhooks/configurations.js";
import { startWebhookServer } from "../runtime/webhooks/server.js";
import { admissionWebhook, phases, type AdmissionWebhook } from "../runtime/webhooks/webhook.js";
import { newAuthority, serverCertificate } from "./certificate.js";

/** Which requests {@link startLocalWebhooks} reviews. */
export interface LocalWebhooksOptions {
  /** Leaves the objects of other namespaces alone, for tests that share a sandbox. */
  namespace?: string;
  /** Called when a handler fails. Whoever made the request is told the cause too. */
  onError?: (error: unknown) => void;
  /** Aborts the start. */
  signal?: AbortSignal;
}

/** Webhooks that the API server calls. They keep the process alive until closed. */
export interface LocalWebhooks extends AsyncDisposable {
  /** Resolves once the API server calls them no more. It is safe to call more than once. */
  close(this: void): Promise<void>;
}

const host = "127.0.0.1";
const probeLabel = "sandbox.keelson.dev/webhook-probe";
const pickupTimeout = 30_000;

/**
 * Serves webhooks with a certificate of its own making, registers them with a sandbox, and
 * resolves once its API server calls them. Their kinds must be installed. It replaces what an
 * earlier process left registered for the same webhooks.
 */
export async function startLocalWebhooks(
  { client, config }: Cluster,
  webhooks: readonly AdmissionWebhook[],
  { namespace, onError, signal }: LocalWebhooksOptions = {},
): Promise<LocalWebhooks> {
  if (!isLoopback(new URL(config.server))) {
    throw invalidInput(
      `${config.server} cannot call webhooks on this machine's loopback; use a sandbox`,
    );
  }
  const [first] = webhooks;
  if (!first) throw invalidInput("there are no webhooks to start");
  for (const webhook of webhooks) await requireResource(client, webhook, signal);

  const probe = new Probe(client);
  const authority = newAuthority();
  const { certificate: cert, key } = serverCertificate(authority.key);
  const serving = { host, port: 0, onError, showsErrors: true };
  const server = await startWebhookServer([probe.webhook, ...webhooks], { cert, key }, serving);
  const where = {
    name: ["local", namespace, first.name].filter(Boolean).join("."),
    url: `https://${host}:${server.port}`,
    caBundle: authority.certificate,
  };
  let registered: KubeObject[] = [];

  const register = async (own: readonly AdmissionWebhook[]): Promise<void> => {
    const limited = own.map((webhook) => limitedTo(namespace, webhook));
    registered = webhookConfigurations([probe.renewed(), ...limited], where);
    const applying = { force: true, fieldManager: "keelson-sandbox", signal };
    for (const object of registered) await client.apply(object, applying);
    await probe.untilCalls(phases.length, signal);
  };
  const unregister = async (): Promise<void> => {
    for (const object of registered) {
      await client.delete(object, object.metadata).catch(ignoring("NotFound"));
    }
    await probe.untilCalls(0, undefined);
  };
  let closed: Promise<void> | undefined;
  const close = (): Promise<void> => (closed ??= unregister().finally(server.close));

  try {
    // An API server behind a tunnel cannot call back. That must show before it can block a request.
    await register([]);
    await register(webhooks);
  } catch (error) {
    await close().catch(() => undefined);
    throw withPlace(error, "cannot start local webhooks");
  }
  return { close, [Symbol.asyncDispose]: close };
}

/**
 * A webhook for a dry run that nobody else makes. The API server loads a configuration whole, so
 * once it calls this one, it calls those beside it.
 */
class Probe {
  readonly #client: KubeClient;
  readonly #called = new Set<string>();
  #id = "";

  readonly webhook = admissionWebhook("ConfigMap", {
    name: "probe.sandbox.keelson.dev",
    resource: "configmaps",
    mutate: () => void this.#called.add("mutate"),
    validate: () => void this.#called.add("validate"),
  });

  constructor(client: KubeClient) {
    this.#client = client;
  }

  /** The webhook, for a dry run that no earlier configuration matches. */
  renewed(): AdmissionWebhook {
    const objectSelector = { matchLabels: { [probeLabel]: (this.#id = randomUUID()) } };
    return { ...this.webhook, options: { ...this.webhook.options, objectSelector } };
  }

  untilCalls(count: number, signal: AbortSignal | undefined): Promise<void> {
    const labels = { [probeLabel]: this.#id };
    const metadata = { name: this.#id, namespace: defaultNamespace, labels };
    return within(pickupTimeout, signal, async (signal) => {
      for (; ; await sleep(10, signal)) {
        this.#called.clear();
        await this.#client.create({ kind: "ConfigMap", metadata }, { dryRun: true, signal });
        if (this.#called.size === count) return;
      }
    });
  }
}

/** A misspelt resource matches no request, so everything would be admitted. */
async function requireResource(
  { discovery }: KubeClient,
  { name, kind, options: { resource } }: AdmissionWebhook,
  signal: AbortSignal | undefined,
): Promise<void> {
  const { plural, subresources } = await discovery.require(kind, { signal });
  const served = [plural, ...subresources.map((it) => `${plural}/${it}`)];
  if (served.includes(resource)) return;
  throw invalidInput(
    `the resource of the webhook ${name} must be ${served.join(" or ")}, not ${resource}`,
  );
}

function limitedTo(namespace: string | undefined, webhook: AdmissionWebhook): AdmissionWebhook {
  const options = { ...webhook.options };
  const noProbe = { key: probeLabel, operator: "DoesNotExist" };
  options.objectSelector = narrowed(options.objectSelector, noProbe);
  if (namespace) {
    const named = { key: "kubernetes.io/metadata.name", operator: "In", values: [namespace] };
    options.namespaceSelector = narrowed(options.namespaceSelector, named);
  }
  return { ...webhook, options };
}

function narrowed(
  selector: LabelSelector | undefined,
  by: LabelSelectorRequirement,
): LabelSelector {
  return { ...selector, matchExpressions: [...(selector?.matchExpressions ?? []), by] };
}
