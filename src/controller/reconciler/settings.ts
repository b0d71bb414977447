// Checks the settings of a resource, and fills in their defaults.
import { defaultTimeout, runChoices } from "../../apply/options.js";
import type { Cluster } from "../../cluster/cluster.js";
import { checkOptions } from "../../objects/check-options.js";
import { longestDuration, longestDurationText } from "../../objects/duration.js";
import { invalidInput } from "../../objects/errors.js";
import type { Reconciled } from "../status/status.js";
import { defaultInterval, type ReconcilerOptions, type SetSettings } from "./options.js";

export type Settings = SetSettings &
  Required<Pick<SetSettings, "targetNamespace" | "interval" | "timeout">>;

const settingChoices = {
  ...runChoices,
  drift: ["Correct", "Report"],
  deletion: ["Delete", "Orphan"],
};

export function settingsOf(
  resource: Reconciled,
  options: Pick<ReconcilerOptions<Reconciled>, "settings" | "interval">,
  hub: Cluster,
): Settings {
  const given = options.settings?.(resource) ?? {};
  // Settings often are a resource's whole spec, so only those that allow a loss are checked.
  const { adopt, recreate, deleteData, drift, deletion } = given;
  checkOptions({ adopt, recreate, deleteData, drift, deletion }, settingChoices);
  const [misspelt] =
    Object.entries(given).find(([name, value]) => value === "Orphan" && /^del/i.test(name)) ?? [];
  if (misspelt && !deletion)
    throw invalidInput(`there is no setting ${misspelt}; write deletion: "Orphan"`);
  const interval = given.interval ?? options.interval ?? defaultInterval;
  const timeout = given.timeout ?? defaultTimeout;
  for (const [name, time] of Object.entries({ interval, timeout }))
    if (!(typeof time === "number" && time > 0))
      throw invalidInput(`the ${name} must be a number of milliseconds, above 0`);
  if (timeout > longestDuration)
    throw invalidInput(`the timeout must be at most ${longestDurationText}`);
  // The operator may have moved to another namespace since it applied a cluster-scoped resource.
  const { namespace = resource.status?.setNamespace ?? hub.context.namespace } = resource.metadata;
  const settings = {
    ...given,
    targetNamespace: given.targetNamespace ?? namespace,
    interval,
    timeout,
  };
  // What is deleted is the set that was applied, whatever the settings have come to say.
  const { setName, setNamespace = settings.targetNamespace } = resource.status ?? {};
  const isRecorded = resource.metadata.deletionTimestamp && setName;
  return isRecorded ? { ...settings, setName, targetNamespace: setNamespace } : settings;
}

export function settingsOrDefaults(...[resource, options, hub]: Parameters<typeof settingsOf>): {
  settings: Settings;
  settingsError?: Error;
} {
  try {
    return { settings: settingsOf(resource, options, hub) };
  } catch (error) {
    return { settings: settingsOf(resource, {}, hub), settingsError: error as Error };
  }
}
