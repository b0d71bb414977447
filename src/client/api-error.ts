// Turns the API server's error responses into ApiErrors.
import { KeelsonError, type ErrorCode } from "../objects/errors.js";
import { fieldAt } from "../objects/field-path.js";
import type { ObjectRef } from "../objects/identity.js";
import { printable } from "../objects/printable.js";
import { isPermanentFault, isWebhookDown, withoutQuotedObject } from "./server-messages.js";

/** One of the server's reasons for refusing a request. */
export interface ApiErrorCause {
  /** A stable word, such as `FieldValueInvalid`. */
  reason?: string;
  /** A description for people. */
  message?: string;
  /** The field concerned. */
  field?: string;
}

/** @internal */
interface ErrorResponse {
  status: number;
  /** The parsed body: a Status, if the API server itself answered. */
  body: unknown;
  /** The body, if it is plain text that is worth quoting. */
  text?: string;
  server: string;
  /** Whose credentials were sent. */
  login: string;
  object?: ObjectRef;
  retryAfter?: number;
  afterRetry?: boolean;
  scrub?: (text: string) => string;
}

const codes: Record<number, ErrorCode> = {
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  408: "Unavailable",
  409: "Conflict",
  429: "Unavailable",
};

const longestQuote = 4096;

/** An error response of the API server. */
export class ApiError extends KeelsonError {
  /** The name of the class. */
  override name = "ApiError";
  /** The HTTP status. */
  readonly status: number;
  /** The server's word for the failure, such as `AlreadyExists`; empty if it gave none. */
  readonly reason: string;
  /** The fields or managers at fault. */
  readonly causes: ApiErrorCause[];
  /**
   * What a 404 says is missing. `kind` is the resource's plural, such as `namespaces`.
   * @internal
   */
  readonly missing?: { kind?: string; name?: string };
  /**
   * An earlier attempt lost its response, so its success may be the cause of this error.
   * @internal
   */
  readonly afterRetry: boolean;
  /**
   * Retry-After, in milliseconds.
   * @internal
   */
  readonly retryAfter: number | undefined;
  /** @internal */
  readonly webhookFailed: boolean;

  /** @internal */
  constructor(response: ErrorResponse) {
    const { status, scrub = (text) => text } = response;
    const body = fieldAt(response.body, "kind") === "Status" ? response.body : undefined;
    const clean = (text: string | undefined): string | undefined => text && printable(scrub(text));
    const message = textAt(body, "message") ?? "";
    const listed = fieldAt(body, "details", "causes");
    const causes: unknown[] = Array.isArray(listed) ? listed : [];
    const abridged = causes
      .map((cause) => textAt(cause, "message") ?? "")
      .reduce((text, cause) => text.replace(cause, () => withoutQuotedObject(cause)), message);
    const serverMessage = clean(abridged) ?? "";
    super(codeOf(status, body && message), describe(response, serverMessage), {
      object: response.object,
    });
    this.status = status;
    this.reason = textAt(body, "reason") ?? "";
    this.causes = causes.map((cause) => ({
      reason: textAt(cause, "reason"),
      message: clean(withoutQuotedObject(textAt(cause, "message") ?? "") || undefined),
      field: textAt(cause, "field"),
    }));
    if (status === 404 && body) {
      const details = fieldAt(body, "details");
      this.missing = { kind: textAt(details, "kind"), name: textAt(details, "name") };
    }
    this.afterRetry = response.afterRetry ?? false;
    this.retryAfter = response.retryAfter;
    this.webhookFailed = status >= 500 && isWebhookDown(message);
  }
}

function codeOf(status: number, message: unknown): ErrorCode {
  // A bare 404 comes from a gateway or an unserved path, and says nothing of the object.
  if (typeof message !== "string") {
    return status === 404 || status >= 500 ? "Unavailable" : (codes[status] ?? "Rejected");
  }
  if (status < 500) return codes[status] ?? "Rejected";
  // A webhook may be starting, so its failure is retryable whatever else the message says.
  return !isWebhookDown(message) && isPermanentFault(message) ? "Rejected" : "Unavailable";
}

function describe(response: ErrorResponse, serverMessage: string): string {
  const { status, server, login, scrub } = response;
  if (status === 401) {
    return `${server} rejected the credentials of ${login}: they are wrong or have expired; log in again or renew them`;
  }
  if (serverMessage) return serverMessage;
  const text = response.text?.trim();
  if (text) {
    const quoted = (scrub?.(text) ?? text).slice(0, longestQuote).replace(/\s+/g, " ");
    return `${server} answered HTTP ${status}: ${printable(quoted)}`;
  }
  const advice =
    status >= 500 || status === 429
      ? "it is overloaded, or an API behind it is down"
      : "check that this is the address of a Kubernetes API server";
  return `${server} answered HTTP ${status}; ${advice}`;
}

function textAt(root: unknown, key: string): string | undefined {
  const value = fieldAt(root, key);
  return typeof value === "string" ? value : undefined;
}
