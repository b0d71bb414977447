/**
 * A real Kubernetes control plane for tests.
 *
 * @packageDocumentation
 */

/// <reference lib="esnext.disposable" preserve="true" />

export { startSandbox, type Sandbox, type SandboxOptions } from "./sandbox.js";
export {
  startLocalWebhooks,
  type LocalWebhooks,
  type LocalWebhooksOptions,
} from "./local-webhooks.js";
