// Serves a chart and a Git repository. Each kind of source gives a ConfigMap that is named for its
// Manifest or Fleet, and whose value shows what it was made from.
import { mkdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { packCharts, runHelm } from "../../test/support/chart-repository.ts";
import { chartYaml } from "../../test/support/charts.ts";
import { startGitServer } from "../../test/support/git-server.ts";
import { listen } from "../../test/support/ports.ts";
import { configMap } from "../controller-bed.js";

const versions = ["1.0.0", "1.1.0"];
export const pick = (items) => items[Math.floor(Math.random() * items.length)];
const anyText = () => Math.random().toString(36).slice(2);

const chartOf = (version) => ({
  "Chart.yaml": chartYaml("shop", version),
  "templates/app.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {value: "{{ .Chart.Version }} {{ .Values.text }}"}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }} }
stringData: {password: {{ randAlphaNum 16 | quote }} }
`,
});

export async function startSources(folder) {
  await mkdir(folder);
  await packCharts(folder, ...versions.map(chartOf));
  await runHelm(folder, "repo", "index", folder);
  const charts = createServer(({ url }, response) =>
    readFile(join(folder, basename(url))).then(
      (content) => response.end(content),
      () => response.writeHead(404).end(),
    ),
  );
  const repo = `http://127.0.0.1:${await listen(charts)}`;
  const server = await startGitServer();
  const repository = server.repository();

  let committed;
  const commit = () => {
    const app = JSON.stringify(configMap("${keelson.app}", (committed = anyText())));
    const kustomization = "resources: [app.yaml]";
    return repository.commit({
      ...{ "plain/app.yaml": app, "built/app.yaml": app },
      "built/kustomization.yaml": kustomization,
    });
  };
  await commit();
  const git = (path) => (app) => ({
    source: { git: { url: repository.httpsUrl, path, secret: "git-login" } },
    variables: { app },
  });

  return {
    server,
    commit,
    /** Each gives a new spec for a name. A new inline one also prunes an object, most times. */
    kinds: {
      inline: (name) => ({
        source: { inline: [configMap(name, anyText()), configMap(`${name}-${pick("abc")}`)] },
      }),
      chart: () => ({
        source: { chart: { repo, name: "shop", version: pick(versions) } },
        values: { text: anyText() },
      }),
      git: git("plain"),
      kustomize: git("built"),
    },
    /** The name and value of each ConfigMap that a spec declares now. */
    declaredBy(name, { source: { inline, chart }, values }) {
      if (inline) return inline.map((it) => `${it.metadata.name} ${it.data.value}`);
      return [`${name} ${chart ? `${chart.version} ${values.text}` : committed}`];
    },
    async stop() {
      charts.close().closeAllConnections();
      await server.stop();
    },
  };
}
