import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "rolldown";

/**
 * Bundles the command into `dir`. Each file costs about a millisecond to load, so there are few:
 * what every run needs, the engine, and a chunk for each part that is seldom used. They are
 * CommonJS, as importing one of Node's modules would load all that it has put off.
 */
export async function bundleCommand(dir) {
  const { version } = JSON.parse(await readFile("package.json", "utf8"));
  await build({
    input: { keelson: "src/cli/main.ts" },
    platform: "node",
    transform: { target: "node20", define: { KEELSON_VERSION: JSON.stringify(version) } },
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
