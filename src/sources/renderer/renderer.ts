// Runs helm, kustomize or sops with no environment, within the limits and the memory budget.
import { basename } from "node:path";
import { formatDuration } from "../../objects/duration.js";
import { invalidInput, KeelsonError } from "../../objects/errors.js";
import { formatSize } from "../../objects/size.js";
import { withPrivateFolder, type Ended } from "../programs/private-folder.js";
import { Turns } from "../programs/turns.js";
import { renderBudget, renderLimits, type RenderLimits } from "./limits.js";

interface RendererOptions {
  /** What messages say is being rendered. */
  subject: string;
  /** What to do if it takes too long. */
  advice: string;
  signal: AbortSignal;
  tenant?: string;
  limits: RenderLimits;
  /** Whether the program is waiting for a cluster, and so is not to blame at the deadline. */
  isWaiting?: () => boolean;
}

export interface Renderer {
  /** The programs' working folder and home. Only this user can read it. */
  folder: string;
  /** Also fires at the deadline. */
  signal: AbortSignal;
  /** Rejects if the program is stopped, crashes, or cannot be started. */
  run(program: string, args: string[], options?: RunOptions): Promise<Output>;
}

interface RunOptions {
  env?: Record<string, string>;
  input?: string | Uint8Array;
  /** Set for a program that has a status for each of its errors, as sops does. */
  failsWithAnyStatus?: boolean;
}

export interface Output {
  succeeded: boolean;
  stdout: Buffer;
  stderr: string;
}

const turns = new Turns(renderBudget / renderLimits.memory);

/** How helm, kustomize and kubectl report an error. */
const ownError = /^[Ee]rror: |\berr="/m;
/** How Go's runtime and the C library report that an allocation was refused. */
const outOfMemory =
  /^(fatal error: .*(out of memory|cannot allocate memory)|runtime\/cgo: pthread_create failed)/m;

/** Waits for the tenant's turn, and then gives `work` a folder that is removed when it ends. */
export function withRenderer<T>(
  options: RendererOptions,
  work: (renderer: Renderer) => Promise<T>,
): Promise<T> {
  const { subject, signal, tenant, limits } = options;
  const deadline = { time: limits.time, error: () => tooSlow(options) };
  return turns.take(tenant, signal, () =>
    withPrivateFolder({ subject, signal, deadline }, (place) =>
      work({
        ...place,
        async run(program, args, { env, input, failsWithAnyStatus } = {}) {
          const settings = { env: { ...goSettings(limits.memory), ...env }, input, limits };
          const ended = await place.run(program, args, settings);
          const { status, stdout, stderr } = ended;
          if (failsWithAnyStatus && typeof status === "number" && !outOfMemory.test(stderr))
            return { succeeded: status === 0, stdout, stderr };
          return outputOf(ended, program, options);
        },
      }),
    ),
  );
}

function outputOf(
  { status, stdout, stderr }: Ended,
  program: string,
  { subject, limits }: RendererOptions,
): Output {
  if (status === 0 || (status === 1 && ownError.test(stderr)))
    return { succeeded: status === 0, stdout, stderr };
  if (outOfMemory.test(stderr)) {
    const limit = formatSize(limits.memory);
    throw invalidInput(
      `${subject}: ${basename(program)} needed more memory than the limit of ${limit}`,
    );
  }
  const how = typeof status === "number" ? `status ${status}` : status;
  throw crash(`${subject}: ${program}`, how, stderr);
}

/** `messages` are not shown, since a crash may print any value. */
function crash(who: string, how: string, messages: string): KeelsonError {
  if (/^(fatal error|panic): /m.test(messages)) {
    return invalidInput(`${who} crashed; look for a template or a value that contains itself`);
  }
  if (how === "SIGKILL")
    return new KeelsonError("Unavailable", `${who} was killed; is memory short?`);
  return new KeelsonError(
    "InvalidConfig",
    `${who} ended with ${how}. It is run with an empty environment; if it is a wrapper or a version manager's shim, put the real program first on PATH`,
  );
}

/**
 * Go collects garbage seldom, until it nears the limit. Each thread's stack counts against the limit,
 * so a machine with many cores must not start one for each.
 */
function goSettings(memory: number): Record<string, string> {
  return { GOGC: "400", GOMEMLIMIT: String(memory / 2), GOMAXPROCS: "2" };
}

function tooSlow({ subject, advice, limits, isWaiting }: RendererOptions): KeelsonError {
  const problem = `${subject}: rendering took longer than the limit of ${formatDuration(limits.time)}`;
  return isWaiting?.()
    ? new KeelsonError("Unavailable", `${problem}, while waiting for the cluster`)
    : invalidInput(`${problem}; ${advice}`);
}
