// The fields that say which files of a repository or an artifact a source takes.
import type { z } from "zod";
import { invalidInput } from "../../objects/errors.js";

export interface FolderSpec {
  path?: string;
  valuesFiles?: string[];
}

export function folderFields(zod: typeof z): {
  path: z.ZodOptional<z.ZodString>;
  valuesFiles: z.ZodOptional<z.ZodArray<z.ZodString>>;
} {
  const path = zod.string().min(1).max(1024);
  return {
    path: path
      .optional()
      .describe(
        "The folder that holds manifests, a kustomization or a chart. By default the root.",
      ),
    valuesFiles: zod
      .array(path)
      .max(100)
      .optional()
      .describe("For a chart, files of values in the source, from its root. A later one wins."),
  };
}

export function notAChart(given: string): Error {
  return invalidInput(
    `${given} are for a chart, and the folder has no Chart.yaml; to fill in manifests, use variables`,
  );
}
