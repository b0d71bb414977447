// The interface that HTTP/1.1 and HTTP/2 connections share.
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

/** A request in flight. */
export interface Exchange {
  response: Promise<HttpResponse>;
  /** Why the response is incomplete, if it is. Valid once the body has closed. */
  fault(): KeelsonError | undefined;
  cancel(error: KeelsonError): void;
}

export interface Connection {
  readonly hasRoom: boolean;
  readonly closed: boolean;
  send(request: HttpRequest): Exchange;
  /** Accepts no more requests, and closes when those in flight have ended. */
  retire(): void;
  destroy(): void;
}

/** A network failure: no response, or only part of one. */
export class NetworkError extends KeelsonError {
  constructor(
    message: string,
    /** How far the request got. Only one that was `sent` can have had an effect. */
    readonly stage: "connecting" | "refused" | "sent",
    cause?: unknown,
  ) {
    super("Unreachable", message, { cause });
  }
}

export function lostConnection(server: URL, cause?: unknown): NetworkError {
  return new NetworkError(`lost the connection to ${server.origin}`, "sent", cause);
}
