// Handles one request to the event listener: reads the body, verifies the sender, picks the status.
import type { IncomingMessage } from "node:http";
import { ApiError } from "../client/api-error.js";
import { abortError, hasCode, messageOf, type ErrorCode } from "../objects/errors.js";
import { KiB } from "../objects/size.js";
import { parseChangeEvent, type ChangeEvent } from "./change-event.js";
import { expiryOf, pathOf, readPost, refusal, type Answer } from "./http-server.js";

/** Decides who may send an event. */
export interface EventVerifier {
  /** If given, TLS asks senders for a certificate and checks it against these PEM authorities. */
  readonly clientCa?: string;
  /**
   * Resolves to accept the event. To refuse it, throw a {@link KeelsonError} with the code
   * `Unauthorized` (401) or `Forbidden` (403). Any other error is answered with 503. The sender
   * never sees an error's message.
   */
  verify(event: ChangeEvent, request: IncomingMessage, signal: AbortSignal): Promise<void>;
}

/** How a listener verifies and handles events. */
export interface EventHandling {
  /** Who may send them. With `false`, anyone who can reach the listener. */
  verifier: EventVerifier | false;
  /**
   * Called with each verified event, before its sender is answered. Throw a `NotFound`
   * {@link KeelsonError} for 404; any other error is answered with 503.
   */
  onEvent(this: void, event: ChangeEvent, signal: AbortSignal): void | Promise<void>;
}

const eventBody = { noun: "event", largest: 16 * KiB };

/** Always answers, at the latest when the signal fires. */
export async function answerRequest(
  request: IncomingMessage,
  path: string,
  handling: EventHandling,
  signal: AbortSignal,
): Promise<Answer> {
  if (pathOf(request) !== path) return refusal(404, "no such path");
  const body = await readPost(request, eventBody, signal);
  if (!Buffer.isBuffer(body)) return body;
  const late = expiryOf(signal).then(() => unavailable(abortError(signal)));
  return Promise.race([deliver(body, request, handling, signal), late]);
}

async function deliver(
  body: Buffer,
  request: IncomingMessage,
  { verifier, onEvent }: EventHandling,
  signal: AbortSignal,
): Promise<Answer> {
  let event: ChangeEvent;
  try {
    event = parseChangeEvent(body);
  } catch (error) {
    return refusal(400, messageOf(error));
  }
  try {
    if (verifier !== false) await verifier.verify(event, request, signal);
  } catch (error) {
    if (isDenial(error, "Unauthorized")) return { status: 401, text: "unknown sender", error };
    if (isDenial(error, "Forbidden")) return { status: 403, text: "not allowed", error };
    return unavailable(error);
  }
  if (signal.aborted) return unavailable(abortError(signal));
  try {
    await onEvent(event, signal);
    return { status: 200, text: "accepted" };
  } catch (error) {
    if (hasCode(error, "NotFound")) return { status: 404, text: "no such owner", error };
    return unavailable(error);
  }
}

/** A 401 or 403 from the API server is about the verifier, not about the sender. */
function isDenial(error: unknown, code: ErrorCode): boolean {
  return hasCode(error, code) && !(error instanceof ApiError);
}

function unavailable(error: unknown): Answer {
  return { status: 503, text: "try again later", error };
}
