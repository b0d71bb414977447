// Creates a sandbox's keys, tokens and kubeconfig.
import { randomBytes } from "node:crypto";
import { writeFile } from "node:fs/promises";
import type { Access } from "./bare-request.js";
import type { Workspace } from "./workspace.js";

export const defaultContextName = "sandbox";

export interface SandboxCredentials {
  authority: string;
  tokens: Record<User, string>;
}

/** Separate users, so that audit logs and admission policies can tell them apart. */
export type User = "admin" | "controllers" | "node";

export async function createCredentials(workspace: Workspace): Promise<SandboxCredentials> {
  // Imported here, so that importing keelson/testing does not load the ASN.1 library.
  const { newAuthority, newKey, serverCertificate } = await import("./certificate.js");
  const authority = newAuthority();
  const serving = serverCertificate(authority.key);
  const token = (): string => randomBytes(24).toString("hex");
  const tokens = { admin: token(), controllers: token(), node: token() };
  const files = {
    "ca.crt": authority.certificate,
    "ca.key": authority.key,
    "server.crt": serving.certificate,
    "server.key": serving.key,
    "service-accounts.key": newKey(),
    "tokens.csv": Object.entries(tokens)
      .map(([user, secret]) => `${secret},sandbox-${user},sandbox-${user},system:masters\n`)
      .join(""),
  };
  for (const [name, content] of Object.entries(files)) {
    await writeFile(workspace.path(name), content, { mode: 0o600 });
  }
  return { authority: authority.certificate, tokens };
}

/** A kubeconfig that names no file, so that it also works from a Secret. */
export function kubeconfigText(
  { server, authority, token }: Access,
  name = defaultContextName,
): string {
  const cluster = { server, "certificate-authority-data": btoa(authority) };
  const kubeconfig = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    clusters: [{ name, cluster }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
  };
  return `${JSON.stringify(kubeconfig, undefined, 2)}\n`;
}
