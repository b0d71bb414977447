// The public API of `keelson/runtime`.
export type { Backoff } from "./backoff.js";
export { Controller, type ControllerOptions, type ReconcileContext } from "./controller.js";
export { withFinalizer, type FinalizerSteps } from "./finalizer.js";
export { Informer, type InformerOptions, type ObjectChange } from "./informer.js";
export { keyOf, parseKey, type ObjectName } from "./key.js";
export { runAsLeader, type LeaderEvent, type LeaderOptions } from "./leader-election.js";
export {
  WorkQueue,
  type EnqueueOptions,
  type Requeue,
  type Work,
  type WorkQueueOptions,
} from "./work-queue.js";
export { certificateVerifier, type CertificateVerifierOptions } from "./certificate-verifier.js";
export type { ChangeEvent } from "./change-event.js";
export { listenForEvents, type ListenerOptions } from "./event-listener.js";
export type { RunningListener } from "./http-server.js";
export type { EventHandling, EventVerifier } from "./event-request.js";
export { setCondition, type StatusCondition } from "./conditions.js";
export { EventRecorder, type EventContent, type EventRecorderOptions } from "./event-recorder.js";
export { controllerReference } from "./owner-reference.js";
export type { WatchKeys } from "./watch-keys.js";
export {
  webhookConfigurations,
  type WebhookConfigurationOptions,
} from "./webhooks/configurations.js";
export { serveWebhooks, type WebhookServerOptions } from "./webhooks/server.js";
export {
  admissionWebhook,
  type AdmissionRequest,
  type AdmissionWebhook,
  type WebhookOptions,
} from "./webhooks/webhook.js";
