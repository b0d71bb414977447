// How widely used custom resources report their health. To teach Keelson a kind, add a rule here,
// from its API's documentation, and an object to test/health/custom-resources.test.ts. The first
// rule that applies is used, so an exception stands before its kind's rule.
import type { KindRule } from "./kind-rule.js";

const ready = { Ready: "True" };
const noStatus = "its kind gets no status";
const certManager = ["cert-manager.io", "certmanager.k8s.io"];
const gatewayApi = ["gateway.networking.k8s.io"];
const routes = ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"];
const argo = ["argoproj.io"];
const clusterApi = ["cluster.x-k8s.io"];
const mariaDb = ["k8s.mariadb.com", "mariadb.mmontes.io"];
const kubeVirt = ["kubevirt.io"];
const olm = ["operators.coreos.com"];
const velero = ["velero.io"];
const stopped = { unreported: "it is stopped", ignore: ["Ready", "status.ready"] };

export const knownKinds: readonly KindRule[] = [
  {
    groups: ["keelson.dev"],
    kinds: ["Manifest", "Fleet"],
    healthy: ready,
    ignore: ["status.state"],
  },
  { groups: ["*"], when: { "spec.suspend": true }, unreported: "it is suspended" },

  // Delivery
  {
    groups: argo,
    kinds: ["Rollout"],
    when: { "status.phase": "*" },
    healthy: { "status.phase": "Healthy" },
    failed: { "status.abort": true, InvalidSpec: "True" },
  },
  // Before version 1 a Rollout has no phase, and so is checked as a workload.
  { groups: argo, kinds: ["Rollout"], isWorkload: true },
  {
    groups: argo,
    kinds: ["AnalysisRun", "Experiment", "Workflow"],
    healthy: { "status.phase": ["Successful", "Succeeded"] },
    failed: { "status.phase": ["Failed", "Error"] },
  },
  {
    groups: argo,
    kinds: ["Application"],
    when: { "spec.syncPolicy.automated": "*" },
    healthy: { "status.health.status": "Healthy", "status.sync.status": "Synced" },
  },
  {
    groups: argo,
    kinds: ["Application"],
    when: { "status.sync.status": "OutOfSync" },
    healthy: { "status.health.status": "Healthy" },
    unhealthy: { "status.operationState.phase": ["Failed", "Error"] },
  },
  { groups: argo, kinds: ["Application"], healthy: { "status.health.status": "Healthy" } },
  {
    groups: argo,
    kinds: ["ApplicationSet"],
    healthy: { ResourcesUpToDate: "True" },
    unhealthy: { RolloutProgressing: "True" },
  },
  { groups: argo, kinds: ["EventBus", "EventSource", "Sensor"] },
  {
    groups: ["source.toolkit.fluxcd.io"],
    kinds: ["HelmRepository"],
    when: { "spec.type": "oci" },
    unreported: "one of type oci gets no status",
  },
  {
    groups: ["notification.toolkit.fluxcd.io"],
    kinds: ["Alert", "Provider"],
    unreported: noStatus,
  },
  { groups: ["*.toolkit.fluxcd.io"], healthy: ready },
  {
    groups: ["fluxcd.controlplane.io"],
    kinds: ["FluxInstance", "ResourceSet", "ResourceSetInputProvider"],
    healthy: ready,
  },
  {
    // Failed is not final: it stands until Flagger notices the next revision.
    groups: ["flagger.app"],
    kinds: ["Canary"],
    healthy: { "status.phase": ["Initialized", "Succeeded"] },
  },
  {
    groups: ["tekton.dev"],
    kinds: ["PipelineRun", "TaskRun"],
    healthy: { Succeeded: "True" },
    failed: { Succeeded: "False" },
  },
  {
    // An upgrade that awaits approval leaves the installed operator running.
    groups: olm,
    kinds: ["Subscription"],
    when: { "spec.installPlanApproval": "Manual" },
    healthy: { "status.installedCSV": "*" },
    ignore: ["status.state", "InstallPlanPending"],
  },
  {
    groups: olm,
    kinds: ["Subscription"],
    healthy: { "status.state": "AtLatestKnown" },
  },
  { groups: olm, kinds: ["ClusterServiceVersion"], healthy: { "status.phase": "Succeeded" } },
  {
    groups: olm,
    kinds: ["CatalogSource"],
    healthy: { "status.connectionState.lastObservedState": "READY" },
  },

  // Certificates, secrets and policy
  {
    groups: certManager,
    kinds: ["Certificate", "CertificateRequest", "Issuer", "ClusterIssuer"],
    healthy: ready,
  },
  { groups: ["trust.cert-manager.io"], kinds: ["Bundle"], healthy: { Synced: "True" } },
  {
    groups: ["external-secrets.io"],
    kinds: [
      "ExternalSecret",
      "ClusterExternalSecret",
      "SecretStore",
      "ClusterSecretStore",
      "PushSecret",
    ],
    healthy: ready,
  },
  { groups: ["bitnami.com"], kinds: ["SealedSecret"], healthy: { Synced: "True" } },
  { groups: ["kyverno.io"], kinds: ["Policy", "ClusterPolicy"] },
  {
    groups: ["templates.gatekeeper.sh"],
    kinds: ["ConstraintTemplate"],
    healthy: { "status.created": true },
  },
  { groups: ["k8s.keycloak.org"], kinds: ["Keycloak"], healthy: ready },

  // Traffic
  { groups: gatewayApi, kinds: ["GatewayClass"], healthy: { Accepted: "True" } },
  { groups: gatewayApi, kinds: ["Gateway"], healthy: { Accepted: "True", Programmed: "True" } },
  {
    groups: gatewayApi,
    kinds: routes,
    when: { "spec.parentRefs.0": "*" },
    healthy: { Accepted: "True" },
    reaches: ["status.parents", "spec.parentRefs"],
  },
  {
    groups: gatewayApi,
    kinds: ["BackendTLSPolicy"],
    when: { "status.ancestors.0": "*" },
    healthy: { Accepted: "True" },
  },
  { groups: ["route.openshift.io"], kinds: ["Route"], healthy: { Admitted: "True" } },
  {
    groups: ["operator.openshift.io"],
    kinds: ["IngressController"],
    healthy: { Available: "True" },
  },
  {
    groups: ["networking.istio.io", "security.istio.io", "telemetry.istio.io"],
    unreported: "Istio writes no status by default",
  },
  {
    groups: ["projectcontour.io"],
    kinds: ["HTTPProxy"],
    healthy: { "status.currentStatus": "valid" },
  },
  {
    groups: ["networking.gke.io"],
    kinds: ["ManagedCertificate"],
    healthy: { "status.certificateStatus": "Active" },
  },

  // Workloads and scaling
  { groups: ["apps.openshift.io"], kinds: ["DeploymentConfig"] },
  {
    // A partition leaves some replicas on the old revision for good.
    groups: ["apps.kruise.io"],
    kinds: ["CloneSet"],
    when: { "spec.updateStrategy.partition": "*" },
    healthy: { "status.updateRevision": "*" },
    reaches: ["status.readyReplicas", "spec.replicas"],
  },
  {
    groups: ["keda.sh"],
    kinds: ["ScaledObject", "ScaledJob"],
    healthy: ready,
    unhealthy: { Fallback: "True" },
  },
  {
    groups: [
      "serving.knative.dev",
      "operator.knative.dev",
      "messaging.knative.dev",
      "sources.knative.dev",
    ],
    healthy: ready,
  },
  { groups: ["eventing.knative.dev"], kinds: ["Broker", "Trigger"], healthy: ready },
  { groups: ["serving.kserve.io"], kinds: ["InferenceService"], healthy: ready },
  { groups: kubeVirt, kinds: ["VirtualMachine"], when: { "spec.running": false }, ...stopped },
  {
    groups: kubeVirt,
    kinds: ["VirtualMachine"],
    when: { "spec.runStrategy": ["Halted", "Manual"] },
    ...stopped,
  },
  { groups: kubeVirt, kinds: ["VirtualMachine", "VirtualMachineInstance"], healthy: ready },
  {
    groups: ["kubeflow.org"],
    kinds: ["PyTorchJob", "TFJob", "MPIJob", "XGBoostJob"],
    healthy: { Succeeded: "True" },
    failed: { Failed: "True" },
  },
  {
    groups: ["jobset.x-k8s.io"],
    kinds: ["JobSet"],
    healthy: { Completed: "True" },
    failed: { Failed: "True" },
  },
  {
    // A streaming application never completes.
    groups: ["sparkoperator.k8s.io"],
    kinds: ["SparkApplication"],
    healthy: { "status.applicationState.state": ["RUNNING", "COMPLETED"] },
    failed: { "status.applicationState.state": "FAILED" },
  },
  {
    groups: ["flink.apache.org"],
    kinds: ["FlinkDeployment"],
    when: { "status.jobStatus.state": ["SUSPENDED", "FINISHED"] },
    ignore: ["status.jobManagerDeploymentStatus"],
  },
  { groups: ["flink.apache.org"], kinds: ["FlinkDeployment", "FlinkSessionJob"] },

  // Clusters and clouds
  { groups: clusterApi, kinds: ["Cluster"], healthy: { "status.phase": "Provisioned" } },
  {
    groups: clusterApi,
    kinds: ["Machine", "MachineDeployment"],
    healthy: { "status.phase": "Running" },
  },
  {
    // The phase of a pool that an autoscaler resizes is seldom Running.
    groups: clusterApi,
    kinds: ["MachinePool"],
    when: { "status.phase": ["Scaling", "ScalingUp", "ScalingDown"] },
    ignore: ["status.phase"],
  },
  {
    groups: clusterApi,
    kinds: ["MachineHealthCheck"],
    when: { "status.expectedMachines": "*" },
    reaches: ["status.currentHealthy", "status.expectedMachines"],
  },
  { groups: clusterApi, kinds: ["MachinePool", "MachineSet"] },
  {
    groups: ["controlplane.cluster.x-k8s.io"],
    kinds: ["KubeadmControlPlane", "AWSManagedControlPlane"],
  },
  {
    groups: ["addons.cluster.x-k8s.io"],
    kinds: ["ClusterResourceSet"],
    when: { "status.observedGeneration": "*" },
    unreported: "it may match no cluster",
  },
  { groups: ["addons.cluster.x-k8s.io"], kinds: ["ClusterResourceSet"] },
  {
    groups: ["karpenter.sh", "karpenter.k8s.aws"],
    kinds: ["NodePool", "NodeClaim", "EC2NodeClass"],
    healthy: ready,
  },
  {
    groups: ["pkg.crossplane.io"],
    kinds: ["Provider", "Configuration", "Function"],
    healthy: { Installed: "True", Healthy: "True" },
  },
  {
    groups: ["apiextensions.crossplane.io"],
    kinds: ["CompositeResourceDefinition"],
    healthy: { Established: "True" },
  },
  // Crossplane's managed resources, composite resources and claims are of any group.
  { groups: ["*"], when: { "spec.forProvider": "*" }, healthy: ready },
  { groups: ["*"], when: { "spec.compositionRef": "*" }, healthy: ready },
  { groups: ["core.cnrm.cloud.google.com", "customize.core.cnrm.cloud.google.com"] },
  { groups: ["*.cnrm.cloud.google.com"], healthy: ready },
  {
    groups: ["*.services.k8s.aws"],
    healthy: { "ACK.ResourceSynced": "True" },
    unhealthy: { "ACK.Recoverable": "True" },
  },
  { groups: ["*.azure.com"], when: { "spec.owner": "*" }, healthy: ready },

  // Data and storage
  {
    groups: ["kafka.strimzi.io"],
    kinds: ["KafkaNodePool"],
    unreported: "its Kafka reports for it",
  },
  {
    groups: ["kafka.strimzi.io"],
    kinds: [
      "Kafka",
      "KafkaBridge",
      "KafkaConnect",
      "KafkaConnector",
      "KafkaMirrorMaker2",
      "KafkaTopic",
      "KafkaUser",
    ],
    healthy: ready,
  },
  {
    groups: ["rabbitmq.com"],
    kinds: ["RabbitmqCluster"],
    healthy: { AllReplicasReady: "True", ClusterAvailable: "True", ReconcileSuccess: "True" },
  },
  { groups: ["rabbitmq.com"], healthy: ready },
  {
    groups: ["postgresql.cnpg.io"],
    kinds: ["Cluster"],
    healthy: ready,
    reaches: ["status.readyInstances", "spec.instances"],
  },
  {
    groups: ["postgresql.cnpg.io"],
    kinds: ["Backup"],
    healthy: { "status.phase": "completed" },
    failed: { "status.phase": "failed" },
  },
  {
    groups: ["acid.zalan.do"],
    kinds: ["postgresql"],
    healthy: { "status.PostgresClusterStatus": "Running" },
  },
  {
    groups: ["*.percona.com"],
    kinds: ["PerconaXtraDBCluster", "PerconaServerMongoDB", "PerconaPGCluster"],
    healthy: { "status.state": "ready" },
  },
  {
    groups: mariaDb,
    kinds: ["MariaDB", "MaxScale", "Database", "User", "Grant", "Connection"],
    healthy: ready,
  },
  { groups: mariaDb, kinds: ["Backup", "Restore", "SqlJob"] },
  {
    groups: ["*.k8s.elastic.co"],
    kinds: [
      "Elasticsearch",
      "Kibana",
      "ApmServer",
      "Beat",
      "Agent",
      "EnterpriseSearch",
      "Logstash",
    ],
    healthy: { "status.health": "green" },
  },
  {
    groups: ["clickhouse.altinity.com"],
    kinds: ["ClickHouseInstallation"],
    healthy: { "status.status": "Completed" },
  },
  {
    groups: ["minio.min.io"],
    kinds: ["Tenant"],
    healthy: { "status.currentState": "Initialized" },
  },
  {
    groups: ["cdi.kubevirt.io"],
    kinds: ["DataVolume"],
    when: { "status.phase": ["WaitForFirstConsumer", "PendingPopulation"] },
    unreported: "it awaits a consumer",
    ignore: ["status.phase", "Ready", "Bound"],
  },
  { groups: ["cdi.kubevirt.io"], kinds: ["DataVolume"], healthy: { "status.phase": "Succeeded" } },
  {
    groups: ["ceph.rook.io"],
    kinds: ["CephCluster", "CephBlockPool", "CephFilesystem", "CephObjectStore"],
  },
  {
    groups: velero,
    kinds: ["Backup", "Restore"],
    healthy: { "status.phase": "Completed" },
    failed: { "status.phase": ["Failed", "PartiallyFailed", "FailedValidation"] },
  },
  {
    groups: velero,
    kinds: ["BackupStorageLocation", "Schedule"],
    healthy: { "status.phase": ["Available", "Enabled"] },
  },

  // Monitoring
  {
    groups: ["monitoring.coreos.com"],
    kinds: ["Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"],
    healthy: { Available: "True" },
  },
  { groups: ["opentelemetry.io"], kinds: ["OpenTelemetryCollector"] },
  {
    groups: ["grafana.integreatly.org"],
    kinds: ["Grafana", "GrafanaDashboard", "GrafanaDatasource", "GrafanaFolder"],
    unhealthy: { "status.NoMatchingInstances": true },
  },
];
