// The types of the built-in kinds and of their parts, as Kubernetes v1.34.3 serves them.
// Written by `npm run kubernetes-types`; do not edit. The schemas are those of the Kubernetes
// Authors, under the Apache License 2.0.

/** `io.k8s.api.admissionregistration.v1.AuditAnnotation` */
export interface AuditAnnotation {
  key: string;
  valueExpression: string;
}

/** `io.k8s.api.admissionregistration.v1.ExpressionWarning` */
export interface ExpressionWarning {
  fieldRef: string;
  warning: string;
}

/** `io.k8s.api.admissionregistration.v1.MatchCondition` */
export interface MatchCondition {
  expression: string;
  name: string;
}

/** `io.k8s.api.admissionregistration.v1.MatchResources` */
export interface MatchResources {
  excludeResourceRules?: NamedRuleWithOperations[];
  matchPolicy?: string;
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  resourceRules?: NamedRuleWithOperations[];
}

/** `io.k8s.api.admissionregistration.v1.MutatingWebhook` */
export interface MutatingWebhook {
  admissionReviewVersions: string[];
  clientConfig: AdmissionregistrationWebhookClientConfig;
  failurePolicy?: string;
  matchConditions?: MatchCondition[];
  matchPolicy?: string;
  name: string;
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  reinvocationPolicy?: string;
  rules?: RuleWithOperations[];
  sideEffects: string;
  timeoutSeconds?: number;
}

/** `io.k8s.api.admissionregistration.v1.MutatingWebhookConfiguration` */
export interface MutatingWebhookConfiguration {
  apiVersion?: "admissionregistration.k8s.io/v1";
  kind?: "MutatingWebhookConfiguration";
  metadata?: ObjectMeta;
  webhooks?: MutatingWebhook[];
}

/** `io.k8s.api.admissionregistration.v1.NamedRuleWithOperations` */
export interface NamedRuleWithOperations {
  apiGroups?: string[];
  apiVersions?: string[];
  operations?: string[];
  resourceNames?: string[];
  resources?: string[];
  scope?: string;
}

/** `io.k8s.api.admissionregistration.v1.ParamKind` */
export interface ParamKind {
  apiVersion?: string;
  kind?: string;
}

/** `io.k8s.api.admissionregistration.v1.ParamRef` */
export interface ParamRef {
  name?: string;
  namespace?: string;
  parameterNotFoundAction?: string;
  selector?: LabelSelector;
}

/** `io.k8s.api.admissionregistration.v1.RuleWithOperations` */
export interface RuleWithOperations {
  apiGroups?: string[];
  apiVersions?: string[];
  operations?: string[];
  resources?: string[];
  scope?: string;
}

/** `io.k8s.api.admissionregistration.v1.ServiceReference` */
export interface AdmissionregistrationServiceReference {
  name: string;
  namespace: string;
  path?: string;
  port?: number;
}

/** `io.k8s.api.admissionregistration.v1.TypeChecking` */
export interface TypeChecking {
  expressionWarnings?: ExpressionWarning[];
}

/** `io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicy` */
export interface ValidatingAdmissionPolicy {
  apiVersion?: "admissionregistration.k8s.io/v1";
  kind?: "ValidatingAdmissionPolicy";
  metadata?: ObjectMeta;
  spec?: ValidatingAdmissionPolicySpec;
  status?: ValidatingAdmissionPolicyStatus;
}

/** `io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicyBinding` */
export interface ValidatingAdmissionPolicyBinding {
  apiVersion?: "admissionregistration.k8s.io/v1";
  kind?: "ValidatingAdmissionPolicyBinding";
  metadata?: ObjectMeta;
  spec?: ValidatingAdmissionPolicyBindingSpec;
}

/** `io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicyBindingSpec` */
export interface ValidatingAdmissionPolicyBindingSpec {
  matchResources?: MatchResources;
  paramRef?: ParamRef;
  policyName?: string;
  validationActions?: string[];
}

/** `io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicySpec` */
export interface ValidatingAdmissionPolicySpec {
  auditAnnotations?: AuditAnnotation[];
  failurePolicy?: string;
  matchConditions?: MatchCondition[];
  matchConstraints?: MatchResources;
  paramKind?: ParamKind;
  validations?: Validation[];
  variables?: Variable[];
}

/** `io.k8s.api.admissionregistration.v1.ValidatingAdmissionPolicyStatus` */
export interface ValidatingAdmissionPolicyStatus {
  conditions?: Condition[];
  observedGeneration?: number;
  typeChecking?: TypeChecking;
}

/** `io.k8s.api.admissionregistration.v1.ValidatingWebhook` */
export interface ValidatingWebhook {
  admissionReviewVersions: string[];
  clientConfig: AdmissionregistrationWebhookClientConfig;
  failurePolicy?: string;
  matchConditions?: MatchCondition[];
  matchPolicy?: string;
  name: string;
  namespaceSelector?: LabelSelector;
  objectSelector?: LabelSelector;
  rules?: RuleWithOperations[];
  sideEffects: string;
  timeoutSeconds?: number;
}

/** `io.k8s.api.admissionregistration.v1.ValidatingWebhookConfiguration` */
export interface ValidatingWebhookConfiguration {
  apiVersion?: "admissionregistration.k8s.io/v1";
  kind?: "ValidatingWebhookConfiguration";
  metadata?: ObjectMeta;
  webhooks?: ValidatingWebhook[];
}

/** `io.k8s.api.admissionregistration.v1.Validation` */
export interface Validation {
  expression: string;
  message?: string;
  messageExpression?: string;
  reason?: string;
}

/** `io.k8s.api.admissionregistration.v1.Variable` */
export interface Variable {
  expression: string;
  name: string;
}

/** `io.k8s.api.admissionregistration.v1.WebhookClientConfig` */
export interface AdmissionregistrationWebhookClientConfig {
  caBundle?: string;
  service?: AdmissionregistrationServiceReference;
  url?: string;
}

/** `io.k8s.api.apps.v1.ControllerRevision` */
export interface ControllerRevision {
  apiVersion?: "apps/v1";
  data?: RawExtension;
  kind?: "ControllerRevision";
  metadata?: ObjectMeta;
  revision: number;
}

/** `io.k8s.api.apps.v1.DaemonSet` */
export interface DaemonSet {
  apiVersion?: "apps/v1";
  kind?: "DaemonSet";
  metadata?: ObjectMeta;
  spec?: DaemonSetSpec;
  status?: DaemonSetStatus;
}

