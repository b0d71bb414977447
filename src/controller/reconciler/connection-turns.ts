// Paces the first connections to each host. Many clusters may be behind one gateway. If all connected
// at once, it would finish no handshake in time, and they would look unreachable.
import { KeyedLimit } from "../../async/keyed-limit.js";
import { sleep } from "../../async/timers.js";
import { waveGrace } from "../../fleet/waves.js";
import { connectTimeout } from "../../net/dial.js";

const turns = new KeyedLimit(8);
/** The hosts that have lately finished a handshake. */
const responsive = new Map<string, NodeJS.Timeout>();

/**
 * Calls `connect` in its turn. That lasts until it resolves, so a silent cluster behind a gateway
 * holds none. A host that is merely slow keeps its queue, and one that finishes nothing loses it.
 */
export function connectInTurn(
  server: string,
  connect: () => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  const { host } = new URL(server);
  return turns.run(host, async () => {
    let isConnected = false;
    const connected = connect().then(() => {
      isConnected = true;
      clearTimeout(responsive.get(host));
      responsive.set(host, setTimeout(() => responsive.delete(host), connectTimeout).unref());
    });
    do await Promise.race([connected, sleep(waveGrace, signal).catch(() => undefined)]);
    while (!isConnected && !signal.aborted && responsive.has(host));
  });
}
