// Matches an address against hosts, such as those that `--allow-notify` names.
import { portOf } from "../../net/proxy.js";
import { invalidInput } from "../../objects/errors.js";

export interface HostPattern {
  /** As a URL spells it. With a leading dot, it stands for every name under that domain. */
  host: string;
  /** By default any. */
  port?: number;
}

/** Reads `HOST`, `HOST:PORT` or `*.DOMAIN`. */
export function parseHost(text: string): HostPattern {
  const pattern = /^(\*\.)?([\p{L}\d_][\p{L}\d_.-]*|\[[\da-f:.]+\])(?::([1-9]\d{0,4}))?$/iu;
  const [, wildcard, name, port] = pattern.exec(text) ?? [];
  const url = name && URL.parse(`https://${name}:${port ?? ""}`);
  if (!url) throw invalidInput("Give HOST, HOST:PORT or *.DOMAIN, with no scheme and no path");
  return { host: (wildcard ? "." : "") + nameOf(url), port: port ? Number(port) : undefined };
}

/** It looks at the parsed address, which is also what is dialled. */
export function isAmong(hosts: readonly HostPattern[], address: URL): boolean {
  const name = nameOf(address);
  return hosts.some(
    ({ host, port = portOf(address) }) =>
      port === portOf(address) && (host.startsWith(".") ? name.endsWith(host) : name === host),
  );
}

function nameOf({ hostname }: URL): string {
  return hostname.replace(/\.$/, "");
}
