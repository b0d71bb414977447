// The API client's timeouts, in milliseconds.
export interface Timing {
  /** To connect, pass a proxy and finish the TLS handshake. */
  connect: number;
  /** Between pings while streams are open, and for each ping's answer. */
  ping: number;
  /** Of silence on one request. The API server itself gives a write 34 s. */
  stall: number;
  /** Before an unused connection is closed. */
  idle: number;
  /** Of retries after a request first fails: enough for an API server to restart. */
  retry: number;
  /** Of retries when the server has never been reached, and the address is probably wrong. */
  firstContact: number;
  /** For an exec plugin that has no terminal to prompt on. */
  exec: number;
  /** Before a token or certificate file is read again. */
  reread: number;
}

export const defaultTiming: Timing = {
  connect: 10_000,
  ping: 10_000,
  stall: 40_000,
  idle: 60_000,
  retry: 30_000,
  firstContact: 700,
  exec: 120_000,
  reread: 60_000,
};
