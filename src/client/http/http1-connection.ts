// HTTP/1.1, for servers without HTTP/2: one keep-alive socket per request in flight.
import { Agent, request, type IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { sendOverDialled } from "../../net/send-request.js";
import { KeelsonError } from "../../objects/errors.js";
import {
  lostConnection,
  type Connection,
  type Exchange,
  type HttpRequest,
  type HttpResponse,
} from "./connection.js";
import type { Timing } from "./timing.js";

export class Http1Connection implements Connection {
  readonly #agent: Agent;
  readonly #server: URL;
  readonly #dialling = new Set<AbortController>();
  #requests = 0;
  #retired = false;
  closed = false;

  constructor(dial: (signal: AbortSignal) => Promise<Socket>, server: URL, timing: Timing) {
    this.#server = server;
    const createConnection = (
      _: unknown,
      done: (error: unknown, socket?: Socket) => void,
    ): void => {
      const controller = new AbortController();
      this.#dialling.add(controller);
      void dial(controller.signal)
        .then((socket) => done(null, socket.setTimeout(timing.idle)), done)
        .finally(() => this.#dialling.delete(controller));
    };
    const agent = new Agent({ keepAlive: true, timeout: timing.idle });
    this.#agent = Object.assign(agent, { createConnection });
  }

  get hasRoom(): boolean {
    return !this.#retired && !this.closed;
  }

  send({ method, path, headers, body }: HttpRequest): Exchange {
    const outgoing = request({
      agent: this.#agent,
      method,
      path,
      headers: { ...headers, host: this.#server.host },
    });
    this.#requests++;
    let incoming: IncomingMessage | undefined;
    let cancelled: KeelsonError | undefined;
    let fail: (error: KeelsonError) => void;
    const response = new Promise<HttpResponse>((resolve, reject) => {
      fail = reject;
      outgoing
        .on("response", (message) => {
          incoming = message.on("error", () => undefined);
          resolve({ status: message.statusCode ?? 0, headers: message.headers, body: message });
        })
        .on("error", (error) => {
          reject(error instanceof KeelsonError ? error : lostConnection(this.#server, error));
        })
        .on("close", () => {
          if (--this.#requests === 0 && this.#retired) this.destroy();
        });
    });
    // Given a string, Node would write the headers in its encoding too.
    if (body !== undefined) outgoing.setHeader("content-length", Buffer.byteLength(body));
    sendOverDialled(outgoing, body && Buffer.from(body));
    return {
      response,
      fault: () =>
        cancelled ?? (incoming?.readableEnded ? undefined : lostConnection(this.#server)),
      cancel: (error) => {
        fail((cancelled ??= error));
        outgoing.destroy();
      },
    };
  }

  retire(): void {
    this.#retired = true;
    if (this.#requests === 0) this.destroy();
  }

  destroy(): void {
    this.closed = true;
    for (const controller of this.#dialling) controller.abort();
    this.#agent.destroy();
  }
}
