// Writes and reads the HTTP headers of the Kubernetes API.
import type { IncomingHttpHeaders } from "node:http";
import type { KeelsonError } from "../../objects/errors.js";
import { formatSize, KiB } from "../../objects/size.js";
import { configError, type Impersonation } from "../config/connection-config.js";

export type Headers = Record<string, string | string[]>;

const maxHeaders = 64 * KiB;

export function bearer(token: string, source: string): string {
  const trimmed = token.trim();
  if (/^[ -~]+$/.test(trimmed)) return `Bearer ${trimmed}`;
  const problem = trimmed ? "holds a line break, control or non-ASCII character" : "is empty";
  throw configError(`the token of ${source} ${problem}`);
}

export function impersonationHeaders(impersonation: Impersonation | undefined): Headers {
  if (!impersonation) return {};
  const { user, groups = [], uid, extra = {} } = impersonation;
  const refuse = (problem: string): KeelsonError => configError(`cannot impersonate: ${problem}`);
  let size = 0;
  const encode = (text: string | undefined, what: string): string => {
    // The server ignores an empty user, and the request would run with the caller's own rights.
    if (!text?.trim()) throw refuse(`${what} is empty`);
    size += text.length;
    if (size > maxHeaders) throw refuse(`the names pass the limit of ${formatSize(maxHeaders)}`);
    if (/\p{Cc}/u.test(text)) throw refuse(`${what} holds a control character`);
    if (text !== text.trim()) throw refuse(`${what} starts or ends with a space`);
    // Node writes a header's characters as single bytes, and the server reads them as UTF-8.
    return Buffer.from(text).toString("latin1");
  };
  const headers: Headers = { "impersonate-user": encode(user, "the user name") };
  if (groups.length > 0) headers["impersonate-group"] = groups.map((g) => encode(g, "a group"));
  if (uid !== undefined) headers["impersonate-uid"] = encode(uid, "the UID");
  for (const [key, values] of Object.entries(extra)) {
    const name = encode(key, "an extra key").replace(
      /[^a-z0-9._-]/g,
      (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, "0")}`,
    );
    headers[`impersonate-extra-${name}`] = values.map((value) => encode(value, "an extra value"));
  }
  return headers;
}

/** Node joins repeated Warning headers with commas. */
export function warningsOf({ warning }: IncomingHttpHeaders): string[] {
  if (warning === undefined) return [];
  const text = Buffer.from(warning, "latin1").toString();
  return [...text.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted = ""]) =>
    quoted.replace(/\\(.)/g, "$1"),
  );
}

/** Retry-After, in milliseconds. */
export function retryAfterOf(headers: IncomingHttpHeaders): number | undefined {
  const text = headers["retry-after"] ?? "";
  const wait = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
