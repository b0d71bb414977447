// Handles one request to the event listener: reads the body, verifies the sender, picks the status.
import type { IncomingMessage } from "node:http";
import { onInterruption } from "../async/interruption.js";
import { ApiError } from "../client/api-error.js";
import { abortError, hasCode, KeelsonError, messageOf, type ErrorCode } from "../objects/errors.js";
import { formatSize, KiB } from "../objects/size.js";
import { parseChangeEvent, type ChangeEvent } from "./change-event.js";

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

export interface Answer {
  status: number;
  /** All that the sender learns. */
  text: string;
  /** Why the event was not accepted, for the operator. */
  error?: unknown;
}

const largestEvent = 16 * KiB;

/** Always answers, at the latest when the signal fires. */
export async function answerRequest(
  request: IncomingMessage,
  path: string,
  handling: EventHandling,
  signal: AbortSignal,
): Promise<Answer> {
  if (request.url?.split("?")[0] !== path) return refusal(404, "no such path");
  if (request.method !== "POST") return refusal(405, "send events with POST");
  const expired = new Promise<void>((resolve) => onInterruption([signal], () => resolve()));
  const body = await Promise.race([bodyOf(request), expired]);
  if (!body) return refusal(408, "the event did not arrive in time");
  if (!Buffer.isBuffer(body)) return body;
  const late = expired.then(() => unavailable(abortError(signal)));
  return Promise.race([deliver(body, request, handling, signal), late]);
}

function bodyOf(request: IncomingMessage): Promise<Buffer | Answer> {
  return new Promise((resolve) => {
    const tooLarge = (): void =>
      resolve(refusal(413, `an event is at most ${formatSize(largestEvent)}`));
    if (Number(request.headers["content-length"]) > largestEvent) return tooLarge();
    const chunks: Buffer[] = [];
    let size = 0;
    request
      .on("data", (chunk: Buffer) => {
        if ((size += chunk.length) > largestEvent) tooLarge();
        else chunks.push(chunk);
      })
      .on("end", () => resolve(Buffer.concat(chunks)))
      .on("error", () => resolve(refusal(400, "the event was cut short")));
  });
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

function refusal(status: number, text: string): Answer {
  return { status, text, error: new KeelsonError("InvalidInput", text) };
}

function unavailable(error: unknown): Answer {
  return { status: 503, text: "try again later", error };
}
