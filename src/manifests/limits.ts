// The limits on the size of manifest input.
import { KeelsonError } from "../objects/errors.js";
import { formatSize, MiB } from "../objects/size.js";

export const maxBytes = 64 * MiB;
export const maxDepth = 200;
export const maxValues = 5_000_000;
const maxLines = 2_000_000;
const maxDocuments = 100_000;

export const tooDeep = `nested deeper than the limit of ${maxDepth} levels`;

/** An error in the input. `problem` must quote nothing from it, since any text may be a secret. */
export function inputError(place: string, problem: string): KeelsonError {
  return new KeelsonError("InvalidInput", `${place}: ${problem}`);
}

/** What is left of the limits. All the files of one read share them. */
export class InputBudget {
  bytes = maxBytes;
  values = maxValues;
  #lines = maxLines;
  #documents = maxDocuments;

  takeBytes(count: number, place: string): void {
    if ((this.bytes -= count) < 0) throw past(place, formatSize(maxBytes));
  }

  takeValues(count: number, place: string): void {
    if ((this.values -= count) < 0) throw past(place, `${maxValues / 1e6} million keys and values`);
  }

  /** Parsers spend memory on each line, however short. */
  takeLines(text: string, place: string): void {
    const lineBreak = /\r\n?|\n/g;
    while (lineBreak.test(text)) {
      if (--this.#lines < 0) throw past(place, `${maxLines / 1e6} million lines`);
    }
  }

  takeDocument(place: string): void {
    if (--this.#documents < 0) throw past(place, `${maxDocuments} documents`);
  }
}

function past(place: string, limit: string): KeelsonError {
  return inputError(place, `the input is past the limit of ${limit}`);
}
