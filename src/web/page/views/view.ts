// What every view is given.
import type { Address } from "../address.js";
import type { Live } from "../live.js";
import type { SortedRows } from "../triage.js";

export interface ViewProps extends Address {
  live: Live;
  /** The rows of `live`, as lists in the order of their names. */
  sortedRows: SortedRows;
}
