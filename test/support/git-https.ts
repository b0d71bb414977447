// Serves a folder of repositories by `git http-backend`, behind TLS and passwords.
import { spawn } from "node:child_process";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { certificateAuthority } from "./certificates.js";
import { plainGitEnv } from "./git-commits.js";

/** A user's password is also a bearer token. Through a proxy, the host is called `git.test`. */
export async function gitOverHttps(root: string, users: Record<string, string>) {
  const authority = await certificateAuthority();
  const { cert, key } = await authority.issue({ names: ["127.0.0.1", "git.test"] });
  const logins = Object.entries(users).flatMap(([name, password]) => [
    `Basic ${btoa(`${name}:${password}`)}`,
    `Bearer ${password}`,
  ]);
  const seen = { polls: 0, fetches: 0 };

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const { method, headers } = request;
    const { pathname, search } = new URL(request.url, "https://git.test");
    const sent = await buffer(request);
    if (!pathname.startsWith("/public") && !logins.includes(headers.authorization)) {
      return void response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
    }
    const body = headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent;
    if (body.includes("command=ls-refs")) seen.polls++;
    if (body.includes("command=fetch")) seen.fetches++;
    const env = {
      ...plainGitEnv,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      GIT_PROTOCOL: headers["git-protocol"] as string,
      REQUEST_METHOD: method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: headers["content-type"],
    };
    const args = ["-c", "uploadpack.allowFilter=true", "http-backend"];
    const backend = spawn("git", args, { env, stdio: ["pipe", "pipe", "ignore"] });
    backend.stdin.on("error", () => {}).end(body);
    response.on("close", () => backend.stdout.destroy());
    let head = Buffer.alloc(0);
    for await (const chunk of backend.stdout) {
      if (response.headersSent) {
        response.write(chunk);
        continue;
      }
      head = Buffer.concat([head, chunk]);
      const end = head.indexOf("\r\n\r\n");
      if (end < 0) continue;
      const lines = head.toString("latin1", 0, end).split("\r\n");
      const { Status = "200", ...fields } = Object.fromEntries(lines.map((it) => it.split(": ")));
      response.writeHead(parseInt(Status), fields).write(head.subarray(end + 4));
    }
    response.end();
  }

  const server = createServer({ cert, key }, (request, response) => {
    serve(request, response).catch(() => response.destroy());
  });
  return {
    ca: authority.cert,
    seen,
    accept: (socket: Socket) => void server.emit("connection", socket),
  };
}
