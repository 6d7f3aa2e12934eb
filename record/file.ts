// The recording on disk. Nothing waits for the disk: if it is full or falls behind, the recording stops.
import { statSync, type WriteStream } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { finished } from 'node:stream/promises';
import { codeOf, InputError } from '../core/base/errors.ts';
import type { Dialect } from '../core/databases/index.ts';
import { reasonOf } from '../engine/documents/files.ts';
import { RECORDING_VERSION } from '../engine/recording/format.ts';

const MOST_WAITING_BYTES = 32 * 2 ** 20;
const NOTE = "It holds the application's real values. Keep it private.";

export class RecordingFile {
  private readonly path: string;
  private readonly isOurs: boolean;
  private readonly stream: WriteStream;
  private readonly stop: (reason: string) => void;

  /** A pipe or a device is written to. A file must be new, so that none is lost and only its owner can read it. */
  static async create(path: string, database: Dialect, stop: (reason: string) => void): Promise<RecordingFile> {
    try {
      const isOurs = statSync(path, { throwIfNoEntry: false })?.isFile() !== false;
      const stream = (await open(path, isOurs ? 'wx' : 'w', 0o600)).createWriteStream();
      const file = new RecordingFile(path, isOurs, stream, stop);
      file.write(`${JSON.stringify({ type: 'recording', version: RECORDING_VERSION, database, note: NOTE })}\n`);
      return file;
    } catch (error) {
      if (codeOf(error) === 'EEXIST')
        throw new InputError(`${path} is already there. Name a new file, or remove it.`, 'out');
      const reason = codeOf(error) === 'ENOENT' ? 'its folder does not exist' : reasonOf(error);
      throw new InputError(`Cannot write ${path}: ${reason}. Choose another place.`, 'out');
    }
  }

  private constructor(path: string, isOurs: boolean, stream: WriteStream, stop: RecordingFile['stop']) {
    this.path = path;
    this.isOurs = isOurs;
    this.stop = stop;
    this.stream = stream.on('error', (error) => stop(`Cannot write ${path}: ${reasonOf(error)}.`));
  }

  write(lines: string): void {
    if (this.stream.destroyed) return;
    this.stream.write(Buffer.from(lines));
    if (this.stream.writableLength > MOST_WAITING_BYTES) this.stop(`The disk of ${this.path} cannot keep up.`);
  }

  async close(): Promise<void> {
    // `stop` has been told of any error.
    await finished(this.stream.end()).catch(() => {});
  }

  async discard(): Promise<void> {
    await this.close();
    if (this.isOurs) await rm(this.path, { force: true });
  }
}
