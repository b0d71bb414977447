// The public API of `keelson/controller`.
export type { StatusCondition } from "../runtime/conditions.js";
export { customResource, type CustomResource, type StandardStatus } from "./crd/custom-resource.js";
export type { DefinitionOptions } from "./crd/definition.js";
export type {
  Hold,
  Hook,
  HookContext,
  Readiness,
  ReconcilerLog,
  ReconcilerOptions,
  ResolveContext,
  ResolvedSpec,
  ResourceContext,
  SetSettings,
  StatusOf,
  WatchedRef,
} from "./reconciler/options.js";
export { Reconciler } from "./reconciler/reconciler.js";
export type { State } from "./status/status.js";
