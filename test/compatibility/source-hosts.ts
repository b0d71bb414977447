// A proxy that is itself the hosts that the stored Fleets name: `charts.test` and `git.test`.
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { bareRepository } from "../support/git-commits.js";
import { gitOverHttps } from "../support/git-https.js";
import { listen } from "../support/ports.js";

/** For `git fast-import`. Its date is fixed, so its ID is the one that was pinned. */
const commit = `commit refs/heads/main
committer Test <test@example.com> 1700000000 +0000
data 0
M 100644 inline deploy/site.yaml
data <<END
{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {region: "\${keelson.region}"}}
END
`;

export async function startSourceHosts(charts: string) {
  const root = await mkdtemp(join(tmpdir(), "keelson-hosts-"));
  await bareRepository(join(root, "public.git")).pipe(commit, "fast-import", "--quiet");
  const git = await gitOverHttps(root, {});
  const server = createServer(({ url }, response) => {
    readFile(join(charts, basename(url))).then(
      (file) => response.end(file),
      () => response.writeHead(404).end(),
    );
  });
  server.on("connect", ({ url }, socket: Socket) => {
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    if (url === "git.test:443") git.accept(socket);
    else server.emit("connection", socket);
  });
  const proxy = `http://127.0.0.1:${await listen(server)}`;
  return {
    env: { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: "localhost" },
    ca: git.ca,
    async stop() {
      server.close().closeAllConnections();
      await rm(root, { recursive: true });
    },
  };
}
