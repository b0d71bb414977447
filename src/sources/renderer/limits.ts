// The limits on helm and kustomize, which run a tenant's input.
import { MiB } from "../../objects/size.js";

export interface RenderLimits {
  /** Milliseconds from the start of a turn. */
  time: number;
  /** Bytes that the program may allocate. */
  memory: number;
  /** Bytes of standard output. Helm's holds the chart too. */
  output: number;
  /** Bytes of standard error. */
  messages: number;
  /** Bytes that all the lookups of one render may fetch. */
  lookups: number;
  /** Bytes of a chart, with its subcharts unpacked. */
  chart: number;
}

export const renderLimits: RenderLimits = {
  time: 30_000,
  memory: 512 * MiB,
  output: 32 * MiB,
  messages: MiB,
  lookups: 32 * MiB,
  chart: 100 * MiB,
};

/** What all the renderers of one process may allocate at once. */
export const renderBudget = 1024 * MiB;
