// Pools the connections to one API server. A connection is opened only when all are full, so
// concurrent first requests share one, and watches cannot starve a request.
import type { Socket } from "node:net";
import { TLSSocket, type SecureContext } from "node:tls";
import { throwIfInterrupted, type Signals } from "../../async/interruption.js";
import { SharedTasks } from "../../async/shared-tasks.js";
import { dial } from "../../net/dial.js";
import { contextTrusting, systemTrust } from "../../net/trust.js";
import { configError, type Access, type Credential } from "../config/connection-config.js";
import type { Connection, Exchange, HttpRequest } from "./connection.js";
import { withAdvice } from "./dial-advice.js";
import { Http2Connection } from "./http2-connection.js";
import type { Timing } from "./timing.js";

/** The client certificate in use. The first connection makes its context. */
interface Identity {
  cert?: string;
  key?: string;
  context?: SecureContext;
}

export class ConnectionPool {
  readonly #opening = new SharedTasks<void>();
  #connections: Connection[] = [];
  #identity: Identity = {};
  #onConnected = (): void => undefined;
  /** Resolves once the first handshake has ended. */
  readonly connected = new Promise<void>((resolve) => (this.#onConnected = resolve));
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
  #useCertificate({ certificate: cert, key }: Credential): void {
    if (this.#identity.cert === cert && this.#identity.key === key) return;
    this.#identity = { cert, key };
    this.retire();
  }

  /** Undefined where the context that the whole process shares will do. */
  async #secureContext({ cert, key }: Identity): Promise<SecureContext | undefined> {
    const { authority, insecure } = this.access;
    const needsSystem = authority === undefined && !insecure;
    if (this.server.protocol !== "https:" || (needsSystem && !cert)) return undefined;
    const ca = needsSystem ? (await systemTrust()).authorities : authority;
    try {
      return contextTrusting(ca, { cert, key });
    } catch (cause) {
      throw configError(
        `the client certificate and key for ${this.server.origin} are malformed or do not match`,
        { cause },
      );
    }
  }

  async #open(signal: AbortSignal): Promise<void> {
    const { server, access, timing } = this;
    const { proxy, proxyAuthority, serverName, insecure } = access;
    const identity = this.#identity;
    const secureContext = (identity.context ??= await this.#secureContext(identity));
    const route = { server, proxy, proxyAuthority, serverName, insecure, secureContext };
    const connect = (protocols: string[], abort: AbortSignal): Promise<Socket> =>
      dial({ ...route, protocols, timeout: timing.connect }, abort).catch((error: unknown) => {
        throw withAdvice(error, access);
      });
    const socket = await connect(["h2", "http/1.1"], signal);
    this.hasConnected = true;
    this.#onConnected();
    let connection: Connection;
    if (socket instanceof TLSSocket && socket.alpnProtocol === "h2") {
      connection = new Http2Connection(socket, server, timing);
    } else {
      socket.destroy();
      const { Http1Connection } = await import("./http1-connection.js");
      connection = new Http1Connection((abort) => connect(["http/1.1"], abort), server, timing);
    }
    if (signal.aborted || identity !== this.#identity) return connection.destroy();
    this.#connections = [...this.#connections.filter(({ closed }) => !closed), connection];
  }
}
