// The API: one schema gives the CRD and the type.
import { customResource } from "keelson/controller";
import { z } from "zod";

export const Site = customResource({
  group: "example.com",
  version: "v1",
  kind: "Site",
  schema: z.object({
    spec: z.object({
      host: z.string().regex(/^[a-z0-9.-]+$/),
      pages: z.string().min(1).describe("The ConfigMap whose keys are the files to serve."),
      replicas: z.int().min(1).default(1),
    }),
    status: z.object({ url: z.string(), readyReplicas: z.int() }),
  }),
  columns: [{ name: "URL", jsonPath: ".status.url" }],
});
