import type { Command } from 'commander';

export const RUN_HELP = 'an id or its beginning, "last", or an exported .json';

export function addCommand(program: Command, name: string, description: string, ...examples: string[]): Command {
  return program
    .command(name)
    .description(description)
    .addHelpText('after', `\nExamples:\n${examples.map((example) => `  kilohertz ${example}`).join('\n')}`);
}
