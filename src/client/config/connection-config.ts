// The resolved settings for one cluster, like client-go's rest.Config.
import { KeelsonError, type ErrorDetails } from "../../objects/errors.js";

/** The user to impersonate, as with `kubectl --as`. */
export interface Impersonation {
  /** The user's name, such as `system:serviceaccount:team-a:deployer`. */
  user: string;
  /** The user's groups. */
  groups?: readonly string[];
  /** The user's UID. */
  uid?: string;
  /** Further attributes, for authorizers that read them. */
  extra?: Readonly<Record<string, readonly string[]>>;
}

/** Where a cluster is and how to reach it. Printing it shows no credential. */
export interface ConnectionConfig {
  /** The API server's URL. */
  readonly server: string;
  /** The default namespace, where one is configured. */
  readonly namespace: string | undefined;
  /** The kubeconfig context that this was read from. */
  readonly context: string | undefined;
  /** The name of the kubeconfig's user entry. */
  readonly user: string | undefined;
  /** Whom requests act as. */
  readonly impersonate: Impersonation | undefined;
  /**
   * A function, because no printer or serializer looks inside one.
   * @internal
   */
  readonly access: () => Access;
}

/** @internal */
export interface Access {
  /** PEM. Without it, the system's authorities are used. */
  authority?: string;
  serverName?: string;
  insecure?: boolean;
  proxy?: URL;
  /** `authority`, where the kubeconfig names the proxy too. */
  proxyAuthority?: string;
  disableCompression?: boolean;
  login: Login;
}

/** Where credentials come from. Files are read on demand, because they are rotated. */
export interface Login {
  token?: string;
  tokenFile?: string;
  basic?: string;
  certificate?: string;
  certificateFile?: string;
  key?: string;
  keyFile?: string;
  exec?: ExecPlugin;
}

export interface Credential {
  authorization?: string;
  certificate?: string;
  key?: string;
  /** When to renew, in milliseconds since the epoch. */
  expires: number;
}

export interface ExecPlugin {
  apiVersion: string;
  command: string;
  args: string[];
  env: Record<string, string>;
  installHint: string | undefined;
  interactiveMode: string;
  /** Set with `provideClusterInfo`. */
  cluster: object | undefined;
  /** From a Secret. Its author shares no credential with others, and holds nobody up. */
  untrusted?: boolean;
}

export function describeLogin({ user, context }: ConnectionConfig): string {
  if (context === undefined) return "this Pod's service account";
  return `${user === undefined ? "" : `user "${user}" in `}context "${context}"`;
}

export function configError(message: string, details?: ErrorDetails): KeelsonError {
  return new KeelsonError("InvalidConfig", message, details);
}
