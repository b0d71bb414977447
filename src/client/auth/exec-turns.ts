// Runs in turn the exec plugins that would get in each other's way.
import { throwIfAborted } from "../../objects/errors.js";
import type { Credential, ExecPlugin } from "../config/connection-config.js";
import { isInteractive, runExecPlugin, type PluginRun } from "./exec-plugin.js";

const turns = new Map<string, Promise<unknown>>();

/**
 * One plugin at a time has the terminal. A user whose plugin is told its cluster needs a run for
 * each, and all but the first find the login that the plugin has stored.
 */
export async function runInTurn(plugin: ExecPlugin, run: PluginRun): Promise<Credential> {
  if (plugin.untrusted) return runExecPlugin(plugin, run);
  const key = isInteractive(plugin)
    ? "terminal"
    : JSON.stringify([plugin.command, plugin.args, plugin.env]);
  const result = Promise.resolve(turns.get(key)).then(() => {
    throwIfAborted(run.signal);
    return runExecPlugin(plugin, run);
  });
  const ended = result.catch(() => undefined);
  turns.set(key, ended);
  await ended;
  if (turns.get(key) === ended) turns.delete(key);
  return result;
}
