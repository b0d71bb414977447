// One HTTP/2 session. It is pinged, and keeps the process alive, only while in use.
import {
  connect,
  constants,
  type ClientHttp2Session,
  type ClientHttp2Stream,
  type Settings,
} from "node:http2";
import type { Socket } from "node:net";
import type { KeelsonError } from "../../objects/errors.js";
import { MiB } from "../../objects/size.js";
import {
  lostConnection,
  NetworkError,
  type Connection,
  type Exchange,
  type HttpRequest,
  type HttpResponse,
} from "./connection.js";
import type { Timing } from "./timing.js";

/** With the default window of 64 KiB, a large list would cost a round trip for each 64 KiB. */
const streamWindow = 8 * MiB;
const connectionWindow = 2 ** 30;
/** Assumed until the server's settings arrive, so that the first requests need not wait. */
const usualStreamLimit = 100;

export class Http2Connection implements Connection {
  readonly #session: ClientHttp2Session;
  readonly #pinger: NodeJS.Timeout;
  #streamLimit = usualStreamLimit;
  #streams = 0;
  #lastUsed = performance.now();
  #awaitingPong = false;
  #retired = false;
  /** After a GOAWAY, streams above this one were not processed. */
  #lastAccepted = Infinity;

  constructor(
    private readonly socket: Socket,
    private readonly server: URL,
    private readonly timing: Timing,
  ) {
    this.#session = connect(server.origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: streamWindow },
      maxSessionMemory: 1024,
    });
    // Runs after pending input is read, so that a busy process does not miss a pong.
    this.#pinger = setInterval(() => setImmediate(() => this.#check()), timing.ping).unref();
    this.#session
      .on("connect", () => this.closed || this.#session.setLocalWindowSize(connectionWindow))
      .on("remoteSettings", ({ maxConcurrentStreams = usualStreamLimit }: Settings) => {
        this.#streamLimit = Math.max(1, maxConcurrentStreams);
      })
      .on("goaway", (_, lastStream: number) => {
        this.#lastAccepted = lastStream;
        this.retire();
      })
      .on("error", () => this.destroy())
      .on("close", () => this.destroy())
      .unref();
  }

  get closed(): boolean {
    return this.#session.destroyed;
  }

  get hasRoom(): boolean {
    const usable = !this.#retired && !this.#session.closed && !this.closed;
    return usable && this.#streams < this.#streamLimit;
  }

  send({ method, path, headers, body }: HttpRequest): Exchange {
    const stream = this.#session.request(
      // Node's own :authority lacks the brackets of an IPv6 address.
      { ":method": method, ":authority": this.server.host, ":path": path, ...headers },
      { endStream: body === undefined },
    );
    if (this.#streams++ === 0) this.#session.ref();
    let cancelled: KeelsonError | undefined;
    let cause: unknown;
    let complete = false;
    let answered = false;
    const fault = (): KeelsonError | undefined =>
      complete ? undefined : (cancelled ?? this.#explain(stream, cause));
    const response = new Promise<HttpResponse>((resolve, reject) => {
      stream
        .on("response", (head) => {
          answered = true;
          resolve({ status: head[":status"] ?? 0, headers: head, body: stream });
        })
        // A lost connection also ends the stream, and only rstCode shows the difference.
        .on("end", () => (complete = !stream.rstCode && !cancelled))
        .on("error", (error: unknown) => (cause = error))
        .on("close", () => {
          this.#release();
          if (!answered) reject(cancelled ?? this.#explain(stream, cause));
        });
    });
    if (body !== undefined) stream.end(body);
    const cancel = (error: KeelsonError): void => {
      cancelled ??= error;
      stream.close(constants.NGHTTP2_CANCEL);
      stream.destroy();
    };
    return { response, fault, cancel };
  }

  retire(): void {
    this.#retired = true;
    if (this.#streams === 0) this.destroy();
  }

  destroy(): void {
    clearInterval(this.#pinger);
    this.#session.destroy();
    this.socket.destroy();
  }

  #release(): void {
    if (--this.#streams > 0) return;
    this.#lastUsed = performance.now();
    if (this.#retired) this.destroy();
    else this.#session.unref();
  }

  #check(): void {
    const idle = this.#streams === 0;
    const unwanted = idle && performance.now() - this.#lastUsed >= this.timing.idle;
    if (this.closed || this.#awaitingPong || unwanted) return this.destroy();
    if (idle || this.#session.connecting) return;
    // Node sends no pings after a GOAWAY; the streams' own deadlines then bound the wait.
    if (this.#session.closed) return;
    this.#awaitingPong = true;
    this.#session.ping(() => (this.#awaitingPong = false));
  }

  #explain({ id = Infinity, rstCode }: ClientHttp2Stream, cause: unknown): NetworkError {
    const refused = rstCode === constants.NGHTTP2_REFUSED_STREAM || id > this.#lastAccepted;
    if (!refused) return lostConnection(this.server, cause);
    return new NetworkError(`${this.server.origin} is not taking requests`, "refused", cause);
  }
}
