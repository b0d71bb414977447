// Sends requests to one API server, with credentials, throttling, timeouts and retries.
import type { IncomingHttpHeaders } from "node:http";
import { onInterruption, throwIfInterrupted, type Signals } from "../../async/interruption.js";
import { SharedTasks } from "../../async/shared-tasks.js";
import { sleep } from "../../async/timers.js";
import { isLoopback } from "../../net/proxy.js";
import { digestOfJson } from "../../objects/digest.js";
import { formatDuration } from "../../objects/duration.js";
import { KeelsonError } from "../../objects/errors.js";
import type { ObjectRef } from "../../objects/identity.js";
import { tryParseJson } from "../../objects/json.js";
import { isFields, type Fields } from "../../objects/kube-object.js";
import { printable } from "../../objects/printable.js";
import { ApiError } from "../api-error.js";
import { Credentials } from "../auth/credentials.js";
import type { LoginListener } from "../auth/login-event.js";
import {
  describeLogin,
  type ConnectionConfig,
  type Credential,
} from "../config/connection-config.js";
import { isStorageInitializing } from "../server-messages.js";
import { ConnectionPool } from "./connection-pool.js";
import { NetworkError, readText, type Exchange } from "./connection.js";
import { retryAfterOf, warningsOf, type Headers } from "./headers.js";
import { retryDelay, mayHaveSucceeded, worthRetrying } from "./retry.js";
import { Throttle } from "./throttle.js";
import type { Timing } from "./timing.js";

export interface ApiRequest {
  method: string;
  path: string;
  headers: Headers;
  body?: string;
  signals: Signals;
  /** Whether the request is idempotent. */
  repeatable: boolean;
  /** Do not retry. */
  once?: boolean;
  /** Bypass the throttle. */
  urgent?: boolean;
  /** Drop the server's warnings. */
  quiet?: boolean;
  /** Ask for gzip. */
  large?: boolean;
  /** Refuse an answer of more bytes. */
  largest?: number;
  /** Stream the response, for up to this many milliseconds. */
  streamFor?: number;
  /** Put a plain-text error, as of `/readyz` or a proxied service, into the message. */
  quotesText?: boolean;
  object?: ObjectRef;
  /** Masks Secret values in the server's messages. */
  scrub?: (text: string) => string;
  /** Masks more in a warning, which goes straight to the listener. */
  maskWarning?: (text: string) => string;
}

interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  text?: string;
  /** The parsed body of an error. */
  json?: unknown;
  chunks?: AsyncIterable<Buffer>;
}

interface Listeners {
  onWarning?: (message: string) => void;
  onLogin?: LoginListener;
}

const rememberedWarnings = 1000;

export class Transport {
  readonly #config: ConnectionConfig;
  readonly #timing: Timing;
  readonly #onWarning: ((message: string) => void) | undefined;
  readonly #pool: ConnectionPool;
  readonly #credentials: Credentials;
  readonly #throttle = new Throttle();
  readonly #warned = new Set<string>();
  readonly #readiness = new SharedTasks<void>();
  readonly #prefix: string;
  readonly #compress: boolean;
  #streams = new AbortController();
  #restarting = false;

