// The user's files that a plan names go to the host for the length of a run. What is saved here names the originals.
import { createReadStream, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { z } from 'zod';
import { unique } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import type { Caller } from '../../core/contracts/engine.ts';
import { targetKind } from '../../core/databases/target.ts';
import { referencedFiles, repointFiles, repointWorkload } from '../../core/plan/files.ts';
import { experimentsOf, type Experiment, type Plan } from '../../core/plan/plan.ts';
import type { Run, Series } from '../../core/run/run.ts';
import { reasonOf } from '../documents/files.ts';
import { defaultScratchRoot, Scratch } from '../os/scratch.ts';
import { unlessAborted } from '../os/waiting.ts';
import { userPath } from '../paths.ts';
import { takeThreads } from '../sampling/threads.ts';
import type { Agent } from './agent.ts';

const CHUNK_BYTES = 4 * 1024 * 1024;

/** From each path to the one that stands for it. */
export type Moves = ReadonlyMap<string, string>;

export const reversed = (moves: Moves): Moves => new Map([...moves].map(([from, to]) => [to, from]));

export function movedPlan(plan: Plan, moves: Moves): Plan {
  const moved = <T extends Experiment>(each: T): T => ({
    ...each,
    databases: each.databases.map((target) => moves.get(target) ?? target),
  });
  const repointed = repointFiles(plan, (each) => ({ ...each, file: moves.get(each.file) ?? each.file }));
  return { ...moved(repointed), alongside: repointed.alongside?.map(moved) };
}

export const movedSeries = (series: Series, moves: Moves): Series => ({
  ...series,
  target: moves.get(series.target) ?? series.target,
});

export const movedRun = (run: Run, moves: Moves): Run => ({
  ...run,
  plan: movedPlan(run.plan, moves),
  series: run.series.map((series) => movedSeries(series, moves)),
  workloads: run.workloads.map((workload) =>
    repointWorkload(workload, (each) => ({ ...each, file: moves.get(each.file) ?? each.file })),
  ),
});

export async function shipFiles(plan: Plan, agent: Agent, { signal, emit }: Caller): Promise<Moves> {
  const moves = new Map<string, string>();
  async function ship(file: string, source: string): Promise<void> {
    const name = basename(file);
    const append = async (chunk: Buffer): Promise<string> => {
      const packed = (await promisify(gzip)(chunk, { level: 1 })).toString('base64');
      const path = await unlessAborted(agent.peer.call('append', plan.dir ?? null, moves.size, name, packed), signal);
      return z.string().min(1).max(4096).parse(path);
    };
    let size: number;
    try {
      ({ size } = statSync(source));
    } catch (error) {
      throw new InputError(`Cannot read ${file}: ${reasonOf(error)}. Check the path.`, 'workloads');
    }
    const path = await append(Buffer.alloc(0));
    const chunks = createReadStream(source, { highWaterMark: CHUNK_BYTES });
    for await (const chunk of chunks) {
      const activity = `Copying ${name} to ${agent.name}, ${Math.floor((100 * chunks.bytesRead) / size)} %`;
      void emit({ type: 'progress', activity, share: 0 });
      await append(chunk as Buffer);
    }
    moves.set(file, path);
  }

  for (const file of unique(referencedFiles(plan).map((each) => each.file))) await ship(file, userPath(file));
  const targets = unique(experimentsOf(plan).flatMap(({ databases }) => databases));
  for (const file of targets.filter((target) => targetKind(target) === 'file' && !moves.has(target))) {
    // Its bytes alone would lack what is in its WAL, and may be changing.
    const scratch = new Scratch(defaultScratchRoot());
    try {
      const copy = join(scratch.path, 'copy.db');
      await unlessAborted(takeThreads(1)[0]!.call('copyFile', userPath(file), copy), signal);
      await ship(file, copy);
    } finally {
      await scratch.remove();
    }
  }
  return moves;
}
