// Resolves a kubeconfig context into connection settings.
import { basename, resolve } from "node:path";
import { listOf } from "../../objects/phrases.js";
import { parseProxy, proxyFromEnvironment } from "../../net/proxy.js";
import {
  configError,
  type Access,
  type ConnectionConfig,
  type ExecPlugin,
  type Impersonation,
  type Login,
} from "./connection-config.js";
import { Section, type KubeconfigDocument } from "./kubeconfig-document.js";

interface Context {
  name: string;
  settings: Section;
  cluster: Section;
  user: Section;
}

const maxExtraKeys = 100;
const execVersions = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];

export function selectContext(document: KubeconfigDocument, wanted?: string): Context {
  const name = wanted || document.currentContext;
  const settings = name === undefined ? undefined : document.contexts.get(name);
  if (name === undefined || !settings) {
    const names = [...document.contexts.keys()].sort().map((known) => JSON.stringify(known));
    const problem = name ? `has no context ${JSON.stringify(name)}` : "sets no current-context";
    const choice = `choose one of ${listOf(names, 10)}`;
    throw configError(
      `${document.source} ${problem}; ${names.length > 0 ? choice : "it defines no contexts"}`,
    );
  }
  const entry = (noun: "cluster" | "user"): Section => {
    const entryName = settings.text(noun) ?? "";
    const found = document[`${noun}s`].get(entryName);
    if (found) return found;
    if (noun === "user" && !entryName) return new Section({}, settings.place, settings.folder);
    throw settings.error(`its ${noun} ${JSON.stringify(entryName)} is not defined`);
  };
  return { name, settings, cluster: entry("cluster"), user: entry("user") };
}

/** `authority` is the content of the cluster's certificate-authority file. */
export function configOf(context: Context, authority?: string): ConnectionConfig {
  const { name, settings, cluster, user } = context;
  const server = serverOf(cluster);
  const proxy = cluster.text("proxy-url");
  const route = {
    authority: inlinePem(cluster, "certificate-authority") ?? authority,
    serverName: cluster.text("tls-server-name"),
    insecure: cluster.flag("insecure-skip-tls-verify"),
    disableCompression: cluster.flag("disable-compression"),
    proxy: proxy
      ? parseProxy(proxy, `${cluster.place}: proxy-url`)
      : proxyFromEnvironment(server, process.env),
  };
  if (route.insecure && route.authority !== undefined) {
    throw cluster.error("set a certificate authority or insecure-skip-tls-verify, not both");
  }
  // Like kubectl, send no credentials over plain HTTP.
  const login = server.protocol === "https:" ? loginOf(context, route.authority) : {};
  const access: Access = { ...route, proxyAuthority: proxy && route.authority, login };
  return {
    server: server.origin + server.pathname.replace(/\/$/, ""),
    namespace: settings.text("namespace"),
    context: name,
    user: settings.text("user"),
    impersonate: impersonationOf(user),
    access: () => access,
  };
}

export function serverOf(cluster: Section): URL {
  const text = cluster.text("server");
  if (text === undefined) throw cluster.error("server is not set");
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw cluster.error("server must be a URL such as https://host:6443");
  }
  if (url.username || url.password) throw cluster.error("server must not hold credentials");
  return url;
}

export function pathAt(section: Section, key: string): string | undefined {
  const path = section.text(key);
  return path && resolve(section.folder, path);
}

function inlinePem(section: Section, key: string): string | undefined {
  const data = section.text(`${key}-data`);
  if (data === undefined) return undefined;
  if (section.has(key)) throw section.error(`set ${key} or ${key}-data, not both`);
  const pem = Buffer.from(data, "base64").toString();
  if (!pem.includes("-----BEGIN ")) throw section.error(`${key}-data is not PEM in base64`);
  return pem;
}

