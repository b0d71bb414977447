// Sends a request to any path of the API server, and to nothing else.
import { scrubEmbeddedSecrets, scrubSecret } from "../../masking/text-masking.js";
import { checkOptions, type Choices } from "../../objects/check-options.js";
import { invalidInput, messageOf } from "../../objects/errors.js";
import { escapedForYaml, stringifyJson, tryParseJson } from "../../objects/json.js";
import type { Headers } from "../http/headers.js";
import { withQuery, type Session } from "./resource-endpoint.js";

/** What to send to a path. */
export interface RequestOptions {
  /** By default `GET`. */
  method?: "GET" | "HEAD" | "OPTIONS" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Parameters, which are encoded and added to the path. A list repeats its parameter. */
  query?: Record<string, string | number | boolean | readonly string[] | undefined>;
  /** Text is sent as it is, and anything else as JSON. */
  body?: unknown;
  /** The body's media type. By default JSON, and for `PATCH` a merge patch. */
  contentType?: string;
  /** The media types to ask for. By default JSON, or else any. */
  accept?: string;
  /**
   * Refuse an answer of more bytes.
   * @internal
   */
  largest?: number;
  /** Ends the call. */
  signal?: AbortSignal;
}

/** A successful answer to {@link KubeClient.request}. */
export interface RawResponse {
  /** The HTTP status. */
  status: number;
  /** The body, read as UTF-8. */
  text: string;
  /** Parses the body, whose type is not checked. Throws `Unavailable` if it is not JSON. */
  json<T = unknown>(): T;
}

/** Even a second PUT or DELETE could hit what someone else has written since the first. */
const reads = ["GET", "HEAD", "OPTIONS"];
const methods = [...reads, "POST", "PUT", "PATCH", "DELETE"];
/** A `dryRun` beside the method, and not in `query`, would be a real write. */
const choices: Choices<RequestOptions> = {
  method: [],
  query: [],
  body: [],
  contentType: [],
  accept: [],
  largest: [],
  signal: [],
};

export async function rawRequest(
  { transport, headers: impersonation, lifetime }: Session,
  path: string,
  options: RequestOptions,
): Promise<RawResponse> {
  checkOptions(options, choices);
  const { method = "GET", query = {}, body, accept = "application/json, */*" } = options;
  if (!methods.includes(method)) {
    throw invalidInput(`${JSON.stringify(method)} is none of the methods ${methods.join(", ")}`);
  }
  checkPath(path);
  const headers: Headers = { ...impersonation, accept: mediaType(accept) };
  if (body !== undefined) {
    const usual = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    headers["content-type"] = mediaType(options.contentType ?? usual);
  }
  const scrub = /\/secrets([/?]|$)/.test(path) ? scrubSecret : scrubEmbeddedSecrets;
  const { status, text } = await transport.text({
    method,
    path: withQuery(path, query),
    headers,
    body: encode(body),
    repeatable: reads.includes(method),
    signals: [options.signal, ...lifetime],
    large: true,
    quotesText: true,
    largest: options.largest,
    scrub: (message) => scrub(message, typeof body === "string" ? tryParseJson(body) : body),
  });
  const json = <T>(): T => {
    const parsed = tryParseJson(text);
    if (parsed === undefined) throw transport.notJson();
    return parsed as T;
  };
  return { status, text, json };
}

/** Behind a gateway, the server's URL ends in a path, and `..` would lead to another cluster. */
function checkPath(path: string): void {
  const refuse = (problem: string): never => {
    throw invalidInput(`${JSON.stringify(path)} cannot be the path of a request: ${problem}`);
  };
  if (typeof path !== "string" || !/^\/(?!\/)/.test(path)) {
    refuse('it must start with one "/", and name no host');
  }
  if (/[^!-~]|[#\\]/.test(path)) refuse("encode its parts with encodeURIComponent");
  const [route = ""] = path.split("?");
  if (route.split(/\/|%2f/i).some((segment) => /^(\.|%2e){1,2}$/i.test(segment))) {
    refuse('it has a segment "." or ".."');
  }
}

function mediaType(text: string): string {
  if (/^[ -~]+$/.test(text)) return text;
  throw invalidInput(`${JSON.stringify(text)} cannot be a media type`);
}

function encode(body: unknown): string | undefined {
  if (body === undefined || typeof body === "string") return body;
  if (ArrayBuffer.isView(body) || body instanceof ArrayBuffer) {
    throw invalidInput("the body of a request must be text or JSON, not bytes");
  }
  try {
    // The server reads an apply's body as YAML.
    return escapedForYaml(stringifyJson(body));
  } catch (cause) {
    throw invalidInput(`the request's body cannot be written as JSON: ${messageOf(cause)}`);
  }
}
