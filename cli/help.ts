import type { Command } from 'commander';

export const RUN_HELP = 'an id or its beginning, "last", or an exported .json';

/** Lifts these flags out of their groups, to the top of the help. The command's first flag must be among them. */
export function leadWith(command: Command, flags: readonly string[]): Command {
  for (const option of command.options)
    if (flags.includes(option.long ?? '')) option.helpGroup('Most runs need only these:');
  return command;
}

export function addCommand(program: Command, name: string, description: string, ...examples: string[]): Command {
  return program
    .command(name)
    .description(description)
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  kilohertz ${example}`).join('\n')}`);
}
