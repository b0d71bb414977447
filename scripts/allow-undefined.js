// Adds `| undefined` to each optional member of the shipped types that a user passes in, so that
// `{ timeout: maybe }` compiles under `exactOptionalPropertyTypes`. The types are found by
// following the package's exports, so no new option can be left out. Results keep their types.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve, sep } from "node:path";
import ts from "typescript";

export function allowUndefined(entries, folder) {
  const options = { module: ts.ModuleKind.NodeNext, noLib: true, types: [] };
  const program = ts.createProgram(entries, options);
  const checker = program.getTypeChecker();
  const isOurs = (node) => resolve(node.getSourceFile().fileName).startsWith(resolve(folder) + sep);
  const seen = { given: new Set(), returned: new Set() };
  const edits = new Map();

  const unaliased = (symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

  function follow(symbol, isGiven) {
    const { declarations = [] } = symbol ? unaliased(symbol) : {};
    // An instance of a class is always of the package's making.
    for (const it of declarations.filter(isOurs)) visit(it, isGiven && !ts.isClassDeclaration(it));
  }

  function visit(node, isGiven) {
    const visited = isGiven ? seen.given : seen.returned;
    if (visited.has(node) || holdsNoOptions(node)) return;
    visited.add(node);
    const file = node.getSourceFile();
    if (isGiven) edits.set(file, [...(edits.get(file) ?? []), ...editsFor(node)]);
    const name = node.typeName ?? node.qualifier ?? node.exprName ?? node.expression;
    if (name) follow(checker.getSymbolAtLocation(name), isGiven);
    // A condition's operands are only compared.
    if (ts.isConditionalTypeNode(node)) {
      for (const branch of [node.trueType, node.falseType]) visit(branch, isGiven);
    } else node.forEachChild((it) => visit(it, ts.isParameter(it) ? !isGiven : isGiven));
  }

  for (const entry of entries) {
    const module = checker.getSymbolAtLocation(program.getSourceFile(entry));
    // A type alone does not say which way it goes. The functions and classes that use it do.
    for (const symbol of checker.getExportsOfModule(module))
      if (unaliased(symbol).flags & ts.SymbolFlags.Value) follow(symbol, false);
  }
  for (const [{ fileName }, inFile] of edits) {
    const edited = inFile
      .sort((a, b) => b.at - a.at)
      .reduce(
        (text, { at, add, remove = 0 }) => text.slice(0, at) + add + text.slice(at + remove),
        readFileSync(fileName, "utf8"),
      );
    writeFileSync(fileName, edited);
  }
}

/** The fields of an object are no options. Nor are a run's results, which an error may be given. */
function holdsNoOptions(node) {
  return /\/(kubernetes\/index|change-set)\.d\.ts$/.test(node.getSourceFile().fileName);
}

function editsFor(node) {
  const around = (part, before, after) => [
    { at: part.getStart(), add: before },
    { at: part.end, add: after },
  ];
  if (ts.isTypeReferenceNode(node) && node.typeName.getText() === "Partial") {
    const type = node.typeArguments[0].getText();
    const before = `{ [Key in keyof ${type}]?: (`;
    return [
      { at: node.getStart(), add: before, remove: "Partial<".length },
      { at: node.end - 1, add: ")[Key] | undefined }", remove: 1 },
    ];
  }
  if (!ts.isTypeElement(node) || !node.questionToken) return [];
  const [name, { type }] = [node.name.text, node];
  // A tilde marks what only carries a type. An undefined signedBy is refused, since an unset
  // variable must not turn verification off.
  if (/^(~|signedBy$)/.test(name)) return [];
  if (ts.isMethodSignature(node)) {
    // It stays a method, since TypeScript compares the parameters of a function more strictly.
    return [
      { at: node.questionToken.end, add: `: { ${name}` },
      { at: type.end, add: ` }["${name}"] | undefined` },
    ];
  }
  const parts = ts.isUnionTypeNode(type) ? type.types : [type];
  if (parts.some((it) => /^(undefined|unknown)$/.test(it.getText()))) return [];
  const bindsLoosely = ts.isFunctionOrConstructorTypeNode(type) || ts.isConditionalTypeNode(type);
  return bindsLoosely ? around(type, "(", ") | undefined") : around(type, "", " | undefined");
}
