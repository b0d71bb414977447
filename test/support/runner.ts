// Lets one process run many test files, so that src/ is loaded and optimised once.
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { TestRunner, vi, type RunnerTestFile } from "vitest";

const tests = `${dirname(import.meta.dirname)}/`;
/** These hook into the process itself, and a second copy would only slow it. */
const loadedOnce = /\/support\/(runner\.ts|faults\.ts|held-timer\.js)$/;
const replacesModules = /\bvi\.(mock|doMock|resetModules)\(/;

let modulesWereReplaced = false;

export default class extends TestRunner {
  /** Undoes what the previous file has left. */
  onCollectStart(file: RunnerTestFile) {
    super.onCollectStart(file);
    vi.useRealTimers();
    vi.unstubAllEnvs();
    vi.unstubAllGlobals();

    const { mocker, evaluatedModules } = this.moduleRunner;
    const replaces = replacesModules.test(readFileSync(file.filepath, "utf8"));
    if (replaces || modulesWereReplaced) {
      mocker.reset();
      vi.resetModules();
    }
    modulesWereReplaced = replaces;

    // A fixture may start a server, or register a hook, for the file that imports it.
    for (const [id, module] of evaluatedModules.idToModuleMap) {
      if (id.startsWith(tests) && !loadedOnce.test(id)) evaluatedModules.invalidateModule(module);
    }
  }
}
