// What a rehearsal means for production, in words.
import { maxBy } from '../../base/collections.ts';
import { formatCount, formatKhz, formatMs, plural } from '../../base/format.ts';
import type { Figure, Kind, Statement } from '../../conclusions/statement.ts';
import { seriesById, type Run } from '../../run/run.ts';
import { queues, rehearsalsOf, type ChangeStep, type Lock, type Rehearsal } from './record.ts';

const OFFERED_BEHIND = '30s';
/** A shorter lock would be no alarm if it were met, and a shorter step says little of a larger table. */
const NOTABLE_MS = 100;
/** Of the stall, for a step to be named as part of it. */
const NAMED_SHARE = 0.1;

const numberOf = ({ steps }: Rehearsal, step: ChangeStep): number => steps.indexOf(step) + 1;
const lowered = (text: string): string => text[0]!.toLowerCase() + text.slice(1);
const sentence = (text: string): string => text.replace(/\.?$/, '.');
const under = (text: string): Statement => ({ place: 'under', text });

/** Such as "writes to orders". The locks of a step come most harmful first. */
export function blockedBy(locks: readonly Lock[]): string {
  const worst = locks.filter(({ blocks }) => blocks === locks[0]!.blocks);
  const tables = worst.length > 3 ? plural(worst.length, 'table') : worst.map(({ table }) => table).join(' and ');
  const { blocks } = worst[0]!;
  return blocks === 'writes to the same rows'
    ? `writes to the rows that it changes in ${tables}`
    : `${blocks} to ${tables}`;
}

function stallText(rehearsal: Rehearsal, { plan }: Run): string {
  const { steps, stallMs, recoveryMs } = rehearsal;
  const length = formatMs(stallMs);
  const during = steps.filter((step) => step.stallMs >= NAMED_SHARE * stallMs);
  // A later step meets the backlog that a lock left, and is not its cause.
  const named = during.some((step) => step.blockedClients) ? during.filter((step) => step.blockedClients) : during;
  const worst = maxBy(named.length > 0 ? named : steps, (step) => step.stallMs);
  if (!worst?.held.length && recoveryMs === undefined)
    return `After the change, traffic falls behind by ${length} and more.`;
  if (!worst?.held.length) return `The change holds traffic up for ${length}.`;
  // Another stall, after traffic had moved again, is not this one.
  const isPart = (step: ChangeStep | undefined): boolean =>
    !!step && (named.includes(step) || !!step.locks?.[0]?.takenBy);
  let [first, last] = [numberOf(rehearsal, worst), numberOf(rehearsal, worst)];
  while (isPart(steps[first - 2])) first--;
  for (let next = last; isPart(steps[next]); next++) if (named.some((step) => step === steps[next])) last = next + 1;
  first = Math.min(first, worst.locks?.[0]?.takenBy ?? first);
  const [subject, s] = first === last ? [`Step ${first}`, 's'] : [`Steps ${first} to ${last}`, ''];
  if (!worst.locks) return `${steps.length > 1 ? subject : 'The change'} hold${s} traffic up for ${length}.`;
  if (!worst.blockedClients || (worst.locks[0]?.blocks ?? 'nothing') === 'nothing')
    return `${subject} slow${s} traffic by up to ${length}, with no lock in its way.`;
  const ahead = plan.rehearsal?.behindMs === undefined ? 'a lock' : 'the long transaction';
  const waiting = worst.queuedMs > worst.stallMs / 2 ? `, waiting for ${ahead}` : '';
  return `${subject} block${s} ${blockedBy(worst.locks)} for ${length}${waiting}.`;
}

function waitingText({ steps, heldOps }: Rehearsal): string {
  const { held = [] } = maxBy(steps, ({ stallMs }) => stallMs) ?? {};
  const waits = `${plural(heldOps, 'operation')} ${heldOps === 1 ? 'waits' : 'wait'}`;
  const [bystander] = held.filter(({ cause }) => cause === 'connection').sort((a, b) => a.afterMs - b.afterMs);
  if (!bystander || !held.some(({ cause }) => cause !== 'connection')) return `${waits}.`;
  const areReads = held.every(({ writes, cause }) => writes || cause === 'connection') && !bystander.writes;
  return `${waits}, and after ${formatMs(bystander.afterMs)} ${areReads ? 'reads' : 'the others'} do too, for a connection.`;
}