/** `io.k8s.api.apps.v1.DaemonSetCondition` */
export interface DaemonSetCondition {
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.apps.v1.DaemonSetSpec` */
export interface DaemonSetSpec {
  minReadySeconds?: number;
  revisionHistoryLimit?: number;
  selector: LabelSelector;
  template: PodTemplateSpec;
  updateStrategy?: DaemonSetUpdateStrategy;
}

/** `io.k8s.api.apps.v1.DaemonSetStatus` */
export interface DaemonSetStatus {
  collisionCount?: number;
  conditions?: DaemonSetCondition[];
  currentNumberScheduled: number;
  desiredNumberScheduled: number;
  numberAvailable?: number;
  numberMisscheduled: number;
  numberReady: number;
  numberUnavailable?: number;
  observedGeneration?: number;
  updatedNumberScheduled?: number;
}

/** `io.k8s.api.apps.v1.DaemonSetUpdateStrategy` */
export interface DaemonSetUpdateStrategy {
  rollingUpdate?: RollingUpdateDaemonSet;
  type?: string;
}

/** `io.k8s.api.apps.v1.Deployment` */
export interface Deployment {
  apiVersion?: "apps/v1";
  kind?: "Deployment";
  metadata?: ObjectMeta;
  spec?: DeploymentSpec;
  status?: DeploymentStatus;
}

/** `io.k8s.api.apps.v1.DeploymentCondition` */
export interface DeploymentCondition {
  lastTransitionTime?: Time;
  lastUpdateTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.apps.v1.DeploymentSpec` */
export interface DeploymentSpec {
  minReadySeconds?: number;
  paused?: boolean;
  progressDeadlineSeconds?: number;
  replicas?: number;
  revisionHistoryLimit?: number;
  selector: LabelSelector;
  strategy?: DeploymentStrategy;
  template: PodTemplateSpec;
}

/** `io.k8s.api.apps.v1.DeploymentStatus` */
export interface DeploymentStatus {
  availableReplicas?: number;
  collisionCount?: number;
  conditions?: DeploymentCondition[];
  observedGeneration?: number;
  readyReplicas?: number;
  replicas?: number;
  terminatingReplicas?: number;
  unavailableReplicas?: number;
  updatedReplicas?: number;
}

/** `io.k8s.api.apps.v1.DeploymentStrategy` */
export interface DeploymentStrategy {
  rollingUpdate?: RollingUpdateDeployment;
  type?: string;
}

/** `io.k8s.api.apps.v1.ReplicaSet` */
export interface ReplicaSet {
  apiVersion?: "apps/v1";
  kind?: "ReplicaSet";
  metadata?: ObjectMeta;
  spec?: ReplicaSetSpec;
  status?: ReplicaSetStatus;
}

/** `io.k8s.api.apps.v1.ReplicaSetCondition` */
export interface ReplicaSetCondition {
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.apps.v1.ReplicaSetSpec` */
export interface ReplicaSetSpec {
  minReadySeconds?: number;
  replicas?: number;
  selector: LabelSelector;
  template?: PodTemplateSpec;
}

/** `io.k8s.api.apps.v1.ReplicaSetStatus` */
export interface ReplicaSetStatus {
  availableReplicas?: number;
  conditions?: ReplicaSetCondition[];
  fullyLabeledReplicas?: number;
  observedGeneration?: number;
  readyReplicas?: number;
  replicas: number;
  terminatingReplicas?: number;
}

/** `io.k8s.api.apps.v1.RollingUpdateDaemonSet` */
export interface RollingUpdateDaemonSet {
  maxSurge?: IntOrString;
  maxUnavailable?: IntOrString;
}

/** `io.k8s.api.apps.v1.RollingUpdateDeployment` */
export interface RollingUpdateDeployment {
  maxSurge?: IntOrString;
  maxUnavailable?: IntOrString;
}

/** `io.k8s.api.apps.v1.RollingUpdateStatefulSetStrategy` */
export interface RollingUpdateStatefulSetStrategy {
  maxUnavailable?: IntOrString;
  partition?: number;
}

/** `io.k8s.api.apps.v1.StatefulSet` */
export interface StatefulSet {
  apiVersion?: "apps/v1";
  kind?: "StatefulSet";
  metadata?: ObjectMeta;
  spec?: StatefulSetSpec;
  status?: StatefulSetStatus;
}

/** `io.k8s.api.apps.v1.StatefulSetCondition` */
export interface StatefulSetCondition {
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.apps.v1.StatefulSetOrdinals` */
export interface StatefulSetOrdinals {
  start?: number;
}

/** `io.k8s.api.apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy` */
export interface StatefulSetPersistentVolumeClaimRetentionPolicy {
  whenDeleted?: string;
  whenScaled?: string;
}

/** `io.k8s.api.apps.v1.StatefulSetSpec` */
export interface StatefulSetSpec {
  minReadySeconds?: number;
  ordinals?: StatefulSetOrdinals;
  persistentVolumeClaimRetentionPolicy?: StatefulSetPersistentVolumeClaimRetentionPolicy;
  podManagementPolicy?: string;
  replicas?: number;
  revisionHistoryLimit?: number;
  selector: LabelSelector;
  serviceName?: string;
  template: PodTemplateSpec;
  updateStrategy?: StatefulSetUpdateStrategy;
  volumeClaimTemplates?: PersistentVolumeClaim[];
}

/** `io.k8s.api.apps.v1.StatefulSetStatus` */
export interface StatefulSetStatus {
  availableReplicas?: number;
  collisionCount?: number;
  conditions?: StatefulSetCondition[];
  currentReplicas?: number;
  currentRevision?: string;
  observedGeneration?: number;
  readyReplicas?: number;
  replicas: number;
  updateRevision?: string;
  updatedReplicas?: number;
}

/** `io.k8s.api.apps.v1.StatefulSetUpdateStrategy` */
export interface StatefulSetUpdateStrategy {
  rollingUpdate?: RollingUpdateStatefulSetStrategy;
  type?: string;
}

/** `io.k8s.api.authentication.v1.TokenReview` */
export interface TokenReview {
  apiVersion?: "authentication.k8s.io/v1";
  kind?: "TokenReview";
  metadata?: ObjectMeta;
  spec: TokenReviewSpec;
  status?: TokenReviewStatus;
}

/** `io.k8s.api.authentication.v1.TokenReviewSpec` */
export interface TokenReviewSpec {
  audiences?: string[];
  token?: string;
}

/** `io.k8s.api.authentication.v1.TokenReviewStatus` */
export interface TokenReviewStatus {
  audiences?: string[];
  authenticated?: boolean;
  error?: string;
  user?: UserInfo;
}

/** `io.k8s.api.authentication.v1.UserInfo` */
export interface UserInfo {
  extra?: { [key: string]: string[] };
  groups?: string[];
  uid?: string;
  username?: string;
}

/** `io.k8s.api.authorization.v1.FieldSelectorAttributes` */
export interface FieldSelectorAttributes {
  rawSelector?: string;
  requirements?: FieldSelectorRequirement[];
}

/** `io.k8s.api.authorization.v1.LabelSelectorAttributes` */
export interface LabelSelectorAttributes {
  rawSelector?: string;
  requirements?: LabelSelectorRequirement[];
}

/** `io.k8s.api.authorization.v1.NonResourceAttributes` */
export interface NonResourceAttributes {
  path?: string;
  verb?: string;
}

/** `io.k8s.api.authorization.v1.ResourceAttributes` */
export interface ResourceAttributes {
  fieldSelector?: FieldSelectorAttributes;
  group?: string;
  labelSelector?: LabelSelectorAttributes;
  name?: string;
  namespace?: string;
  resource?: string;
  subresource?: string;
  verb?: string;
  version?: string;
}

/** `io.k8s.api.authorization.v1.SelfSubjectAccessReview` */
export interface SelfSubjectAccessReview {
  apiVersion?: "authorization.k8s.io/v1";
  kind?: "SelfSubjectAccessReview";
  metadata?: ObjectMeta;
  spec: SelfSubjectAccessReviewSpec;
  status?: SubjectAccessReviewStatus;
}

/** `io.k8s.api.authorization.v1.SelfSubjectAccessReviewSpec` */
export interface SelfSubjectAccessReviewSpec {
  nonResourceAttributes?: NonResourceAttributes;
  resourceAttributes?: ResourceAttributes;
}

/** `io.k8s.api.authorization.v1.SubjectAccessReview` */
export interface SubjectAccessReview {
  apiVersion?: "authorization.k8s.io/v1";
  kind?: "SubjectAccessReview";
  metadata?: ObjectMeta;
  spec: SubjectAccessReviewSpec;
  status?: SubjectAccessReviewStatus;
}

/** `io.k8s.api.authorization.v1.SubjectAccessReviewSpec` */
export interface SubjectAccessReviewSpec {
  extra?: { [key: string]: string[] };
  groups?: string[];
  nonResourceAttributes?: NonResourceAttributes;
  resourceAttributes?: ResourceAttributes;
  uid?: string;
  user?: string;
}

/** `io.k8s.api.authorization.v1.SubjectAccessReviewStatus` */
export interface SubjectAccessReviewStatus {
  allowed: boolean;
  denied?: boolean;
  evaluationError?: string;
  reason?: string;
}

/** `io.k8s.api.autoscaling.v2.ContainerResourceMetricSource` */
export interface ContainerResourceMetricSource {
  container: string;
  name: string;
  target: MetricTarget;
}

/** `io.k8s.api.autoscaling.v2.ContainerResourceMetricStatus` */
export interface ContainerResourceMetricStatus {
  container: string;
  current: MetricValueStatus;
  name: string;
}

/** `io.k8s.api.autoscaling.v2.CrossVersionObjectReference` */
export interface CrossVersionObjectReference {
  apiVersion?: string;
  kind: string;
  name: string;
}

/** `io.k8s.api.autoscaling.v2.ExternalMetricSource` */
export interface ExternalMetricSource {
  metric: MetricIdentifier;
  target: MetricTarget;
}

/** `io.k8s.api.autoscaling.v2.ExternalMetricStatus` */
export interface ExternalMetricStatus {
  current: MetricValueStatus;
  metric: MetricIdentifier;
}

/** `io.k8s.api.autoscaling.v2.HPAScalingPolicy` */
export interface HPAScalingPolicy {
  periodSeconds: number;
  type: string;
  value: number;
}

/** `io.k8s.api.autoscaling.v2.HPAScalingRules` */
export interface HPAScalingRules {
  policies?: HPAScalingPolicy[];
  selectPolicy?: string;
  stabilizationWindowSeconds?: number;
  tolerance?: Quantity;
}

/** `io.k8s.api.autoscaling.v2.HorizontalPodAutoscaler` */
export interface HorizontalPodAutoscaler {
  apiVersion?: "autoscaling/v2";
  kind?: "HorizontalPodAutoscaler";
  metadata?: ObjectMeta;
  spec?: HorizontalPodAutoscalerSpec;
  status?: HorizontalPodAutoscalerStatus;
}

/** `io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerBehavior` */
export interface HorizontalPodAutoscalerBehavior {
  scaleDown?: HPAScalingRules;
  scaleUp?: HPAScalingRules;
}

/** `io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerCondition` */
export interface HorizontalPodAutoscalerCondition {
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerSpec` */
export interface HorizontalPodAutoscalerSpec {
  behavior?: HorizontalPodAutoscalerBehavior;
  maxReplicas: number;
  metrics?: MetricSpec[];
  minReplicas?: number;
  scaleTargetRef: CrossVersionObjectReference;
}

/** `io.k8s.api.autoscaling.v2.HorizontalPodAutoscalerStatus` */
export interface HorizontalPodAutoscalerStatus {
  conditions?: HorizontalPodAutoscalerCondition[];
  currentMetrics?: MetricStatus[];
  currentReplicas?: number;
  desiredReplicas: number;
  lastScaleTime?: Time;
  observedGeneration?: number;
}

/** `io.k8s.api.autoscaling.v2.MetricIdentifier` */
export interface MetricIdentifier {
  name: string;
  selector?: LabelSelector;
}

/** `io.k8s.api.autoscaling.v2.MetricSpec` */
export interface MetricSpec {
  containerResource?: ContainerResourceMetricSource;
  external?: ExternalMetricSource;
  object?: ObjectMetricSource;
  pods?: PodsMetricSource;
  resource?: ResourceMetricSource;
  type: string;
}

/** `io.k8s.api.autoscaling.v2.MetricStatus` */
export interface MetricStatus {
  containerResource?: ContainerResourceMetricStatus;
  external?: ExternalMetricStatus;
  object?: ObjectMetricStatus;
  pods?: PodsMetricStatus;
  resource?: ResourceMetricStatus;
  type: string;
}

/** `io.k8s.api.autoscaling.v2.MetricTarget` */
export interface MetricTarget {
  averageUtilization?: number;
  averageValue?: Quantity;
  type: string;
  value?: Quantity;
}

/** `io.k8s.api.autoscaling.v2.MetricValueStatus` */
export interface MetricValueStatus {
  averageUtilization?: number;
  averageValue?: Quantity;
  value?: Quantity;
}

/** `io.k8s.api.autoscaling.v2.ObjectMetricSource` */
export interface ObjectMetricSource {
  describedObject: CrossVersionObjectReference;
  metric: MetricIdentifier;
  target: MetricTarget;
}

/** `io.k8s.api.autoscaling.v2.ObjectMetricStatus` */
export interface ObjectMetricStatus {
  current: MetricValueStatus;
  describedObject: CrossVersionObjectReference;
  metric: MetricIdentifier;
}

/** `io.k8s.api.autoscaling.v2.PodsMetricSource` */
export interface PodsMetricSource {
  metric: MetricIdentifier;
  target: MetricTarget;
}

/** `io.k8s.api.autoscaling.v2.PodsMetricStatus` */
export interface PodsMetricStatus {
  current: MetricValueStatus;
  metric: MetricIdentifier;
}

/** `io.k8s.api.autoscaling.v2.ResourceMetricSource` */
export interface ResourceMetricSource {
  name: string;
  target: MetricTarget;
}

/** `io.k8s.api.autoscaling.v2.ResourceMetricStatus` */
export interface ResourceMetricStatus {
  current: MetricValueStatus;
  name: string;
}

/** `io.k8s.api.batch.v1.CronJob` */
export interface CronJob {
  apiVersion?: "batch/v1";
  kind?: "CronJob";
  metadata?: ObjectMeta;
  spec?: CronJobSpec;
  status?: CronJobStatus;
}

/** `io.k8s.api.batch.v1.CronJobSpec` */
export interface CronJobSpec {
  concurrencyPolicy?: string;
  failedJobsHistoryLimit?: number;
  jobTemplate: JobTemplateSpec;
  schedule: string;
  startingDeadlineSeconds?: number;
  successfulJobsHistoryLimit?: number;
  suspend?: boolean;
  timeZone?: string;
}

/** `io.k8s.api.batch.v1.CronJobStatus` */
export interface CronJobStatus {
  active?: ObjectReference[];
  lastScheduleTime?: Time;
  lastSuccessfulTime?: Time;
}

/** `io.k8s.api.batch.v1.Job` */
export interface Job {
  apiVersion?: "batch/v1";
  kind?: "Job";
  metadata?: ObjectMeta;
  spec?: JobSpec;
  status?: JobStatus;
}

/** `io.k8s.api.batch.v1.JobCondition` */
export interface JobCondition {
  lastProbeTime?: Time;
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.batch.v1.JobSpec` */
export interface JobSpec {
  activeDeadlineSeconds?: number;
  backoffLimit?: number;
  backoffLimitPerIndex?: number;
  completionMode?: string;
  completions?: number;
  managedBy?: string;
  manualSelector?: boolean;
  maxFailedIndexes?: number;
  parallelism?: number;
  podFailurePolicy?: PodFailurePolicy;
  podReplacementPolicy?: string;
  selector?: LabelSelector;
  successPolicy?: SuccessPolicy;
  suspend?: boolean;
  template: PodTemplateSpec;
  ttlSecondsAfterFinished?: number;
}

/** `io.k8s.api.batch.v1.JobStatus` */
export interface JobStatus {
  active?: number;
  completedIndexes?: string;
  completionTime?: Time;
  conditions?: JobCondition[];
  failed?: number;
  failedIndexes?: string;
  ready?: number;
  startTime?: Time;
  succeeded?: number;
  terminating?: number;
  uncountedTerminatedPods?: UncountedTerminatedPods;
}

/** `io.k8s.api.batch.v1.JobTemplateSpec` */
export interface JobTemplateSpec {
  metadata?: ObjectMeta;
  spec?: JobSpec;
}

/** `io.k8s.api.batch.v1.PodFailurePolicy` */
export interface PodFailurePolicy {
  rules: PodFailurePolicyRule[];
}

/** `io.k8s.api.batch.v1.PodFailurePolicyOnExitCodesRequirement` */
export interface PodFailurePolicyOnExitCodesRequirement {
  containerName?: string;
  operator: string;
  values: number[];
}

/** `io.k8s.api.batch.v1.PodFailurePolicyOnPodConditionsPattern` */
export interface PodFailurePolicyOnPodConditionsPattern {
  status: string;
  type: string;
}

/** `io.k8s.api.batch.v1.PodFailurePolicyRule` */
export interface PodFailurePolicyRule {
  action: string;
  onExitCodes?: PodFailurePolicyOnExitCodesRequirement;
  onPodConditions?: PodFailurePolicyOnPodConditionsPattern[];
}

/** `io.k8s.api.batch.v1.SuccessPolicy` */
export interface SuccessPolicy {
  rules: SuccessPolicyRule[];
}

/** `io.k8s.api.batch.v1.SuccessPolicyRule` */
export interface SuccessPolicyRule {
  succeededCount?: number;
  succeededIndexes?: string;
}

/** `io.k8s.api.batch.v1.UncountedTerminatedPods` */
export interface UncountedTerminatedPods {
  failed?: string[];
  succeeded?: string[];
}

/** `io.k8s.api.certificates.v1.CertificateSigningRequest` */
export interface CertificateSigningRequest {
  apiVersion?: "certificates.k8s.io/v1";
  kind?: "CertificateSigningRequest";
  metadata?: ObjectMeta;
  spec: CertificateSigningRequestSpec;
  status?: CertificateSigningRequestStatus;
}

/** `io.k8s.api.certificates.v1.CertificateSigningRequestCondition` */
export interface CertificateSigningRequestCondition {
  lastTransitionTime?: Time;
  lastUpdateTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.certificates.v1.CertificateSigningRequestSpec` */
export interface CertificateSigningRequestSpec {
  expirationSeconds?: number;
  extra?: { [key: string]: string[] };
  groups?: string[];
  request: string;
  signerName: string;
  uid?: string;
  usages?: string[];
  username?: string;
}

/** `io.k8s.api.certificates.v1.CertificateSigningRequestStatus` */
export interface CertificateSigningRequestStatus {
  certificate?: string;
  conditions?: CertificateSigningRequestCondition[];
}

/** `io.k8s.api.coordination.v1.Lease` */
export interface Lease {
  apiVersion?: "coordination.k8s.io/v1";
  kind?: "Lease";
  metadata?: ObjectMeta;
  spec?: LeaseSpec;
}

/** `io.k8s.api.coordination.v1.LeaseSpec` */
export interface LeaseSpec {
  acquireTime?: MicroTime;
  holderIdentity?: string;
  leaseDurationSeconds?: number;
  leaseTransitions?: number;
  preferredHolder?: string;
  renewTime?: MicroTime;
  strategy?: string;
}

/** `io.k8s.api.core.v1.AWSElasticBlockStoreVolumeSource` */
export interface AWSElasticBlockStoreVolumeSource {
  fsType?: string;
  partition?: number;
  readOnly?: boolean;
  volumeID: string;
}

/** `io.k8s.api.core.v1.Affinity` */
export interface Affinity {
  nodeAffinity?: NodeAffinity;
  podAffinity?: PodAffinity;
  podAntiAffinity?: PodAntiAffinity;
}

/** `io.k8s.api.core.v1.AppArmorProfile` */
export interface AppArmorProfile {
  localhostProfile?: string;
  type: string;
}

/** `io.k8s.api.core.v1.AttachedVolume` */
export interface AttachedVolume {
  devicePath: string;
  name: string;
}

/** `io.k8s.api.core.v1.AzureDiskVolumeSource` */
export interface AzureDiskVolumeSource {
  cachingMode?: string;
  diskName: string;
  diskURI: string;
  fsType?: string;
  kind?: string;
  readOnly?: boolean;
}

/** `io.k8s.api.core.v1.AzureFilePersistentVolumeSource` */
export interface AzureFilePersistentVolumeSource {
  readOnly?: boolean;
  secretName: string;
  secretNamespace?: string;
  shareName: string;
}

/** `io.k8s.api.core.v1.AzureFileVolumeSource` */
export interface AzureFileVolumeSource {
  readOnly?: boolean;
  secretName: string;
  shareName: string;
}

/** `io.k8s.api.core.v1.CSIPersistentVolumeSource` */
export interface CSIPersistentVolumeSource {
  controllerExpandSecretRef?: SecretReference;
  controllerPublishSecretRef?: SecretReference;
  driver: string;
  fsType?: string;
  nodeExpandSecretRef?: SecretReference;
  nodePublishSecretRef?: SecretReference;
  nodeStageSecretRef?: SecretReference;
  readOnly?: boolean;
  volumeAttributes?: { [key: string]: string };
  volumeHandle: string;
}

/** `io.k8s.api.core.v1.CSIVolumeSource` */
export interface CSIVolumeSource {
  driver: string;
  fsType?: string;
  nodePublishSecretRef?: LocalObjectReference;
  readOnly?: boolean;
  volumeAttributes?: { [key: string]: string };
}

/** `io.k8s.api.core.v1.Capabilities` */
export interface Capabilities {
  add?: string[];
  drop?: string[];
}

/** `io.k8s.api.core.v1.CephFSPersistentVolumeSource` */
export interface CephFSPersistentVolumeSource {
  monitors: string[];
  path?: string;
  readOnly?: boolean;
  secretFile?: string;
  secretRef?: SecretReference;
  user?: string;
}

/** `io.k8s.api.core.v1.CephFSVolumeSource` */
export interface CephFSVolumeSource {
  monitors: string[];
  path?: string;
  readOnly?: boolean;
  secretFile?: string;
  secretRef?: LocalObjectReference;
  user?: string;
}

/** `io.k8s.api.core.v1.CinderPersistentVolumeSource` */
export interface CinderPersistentVolumeSource {
  fsType?: string;
  readOnly?: boolean;
  secretRef?: SecretReference;
  volumeID: string;
}

/** `io.k8s.api.core.v1.CinderVolumeSource` */
export interface CinderVolumeSource {
  fsType?: string;
  readOnly?: boolean;
  secretRef?: LocalObjectReference;
  volumeID: string;
}

/** `io.k8s.api.core.v1.ClientIPConfig` */
export interface ClientIPConfig {
  timeoutSeconds?: number;
}

/** `io.k8s.api.core.v1.ClusterTrustBundleProjection` */
export interface ClusterTrustBundleProjection {
  labelSelector?: LabelSelector;
  name?: string;
  optional?: boolean;
  path: string;
  signerName?: string;
}

/** `io.k8s.api.core.v1.ConfigMap` */
export interface ConfigMap {
  apiVersion?: "v1";
  binaryData?: { [key: string]: string };
  data?: { [key: string]: string };
  immutable?: boolean;
  kind?: "ConfigMap";
  metadata?: ObjectMeta;
}

/** `io.k8s.api.core.v1.ConfigMapEnvSource` */
export interface ConfigMapEnvSource {
  name?: string;
  optional?: boolean;
}

/** `io.k8s.api.core.v1.ConfigMapKeySelector` */
export interface ConfigMapKeySelector {
  key: string;
  name?: string;
  optional?: boolean;
}

/** `io.k8s.api.core.v1.ConfigMapNodeConfigSource` */
export interface ConfigMapNodeConfigSource {
  kubeletConfigKey: string;
  name: string;
  namespace: string;
  resourceVersion?: string;
  uid?: string;
}

/** `io.k8s.api.core.v1.ConfigMapProjection` */
export interface ConfigMapProjection {
  items?: KeyToPath[];
  name?: string;
  optional?: boolean;
}

/** `io.k8s.api.core.v1.ConfigMapVolumeSource` */
export interface ConfigMapVolumeSource {
  defaultMode?: number;
  items?: KeyToPath[];
  name?: string;
  optional?: boolean;
}

/** `io.k8s.api.core.v1.Container` */
export interface Container {
  args?: string[];
  command?: string[];
  env?: EnvVar[];
  envFrom?: EnvFromSource[];
  image?: string;
  imagePullPolicy?: string;
  lifecycle?: Lifecycle;
  livenessProbe?: Probe;
  name: string;
  ports?: ContainerPort[];
  readinessProbe?: Probe;
  resizePolicy?: ContainerResizePolicy[];
  resources?: ResourceRequirements;
  restartPolicy?: string;
  restartPolicyRules?: ContainerRestartRule[];
  securityContext?: SecurityContext;
  startupProbe?: Probe;
  stdin?: boolean;
  stdinOnce?: boolean;
  terminationMessagePath?: string;
  terminationMessagePolicy?: string;
  tty?: boolean;
  volumeDevices?: VolumeDevice[];
  volumeMounts?: VolumeMount[];
  workingDir?: string;
}

/** `io.k8s.api.core.v1.ContainerExtendedResourceRequest` */
export interface ContainerExtendedResourceRequest {
  containerName: string;
  requestName: string;
  resourceName: string;
}

/** `io.k8s.api.core.v1.ContainerImage` */
export interface ContainerImage {
  names?: string[];
  sizeBytes?: number;
}

/** `io.k8s.api.core.v1.ContainerPort` */
export interface ContainerPort {
  containerPort: number;
  hostIP?: string;
  hostPort?: number;
  name?: string;
  protocol?: string;
}

/** `io.k8s.api.core.v1.ContainerResizePolicy` */
export interface ContainerResizePolicy {
  resourceName: string;
  restartPolicy: string;
}

/** `io.k8s.api.core.v1.ContainerRestartRule` */
export interface ContainerRestartRule {
  action: string;
  exitCodes?: ContainerRestartRuleOnExitCodes;
}

/** `io.k8s.api.core.v1.ContainerRestartRuleOnExitCodes` */
export interface ContainerRestartRuleOnExitCodes {
  operator: string;
  values?: number[];
}

/** `io.k8s.api.core.v1.ContainerState` */
export interface ContainerState {
  running?: ContainerStateRunning;
  terminated?: ContainerStateTerminated;
  waiting?: ContainerStateWaiting;
}

/** `io.k8s.api.core.v1.ContainerStateRunning` */
export interface ContainerStateRunning {
  startedAt?: Time;
}

/** `io.k8s.api.core.v1.ContainerStateTerminated` */
export interface ContainerStateTerminated {
  containerID?: string;
  exitCode: number;
  finishedAt?: Time;
  message?: string;
  reason?: string;
  signal?: number;
  startedAt?: Time;
}

/** `io.k8s.api.core.v1.ContainerStateWaiting` */
export interface ContainerStateWaiting {
  message?: string;
  reason?: string;
}

/** `io.k8s.api.core.v1.ContainerStatus` */
export interface ContainerStatus {
  allocatedResources?: { [key: string]: Quantity };
  allocatedResourcesStatus?: ResourceStatus[];
  containerID?: string;
  image: string;
  imageID: string;
  lastState?: ContainerState;
  name: string;
  ready: boolean;
  resources?: ResourceRequirements;
  restartCount: number;
  started?: boolean;
  state?: ContainerState;
  stopSignal?: string;
  user?: ContainerUser;
  volumeMounts?: VolumeMountStatus[];
}

/** `io.k8s.api.core.v1.ContainerUser` */
export interface ContainerUser {
  linux?: LinuxContainerUser;
}

/** `io.k8s.api.core.v1.DaemonEndpoint` */
export interface DaemonEndpoint {
  Port: number;
}

/** `io.k8s.api.core.v1.DownwardAPIProjection` */
export interface DownwardAPIProjection {
  items?: DownwardAPIVolumeFile[];
}

/** `io.k8s.api.core.v1.DownwardAPIVolumeFile` */
export interface DownwardAPIVolumeFile {
  fieldRef?: ObjectFieldSelector;
  mode?: number;
  path: string;
  resourceFieldRef?: ResourceFieldSelector;
}

/** `io.k8s.api.core.v1.DownwardAPIVolumeSource` */
export interface DownwardAPIVolumeSource {
  defaultMode?: number;
  items?: DownwardAPIVolumeFile[];
}

/** `io.k8s.api.core.v1.EmptyDirVolumeSource` */
export interface EmptyDirVolumeSource {
  medium?: string;
  sizeLimit?: Quantity;
}

/** `io.k8s.api.core.v1.EndpointAddress` */
export interface EndpointAddress {
  hostname?: string;
  ip: string;
  nodeName?: string;
  targetRef?: ObjectReference;
}

/** `io.k8s.api.core.v1.EndpointPort` */
export interface EndpointPort {
  appProtocol?: string;
  name?: string;
  port: number;
  protocol?: string;
}

/** `io.k8s.api.core.v1.EndpointSubset` */
export interface EndpointSubset {
  addresses?: EndpointAddress[];
  notReadyAddresses?: EndpointAddress[];
  ports?: EndpointPort[];
}

/** `io.k8s.api.core.v1.Endpoints` */
export interface Endpoints {
  apiVersion?: "v1";
  kind?: "Endpoints";
  metadata?: ObjectMeta;
  subsets?: EndpointSubset[];
}

/** `io.k8s.api.core.v1.EnvFromSource` */
export interface EnvFromSource {
  configMapRef?: ConfigMapEnvSource;
  prefix?: string;
  secretRef?: SecretEnvSource;
}

/** `io.k8s.api.core.v1.EnvVar` */
export interface EnvVar {
  name: string;
  value?: string;
  valueFrom?: EnvVarSource;
}

/** `io.k8s.api.core.v1.EnvVarSource` */
export interface EnvVarSource {
  configMapKeyRef?: ConfigMapKeySelector;
  fieldRef?: ObjectFieldSelector;
  fileKeyRef?: FileKeySelector;
  resourceFieldRef?: ResourceFieldSelector;
  secretKeyRef?: SecretKeySelector;
}

/** `io.k8s.api.core.v1.EphemeralContainer` */
export interface EphemeralContainer {
  args?: string[];
  command?: string[];
  env?: EnvVar[];
  envFrom?: EnvFromSource[];
  image?: string;
  imagePullPolicy?: string;
  lifecycle?: Lifecycle;
  livenessProbe?: Probe;
  name: string;
  ports?: ContainerPort[];
  readinessProbe?: Probe;
  resizePolicy?: ContainerResizePolicy[];
  resources?: ResourceRequirements;
  restartPolicy?: string;
  restartPolicyRules?: ContainerRestartRule[];
  securityContext?: SecurityContext;
  startupProbe?: Probe;
  stdin?: boolean;
  stdinOnce?: boolean;
  targetContainerName?: string;
  terminationMessagePath?: string;
  terminationMessagePolicy?: string;
  tty?: boolean;
  volumeDevices?: VolumeDevice[];
  volumeMounts?: VolumeMount[];
  workingDir?: string;
}

/** `io.k8s.api.core.v1.EphemeralVolumeSource` */
export interface EphemeralVolumeSource {
  volumeClaimTemplate?: PersistentVolumeClaimTemplate;
}

/** `io.k8s.api.core.v1.Event` */
export interface Event {
  action?: string;
  apiVersion?: "v1";
  count?: number;
  eventTime?: MicroTime;
  firstTimestamp?: Time;
  involvedObject: ObjectReference;
  kind?: "Event";
  lastTimestamp?: Time;
  message?: string;
  metadata: ObjectMeta;
  reason?: string;
  related?: ObjectReference;
  reportingComponent?: string;
  reportingInstance?: string;
  series?: EventSeries;
  source?: EventSource;
  type?: string;
}

/** `io.k8s.api.core.v1.EventSeries` */
export interface EventSeries {
  count?: number;
  lastObservedTime?: MicroTime;
}

/** `io.k8s.api.core.v1.EventSource` */
export interface EventSource {
  component?: string;
  host?: string;
}

/** `io.k8s.api.core.v1.ExecAction` */
export interface ExecAction {
  command?: string[];
}

/** `io.k8s.api.core.v1.FCVolumeSource` */
export interface FCVolumeSource {
  fsType?: string;
  lun?: number;
  readOnly?: boolean;
  targetWWNs?: string[];
  wwids?: string[];
}

/** `io.k8s.api.core.v1.FileKeySelector` */
export interface FileKeySelector {
  key: string;
  optional?: boolean;
  path: string;
  volumeName: string;
}

/** `io.k8s.api.core.v1.FlexPersistentVolumeSource` */
export interface FlexPersistentVolumeSource {
  driver: string;
  fsType?: string;
  options?: { [key: string]: string };
  readOnly?: boolean;
  secretRef?: SecretReference;
}

/** `io.k8s.api.core.v1.FlexVolumeSource` */
export interface FlexVolumeSource {
  driver: string;
  fsType?: string;
  options?: { [key: string]: string };
  readOnly?: boolean;
  secretRef?: LocalObjectReference;
}

/** `io.k8s.api.core.v1.FlockerVolumeSource` */
export interface FlockerVolumeSource {
  datasetName?: string;
  datasetUUID?: string;
}

/** `io.k8s.api.core.v1.GCEPersistentDiskVolumeSource` */
export interface GCEPersistentDiskVolumeSource {
  fsType?: string;
  partition?: number;
  pdName: string;
  readOnly?: boolean;
}

/** `io.k8s.api.core.v1.GRPCAction` */
export interface GRPCAction {
  port: number;
  service?: string;
}

/** `io.k8s.api.core.v1.GitRepoVolumeSource` */
export interface GitRepoVolumeSource {
  directory?: string;
  repository: string;
  revision?: string;
}

/** `io.k8s.api.core.v1.GlusterfsPersistentVolumeSource` */
export interface GlusterfsPersistentVolumeSource {
  endpoints: string;
  endpointsNamespace?: string;
  path: string;
  readOnly?: boolean;
}

/** `io.k8s.api.core.v1.GlusterfsVolumeSource` */
export interface GlusterfsVolumeSource {
  endpoints: string;
  path: string;
  readOnly?: boolean;
}

/** `io.k8s.api.core.v1.HTTPGetAction` */
export interface HTTPGetAction {
  host?: string;
  httpHeaders?: HTTPHeader[];
  path?: string;
  port: IntOrString;
  scheme?: string;
}

/** `io.k8s.api.core.v1.HTTPHeader` */
export interface HTTPHeader {
  name: string;
  value: string;
}

/** `io.k8s.api.core.v1.HostAlias` */
export interface HostAlias {
  hostnames?: string[];
  ip: string;
}

/** `io.k8s.api.core.v1.HostIP` */
export interface HostIP {
  ip: string;
}

/** `io.k8s.api.core.v1.HostPathVolumeSource` */
export interface HostPathVolumeSource {
  path: string;
  type?: string;
}

/** `io.k8s.api.core.v1.ISCSIPersistentVolumeSource` */
export interface ISCSIPersistentVolumeSource {
  chapAuthDiscovery?: boolean;
  chapAuthSession?: boolean;
  fsType?: string;
  initiatorName?: string;
  iqn: string;
  iscsiInterface?: string;
  lun: number;
  portals?: string[];
  readOnly?: boolean;
  secretRef?: SecretReference;
  targetPortal: string;
}

/** `io.k8s.api.core.v1.ISCSIVolumeSource` */
export interface ISCSIVolumeSource {
  chapAuthDiscovery?: boolean;
  chapAuthSession?: boolean;
  fsType?: string;
  initiatorName?: string;
  iqn: string;
  iscsiInterface?: string;
  lun: number;
  portals?: string[];
  readOnly?: boolean;
  secretRef?: LocalObjectReference;
  targetPortal: string;
}

/** `io.k8s.api.core.v1.ImageVolumeSource` */
export interface ImageVolumeSource {
  pullPolicy?: string;
  reference?: string;
}

/** `io.k8s.api.core.v1.KeyToPath` */
export interface KeyToPath {
  key: string;
  mode?: number;
  path: string;
}

/** `io.k8s.api.core.v1.Lifecycle` */
export interface Lifecycle {
  postStart?: LifecycleHandler;
  preStop?: LifecycleHandler;
  stopSignal?: string;
}

/** `io.k8s.api.core.v1.LifecycleHandler` */
export interface LifecycleHandler {
  exec?: ExecAction;
  httpGet?: HTTPGetAction;
  sleep?: SleepAction;
  tcpSocket?: TCPSocketAction;
}

/** `io.k8s.api.core.v1.LimitRange` */
export interface LimitRange {
  apiVersion?: "v1";
  kind?: "LimitRange";
  metadata?: ObjectMeta;
  spec?: LimitRangeSpec;
}

/** `io.k8s.api.core.v1.LimitRangeItem` */
export interface LimitRangeItem {
  default?: { [key: string]: Quantity };
  defaultRequest?: { [key: string]: Quantity };
  max?: { [key: string]: Quantity };
  maxLimitRequestRatio?: { [key: string]: Quantity };
  min?: { [key: string]: Quantity };
  type: string;
}

/** `io.k8s.api.core.v1.LimitRangeSpec` */
export interface LimitRangeSpec {
  limits: LimitRangeItem[];
}

/** `io.k8s.api.core.v1.LinuxContainerUser` */
export interface LinuxContainerUser {
  gid: number;
  supplementalGroups?: number[];
  uid: number;
}

/** `io.k8s.api.core.v1.LoadBalancerIngress` */
export interface LoadBalancerIngress {
  hostname?: string;
  ip?: string;
  ipMode?: string;
  ports?: PortStatus[];
}

/** `io.k8s.api.core.v1.LoadBalancerStatus` */
export interface LoadBalancerStatus {
  ingress?: LoadBalancerIngress[];
}

/** `io.k8s.api.core.v1.LocalObjectReference` */
export interface LocalObjectReference {
  name?: string;
}

/** `io.k8s.api.core.v1.LocalVolumeSource` */
export interface LocalVolumeSource {
  fsType?: string;
  path: string;
}

/** `io.k8s.api.core.v1.ModifyVolumeStatus` */
export interface ModifyVolumeStatus {
  status: string;
  targetVolumeAttributesClassName?: string;
}

/** `io.k8s.api.core.v1.NFSVolumeSource` */
export interface NFSVolumeSource {
  path: string;
  readOnly?: boolean;
  server: string;
}

/** `io.k8s.api.core.v1.Namespace` */
export interface Namespace {
  apiVersion?: "v1";
  kind?: "Namespace";
  metadata?: ObjectMeta;
  spec?: NamespaceSpec;
  status?: NamespaceStatus;
}

/** `io.k8s.api.core.v1.NamespaceCondition` */
export interface NamespaceCondition {
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.core.v1.NamespaceSpec` */
export interface NamespaceSpec {
  finalizers?: string[];
}

/** `io.k8s.api.core.v1.NamespaceStatus` */
export interface NamespaceStatus {
  conditions?: NamespaceCondition[];
  phase?: string;
}

/** `io.k8s.api.core.v1.Node` */
export interface Node {
  apiVersion?: "v1";
  kind?: "Node";
  metadata?: ObjectMeta;
  spec?: NodeSpec;
  status?: NodeStatus;
}

/** `io.k8s.api.core.v1.NodeAddress` */
export interface NodeAddress {
  address: string;
  type: string;
}

/** `io.k8s.api.core.v1.NodeAffinity` */
export interface NodeAffinity {
  preferredDuringSchedulingIgnoredDuringExecution?: PreferredSchedulingTerm[];
  requiredDuringSchedulingIgnoredDuringExecution?: NodeSelector;
}

/** `io.k8s.api.core.v1.NodeCondition` */
export interface NodeCondition {
  lastHeartbeatTime?: Time;
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.core.v1.NodeConfigSource` */
export interface NodeConfigSource {
  configMap?: ConfigMapNodeConfigSource;
}

/** `io.k8s.api.core.v1.NodeConfigStatus` */
export interface NodeConfigStatus {
  active?: NodeConfigSource;
  assigned?: NodeConfigSource;
  error?: string;
  lastKnownGood?: NodeConfigSource;
}

/** `io.k8s.api.core.v1.NodeDaemonEndpoints` */
export interface NodeDaemonEndpoints {
  kubeletEndpoint?: DaemonEndpoint;
}

/** `io.k8s.api.core.v1.NodeFeatures` */
export interface NodeFeatures {
  supplementalGroupsPolicy?: boolean;
}

/** `io.k8s.api.core.v1.NodeRuntimeHandler` */
export interface NodeRuntimeHandler {
  features?: NodeRuntimeHandlerFeatures;
  name?: string;
}

/** `io.k8s.api.core.v1.NodeRuntimeHandlerFeatures` */
export interface NodeRuntimeHandlerFeatures {
  recursiveReadOnlyMounts?: boolean;
  userNamespaces?: boolean;
}

/** `io.k8s.api.core.v1.NodeSelector` */
export interface NodeSelector {
  nodeSelectorTerms: NodeSelectorTerm[];
}

/** `io.k8s.api.core.v1.NodeSelectorRequirement` */
export interface NodeSelectorRequirement {
  key: string;
  operator: string;
  values?: string[];
}

/** `io.k8s.api.core.v1.NodeSelectorTerm` */
export interface NodeSelectorTerm {
  matchExpressions?: NodeSelectorRequirement[];
  matchFields?: NodeSelectorRequirement[];
}

/** `io.k8s.api.core.v1.NodeSpec` */
export interface NodeSpec {
  configSource?: NodeConfigSource;
  externalID?: string;
  podCIDR?: string;
  podCIDRs?: string[];
  providerID?: string;
  taints?: Taint[];
  unschedulable?: boolean;
}

/** `io.k8s.api.core.v1.NodeStatus` */
export interface NodeStatus {
  addresses?: NodeAddress[];
  allocatable?: { [key: string]: Quantity };
  capacity?: { [key: string]: Quantity };
  conditions?: NodeCondition[];
  config?: NodeConfigStatus;
  daemonEndpoints?: NodeDaemonEndpoints;
  features?: NodeFeatures;
  images?: ContainerImage[];
  nodeInfo?: NodeSystemInfo;
  phase?: string;
  runtimeHandlers?: NodeRuntimeHandler[];
  volumesAttached?: AttachedVolume[];
  volumesInUse?: string[];
}

/** `io.k8s.api.core.v1.NodeSwapStatus` */
export interface NodeSwapStatus {
  capacity?: number;
}

/** `io.k8s.api.core.v1.NodeSystemInfo` */
export interface NodeSystemInfo {
  architecture: string;
  bootID: string;
  containerRuntimeVersion: string;
  kernelVersion: string;
  kubeProxyVersion: string;
  kubeletVersion: string;
  machineID: string;
  operatingSystem: string;
  osImage: string;
  swap?: NodeSwapStatus;
  systemUUID: string;
}

/** `io.k8s.api.core.v1.ObjectFieldSelector` */
export interface ObjectFieldSelector {
  apiVersion?: string;
  fieldPath: string;
}

/** `io.k8s.api.core.v1.ObjectReference` */
export interface ObjectReference {
  apiVersion?: string;
  fieldPath?: string;
  kind?: string;
  name?: string;
  namespace?: string;
  resourceVersion?: string;
  uid?: string;
}

/** `io.k8s.api.core.v1.PersistentVolume` */
export interface PersistentVolume {
  apiVersion?: "v1";
  kind?: "PersistentVolume";
  metadata?: ObjectMeta;
  spec?: PersistentVolumeSpec;
  status?: PersistentVolumeStatus;
}

/** `io.k8s.api.core.v1.PersistentVolumeClaim` */
export interface PersistentVolumeClaim {
  apiVersion?: "v1";
  kind?: "PersistentVolumeClaim";
  metadata?: ObjectMeta;
  spec?: PersistentVolumeClaimSpec;
  status?: PersistentVolumeClaimStatus;
}

/** `io.k8s.api.core.v1.PersistentVolumeClaimCondition` */
export interface PersistentVolumeClaimCondition {
  lastProbeTime?: Time;
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.core.v1.PersistentVolumeClaimSpec` */
export interface PersistentVolumeClaimSpec {
  accessModes?: string[];
  dataSource?: TypedLocalObjectReference;
  dataSourceRef?: TypedObjectReference;
  resources?: VolumeResourceRequirements;
  selector?: LabelSelector;
  storageClassName?: string;
  volumeAttributesClassName?: string;
  volumeMode?: string;
  volumeName?: string;
}

/** `io.k8s.api.core.v1.PersistentVolumeClaimStatus` */
export interface PersistentVolumeClaimStatus {
  accessModes?: string[];
  allocatedResourceStatuses?: { [key: string]: string };
  allocatedResources?: { [key: string]: Quantity };
  capacity?: { [key: string]: Quantity };
  conditions?: PersistentVolumeClaimCondition[];
  currentVolumeAttributesClassName?: string;
  modifyVolumeStatus?: ModifyVolumeStatus;
  phase?: string;
}

/** `io.k8s.api.core.v1.PersistentVolumeClaimTemplate` */
export interface PersistentVolumeClaimTemplate {
  metadata?: ObjectMeta;
  spec: PersistentVolumeClaimSpec;
}

/** `io.k8s.api.core.v1.PersistentVolumeClaimVolumeSource` */
export interface PersistentVolumeClaimVolumeSource {
  claimName: string;
  readOnly?: boolean;
}

/** `io.k8s.api.core.v1.PersistentVolumeSpec` */
export interface PersistentVolumeSpec {
  accessModes?: string[];
  awsElasticBlockStore?: AWSElasticBlockStoreVolumeSource;
  azureDisk?: AzureDiskVolumeSource;
  azureFile?: AzureFilePersistentVolumeSource;
  capacity?: { [key: string]: Quantity };
  cephfs?: CephFSPersistentVolumeSource;
  cinder?: CinderPersistentVolumeSource;
  claimRef?: ObjectReference;
  csi?: CSIPersistentVolumeSource;
  fc?: FCVolumeSource;
  flexVolume?: FlexPersistentVolumeSource;
  flocker?: FlockerVolumeSource;
  gcePersistentDisk?: GCEPersistentDiskVolumeSource;
  glusterfs?: GlusterfsPersistentVolumeSource;
  hostPath?: HostPathVolumeSource;
  iscsi?: ISCSIPersistentVolumeSource;
  local?: LocalVolumeSource;
  mountOptions?: string[];
  nfs?: NFSVolumeSource;
  nodeAffinity?: VolumeNodeAffinity;
  persistentVolumeReclaimPolicy?: string;
  photonPersistentDisk?: PhotonPersistentDiskVolumeSource;
  portworxVolume?: PortworxVolumeSource;
  quobyte?: QuobyteVolumeSource;
  rbd?: RBDPersistentVolumeSource;
  scaleIO?: ScaleIOPersistentVolumeSource;
  storageClassName?: string;
  storageos?: StorageOSPersistentVolumeSource;
  volumeAttributesClassName?: string;
  volumeMode?: string;
  vsphereVolume?: VsphereVirtualDiskVolumeSource;
}

/** `io.k8s.api.core.v1.PersistentVolumeStatus` */
export interface PersistentVolumeStatus {
  lastPhaseTransitionTime?: Time;
  message?: string;
  phase?: string;
  reason?: string;
}

/** `io.k8s.api.core.v1.PhotonPersistentDiskVolumeSource` */
export interface PhotonPersistentDiskVolumeSource {
  fsType?: string;
  pdID: string;
}

/** `io.k8s.api.core.v1.Pod` */
export interface Pod {
  apiVersion?: "v1";
  kind?: "Pod";
  metadata?: ObjectMeta;
  spec?: PodSpec;
  status?: PodStatus;
}

/** `io.k8s.api.core.v1.PodAffinity` */
export interface PodAffinity {
  preferredDuringSchedulingIgnoredDuringExecution?: WeightedPodAffinityTerm[];
  requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[];
}

/** `io.k8s.api.core.v1.PodAffinityTerm` */
export interface PodAffinityTerm {
  labelSelector?: LabelSelector;
  matchLabelKeys?: string[];
  mismatchLabelKeys?: string[];
  namespaceSelector?: LabelSelector;
  namespaces?: string[];
  topologyKey: string;
}

/** `io.k8s.api.core.v1.PodAntiAffinity` */
export interface PodAntiAffinity {
  preferredDuringSchedulingIgnoredDuringExecution?: WeightedPodAffinityTerm[];
  requiredDuringSchedulingIgnoredDuringExecution?: PodAffinityTerm[];
}

/** `io.k8s.api.core.v1.PodCertificateProjection` */
export interface PodCertificateProjection {
  certificateChainPath?: string;
  credentialBundlePath?: string;
  keyPath?: string;
  keyType: string;
  maxExpirationSeconds?: number;
  signerName: string;
}

/** `io.k8s.api.core.v1.PodCondition` */
export interface PodCondition {
  lastProbeTime?: Time;
  lastTransitionTime?: Time;
  message?: string;
  observedGeneration?: number;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.api.core.v1.PodDNSConfig` */
export interface PodDNSConfig {
  nameservers?: string[];
  options?: PodDNSConfigOption[];
  searches?: string[];
}

/** `io.k8s.api.core.v1.PodDNSConfigOption` */
export interface PodDNSConfigOption {
  name?: string;
  value?: string;
}

/** `io.k8s.api.core.v1.PodExtendedResourceClaimStatus` */
export interface PodExtendedResourceClaimStatus {
  requestMappings: ContainerExtendedResourceRequest[];
  resourceClaimName: string;
}

/** `io.k8s.api.core.v1.PodIP` */
export interface PodIP {
  ip: string;
}

/** `io.k8s.api.core.v1.PodOS` */
export interface PodOS {
  name: string;
}

/** `io.k8s.api.core.v1.PodReadinessGate` */
export interface PodReadinessGate {
  conditionType: string;
}

/** `io.k8s.api.core.v1.PodResourceClaim` */
export interface PodResourceClaim {
  name: string;
  resourceClaimName?: string;
  resourceClaimTemplateName?: string;
}

/** `io.k8s.api.core.v1.PodResourceClaimStatus` */
export interface PodResourceClaimStatus {
  name: string;
  resourceClaimName?: string;
}

/** `io.k8s.api.core.v1.PodSchedulingGate` */
export interface PodSchedulingGate {
  name: string;
}

/** `io.k8s.api.core.v1.PodSecurityContext` */
export interface PodSecurityContext {
  appArmorProfile?: AppArmorProfile;
  fsGroup?: number;
  fsGroupChangePolicy?: string;
  runAsGroup?: number;
  runAsNonRoot?: boolean;
  runAsUser?: number;
  seLinuxChangePolicy?: string;
  seLinuxOptions?: SELinuxOptions;
  seccompProfile?: SeccompProfile;
  supplementalGroups?: number[];
  supplementalGroupsPolicy?: string;
  sysctls?: Sysctl[];
  windowsOptions?: WindowsSecurityContextOptions;
}

/** `io.k8s.api.core.v1.PodSpec` */
export interface PodSpec {
  activeDeadlineSeconds?: number;
  affinity?: Affinity;
  automountServiceAccountToken?: boolean;
  containers: Container[];
  dnsConfig?: PodDNSConfig;
  dnsPolicy?: string;
  enableServiceLinks?: boolean;
  ephemeralContainers?: EphemeralContainer[];
  hostAliases?: HostAlias[];
  hostIPC?: boolean;
  hostNetwork?: boolean;
  hostPID?: boolean;
  hostUsers?: boolean;
  hostname?: string;
  hostnameOverride?: string;
  imagePullSecrets?: LocalObjectReference[];
  initContainers?: Container[];
  nodeName?: string;
  nodeSelector?: { [key: string]: string };
  os?: PodOS;
  overhead?: { [key: string]: Quantity };
  preemptionPolicy?: string;
  priority?: number;
  priorityClassName?: string;
  readinessGates?: PodReadinessGate[];
  resourceClaims?: PodResourceClaim[];
  resources?: ResourceRequirements;
  restartPolicy?: string;
  runtimeClassName?: string;
  schedulerName?: string;
  schedulingGates?: PodSchedulingGate[];
  securityContext?: PodSecurityContext;
  serviceAccount?: string;
  serviceAccountName?: string;
  setHostnameAsFQDN?: boolean;
  shareProcessNamespace?: boolean;
  subdomain?: string;
  terminationGracePeriodSeconds?: number;
  tolerations?: Toleration[];
  topologySpreadConstraints?: TopologySpreadConstraint[];
  volumes?: Volume[];
}

/** `io.k8s.api.core.v1.PodStatus` */
export interface PodStatus {
  conditions?: PodCondition[];
  containerStatuses?: ContainerStatus[];
  ephemeralContainerStatuses?: ContainerStatus[];
  extendedResourceClaimStatus?: PodExtendedResourceClaimStatus;
  hostIP?: string;
  hostIPs?: HostIP[];
  initContainerStatuses?: ContainerStatus[];
  message?: string;
  nominatedNodeName?: string;
  observedGeneration?: number;
  phase?: string;
  podIP?: string;
  podIPs?: PodIP[];
  qosClass?: string;
  reason?: string;
  resize?: string;
  resourceClaimStatuses?: PodResourceClaimStatus[];
  startTime?: Time;
}

/** `io.k8s.api.core.v1.PodTemplateSpec` */
export interface PodTemplateSpec {
  metadata?: ObjectMeta;
  spec?: PodSpec;
}

/** `io.k8s.api.core.v1.PortStatus` */
export interface PortStatus {
  error?: string;
  port: number;
  protocol: string;
}

/** `io.k8s.api.core.v1.PortworxVolumeSource` */
export interface PortworxVolumeSource {
  fsType?: string;
  readOnly?: boolean;
  volumeID: string;
}

/** `io.k8s.api.core.v1.PreferredSchedulingTerm` */
export interface PreferredSchedulingTerm {
  preference: NodeSelectorTerm;
  weight: number;
}

/** `io.k8s.api.core.v1.Probe` */
export interface Probe {
  exec?: ExecAction;
  failureThreshold?: number;
  grpc?: GRPCAction;
  httpGet?: HTTPGetAction;
  initialDelaySeconds?: number;
  periodSeconds?: number;
  successThreshold?: number;
  tcpSocket?: TCPSocketAction;
  terminationGracePeriodSeconds?: number;
  timeoutSeconds?: number;
}

/** `io.k8s.api.core.v1.ProjectedVolumeSource` */
export interface ProjectedVolumeSource {
  defaultMode?: number;
  sources?: VolumeProjection[];
}

/** `io.k8s.api.core.v1.QuobyteVolumeSource` */
export interface QuobyteVolumeSource {
  group?: string;
  readOnly?: boolean;
  registry: string;
  tenant?: string;
  user?: string;
  volume: string;
}

/** `io.k8s.api.core.v1.RBDPersistentVolumeSource` */
export interface RBDPersistentVolumeSource {
  fsType?: string;
  image: string;
  keyring?: string;
  monitors: string[];
  pool?: string;
  readOnly?: boolean;
  secretRef?: SecretReference;
  user?: string;
}

/** `io.k8s.api.core.v1.RBDVolumeSource` */
export interface RBDVolumeSource {
  fsType?: string;
  image: string;
  keyring?: string;
  monitors: string[];
  pool?: string;
  readOnly?: boolean;
  secretRef?: LocalObjectReference;
  user?: string;
}

/** `io.k8s.api.core.v1.ResourceClaim` */
export interface ResourceClaim {
  name: string;
  request?: string;
}

/** `io.k8s.api.core.v1.ResourceFieldSelector` */
export interface ResourceFieldSelector {
  containerName?: string;
  divisor?: Quantity;
  resource: string;
}

/** `io.k8s.api.core.v1.ResourceHealth` */
export interface ResourceHealth {
  health?: string;
  resourceID: string;
}

/** `io.k8s.api.core.v1.ResourceQuota` */
export interface ResourceQuota {
  apiVersion?: "v1";
  kind?: "ResourceQuota";
  metadata?: ObjectMeta;
  spec?: ResourceQuotaSpec;
  status?: ResourceQuotaStatus;
}

/** `io.k8s.api.core.v1.ResourceQuotaSpec` */
export interface ResourceQuotaSpec {
  hard?: { [key: string]: Quantity };
  scopeSelector?: ScopeSelector;
  scopes?: string[];
}

/** `io.k8s.api.core.v1.ResourceQuotaStatus` */
export interface ResourceQuotaStatus {
  hard?: { [key: string]: Quantity };
  used?: { [key: string]: Quantity };
}

/** `io.k8s.api.core.v1.ResourceRequirements` */
export interface ResourceRequirements {
  claims?: ResourceClaim[];
  limits?: { [key: string]: Quantity };
  requests?: { [key: string]: Quantity };
}

/** `io.k8s.api.core.v1.ResourceStatus` */
export interface ResourceStatus {
  name: string;
  resources?: ResourceHealth[];
}

/** `io.k8s.api.core.v1.SELinuxOptions` */
export interface SELinuxOptions {
  level?: string;
  role?: string;
  type?: string;
  user?: string;
}

/** `io.k8s.api.core.v1.ScaleIOPersistentVolumeSource` */
export interface ScaleIOPersistentVolumeSource {
  fsType?: string;
  gateway: string;
  protectionDomain?: string;
  readOnly?: boolean;
  secretRef: SecretReference;
  sslEnabled?: boolean;
  storageMode?: string;
  storagePool?: string;
  system: string;
  volumeName?: string;
}

/** `io.k8s.api.core.v1.ScaleIOVolumeSource` */
export interface ScaleIOVolumeSource {
  fsType?: string;
  gateway: string;
  protectionDomain?: string;
  readOnly?: boolean;
  secretRef: LocalObjectReference;
  sslEnabled?: boolean;
  storageMode?: string;
  storagePool?: string;
  system: string;
  volumeName?: string;
}

/** `io.k8s.api.core.v1.ScopeSelector` */
export interface ScopeSelector {
  matchExpressions?: ScopedResourceSelectorRequirement[];
}

/** `io.k8s.api.core.v1.ScopedResourceSelectorRequirement` */
export interface ScopedResourceSelectorRequirement {
  operator: string;
  scopeName: string;
  values?: string[];
}

/** `io.k8s.api.core.v1.SeccompProfile` */
export interface SeccompProfile {
  localhostProfile?: string;
  type: string;
}

/** `io.k8s.api.core.v1.Secret` */
export interface Secret {
  apiVersion?: "v1";
  data?: { [key: string]: string };
  immutable?: boolean;
  kind?: "Secret";
  metadata?: ObjectMeta;
  stringData?: { [key: string]: string };
  type?: string;
}

/** `io.k8s.api.core.v1.SecretEnvSource` */
export interface SecretEnvSource {
  name?: string;
  optional?: boolean;
}

/** `io.k8s.api.core.v1.SecretKeySelector` */
export interface SecretKeySelector {
  key: string;
  name?: string;
  optional?: boolean;
}

/** `io.k8s.api.core.v1.SecretProjection` */
export interface SecretProjection {
  items?: KeyToPath[];
  name?: string;
  optional?: boolean;
}

/** `io.k8s.api.core.v1.SecretReference` */
export interface SecretReference {
  name?: string;
  namespace?: string;
}

/** `io.k8s.api.core.v1.SecretVolumeSource` */
export interface SecretVolumeSource {
  defaultMode?: number;
  items?: KeyToPath[];
  optional?: boolean;
  secretName?: string;
}

/** `io.k8s.api.core.v1.SecurityContext` */
export interface SecurityContext {
  allowPrivilegeEscalation?: boolean;
  appArmorProfile?: AppArmorProfile;
  capabilities?: Capabilities;
  privileged?: boolean;
  procMount?: string;
  readOnlyRootFilesystem?: boolean;
  runAsGroup?: number;
  runAsNonRoot?: boolean;
  runAsUser?: number;
  seLinuxOptions?: SELinuxOptions;
  seccompProfile?: SeccompProfile;
  windowsOptions?: WindowsSecurityContextOptions;
}

/** `io.k8s.api.core.v1.Service` */
export interface Service {
  apiVersion?: "v1";
  kind?: "Service";
  metadata?: ObjectMeta;
  spec?: ServiceSpec;
  status?: ServiceStatus;
}

/** `io.k8s.api.core.v1.ServiceAccount` */
export interface ServiceAccount {
  apiVersion?: "v1";
  automountServiceAccountToken?: boolean;
  imagePullSecrets?: LocalObjectReference[];
  kind?: "ServiceAccount";
  metadata?: ObjectMeta;
  secrets?: ObjectReference[];
}

/** `io.k8s.api.core.v1.ServiceAccountTokenProjection` */
export interface ServiceAccountTokenProjection {
  audience?: string;
  expirationSeconds?: number;
  path: string;
}

/** `io.k8s.api.core.v1.ServicePort` */
export interface ServicePort {
  appProtocol?: string;
  name?: string;
  nodePort?: number;
  port: number;
  protocol?: string;
  targetPort?: IntOrString;
}

/** `io.k8s.api.core.v1.ServiceSpec` */
export interface ServiceSpec {
  allocateLoadBalancerNodePorts?: boolean;
  clusterIP?: string;
  clusterIPs?: string[];
  externalIPs?: string[];
  externalName?: string;
  externalTrafficPolicy?: string;
  healthCheckNodePort?: number;
  internalTrafficPolicy?: string;
  ipFamilies?: string[];
  ipFamilyPolicy?: string;
  loadBalancerClass?: string;
  loadBalancerIP?: string;
  loadBalancerSourceRanges?: string[];
  ports?: ServicePort[];
  publishNotReadyAddresses?: boolean;
  selector?: { [key: string]: string };
  sessionAffinity?: string;
  sessionAffinityConfig?: SessionAffinityConfig;
  trafficDistribution?: string;
  type?: string;
}

/** `io.k8s.api.core.v1.ServiceStatus` */
export interface ServiceStatus {
  conditions?: Condition[];
  loadBalancer?: LoadBalancerStatus;
}

/** `io.k8s.api.core.v1.SessionAffinityConfig` */
export interface SessionAffinityConfig {
  clientIP?: ClientIPConfig;
}

/** `io.k8s.api.core.v1.SleepAction` */
export interface SleepAction {
  seconds: number;
}

/** `io.k8s.api.core.v1.StorageOSPersistentVolumeSource` */
export interface StorageOSPersistentVolumeSource {
  fsType?: string;
  readOnly?: boolean;
  secretRef?: ObjectReference;
  volumeName?: string;
  volumeNamespace?: string;
}

/** `io.k8s.api.core.v1.StorageOSVolumeSource` */
export interface StorageOSVolumeSource {
  fsType?: string;
  readOnly?: boolean;
  secretRef?: LocalObjectReference;
  volumeName?: string;
  volumeNamespace?: string;
}

/** `io.k8s.api.core.v1.Sysctl` */
export interface Sysctl {
  name: string;
  value: string;
}

/** `io.k8s.api.core.v1.TCPSocketAction` */
export interface TCPSocketAction {
  host?: string;
  port: IntOrString;
}

/** `io.k8s.api.core.v1.Taint` */
export interface Taint {
  effect: string;
  key: string;
  timeAdded?: Time;
  value?: string;
}

/** `io.k8s.api.core.v1.Toleration` */
export interface Toleration {
  effect?: string;
  key?: string;
  operator?: string;
  tolerationSeconds?: number;
  value?: string;
}

/** `io.k8s.api.core.v1.TopologySelectorLabelRequirement` */
export interface TopologySelectorLabelRequirement {
  key: string;
  values: string[];
}

/** `io.k8s.api.core.v1.TopologySelectorTerm` */
export interface TopologySelectorTerm {
  matchLabelExpressions?: TopologySelectorLabelRequirement[];
}

/** `io.k8s.api.core.v1.TopologySpreadConstraint` */
export interface TopologySpreadConstraint {
  labelSelector?: LabelSelector;
  matchLabelKeys?: string[];
  maxSkew: number;
  minDomains?: number;
  nodeAffinityPolicy?: string;
  nodeTaintsPolicy?: string;
  topologyKey: string;
  whenUnsatisfiable: string;
}

/** `io.k8s.api.core.v1.TypedLocalObjectReference` */
export interface TypedLocalObjectReference {
  apiGroup?: string;
  kind: string;
  name: string;
}

/** `io.k8s.api.core.v1.TypedObjectReference` */
export interface TypedObjectReference {
  apiGroup?: string;
  kind: string;
  name: string;
  namespace?: string;
}

/** `io.k8s.api.core.v1.Volume` */
export interface Volume {
  awsElasticBlockStore?: AWSElasticBlockStoreVolumeSource;
  azureDisk?: AzureDiskVolumeSource;
  azureFile?: AzureFileVolumeSource;
  cephfs?: CephFSVolumeSource;
  cinder?: CinderVolumeSource;
  configMap?: ConfigMapVolumeSource;
  csi?: CSIVolumeSource;
  downwardAPI?: DownwardAPIVolumeSource;
  emptyDir?: EmptyDirVolumeSource;
  ephemeral?: EphemeralVolumeSource;
  fc?: FCVolumeSource;
  flexVolume?: FlexVolumeSource;
  flocker?: FlockerVolumeSource;
  gcePersistentDisk?: GCEPersistentDiskVolumeSource;
  gitRepo?: GitRepoVolumeSource;
  glusterfs?: GlusterfsVolumeSource;
  hostPath?: HostPathVolumeSource;
  image?: ImageVolumeSource;
  iscsi?: ISCSIVolumeSource;
  name: string;
  nfs?: NFSVolumeSource;
  persistentVolumeClaim?: PersistentVolumeClaimVolumeSource;
  photonPersistentDisk?: PhotonPersistentDiskVolumeSource;
  portworxVolume?: PortworxVolumeSource;
  projected?: ProjectedVolumeSource;
  quobyte?: QuobyteVolumeSource;
  rbd?: RBDVolumeSource;
  scaleIO?: ScaleIOVolumeSource;
  secret?: SecretVolumeSource;
  storageos?: StorageOSVolumeSource;
  vsphereVolume?: VsphereVirtualDiskVolumeSource;
}

/** `io.k8s.api.core.v1.VolumeDevice` */
export interface VolumeDevice {
  devicePath: string;
  name: string;
}

/** `io.k8s.api.core.v1.VolumeMount` */
export interface VolumeMount {
  mountPath: string;
  mountPropagation?: string;
  name: string;
  readOnly?: boolean;
  recursiveReadOnly?: string;
  subPath?: string;
  subPathExpr?: string;
}

/** `io.k8s.api.core.v1.VolumeMountStatus` */
export interface VolumeMountStatus {
  mountPath: string;
  name: string;
  readOnly?: boolean;
  recursiveReadOnly?: string;
}

/** `io.k8s.api.core.v1.VolumeNodeAffinity` */
export interface VolumeNodeAffinity {
  required?: NodeSelector;
}

/** `io.k8s.api.core.v1.VolumeProjection` */
export interface VolumeProjection {
  clusterTrustBundle?: ClusterTrustBundleProjection;
  configMap?: ConfigMapProjection;
  downwardAPI?: DownwardAPIProjection;
  podCertificate?: PodCertificateProjection;
  secret?: SecretProjection;
  serviceAccountToken?: ServiceAccountTokenProjection;
}

/** `io.k8s.api.core.v1.VolumeResourceRequirements` */
export interface VolumeResourceRequirements {
  limits?: { [key: string]: Quantity };
  requests?: { [key: string]: Quantity };
}

/** `io.k8s.api.core.v1.VsphereVirtualDiskVolumeSource` */
export interface VsphereVirtualDiskVolumeSource {
  fsType?: string;
  storagePolicyID?: string;
  storagePolicyName?: string;
  volumePath: string;
}

/** `io.k8s.api.core.v1.WeightedPodAffinityTerm` */
export interface WeightedPodAffinityTerm {
  podAffinityTerm: PodAffinityTerm;
  weight: number;
}

/** `io.k8s.api.core.v1.WindowsSecurityContextOptions` */
export interface WindowsSecurityContextOptions {
  gmsaCredentialSpec?: string;
  gmsaCredentialSpecName?: string;
  hostProcess?: boolean;
  runAsUserName?: string;
}

/** `io.k8s.api.discovery.v1.Endpoint` */
export interface Endpoint {
  addresses: string[];
  conditions?: EndpointConditions;
  deprecatedTopology?: { [key: string]: string };
  hints?: EndpointHints;
  hostname?: string;
  nodeName?: string;
  targetRef?: ObjectReference;
  zone?: string;
}

/** `io.k8s.api.discovery.v1.EndpointConditions` */
export interface EndpointConditions {
  ready?: boolean;
  serving?: boolean;
  terminating?: boolean;
}

/** `io.k8s.api.discovery.v1.EndpointHints` */
export interface EndpointHints {
  forNodes?: ForNode[];
  forZones?: ForZone[];
}

/** `io.k8s.api.discovery.v1.EndpointPort` */
export interface DiscoveryEndpointPort {
  appProtocol?: string;
  name?: string;
  port?: number;
  protocol?: string;
}

/** `io.k8s.api.discovery.v1.EndpointSlice` */
export interface EndpointSlice {
  addressType: string;
  apiVersion?: "discovery.k8s.io/v1";
  endpoints: Endpoint[];
  kind?: "EndpointSlice";
  metadata?: ObjectMeta;
  ports?: DiscoveryEndpointPort[];
}

/** `io.k8s.api.discovery.v1.ForNode` */
export interface ForNode {
  name: string;
}

/** `io.k8s.api.discovery.v1.ForZone` */
export interface ForZone {
  name: string;
}

/** `io.k8s.api.networking.v1.HTTPIngressPath` */
export interface HTTPIngressPath {
  backend: IngressBackend;
  path?: string;
  pathType: string;
}

/** `io.k8s.api.networking.v1.HTTPIngressRuleValue` */
export interface HTTPIngressRuleValue {
  paths: HTTPIngressPath[];
}

/** `io.k8s.api.networking.v1.IPBlock` */
export interface IPBlock {
  cidr: string;
  except?: string[];
}

/** `io.k8s.api.networking.v1.Ingress` */
export interface Ingress {
  apiVersion?: "networking.k8s.io/v1";
  kind?: "Ingress";
  metadata?: ObjectMeta;
  spec?: IngressSpec;
  status?: IngressStatus;
}

/** `io.k8s.api.networking.v1.IngressBackend` */
export interface IngressBackend {
  resource?: TypedLocalObjectReference;
  service?: IngressServiceBackend;
}

/** `io.k8s.api.networking.v1.IngressClass` */
export interface IngressClass {
  apiVersion?: "networking.k8s.io/v1";
  kind?: "IngressClass";
  metadata?: ObjectMeta;
  spec?: IngressClassSpec;
}

/** `io.k8s.api.networking.v1.IngressClassParametersReference` */
export interface IngressClassParametersReference {
  apiGroup?: string;
  kind: string;
  name: string;
  namespace?: string;
  scope?: string;
}

/** `io.k8s.api.networking.v1.IngressClassSpec` */
export interface IngressClassSpec {
  controller?: string;
  parameters?: IngressClassParametersReference;
}

/** `io.k8s.api.networking.v1.IngressLoadBalancerIngress` */
export interface IngressLoadBalancerIngress {
  hostname?: string;
  ip?: string;
  ports?: IngressPortStatus[];
}

/** `io.k8s.api.networking.v1.IngressLoadBalancerStatus` */
export interface IngressLoadBalancerStatus {
  ingress?: IngressLoadBalancerIngress[];
}

/** `io.k8s.api.networking.v1.IngressPortStatus` */
export interface IngressPortStatus {
  error?: string;
  port: number;
  protocol: string;
}

/** `io.k8s.api.networking.v1.IngressRule` */
export interface IngressRule {
  host?: string;
  http?: HTTPIngressRuleValue;
}

/** `io.k8s.api.networking.v1.IngressServiceBackend` */
export interface IngressServiceBackend {
  name: string;
  port?: ServiceBackendPort;
}

/** `io.k8s.api.networking.v1.IngressSpec` */
export interface IngressSpec {
  defaultBackend?: IngressBackend;
  ingressClassName?: string;
  rules?: IngressRule[];
  tls?: IngressTLS[];
}

/** `io.k8s.api.networking.v1.IngressStatus` */
export interface IngressStatus {
  loadBalancer?: IngressLoadBalancerStatus;
}

/** `io.k8s.api.networking.v1.IngressTLS` */
export interface IngressTLS {
  hosts?: string[];
  secretName?: string;
}

/** `io.k8s.api.networking.v1.NetworkPolicy` */
export interface NetworkPolicy {
  apiVersion?: "networking.k8s.io/v1";
  kind?: "NetworkPolicy";
  metadata?: ObjectMeta;
  spec?: NetworkPolicySpec;
}

/** `io.k8s.api.networking.v1.NetworkPolicyEgressRule` */
export interface NetworkPolicyEgressRule {
  ports?: NetworkPolicyPort[];
  to?: NetworkPolicyPeer[];
}

/** `io.k8s.api.networking.v1.NetworkPolicyIngressRule` */
export interface NetworkPolicyIngressRule {
  from?: NetworkPolicyPeer[];
  ports?: NetworkPolicyPort[];
}

/** `io.k8s.api.networking.v1.NetworkPolicyPeer` */
export interface NetworkPolicyPeer {
  ipBlock?: IPBlock;
  namespaceSelector?: LabelSelector;
  podSelector?: LabelSelector;
}

/** `io.k8s.api.networking.v1.NetworkPolicyPort` */
export interface NetworkPolicyPort {
  endPort?: number;
  port?: IntOrString;
  protocol?: string;
}

/** `io.k8s.api.networking.v1.NetworkPolicySpec` */
export interface NetworkPolicySpec {
  egress?: NetworkPolicyEgressRule[];
  ingress?: NetworkPolicyIngressRule[];
  podSelector?: LabelSelector;
  policyTypes?: string[];
}

/** `io.k8s.api.networking.v1.ServiceBackendPort` */
export interface ServiceBackendPort {
  name?: string;
  number?: number;
}

/** `io.k8s.api.node.v1.Overhead` */
export interface Overhead {
  podFixed?: { [key: string]: Quantity };
}

/** `io.k8s.api.node.v1.RuntimeClass` */
export interface RuntimeClass {
  apiVersion?: "node.k8s.io/v1";
  handler: string;
  kind?: "RuntimeClass";
  metadata?: ObjectMeta;
  overhead?: Overhead;
  scheduling?: Scheduling;
}

/** `io.k8s.api.node.v1.Scheduling` */
export interface Scheduling {
  nodeSelector?: { [key: string]: string };
  tolerations?: Toleration[];
}

/** `io.k8s.api.policy.v1.PodDisruptionBudget` */
export interface PodDisruptionBudget {
  apiVersion?: "policy/v1";
  kind?: "PodDisruptionBudget";
  metadata?: ObjectMeta;
  spec?: PodDisruptionBudgetSpec;
  status?: PodDisruptionBudgetStatus;
}

/** `io.k8s.api.policy.v1.PodDisruptionBudgetSpec` */
export interface PodDisruptionBudgetSpec {
  maxUnavailable?: IntOrString;
  minAvailable?: IntOrString;
  selector?: LabelSelector;
  unhealthyPodEvictionPolicy?: string;
}

/** `io.k8s.api.policy.v1.PodDisruptionBudgetStatus` */
export interface PodDisruptionBudgetStatus {
  conditions?: Condition[];
  currentHealthy: number;
  desiredHealthy: number;
  disruptedPods?: { [key: string]: Time };
  disruptionsAllowed: number;
  expectedPods: number;
  observedGeneration?: number;
}

/** `io.k8s.api.rbac.v1.AggregationRule` */
export interface AggregationRule {
  clusterRoleSelectors?: LabelSelector[];
}

/** `io.k8s.api.rbac.v1.ClusterRole` */
export interface ClusterRole {
  aggregationRule?: AggregationRule;
  apiVersion?: "rbac.authorization.k8s.io/v1";
  kind?: "ClusterRole";
  metadata?: ObjectMeta;
  rules?: PolicyRule[];
}

/** `io.k8s.api.rbac.v1.ClusterRoleBinding` */
export interface ClusterRoleBinding {
  apiVersion?: "rbac.authorization.k8s.io/v1";
  kind?: "ClusterRoleBinding";
  metadata?: ObjectMeta;
  roleRef: RoleRef;
  subjects?: Subject[];
}

/** `io.k8s.api.rbac.v1.PolicyRule` */
export interface PolicyRule {
  apiGroups?: string[];
  nonResourceURLs?: string[];
  resourceNames?: string[];
  resources?: string[];
  verbs: string[];
}

/** `io.k8s.api.rbac.v1.Role` */
export interface Role {
  apiVersion?: "rbac.authorization.k8s.io/v1";
  kind?: "Role";
  metadata?: ObjectMeta;
  rules?: PolicyRule[];
}

/** `io.k8s.api.rbac.v1.RoleBinding` */
export interface RoleBinding {
  apiVersion?: "rbac.authorization.k8s.io/v1";
  kind?: "RoleBinding";
  metadata?: ObjectMeta;
  roleRef: RoleRef;
  subjects?: Subject[];
}

/** `io.k8s.api.rbac.v1.RoleRef` */
export interface RoleRef {
  apiGroup: string;
  kind: string;
  name: string;
}

/** `io.k8s.api.rbac.v1.Subject` */
export interface Subject {
  apiGroup?: string;
  kind: string;
  name: string;
  namespace?: string;
}

/** `io.k8s.api.scheduling.v1.PriorityClass` */
export interface PriorityClass {
  apiVersion?: "scheduling.k8s.io/v1";
  description?: string;
  globalDefault?: boolean;
  kind?: "PriorityClass";
  metadata?: ObjectMeta;
  preemptionPolicy?: string;
  value: number;
}

/** `io.k8s.api.storage.v1.StorageClass` */
export interface StorageClass {
  allowVolumeExpansion?: boolean;
  allowedTopologies?: TopologySelectorTerm[];
  apiVersion?: "storage.k8s.io/v1";
  kind?: "StorageClass";
  metadata?: ObjectMeta;
  mountOptions?: string[];
  parameters?: { [key: string]: string };
  provisioner: string;
  reclaimPolicy?: string;
  volumeBindingMode?: string;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceColumnDefinition` */
export interface CustomResourceColumnDefinition {
  description?: string;
  format?: string;
  jsonPath: string;
  name: string;
  priority?: number;
  type: string;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceConversion` */
export interface CustomResourceConversion {
  strategy: string;
  webhook?: WebhookConversion;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinition` */
export interface CustomResourceDefinition {
  apiVersion?: "apiextensions.k8s.io/v1";
  kind?: "CustomResourceDefinition";
  metadata?: ObjectMeta;
  spec: CustomResourceDefinitionSpec;
  status?: CustomResourceDefinitionStatus;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinitionCondition` */
export interface CustomResourceDefinitionCondition {
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinitionNames` */
export interface CustomResourceDefinitionNames {
  categories?: string[];
  kind: string;
  listKind?: string;
  plural: string;
  shortNames?: string[];
  singular?: string;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinitionSpec` */
export interface CustomResourceDefinitionSpec {
  conversion?: CustomResourceConversion;
  group: string;
  names: CustomResourceDefinitionNames;
  preserveUnknownFields?: boolean;
  scope: string;
  versions: CustomResourceDefinitionVersion[];
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinitionStatus` */
export interface CustomResourceDefinitionStatus {
  acceptedNames?: CustomResourceDefinitionNames;
  conditions?: CustomResourceDefinitionCondition[];
  storedVersions?: string[];
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceDefinitionVersion` */
export interface CustomResourceDefinitionVersion {
  additionalPrinterColumns?: CustomResourceColumnDefinition[];
  deprecated?: boolean;
  deprecationWarning?: string;
  name: string;
  schema?: CustomResourceValidation;
  selectableFields?: SelectableField[];
  served: boolean;
  storage: boolean;
  subresources?: CustomResourceSubresources;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceSubresourceScale` */
export interface CustomResourceSubresourceScale {
  labelSelectorPath?: string;
  specReplicasPath: string;
  statusReplicasPath: string;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceSubresourceStatus` */
export type CustomResourceSubresourceStatus = { [key: string]: unknown };

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceSubresources` */
export interface CustomResourceSubresources {
  scale?: CustomResourceSubresourceScale;
  status?: CustomResourceSubresourceStatus;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.CustomResourceValidation` */
export interface CustomResourceValidation {
  openAPIV3Schema?: JSONSchemaProps;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.ExternalDocumentation` */
export interface ExternalDocumentation {
  description?: string;
  url?: string;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSON` */
export type JSON = unknown;

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps` */
export interface JSONSchemaProps {
  $ref?: string;
  $schema?: string;
  additionalItems?: JSONSchemaPropsOrBool;
  additionalProperties?: JSONSchemaPropsOrBool;
  allOf?: JSONSchemaProps[];
  anyOf?: JSONSchemaProps[];
  default?: JSON;
  definitions?: { [key: string]: JSONSchemaProps };
  dependencies?: { [key: string]: JSONSchemaPropsOrStringArray };
  description?: string;
  enum?: JSON[];
  example?: JSON;
  exclusiveMaximum?: boolean;
  exclusiveMinimum?: boolean;
  externalDocs?: ExternalDocumentation;
  format?: string;
  id?: string;
  items?: JSONSchemaPropsOrArray;
  maxItems?: number;
  maxLength?: number;
  maxProperties?: number;
  maximum?: number;
  minItems?: number;
  minLength?: number;
  minProperties?: number;
  minimum?: number;
  multipleOf?: number;
  not?: JSONSchemaProps;
  nullable?: boolean;
  oneOf?: JSONSchemaProps[];
  pattern?: string;
  patternProperties?: { [key: string]: JSONSchemaProps };
  properties?: { [key: string]: JSONSchemaProps };
  required?: string[];
  title?: string;
  type?: string;
  uniqueItems?: boolean;
  "x-kubernetes-embedded-resource"?: boolean;
  "x-kubernetes-int-or-string"?: boolean;
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-map-type"?: string;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
  "x-kubernetes-validations"?: ValidationRule[];
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaPropsOrArray` */
export type JSONSchemaPropsOrArray = JSONSchemaProps | JSONSchemaProps[];

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaPropsOrBool` */
export type JSONSchemaPropsOrBool = JSONSchemaProps | boolean;

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaPropsOrStringArray` */
export type JSONSchemaPropsOrStringArray = JSONSchemaProps | string[];

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.SelectableField` */
export interface SelectableField {
  jsonPath: string;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.ServiceReference` */
export interface ApiextensionsServiceReference {
  name: string;
  namespace: string;
  path?: string;
  port?: number;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.ValidationRule` */
export interface ValidationRule {
  fieldPath?: string;
  message?: string;
  messageExpression?: string;
  optionalOldSelf?: boolean;
  reason?: string;
  rule: string;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.WebhookClientConfig` */
export interface ApiextensionsWebhookClientConfig {
  caBundle?: string;
  service?: ApiextensionsServiceReference;
  url?: string;
}

/** `io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.WebhookConversion` */
export interface WebhookConversion {
  clientConfig?: ApiextensionsWebhookClientConfig;
  conversionReviewVersions: string[];
}

/** `io.k8s.apimachinery.pkg.api.resource.Quantity` */
export type Quantity = string & { readonly "~quantity"?: never };

/** `io.k8s.apimachinery.pkg.apis.meta.v1.Condition` */
export interface Condition {
  lastTransitionTime: Time;
  message: string;
  observedGeneration?: number;
  reason: string;
  status: string;
  type: string;
}

/** `io.k8s.apimachinery.pkg.apis.meta.v1.FieldSelectorRequirement` */
export interface FieldSelectorRequirement {
  key: string;
  operator: string;
  values?: string[];
}

/** `io.k8s.apimachinery.pkg.apis.meta.v1.FieldsV1` */
export type FieldsV1 = { [key: string]: unknown };

/** `io.k8s.apimachinery.pkg.apis.meta.v1.LabelSelector` */
export interface LabelSelector {
  matchExpressions?: LabelSelectorRequirement[];
  matchLabels?: { [key: string]: string };
}

/** `io.k8s.apimachinery.pkg.apis.meta.v1.LabelSelectorRequirement` */
export interface LabelSelectorRequirement {
  key: string;
  operator: string;
  values?: string[];
}

/** `io.k8s.apimachinery.pkg.apis.meta.v1.ManagedFieldsEntry` */
export interface ManagedFieldsEntry {
  apiVersion?: string;
  fieldsType?: string;
  fieldsV1?: FieldsV1;
  manager?: string;
  operation?: string;
  subresource?: string;
  time?: Time;
}

/** `io.k8s.apimachinery.pkg.apis.meta.v1.MicroTime` */
export type MicroTime = string;

/** `io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta` */
export interface ObjectMeta {
  annotations?: { [key: string]: string };
  creationTimestamp?: Time;
  deletionGracePeriodSeconds?: number;
  deletionTimestamp?: Time;
  finalizers?: string[];
  generateName?: string;
  generation?: number;
  labels?: { [key: string]: string };
  managedFields?: ManagedFieldsEntry[];
  name?: string;
  namespace?: string;
  ownerReferences?: OwnerReference[];
  resourceVersion?: string;
  selfLink?: string;
  uid?: string;
}

/** `io.k8s.apimachinery.pkg.apis.meta.v1.OwnerReference` */
export interface OwnerReference {
  apiVersion: string;
  blockOwnerDeletion?: boolean;
  controller?: boolean;
  kind: string;
  name: string;
  uid: string;
}

/** `io.k8s.apimachinery.pkg.apis.meta.v1.Time` */
export type Time = string;

/** `io.k8s.apimachinery.pkg.runtime.RawExtension` */
export type RawExtension = { [key: string]: unknown };

/** `io.k8s.apimachinery.pkg.util.intstr.IntOrString` */
export type IntOrString = number | string;

/** `io.k8s.kube-aggregator.pkg.apis.apiregistration.v1.APIService` */
export interface APIService {
  apiVersion?: "apiregistration.k8s.io/v1";
  kind?: "APIService";
  metadata?: ObjectMeta;
  spec?: APIServiceSpec;
  status?: APIServiceStatus;
}

/** `io.k8s.kube-aggregator.pkg.apis.apiregistration.v1.APIServiceCondition` */
export interface APIServiceCondition {
  lastTransitionTime?: Time;
  message?: string;
  reason?: string;
  status: string;
  type: string;
}

/** `io.k8s.kube-aggregator.pkg.apis.apiregistration.v1.APIServiceSpec` */
export interface APIServiceSpec {
  caBundle?: string;
  group?: string;
  groupPriorityMinimum: number;
  insecureSkipTLSVerify?: boolean;
  service?: ApiregistrationServiceReference;
  version?: string;
  versionPriority: number;
}

/** `io.k8s.kube-aggregator.pkg.apis.apiregistration.v1.APIServiceStatus` */
export interface APIServiceStatus {
  conditions?: APIServiceCondition[];
}

/** `io.k8s.kube-aggregator.pkg.apis.apiregistration.v1.ServiceReference` */
export interface ApiregistrationServiceReference {
  name?: string;
  namespace?: string;
  port?: number;
}
