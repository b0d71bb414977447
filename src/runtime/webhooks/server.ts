// Runs the HTTPS server that the API server calls for admission webhooks.
import type { IncomingMessage } from "node:http";
import { within } from "../../async/timers.js";
import { invalidInput, KeelsonError, messageOf } from "../../objects/errors.js";
import { MiB } from "../../objects/size.js";
import {
  expiryOf,
  pathOf,
  readPost,
  refusal,
  startServer,
  type Answer,
  type RunningListener,
  type RunningServer,
  type Tls,
} from "../http-server.js";
import { followKeyPair, readKeyPair } from "./certificate-files.js";
import { failedWith, parseReview, printReview, review } from "./review.js";
import { byPath, phases, type AdmissionWebhook, type Phase } from "./webhook.js";

/** Where {@link serveWebhooks} listens, and with which certificate. */
export interface WebhookServerOptions {
  /** The folder with `tls.crt` and `tls.key`, as a mounted Secret has them. A renewal needs no restart. */
  certificate: string;
  /** The address to bind. By default all of them. */
  host?: string;
  /** The port to bind; 0 for a free one. By default 9443. */
  port?: number;

  /** Called when a handler fails, a request is refused, or a renewed pair is unusable. Must not throw. */
  onError?: (error: unknown) => void;
}

interface Serving extends Omit<WebhookServerOptions, "certificate"> {
  /** Tells whoever asks why a handler failed. */
  showsErrors?: boolean;
}

const defaultPort = 9443;
const healthPath = "/healthz";
/** The API server takes 3 MiB for an object, and a review has the old one too. */
const reviewBody = { noun: "AdmissionReview", largest: 7 * MiB };
/** Longer than the API server's 90 seconds, so that it never sends on a connection being closed. */
const keepAliveTimeout = 120_000;

/**
 * Serves admission webhooks, and `GET /healthz`. Rejects with `InvalidInput` for unusable options
 * or certificate files, and with `Unavailable` if the address cannot be bound.
 */
export async function serveWebhooks(
  webhooks: readonly AdmissionWebhook[],
  options: WebhookServerOptions,
): Promise<RunningListener> {
  const { certificate, onError = (): void => undefined } = options;
  if (!certificate) throw invalidInput("a webhook server needs the folder of its certificate");
  const pair = await readKeyPair(certificate);
  const { port, close, setTls } = await startWebhookServer(webhooks, pair, options);
  const closing = new AbortController();
  void followKeyPair(certificate, pair, { onRenewal: setTls, onError }, closing.signal);
  return {
    port,
    close() {
      closing.abort();
      return close();
    },
  };
}

export function startWebhookServer(
  webhooks: readonly AdmissionWebhook[],
  tls: Tls,
  options: Serving,
): Promise<RunningServer> {
  const { host, port = defaultPort, onError } = options;
  const routes = new Map(
    phases.flatMap((phase) =>
      [...byPath(webhooks, phase)].map(([path, webhook]) => [path, { webhook, phase }] as const),
    ),
  );
  return startServer({
    host,
    port,
    tls,
    keepAliveTimeout,
    async answer(request, signal) {
      if (pathOf(request) === healthPath) return { status: 200, text: "ok" };
      const route = routes.get(pathOf(request));
      if (!route) return refusal(404, "no webhook has this path");
      return await answerReview(request, route, options, signal);
    },
    onRefusal({ status, error: cause, address = "a client" }) {
      const problem = `the webhook server answered ${address} with ${status}: ${messageOf(cause)}`;
      onError?.(new KeelsonError(status < 500 ? "InvalidInput" : "Unavailable", problem));
    },
  });
}

async function answerReview(
  incoming: IncomingMessage,
  { webhook, phase }: { webhook: AdmissionWebhook; phase: Phase },
  { onError, showsErrors }: Serving,
  arrival: AbortSignal,
): Promise<Answer> {
  const body = await readPost(incoming, reviewBody, arrival);
  if (!Buffer.isBuffer(body)) return body;
  const request = parseReview(body);
  if (!request) return refusal(400, "the body is no AdmissionReview of admission.k8s.io/v1");
  const { timeoutSeconds } = webhook.options;
  const verdict = await within(timeoutSeconds * 1000, undefined, (signal) =>
    Promise.race([expiryOf(signal), review(webhook, phase, request, signal)]),
  );
  if (!verdict) return refusal(503, `${webhook.name} did not ${phase} within ${timeoutSeconds}s`);
  const { error } = verdict;
  if (error) onError?.(error);
  const response = error && showsErrors ? failedWith(error.message) : verdict.response;
  return { status: 200, contentType: "application/json", text: printReview(request, response) };
}
