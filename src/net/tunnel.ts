// Opens an HTTP CONNECT tunnel through a proxy.
import { once } from "node:events";
import { request, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { DialError } from "./dial-error.js";
import { portOf, proxyHeaders } from "./proxy.js";
import { sendOverDialled } from "./send-request.js";

export async function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const target = `${server.hostname}:${portOf(server)}`;
  const asking = request({
    method: "CONNECT",
    path: target,
    headers: { host: target, connection: "keep-alive", ...proxyHeaders(proxy) },
    createConnection: () => socket,
  });
  const [{ statusCode = 0 }] = (await once(sendOverDialled(asking), "connect")) as [
    IncomingMessage,
  ];
  if (statusCode >= 200 && statusCode < 300) return;
  if (statusCode >= 500) throw new Error(`the proxy answered HTTP ${statusCode}`);
  throw proxyRefusal(proxy, target, statusCode);
}

export function proxyRefusal(proxy: URL, target: string, status: number): DialError {
  const advice =
    status === 407
      ? "check the user and password in its URL"
      : "add the host to NO_PROXY, or use another proxy";
  return new DialError(
    "proxy",
    `the proxy ${proxy.host} refused to connect to ${target} (HTTP ${status}); ${advice}`,
  );
}
