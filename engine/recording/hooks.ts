// Hears a command's SQLite drivers. The hooks append lines to files in a private folder, which works from code that
// never yields, outlives a kill, and cannot make the application wait for us. Each file is taken away and read.
import { closeSync, mkdirSync, openSync, readdirSync, readSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { messageOf } from '../../core/base/errors.ts';
import { Scratch } from '../os/scratch.ts';
import { PACKAGE_ROOT } from '../paths.ts';
import type { Line, Listener, Started } from './format.ts';

export const HOOKED_DRIVERS = "better-sqlite3 and node:sqlite, Python's sqlite3, and Ruby's sqlite3 gem";

const POLL_MS = { forStarts: 10, otherwise: 100 };
/** A hook may have opened a file just before it was taken, and not yet have written. */
const LINGER_MS = 3000;
const WHY_STOPPED: Record<string, string> = {
  ENOSPC: 'the temporary folder is full',
  EBEHIND: 'its statements came faster than they could be saved',
};

export interface Hooks {
  /** To lay over a command's environment. */
  environment: NodeJS.ProcessEnv;
  /** The hooks fall silent, and the application goes on. */
  stopListening(): void;
  /** Hears what is left. The hooks then fall silent. */
  close(): Promise<void>;
}

interface Taken {
  file: number;
  atMs: number;
  decoder: StringDecoder;
  rest: string;
}

/** Ours come first, and keep whatever the user has there. */
function environmentOf(spool: string, tellsStarts: boolean): NodeJS.ProcessEnv {
  const hook = (name: string): string => join(PACKAGE_ROOT, 'hooks', name);
  const before = (name: string, ours: string, separator: string): NodeJS.ProcessEnv => ({
    [name]: [ours, process.env[name]].filter(Boolean).join(separator),
  });
  return {
    KILOHERTZ_SPOOL: spool,
    KILOHERTZ_SPOOL_STARTS: tellsStarts ? '1' : undefined,
    ...before('NODE_OPTIONS', `--require ${JSON.stringify(hook('node.cjs'))}`, ' '),
    ...before('PYTHONPATH', hook('python'), delimiter),
    ...before('RUBYLIB', hook('ruby'), delimiter),
    ...before('RUBYOPT', '-rkilohertz_sqlite', ' '),
  };
}

/** With `listener.started`, the hooks report each statement before they run it, at some cost. */
export function startHooks(listener: Listener): Hooks {
  // In memory where there is a folder for that, so that no disk can hold the application up.
  const scratch = new Scratch(process.platform === 'linux' ? '/dev/shm' : tmpdir());
  const spool = join(scratch.path, 'spool');
  mkdirSync(spool);
  const buffer = Buffer.allocUnsafe(2 ** 18);
  let taken: Taken[] = [];
  let isListening = true;

  function read(from: Taken): void {
    for (let size; isListening && (size = readSync(from.file, buffer)) > 0;) {
      const lines = (from.rest + from.decoder.write(buffer.subarray(0, size))).split('\n');
      from.rest = lines.pop()!;
      for (const json of lines) {
        const line = JSON.parse(json) as Line | Started;
        if (line.type === 'start') listener.started?.(line);
        else listener.hear(line, json);
      }
    }
  }

  function take(name: string): Taken[] {
    const path = join(scratch.path, `taken-${name}-${performance.now()}`);
    try {
      renameSync(join(spool, name), path);
    } catch {
      // Windows refuses while a hook has it open.
      return [];
    }
    const file = openSync(path, 'r');
    rmSync(path);
    return [{ file, atMs: performance.now(), decoder: new StringDecoder(), rest: '' }];
  }

  function poll(): void {
    if (!isListening) return;
    try {
      const names = readdirSync(spool);
      taken.push(...names.filter((name) => name.endsWith('.lines')).flatMap(take));
      taken.forEach(read);
      while (taken[0] && performance.now() - taken[0].atMs > LINGER_MS) closeSync(taken.shift()!.file);
      const why = names.find((name) => name.endsWith('.stopped'))?.replace('.stopped', '');
      if (why) throw new Error(WHY_STOPPED[why] ?? `its hook met a fault (${why})`);
    } catch (error) {
      isListening = false;
      listener.hear({ type: 'stopped', reason: `The application could not be heard: ${messageOf(error)}.` });
    }
  }

  const timer = setInterval(poll, listener.started ? POLL_MS.forStarts : POLL_MS.otherwise);
  return {
    environment: environmentOf(spool, listener.started !== undefined),
    stopListening() {
      isListening = false;
      rmSync(spool, { recursive: true, force: true, maxRetries: 5 });
    },
    async close() {
      clearInterval(timer);
      poll();
      isListening = false;
      for (const { file } of taken) closeSync(file);
      taken = [];
      await scratch.remove();
    },
  };
}
