import { join } from "node:path";
import { vi, type TestContext } from "vitest";
import { connect, readManifests } from "../../src/index.js";
import { registerFault } from "./faults.js";
import { startLink } from "./link.js";
import { freshNamespace, sharedSandbox } from "./sandbox.js";

export const casePath = (path: string) => join(import.meta.dirname, "../cases", path);
export const readCase = (path: string) => readManifests(casePath(path));

/**
 * Waits until `check` stops throwing. The longer that takes, the less often it checks, down to
 * four times a second: checks take processor time from the work that they wait for.
 */
export function eventually<T>(check: () => T | Promise<T>, { timeout = 60_000 } = {}) {
  const start = performance.now();
  let due = start;
  let outcome: Promise<T>;
  const latest = () => {
    const now = performance.now();
    if (now < due) return outcome;
    due = now + Math.min((now - start) / 4, 225);
    return (outcome = (async () => check())());
  };
  return vi.waitFor(latest, { timeout, interval: 50 });
}

/** The error that a promise rejects with. */
export const failure = (promise: Promise<unknown>) =>
  promise.then(
    (result) => Promise.reject(new Error(`expected a failure, got ${JSON.stringify(result)}`)),
    (error) => error,
  );

/** `{ "Kind/name": action }` for a ChangeSet or a Plan. */
export const actions = ({ entries }) =>
  Object.fromEntries(entries.map(({ kind, name, action }) => [`${kind}/${name}`, action]));

/** `{ "Kind/name": "action Reason" }` for the entries that are not unchanged. */
export const outcomes = ({ entries }) =>
  Object.fromEntries(
    entries
      .filter(({ action }) => action !== "unchanged")
      .map(({ kind, name, action, reason = "" }) => [
        `${kind}/${name}`,
        `${action} ${reason}`.trim(),
      ]),
  );

/**
 * An `onEvent` that starts `action` at the first event of a type, or that `when` accepts. Its effect
 * can end the run before its own answer arrives, so the test's clients stay open until it has.
 * The test fails if no such event comes.
 */
export function reaction({ onTestFinished }: TestContext, when, action: () => Promise<unknown>) {
  let started: Promise<unknown> | undefined;
  const fired = registerFault("the reaction to an event");
  onTestFinished(async () => void (await started));
  return (event) => {
    if (typeof when === "string" ? event.type !== when : !when(event)) return;
    fired();
    started ??= action();
  };
}

/**
 * A set in a fresh namespace, reached through a link that records its requests, and an
 * administrator's client beside it for tampering and looking.
 */
export async function scenario({ onTestFinished }: TestContext, sandbox = sharedSandbox()) {
  const [namespace, link] = await Promise.all([freshNamespace(sandbox), startLink(sandbox)]);
  const cluster = await connect({ kubeconfig: link.kubeconfig });
  const admin = await connect({ kubeconfig: sandbox.kubeconfig, owner: { field: "someone" } });
  onTestFinished(async () => {
    await Promise.all([link.close(), cluster.close(), admin.close()]);
  });
  const set = cluster.objectSet("shop", { namespace });
  return {
    namespace,
    link,
    cluster,
    admin,
    set,
    /** Applies a case's file to the set, without waiting unless told to. */
    apply: async (path: string, options = {}) =>
      set.apply(await readCase(path), { wait: false, ...options }),
    plan: async (path: string, options = {}) => set.plan(await readCase(path), options),
    /** Applies objects, or a case's file, outside the set and as another manager. */
    outside: async (objects) =>
      admin.manager.apply(typeof objects === "string" ? await readCase(objects) : objects, {
        namespace,
      }),
    live: (kind, name: string) => admin.client.find(kind, { namespace, name }),
    /** Patches a live object as the manager "someone". */
    tamper: (kind, name: string, patch: object, subresource?: string) =>
      admin.client.patch(kind, { namespace, name, patch, subresource }),
    members: async () =>
      (await set.status()).entries.map(({ kind, name }) => `${kind}/${name}`).sort(),
  };
}
