// Sends one HTTP request to a registry, with redirects, a size limit and an idle timeout.
import { abortError, KeelsonError } from "../objects/errors.js";
import { maxRedirects, stallMilliseconds } from "./limits.js";

export interface DownloadOptions {
  accept?: string;
  head?: boolean;
  /** Sent to the origin of the first URL, and to no other. */
  authorization?: string;
  limit: { bytes: number; error: () => KeelsonError };
  signal: AbortSignal;
}

export interface Answer {
  /** The URL after redirects. */
  url: URL;
  status: number;
  headers: Headers;
  /** Empty unless the status is 200. */
  body: Buffer;
}

const redirects = [301, 302, 303, 307, 308];

export async function download(first: URL, options: DownloadOptions): Promise<Answer> {
  const { accept = "*/*", authorization, limit } = options;
  let url = first;
  const stalled = new AbortController();
  const signal = AbortSignal.any([options.signal, stalled.signal]);
  const silence = setTimeout(() => {
    const message = `${url.host} sent nothing for ${stallMilliseconds / 1000} s`;
    stalled.abort(new KeelsonError("Timeout", message));
  }, stallMilliseconds);

  try {
    for (let hop = 0; hop <= maxRedirects; hop++) {
      const sent = new Headers({ accept, "accept-encoding": "identity", "user-agent": "keelson" });
      if (authorization && url.origin === first.origin) sent.set("authorization", authorization);
      const { status, headers, body } = await fetch(url, {
        method: options.head ? "HEAD" : "GET",
        headers: sent,
        redirect: "manual",
        signal,
      });
      silence.refresh();
      if (status === 200 && body) {
        return { url, status, headers, body: await readBody(body, limit, () => silence.refresh()) };
      }
      await body?.cancel();
      const location = redirects.includes(status) ? headers.get("location") : null;
      if (location === null) return { url, status, headers, body: Buffer.alloc(0) };
      url = nextUrl(url, location);
    }
    throw new KeelsonError("Rejected", `${first.host} redirects more than ${maxRedirects} times`);
  } catch (error) {
    if (signal.aborted) throw abortError(signal);
    throw error instanceof KeelsonError ? error : unreachable(url, error);
  } finally {
    clearTimeout(silence);
  }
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

/** Only the cause's code is kept: the rest may hold a signed URL, or what the server sent. */
function unreachable(url: URL, error: unknown): KeelsonError {
  const { code = "no answer" } = (error as { cause?: { code?: string } }).cause ?? {};
  const hint = /^ERR_SSL_(WRONG_VERSION|PACKET_LENGTH)/.test(code)
    ? "; if it has no TLS, set plainHTTP"
    : "";
  return new KeelsonError("Unreachable", `the connection to ${url.host} failed (${code})${hint}`);
}
