// Names the cause of a failure of git. Its standard error holds whatever the host sent, and can quote
// a proxy's login, so it is only searched for known phrases.
import { KeelsonError, type ErrorCode } from "../../objects/errors.js";
import { formatSize } from "../../objects/size.js";
import type { Ended } from "../programs/private-folder.js";
import type { GitCredentials } from "./credentials.js";
import { gitLimits } from "./limits.js";

export interface Remote {
  url: string;
  /** Without them, git runs as the user. */
  credentials?: GitCredentials;
}

/** `$1` in a text stands for the pattern's group. A second text is for the user's own git. */
type Cause = [pattern: RegExp, code: ErrorCode, text: string, forUser?: string];

/** Some patterns take quadratic time, and the host chooses how much it says. */
const searchedLength = 8000;

export const noRoom = "there is no room in the temporary folder; make it larger, or set TMPDIR";
export const noSsh = "ssh is not on PATH; install OpenSSH's client";
export const notAdvertised = /does not allow request for unadvertised object/;
export const commitGone = "a force-push may have removed it, or it was never pushed";

const machine = (): Cause[] => [
  [
    /^(?!remote:).*(?:No space left on device|Disk quota exceeded|Out of diskspace)/m,
    "Unavailable",
    noRoom,
  ],
  [
    /^SIGXFSZ/,
    "InvalidInput",
    `the commit is past the limit of ${formatSize(gitLimits.pack)}, compressed; keep the manifests in a smaller repository`,
  ],
  [
    /^fatal: .*(?:[Oo]ut of memory|Cannot allocate memory)/m,
    "InvalidInput",
    `reading it takes more than the limit of ${formatSize(gitLimits.memory)} of memory; remove its largest files`,
  ],
  [/cannot run ssh|ssh: (?:command )?not found/, "InvalidConfig", noSsh],
  [
    /No user exists for uid (\d{1,10})/,
    "InvalidConfig",
    "ssh does not run as UID $1, which has no account; add one to /etc/passwd, or install nss_wrapper",
    "ssh does not run as UID $1, which has no account; add one to /etc/passwd",
  ],
];

const ssh: Cause[] = [
  [
    /REMOTE HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/,
    "InvalidConfig",
    "the host's key has changed from the one in known_hosts; find out why before you replace it",
  ],
  [
    /Host key verification failed/,
    "InvalidConfig",
    "the host's key is not in known_hosts; add it from ssh-keyscan, with -p if the port is not 22",
  ],
  [
    /^Load key "identity"/m,
    "InvalidConfig",
    "ssh cannot read the private key; put the whole key file into the source's secret, as identity",
  ],
  [
    /Permission denied \(|Too many authentication failures/,
    "Unauthorized",
    "the host refused the SSH key; check the user in the URL, and that the key may read the repository",
  ],
  [
    /no matching (host key type|key exchange method|cipher|MAC) found/,
    "InvalidConfig",
    "the host offers no $1 that ssh accepts; update the host, or use HTTPS",
  ],
];

const loginRefused =
  /could not read (?:Username|Password)|Authentication failed|returned error: 40[13]/;

const https: Cause[] = [
  [
    /(?:CONNECT tunnel failed, response|Received HTTP code) (\d{3})/,
    "Unreachable",
    "the proxy answered $1; check HTTPS_PROXY and NO_PROXY",
  ],
  [
    /certificate subject name|does not match target host/,
    "InvalidConfig",
    "the host's certificate is for another name; check the URL",
  ],
  [
    /certificate verification failed|SSL certificate|certificate verify failed/,
    "InvalidConfig",
    "the host's certificate is not trusted, or has expired; put its authority into the source's secret, as ca.crt",
    "the host's certificate is not trusted, or has expired; add its authority to the system's trust store, or set GIT_SSL_CAINFO",
  ],
  [
    /returned error: 3\d\d/,
    "InvalidConfig",
    "the host redirects, which is not followed; write the repository's present URL, which may have to end in .git",
  ],
  [/returned error: (408|429|5\d\d)/, "Unavailable", "the host answered $1; try again later"],
  [
    /dumb http transport|not valid: (?:is this a git repository|could not determine hash)/,
    "InvalidConfig",
    "the host does not speak Git's smart HTTP protocol there; check the URL",
  ],
];

const repository: Cause[] = [
  [
    /not our ref|no such remote ref|couldn't find remote ref/,
    "NotFound",
    `the commit is not in the repository; ${commitGone}`,
  ],
  [
    /mismatched (?:algorithms|object format)|does not support (?:algorithm|this repository's object)/,
    "NotFound",
    "the commit is not in the repository, whose ids have another length; check the commit",
  ],
  [
    /repository (?:'.*' )?(?:not found|does not exist)|not appear to be a git repository|could not be found|not exported|returned error: 404/i,
    "NotFound",
    "the repository was not found; check the URL, and that the login may read it",
  ],
  [
    /died of signal 11|SIGSEGV|maximum allowed (?:tree )?depth/,
    "InvalidInput",
    "its folders are nested too deeply for git to read; remove them",
  ],
  [
    /empty filename in tree entry|malformed mode in tree entry|too-short tree/,
    "InvalidInput",
    "the commit is damaged; check the repository with git fsck",
  ],
];

const network: Cause[] = [
  [/Could not resolve proxy/, "Unreachable", "the proxy's name is unknown; check HTTPS_PROXY"],
  [
    /Could not resolve host|unable to look up/,
    "Unreachable",
    "the host's name is unknown; check the URL",
  ],
  [/timed out|too slow/i, "Timeout", "the host did not answer in time; check that it is up"],
  [
    /Connection refused|(?:Failed|Couldn't|unable) to connect|connect to (?:host|server)|is unreachable/,
    "Unreachable",
    "cannot connect to the host; check the URL, and that the host is up",
  ],
  [
    /Connection (?:reset|closed)|closed by remote|handshake|SSL_|TLS|(?:Recv|Send) failure|Empty reply|early EOF|hung up|unexpected disconnect|RPC failed/,
    "Unreachable",
    "the connection to the host broke; check that the host is up",
  ],
];

export function gitError(remote: Remote, { status, stderr }: Ended): KeelsonError {
  const { url, credentials } = remote;
  const login: Cause = [loginRefused, "Unauthorized", loginProblem(credentials)];
  const causes = [...machine(), ...ssh, ...https, login, ...repository, ...network];
  const said = `${status}\n${stderr.slice(-searchedLength)}`;
  for (const [pattern, code, text, forUser = text] of causes) {
    const match = pattern.exec(said);
    if (!match) continue;
    const problem = (credentials ? text : forUser).replace("$1", match[1] ?? "");
    return new KeelsonError(code, `${url}: ${problem}`);
  }
  const advice = "run git clone on the URL, with the same login, to see why";
  return new KeelsonError("Unavailable", `${url}: git ended with status ${status}; ${advice}`);
}

function loginProblem(credentials: GitCredentials | undefined): string {
  if (!credentials) {
    return "the host wants a login, and git has none that it accepts; set up a credential helper";
  }
  return "authorization" in credentials && credentials.authorization
    ? "the host refused the login; check that the one in the source's secret is valid and may read the repository"
    : "the host wants a login; check the URL, or give the source a secret with username and password";
}
