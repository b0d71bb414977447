// Opens a socket to a server, through any proxy and TLS, with a timeout.
import { once } from "node:events";
import { isIP, type Socket } from "node:net";
import {
  checkServerIdentity,
  connect as connectTls,
  type SecureContext,
  type TLSSocket,
} from "node:tls";
import { interruptible, throwIfInterrupted } from "../async/interruption.js";
import { within } from "../async/timers.js";
import { formatDuration } from "../objects/duration.js";
import { hasCode, messageOf } from "../objects/errors.js";
import { DialError } from "./dial-error.js";
import { hostOf, portOf } from "./proxy.js";
import { connectTcp } from "./tcp.js";
import { contextTrusting, systemTrust, trustAdvice } from "./trust.js";

/** To connect, pass a proxy and finish the TLS handshake, in milliseconds. */
export const connectTimeout = 10_000;

export interface Route {
  server: URL;
  proxy?: URL;
  /** PEM. Trusted for an HTTPS proxy, besides the system's authorities. */
  proxyAuthority?: string;
  /** Plain HTTP is sent to the proxy itself, with no tunnel. */
  forwarding?: boolean;
  /** By default, one that trusts the system's authorities. */
  secureContext?: SecureContext;
  serverName?: string;
  insecure?: boolean;
  /** To offer in ALPN. */
  protocols?: string[];
  timeout?: number;
}

const socketErrors: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "connection reset",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "the host's name could not be looked up",
  EHOSTUNREACH: "no route to the host",
  ENETUNREACH: "the network is unreachable",
  ETIMEDOUT: "connection timed out",
};

/** Rejects with a {@link DialError}, unless the signal fired. */
export async function dial(route: Route, signal: AbortSignal): Promise<Socket> {
  const { server, proxy, timeout = connectTimeout } = route;
  const target = server.origin + (proxy ? ` through the proxy ${proxy.host}` : "");
  const layers: Socket[] = [];
  try {
    return await within(timeout, signal, (limit) => open(route, layers, limit));
  } catch (cause) {
    for (const layer of layers) layer.destroy();
    throwIfInterrupted([signal]);
    if (cause instanceof DialError) throw cause;
    const { code = "" } = cause as NodeJS.ErrnoException;
    const why = hasCode(cause, "Timeout")
      ? `no answer in ${formatDuration(timeout)}`
      : (socketErrors[code] ?? (code || messageOf(cause)));
    throw new DialError("network", `cannot reach ${target}: ${why}`, cause);
  }
}

async function open(route: Route, layers: Socket[], signal: AbortSignal): Promise<Socket> {
  const { server, proxy, proxyAuthority } = route;
  // The socket's user sees a later error as a close.
  const add = (socket: Socket): void => void layers.push(socket.on("error", () => undefined));
  const secure = async (peer: URL, settings: Omit<Route, "server">): Promise<Socket> => {
    const host = settings.serverName ?? hostOf(peer);
    const secured = connectTls({
      socket: layers.at(-1),
      secureContext: settings.secureContext,
      host,
      // SNI forbids an IP address.
      servername: isIP(host) ? undefined : host,
      ALPNProtocols: settings.protocols,
      rejectUnauthorized: !settings.insecure,
    });
    add(secured);
    try {
      await interruptible(once(secured, "secureConnect"), [signal]);
      // Bun 1.3 checks no name when it is given the socket.
      const wrongName =
        !settings.insecure && checkServerIdentity(host, secured.getPeerCertificate());
      if (wrongName) throw wrongName;
    } catch (cause) {
      throw handshakeError(cause, secured, peer, peer === proxy) ?? cause;
    }
    return secured;
  };

  const proxyContext = proxy?.protocol === "https:" && (await systemContext(proxyAuthority));
  const serverContext =
    server.protocol === "https:" && (route.secureContext ?? (await systemContext()));
  const first = proxy ?? server;
  let socket = await connectTcp(hostOf(first), portOf(first), signal);
  add(socket.setKeepAlive(true, 15_000));
  if (proxyContext) socket = await secure(first, { secureContext: proxyContext });
  if (proxy && (serverContext || !route.forwarding)) {
    const { openTunnel } = await import("./tunnel.js");
    await interruptible(openTunnel(socket, proxy, server), [signal]);
  }
  return serverContext ? secure(server, { ...route, secureContext: serverContext }) : socket;
}

async function systemContext(further?: string): Promise<SecureContext> {
  const { authorities, context } = await systemTrust();
  return further ? contextTrusting([further, ...authorities]) : context;
}

function handshakeError(
  cause: unknown,
  { authorizationError }: TLSSocket,
  peer: URL,
  isProxy: boolean,
): DialError | undefined {
  const { code = "" } = cause as NodeJS.ErrnoException;
  const name = isProxy ? `the proxy ${peer.host}` : peer.origin;
  const failure = (fault: DialError["fault"], problem: string, proxyAdvice: string): DialError =>
    isProxy
      ? new DialError("proxy", `${problem}; ${proxyAdvice}`, cause)
      : new DialError(fault, problem, cause);
  if (code === "ERR_SSL_WRONG_VERSION_NUMBER" || code === "ERR_SSL_PACKET_LENGTH_TOO_LONG") {
    return failure("scheme", `${name} does not speak TLS`, "begin its URL with http://");
  }
  const isOtherName = code === "ERR_TLS_CERT_ALTNAME_INVALID";
  if (!authorizationError && !isOtherName) return undefined;
  const problem = `cannot verify the certificate of ${name}`;
  return isOtherName
    ? failure("name", `${problem} (it is for another name)`, "use that name in its URL")
    : failure("authority", `${problem} (${messageOf(cause)})`, trustAdvice);
}
