// The limits on helm and kustomize, and on what they are given.
import { InputBudget } from "../../src/manifests/limits.ts";
import { MiB } from "../../src/objects/size.ts";
import { objectsOfRelease } from "../../src/sources/helm/helm-output.ts";
import { findHelm, Helm } from "../../src/sources/helm/helm-program.ts";
import { kustomizationIn } from "../../src/sources/kustomize/tree-kustomization.ts";
import { renderLimits as limits } from "../../src/sources/renderer/limits.ts";
import { withRenderer } from "../../src/sources/renderer/renderer.ts";
import { localDecryptor } from "../../src/sources/sops/decryptor.ts";
import { MemoryTree } from "../../src/sources/tree/file-tree.ts";
import { aliasBomb, filesOf, signal, times } from "./inputs.js";

const template = (text, refusal) => ({
  refusal,
  read: () =>
    withRenderer({ subject: "chart", signal, limits }, (renderer) => {
      const helm = new Helm(findHelm(), renderer, { name: "a", namespace: "a" }, { values: {} });
      const files = [
        ["Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}"],
        ["templates/a.yaml", text],
      ];
      return helm.template(filesOf(files), "1.34.0");
    }),
});

const kustomization = (files, refusal) => ({
  refusal,
  async read() {
    const entries = [...filesOf(files())].map(([path, content]) => [path, { content }]);
    const tree = new MemoryTree(new Map(entries));
    await (await kustomizationIn(tree, "", localDecryptor(), signal)).build({ signal });
  },
});
const listing = (resources) => ["kustomization.yaml", JSON.stringify({ resources })];

export const renderCases = {
  "A template that never ends": template(
    "{{ $n := until 99999 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}",
    /limit of 30s/,
  ),
  "A template that takes 2 GB": template('{{ repeat 2000000000 "x" | len }}', /512 MiB/),
  "A template with 33 MiB of output": template(
    '{{ range until 33 }}\n---\na: {{ repeat 1048576 "x" }}{{ end }}',
    /32 MiB/,
  ),
  "A template with over 1 MiB of messages": template('{{ fail (repeat 1048577 "x") }}', /1 MiB/),
  "A rendered document past 8 MiB": {
    read: () =>
      objectsOfRelease({ manifest: `a.yaml\na: [${"a,".repeat(4 * MiB)}]` }, 1, {
        budget: new InputBudget(),
        largest: limits.document,
        signal,
      }),
    refusal: /8 MiB/,
  },
  "A kustomization of 20,001 paths": kustomization(
    () => [listing(Array(20_001).fill("a.yaml")), ["a.yaml", ""]],
    /20000 paths/,
  ),
  "A path of 1,001 characters in a kustomization": kustomization(
    () => [listing(["a".repeat(1001)])],
    /1000 characters/,
  ),
  "A kustomization of 65 MiB of files": kustomization(
    () => [listing(times(65, String)), ...times(65, (i) => [`${i}`, Buffer.alloc(MiB, "#")])],
    /64 MiB/,
  ),
  "A kustomization with an alias bomb": kustomization(
    () => [["kustomization.yaml", aliasBomb]],
    /5 million/,
  ),
  "A kustomization's resource with an alias bomb": kustomization(
    () => [listing(["a"]), ["a", `apiVersion: v1\nkind: A\nmetadata: {name: a}\n${aliasBomb}`]],
    /512 MiB|kustomize failed/,
  ),
};
