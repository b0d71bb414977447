// The API client's timeouts, in milliseconds.
import { connectTimeout } from "../../net/dial.js";

export const defaultTiming = {
  connect: connectTimeout,
  /** Between pings while streams are open, and for each ping's answer. */
  ping: 10_000,
  /** Of silence on one request. The API server itself gives a write 34 s. */
  stall: 40_000,
  /** Before an unused connection is closed. */
  idle: 60_000,
  /** Of retries after a request first fails: enough for an API server to restart. */
  retry: 30_000,
  /** Of retries when the server has never been reached, and the address is probably wrong. */
  firstContact: 700,
  /** For an exec plugin that has no terminal to prompt on. */
  exec: 120_000,
  /** For such a plugin once it has shown a message: as long as device codes usually last. */
  prompted: 900_000,
  /** Before a token or certificate file is read again. */
  reread: 60_000,
};

export type Timing = typeof defaultTiming;
