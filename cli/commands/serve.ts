import type { Command } from 'commander';
import { InputError } from '../../core/base/errors.ts';
import { interruptibly } from '../interruption.ts';
import { deliver } from '../output.ts';
import { addPlanFlags, type Flags } from '../plan-flags.ts';
import { planFrom } from '../plan-from-flags.ts';
import { allPresets, history, postgresBinOf } from '../stored.ts';
import { say } from '../terminal.ts';
import { engine, userOf } from '../user.ts';

const DEFAULT_HANDLERS = '64';

export function addServeCommand(program: Command): void {
  addPlanFlags(
    program
      .command('serve')
      .description('run the HTTP server alone, to load it from another machine')
      .argument('[plan]'),
  )
    .optionsGroup('Server:')
    .option('--port <n>', 'the port, or 0 for any free one', '8080')
    .option('--host <address>', 'the address to listen on', '127.0.0.1')
    .addHelpText(
      'after',
      '\n--clients is how many requests are handled at once (64).\n\nExamples:\n  kilohertz serve --workload get-thing --db postgres --access pool:4 --host 0.0.0.0\n  kilohertz run --workload get-thing --http http://server:8080 --clients 100    # elsewhere',
    )
    .action((source: string | undefined, flags: Flags) =>
      interruptibly((signal) => {
        const port = /^\d{1,5}$/.test(flags.port as string) ? Number(flags.port) : Infinity;
        if (port > 65535) throw new InputError(`${flags.port as string} is not a port. Give a number from 0 to 65535.`);
        const defaults = (source ?? flags.script ?? flags.scriptSqlite) ? {} : { workload: ['get-thing'] };
        const { plan, isForeign } = planFrom(
          source,
          { clients: DEFAULT_HANDLERS, ...defaults, ...flags },
          allPresets(),
        );
        const request = { plan, postgresBin: postgresBinOf(flags), address: flags.host as string, port };
        const user = userOf(flags, signal, isForeign, (event) => {
          if (event.type !== 'listening') return;
          say(`Listening on ${event.url} for ${event.routes.join(', ')}. Ctrl-C stops it.`);
          deliver(`${event.url}\n`, undefined);
        });
        history.close();
        return engine.perform('serve', request, user);
      }),
    );
}
