// Chooses a proxy as kubectl does, from HTTPS_PROXY and NO_PROXY.
import { BlockList, isIP } from "node:net";
import { unescape } from "node:querystring";
import { KeelsonError } from "../objects/errors.js";

/** Errors never quote the URL, which may hold a password. */
export function parseProxy(text: string, place: string): URL {
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  const problem = url?.protocol.startsWith("socks")
    ? "SOCKS proxies are not supported; use an http:// or https:// proxy"
    : "expected a proxy's URL, such as http://host:3128";
  throw new KeelsonError("InvalidConfig", `${place}: ${problem}`);
}

export function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const variable = server.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const proxy = env[variable] || env[variable.toLowerCase()];
  if (!proxy || isLoopback(server)) return undefined;
  const exemptions = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",");
  if (exemptions.some((entry) => exempts(entry.trim(), server))) return undefined;
  return parseProxy(proxy, variable);
}

/** The header for the user and password in a proxy's URL. */
export function proxyHeaders({ username, password }: URL): Record<string, string> {
  if (!username && !password) return {};
  const login = Buffer.from(unescape(`${username}:${password}`));
  return { "proxy-authorization": `Basic ${login.toString("base64")}` };
}

export function isLoopback(url: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(url.hostname);
}

/** The host without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

export function portOf(url: URL): number {
  return Number(url.port || (url.protocol === "https:" ? 443 : 80));
}

function exempts(entry: string, server: URL): boolean {
  if (entry === "*") return true;
  const host = hostOf(server);
  const [, network, bits] = /^(.+)\/(\d{1,3})$/.exec(entry) ?? [];
  if (network) return inNetwork(host, network, Number(bits));

  const [, name = entry, port] =
    /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (!name || (port !== undefined && Number(port) !== portOf(server))) return false;
  if (isIP(name) || isIP(host)) return inNetwork(host, name);
  // "example.com" covers the domain and what is under it; ".example.com" only what is under it.
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : `.${host}`.endsWith(`.${domain}`);
}

function inNetwork(host: string, network: string, bits?: number): boolean {
  const version = isIP(network);
  const [family, width] = version === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
  if (version === 0 || version !== isIP(host) || (bits ?? 0) > width) return false;
  const list = new BlockList();
  list.addSubnet(network, bits ?? width, family);
  return list.check(host, family);
}