function loginOf(context: Context, authority: string | undefined): Login {
  const { user } = context;
  const username = user.text("username");
  const login: Login = {
    token: user.text("token"),
    tokenFile: pathAt(user, "tokenFile") ?? providedTokenFile(user),
    basic: username && `${username}:${user.text("password") ?? ""}`,
    certificate: inlinePem(user, "client-certificate"),
    certificateFile: pathAt(user, "client-certificate"),
    key: inlinePem(user, "client-key"),
    keyFile: pathAt(user, "client-key"),
  };
  const certificate = login.certificate ?? login.certificateFile;
  if (certificate && !(login.key ?? login.keyFile)) {
    throw user.error("a client certificate needs client-key or client-key-data");
  }
  if (login.token && login.basic) throw user.error("set a token or a username, not both");
  // kubectl runs a plugin only for a user who has no other credentials.
  if (!user.has("exec") || login.token || login.tokenFile || login.basic || certificate) {
    return login;
  }
  return { exec: execPluginOf(context, authority) };
}

/** `@kubernetes/client-node` exports in-cluster credentials as a `tokenFile` auth-provider. */
function providedTokenFile(user: Section): string | undefined {
  if (!user.has("auth-provider")) return undefined;
  const provider = user.section("auth-provider");
  if (provider.text("name") === "tokenFile") return pathAt(provider.section("config"), "tokenFile");
  throw user.error(
    "auth-provider is not supported; use an exec plugin, such as kubelogin or gke-gcloud-auth-plugin",
  );
}

function execPluginOf({ user, cluster }: Context, authority: string | undefined): ExecPlugin {
  const exec = user.section("exec");
  const command = exec.text("command");
  const apiVersion = exec.text("apiVersion") ?? "";
  const interactiveMode = exec.text("interactiveMode") ?? "IfAvailable";
  if (command === undefined) throw exec.error("command is not set");
  if (!execVersions.includes(apiVersion)) {
    throw exec.error(`apiVersion must be ${execVersions.join(" or ")}`);
  }
  if (!["Never", "IfAvailable", "Always"].includes(interactiveMode)) {
    throw exec.error("interactiveMode must be Never, IfAvailable or Always");
  }
  const variables = exec.sections("env").map((variable): [string, string] => {
    const name = variable.text("name");
    if (name === undefined) throw variable.error("name is not set");
    return [name, variable.text("value") ?? ""];
  });
  return {
    apiVersion,
    // A bare name is looked up on PATH.
    command: basename(command) === command ? command : resolve(exec.folder, command),
    args: exec.texts("args"),
    env: Object.fromEntries(variables),
    installHint: exec.text("installHint"),
    interactiveMode,
    cluster: exec.flag("provideClusterInfo") ? clusterInfo(cluster, authority) : undefined,
  };
}

function clusterInfo(cluster: Section, authority: string | undefined): object {
  return {
    server: cluster.text("server"),
    "tls-server-name": cluster.text("tls-server-name"),
    "insecure-skip-tls-verify": cluster.flag("insecure-skip-tls-verify") || undefined,
    "certificate-authority-data": authority && Buffer.from(authority).toString("base64"),
    "proxy-url": cluster.text("proxy-url"),
    "disable-compression": cluster.flag("disable-compression") || undefined,
    config: cluster
      .sections("extensions")
      .find((extension) => extension.text("name") === "client.authentication.k8s.io/exec")
      ?.value("extension"),
  };
}

function impersonationOf(user: Section): Impersonation | undefined {
  const name = user.text("as");
  const groups = user.texts("as-groups");
  const uid = user.text("as-uid");
  const extras = user.section("as-user-extra");
  const keys = extras.keys();
  if (keys.length > maxExtraKeys) throw extras.error(`has over ${maxExtraKeys} keys`);
  if (name !== undefined) {
    const extra = Object.fromEntries(keys.map((key) => [key, extras.texts(key)]));
    return { user: name, groups, uid, extra };
  }
  if (groups.length === 0 && uid === undefined && keys.length === 0) return undefined;
  throw user.error("as-groups, as-uid and as-user-extra need a user in as");
}
