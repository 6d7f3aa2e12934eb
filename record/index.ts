// Records an application's traffic. The application comes first: whatever goes wrong here stops only the recording.
import { once } from 'node:events';
import { messageOf } from '../core/base/errors.ts';
import type { Recorded, RecordingStatus, RecordRequest } from '../core/contracts/record.ts';
import { removeLeftovers } from '../engine/os/scratch.ts';
import type { Line } from '../engine/recording/format.ts';
import { runInOurPlace, runInShell } from './application.ts';
import { earFor, type Listening } from './ears.ts';
import { RecordingFile } from './file.ts';
import { withoutPassword } from './passwords.ts';
import { Tally } from './tally.ts';

/** Lines are saved in batches, which keeps that work out of a statement's way. */
const BATCH = { ms: 100, lines: 256, characters: 2 ** 20 };
/** For what the command sent just before it ended. */
const LAST_BYTES_MS = 2000;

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
  const waiting: [Line, string][] = [];
  let waitingCharacters = 0;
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
      waitingCharacters = 0;
      for (const [line, json] of waiting.splice(0)) {
        tally.see(line);
        text += `${json}\n`;
      }
      file.write(text);
    } catch (error) {
      stop(`The traffic could not be saved: ${messageOf(error)}.`);
    }
  }

  function hear(line: Line, json?: string): void {
    const cut = line.type === 'statement' && withoutPassword(line);
    if (line.type !== 'stopped' && !extras.stopped) {
      const text = cut ? JSON.stringify(cut) : (json ?? JSON.stringify(line));
      waiting.push([cut || line, text]);
      waitingCharacters += text.length;
    }
    if (line.type === 'stopped' || waiting.length >= BATCH.lines || waitingCharacters >= BATCH.characters) save();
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
    await listening?.close(request.command?.length ? LAST_BYTES_MS : 0);
    save();
    await (tally.status.statements > 0 ? file.close() : file.discard());
  }
  const unheard = tally.status.statements > 0 ? undefined : (extras.stopped ?? `Nothing was heard. ${ear.whyUnheard}`);
  return { status: status(), exitCode, source: ear.source ?? tally.busiestDatabase, unheard };
}