  /** Stands for the server's URL and certificate authority. */
  get endpointDigest(): string {
    return digestOfJson([this.#config.server, this.#config.access().authority?.trim()]);
  }

  get connected(): Promise<void> {
    return this.#pool.connected;
  }

  constructor(config: ConnectionConfig, timing: Timing, { onWarning, onLogin }: Listeners = {}) {
    const server = new URL(config.server);
    const access = config.access();
    this.#config = config;
    this.#timing = timing;
    this.#onWarning = onWarning;
    this.#pool = new ConnectionPool(server, access, timing);
    this.#credentials = new Credentials(access.login, describeLogin(config), timing, onLogin);
    this.#prefix = server.pathname.replace(/\/$/, "");
    this.#compress = !access.disableCompression && (!!access.proxy || !isLoopback(server));
  }

  async json(request: ApiRequest): Promise<Fields> {
    const json = tryParseJson((await this.#retrying(request)).text ?? "");
    if (isFields(json)) return json;
    throw this.notJson();
  }

  async text(request: ApiRequest): Promise<{ status: number; text: string }> {
    const { status, text } = await this.#retrying(request);
    if (text !== undefined) return { status, text };
    throw new KeelsonError("Unavailable", `${this.#config.server} answered with broken gzip`);
  }

  notJson(): KeelsonError {
    return new KeelsonError(
      "Unavailable",
      `${this.#config.server} did not answer with JSON; check that this is the address of a Kubernetes API server`,
    );
  }

  /** Iterating throws if the connection is lost. */
  async *stream(
    request: ApiRequest & { streamFor: number },
    onOpen?: () => void,
  ): AsyncGenerator<Buffer> {
    const signals = [...request.signals, this.#streams.signal];
    const { chunks = [] } = await this.#retrying({ ...request, signals });
    onOpen?.();
    yield* chunks;
  }

  /**
   * Drops connections that may answer pings but no requests. Watches end, and resume on a new
   * connection; other requests may finish.
   */
  reconnect(): void {
    const streams = this.#streams;
    this.#streams = new AbortController();
    this.#pool.retire();
    streams.abort(new NetworkError(`${this.#config.server} stopped answering`, "sent"));
  }

  apiError(request: ApiRequest, answer: Answer, afterRetry = false): ApiError {
    const { status, headers, text, json } = answer;
    return new ApiError({
      status,
      body: json,
      text: request.quotesText && headers["content-type"]?.startsWith("text/plain") ? text : "",
      server: this.#config.server,
      login: describeLogin(this.#config),
      object: request.object,
      scrub: request.scrub,
      retryAfter: retryAfterOf(headers),
      afterRetry,
    });
  }

  /** The Authorization header that requests carry now. It logs in if need be, and sends nothing. */
  async authorization(signals: Signals): Promise<string | undefined> {
    return (await this.#credentials.get(signals)).authorization;
  }

  close(): void {
    this.#pool.destroy();
  }

  async #retrying(request: ApiRequest): Promise<Answer> {
    const { signals, repeatable } = request;
    const started = performance.now();
    let firstFailure: number | undefined;
    let afterRetry = false;
    for (let attempts = 1; ; attempts++) {
      try {
        if (this.#restarting)
          await this.#readiness.join(signals, (signal) => this.#awaitReadiness(signal));
        const answer = await this.#authenticated(request);
        if (!request.quiet) this.#warn(request, answer);
        if (answer.status < 300) return answer;
        throw this.apiError(request, answer, afterRetry);
      } catch (error) {
        throwIfInterrupted(signals);
        const { hasConnected } = this.#pool;
        if (error instanceof NetworkError && error.stage === "connecting") {
          this.#restarting = hasConnected;
        }
        if (request.once || !worthRetrying(error, repeatable, attempts)) throw error;
        const deadline = hasConnected
          ? (firstFailure ??= performance.now()) + this.#timing.retry
          : started + this.#timing.firstContact;
        const wait = retryDelay(error, attempts, 2000);
        if (performance.now() + wait > deadline) throw error;
        afterRetry ||= mayHaveSucceeded(error);
        await sleep(wait, ...signals);
      }
    }
  }

  /**
   * A starting API server listens before it has loaded RBAC and CRDs, so it denies allowed requests
   * and omits kinds from discovery. A server that stays unready is used anyway.
   */
  async #awaitReadiness(signal: AbortSignal): Promise<void> {
    const signals = [signal];
    const probe = { method: "GET", path: "/readyz", headers: {}, repeatable: true, signals };
    const deadline = performance.now() + this.#timing.retry / 2;
    while (performance.now() < deadline) {
      const { status } = await this.#authenticated(probe).catch((error: unknown) => {
        // However far the probe got, the requests that wait for it have not been sent.
        throw error instanceof NetworkError
          ? new NetworkError(error.message, "connecting", error)
          : error;
      });
      if (status < 500 && status !== 403 && status !== 429) break;
      await sleep(200, ...signals);
    }
    this.#restarting = false;
  }

  async #authenticated(request: ApiRequest): Promise<Answer> {
    const { signals } = request;
    for (let renewed = false; ; renewed = true) {
      const credential = await this.#credentials.get(signals);
      const attempt = (): Promise<Answer> => this.#attempt(request, credential);
      const answer = await (request.streamFor === undefined && !request.urgent
        ? this.#throttle.run(attempt, shedsLoad, signals)
        : attempt());
      if (answer.status !== 401 || renewed || !this.#credentials.reject(credential)) return answer;
    }
  }

  async #attempt(request: ApiRequest, credential: Credential): Promise<Answer> {
    const { method, body, signals, streamFor } = request;
    const headers: Headers = { "user-agent": "keelson", ...request.headers };
    if (credential.authorization) headers.authorization = credential.authorization;
    if (request.large && this.#compress) headers["accept-encoding"] = "gzip";
    const path = this.#prefix + request.path;
    const exchange = await this.#pool.send({ method, path, headers, body }, credential, signals);

    const stopListening = onInterruption(signals, (error) => exchange.cancel(error));
    const silence = this.#cancelAfter(this.#timing.stall, exchange);
    try {
      const response = await exchange.response;
      const { status, headers } = response;
      if (streamFor !== undefined && status < 300) {
        return { status, headers, chunks: this.#chunks(exchange, signals, streamFor) };
      }
      const text = await readText(exchange, response, () => silence.refresh(), request.largest);
      return { status, headers, text, json: status < 300 ? undefined : tryParseJson(text ?? "") };
    } finally {
      clearTimeout(silence);
      stopListening();
    }
  }

  async *#chunks(exchange: Exchange, signals: Signals, streamFor: number): AsyncGenerator<Buffer> {
    const stopListening = onInterruption(signals, (error) => exchange.cancel(error));
    const overdue = Number.isFinite(streamFor)
      ? this.#cancelAfter(streamFor + this.#timing.stall, exchange).unref()
      : undefined;
    try {
      yield* (await exchange.response).body;
    } catch {
      // exchange.fault(), below, gives a better error.
    } finally {
      clearTimeout(overdue);
      stopListening();
    }
    const fault = exchange.fault();
    if (fault) throw fault;
  }

  #cancelAfter(milliseconds: number, exchange: Exchange): NodeJS.Timeout {
    return setTimeout(() => {
      const message = `${this.#config.server} gave no answer in ${formatDuration(milliseconds)}`;
      exchange.cancel(new NetworkError(message, "sent"));
    }, milliseconds);
  }

  #warn({ scrub = String, maskWarning = String }: ApiRequest, { headers }: Answer): void {
    for (const text of warningsOf(headers)) {
      const warning = printable(maskWarning(scrub(text)));
      if (this.#warned.has(warning)) continue;
      if (this.#warned.size === rememberedWarnings) this.#warned.clear();
      this.#warned.add(warning);
      this.#onWarning?.(warning);
    }
  }
}

/** A new kind's watch cache also answers 429 while it fills, which is no sign of load. */
function shedsLoad({ status, json }: Answer): boolean {
  return status === 429 && !(isFields(json) && isStorageInitializing(String(json.message)));
}
