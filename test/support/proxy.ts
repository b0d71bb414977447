// A forward proxy for tests. Whatever host is asked for, it goes to that port on loopback.
import * as http from "node:http";
import * as https from "node:https";
import { connect, type Server, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import type { Identity } from "./certificates.js";
import { listen } from "./ports.js";

/** Serves on loopback until the test ends. */
export async function serve(server: Server): Promise<number> {
  const sockets: Socket[] = [];
  server.on("connection", (socket) => sockets.push(socket));
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return listen(server);
}

/** With an identity it speaks TLS. With a `login`, as `user:password`, it demands that. */
export async function startProxy({
  identity,
  login,
}: { identity?: Identity; login?: string } = {}) {
  const server = identity ? https.createServer(identity) : http.createServer();
  const seen: string[] = [];
  const admits = ({ method, url, headers }: http.IncomingMessage) => {
    seen.push(`${method} ${url}`);
    return headers["proxy-authorization"] === (login && `Basic ${btoa(login)}`);
  };
  server.on("connect", (request, socket) => {
    socket.on("error", () => {});
    if (!admits(request)) return socket.end("HTTP/1.1 407 No\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    const port = Number(request.url.split(":").at(-1));
    socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  server.on("request", (request, response) => {
    if (!admits(request)) return response.writeHead(407).end();
    const { port, pathname, search } = new URL(request.url);
    const { method, headers } = request;
    const target = { host: "127.0.0.1", port, path: pathname + search, method, headers };
    const onward = http.request({ ...target, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    request.pipe(onward.on("error", () => response.destroy()));
  });
  const host = `127.0.0.1:${await serve(server)}`;
  return { url: `${identity ? "https" : "http"}://${login ? `${login}@` : ""}${host}`, host, seen };
}
