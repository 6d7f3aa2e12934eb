import { basename, extname, isAbsolute, relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { formatCount } from '../../core/base/format.ts';
import { adviceOf, countsOf, rateOf, type RecordingStatus } from '../../core/contracts/record.ts';
import { shellWord } from '../../core/plan/command.ts';
import { record } from '../../record/index.ts';
import { EXIT } from '../exit.ts';
import { addCommand } from '../help.ts';
import { interruption } from '../interruption.ts';
import { deliver } from '../output.ts';
import { say, showProgress } from '../terminal.ts';

const LINE_EVERY_MS = 10_000;

const lineOf = (status: RecordingStatus): string =>
  `${countsOf(status)}, ${formatCount(rateOf(status))} a second. ${adviceOf(status)}`;

/** A command has the terminal, so it gets a whole line now and then. Otherwise one line rewrites itself. */
function liveView(out: string, hasCommand: boolean): (status: RecordingStatus) => void {
  let said: RecordingStatus | undefined;
  return (status) => {
    const { url, statements, elapsedMs, isSettled, stopped } = status;
    if (said?.stopped) return;
    if (stopped) say(`kilohertz: ${adviceOf(status)}`);
    else if (!said) {
      say(`kilohertz: Recording to ${out}${hasCommand ? '' : ' until Ctrl-C. Point the application at this URL'}.`);
      if (!hasCommand) deliver(`${url}\n`, undefined);
    } else if (!hasCommand && process.stderr.isTTY) showProgress({ activity: lineOf(status), share: 0 });
    else {
      const isDue = said.statements === 0 || elapsedMs - said.elapsedMs >= LINE_EVERY_MS;
      if (isSettled === said.isSettled && !(isDue && statements > said.statements)) return;
      say(`kilohertz: ${lineOf(status)}`);
    }
    said = status;
  };
}

function deriveCommand(source: string | undefined, out: string): string {
  const near = source && isAbsolute(source) ? relative('.', source) : source;
  const name = basename(out, extname(out));
  const words = [
    near?.startsWith('..') ? source : near,
    '--log',
    out,
    '--out',
    name === out ? `${name}-workload` : name,
  ];
  return `kilohertz derive ${words.map((word) => shellWord(word ?? 'schema.sql')).join(' ')}`;
}

export function addRecordCommand(program: Command): void {
  addCommand(
    program,
    'record',
    "record an application's statements, for derive",
    'record --out shop.recording -- python manage.py runserver',
    'record --out shop.recording --db postgres://app@localhost/shop -- npm start',
    'record --out shop.recording --db postgres://app@localhost/shop --listen 6543',
  )
    .argument('[command...]', 'what starts the application, after --. Without --db, its SQLite drivers are hooked')
    .requiredOption('--out <file>', 'the new recording, which holds real values')
    .option('--db <url>', 'put a proxy in front of this PostgreSQL. The command gets DATABASE_URL and PG… for it')
    .option('--listen <port>', "the proxy's port on 127.0.0.1 (default: any free one)")
    .action(async (command: string[], { out, db, listen }: { out: string; db?: string; listen?: string }) => {
      const hasCommand = command.length > 0;
      // A command gets our signals, and the recording ends when it does.
      const signal = hasCommand ? new AbortController().signal : interruption();
      const { status, exitCode, source, unheard } = await record(
        { out: resolve(out), url: db, listen, command },
        { signal, show: liveView(out, hasCommand) },
      );
      process.exitCode = exitCode || (unheard && !hasCommand ? EXIT.failed : EXIT.done);
      if (unheard) return say(`kilohertz: ${unheard}`);
      const what = status.stopped ? `The recording stopped early. ${status.stopped} It had heard` : 'Recorded';
      say(`kilohertz: ${what} ${countsOf(status)}. ${out} holds real values, so keep it private. Now:`);
      say(`  ${deriveCommand(source, out)}`);
    });
}
