// Serves the page on loopback, and keeps what it shows current.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { ClusterPool } from "../../cluster/cluster-pool.js";
import type { Cluster } from "../../cluster/cluster.js";
import { invalidInput, KeelsonError, messageOf } from "../../objects/errors.js";
import { Board } from "../live/board.js";
import { probe } from "../live/probe.js";
import { watchFleets } from "../live/watch-fleets.js";
import { watchSets } from "../live/watch-sets.js";
import { problemOf } from "../problem.js";
import { checkSite, hasToken, loopback, newToken, securityHeaders } from "./access.js";
import { answer } from "./api.js";
import { fileAt, type PageBundle } from "./page-files.js";
import { sendJson } from "./replies.js";

interface PageOptions {
  bundle: PageBundle;
  /** What the page calls the cluster. */
  context: string;
  /** By default a free one. */
  port?: number;
  /** By default all, or the context's where the user may not list all. */
  namespace?: string;
  allowExec?: readonly string[];
  /** The address has the token in its fragment, which a browser sends to no server. */
  onListening(address: string): void;
  signal: AbortSignal;
}

const statuses: Record<string, number> = {
  InvalidInput: 400,
  Forbidden: 403,
  NotFound: 404,
  Refused: 409,
  Internal: 500,
};

/** Resolves once the signal has fired. */
export async function servePage(hub: Cluster, options: PageOptions): Promise<void> {
  const { bundle, context, namespace, allowExec, signal } = options;
  const [token, board, pool] = [newToken(), new Board(), new ClusterPool(hub, { allowExec })];

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    for (const [name, value] of Object.entries(securityHeaders)) response.setHeader(name, value);
    checkSite(request, request.socket.localPort ?? 0);
    const url = new URL(`http://${loopback}/${request.url?.slice(1)}`);
    if (request.method === "GET" && !url.pathname.startsWith("/api/")) {
      const [type, text] = fileAt(url.pathname, bundle);
      response.writeHead(200, { "content-type": `${type}; charset=utf-8` }).end(text);
    } else if (hasToken(request, token)) {
      const closed = new AbortController();
      response.on("close", () => closed.abort());
      await answer({ hub, pool, board, request, response, url, signal: closed.signal });
    } else {
      const message = "the token is missing or wrong; open the address that keelson ui printed";
      sendJson(response, 401, { code: "NoToken", message });
    }
  }

  const server = createServer((request, response) => {
    handle(request, response).catch((error: unknown) => {
      if (response.headersSent) return response.destroy();
      const problem = problemOf(error);
      // The rest of a refused body is not read.
      response.setHeader("connection", "close");
      sendJson(response, statuses[problem.code] ?? 502, problem);
    });
  });
  await once(server.listen(options.port ?? 0, loopback), "listening").catch((error: unknown) => {
    throw invalidInput(`cannot serve the page: ${messageOf(error)}; choose another --port`);
  });
  const { port } = server.address() as AddressInfo;
  options.onListening(`http://${loopback}:${port}/#token=${token}`);

  const namespaces = namespace ? [namespace] : [undefined, hub.context.namespace];
  board.put("hub", "", { context, namespace });
  try {
    await Promise.race([
      watchFleets(hub.client, namespaces, board, signal),
      watchSets(hub, namespaces, board, signal),
      probe(hub.client, (state) => board.put("feeds", "server", state), signal),
    ]);
  } catch (error) {
    if (!signal.aborted || !(error instanceof KeelsonError)) throw error;
  } finally {
    server.close().closeAllConnections();
    await pool.close();
  }
}
