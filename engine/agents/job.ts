// Agents as the pods of a Job, through the user's own kubectl and kubeconfig.
import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { clockMs } from '../../core/base/clock.ts';
import { codeOf, InputError } from '../../core/base/errors.ts';
import { oneLine } from '../../core/base/text.ts';
import type { Caller } from '../../core/contracts/engine.ts';
import { jobManifest, START_SECONDS, type Resource } from '../../core/plan/job-manifest.ts';
import type { Cluster } from '../../core/plan/machines.ts';
import type { Plan } from '../../core/plan/plan.ts';
import { expandPlan } from '../../core/plan/series.ts';
import { builtInWorkloads } from '../documents/catalog.ts';
import { HOST } from '../os/machine.ts';
import type { Transport } from './agent.ts';
import { limitsDemanded, troubleIn, type Item } from './job-status.ts';

const POLL_MS = 500;
const REQUEST_MS = 30_000;
const EXPLAIN_MS = 3000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

export class Job {
  private readonly manifestWith: (limited: Resource[]) => object;
  private name = '';
  private readonly cluster: Cluster;
  private readonly scope: string[];

  constructor(cluster: Cluster, plan: Plan) {
    this.cluster = cluster;
    const { series } = expandPlan(plan, builtInWorkloads(), HOST);
    this.manifestWith = (limited) => jobManifest(cluster, plan, series, this.name, limited);
    this.scope = [`--namespace=${cluster.namespace}`, ...(cluster.context ? [`--context=${cluster.context}`] : [])];
  }

  /** Returns the names of its pods, in order, once all are running. */
  async start({ signal, emit }: Caller, limited: Resource[] = []): Promise<string[]> {
    const { pods: wanted } = this.cluster;
    this.name = `kilohertz-${randomBytes(4).toString('hex')}`;
    // Stop waits for it, so that there is no doubt whether there is a Job to remove.
    await this.kubectl(
      ['create', '--filename=-'],
      AbortSignal.timeout(REQUEST_MS),
      JSON.stringify(this.manifestWith(limited)),
    );
    let untroubledMs = clockMs();
    for (const startMs = clockMs(); ; await delay(POLL_MS, undefined, { signal })) {
      const items = await this.look(AbortSignal.any([signal, AbortSignal.timeout(REQUEST_MS)]));
      const running = items.filter(({ kind, status }) => kind === 'Pod' && status?.phase === 'Running');
      if (running.length === wanted)
        return running.map(({ metadata }) => metadata.name).sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
      const demanded = limitsDemanded(items).filter((resource) => !limited.includes(resource));
      if (demanded.length > 0) {
        await this.remove();
        return this.start({ signal, emit }, [...limited, ...demanded]);
      }
      const trouble = troubleIn(items);
      if (!trouble) untroubledMs = clockMs();
      const state = `${running.length} of ${wanted} pods are running${trouble ? `. ${trouble.words}` : ''}`;
      const hasLasted = trouble && clockMs() - untroubledMs >= trouble.patienceSeconds * 1000;
      if (hasLasted || clockMs() - startMs >= START_SECONDS * 1000)
        throw new Error(`In ${this.place}, ${state.replace(/\.?$/, '.')} ${trouble?.fix ?? 'Check the cluster.'}`);
      void emit({ type: 'progress', activity: state, share: 0 });
    }
  }

  attach(pod: string): Transport {
    const words = [...this.scope, 'attach', '--stdin', '--quiet', '--container=agent', pod];
    // In a group of its own, because Ctrl-C is ours to pass on.
    const child = spawn('kubectl', words, { detached: process.platform !== 'win32', windowsHide: true });
    child.stdin.write('\n');
    return {
      name: `${this.place}/${pod}`,
      process: child,
      advice: 'Check that you may attach to pods there, and that the image has sh, head and timeout.',
      explain: () =>
        this.look(AbortSignal.timeout(EXPLAIN_MS)).then(
          (items) => troubleIn(items.filter(({ kind, metadata }) => kind === 'Job' || metadata.name === pod))?.words,
          () => undefined,
        ),
    };
  }

  /** If this fails, its pods have ended all the same, and its TTL removes it. */
  async remove(): Promise<void> {
    if (!this.name) return;
    const words = ['delete', 'job', this.name, '--ignore-not-found', '--wait=false'];
    await this.kubectl(words, AbortSignal.timeout(REQUEST_MS / 3)).catch(() => {});
  }

  private get place(): string {
    return `kubernetes://${this.cluster.namespace}`;
  }

  /** The Job and its pods. Only events say why some could not be made, or that a node is being added for them. */
  private async look(signal: AbortSignal): Promise<Item[]> {
    const list = async (...words: string[]): Promise<Item[]> =>
      (JSON.parse(await this.kubectl(['get', ...words, '--output=json'], signal)) as { items: Item[] }).items;
    const items = await list('jobs,pods', `--selector=app.kubernetes.io/instance=${this.name}`);
    if (items.filter(({ spec }) => spec?.nodeName).length === this.cluster.pods) return items;
    const events = await list('events').catch(() => []);
    return [...items, ...events.filter(({ metadata }) => metadata.name.startsWith(this.name))];
  }

  private kubectl(words: string[], signal: AbortSignal, input = ''): Promise<string> {
    return new Promise((resolve, reject) => {
      const options = { signal, maxBuffer: MAX_OUTPUT_BYTES, windowsHide: true };
      const child = execFile('kubectl', [...this.scope, ...words], options, (error, output, complaint) => {
        if (!error) return resolve(output);
        if (codeOf(error) === 'ENOENT')
          return reject(new InputError(`${this.place} needs kubectl. Install it, and put it on the PATH.`, 'loadFrom'));
        const why = oneLine(complaint.trim().split('\n').at(-1)!, 600) || 'The cluster did not answer';
        reject(new Error(`In ${this.place}, kubectl could not ${words[0]} the Job: ${why}`));
      });
      child.stdin!.on('error', () => {}).end(input);
    });
  }
}
