// Opens an HTTP CONNECT tunnel through a proxy.
import { once } from "node:events";
import { request, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { unescape } from "node:querystring";
import { configError } from "../config/connection-config.js";
import { portOf } from "./proxy.js";

export async function openTunnel(socket: Socket, proxy: URL, server: URL): Promise<void> {
  const target = `${server.hostname}:${portOf(server)}`;
  const headers: Record<string, string> = { host: target, connection: "keep-alive" };
  if (proxy.username || proxy.password) {
    const login = Buffer.from(unescape(`${proxy.username}:${proxy.password}`));
    headers["proxy-authorization"] = `Basic ${login.toString("base64")}`;
  }
  const asking = request({
    method: "CONNECT",
    path: target,
    headers,
    createConnection: () => socket,
  });
  const [{ statusCode = 0 }] = (await once(asking.end(), "connect")) as [IncomingMessage];
  if (statusCode >= 200 && statusCode < 300) return;
  if (statusCode >= 500) throw new Error(`the proxy answered HTTP ${statusCode}`);
  const advice =
    statusCode === 407
      ? "check the user and password in its URL"
      : "add the host to NO_PROXY, or use another proxy";
  throw configError(
    `the proxy ${proxy.host} refused to connect to ${target} (HTTP ${statusCode}); ${advice}`,
  );
}
