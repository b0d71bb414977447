// Publishes a source of each kind on loopback, and gives the Manifests and Secrets that use them.
import { mkdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { configMap } from "../../bench/controller-bed.js";
import { packCharts, runHelm } from "../../test/support/chart-repository.ts";
import { chartYaml } from "../../test/support/charts.ts";
import { keyPair, sign } from "../../test/support/cosign.ts";
import { startGitServer } from "../../test/support/git-server.ts";
import { secret } from "../../test/support/objects.ts";
import { listen } from "../../test/support/ports.ts";
import { startRegistry } from "../../test/support/registry.ts";
import { ageKey, encrypt } from "../../test/support/sops.ts";

export const password = "correct-horse-battery";

/** A chart of one ConfigMap. */
const chart = (name) => ({
  "Chart.yaml": chartYaml(name),
  "values.yaml": "value: default",
  "templates/settings.yaml": JSON.stringify(configMap(name, "{{ .Values.value }}")),
});

/** Each Manifest makes a ConfigMap of its own name. `defer` takes what must be stopped. */
export async function publishSources(folder, defer) {
  const [git, registry] = [await startGitServer(), await startRegistry()];
  defer(git.stop);
  defer(registry.stop);
  const [age, signer] = await Promise.all([ageKey(), keyPair()]);

  const overlay = git.repository();
  const sealed = await encrypt(JSON.stringify(secret("db", { password })), age, {
    regex: "^stringData$",
  });
  await overlay.commit({
    "base/kustomization.yaml": "resources: [settings.yaml]",
    "base/settings.yaml": JSON.stringify(configMap("https")),
    "deploy/kustomization.yaml": "resources: [../base, db.yaml]",
    "deploy/db.yaml": sealed,
  });
  const charted = git.repository();
  await charted.commit(chart("ssh"));
  const digest = await registry.push("signed:1", { file: JSON.stringify(configMap("oci")) });

  const patch = "[{op: add, path: /data/patched, value: 'yes'}]";
  const oci = {
    ref: `${registry.host}/signed:1`,
    plainHTTP: true,
    signedBy: { secret: "signers" },
  };
  const repo = await serveChart(join(folder, "charts"), chart("chart"), defer);
  return {
    git,
    signArtifact: () => sign(`${registry.host}/signed@${digest}`, signer),
    repositories: { https: overlay, ssh: charted },
    secrets: {
      https: git.httpsLogin,
      ssh: git.sshLogin,
      age: { "team.agekey": age.identity },
      signers: { "team.pub": signer.publicKey },
    },
    specs: {
      chart: { source: { chart: { repo, name: "chart", version: "1.x" } }, values: { value: "x" } },
      https: {
        source: { git: { url: overlay.httpsUrl, secret: "https", path: "deploy" } },
        decryption: { secret: "age" },
        patches: [{ target: { kind: "ConfigMap" }, patch }],
        interval: "2s",
      },
      ssh: { source: { git: { url: charted.sshUrl, secret: "ssh" } }, interval: "2s" },
      oci: { source: { oci }, interval: "2s" },
    },
  };
}

async function serveChart(folder, files, defer) {
  await mkdir(folder);
  await packCharts(folder, files);
  await runHelm(folder, "repo", "index", folder);
  const server = createServer(({ url }, response) =>
    readFile(join(folder, basename(url))).then(
      (body) => response.end(body),
      () => response.writeHead(404).end(),
    ),
  );
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${await listen(server)}`;
}
