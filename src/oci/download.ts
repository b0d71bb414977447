// Sends one HTTP request to a registry or a chart repository, with redirects, a size limit and
// an idle timeout.
import type { IncomingHttpHeaders } from "node:http";
import { DialError } from "../net/dial-error.js";
import { request, type TlsSettings } from "../net/request.js";
import { trustAdvice } from "../net/trust.js";
import { abortError, KeelsonError, type ErrorCode } from "../objects/errors.js";
import { maxRedirects, stallMilliseconds } from "./limits.js";

/** What to tell the user to do about each failure. It depends on where their settings come from. */
export type Remedies = Partial<Record<DialError["fault"] | "noLogin" | "badLogin", string>>;

export interface DownloadOptions {
  accept?: string;
  head?: boolean;
  /** Sent to the origin of the first URL, and to no other. */
  authorization?: string;
  /** Only its `ca` holds for other origins. */
  tls?: TlsSettings;
  /** The ETag of a copy. If that is current, the status is 304. */
  unless?: string;
  remedies?: Remedies;
  limit: { bytes: number; error: () => KeelsonError };
  signal: AbortSignal;
}

export interface Answer {
  /** The URL after redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  /** Empty unless the status is 200. */
  body: Buffer;
}

const redirects = [301, 302, 303, 307, 308];

export async function download(first: URL, options: DownloadOptions): Promise<Answer> {
  const { accept = "*/*", authorization, tls, unless, limit } = options;
  let url = first;
  const stalled = new AbortController();
  const signal = AbortSignal.any([options.signal, stalled.signal]);
  const silence = setTimeout(() => {
    const message = `${url.host} sent nothing for ${stallMilliseconds / 1000} s`;
    stalled.abort(new KeelsonError("Timeout", message));
  }, stallMilliseconds);

  try {
    for (let hop = 0; hop <= maxRedirects; hop++) {
      const isFirst = url.origin === first.origin;
      const response = await request(url, {
        method: options.head ? "HEAD" : "GET",
        headers: {
          accept,
          "accept-encoding": "identity",
          "user-agent": "keelson",
          ...(unless && { "if-none-match": unless }),
          ...(authorization && isFirst && { authorization }),
        },
        tls: tlsFor(url, first, tls),
        signal,
      });
      const { statusCode: status = 0, headers } = response;
      silence.refresh();
      if (status === 200) {
        const body = await readBody(response, limit, () => silence.refresh());
        return { url, status, headers, body };
      }
      // Reading what has all arrived keeps the connection for the next request.
      if (response.complete) response.resume();
      else response.destroy();
      const location = redirects.includes(status) ? headers.location : undefined;
      if (location === undefined) return { url, status, headers, body: Buffer.alloc(0) };
      url = nextUrl(url, location);
    }
    throw new KeelsonError("Rejected", `${first.host} redirects more than ${maxRedirects} times`);
  } catch (error) {
    if (signal.aborted) throw abortError(signal);
    throw explain(url, error, { ...defaultRemedies, ...options.remedies });
  } finally {
    clearTimeout(silence);
  }
}

/** A client certificate, or leave to skip verification, is for the origin of `home` alone. */
export function tlsFor(url: URL, home: URL, tls: TlsSettings | undefined): TlsSettings | undefined {
  return url.origin === home.origin ? tls : { ca: tls?.ca };
}

/** Resolves the URL of a redirect or a token server. Refuses a downgrade from TLS. */
export function nextUrl(from: URL, location: string): URL {
  const url = URL.parse(location, from.href);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new KeelsonError("Rejected", `${from.host} points to an address that cannot be used`);
  }
  if (from.protocol === "https:" && url.protocol !== "https:") {
    throw new KeelsonError("Rejected", `${from.host} points to an address without TLS`);
  }
  return url;
}

async function readBody(
  body: AsyncIterable<Uint8Array>,
  limit: DownloadOptions["limit"],
  onProgress: () => void,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    if ((size += chunk.length) > limit.bytes) throw limit.error();
    chunks.push(chunk);
    onProgress();
  }
  return Buffer.concat(chunks);
}

const defaultRemedies: Remedies = {
  authority: trustAdvice,
  scheme: "set plainHTTP if that is intended",
};

/** The body is never quoted: whoever names a server must not get to read other servers. */
export function refusalOf(
  { url, status }: Answer,
  remedies: { login: string | undefined; missing: string },
): [ErrorCode, string] {
  const problem = `${url.host} answered ${status}`;
  if (status === 401 || status === 403) {
    return [status === 401 ? "Unauthorized" : "Forbidden", `${problem}; ${remedies.login}`];
  }
  if (status === 404) return ["NotFound", `${problem}; ${remedies.missing}`];
  const transient = status === 408 || status === 429 || status >= 500;
  return [transient ? "Unavailable" : "Rejected", problem];
}

/** No cause is kept: it may hold a signed URL, or what the server sent. */
function explain(url: URL, error: unknown, remedies: Remedies): KeelsonError {
  if (error instanceof DialError) {
    return new KeelsonError(
      "Unreachable",
      [error.message, remedies[error.fault] ?? []].flat().join("; "),
    );
  }
  if (error instanceof KeelsonError) return error;
  const { code = "no answer" } = error as NodeJS.ErrnoException;
  return new KeelsonError("Unreachable", `the connection to ${url.host} failed (${code})`);
}
