// The schema of a project file. It checks the file, gives its types, and is published for editors.
import { z } from "zod";
import { defaultWaves } from "../../fleet/waves.js";
import { keelsonApiVersion } from "../../objects/kinds.js";
import { dnsLabel, flag, setFields, text } from "../../sets/set-schema.js";
import { folderFields } from "../../sources/tree/folder-spec.js";

export const mostSets = 500;
export const mostEnvironments = 100;

const map = z.strictObject;
const shared = setFields(map);
const path = text.max(1024);
/** An editor takes 1.10 for a number. */
const refName = text
  .max(255)
  .meta({ type: ["string", "number"] })
  .optional();

/** Any scalar is read as its text, so an editor must allow them all. */
export const variableValue = z.union([z.string(), z.array(z.unknown()), z.looseObject({})]);

const variables = z.record(z.string().regex(/^[^\s{}:]+$/), variableValue).optional();

const registryFields = {
  plainHTTP: z
    .union([z.boolean(), z.string().regex(/^\$\{keelson\.[^{}]+:bool\}$/)])
    .optional()
    .describe("Reach the registry without TLS."),
  signedBy: z
    .union([path, z.array(path).min(1)])
    .optional()
    .describe("The paths of cosign public keys. One of them must have signed it."),
};

/** The forms of URLs are checked once variables are filled in. */
export const sourceSchema = map({
  path: path
    .optional()
    .describe("A file, or a folder that is a chart, a kustomization or plain manifests."),
  chart: map({
    repo: path.describe("The repository's URL: https://, http:// or oci://."),
    name: text.max(253).describe("The chart's name in the repository."),
    version: refName.describe(
      "A version or a range. By default the highest that is no prerelease.",
    ),
    ...registryFields,
  })
    .optional()
    .describe("A Helm chart in a repository or an OCI registry."),
  git: map({
    url: path.describe("https://HOST/PATH, ssh://USER@HOST/PATH, USER@HOST:PATH or a folder."),
    ref: map({
      branch: refName,
      tag: refName,
      semver: refName.describe("A range, such as 1.x. The highest tag in it is taken."),
      commit: refName.describe("A commit's whole ID. A branch or tag beside it only names it."),
    })
      .optional()
      .describe("What to take. By default the repository's default branch."),
    ...folderFields(z),
  })
    .optional()
    .describe("A folder of a Git repository."),
  oci: map({
    ref: path.describe("REGISTRY/REPOSITORY, then :TAG or @DIGEST."),
    ...folderFields(z),
    ...registryFields,
  })
    .optional()
    .describe("An artifact in an OCI registry."),
  inline: z
    .array(z.looseObject({ apiVersion: text, kind: text }))
    .min(1)
    .optional()
    .describe("The objects themselves."),
}).meta({ description: "Where the objects come from.", minProperties: 1, maxProperties: 1 });

export const setSchema = map({
  name: dnsLabel.describe("The set's name, and a chart's release name."),
  namespace: text.describe("The set's namespace."),
  source: sourceSchema,
  valuesFiles: z
    .array(path)
    .max(100)
    .optional()
    .describe("Files of a chart's values. A later one wins."),
  environments: z
    .array(dnsLabel)
    .min(1)
    .optional()
    .describe("The environments that have this set. By default all."),
  variables: variables.describe("Variables that win over the environment's."),
  createNamespace: flag("Create the namespace if it is missing.", true),
  ...shared,
  values: shared.values.describe("A chart's values, which win over valuesFiles."),
  dependsOn: shared.dependsOn.describe("Sets of this project that must be healthy first."),
  serviceAccountName: shared.serviceAccountName.describe("An account of the namespace to act as."),
  suspend: shared.suspend.describe("Neither plan, apply nor delete the set."),
  deletion: shared.deletion.describe("What becomes of the objects when the set is deleted."),
});

export const environmentSchema = map({
  contexts: z.array(text).min(1).describe("Names and globs of kubeconfig contexts."),
  waves: z
    .array(z.union([z.int(), z.string()]))
    .min(1)
    .max(100)
    .default([...defaultWaves])
    .describe("How many clusters are reached by the end of each wave: a count or a share."),
  maxFailures: z.int().min(0).default(0).describe("Halt when more clusters than this have failed."),
  variables: variables.describe("The value of each ${keelson.NAME}."),
});

export const projectSchema = map({
  apiVersion: z.literal(keelsonApiVersion),
  kind: z.literal("Project"),
  metadata: map({ name: dnsLabel.describe("Each set records it, so keep it as it is.") }),
  spec: map({
    environments: z
      .record(dnsLabel, environmentSchema)
      .meta({ minProperties: 1, maxProperties: mostEnvironments }),
    sets: z.array(setSchema).min(1).max(mostSets),
  }),
}).meta({ title: "Keelson project" });

export type ProjectSource = z.output<typeof sourceSchema>;
export type SetSpec = z.output<typeof setSchema>;
export type EnvironmentSpec = z.output<typeof environmentSchema>;
export type ProjectSpec = z.output<typeof projectSchema>;

/** The content of `schemas/project.json`. */
export function editorSchema(): object {
  return z.toJSONSchema(projectSchema, {
    target: "draft-7",
    io: "input",
    override({ zodSchema, jsonSchema }) {
      for (const key of Object.keys(jsonSchema)) if (key.startsWith("x-")) delete jsonSchema[key];
      if ((zodSchema as unknown) === variableValue) delete jsonSchema.anyOf;
    },
  });
}
