/**
 * Keeps Kubernetes clusters equal to a declared set of objects.
 * @packageDocumentation
 */

/// <reference lib="esnext.disposable" preserve="true" />

export type { Cluster, ListSetsOptions } from "./cluster/cluster.js";
export { connect, type ConnectOptions } from "./cluster/connect.js";
export { managedCluster, type ManagedClusterOptions } from "./cluster/managed-cluster.js";

export type {
  ProjectApplyOptions,
  ProjectConnectOptions,
  ProjectDeleteOptions,
  ProjectPlanOptions,
  ProjectRunOptions,
} from "./project/options.js";
export { project, type Project } from "./project/project.js";
export {
  ProjectError,
  type ProjectClusterResult,
  type ProjectEvent,
  type ProjectLock,
  type ProjectPin,
  type ProjectResult,
  type ProjectSetResult,
  type ProjectState,
  type ProjectStatus,
} from "./project/results.js";

export type { RevisionOutcome, RevisionSummary } from "./sets/history/history.js";
export type { Revision, SetHistory } from "./sets/history/show-history.js";
export type { SetOutcome, SetSummary } from "./sets/inventory/list-sets.js";
export type { ObjectSet } from "./sets/object-set.js";
export type {
  ApplyOptions,
  DeleteOptions,
  GetRevisionOptions,
  PlanOptions,
  RollbackOptions,
  StatusOptions,
} from "./sets/options.js";
export type { MaxDeletes } from "./sets/prune/deletion-limit.js";
export { savedPlan, type SavedPlan } from "./sets/saved-plan/saved-plan.js";
export type { SetStatus } from "./sets/status/set-status.js";

export type {
  EditOptions,
  EditTarget,
  Edited,
  ServerSideApplier,
} from "./apply/edit/server-side-applier.js";
export type { ChangePolicy, RunOptions } from "./apply/options.js";
export type { Owner } from "./apply/owner.js";
export type {
  ManagerApplyOptions,
  ManagerDeleteOptions,
  ManagerOptions,
  ResourceManager,
} from "./apply/resource-manager.js";

export { ApiError, type ApiErrorCause } from "./client/api-error.js";
export type { LoginEvent } from "./client/auth/login-event.js";
export type { ConnectionConfig, Impersonation } from "./client/config/connection-config.js";
export type { KubeconfigOptions } from "./client/config/kubeconfig.js";
export type { KubeClient } from "./client/kube-client.js";
export type { LogOptions } from "./client/rest/pod-logs.js";
export type { RawResponse, RequestOptions } from "./client/rest/raw-request.js";
export type {
  DeleteObjectOptions,
  GetOptions,
  ListOptions,
  ObjectList,
  ObjectOptions,
  PatchOptions,
  SelectOptions,
  ServerApplyOptions,
  WatchEvent,
  WatchOptions,
  WriteOptions,
} from "./client/rest/request-options.js";

export {
  readyAtCurrentGeneration,
  type CelHealthCheck,
  type FunctionHealthCheck,
  type HealthCheck,
} from "./health/checks.js";
export { healthOf } from "./health/rules.js";

export { readKustomization } from "./sources/kustomize/local-kustomization.js";
export { parseManifests, type ParseOptions } from "./manifests/parse.js";
export { readManifests, type ReadOptions } from "./sources/read-manifests.js";

export type { ChartOptions } from "./sources/helm/chart-options.js";
export { chart } from "./sources/helm/chart-source.js";
export {
  git,
  kustomization,
  oci,
  type FolderOptions,
  type GitOptions,
  type ObjectSource,
  type OciOptions,
} from "./sources/object-source.js";
export type { Patch, PatchTarget } from "./sources/patches.js";
export type { Variables } from "./sources/variables.js";

export type { APIService } from "./kubernetes/index.js";
export type { BuiltInKinds } from "./objects/built-in-kinds.js";
export type {
  Action,
  AddedField,
  ChangeEntry,
  ChangeSet,
  FieldChange,
  FieldConflict,
  HealthEntry,
  Plan,
  PlanEntry,
  RunEvent,
} from "./objects/change-set.js";
export type { Checked } from "./objects/checked.js";
export { KeelsonError, type ErrorCode, type ErrorDetails } from "./objects/errors.js";
export type { Health, HealthStatus } from "./objects/health.js";
export type { NamespacedName, ObjectRef } from "./objects/identity.js";
export type { KubeObject, ObjectHead } from "./objects/kube-object.js";
export { Scheme, type Kind, type KindRef, type ObjectOf } from "./objects/scheme.js";
