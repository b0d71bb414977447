// `connect()`: validates the options, loads the kubeconfig and returns a Cluster.
import { defaultOwner, type Owner } from "../apply/owner.js";
import type { LoginEvent } from "../client/auth/login-event.js";
import { loadConfig, type KubeconfigOptions } from "../client/config/kubeconfig.js";
import type { KubeClient } from "../client/kube-client.js";
import { builtInChecker, compileHealthChecks, type HealthCheck } from "../health/checks.js";
import { checkOptions, type Choices } from "../objects/check-options.js";
import { invalidInput, KeelsonError, throwIfAborted } from "../objects/errors.js";
import { isDnsLabel, longestName } from "../objects/identity.js";
import { isFields } from "../objects/kube-object.js";
import type { Scheme } from "../objects/scheme.js";
import { Cluster } from "./cluster.js";

/** Which cluster to reach, and how to work on it. */
export interface ConnectOptions extends KubeconfigOptions {
  /** The field manager and the label prefix. By default `keelson` and `keelson.dev`. */
  owner?: Partial<Owner>;
  /** The kinds known by name or by class. By default the built-in ones. */
  scheme?: Scheme;
  /** Rules for the health of some kinds, in place of the built-in ones. */
  healthChecks?: readonly HealthCheck[];
  /** Called once with each warning of the server, and for each health check whose kind it lacks. */
  onWarning?: (message: string) => void;
  /** Told of each run of the kubeconfig's exec plugin, so that you can show what it asks. */
  onLogin?: (event: LoginEvent) => void;
  /** Ends the call. It has no effect on the cluster that is returned. */
  signal?: AbortSignal;
}

const connectChoices: Choices<ConnectOptions> = {
  kubeconfig: [],
  context: [],
  impersonate: [],
  owner: [],
  scheme: [],
  healthChecks: [],
  onWarning: [],
  onLogin: [],
  signal: [],
};

/**
 * Finds a cluster as kubectl does: the given kubeconfig, else `KUBECONFIG`, else `~/.kube/config`,
 * else the Pod's own service account. It does not wait for the server: a call's first request does.
 */
export async function connect(options: ConnectOptions = {}): Promise<Cluster> {
  refuseMisplaced(options);
  // A Sandbox can be passed whole, for its kubeconfig.
  if (!(options.kubeconfig && "server" in options)) checkOptions(options, connectChoices);
  const { scheme, healthChecks, onWarning, onLogin, signal } = options;
  throwIfAborted(signal);
  const owner = ownerOf(options.owner);
  const healthChecker = healthChecks ? await compileHealthChecks(healthChecks) : builtInChecker;
  const config = await loadConfig(options);
  const cluster = Cluster.open(config, { owner, healthChecker, scheme, onWarning }, onLogin);
  if (healthChecks && onWarning) warnOfUnservedChecks(cluster.client, healthChecks, onWarning);
  return cluster;
}

/** A context's name or a `KubeConfig` passed as the options would select the wrong cluster. */
function refuseMisplaced(options: unknown): void {
  if (!isFields(options) || "exportConfig" in options)
    throw invalidInput("connect takes options, such as { context } or { kubeconfig }");
  const { kubeconfig = "" } = options;
  if (typeof kubeconfig !== "string" && !(isFields(kubeconfig) && "exportConfig" in kubeconfig)) {
    const message = "kubeconfig must be a file's path, or a KubeConfig of @kubernetes/client-node";
    throw new KeelsonError("InvalidConfig", message);
  }
}

function ownerOf(given: Partial<Owner> = {}): Owner {
  const { field = defaultOwner.field, group = defaultOwner.group } = given;
  if (!/^\P{C}{1,100}$/u.test(field))
    throw invalidInput("a field manager's name must be 1 to 100 printable characters");
  if (group.length > longestName || !group.split(".").every(isDnsLabel))
    throw invalidInput("the owner's group must be a DNS name, such as example.com");
  return { field, group };
}

/**
 * A check for a misspelt kind would never run. That is only a warning, since the CRD may be about
 * to be applied. The first call shares this read of discovery, and reports an unreachable server.
 */
function warnOfUnservedChecks(
  client: KubeClient,
  checks: readonly HealthCheck[],
  warn: (message: string) => void,
): void {
  for (const [index, { apiVersion, kind }] of checks.entries()) {
    const message = `health check ${index + 1} (${kind}): the cluster does not serve this kind in ${apiVersion}; check the spelling, unless its CRD is yet to be applied`;
    client.discovery.findAnyVersion({ apiVersion, kind }, { cached: true }).then(
      (served) => served ?? warn(message),
      () => undefined,
    );
  }
}
