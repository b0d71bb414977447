// The public API of `keelson/controller`.
export type {
  Hold,
  Hook,
  HookContext,
  Readiness,
  ReconcilerLog,
  ReconcilerOptions,
  ResolveContext,
  ResolvedSpec,
  SetSettings,
  WatchedRef,
} from "./reconciler/options.js";
export { Reconciler } from "./reconciler/reconciler.js";
export type { State } from "./status/status.js";
