import { compileHealthChecks, type HealthCheck } from "../../health/checks.js";
import { readDataFile } from "../../manifests/data-file.js";
import { KeelsonError, messageOf } from "../../objects/errors.js";

/** Reads `--health-checks`. A fault is reported once, with the file's name, before any request. */
export async function readHealthChecks(path: string, signal: AbortSignal): Promise<HealthCheck[]> {
  const checks = (await readDataFile(path, { signal })) as HealthCheck[];
  if (!Array.isArray(checks)) {
    const shape = "a list of health checks, each with apiVersion, kind and current";
    throw new KeelsonError("InvalidInput", `${path}: expected ${shape}`);
  }
  await compileHealthChecks(checks).catch((cause: unknown) => {
    throw new KeelsonError("InvalidInput", `${path}: ${messageOf(cause)}`, { cause });
  });
  return checks;
}
