import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import { KeelsonError } from "../../objects/errors.js";
import type { Headers } from "./headers.js";

export interface HttpRequest {
  method: string;
  path: string;
  headers: Headers;
  body: string | undefined;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
}

/** One request under way. */
export interface Exchange {
  response: Promise<HttpResponse>;
  /** Why the response is not whole, asked once its body has closed; undefined when it is. */
  fault(): KeelsonError | undefined;
  /** Ends it, with `error` as its fault. */
  cancel(error: KeelsonError): void;
}

/** A way to the server, over either version of HTTP. */
export interface Connection {
  /** Whether it can take another request now. */
  readonly hasRoom: boolean;
  readonly closed: boolean;
  send(request: HttpRequest): Exchange;
  /** Takes no more requests, and closes when those under way have ended. */
  retire(): void;
  destroy(): void;
}

/** The server gave no answer, or only part of one. */
export class LinkError extends KeelsonError {
  constructor(
    message: string,
    /** How far the request got. Only one that was `sent` can have had an effect. */
    readonly stage: "connecting" | "refused" | "sent",
    cause?: unknown,
  ) {
    super("Unreachable", message, { cause });
  }
}

export function lostConnection(server: URL, cause?: unknown): LinkError {
  return new LinkError(`lost the connection to ${server.origin}`, "sent", cause);
}
