// Calls an operator's resolvers and hooks, each within a time limit.
import { defaultTimeout } from "../../apply/options.js";
import { interruptible } from "../../async/interruption.js";
import { within } from "../../async/timers.js";
import { invalidInput } from "../../objects/errors.js";
import type { Reconciled } from "../status/status.js";
import type { Hold, Hook, HookContext } from "./options.js";
import type { ReconcileRequest } from "./reconcile-scope.js";

/** One that never ends would hold a worker, and keep its resource from being deleted. */
export function call<Context extends { signal: AbortSignal }, Result>(
  callback: (resource: Reconciled, context: Context) => Result | Promise<Result>,
  { resource, settings }: Pick<ReconcileRequest, "resource" | "settings">,
  context: Context,
): Promise<Result> {
  return within(Math.max(settings.timeout, defaultTimeout), context.signal, (signal) =>
    interruptible(Promise.resolve(callback(resource, { ...context, signal })), [signal]),
  );
}

export async function firstHold(
  hooks: readonly Hook<Reconciled>[] = [],
  request: ReconcileRequest,
  context: HookContext,
): Promise<Hold | undefined> {
  for (const hook of hooks) {
    const hold = await call(hook, request, context);
    if (!hold) continue;
    const { reason, message = "" } = hold;
    if (typeof reason === "string") return { reason, message };
    throw invalidInput("a hook must return nothing, or { reason, message } to wait");
  }
  return undefined;
}
