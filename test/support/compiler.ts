// Compiles a user's files against the built package, as strictly as a user may.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

const options: ts.CompilerOptions = {
  target: ts.ScriptTarget.ES2023,
  lib: ["lib.es2023.d.ts"],
  module: ts.ModuleKind.NodeNext,
  types: ["node"],
  strict: true,
  exactOptionalPropertyTypes: true,
  noUncheckedIndexedAccess: true,
  noUnusedLocals: true,
  verbatimModuleSyntax: true,
  skipLibCheck: true,
};

const marker = /\/\/ @ts-expect-error (.+)/;

/**
 * Returns each error that no `@ts-expect-error TEXT` on the line above announces with a part of its
 * message, and each such comment without its error. The files are as if they stood in this folder.
 */
export function surprisesIn(files: Record<string, string>): string[] {
  const texts = new Map(
    Object.entries(files).map(([name, text]) => [join(import.meta.dirname, name), text]),
  );
  const host = ts.createCompilerHost(options);
  host.fileExists = (path) => texts.has(path) || ts.sys.fileExists(path);
  host.readFile = (path) =>
    texts.get(path)?.replace(new RegExp(marker, "g"), "") ?? readFileSync(path, "utf8");
  const program = ts.createProgram([...texts.keys()], options, host);

  return [...texts].flatMap(([path, text]) => {
    const file = program.getSourceFile(path);
    const errors = [
      ...program.getSyntacticDiagnostics(file),
      ...program.getSemanticDiagnostics(file),
    ].map(({ start, messageText }) => ({
      line: file.getLineAndCharacterOfPosition(start).line,
      message: ts.flattenDiagnosticMessageText(messageText, "\n"),
    }));
    const lines = text.split("\n");
    return lines.flatMap((code, line) => {
      const found = errors.flatMap((it) => (it.line === line ? [it.message] : [])).join("\n");
      const wanted = marker.exec(lines[line - 1] ?? "")?.[1];
      const isAsAnnounced = wanted ? found.includes(wanted) : !found;
      return isAsAnnounced ? [] : [`${code.trim()}: ${found || "compiles"}`];
    });
  });
}
