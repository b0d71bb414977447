// Lets one process run many test files, so that src/ is loaded and optimised once.
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { TestRunner, vi, type RunnerTestFile } from "vitest";

const tests = `${dirname(import.meta.dirname)}/`;
/** These hook into the process itself, and a second copy would only slow it. */
const loadedOnce = /\/support\/(runner\.ts|faults\.ts|held-timer\.js)$/;
const replacesModules = /\bvi\.(mock|doMock|resetModules)\(/;

export default class extends TestRunner {
  /** Undoes what the previous file has left. */
  onCollectStart(file: RunnerTestFile) {
    super.onCollectStart(file);
    vi.useRealTimers();
    vi.unstubAllEnvs();
    vi.unstubAllGlobals();

    this.#isolate(file);

    const { evaluatedModules } = this.moduleRunner;
    // A fixture may start a server, or register a hook, for the file that imports it.
    for (const [id, module] of evaluatedModules.idToModuleMap) {
      if (id.startsWith(tests) && !loadedOnce.test(id)) evaluatedModules.invalidateModule(module);
    }
  }

  onAfterRunFiles(files: RunnerTestFile[] = []) {
    super.onAfterRunFiles();
    files.forEach((file) => this.#isolate(file));
  }

  /**
   * A file that replaces modules shares none with the file before it or after it. The reset loads
   * this module anew too, so it cannot leave a note for the next file.
   */
  #isolate({ filepath }: RunnerTestFile) {
    if (!replacesModules.test(readFileSync(filepath, "utf8"))) return;
    this.moduleRunner.mocker.reset();
    vi.resetModules();
  }
}
