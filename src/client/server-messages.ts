// The API server's wording that Keelson depends on, where no status code or reason tells the case.
function matches(pattern: RegExp): (message: string) => boolean {
  return (message) => pattern.test(message);
}

/** Faults of the object or its stored form, which the server reports with status 500. */
export const isPermanentFault = matches(
  /failed to create (typed (patch|live) object|manager for existing fields)|request to convert CR (to|from) an invalid group\/version|failed to (convert|prune fields|merge config|decode managed fields)|request is too large|message larger than max/,
);

export const isWebhookDown = matches(/failed calling webhook|conversion webhook for .* failed/);
export const isStorageInitializing = matches(/initializing/);
export const isDeniedByAdmission = matches(/admission webhook|AdmissionPolicy/);
export const lacksDeleteVerb = matches(/cannot delete resource/);
export const lacksPodDependency = matches(/service ?account|PriorityClass|RuntimeClass/i);
export const violatesPodSecurity = matches(/violates PodSecurity/);
export const violatesLimitRange = matches(/(minimum|maximum) \S+ usage|limit to request ratio/);
export const mentionsQuota = matches(/quota/);
/** A Service's node port or cluster IP is in use. */
export const isAlreadyAllocated = matches(/already allocated/);

/** The name of the ResourceQuota that is full. */
export function exceededQuota(message: string): string | undefined {
  return /exceeded quota: ([^,]+)/.exec(message)?.[1];
}

/** The name of the PriorityClass that is the global default already. */
export function defaultPriorityClass(message: string): string | undefined {
  return /PriorityClass (\S+) is already marked as default/.exec(message)?.[1];
}

/** The names of the ValidatingAdmissionPolicy and of the binding that denied a request. */
export function denyingPolicy(message: string): string[] {
  return /ValidatingAdmissionPolicy '([^']+)' with binding '([^']+)'/.exec(message)?.slice(1) ?? [];
}

export function namesWebhook(message: string, name: string): boolean {
  return message.includes(`webhook "${name}"`);
}

export function namesPolicy(message: string, name: string): boolean {
  return message.includes(`'${name}'`);
}
