// Parses OCI references: `[oci://]HOST/REPOSITORY[:TAG][@DIGEST]`. No registry is implied.
import { KeelsonError } from "../objects/errors.js";
import { isDigest } from "./digest.js";

/** With a digest, the tag is ignored. */
export interface Reference {
  /** In lower case, with its port if it has one. */
  host: string;
  repository: string;
  tag: string;
  digest?: string;
}

const longestName = 255;
const label = "[a-z0-9](?:[a-z0-9-]*[a-z0-9])?";
const hostPattern = new RegExp(
  `^(?:${label}(?:\\.${label})*|\\[[a-f0-9:]+\\])(?::\\d{1,5})?$`,
  "i",
);
const componentPattern = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;
const longestTag = 128;

export function parseReference(text: string): Reference {
  const [tagged, digest] = cut(text.replace(/^oci:\/\//, ""), "@");
  if (/^https?:\/\//i.test(tagged)) {
    throw invalid("leave out the scheme, and set plainHTTP for a registry without TLS");
  }
  if (digest?.includes("/")) throw invalid("it must hold no login; log in to the registry instead");
  if (digest !== undefined) requireDigest(digest);
  const [host, path = ""] = cut(tagged, "/");
  const [repository, tag = "latest"] = cut(path, ":");
  if (`${host}/${repository}`.length > longestName) {
    throw invalid(`its host and repository are longer than ${longestName} characters`);
  }
  if (path === "" || !isHost(host)) {
    throw invalid("it must start with the registry's host, as in registry.example/shop:1.2");
  }
  if (!repository.split("/").every((component) => componentPattern.test(component))) {
    throw invalid("a repository is lower-case letters and digits, joined by '.', '_', '-' or '/'");
  }
  if (tag.length > longestTag || !/^\w[\w.-]*$/.test(tag)) {
    throw invalid(
      `a tag is up to ${longestTag} letters, digits, '_', '.' and '-', not starting with . or -`,
    );
  }
  return { host: host.toLowerCase(), repository, tag, digest };
}

/** Pins a reference to a digest. Its tag stays, for people to read. */
export function withDigest(ref: string, digest: string): string {
  parseReference(ref);
  requireDigest(digest);
  return `${cut(ref, "@")[0]}@${digest}`;
}

/** The Docker Hub answers on another host than references name, and has an implied namespace. */
export function locationOf({ host, repository }: Reference): { host: string; repository: string } {
  if (!isDockerHub(host)) return { host, repository };
  return {
    host: "registry-1.docker.io",
    repository: repository.includes("/") ? repository : `library/${repository}`,
  };
}

export function isDockerHub(host: string): boolean {
  return /^(?:index\.|registry-1\.)?docker\.io$/.test(host);
}

/** Without a dot or a port, `team/shop` would be sent to a host named `team`. */
function isHost(text: string): boolean {
  return (
    /[.:]|^localhost$/i.test(text) && hostPattern.test(text) && URL.canParse(`https://${text}`)
  );
}

function requireDigest(text: string): void {
  if (!isDigest(text)) throw invalid("after '@' comes a sha256 or sha512 digest, in lower case");
}

function cut(text: string, separator: string): [string, string?] {
  const at = text.indexOf(separator);
  return at < 0 ? [text] : [text.slice(0, at), text.slice(at + 1)];
}

/** The text is not quoted: a mistaken one may carry a password. */
function invalid(problem: string): KeelsonError {
  return new KeelsonError("InvalidInput", `not a valid OCI reference: ${problem}`);
}
