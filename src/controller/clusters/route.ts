// Decides how the hub reaches a cluster, and writes and reads the kubeconfig that says so.
import type { ConnectionConfig } from "../../client/config/connection-config.js";
import { selectContext } from "../../client/config/kubeconfig-context.js";
import { parseKubeconfig } from "../../client/config/kubeconfig-document.js";
import { toYaml } from "../../manifests/write.js";
import { isLoopback, proxyFromEnvironment } from "../../net/proxy.js";
import { KeelsonError } from "../../objects/errors.js";

/** The cluster entry of a kubeconfig. */
export interface Route {
  server: string;
  /** PEM. Without it, the system's authorities are used. */
  authority?: string;
  serverName?: string;
  proxy?: string;
}

/** What the hub needs other than the user's context has. An empty text stands for none. */
export type RouteOverrides = Partial<Route>;

/** A proxy from the environment is this machine's, and is left out. */
export function contextRoute({ server, access }: ConnectionConfig): Route {
  const { authority, serverName, proxy } = access();
  const isAmbient = proxy?.href === proxyFromEnvironment(new URL(server), process.env)?.href;
  return { server, authority, serverName, proxy: isAmbient ? undefined : proxy?.href };
}

/** Earlier overrides last until the server changes, since they were given for that address. */
export function mergeOverrides(earlier: RouteOverrides, given: RouteOverrides): RouteOverrides {
  const kept = (given.server ?? earlier.server) === earlier.server ? earlier : {};
  const entries = [...Object.entries(kept), ...Object.entries(given)];
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** Refuses, by name, what the controller would refuse or could not reach. */
export function routeFor(
  context: Route & { name: string; insecure: boolean },
  overrides: RouteOverrides,
  hubServer: string,
): Route {
  // The context's server name and proxy belong to the context's address.
  const isMoved = (overrides.server ?? context.server) !== context.server;
  const base: Route = isMoved ? { server: context.server, authority: context.authority } : context;
  const { server, authority, serverName, proxy } = { ...base, ...overrides };
  const refusal = (problem: string): KeelsonError =>
    new KeelsonError("InvalidConfig", `context "${context.name}" ${problem}`);
  if (!server.startsWith("https:"))
    throw refusal("has a plain http server, which the controller refuses; give --server https://…");
  if (context.insecure && !authority) {
    throw refusal(
      "sets insecure-skip-tls-verify, which the controller refuses; give --certificate-authority FILE",
    );
  }
  const firstHop = new URL(proxy || server);
  const isChosen = proxy ? overrides.proxy : overrides.server;
  if (!isChosen && isLoopback(firstHop) && !isLoopback(new URL(hubServer))) {
    const advice = proxy
      ? "--proxy-url URL or --no-proxy-url"
      : "the hub's way there with --server";
    throw refusal(`goes through ${firstHop.host}, which only this machine reaches; give ${advice}`);
  }
  return {
    server,
    authority: authority && onlyCertificates(authority),
    serverName: serverName || undefined,
    proxy: proxy || undefined,
  };
}

/** A PEM file may hold a private key too, which must not travel. */
export function onlyCertificates(pem: string): string {
  const blocks = pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (blocks) return `${blocks.join("\n").replaceAll("\r", "")}\n`;
  throw new KeelsonError("InvalidConfig", "the certificate authority holds no PEM certificate");
}

export function kubeconfigOf(name: string, route: Route, token: string): string {
  const { server, authority, serverName, proxy } = route;
  const cluster = {
    server,
    ...(authority && { "certificate-authority-data": Buffer.from(authority).toString("base64") }),
    ...(serverName && { "tls-server-name": serverName }),
    ...(proxy && { "proxy-url": proxy }),
  };
  return toYaml({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  });
}

/** Looks at no credential, so it reads a kubeconfig with a plugin too. Undefined if malformed. */
export function routeIn(kubeconfig: string): Route | undefined {
  try {
    const document = parseKubeconfig(kubeconfig, "the kubeconfig", "");
    const [first] = document.contexts.keys();
    const { cluster } = selectContext(document, document.currentContext ?? first);
    const data = cluster.text("certificate-authority-data");
    return {
      server: cluster.text("server")?.replace(/\/$/, "") ?? "",
      authority: data && onlyCertificates(Buffer.from(data, "base64").toString()),
      serverName: cluster.text("tls-server-name"),
      proxy: cluster.text("proxy-url"),
    };
  } catch {
    return undefined;
  }
}
