// Loads an untrusted kubeconfig, such as one from a Secret.
import type { KeelsonError } from "../../objects/errors.js";
import { formatSize, MiB } from "../../objects/size.js";
import { execRefusal } from "./allowed-exec.js";
import { configError, type ConnectionConfig, type Login } from "./connection-config.js";
import { configOf, selectContext, serverOf } from "./kubeconfig-context.js";
import { parseKubeconfig, type Section } from "./kubeconfig-document.js";

interface InlineConfigOptions {
  /** A PEM client certificate, for a user who has none inline. */
  certificate?: string;
  key?: string;
  /** The exec plugins that may run, such as `aws eks get-token`. */
  allowExec?: readonly string[];
  /** How errors name the kubeconfig. */
  source?: string;
}

const largestText = MiB;

/** Reads no file and runs nothing. Entries that the context does not use are checked too. */
export function loadInlineConfig(
  text: string,
  options: InlineConfigOptions = {},
): ConnectionConfig {
  const { source = "the kubeconfig", allowExec = [] } = options;
  if (text.length > largestText) {
    throw configError(`${source} is larger than the limit of ${formatSize(largestText)}`);
  }
  const document = parseKubeconfig(text, source, process.cwd());
  for (const cluster of document.clusters.values()) checkCluster(cluster);
  for (const user of document.users.values()) checkUser(user, allowExec);

  const [first, second] = document.contexts.keys();
  const sole = second === undefined ? first : undefined;
  const config = configOf(selectContext(document, document.currentContext ?? sole));
  const access = { ...config.access(), login: inlineLogin(config.access().login, options) };
  return { ...config, access: () => access };
}

function checkCluster(cluster: Section): void {
  refuseFile(cluster, "certificate-authority", "certificate-authority-data");
  if (cluster.flag("insecure-skip-tls-verify")) {
    throw refusal(cluster, "insecure-skip-tls-verify", "set certificate-authority-data");
  }
  if (serverOf(cluster).protocol !== "https:") {
    throw refusal(cluster, "a plain http server", "use https");
  }
}

function checkUser(user: Section, allowExec: readonly string[]): void {
  refuseFile(user, "client-certificate", "client-certificate-data");
  refuseFile(user, "client-key", "client-key-data");
  refuseFile(user, "tokenFile", "token");
  const advice = "use a token or a client certificate";
  if (user.has("auth-provider")) throw refusal(user, "auth-provider", advice);
  if (!user.has("exec")) return;
  const exec = user.section("exec");
  const refused = execRefusal(allowExec, {
    command: exec.text("command") ?? "",
    args: exec.texts("args"),
    env: exec.sections("env").map((it) => [it.text("name") ?? "", it.text("value") ?? ""]),
  });
  if (refused) throw refusal(user, refused, `${advice}, or name it in an --allow-exec`);
}

function refuseFile(section: Section, key: string, inlineKey: string): void {
  if (section.has(key)) throw refusal(section, `the file path in ${key}`, `set ${inlineKey}`);
}

function refusal(section: Section, what: string, advice: string): KeelsonError {
  return section.error(`${what} is not allowed in a kubeconfig from a Secret; ${advice}`);
}

function inlineLogin(login: Login, { certificate, key }: InlineConfigOptions): Login {
  const { exec } = login;
  if (exec) {
    // The kubeconfig's author gets no terminal, and cannot pass free-form input to the plugin.
    const cluster = exec.cluster && { ...exec.cluster, config: undefined };
    return { exec: { ...exec, cluster, interactiveMode: "Never", untrusted: true } };
  }
  return certificate && key && !login.certificate ? { ...login, certificate, key } : login;
}
