// Runs the HTTP or HTTPS server that receives events from other clusters.
import { constants } from "node:crypto";
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo, Socket } from "node:net";
import { within } from "../async/timers.js";
import { longestDuration, longestDurationText } from "../objects/duration.js";
import { invalidInput, KeelsonError, messageOf } from "../objects/errors.js";
import { answerRequest, type Answer, type EventHandling } from "./event-request.js";

/** Where {@link listenForEvents} listens, and for whom. */
export interface ListenerOptions extends EventHandling {
  /** The name in the path `/v1/<component>/event`. */
  component: string;
  /** The address to bind. By default all of them. */
  host?: string;
  /** The port to bind; 0 for a free one. */
  port: number;
  /** The listener's own certificate and key, as PEM text. Without them it speaks plain HTTP. */
  tls?: { cert: string; key: string };
  /** Milliseconds for each of the handshake, the headers, and the rest. By default 10 seconds. */
  timeout?: number;
  /** Called with the real reason for each response other than 200. Must not throw. */
  onRefusal?(this: void, refusal: { status: number; error: unknown; address?: string }): void;
}

/** A listener that is running. */
export interface RunningListener {
  /** The port that it has bound. */
  readonly port: number;
  /** Answers the requests under way, then ends every connection. It is safe to call more than once. */
  close(this: void): Promise<void>;
}

/**
 * Serves `POST /v1/<component>/event`, by which another cluster asks for a reconcile. Rejects with
 * `InvalidInput` for unusable options, and with `Unavailable` if the address cannot be bound.
 */
export async function listenForEvents(options: ListenerOptions): Promise<RunningListener> {
  const { component, host, port, timeout = 10_000, onRefusal } = options;
  if (!component) throw invalidInput("a listener needs a component name");
  if (!options.verifier && options.verifier !== false) {
    throw invalidInput("a listener needs a verifier, or false to accept anyone");
  }
  if (!(timeout >= 1 && timeout <= longestDuration)) {
    throw invalidInput(`a listener's timeout must be from 1ms to ${longestDurationText}`);
  }
  const path = `/v1/${encodeURIComponent(component)}/event`;
  const server = createServer(options, Math.ceil(timeout));
  const sockets = new Set<Socket>();
  const answering = new Set<Promise<unknown>>();

  server.on("connection", (socket: Socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });
  server.on("request", (request: http.IncomingMessage, response: http.ServerResponse) => {
    const address = request.socket.remoteAddress;
    const answered = within(timeout, undefined, async (signal) => {
      const answer = await answerRequest(request, path, options, signal);
      send(response, answer, server.listening);
      const { status, error } = answer;
      if (status !== 200) onRefusal?.({ status, error, address });
    }).finally(() => answering.delete(answered));
    answering.add(answered);
  });

  try {
    await once(server.listen({ host, port }), "listening");
  } catch (cause) {
    const problem = `cannot listen on ${host ?? ""}:${port}: ${messageOf(cause)}`;
    throw new KeelsonError("Unavailable", problem, { cause });
  }
  // An error such as running out of file descriptors costs one connection, not the listener.
  server.on("error", (error) => onRefusal?.({ status: 503, error }));

  let closed: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    const ended = new Promise((resolve) => server.close(resolve));
    await Promise.allSettled(answering);
    // A response reaches its socket one event loop turn after it is sent.
    await new Promise(setImmediate);
    for (const socket of sockets) socket.destroy();
    await ended;
  };
  return { port: (server.address() as AddressInfo).port, close: () => (closed ??= close()) };
}

function createServer({ tls, verifier }: ListenerOptions, timeout: number): http.Server {
  const limits = {
    headersTimeout: timeout,
    // This bounds a body that goes on arriving after it was refused.
    requestTimeout: 2 * timeout,
    connectionsCheckingInterval: Math.ceil(timeout / 10),
    // A proxy may forward a whole chain of certificates.
    maxHeaderSize: 64 * 1024,
  };
  const ca = verifier === false ? undefined : verifier.clientCa;
  if (!tls) {
    if (ca === undefined) return http.createServer(limits);
    throw invalidInput("senders can show a certificate only over TLS; give tls, or trust a proxy");
  }
  if (!tls.cert || !tls.key) throw invalidInput("the listener's certificate or key is empty");
  try {
    return https.createServer({
      ...limits,
      cert: tls.cert,
      key: tls.key,
      ca,
      requestCert: ca !== undefined,
      // The verifier refuses, so that a sender gets a status rather than a broken handshake.
      rejectUnauthorized: false,
      // A second handshake could swap the certificate that the first one checked.
      secureOptions: constants.SSL_OP_NO_RENEGOTIATION,
      handshakeTimeout: timeout,
    });
  } catch (cause) {
    const problem = `the listener's certificate and key are not a pair in PEM form: ${messageOf(cause)}`;
    throw new KeelsonError("InvalidInput", problem, { cause });
  }
}

function send(response: http.ServerResponse, { status, text }: Answer, keepAlive: boolean): void {
  response.statusCode = status;
  response.setHeader("content-type", "text/plain; charset=utf-8");
  if (status === 405) response.setHeader("allow", "POST");
  if (status === 408 || !keepAlive) response.setHeader("connection", "close");
  response.end(`${text}\n`);
}
