// The flags of `keelson cluster add`, and the request that they make.
import { InvalidArgumentError, Option, type Command } from "commander";
import { readConfigFile } from "../../client/config/config-file.js";
import { defaultAccountNamespace } from "../../controller/clusters/account-objects.js";
import type { Edits } from "../../controller/clusters/cluster-secret.js";
import type { AddRequest } from "../../controller/clusters/plan-add.js";
import { defaultRole } from "../../controller/clusters/rights.js";
import { onlyCertificates } from "../../controller/clusters/route.js";
import { parseProxy } from "../../net/proxy.js";
import { invalidInput } from "../../objects/errors.js";
import type { NamespacedName } from "../../objects/identity.js";
import { clusterLabel } from "../../objects/kinds.js";
import { commaList, dnsLabel, notEmpty, repeated } from "./flag-values.js";
import { keyName, labelKey, labelOf, pairOf, pairs } from "./pair-values.js";

export interface AddFlags {
  label?: Edits;
  variable?: Edits;
  role?: string[];
  namespaces?: string[];
  allNamespaces?: boolean;
  accountNamespace?: string;
  server?: string;
  certificateAuthority?: string;
  tlsServerName?: string;
  proxyUrl?: string | false;
  skipServerCheck?: boolean;
  rotate?: boolean;
  adopt?: boolean;
}

export function addAddFlags(command: Command): void {
  command
    .option(
      "--label <key=value>",
      "For Fleets to select on; KEY- removes; repeatable",
      pairs(label),
    )
    .option("--variable <name=value>", "A variable; NAME- removes; repeatable", pairs(variable))
    .option("--rotate", "Replace the token, and revoke the old one")
    .option("--adopt", "Replace the kubeconfig in a cluster's Secret that was made by hand")
    .option("-y, --yes", "Do not ask if the labels take the cluster out of a Fleet")
    .optionsGroup("Rights:")
    .option(
      "--role <clusterrole>",
      `The ClusterRole to grant; repeatable (default: as added, or ${defaultRole})`,
      repeated,
    )
    .option("--namespaces <name,...>", "Grant it only in these", (text, earlier?: string[]) =>
      commaList(text, earlier).map(dnsLabel),
    )
    .addOption(
      new Option("--all-namespaces", "Grant it on the whole cluster again").conflicts("namespaces"),
    )
    .option(
      "--account-namespace <name>",
      `Where the account lives (default: ${defaultAccountNamespace})`,
      dnsLabel,
    )
    .optionsGroup("How the hub reaches it (default: as added, or as the context does):")
    .option("--server <url>", "The API server's address")
    .option("--certificate-authority <file>", "The authority of its certificate", notEmpty)
    .option("--tls-server-name <name>", "The name on its certificate", notEmpty)
    .option("--proxy-url <url>", "A proxy to go through", notEmpty)
    .option("--no-proxy-url", "Leave out the context's proxy")
    .option("--skip-server-check", "Only the hub reaches it: try the token as the context would");
}

/** URLs are checked here, as commander would quote one that holds a password. */
export async function addRequestOf(flags: AddFlags, secret: NamespacedName): Promise<AddRequest> {
  const { server, certificateAuthority: file, proxyUrl, accountNamespace } = flags;
  const pem = file && (await readConfigFile(file, "the certificate authority"));
  return {
    ...secret,
    labels: flags.label,
    variables: flags.variable,
    rights: { roles: flags.role, namespaces: flags.allNamespaces ? [] : flags.namespaces },
    route: {
      server: server === undefined ? undefined : serverOf(server),
      authority: pem === undefined ? undefined : onlyCertificates(pem),
      serverName: flags.tlsServerName,
      proxy: proxyUrl === false ? "" : proxyUrl && parseProxy(proxyUrl, "--proxy-url").href,
    },
    accountNamespace,
    skipServerCheck: flags.skipServerCheck,
    rotate: flags.rotate,
    adopt: flags.adopt,
  };
}

function serverOf(text: string): string {
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (url?.protocol === "https:" && !url.username && !url.password)
    return url.origin + url.pathname.replace(/\/$/, "");
  throw invalidInput("--server must be a URL such as https://host:6443, without a login");
}

/** `KEY-`, as for `kubectl label`. */
const removedBy = (text: string): string | undefined => /^([^=]+)-$/.exec(text)?.[1];

function label(text: string): [string, string | null][] {
  const removed = removedBy(text);
  if (removed === clusterLabel)
    throw new InvalidArgumentError("To take a cluster off the hub, use keelson cluster remove.");
  return [removed ? [labelKey(removed), null] : labelOf(text, "KEY=VALUE, or KEY- to remove it")];
}

function variable(text: string): [string, string | null][] {
  const removed = removedBy(text);
  const [name, value] = removed
    ? [removed, null]
    : pairOf(text, "NAME=VALUE, or NAME- to remove it");
  return [[keyName(name), value]];
}
