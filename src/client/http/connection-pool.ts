// Pools the connections to one API server. A connection is opened only when all are full, so
// concurrent first requests share one, and watches cannot starve a request.
import type { Socket } from "node:net";
import { createSecureContext, TLSSocket, type SecureContext } from "node:tls";
import { throwIfInterrupted, type Signals } from "../../async/interruption.js";
import { SharedTasks } from "../../async/shared-tasks.js";
import { configError, type Access, type Credential } from "../config/connection-config.js";
import type { Connection, Exchange, HttpRequest } from "./connection.js";
import { dial, type Route } from "./dial.js";
import { Http2Connection } from "./http2-connection.js";
import type { Timing } from "./timing.js";

export class ConnectionPool {
  readonly #opening = new SharedTasks<void>();
  #connections: Connection[] = [];
  #tls: { certificate: string | undefined; context: SecureContext } | undefined;
  hasConnected = false;

  constructor(
    private readonly server: URL,
    private readonly access: Access,
    private readonly timing: Timing,
  ) {}

  async send(request: HttpRequest, credential: Credential, signals: Signals): Promise<Exchange> {
    this.#useCertificate(credential);
    for (;;) {
      throwIfInterrupted(signals);
      const connection = this.#connections.find(({ hasRoom }) => hasRoom);
      if (connection) return connection.send(request);
      await this.#opening.join(signals, (signal) => this.#open(signal));
    }
  }

  /** Later requests use new connections. Requests in flight may finish. */
  retire(): void {
    for (const connection of this.#connections) connection.retire();
  }

  destroy(): void {
    for (const connection of this.#connections.splice(0)) connection.destroy();
  }

  /** A client certificate belongs to a connection, so a new one needs new connections. */
  #useCertificate({ certificate, key }: Credential): void {
    if (this.server.protocol !== "https:") return;
    if (this.#tls && this.#tls.certificate === certificate) return;
    // Like Go, trust the given certificate even when it is not a root.
    const trust = { ca: this.access.authority, allowPartialTrustChain: true };
    try {
      const context = createSecureContext({ ...trust, cert: certificate, key });
      this.#tls = { certificate, context };
    } catch (cause) {
      throw configError(
        `the client certificate and key for ${this.server.origin} are malformed or do not match`,
        { cause },
      );
    }
    this.retire();
  }

  async #open(signal: AbortSignal): Promise<void> {
    const tls = this.#tls;
    const { server, access, timing } = this;
    const route: Route = { server, access, secureContext: tls?.context, deadline: timing.connect };
    const socket = await dial(route, ["h2", "http/1.1"], [signal]);
    this.hasConnected = true;
    let connection: Connection;
    if (socket instanceof TLSSocket && socket.alpnProtocol === "h2") {
      connection = new Http2Connection(socket, server, timing);
    } else {
      socket.destroy();
      const { Http1Connection } = await import("./http1-connection.js");
      const redial = (abort: AbortSignal): Promise<Socket> => dial(route, ["http/1.1"], [abort]);
      connection = new Http1Connection(redial, server, timing);
    }
    if (signal.aborted || tls !== this.#tls) return connection.destroy();
    this.#connections = [...this.#connections.filter(({ closed }) => !closed), connection];
  }
}
