// Asks for a container's log, and splits a followed log into lines.
import { StringDecoder } from "node:string_decoder";
import { interruptionOf, type Signals } from "../../async/interruption.js";
import { invalidInput } from "../../objects/errors.js";
import { MiB } from "../../objects/size.js";
import type { ObjectOptions } from "./request-options.js";
import type { Call } from "./resource-endpoint.js";

/** Names a Pod, and says which part of its log to read. */
export interface LogOptions extends ObjectOptions {
  /** Needed if the Pod has several containers. */
  container?: string;
  /** Read the log of the container's previous run. */
  previous?: boolean;
  /** Start this many lines before the end. */
  tailLines?: number;
  /** Start this many seconds ago. */
  sinceSeconds?: number;
  /** Start at this time, to the second. Text is in the format of RFC 3339. */
  sinceTime?: Date | string;
  /** Stop after this many bytes, even within a line. */
  limitBytes?: number;
  /** Start each line with its time. */
  timestamps?: boolean;
  /**
   * Do not retry.
   * @internal
   */
  once?: boolean;
}

/** In characters. A container may write for ever without a line break. */
const longestLine = MiB;

export function logCall(options: LogOptions, namespace: string, follow?: true): Call {
  const { name, container, previous, tailLines, sinceSeconds, limitBytes, timestamps } = options;
  const sinceTime = timeOf(options.sinceTime);
  const part = { container, previous, tailLines, sinceSeconds, sinceTime, limitBytes };
  const query = { ...part, timestamps, follow };
  return {
    method: "GET",
    repeatable: true,
    namespace,
    name: name ?? "",
    subresource: "log",
    query,
  };
}

function timeOf(time: Date | string | undefined): string | undefined {
  if (!(time instanceof Date)) return time;
  if (Number.isNaN(time.getTime())) throw invalidInput("sinceTime is an invalid Date");
  return time.toISOString();
}

/** Ends without an error when a signal fires. */
export async function* followLines(
  open: () => Promise<AsyncIterable<Buffer>>,
  signals: Signals,
): AsyncGenerator<string> {
  try {
    for await (const line of linesOf(await open())) {
      if (interruptionOf(signals)) return;
      yield line;
    }
  } catch (error) {
    if (!interruptionOf(signals)) throw error;
  }
}

export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const decoder = new StringDecoder();
  let rest = "";
  for await (const chunk of chunks) {
    const [first = "", ...others] = decoder.write(chunk).split("\n");
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? "";
    yield* lines;
    if (rest.length > longestLine) {
      yield rest;
      rest = "";
    }
  }
  rest += decoder.end();
  if (rest) yield rest;
}
