// Fails a test whose injected fault never fired, since such a test proves nothing.
import { AsyncLocalStorage } from "node:async_hooks";

interface Injection {
  /** Made where the fault was injected, so that its stack shows the line of the test. */
  complaint: Error;
  mustFire: boolean;
  fired: boolean;
}

/** The injections of the running test. Concurrent tests each have their own. */
const injections = new AsyncLocalStorage<Injection[]>();

/** Runs a test, and rejects if one of its faults did not fire, or fired though it must not. */
export async function checkingFaults(test: () => Promise<unknown>): Promise<void> {
  const own: Injection[] = [];
  await injections.run(own, test);
  const broken = own.find(({ mustFire, fired }) => mustFire !== fired);
  if (broken) throw broken.complaint;
}

/** Registers a fault with the running test. The injector calls the result when the fault fires. */
export function registerFault(name: string, { mustFire = true } = {}): () => void {
  const own = injections.getStore();
  // Benchmarks use the injectors too, outside any test.
  if (!own && process.env.VITEST) throw new Error(`${name} was injected outside a test`);
  const complaint = new Error(`${name} ${mustFire ? "never fired" : "fired, and must not"}`);
  const injection = { complaint, mustFire, fired: false };
  own?.push(injection);
  return () => void (injection.fired = true);
}
