import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import ts from "typescript";
import { describe, expect, it } from "vitest";

const root = join(import.meta.dirname, "../..");
const read = (path: string) => readFileSync(join(root, path), "utf8");
const markdownIn = (folder: string, recursive = false) =>
  readdirSync(join(root, folder), { recursive, encoding: "utf8" })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

const docs = markdownIn("docs", true);
const pages = [...markdownIn("."), ...docs];

const codeBlock = /^```.*?^```/gms;
const codeSpan = /`[^`\n]+`/g;
const withoutBlocks = (page: string) => read(page).replace(codeBlock, "");
const proseOf = (page: string) => withoutBlocks(page).replace(codeSpan, "");

/** The anchors that GitHub gives a page's headings. */
const anchorsOf = (page: string) =>
  [...withoutBlocks(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

describe("links", () => {
  it.each(pages)("of %s lead to files and headings that exist", (page) => {
    const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
    const broken = links.filter((link) => {
      const [path, anchor] = link.split("#");
      const target = path ? join(dirname(page), path) : page;
      return !existsSync(join(root, target)) || (anchor && !anchorsOf(target).includes(anchor));
    });
    expect(broken).toEqual([]);
  });

  it("of the contents lead to every page", () => {
    const contents = "docs/README.md";
    const isListed = (page: string) => read(contents).includes(`](${relative("docs", page)})`);
    expect(docs.filter((page) => !isListed(page))).toEqual([contents]);
  });
});

describe("the public API", () => {
  /** Kubernetes' own types, which Kubernetes documents, and the fields that only the compiler sees. */
  const exempt = /^(APIService|BuiltInKinds\.|\w+\.~|customResource\.(_zod|output))/;

  const wordsInCode = docs.map((page) => {
    const code = [read(page).match(codeBlock), withoutBlocks(page).match(codeSpan)];
    return new Set(code.flat().join(" ").match(/\w+/g));
  });

  /** The methods and options in a declaration, those of inline object types included. */
  function membersOf(node: ts.Node): string[] {
    const isMember = ts.isTypeElement(node) || ts.isClassElement(node);
    const name = isMember && node.name && !ts.isComputedPropertyName(node.name) && node.name.text;
    const names = name ? [name] : [];
    node.forEachChild((child) => void names.push(...membersOf(child)));
    return names;
  }

  it.each(markdownIn("api"))("in %s is shown, each member on a page with its export", (report) => {
    const [, code] = /^```ts$(.*)^```/ms.exec(read(report));
    const { statements } = ts.createSourceFile("report.ts", code, ts.ScriptTarget.Latest);
    const names = statements
      .filter((statement) => !ts.isImportDeclaration(statement))
      .flatMap((statement: ts.DeclarationStatement) => {
        const name = statement.name.text;
        return [name, ...membersOf(statement).map((member) => `${name}.${member}`)];
      });
    const isShown = (name: string) =>
      wordsInCode.some((words) => name.split(".").every((word) => words.has(word)));

    expect(names).not.toEqual([]);
    expect(names.filter((name) => !exempt.test(name) && !isShown(name))).toEqual([]);
  });
});

it("states durations and sizes only as limits, measurements or a setting's default", () => {
  // A setting's default is written as code, which is not searched.
  const figure = /\b\d[\d,.]* (ms|s|h|seconds?|minutes?|hours?|[KMG]iB|bytes|characters)\b/g;
  const found = docs
    .filter((page) => !/(limits|performance)\.md$/.test(page))
    .flatMap((page) => (proseOf(page).match(figure) ?? []).map((text) => `${page}: ${text}`));
  expect(found).toEqual([]);
});
