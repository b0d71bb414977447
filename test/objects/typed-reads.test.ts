import { fileURLToPath } from "node:url";
import ts from "typescript";
import { expect, it } from "vitest";

const program = `
  import type { KubeObject } from "./kube-object.js";
  import type { Kind, ObjectOf } from "./scheme.js";
  declare const named: ObjectOf<"Deployment">;
  declare const stated: ObjectOf<{ apiVersion: "apps/v1"; kind: "Deployment" }>;
  declare const registered: ObjectOf<Kind<{ spec: { size: number } }>>;
  declare const untyped: ObjectOf<KubeObject>;
  export const numbers: (number | undefined)[] =
    [named.spec?.replicas, stated.spec?.replicas, registered.spec.size];
  export const anything: unknown = untyped.spec;
  export const name: string = registered.metadata.name;
  export const wrong = [named.data, registered.spec.colour];
`;

it("types objects by their kind, and leaves those of an unknown kind open", () => {
  const file = fileURLToPath(new URL("../../src/objects/typed-reads.ts", import.meta.url));
  const options = {
    strict: true,
    module: ts.ModuleKind.NodeNext,
    lib: ["lib.es2023.d.ts"],
    types: [],
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => (path === file ? program : ts.sys.readFile(path));
  const compiled = ts.createProgram([file], options, host);
  const complaints = compiled.getSemanticDiagnostics(compiled.getSourceFile(file));
  expect(complaints.map(({ start, length }) => program.slice(start, start! + length!))).toEqual([
    "data",
    "colour",
  ]);
});
