import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build } from "rolldown";

/** The page of `keelson ui`, as the two texts that its server sends. */
async function bundlePage() {
  const license = await readFile("node_modules/preact/LICENSE", "utf8");
  const { output } = await build({
    input: "src/web/page/main.tsx",
    platform: "browser",
    tsconfig: "src/web/page/tsconfig.json",
    write: false,
    output: { minify: true },
  });
  const folder = "src/web/page/styles";
  const sheets = (await readdir(folder)).sort().map((name) => readFile(join(folder, name), "utf8"));
  return {
    script: `/* Includes Preact.\n\n${license}*/\n${output[0].code}`,
    styles: (await Promise.all(sheets)).join("\n"),
  };
}

/** Rewrites a chunk as the function that src/cli/launch.ts calls, and stores V8's bytecode beside it. */
async function writeCodeCache(dir, { fileName, code }) {
  const path = join(dir, fileName);
  const source = `(function(exports,require){${code}\n})`;
  // V8 would leave each function until its first call. The cache is valid only under the usual flags.
  setFlagsFromString("--no-lazy");
  const script = new Script(source, { filename: fileName });
  setFlagsFromString("--lazy");
  await writeFile(path, source);
  await writeFile(`${path}.${process.platform}-${process.arch}`, script.createCachedData());
}

/**
 * Bundles the command into `dir`. Each file costs about a millisecond to load, so there are few:
 * what every run needs, the engine, and a chunk for each part that is seldom used. They are
 * CommonJS, as importing one of Node's modules would load all that it has put off.
 */
export async function bundleCommand(dir) {
  const { version } = JSON.parse(await readFile("package.json", "utf8"));
  const define = {
    KEELSON_VERSION: JSON.stringify(version),
    KEELSON_PAGE: JSON.stringify(await bundlePage()),
  };
  const { output } = await build({
    input: { main: "src/cli/main.ts" },
    platform: "node",
    transform: { target: "node20", define },
    output: {
      dir,
      format: "cjs",
      strict: true,
      dynamicImportInCjs: false,
      // Names stay, for stack traces.
      minify: { mangle: false, compress: false },
      codeSplitting: {
        groups: [
          { name: "program", tags: ["$initial"], priority: 1 },
          { name: "engine", test: /src[\\/]cli[\\/]commands[\\/]apply\.ts$/ },
        ],
      },
    },
  });
  for (const chunk of output) await writeCodeCache(dir, chunk);
  await build({
    input: "src/cli/launch.ts",
    platform: "node",
    output: { file: join(dir, "keelson.js"), format: "cjs", strict: true },
  });
  await writeFile(join(dir, "package.json"), JSON.stringify({ type: "commonjs" }));
}