function errorText(rehearsal: Rehearsal): string {
  const { steps, error } = rehearsal;
  const step = steps.findLast((each) => each.error);
  if (!step) return sentence(`The command failed, with ${error!.code}: ${error!.message}`);
  const where = step.line === undefined ? '' : `, on line ${step.line},`;
  return sentence(`Step ${numberOf(rehearsal, step)}${where} failed: ${step.error!.message}`);
}

const failureTexts = ({ failures }: Rehearsal): string[] =>
  failures.map(({ ops, message, scripts, afterwards }) => {
    const whose = scripts.length > 3 ? plural(scripts.length, 'script') : scripts.join(', ');
    const until = afterwards ? ', and more keep failing after the change' : '';
    return sentence(`${plural(ops, 'operation')} of ${whose} ${ops === 1 ? 'fails' : 'fail'}${until}: ${message}`);
  });

function soFarText(rehearsal: Rehearsal, { status }: Run): string {
  const { phase, steps, stallMs, ms } = rehearsal;
  const waited =
    stallMs >= NOTABLE_MS
      ? `, and operations ${status === 'running' ? 'have' : 'had'} waited ${formatMs(stallMs)}`
      : '';
  if (status !== 'running')
    return `Cut short ${phase === 'changing' ? `${formatMs(ms)} into the change` : 'after the change'}${waited}.`;
  if (phase === 'recovering') return `The change took ${formatMs(ms)}${waited}.`;
  return `${steps.length > 0 ? `Step ${steps.length}` : 'The command'} is running${waited}.`;
}

/** The gravest first. */
function outcomeTexts(rehearsal: Rehearsal, run: Run): string[] {
  const { phase, touched, error, isStall, stallMs, noiseMs } = rehearsal;
  if (phase !== 'done') return [soFarText(rehearsal, run)];
  const texts = [
    ...(error ? [errorText(rehearsal)] : []),
    ...(touched === false ? ['The command never touched the scratch database, so nothing was rehearsed.'] : []),
    ...(isStall && touched !== false ? [stallText(rehearsal, run), waitingText(rehearsal)] : []),
    ...failureTexts(rehearsal),
  ];
  if (texts.length > 0) return texts;
  if (rehearsal.recoveryMs === undefined) return ['After the change, traffic falls behind.'];
  return noiseMs >= NOTABLE_MS && stallMs >= NOTABLE_MS
    ? [`No stall stands out from this machine's own noise, which reached ${formatMs(noiseMs)} before the change.`]
    : ['The change does not stall this traffic.'];
}

function figuresOf({ stallMs, noiseMs, ms, heldOps, failedOps, touched, isStall, error }: Rehearsal): Figure[] {
  if (touched === false || (error && !isStall && failedOps === 0)) return [];
  const ops =
    failedOps > 0
      ? [{ value: formatCount(failedOps), label: 'operations failed' }]
      : isStall
        ? [{ value: formatCount(heldOps), label: 'operations held up' }]
        : [];
  return [
    { value: formatMs(stallMs), label: 'longest wait', detail: `${formatMs(noiseMs)} before the change` },
    ...ops,
    { value: formatMs(ms), label: error ? 'until the change failed' : 'for the whole change' },
  ];
}

