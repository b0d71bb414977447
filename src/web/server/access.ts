// Decides which requests the page's server answers, and what a browser may do with the answers.
import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { KeelsonError } from "../../objects/errors.js";

export const loopback = "127.0.0.1";

type Request = Pick<IncomingMessage, "method" | "headers">;

/** On every answer. With no Trusted Types policy, the page cannot turn text into markup. */
export const securityHeaders = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join("; "),
  "cache-control": "no-store",
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

export function newToken(): string {
  return randomBytes(32).toString("base64url");
}

/** Another Host is a site whose name was pointed at loopback. A browser names its Origin in a write. */
export function checkSite({ method, headers: { host, origin } }: Request, port: number): void {
  const hosts = [loopback, "localhost"].map((name) => new URL(`http://${name}:${port}`).host);
  if (!host || !hosts.includes(host))
    throw new KeelsonError("Forbidden", `this page is served only as ${hosts.join(" and ")}`);
  if (origin === undefined ? method !== "GET" : origin !== `http://${host}`)
    throw new KeelsonError("Forbidden", "only the page itself may send this request");
}

/** The token is in a header, since a cookie would also go to every other port of the host. */
export function hasToken({ headers: { authorization = "" } }: Request, token: string): boolean {
  const digestOf = (text: string): Buffer => hash("sha256", text, "buffer");
  return timingSafeEqual(digestOf(authorization), digestOf(`Bearer ${token}`));
}
