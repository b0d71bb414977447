import { spawnKeelson } from "./command.js";
import { kubectl } from "./programs.js";
import { freshNamespace, sharedSandbox } from "./sandbox.js";

/** The real command, and kubectl beside it, in a fresh namespace. */
export async function commandScenario() {
  const sandbox = sharedSandbox();
  const namespace = await freshNamespace();
  const start = (line, objects = undefined) =>
    spawnKeelson(["-n", namespace, ...line.split(" "), ...(objects ? ["-f", "-"] : [])], {
      kubeconfig: sandbox.kubeconfig,
      input: objects?.map?.((object) => JSON.stringify(object)).join("\n") ?? objects,
    });
  return {
    namespace,
    start,
    run: (line, objects = undefined) => start(line, objects).exited,
    k: (line) => kubectl(sandbox, ["-n", namespace, ...line.split(" ")]),
  };
}
