// Splits a watch response into events.
import { KeelsonError } from "../../objects/errors.js";
import { tryParseJson } from "../../objects/json.js";
import { isFields, type Fields } from "../../objects/kube-object.js";
import { formatSize, MiB } from "../../objects/size.js";

const frameTypes = ["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"] as const;

export interface WatchFrame {
  type: (typeof frameTypes)[number];
  object: Fields;
}

/** Several times the largest object that the server stores. */
const longestLine = 16 * MiB;
const newline = 0x0a;

/** Needs a new list: a resumed watch would get the same bad event. */
export class UnreadableWatch extends KeelsonError {
  constructor(problem: string) {
    super("Unavailable", `the server sent a watch event that ${problem}`);
  }
}

/** A last, partial line is dropped. */
export async function* decodeWatch(chunks: AsyncIterable<Buffer>): AsyncGenerator<WatchFrame> {
  let pieces: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(newline, start);
      const piece = chunk.subarray(start, end < 0 ? undefined : end);
      size += piece.length;
      if (size > longestLine) throw new UnreadableWatch(`is over ${formatSize(longestLine)}`);
      pieces.push(piece);
      if (end < 0) break;
      const line = Buffer.concat(pieces).toString();
      [pieces, size, start] = [[], 0, end + 1];
      if (line.trim()) yield frameOf(line);
    }
  }
}

function frameOf(line: string): WatchFrame {
  const frame = tryParseJson(line);
  if (frame === undefined) throw new UnreadableWatch("is not JSON");
  if (isFields(frame) && isFields(frame.object)) {
    const { object } = frame;
    const type = frameTypes.find((known) => known === frame.type);
    if (type === "ERROR" || (type && isFields(object.metadata))) return { type, object };
  }
  throw new UnreadableWatch("has no known type or no object");
}
