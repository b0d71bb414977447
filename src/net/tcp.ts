// Connects to whichever address of a host answers first (RFC 8305). Node's own autoSelectFamily
// drops an attempt when it starts the next, so any setting fails slow addresses or waits on dead ones.
import dns, { type LookupAddress } from "node:dns";
import { connect, type Socket } from "node:net";
import { interruptible, onInterruption } from "../async/interruption.js";

/** How long an address is tried alone, in milliseconds. */
const headStart = 250;

/** Rejects with the first error, once every address has failed. */
export async function connectTcp(host: string, port: number, signal: AbortSignal): Promise<Socket> {
  const waiting = alternating(await interruptible(addressesOf(host), [signal]));
  const attempts = new Set<Socket>();
  let timer: NodeJS.Timeout | undefined;
  let stopListening: () => void;
  return new Promise<Socket>((resolve, reject) => {
    let firstError: Error | undefined;
    const attemptNext = (): void => {
      clearTimeout(timer);
      const next = waiting.shift();
      if (!next) return;
      timer = setTimeout(attemptNext, headStart);
      const socket = connect({ host: next.address, port, noDelay: true });
      attempts.add(socket);
      socket.once("connect", () => {
        waiting.length = 0;
        attempts.delete(socket);
        resolve(socket);
      });
      socket.on("error", (error) => {
        firstError ??= error;
        attempts.delete(socket);
        attemptNext();
        if (attempts.size === 0) reject(firstError);
      });
    };
    stopListening = onInterruption([signal], reject);
    attemptNext();
  }).finally(() => {
    stopListening();
    clearTimeout(timer);
    for (const socket of attempts) socket.destroy();
  });
}

function addressesOf(host: string): Promise<LookupAddress[]> {
  return new Promise((resolve, reject) => {
    dns.lookup(host, { all: true }, (error, found) => (error ? reject(error) : resolve(found)));
  });
}

/** IPv6 and IPv4 take turns, since a network that loses one address often loses its family. */
function alternating(addresses: readonly LookupAddress[]): LookupAddress[] {
  const preferred = addresses.filter(({ family }) => family === addresses[0]?.family);
  const others = addresses.filter((address) => !preferred.includes(address));
  return [...preferred.flatMap((address) => [address, ...others.splice(0, 1)]), ...others];
}
