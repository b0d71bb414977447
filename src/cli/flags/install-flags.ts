// The flags of `keelson install` that set up the controller's Pods.
import { Command, InvalidArgumentError, Option } from "commander";
import {
  podSettings,
  type ControllerFlag,
  type PodSettings,
  type Unset,
} from "../../controller/install/settings.js";
import type { Toleration } from "../../kubernetes/index.js";
import { exceeds } from "../../objects/quantity.js";
import { define as defineController } from "../commands/controller.js";
import { labelKey, labelOf, labelValue, objectName, pairOf, pairs } from "./pair-values.js";

/** The installation sets these itself, or they need files and ports that its Pods lack. */
const notPassedOn = /^(leader-elect.*|shard|metrics-address|listener-.*|kubeconfig|context)$/;
const resourceNames = ["cpu", "memory", "ephemeral-storage"];
const effects = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/** Read from the controller's own definition, so that both accept the same values. */
function controllerOptions(): Option[] {
  const controller = new Command();
  defineController(controller);
  return controller.options.filter((option) => !notPassedOn.test(option.name()));
}

/** Returns the names under which commander keeps their values. */
export function addSettingFlags(command: Command): string[] {
  const before = command.options.length;
  const passedOn = controllerOptions();
  command
    .optionsGroup("Pods (each is repeatable, and adds to what is installed):")
    .option("--requests <pairs>", "Such as cpu=500m,memory=1Gi", pairs(resources))
    .option("--limits <pairs>", "Such as memory=6Gi", pairs(resources))
    .option("--image-pull-secret <name>", "Pull the image with this Secret", list(objectName))
    .option("--toleration <taint>", "Tolerate KEY[=VALUE][:EFFECT]", list(toleration))
    .option(
      "--node-selector <key=value>",
      "Run on nodes with this label",
      pairs((text) => text.split(",").map((it) => labelOf(it))),
    )
    .option("--env <name=value>", "Set a variable, such as HTTPS_PROXY", pairs(variable))
    .option(
      "--unset <flag[=key]>",
      "Return a flag of the Pods or the controller, or one of its items, to the default",
      list((text) => unset(text, [...podSettings, ...passedOn.map((it) => it.name())])),
    )
    .optionsGroup("Controller:");
  for (const option of passedOn) command.addOption(passingOn(option));
  return command.options.slice(before).map((option) => option.attributeName());
}

export function podSettingsOf(command: Command): PodSettings {
  const { requests, limits, imagePullSecret, toleration, nodeSelector, env, unset } =
    command.opts<PodSettings>();
  const controllerFlags = controllerOptions().flatMap((option) => {
    const given = command.getOptionValue(option.attributeName()) as ControllerFlag | undefined;
    return given ?? [];
  });
  return {
    ...{ requests, limits, imagePullSecret, toleration, nodeSelector, env, unset },
    controllerFlags,
  };
}

/** Checks a value as the controller will, and keeps its text. */
function passingOn(original: Option): Option {
  const option = new Option(original.flags, original.description);
  option.argChoices = original.argChoices;
  return option.argParser((text: string | undefined, earlier?: ControllerFlag): ControllerFlag => {
    const name = original.name();
    if (text === undefined) return { name, values: [], repeatable: false };
    const repeatable = Array.isArray(original.parseArg?.<unknown>(text, undefined));
    return { name, values: [...(earlier?.values ?? []), text], repeatable };
  });
}

function list<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

function resources(text: string): [string, string][] {
  return text.split(",").map((item) => {
    const [name, amount] = pairOf(item, "amounts such as cpu=500m,memory=1Gi");
    if (!resourceNames.includes(name))
      throw new InvalidArgumentError(`The resources are ${resourceNames.join(", ")}.`);
    if (!/^\d+(\.\d+)?([KMGT]i|[mkMGT])?$/.test(amount))
      throw new InvalidArgumentError("Give an amount such as 500m, 2 or 1Gi.");
    // The server reads 512m as half a byte, and 512 as 512 bytes.
    if (name !== "cpu" && exceeds("1M", amount))
      throw new InvalidArgumentError(`Give ${name} with a unit such as Mi or Gi.`);
    return [name, amount];
  });
}

function toleration(text: string): Toleration {
  const [, key = "", value, effect] = /^([^=:]*)(?:=([^:]*))?(?::(.*))?$/s.exec(text) ?? [];
  if (effect !== undefined && !effects.includes(effect))
    throw new InvalidArgumentError(`The effects are ${effects.join(", ")}.`);
  return {
    key: labelKey(key),
    ...(value ? { operator: "Equal", value: labelValue(value) } : { operator: "Exists" }),
    ...(effect && { effect }),
  };
}

function variable(text: string): [string, string][] {
  const [name, value] = pairOf(text, "NAME=VALUE");
  if (/^[a-z_]\w*$/i.test(name)) return [[name, value]];
  throw new InvalidArgumentError("A variable's name has letters, digits and '_'.");
}

function unset(text: string, names: readonly string[]): Unset {
  const [setting, key] = text.includes("=") ? pairOf(text, "FLAG or FLAG=KEY") : [text];
  if (!names.includes(setting)) throw new InvalidArgumentError(`Name one of ${names.join(", ")}.`);
  if (key === "") throw new InvalidArgumentError("The key is empty.");
  const isKeyed = ["requests", "limits", "node-selector", "env"].includes(setting);
  return { setting, key: isKeyed ? key?.split("=")[0] : key };
}
