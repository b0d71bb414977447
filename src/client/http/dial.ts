// Opens a socket to the API server, through any proxy and TLS, with a timeout.
import { once } from "node:events";
import { connect as connectTcp, isIP, type Socket } from "node:net";
import { connect as connectTls, TLSSocket, type SecureContext } from "node:tls";
import { interruptible, type Signals } from "../../async/interruption.js";
import { formatDuration } from "../../objects/duration.js";
import { KeelsonError, messageOf } from "../../objects/errors.js";
import { configError, type Access } from "../config/connection-config.js";
import { NetworkError } from "./connection.js";
import { hostOf, portOf } from "./proxy.js";

export interface Route {
  server: URL;
  access: Access;
  /** Absent for plain HTTP. */
  secureContext: SecureContext | undefined;
  deadline: number;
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

export async function dial(route: Route, protocols: string[], signals: Signals): Promise<Socket> {
  const layers: Socket[] = [];
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<never>((_, reject) => {
    const message = `no answer in ${formatDuration(route.deadline)}`;
    timer = setTimeout(() => reject(new Error(message)), route.deadline);
  });
  try {
    return await interruptible(Promise.race([open(route, protocols, layers), late]), signals);
  } catch (error) {
    for (const layer of layers) layer.destroy();
    throw error instanceof KeelsonError ? error : explain(error, route, layers.at(-1));
  } finally {
    clearTimeout(timer);
  }
}

async function open(route: Route, protocols: string[], layers: Socket[]): Promise<Socket> {
  const { server, secureContext, access } = route;
  const add = async (socket: Socket, ready: string): Promise<Socket> => {
    // The socket's user sees a later error as a close.
    layers.push(socket.on("error", () => undefined));
    await once(socket, ready);
    return socket;
  };
  const { proxy } = access;
  const first = proxy ?? server;
  const tcp = { host: hostOf(first), port: portOf(first), noDelay: true };
  let socket = await add(connectTcp(tcp).setKeepAlive(true, 15_000), "connect");
  if (proxy) {
    if (proxy.protocol === "https:") {
      socket = await add(connectTls({ socket, ...named(hostOf(proxy)) }), "secureConnect");
    }
    const { openTunnel } = await import("./tunnel.js");
    await openTunnel(socket, proxy, server);
  }
  if (!secureContext) return socket;
  const secured = connectTls({
    socket,
    secureContext,
    ...named(access.serverName ?? hostOf(server)),
    ALPNProtocols: protocols,
    rejectUnauthorized: !access.insecure,
  });
  return add(secured, "secureConnect");
}

/** The name to verify the certificate against. SNI forbids an IP address. */
function named(host: string): { host: string; servername?: string } {
  return isIP(host) ? { host } : { host, servername: host };
}

function explain(cause: unknown, route: Route, socket: Socket | undefined): KeelsonError {
  const { code = "" } = cause as NodeJS.ErrnoException;
  const { server, access } = route;
  const target = server.origin + (access.proxy ? ` through the proxy ${access.proxy.host}` : "");
  if (socket instanceof TLSSocket && socket.authorizationError) {
    const advice =
      code === "ERR_TLS_CERT_ALTNAME_INVALID"
        ? "set tls-server-name in the kubeconfig to a name that it bears"
        : "check the kubeconfig's certificate-authority, or fetch the kubeconfig again";
    const problem = `cannot verify the certificate of ${target} (${messageOf(cause)})`;
    return configError(`${problem}; ${advice}`, { cause });
  }
  if (code === "ERR_SSL_WRONG_VERSION_NUMBER" || code === "ERR_SSL_PACKET_LENGTH_TOO_LONG") {
    return configError(`${target} does not speak TLS; check the scheme and port`, { cause });
  }
  const why = socketErrors[code] ?? (code || messageOf(cause));
  return new NetworkError(`cannot reach ${target}: ${why}`, "connecting", cause);
}
