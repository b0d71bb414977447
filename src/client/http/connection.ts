// What HTTP/1.1 and HTTP/2 connections share: their interface, errors and bodies.
import type { IncomingHttpHeaders } from "node:http";
import type { Readable } from "node:stream";
import { promisify } from "node:util";
import { KeelsonError } from "../../objects/errors.js";
import { formatSize, MiB } from "../../objects/size.js";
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

const largestBody = 256 * MiB;
/** An error can quote the request's object, of up to 3 MiB, more than once. */
const largestError = 8 * MiB;

/** Undefined if the body cannot be decompressed. */
export async function readText(
  exchange: Exchange,
  { status, headers, body }: HttpResponse,
  onProgress: () => void,
  largest = largestBody,
): Promise<string | undefined> {
  const limit = status < 300 ? largest : largestError;
  const chunks: Buffer[] = [];
  let size = 0;
  body.on("data", (chunk: Buffer) => {
    onProgress();
    if ((size += chunk.length) <= limit) chunks.push(chunk);
    else exchange.cancel(tooLarge(limit));
  });
  if (!body.destroyed) await new Promise((resolve) => body.on("end", resolve).on("close", resolve));
  const fault = exchange.fault();
  if (fault) throw fault;
  try {
    let bytes = Buffer.concat(chunks);
    if (headers["content-encoding"] === "gzip") {
      const { gunzip } = await import("node:zlib");
      bytes = await promisify(gunzip)(bytes, { maxOutputLength: limit });
    }
    return bytes.toString();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw tooLarge(limit);
    return undefined;
  }
}

function tooLarge(limit: number): KeelsonError {
  const message = `the server's answer is larger than the limit of ${formatSize(limit)}`;
  return new KeelsonError("Unavailable", message, { retryable: false });
}
