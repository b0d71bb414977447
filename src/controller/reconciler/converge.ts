import { requireAll } from "../../apply/wait.js";
import type { Plan } from "../../objects/change-set.js";
import { hasCode, type KeelsonError } from "../../objects/errors.js";
import { idOf } from "../../objects/identity.js";
import type { ApplyOptions } from "../../sets/options.js";
import { digestOfJson } from "./digest.js";
import type { HookContext } from "./options.js";
import { firstHold, hookContextOf, runOptionsOf, type Pass } from "./pass.js";
import type { Reconciled, Verdict } from "./status.js";
import { isChange, isWritten, verdictOfDrift, verdictOfSuccess } from "./verdicts.js";

/** Makes the cluster equal to a living resource's objects. */
export async function converge<T extends Reconciled>(pass: Pass<T>): Promise<Verdict> {
  const { resource, options, settings, knownRevision, signal, found } = pass;
  found.phase = "source";
  const spec = await options.resolveSpec(resource, { signal, knownRevision });
  const { objects, digest = digestOfJson(objects), revision = digest } = spec;
  found.spec = { digest, revision, redact: spec.redact?.bind(spec) };

  found.phase = "apply";
  const context = hookContextOf(pass, objects);
  const early = await firstHold(options.preRun, resource, context);
  if (early) return { state: "Processing", ...early };

  const policy = await applyOptionsOf(pass, context);
  const reportOnly = !context.isNewRevision && settings.drift === "Report";
  const plan = reportOnly && (await pass.set.plan(objects, { ...policy, onEvent: undefined }));
  if (plan && plan.entries.some(isWritten)) return verdictOfDrift(plan.entries.filter(isWritten));

  const isSettled = plan && !plan.entries.some(isChange);
  const run = isSettled ? requireHealth(pass, plan) : pass.set.apply(objects, policy);
  const unhealthy = await run.then(
    () => undefined,
    (error: unknown): KeelsonError => {
      if (hasCode(error, "NotHealthy") && found.applied) return error;
      throw error;
    },
  );
  found.applied = true;
  found.complete = !unhealthy;
  // While the set is not healthy, that is the likelier cause of what a hook runs into.
  const late = await firstHold(options.postRun, resource, context).catch((error: unknown) => {
    throw unhealthy ?? error;
  });
  if (unhealthy) throw unhealthy;
  if (late) return { state: "Processing", ...late };

  const { state = "Ready", message = "" } = (await options.readyCheck?.(resource, context)) ?? {};
  if (state === "Ready") return verdictOfSuccess(found.changes, objects.length);
  const reason = { Processing: "Progressing", Warning: "Degraded", Error: "NotHealthy" }[state];
  return { state, reason, message, stalled: state === "Error" };
}

/** The end of a run that has nothing to write, without the risk of repairing what drifts just now. */
async function requireHealth<T extends Reconciled>(pass: Pass<T>, plan: Plan): Promise<void> {
  const { set, settings, signal, found } = pass;
  found.applied = true;
  found.changes = plan.entries;
  if (settings.wait === false) return;
  const { entries } = await set.status({ signal });
  const counted = plan.entries.filter(({ action }) => action === "unchanged").map(idOf);
  const awaited = new Set(counted.filter((id) => !found.inventory?.members.get(id)?.unawaited));
  const members = entries.filter((entry) => awaited.has(idOf(entry)));
  requireAll({ timedOut: false, signal }, members, "Current");
}

async function applyOptionsOf<T extends Reconciled>(
  pass: Pass<T>,
  context: HookContext,
): Promise<ApplyOptions> {
  const { wait, createNamespace, adopt, recreate, deleteData, maxDeletes } = pass.settings;
  const { moduleCrd } = pass.options;
  const name =
    typeof moduleCrd === "function" ? await moduleCrd(pass.resource, context) : moduleCrd;
  const crd = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
  const run = runOptionsOf(pass);
  // Should the controller stop halfway, a return to the last revision must not pass for drift.
  if (context.isNewRevision && pass.settings.drift === "Report") {
    run.keeping.beforeWriting = () => pass.forgetApplied();
  }
  return {
    ...run,
    wait,
    createNamespace,
    adopt,
    recreate,
    deleteData,
    maxDeletes,
    verify: pass.full,
    protect: name ? [{ ...crd, name }] : [],
  };
}
