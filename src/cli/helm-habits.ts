// What to type here in place of a Helm command or flag.

/** By the flag that is unknown, where the command has one with a like purpose. */
const flags: Record<string, string> = {
  "--atomic": "--rollback-on-failure",
  "--description": "--message",
  "--history-max": "--history",
  "--kube-context": "--context",
  "--post-renderer": "--patch",
  "--take-ownership": "--adopt",
};

/** By the command line as typed. */
const habits: [typed: RegExp, advice: string][] = [
  [
    /^(upgrade|install [^-]|apply [^-]\S* [^-])/,
    "Install or upgrade a chart with: keelson apply SET --chart CHART",
  ],
  [/^uninstall [^-]/, "Remove a chart with: keelson delete SET"],
  [/^template /, "See what a chart gives with: keelson diff SET --chart CHART"],
  [/^get (values|notes|manifest|hooks|all) [^-]/, "Use: keelson get SET [--values | --notes]"],
  [/^(apply|diff) .* (--install|-i)( |$)/, "apply installs and upgrades alike; leave it out."],
  [/^apply .* --dry-run\b/, "keelson diff takes the same flags, and writes nothing."],
  [/^rollback .* --dry-run\b/, "keelson diff SET --revision N shows what a rollback would do."],
  [
    / --(reuse|reset-then-reuse)-values\b/,
    "Give all values each time; keelson get SET --values --show-secrets prints the last ones.",
  ],
];

/** Advice for a command line that was refused with `error`. `known` are the command's flags. */
export function adviceFor(
  args: readonly string[],
  error: string,
  known: readonly (string | undefined)[],
): string | undefined {
  const [, unknown = ""] = /^unknown option '(--[\w-]+)/.exec(error) ?? [];
  if (flags[unknown] && known.includes(flags[unknown])) return `Use ${flags[unknown]}.`;
  return habits.find(([typed]) => typed.test(args.join(" ")))?.[1];
}
