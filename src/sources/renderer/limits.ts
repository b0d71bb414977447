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
  /** Bytes of one rendered document, which is parsed without a pause. */
  document: number;
  /** How many different lookups one render may make. */
  lookups: number;
  /** Bytes that they may fetch in all. */
  lookupBytes: number;
}

export const renderLimits: RenderLimits = {
  time: 30_000,
  memory: 512 * MiB,
  output: 32 * MiB,
  messages: MiB,
  document: 8 * MiB,
  lookups: 1000,
  lookupBytes: 32 * MiB,
};

/** What all the renderers of one process may allocate at once. */
export const renderBudget = 1024 * MiB;
