// Runs a plan for any command that measures: shows it as it goes, delivers the result, and sets the exit code.
import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { EngineEvent, EngineRequest } from '../core/contracts/engine.ts';
import { comparisonOf, type ExportFormat } from '../core/export/index.ts';
import { sum } from '../core/base/collections.ts';
import { formatLength, plural } from '../core/base/format.ts';
import { InputError, messageOf } from '../core/base/errors.ts';
import { viewOf } from '../core/modes/views.ts';
import { plansByHost } from '../core/plan/machines.ts';
import { resumeCommand } from '../core/run/resume-command.ts';
import type { Run } from '../core/run/run.ts';
import { pointsBySeries, pointsOf } from '../core/run/points.ts';
import { EXIT } from './exit.ts';
import { interruption } from './interruption.ts';
import { deliver, deliverExport, deliverPlan, destinationOf, FILE_FORMATS } from './output.ts';
import type { Flags } from './plan-flags.ts';
import { postgresBinOf, sharingOf, WITH_DATA_FLAG } from './stored.ts';
import { comparisonText, FULL_FLAG, runText } from './report-text.ts';
import { say } from './terminal.ts';
import { engine, userOf } from './user.ts';
import { isWhole, attemptsOf } from '../core/run/sample.ts';
import { courseLogger } from './course-lines.ts';
import { tunedPlan } from '../core/tuning/plans.ts';
import { autoHint, moreHint, verdictWatcher } from './auto-effort.ts';
import { eventRecord } from '../core/run/events.ts';

const FORMATS = ['table', 'ndjson', ...FILE_FORMATS.filter((format) => format !== 'changes')] as const;

export async function measure(request: EngineRequest, flags: Flags, hasForeignPlan = false): Promise<void> {
  const sharing = sharingOf(flags);
  const shareEvent = sharing.events(request.plan);
  const { format, out } = destinationOf(flags, FORMATS, 'table');
  if (flags.saveTuned && plansByHost(request.plan).length > 1)
    throw new InputError('Each host is tuned in its own way. Give --save-tuned one host.');
  if (out !== undefined && typeof flags.saveTuned === 'string' && resolve(out) === resolve(flags.saveTuned))
    throw new InputError('--out and --save-tuned name one file. Give each its own.');
  const tunedOut = flags.saveTuned && destinationOf({ out: flags.saveTuned }, ['json'], 'json').out;
  const lines: string[] = [];
  let endsWithPart = false;
  const logCourse = courseLogger();
  const verdictsFrom = verdictWatcher();
  const listen = (event: EngineEvent): void => {
    const verdicts = verdictsFrom(event);
    for (const { text } of verdicts) say(text);
    if (event.type === 'started') [...event.run.notices, ...autoHint(event.run)].forEach(say);
    if (event.type === 'part') logCourse(event);
    if (format !== 'ndjson') return;
    const text = [
      event.type === 'listening' ? event : eventRecord(shareEvent(event)),
      ...verdicts.map((each) => ({ type: 'verdict', ...each })),
    ]
      .map((each) => `${JSON.stringify(each)}\n`)
      .join('');
    if (out === undefined) deliver(text, undefined);
    else {
      // A part is of no use once the next has come, and a day has thousands.
      if (endsWithPart && event.type !== 'finished') lines.pop();
      endsWithPart = event.type === 'part';
      lines.push(text);
    }
  };
  const user = userOf(flags, interruption(), hasForeignPlan, listen);
  const plans = request.stored ? [request.plan] : plansByHost(request.plan);
  const runs: Run[] = [];
  for (const plan of plans) {
    const run = await engine.record({ ...request, plan, postgresBin: postgresBinOf(flags) }, user).catch((error) => {
      // What the hosts before it measured is still worth comparing.
      if (runs.length === 0) throw error;
      return void say(`error: ${messageOf(error)}`);
    });
    if (run) runs.push(run);
    if (run) sayWhatWasSaved(run);
    if (user.signal.aborted) break;
  }
  process.exitCode = EXIT.interrupted;
  const [run] = runs;
  if (!run) return say('Stopped before anything was measured.');

  const shared = runs.map((each) => sharing.run(each));
  const [isFull, ids] = [flags.full === true, runs.map(({ id }) => id)];
  if (format === 'table')
    deliver(runs.length > 1 ? comparisonText(comparisonOf(shared), isFull, ids) : runText(shared[0]!, isFull), out);
  else if (format !== 'ndjson') await deliverExport(shared, { format: format as ExportFormat, out });
  else {
    const endings = shared.map(({ findings }) => `${JSON.stringify({ type: 'findings', findings })}\n`);
    deliver([...lines, ...endings].join(''), out);
  }
  // That table has no column for them.
  const failed = format === 'queries' ? sum(runs.flatMap((each) => pointsOf(each)).map(({ errors }) => errors)) : 0;
  if (failed > 0) say(`${plural(failed, 'operation')} failed. To see why: kilohertz show ${run.id}`);
  if (tunedOut && run.tuning?.outcome) deliverPlan(sharing.plan(tunedPlan(run)), tunedOut);

  const isSound = runs.map(measuredSomething).every(Boolean) && runs.length === plans.length;
  const wasStopped = runs.at(-1)!.status === 'stopped' || (user.signal.aborted && runs.length < plans.length);
  if (!wasStopped) process.exitCode = isSound ? EXIT.done : EXIT.failed;
}

function sayWhatWasSaved(run: Run): void {
  const [whole, last] = [run.samples.filter(isWhole).length, run.samples.at(-1)];
  const saved = [
    whole > 0 && plural(whole, 'finished sample'),
    last?.partial && `the first ${formatLength(last.seconds * 1000)} of a window`,
  ].filter(Boolean);
  const unfinished =
    saved.length === 0
      ? 'No sample was finished.'
      : `Saved ${saved.join(' and ')}; carry on with "${resumeCommand(run)}".`;
  say(run.status === 'done' ? `Saved as run ${run.id}.` : `${run.message ?? 'Stopped.'} ${unfinished}`);
  moreHint(run).forEach(say);
}

/** Says why not. */
function measuredSomething(run: Run): boolean {
  const dead = pointsBySeries(pointsOf(run)).find((curve) => curve.every(({ ops, errors }) => ops === 0 && errors > 0));
  if (dead)
    say(`Every operation of ${dead[0].series.label} failed: ${Object.values(dead[0].samples[0]!.errorMessages)[0]}`);
  const idle = pointsOf(run).find(({ samples }) => samples.every((sample) => attemptsOf(sample) === 0));
  if (idle)
    say(
      `No operation of ${idle.series.label} finished with ${plural(idle.clients, 'client')}, so nothing was measured.`,
    );
  const missed = run.capacities.filter(({ rate }) => rate === null).length;
  if (missed > 0) say(`${missed} of ${run.series.length} series met the goal at no rate tried.`);
  const failures = viewOf(run).failures?.(run) ?? [];
  failures.forEach(say);
  return run.status === 'done' && failures.length === 0 && !dead && !idle && missed < run.series.length;
}

export function addOutputFlags(command: Command): Command {
  return command
    .optionsGroup('Output:')
    .option('--format <format>', FORMATS.join(', '))
    .option('--out <file>', 'write the result here, not to standard output')
    .option(...FULL_FLAG)
    .option(...WITH_DATA_FLAG)
    .option('--no-wait', 'fail if another run is measuring, rather than wait for it');
}
