// Finds a cluster's settings as kubectl does, but never falls back to localhost.
import { isIPv6 } from "node:net";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { proxyFromEnvironment } from "../../net/proxy.js";
import { findConfigFile, readConfigFile } from "./config-file.js";
import {
  configError,
  type Access,
  type ConnectionConfig,
  type Impersonation,
} from "./connection-config.js";
import { configOf, pathAt, selectContext } from "./kubeconfig-context.js";
import {
  mergeKubeconfigs,
  parseKubeconfig,
  type KubeconfigDocument,
} from "./kubeconfig-document.js";

const notConfigured =
  "no cluster is configured: name a kubeconfig, set KUBECONFIG, or create ~/.kube/config";

/** Which cluster to reach, and as whom. */
export interface KubeconfigOptions {
  /**
   * A kubeconfig's path, or a `KubeConfig` of `@kubernetes/client-node`. By default the files in
   * `KUBECONFIG`, else `~/.kube/config`, else the service account of the Pod that this runs in.
   */
  kubeconfig?: string | { exportConfig(): string };
  /** The context to use in place of the current one. */
  context?: string;
  /** Whom to act as, in place of anyone that the kubeconfig names. */
  impersonate?: Impersonation;
}

export async function loadConfig(options: KubeconfigOptions = {}): Promise<ConnectionConfig> {
  const document = await findKubeconfig(options.kubeconfig);
  let config: ConnectionConfig | undefined;
  if (document) config = await contextConfig(document, options.context);
  else if (!options.context) config = await inClusterConfig(process.env);
  if (!config) throw configError(notConfigured);
  return { ...config, impersonate: options.impersonate ?? config.impersonate };
}

/** The names of the kubeconfig's contexts, sorted. */
export async function listContexts(options: KubeconfigOptions = {}): Promise<string[]> {
  const document = await findKubeconfig(options.kubeconfig);
  if (!document) throw configError(notConfigured);
  return [...document.contexts.keys()].sort();
}

async function contextConfig(
  document: KubeconfigDocument,
  name: string | undefined,
): Promise<ConnectionConfig> {
  const context = selectContext(document, name);
  const path = pathAt(context.cluster, "certificate-authority");
  if (path === undefined) return configOf(context);
  const authority = await readConfigFile(path, "the certificate authority");
  // With an empty `ca`, Node would trust the public authorities.
  if (!authority.includes("-----BEGIN ")) throw context.cluster.error(`${path} is not a PEM file`);
  return configOf(context, authority);
}

async function findKubeconfig(
  given: KubeconfigOptions["kubeconfig"],
): Promise<KubeconfigDocument | undefined> {
  if (typeof given === "object") {
    return parseKubeconfig(given.exportConfig(), "the KubeConfig object", process.cwd());
  }
  if (given) {
    if (/[\n{]/.test(given) && given.includes("clusters")) {
      throw configError("kubeconfig must be a file's path, not its content");
    }
    return parseFile(await readConfigFile(given, "the kubeconfig"), given);
  }
  const listed = [...new Set(process.env.KUBECONFIG?.split(delimiter))].filter(Boolean);
  if (listed.some((path) => path.includes("\n"))) {
    throw configError("KUBECONFIG must hold paths, not a file's content");
  }
  const documents: KubeconfigDocument[] = [];
  for (const path of listed.length > 0 ? listed : [join(homedir(), ".kube", "config")]) {
    const text = await findConfigFile(path, "the kubeconfig");
    if (text !== undefined) documents.push(parseFile(text, path));
  }
  if (documents.length > 0) return mergeKubeconfigs(documents);
  if (listed.length === 0) return undefined;
  // With a fallback to in-cluster settings, a typo would select the wrong cluster.
  throw configError(`no file in KUBECONFIG exists: ${listed.join(", ")}`);
}

function parseFile(text: string, path: string): KubeconfigDocument {
  return parseKubeconfig(text, path, dirname(resolve(path)));
}

/** Undefined outside a Pod, or with no service account token mounted. */
export async function inClusterConfig(
  env: NodeJS.ProcessEnv,
  folder = "/var/run/secrets/kubernetes.io/serviceaccount",
): Promise<ConnectionConfig | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = join(folder, "token");
  if (!host || !port || !(await findConfigFile(tokenFile, "the token file"))) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  if (!URL.canParse(server)) {
    throw configError("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT do not make an address");
  }
  const access: Access = {
    authority: await readConfigFile(join(folder, "ca.crt"), "the certificate authority"),
    proxy: proxyFromEnvironment(new URL(server), env),
    login: { tokenFile },
  };
  const mounted = await findConfigFile(join(folder, "namespace"), "the namespace file");
  return {
    server,
    namespace: env.POD_NAMESPACE || mounted?.trim() || undefined,
    context: undefined,
    user: undefined,
    impersonate: undefined,
    access: () => access,
  };
}
