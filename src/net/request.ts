// Sends an HTTP/1.1 request to any URL, through the environment's proxy and with the system's trust.
import { Agent, request as send, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { dial, type Route } from "./dial.js";
import { proxyFromEnvironment, proxyHeaders } from "./proxy.js";
import { sendOverDialled } from "./send-request.js";
import { contextTrusting, systemTrust } from "./trust.js";
import { proxyRefusal } from "./tunnel.js";

/** What one server needs beyond the system's trust. The texts are PEM. */
export interface TlsSettings {
  /** Trusted besides the system's authorities. */
  ca?: string;
  cert?: string;
  key?: string;
  insecure?: boolean;
}

interface RequestOptions {
  method: "GET" | "HEAD" | "POST";
  headers: Record<string, string>;
  body?: string;
  tls?: TlsSettings;
  /** Also ends the response. */
  signal: AbortSignal;
}

/** Node hands a request's options on to its agent. */
interface Routed {
  route: Route;
  tls: TlsSettings;
  dialSignal: AbortSignal;
}

/** Shorter than the time for which common servers keep an unused connection. */
const idleTimeout = 4000;

const agent: Agent = Object.assign(new Agent({ keepAlive: true, timeout: idleTimeout }), {
  // A connection that one caller trusts, or has logged in to, must not serve another.
  getName: ({ route, tls }: Routed) =>
    `${route.server.origin} ${route.proxy?.href} ${JSON.stringify(tls)}`,
  createConnection(routed: Routed, done: (error: unknown, socket?: Socket) => void) {
    connect(routed).then((socket) => done(null, socket), done);
  },
});

async function connect({ route, tls, dialSignal }: Routed): Promise<Socket> {
  const { ca, cert, key, insecure } = tls;
  if (!ca && !cert) return dial({ ...route, insecure }, dialSignal);
  const { authorities } = await systemTrust();
  const secureContext = contextTrusting(ca ? [ca, ...authorities] : authorities, { cert, key });
  return dial({ ...route, secureContext, insecure }, dialSignal);
}

/** Follows no redirect. The caller must read the response to its end, or destroy it. */
export async function request(url: URL, options: RequestOptions): Promise<IncomingMessage> {
  const { method, headers, body, tls = {}, signal } = options;
  const proxy = proxyFromEnvironment(url, process.env);
  // Many proxies open tunnels only to port 443.
  const forwarder = url.protocol === "http:" ? proxy : undefined;
  const route: Route = { server: url, proxy, forwarding: true };
  const routed: Routed = { route, tls, dialSignal: signal };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const path = (forwarder ? url.origin : "") + url.pathname + url.search;
    const sent = { ...headers, host: url.host, ...(forwarder && proxyHeaders(forwarder)) };
    sendOverDialled(send({ ...routed, agent, method, path, headers: sent, signal }, resolve), body)
      .on("error", reject)
      .on("close", () => reject(new Error("closed without an answer")));
  });
  if (!forwarder || response.statusCode !== 407) return response;
  response.destroy();
  throw proxyRefusal(forwarder, url.host, response.statusCode);
}
