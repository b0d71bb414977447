// Runs an HTTP or HTTPS server whose requests are bounded in size and time, and which closes gracefully.
import { constants } from "node:crypto";
import { once } from "node:events";
import * as http from "node:http";
import * as https from "node:https";
import type { AddressInfo, Socket } from "node:net";
import type { SecureContextOptions } from "node:tls";
import { onInterruption } from "../async/interruption.js";
import { within } from "../async/timers.js";
import { longestDuration, longestDurationText } from "../objects/duration.js";
import { invalidInput, KeelsonError, messageOf } from "../objects/errors.js";
import { formatSize } from "../objects/size.js";

/** A listener that is running. */
export interface RunningListener {
  /** The port that it has bound. */
  readonly port: number;
  /** Answers the requests under way, then ends every connection. It is safe to call more than once. */
  close(this: void): Promise<void>;
}

export interface Answer {
  status: number;
  /** All that the sender learns. */
  text: string;
  contentType?: string;
  /** Why the request was not accepted, for the operator. */
  error?: unknown;
}

export interface Tls {
  cert: string;
  key: string;
  /** If given, senders are asked for a certificate. */
  ca?: string;
}

export interface ServerOptions {
  host?: string;
  port: number;
  tls?: Tls;
  /** Milliseconds for each of the handshake, the headers, and the rest. */
  timeout?: number;
  keepAliveTimeout?: number;
  /** The signal fires at the timeout. */
  answer(this: void, request: http.IncomingMessage, signal: AbortSignal): Promise<Answer>;
  onRefusal?(this: void, refusal: { status: number; error: unknown; address?: string }): void;
}

export interface RunningServer extends RunningListener {
  /** For later handshakes. Open connections go on. */
  setTls(this: void, tls: Tls): void;
}

const defaultTimeout = 10_000;

export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { host, port, timeout = defaultTimeout, onRefusal } = options;
  if (!(timeout >= 1 && timeout <= longestDuration)) {
    throw invalidInput(`a listener's timeout must be from 1ms to ${longestDurationText}`);
  }
  const server = createServer(options, Math.ceil(timeout));
  const sockets = new Set<Socket>();
  const answering = new Set<Promise<unknown>>();

  server.on("connection", (socket: Socket) => {
    sockets.add(socket.on("close", () => sockets.delete(socket)));
  });
  server.on("request", (request: http.IncomingMessage, response: http.ServerResponse) => {
    const address = request.socket.remoteAddress;
    const answered = within(timeout, undefined, async (signal) => {
      const answer = await options
        .answer(request, signal)
        .catch((error: unknown): Answer => ({ status: 500, text: "internal error", error }));
      const sent = send(response, answer, server.listening);
      const { status, error } = answer;
      if (status !== 200) onRefusal?.({ status, error, address });
      // A large answer takes several writes, which closing must not cut off.
      await Promise.race([sent, expiryOf(signal)]);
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
  return {
    port: (server.address() as AddressInfo).port,
    close: () => (closed ??= close()),
    setTls: (tls) => (server as https.Server).setSecureContext(secureContextOf(tls)),
  };
}

/** The body of a POST, or the answer that refuses it. `noun` is what the body holds. */
export function readPost(
  request: http.IncomingMessage,
  { noun, largest }: { noun: string; largest: number },
  signal: AbortSignal,
): Promise<Buffer | Answer> {
  return new Promise((resolve) => {
    if (request.method !== "POST") return resolve(refusal(405, `send ${noun}s with POST`));
    const tooLarge = (): void =>
      resolve(refusal(413, `an ${noun} is at most ${formatSize(largest)}`));
    if (Number(request.headers["content-length"]) > largest) return tooLarge();
    onInterruption([signal], () => resolve(refusal(408, `the ${noun} did not arrive in time`)));
    const chunks: Buffer[] = [];
    let size = 0;
    request
      .on("data", (chunk: Buffer) => {
        if ((size += chunk.length) > largest) tooLarge();
        else chunks.push(chunk);
      })
      .on("end", () => resolve(Buffer.concat(chunks)))
      .on("error", () => resolve(refusal(400, `the ${noun} was cut short`)));
  });
}

export function pathOf(request: http.IncomingMessage): string {
  return request.url?.split("?")[0] ?? "";
}

export function refusal(status: number, text: string): Answer {
  return { status, text, error: invalidInput(text) };
}

export function expiryOf(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => onInterruption([signal], () => resolve()));
}

function createServer({ tls, keepAliveTimeout }: ServerOptions, timeout: number): http.Server {
  const limits = {
    headersTimeout: timeout,
    // This bounds a body that goes on arriving after it was refused.
    requestTimeout: 2 * timeout,
    connectionsCheckingInterval: Math.ceil(timeout / 10),
    keepAliveTimeout,
    // A proxy may forward a whole chain of certificates.
    maxHeaderSize: 64 * 1024,
  };
  if (!tls) return http.createServer(limits);
  if (!tls.cert || !tls.key) throw invalidInput("the listener's certificate or key is empty");
  try {
    return https.createServer({
      ...limits,
      ...secureContextOf(tls),
      requestCert: tls.ca !== undefined,
      // The verifier refuses, so that a sender gets a status rather than a broken handshake.
      rejectUnauthorized: false,
      handshakeTimeout: timeout,
    });
  } catch (cause) {
    const problem = `the listener's certificate and key are not a pair in PEM form: ${messageOf(cause)}`;
    throw new KeelsonError("InvalidInput", problem, { cause });
  }
}

function secureContextOf({ cert, key, ca }: Tls): SecureContextOptions {
  // A second handshake could swap the certificate that the first one checked.
  return { cert, key, ca, secureOptions: constants.SSL_OP_NO_RENEGOTIATION };
}

/** Resolves once the answer is written, or the connection is gone. */
function send(response: http.ServerResponse, answer: Answer, keepAlive: boolean): Promise<void> {
  const { status, text, contentType = "text/plain; charset=utf-8" } = answer;
  response.statusCode = status;
  response.setHeader("content-type", contentType);
  if (status === 405) response.setHeader("allow", "POST");
  if (status === 408 || !keepAlive) response.setHeader("connection", "close");
  return new Promise((resolve) => {
    if (response.destroyed) return resolve();
    response.once("close", resolve).end(`${text}\n`);
  });
}
