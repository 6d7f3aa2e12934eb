// A real program in a folder of its own, and the commands that are run there.
import { execFile, type PromiseWithChild } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../../scripts/tools.ts';
import type { Program } from './programs.ts';

export class Site {
  readonly program: Program;
  readonly folder: string;
  /** It names the database. */
  environment: Record<string, string> = {};

  constructor(program: Program, folder: string) {
    this.program = program;
    this.folder = folder;
  }

  start([command = '', ...words]: string[]): PromiseWithChild<{ stdout: string }> {
    const env = { ...process.env, ...this.program.environment, ...this.environment };
    return promisify(execFile)(command, words, { cwd: this.folder, env, maxBuffer: 2 ** 30 });
  }

  async kilohertz(...words: string[]): Promise<string> {
    return (await this.start([process.execPath, join(ROOT, 'dist', 'cli.js'), ...words])).stdout;
  }

  async fill(environment: Record<string, string>): Promise<void> {
    this.environment = environment;
    for (const command of this.program.fill(this.folder)) await this.start(command);
  }

  /** An application sends its fixed list of requests, however long that takes. */
  driveLine(clients: number, seconds = 4): string[] {
    return this.program.drive(this.folder, clients, seconds);
  }
}