/** What could make production worse than the rehearsal. */
function doubtsOf(rehearsal: Rehearsal, { plan }: Run): Statement[] {
  const { steps, recoveryMs, touched, isStall, error, rows } = rehearsal;
  const doubts: Statement[] = [];
  if (error)
    doubts.push({
      place: 'overturns',
      text: 'The change did not finish, so what the rest of it would stall is unknown.',
    });
  if (recoveryMs === undefined && isStall)
    doubts.push({
      place: 'overturns',
      text: 'The backlog did not clear: after the change, the database no longer keeps up.',
    });
  if (plan.rehearsal?.command !== undefined && touched === undefined)
    doubts.push({
      place: 'overturns',
      text: 'This file system does not show whether the command opened the scratch database.',
    });
  const unmet = steps.find((step) => step.ms >= NOTABLE_MS && step.locks?.some(queues) && step.held.length === 0);
  if (unmet && !isStall && !unmet.blockedClients)
    doubts.push({
      place: 'overturns',
      text: `Step ${numberOf(rehearsal, unmet)} blocks ${blockedBy(unmet.locks!)} for ${formatMs(unmet.ms)}, though none came in that time.`,
    });
  const slowest = maxBy(steps, ({ ms, queuedMs }) => ms - queuedMs);
  const largest = maxBy(
    rows.filter(({ table }) => slowest?.locks?.some((lock) => lock.table === table)),
    ({ count }) => count,
  );
  const workMs = slowest ? slowest.ms - slowest.queuedMs : 0;
  const grows =
    slowest &&
    (slowest.rewrote.length > 0 ||
      /\b(index|validate|not null|check|references|unique|update|delete|insert)\b/i.test(slowest.sql));
  if (slowest && grows && !error && (workMs >= NOTABLE_MS || slowest.locks?.some(queues)))
    doubts.push({
      place: workMs >= NOTABLE_MS || slowest.rewrote.length > 0 ? 'under' : 'qualifies',
      text: `Step ${numberOf(rehearsal, slowest)} worked for ${formatMs(workMs)}${largest ? ` on ${formatCount(largest.count)} rows of ${largest.table}` : ''}. If production has ten times the rows, expect ${workMs >= NOTABLE_MS ? 'about' : 'up to'} ${formatMs(10 * workMs)}.`,
    });
  return doubts;
}

function nextStepsOf(rehearsal: Rehearsal, { plan, series }: Run): Statement[] {
  const { steps, saferSql, isStall, error } = rehearsal;
  const asked = plan.rehearsal!;
  const next: Statement[] = [];
  if (saferSql && isStall && !asked.safer)
    next.push({
      place: 'under',
      text: 'There is a safer way, below. Add --safer to rehearse it beside this one.',
      inWindow: 'There is a safer way, below.',
      offer: { label: 'Rehearse the safer way too', changes: { rehearsal: { ...asked, safer: true } } },
    });
  // A statement of a command may be over before its locks are seen.
  const queuing = steps.find(({ locks, sql }) => locks?.some(queues) ?? /^\s*(alter|drop|truncate)\b/i.test(sql));
  const canQueue = seriesById({ series }, rehearsal.series).settings.journal_mode !== 'WAL';
  if (queuing && canQueue && asked.behindMs === undefined && !error) {
    const risk = `Step ${numberOf(rehearsal, queuing)} would wait for any long transaction on its tables, and traffic behind it.`;
    next.push({
      place: 'under',
      text: `${risk} Add --behind ${OFFERED_BEHIND} to see that.`,
      inWindow: risk,
      offer: { label: 'Rehearse it behind one', changes: { rehearsal: { ...asked, behindMs: OFFERED_BEHIND } } },
    });
  }
  return next;
}

