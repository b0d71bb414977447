import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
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
  await build({
    input: { keelson: "src/cli/main.ts" },
    platform: "node",
    transform: { target: "node20", define },
    output: {
      dir,
      format: "cjs",
      strict: true,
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
  await writeFile(join(dir, "package.json"), JSON.stringify({ type: "commonjs" }));
}
