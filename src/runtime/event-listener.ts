// Runs the HTTP or HTTPS server that receives events from other clusters.
import { invalidInput } from "../objects/errors.js";
import { answerRequest, type EventHandling } from "./event-request.js";
import { startServer, type RunningListener } from "./http-server.js";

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

/**
 * Serves `POST /v1/<component>/event`, by which another cluster asks for a reconcile. Rejects with
 * `InvalidInput` for unusable options, and with `Unavailable` if the address cannot be bound.
 */
export async function listenForEvents(options: ListenerOptions): Promise<RunningListener> {
  const { component, host, port, tls, timeout, verifier, onRefusal } = options;
  if (!component) throw invalidInput("a listener needs a component name");
  if (!verifier && verifier !== false) {
    throw invalidInput("a listener needs a verifier, or false to accept anyone");
  }
  const ca = verifier === false ? undefined : verifier.clientCa;
  if (!tls && ca !== undefined) {
    throw invalidInput("senders can show a certificate only over TLS; give tls, or trust a proxy");
  }
  const path = `/v1/${encodeURIComponent(component)}/event`;
  return await startServer({
    host,
    port,
    tls: tls && { ...tls, ca },
    timeout,
    answer: (request, signal) => answerRequest(request, path, options, signal),
    onRefusal,
  });
}