function saferStatements(original: Rehearsal, safer: Rehearsal, run: Run): Statement[] {
  const { differences } = safer.saferThan!;
  if (safer.phase !== 'done' || safer.error || safer.failedOps > 0)
    return [under(`The safer way: ${lowered(outcomeTexts(safer, run)[0]!)}`)];
  const waits = `${formatMs(original.stallMs)} → ${formatMs(safer.stallMs)}`;
  if (differences.length > 0)
    return [
      {
        place: 'overturns',
        text: `The safer way does not end as the change does. It differs in ${differences.slice(0, 5).join(', ')}.`,
      },
    ];
  if (!original.isStall || safer.stallMs > original.stallMs / 2)
    return [under(`The safer way gains little here: ${waits}.`)];
  return [
    {
      place: 'leads',
      text: `The safer way cuts the stall, ${waits}, and ends in the same schema and rows.`,
      figures: [
        { value: formatMs(original.stallMs), label: 'longest wait, as written' },
        {
          value: formatMs(safer.stallMs),
          label: 'the safer way',
          detail: `${formatMs(safer.noiseMs)} before the change`,
        },
        {
          value: formatMs(safer.ms),
          label: 'for the safer way to finish',
          detail: `${formatMs(original.ms)} as written`,
        },
      ],
    },
  ];
}

function conditionsText({ rate, clients, series, stallMs, phase, error }: Rehearsal, run: Run): string {
  const limitMs = phase === 'done' && !error ? run.plan.rehearsal?.failOnStallMs : undefined;
  const limit =
    limitMs === undefined
      ? ''
      : ` The longest wait is ${stallMs > limitMs ? 'over' : 'within'} your limit of ${formatMs(limitMs)}.`;
  const flatOut = run.samples.findLast((sample) => sample.series === series && sample.rate === undefined);
  const share = flatOut && Math.round((100 * rate * flatOut.seconds) / flatOut.ops);
  return `Traffic ran at ${formatKhz(rate / 1000)}${share ? `, ${share} % of what it carries flat out,` : ''} from ${plural(clients, 'client')}.${limit}`;
}

/** Those of the change as the user wrote it. */
const originalsOf = (run: Run): Rehearsal[] => rehearsalsOf(run).filter(({ saferThan }) => !saferThan);

const gravityOf = ({ error, failedOps, isStall, stallMs }: Rehearsal): number =>
  (error ? 4e9 : 0) + (failedOps > 0 ? 2e9 : 0) + (isStall ? 1e9 : 0) + stallMs;

export const rehearsed: Kind = (run) => {
  const originals = originalsOf(run).sort((a, b) => gravityOf(b) - gravityOf(a));
  if (originals.length === 0 && run.status === 'running')
    return [{ place: 'leads', text: 'Measuring the time before the change.' }];
  return originals.flatMap((rehearsal) => {
    const [lead, ...rest] = outcomeTexts(rehearsal, run);
    const safer = rehearsalsOf(run).find(({ saferThan }) => saferThan?.series === rehearsal.series);
    const isOver = rehearsal.phase === 'done' && rehearsal.touched !== false;
    const { label } = seriesById(run, rehearsal.series);
    const all: Statement[] = [
      ...(safer ? saferStatements(rehearsal, safer, run) : []),
      { place: 'leads', text: lead!, figures: figuresOf(rehearsal) },
      under([...rest, conditionsText(rehearsal, run)].join(' ')),
      ...(isOver ? [...doubtsOf(rehearsal, run), ...nextStepsOf(rehearsal, run)] : []),
    ];
    const named = (text: string | undefined): string | undefined => text && `${label}: ${lowered(text)}`;
    return originals.length > 1
      ? all.map((each) => ({ ...each, text: named(each.text)!, inWindow: named(each.inWindow) }))
      : all;
  });
};

/** Why the gate of `failOnStallMs` is shut. */
export function gateFailures(run: Run): string[] {
  const limitMs = run.plan.rehearsal?.failOnStallMs;
  if (limitMs === undefined) return [];
  return originalsOf(run).flatMap((rehearsal) => {
    const { error, touched, stallMs, failedOps, series } = rehearsal;
    return [
      error && 'the change failed',
      touched === false && 'the command never touched the scratch database',
      stallMs > limitMs && `an operation was held up for ${formatMs(stallMs)}, and the limit is ${formatMs(limitMs)}`,
      failedOps > 0 && `${plural(failedOps, 'operation')} failed because of the change`,
    ].flatMap((reason) => (reason ? `The rehearsal on ${seriesById(run, series).label} fails: ${reason}.` : []));
  });
}
