import { isIPv6 } from "node:net";
import { join } from "node:path";
import { KeelsonError } from "../../objects/errors.js";
import { proxyFromEnvironment } from "../http/proxy.js";
import { findConfigFile, readConfigFile } from "./config-file.js";
import type { Access, ConnectionConfig } from "./connection-config.js";

/** The settings that Kubernetes gives a Pod; undefined outside one, or with no token mounted. */
export async function inClusterConfig(
  env: NodeJS.ProcessEnv,
  folder = "/var/run/secrets/kubernetes.io/serviceaccount",
): Promise<ConnectionConfig | undefined> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const tokenFile = join(folder, "token");
  if (!host || !port || !(await findConfigFile(tokenFile, "the token file"))) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  if (!URL.canParse(server)) {
    throw new KeelsonError(
      "InvalidConfig",
      "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT do not make an address",
    );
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
