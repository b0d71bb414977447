// Reads the sources that an operator's resolver names, once for all the resources that name one.
import { SharedTasks } from "../../async/shared-tasks.js";
import { MiB } from "../../objects/size.js";
import { Downloads } from "../../oci/downloads.js";
import type { ObjectSource } from "../../sources/object-source.js";
import { freeze } from "../../sources/shared-copies.js";
import type { Content } from "../../sources/source.js";
import { assumedChartSize, sizeOf } from "./source-budget.js";

interface SourceRead {
  content: Content;
  warnings: string[];
  /** By `performance.now()`. */
  startedAt: number;
}

/** Of JSON. Most reconciles are for a member's event, and find their source here. */
const keptBytes = 32 * MiB;

/** A source's key covers its credentials, and all sources are read as the operator. */
export class SourceReads {
  readonly #kept = new Downloads(keptBytes);
  readonly #running = new SharedTasks<SourceRead>();

  /** A read that started no earlier than `since`. */
  async read(source: ObjectSource, since: number, signal: AbortSignal): Promise<SourceRead> {
    let read = this.#kept.get<SourceRead>(source.key);
    while (!read || read.startedAt < since)
      read = await this.#running.join([signal], (it) => this.#load(source, it), source.key);
    return read;
  }

  async #load(source: ObjectSource, signal: AbortSignal): Promise<SourceRead> {
    const [startedAt, warnings] = [performance.now(), [] as string[]];
    const content = await source.load({
      local: true,
      signal,
      onWarning: (it) => warnings.push(it),
    });
    freeze(content.objects);
    const read = { content, warnings, startedAt };
    const length = content.chart ? assumedChartSize : sizeOf(content.objects);
    this.#kept.keep(source.key, read, [{ length }]);
    return read;
  }
}
