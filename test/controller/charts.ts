// A chart with hooks, and a helm that counts its renders, for the tests of Manifests and Fleets.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { chartYaml } from "../support/charts.js";
import { program } from "../support/programs.js";

/** Call before the controller is started. Returns how often helm has run for a namespace. */
export function countingHelm(): (namespace: string) => Promise<number> {
  let folder: string;
  beforeAll(async () => {
    folder = await mkdtemp(join(tmpdir(), "keelson-renders-"));
    const script = `#!/bin/sh\necho "$* " >> '${folder}/log'\nexec '${await program("helm")}' "$@"\n`;
    await writeFile(join(folder, "helm"), script, { mode: 0o755 });
    await writeFile(join(folder, "log"), "");
    const kustomize = dirname(await program("kustomize"));
    vi.stubEnv("PATH", [folder, kustomize, process.env.PATH].join(delimiter));
  });
  afterAll(() => rm(folder, { recursive: true }));
  return async (namespace) =>
    (await readFile(join(folder, "log"), "utf8")).split(`${namespace} `).length - 1;
}

/** A Job that shows its chart's version. Its Pod goes wrong as the value of its name says. */
export const jobTemplate = (name: string, annotations: string) => `
apiVersion: batch/v1
kind: Job
metadata: {name: ${name}, annotations: {${annotations}}}
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations: { {{- with .Values.${name} }}sandbox.keelson.dev/fail: {{ . }}{{ end -}} }
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "example.invalid/app:{{ .Chart.Version }}"}]
`;

/** The ConfigMap `app` has `k`, the values, and a password that each render makes anew. */
export const shop = (version = "1.0.0", files = {}, k = version) => ({
  "Chart.yaml": chartYaml("shop", version),
  "values.yaml": `k: "${k}"\n`,
  "templates/app.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data:
  k: {{ .Values.k | quote }}
  values: {{ toJson .Values | quote }}
  password: {{ randAlphaNum 12 | quote }}
`,
  ...files,
});
