// Describes every command and its flags, from commander's definitions.
import { Command } from "commander";
import { commands } from "../../src/cli/program.js";
import { code, prose, table } from "./markdown.js";

export async function commandsText() {
  const program = new Command("keelson");
  const leaves = [];
  for (const [name, summary, load] of commands) {
    const { define, examples } = await load();
    const command = program.command(name).summary(summary).description(summary);
    define(command);
    for (const leaf of command.commands.length > 0 ? command.commands : [command]) {
      const title = leaf === command ? `keelson ${name}` : `keelson ${name} ${leaf.name()}`;
      const own = Object.entries(examples).filter(([, line]) => `${line} `.includes(`${title} `));
      leaves.push({ title, command: leaf, examples: own });
    }
  }
  const contents = leaves.map(({ title, command }) => [linkTo(title), prose(command.summary())]);
  const firstUses = new Map();
  const sections = leaves.flatMap((leaf) => sectionOf(leaf, firstUses));
  return [table(["Command", "Purpose"], contents), ...sections].join("\n\n");
}

function linkTo(title) {
  return `[${code(title)}](#${title.replaceAll(" ", "-")})`;
}

/** A flag is described where it first occurs. `firstUses` remembers where that was. */
function sectionOf({ title, command, examples }, firstUses) {
  const help = command.createHelp();
  const rows = help
    .visibleArguments(command)
    .map((it) => [code(it.name()), prose(help.argumentDescription(it))]);
  const repeated = new Map();
  for (const option of command.options.filter((it) => !it.hidden)) {
    const row = [code(option.flags), prose(help.optionDescription(option))];
    const first = firstUses.get(row.join());
    if (first) {
      repeated.set(first, [...(repeated.get(first) ?? []), code(option.long)]);
    } else {
      firstUses.set(row.join(), title);
      rows.push(row);
    }
  }
  const lines = examples.map(([purpose, line]) => `# ${purpose}\n${line}`);
  return [
    `## ${title}`,
    prose(command.description().replace(/\.?$/, ".")),
    shell([`${title} ${command.usage()}`, ...lines].join("\n\n")),
    ...(rows.length > 0 ? [table(["Argument or flag", "Meaning"], rows)] : []),
    ...[...repeated].map(([first, flags]) => `As for ${linkTo(first)}: ${flags.join(", ")}.`),
  ];
}

function shell(text) {
  return `\`\`\`sh\n${text}\n\`\`\``;
}
