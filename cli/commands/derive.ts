import { resolve } from 'node:path';
import type { Command } from 'commander';
import { oneOf } from '../../core/base/errors.ts';
import { parseNumber } from '../../core/base/typed-values.ts';
import { DATA_MODES } from '../../core/contracts/derive.ts';
import { DIALECTS } from '../../core/databases/index.ts';
import { isConnection, parseTarget } from '../../core/databases/target.ts';
import { paragraph } from '../../core/export/blocks.ts';
import { USUAL_P99_MS } from '../../core/plan/questions.ts';
import { interruptibly } from '../interruption.ts';
import { blocksText } from '../layout.ts';
import { deliver } from '../output.ts';
import type { Flags } from '../plan-flags.ts';
import { postgresBinOf } from '../stored.ts';
import { say } from '../terminal.ts';
import { engine, userOf } from '../user.ts';

interface DeriveFlags {
  out: string;
  db?: string[];
  log?: string[];
  queries?: string[];
  data?: string;
  scale?: string;
  rows?: string;
  postgresBin?: string;
}

const EXAMPLES = `
The source is only read. Lookalike rows are yours in disguise: report.md says what can still be told from them.

Examples:
  kilohertz derive postgres://app@localhost/shop --log postgresql.log --out shop
  kilohertz derive shop.db --queries queries.sql --out shop
  kilohertz derive shop --scale 10 --out shop-10x
  kilohertz derive prisma/migrations --rows 100000 --out shop-next-year
  kilohertz run shop/plan.json`;

const addPath = (path: string, paths: string[] = []): string[] => [...paths, resolve(path)];

const numberOf = (text: string | undefined): number | undefined => (text === undefined ? undefined : parseNumber(text));

export function addDeriveCommand(program: Command): void {
  program
    .command('derive')
    .description('write a workload from your own database and its queries')
    .argument(
      '<source>',
      'a postgres:// URL, a SQLite file, a dump, a schema, a folder of migrations, or a derived folder to scale',
    )
    .requiredOption('--out <dir>', 'the new folder, for plan.json and its files')
    .option('--log <file>', "a recording, or PostgreSQL's log, of the application (repeatable)", addPath)
    .option('--queries <file>', "a file of the application's queries (repeatable)", addPath)
    .option(
      '--db <database>',
      'sqlite or postgres: what the folder is for (repeatable; default: both)',
      (name: string, names: string[] = []) => [...names, name],
    )
    .option('--data <kind>', 'copy or lookalike (default: copy for a file with rows, otherwise lookalike)')
    .option('--scale <factor>', 'this many times the data')
    .option('--rows <n>', 'lookalike data with this many rows in the largest table')
    .option('--postgres-bin <folder>', "where PostgreSQL's programs are")
    .addHelpText('after', EXAMPLES)
    .action((source: string, flags: DeriveFlags & Flags) =>
      interruptibly(async (signal) => {
        const request = {
          source: isConnection(source) ? parseTarget(source) : resolve(source),
          out: resolve(flags.out),
          databases: flags.db?.map((name) => oneOf('database', name, DIALECTS)),
          logs: flags.log,
          queries: flags.queries,
          data: flags.data === undefined ? undefined : oneOf('kind of data', flags.data, DATA_MODES),
          scale: numberOf(flags.scale),
          rows: numberOf(flags.rows),
          postgresBin: postgresBinOf(flags),
        };
        const { report, planFile } = await engine.perform('derive', request, userOf(flags, signal));
        say('');
        deliver(
          blocksText([
            ...report,
            paragraph(
              `Wrote ${flags.out}. How much more can it take? kilohertz capacity ${planFile} --p99 ${USUAL_P99_MS}ms --effort auto`,
            ),
            paragraph(`Or measure it flat out: kilohertz run ${planFile}`),
          ]),
          undefined,
        );
      }),
    );
}
