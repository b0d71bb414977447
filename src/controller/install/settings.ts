// Changes the settings that `keelson install` has flags for, in the controller's Pod template.
import type { Container, PodSpec, Toleration } from "../../kubernetes/index.js";
import { invalidInput } from "../../objects/errors.js";
import { exceeds } from "../../objects/quantity.js";

/** A flag of `keelson controller`, without its dashes. A switch has no values. */
export interface ControllerFlag {
  name: string;
  values: string[];
  repeatable: boolean;
}

/** A setting, by its flag's name, to return to its default: all of it, or the item with this key. */
export interface Unset {
  setting: string;
  key?: string;
}

/** Each item is added, or replaces the one with its key. `unset` comes first. */
export interface PodSettings {
  requests?: Record<string, string>;
  limits?: Record<string, string>;
  imagePullSecret?: string[];
  toleration?: Toleration[];
  nodeSelector?: Record<string, string>;
  env?: Record<string, string>;
  controllerFlags?: ControllerFlag[];
  unset?: Unset[];
}

/** A Pod's spec, and the controller's container within it. */
export interface ControllerPod {
  pod: PodSpec;
  container: Container;
}

export const podSettings = [
  "requests",
  "limits",
  "image-pull-secret",
  "toleration",
  "node-selector",
  "env",
];

/** Changes `pod` in place. `defaults` is that of a new installation. */
export function applySettings(
  { pod, container }: ControllerPod,
  defaults: ControllerPod,
  settings: PodSettings,
): void {
  const isUnset = (setting: string, key: string | undefined): boolean =>
    settings.unset?.some((it) => it.setting === setting && (it.key ?? key) === key) ?? false;
  const mapOf = (
    setting: string,
    [now = {}, fresh = {}, given = {}]: (Record<string, string> | undefined)[],
  ): Record<string, string> | undefined => {
    const entries = [
      ...Object.entries(now).filter(([key]) => !isUnset(setting, key)),
      ...Object.entries(fresh).filter(([key]) => isUnset(setting, key)),
      ...Object.entries(given),
    ];
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  // An item keeps its place, so that giving it again restarts no Pod.
  const listOf = <T extends { name?: string } & Toleration>(
    setting: string,
    now: readonly T[] = [],
    given: readonly T[] = [],
  ): T[] | undefined => {
    const idOf = (it: T): string => it.name ?? tolerationText(it);
    const kept = now.filter(
      (it) => !isUnset(setting, idOf(it)) && !isUnset(setting, it.name ?? it.key),
    );
    const items = [...new Map([...kept, ...given].map((it) => [idOf(it), it])).values()];
    return items.length > 0 ? items : undefined;
  };

  const resources = (container.resources ??= {});
  for (const kind of ["requests", "limits"] as const) {
    const fresh = defaults.container.resources?.[kind];
    assign(resources, kind, mapOf(kind, [resources[kind], fresh, settings[kind]]));
  }
  const selectors = [pod.nodeSelector, defaults.pod.nodeSelector, settings.nodeSelector];
  const secrets = settings.imagePullSecret?.map((name) => ({ name }));
  const env = Object.entries(settings.env ?? {}).map(([name, value]) => ({ name, value }));
  assign(pod, "nodeSelector", mapOf("node-selector", selectors));
  assign(pod, "tolerations", listOf("toleration", pod.tolerations, settings.toleration));
  assign(pod, "imagePullSecrets", listOf("image-pull-secret", pod.imagePullSecrets, secrets));
  assign(container, "env", listOf("env", container.env, env));

  let args = container.args ?? [];
  for (const { setting, key } of settings.unset ?? [])
    args = withoutFlag(args, setting, (value) => (key ?? value) === value);
  assign(container, "args", (settings.controllerFlags ?? []).reduce(withFlag, args));
  refuseRequestOverLimit(container);
}

/** Whether Secrets may run plugins, however the flag got there. */
export function allowsExec({ containers }: PodSpec): boolean {
  return containers.some(({ command = [], args = [] }) =>
    [...command, ...args].some((word) => word.includes("--allow-exec")),
  );
}

/** For a person to check, by what it is. The values of variables may be passwords. */
export function describeSettings({ pod, container }: ControllerPod): Record<string, string[]> {
  const pairs = (map: object = {}): string[] => Object.entries(map).map((it) => it.join("="));
  return {
    arguments: container.args ?? [],
    requests: pairs(container.resources?.requests),
    limits: pairs(container.resources?.limits),
    imagePullSecrets: pod.imagePullSecrets?.flatMap(({ name }) => name ?? []) ?? [],
    tolerations: pod.tolerations?.map(tolerationText) ?? [],
    nodeSelector: pairs(pod.nodeSelector),
    env: container.env?.map(({ name }) => name) ?? [],
  };
}

function tolerationText({ key = "", value, effect }: Toleration): string {
  return `${key}${value ? `=${value}` : ""}${effect ? `:${effect}` : ""}`;
}

function assign<T, K extends keyof T>(object: T, key: K, value: T[K] | undefined): void {
  if (value === undefined) delete object[key];
  else object[key] = value;
}

function withFlag(args: string[], { name, values, repeatable }: ControllerFlag): string[] {
  const flag = `--${name}`;
  if (values.length === 0) return args.includes(flag) ? args : [...args, flag];
  const wanted = repeatable ? [...new Set(values)] : values.slice(-1);
  const kept = withoutFlag(args, name, (value) => !repeatable && value !== wanted[0]);
  const isThere = (value: string): boolean =>
    withoutFlag(kept, name, (it) => it === value).length < kept.length;
  return [...kept, ...wanted.filter((it) => !isThere(it)).map((it) => `${flag}=${it}`)];
}

/** Reads both `--name=value` and `--name value`. */
function withoutFlag(
  args: readonly string[],
  name: string,
  matches: (value: string | undefined) => boolean,
): string[] {
  const flag = `--${name}`;
  const dropped = args.flatMap((arg, at) => {
    if (arg.startsWith(`${flag}=`)) return matches(arg.slice(flag.length + 1)) ? [at] : [];
    if (arg !== flag) return [];
    const value = args[at + 1]?.startsWith("--") ? undefined : args[at + 1];
    if (!matches(value)) return [];
    return value === undefined ? [at] : [at, at + 1];
  });
  return args.filter((_, at) => !dropped.includes(at));
}

/** The server would refuse it too, but `--print` asks none. */
function refuseRequestOverLimit({
  resources: { requests = {}, limits = {} } = {},
}: Container): void {
  for (const [name, request] of Object.entries(requests)) {
    if (!exceeds(request, limits[name])) continue;
    throw invalidInput(
      `the request of ${name}, ${request}, is above its limit of ${limits[name]}; give both --requests and --limits`,
    );
  }
}
