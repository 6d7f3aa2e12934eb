// Records an application's traffic. The application comes first: whatever goes wrong here stops only the recording.
import { once } from 'node:events';
import { messageOf } from '../core/base/errors.ts';
import type { Recorded, RecordingStatus, RecordRequest } from '../core/contracts/record.ts';
import { removeLeftovers } from '../engine/os/scratch.ts';
import type { Line } from '../engine/recording/format.ts';
import { runInOurPlace, runInShell } from './application.ts';
import { earFor, type Listening } from './ears.ts';
import { RecordingFile } from './file.ts';
import { Tally } from './tally.ts';

/** Lines are saved in batches, which keeps that work out of a statement's way. */
const BATCH = { ms: 100, lines: 256 };
const SETS_PASSWORD = /\b((?:create|alter)\s+(?:role|user|group|subscription)\b[^;]*?)\bpassword\b.*/is;

export interface Audience {
  /** Ends a recording that has no command, and a command that the shell runs. */
  signal: AbortSignal;
  /** Told as it starts, each second, and when the recording stops early. */
  show(status: RecordingStatus): void;
}

export async function record(request: RecordRequest, { signal, show }: Audience): Promise<Recorded> {
  await removeLeftovers();
  const ear = await earFor(request, signal);
  const tally = new Tally(ear.dialect);
  const extras: Pick<RecordingStatus, 'url' | 'stopped' | 'output'> = {};
  const status = (): RecordingStatus => ({ ...tally.status, ...extras });
  const waiting: [Line, string | undefined][] = [];
  let listening: Listening | undefined;

  function stop(reason: string): void {
    if (extras.stopped) return;
    extras.stopped = reason;
    listening?.stopListening();
    file.write(`${JSON.stringify({ type: 'stopped', reason })}\n`);
    show(status());
  }

  function save(): void {
    if (extras.stopped || waiting.length === 0) return;
    try {
      let text = '';
      for (const [line, json = JSON.stringify(line)] of waiting.splice(0)) {
        tally.see(line);
        text += `${json}\n`;
      }
      file.write(text);
    } catch (error) {
      stop(`The traffic could not be saved: ${messageOf(error)}.`);
    }
  }

  function hear(line: Line, json?: string): void {
    if (line.type === 'statement' && SETS_PASSWORD.test(line.sql)) {
      const { type, connection, at, ms, sql } = line;
      return hear({ type, connection, at, ms, sql: sql.replace(SETS_PASSWORD, '$1…') });
    }
    if (line.type === 'stopped' || (!extras.stopped && waiting.push([line, json]) >= BATCH.lines)) save();
    if (line.type === 'stopped') stop(line.reason);
  }

  async function run({ environment }: Listening): Promise<number> {
    const { command, folder } = request;
    if (!command?.length) return signal.aborted ? 0 : once(signal, 'abort').then(() => 0);
    if (typeof command !== 'string') return runInOurPlace(command, environment);
    return runInShell(command, folder, environment, signal, (output) => (extras.output = output));
  }

  const file = await RecordingFile.create(request.out, ear.dialect, stop);
  const timers = [
    setInterval(save, BATCH.ms),
    setInterval(() => {
      tally.endSecond();
      show(status());
    }, 1000),
  ];
  let exitCode: number;
  try {
    listening = await ear.listen({ hear });
    extras.url = listening.shownUrl;
    show(status());
    exitCode = await run(listening);
  } finally {
    timers.forEach(clearInterval);
    await listening?.close();
    save();
    await (tally.status.statements > 0 ? file.close() : file.discard());
  }
  const unheard = tally.status.statements > 0 ? undefined : (extras.stopped ?? `Nothing was heard. ${ear.whyUnheard}`);
  return { status: status(), exitCode, source: ear.source ?? tally.busiestDatabase, unheard };
}
