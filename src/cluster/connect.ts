import { defaultOwner, type Owner } from "../apply/owner.js";
import { loadConfig, type KubeconfigOptions } from "../client/config/kubeconfig.js";
import { builtInJudge, compileHealthChecks, type HealthCheck } from "../health/checks.js";
import { KeelsonError, throwIfAborted } from "../objects/errors.js";
import { isDnsLabel } from "../objects/identity.js";
import { isFields } from "../objects/kube-object.js";
import type { Scheme } from "../objects/scheme.js";
import { Cluster } from "./cluster.js";
import { warnOfUnservedChecks } from "./unserved-checks.js";

/** Which cluster to reach, and how to work on it. */
export interface ConnectOptions extends KubeconfigOptions {
  /** The field manager and the label prefix. By default `keelson` and `keelson.dev`. */
  owner?: Partial<Owner>;
  /** The kinds known by name or by class. By default the built-in ones. */
  scheme?: Scheme;
  /** Rules for the health of some kinds, in place of the built-in ones. */
  healthChecks?: readonly HealthCheck[];
  /** Hears each warning of the server, once, and of each health check for a kind it lacks. */
  onWarning?: (message: string) => void;
  /** Ends the call. It has no effect on the cluster that is returned. */
  signal?: AbortSignal;
}

/**
 * Finds a cluster as kubectl does: the given kubeconfig, else `KUBECONFIG`, else `~/.kube/config`,
 * else the Pod's own service account. It does not wait for the server: a call's first request does.
 */
export async function connect(options: ConnectOptions = {}): Promise<Cluster> {
  refuseMisplaced(options);
  const { scheme, healthChecks, onWarning, signal } = options;
  throwIfAborted(signal);
  const owner = ownerOf(options.owner);
  const healthChecker = healthChecks ? await compileHealthChecks(healthChecks) : builtInJudge;
  const cluster = Cluster.open(await loadConfig(options), {
    owner,
    healthChecker,
    scheme,
    onWarning,
  });
  if (healthChecks && onWarning) warnOfUnservedChecks(cluster.client, healthChecks, onWarning);
  return cluster;
}

/** Read as options, a context's name or a `KubeConfig` sets none, and leads to the wrong cluster. */
function refuseMisplaced(options: unknown): void {
  if (!isFields(options) || "exportConfig" in options) {
    const message = "connect takes options, such as { context } or { kubeconfig }";
    throw new KeelsonError("InvalidInput", message);
  }
  const { kubeconfig = "" } = options;
  if (typeof kubeconfig !== "string" && !(isFields(kubeconfig) && "exportConfig" in kubeconfig)) {
    const message = "kubeconfig must be a file's path, or a KubeConfig of @kubernetes/client-node";
    throw new KeelsonError("InvalidConfig", message);
  }
}

function ownerOf({
  field = defaultOwner.field,
  group = defaultOwner.group,
}: Partial<Owner> = {}): Owner {
  if (!/^\P{C}{1,100}$/u.test(field)) {
    throw new KeelsonError(
      "InvalidInput",
      "a field manager's name must be 1 to 100 printable characters",
    );
  }
  if (group.length > 253 || !group.split(".").every(isDnsLabel)) {
    throw new KeelsonError(
      "InvalidInput",
      "the owner's group must be a DNS name, such as example.com",
    );
  }
  return { field, group };
}
