import { formatFigure, formatKhz, formatMs, plural } from '../base/format.ts';
import { latencyMs, type Point } from '../run/points.ts';
import type { Run } from '../run/run.ts';
import { nameOfChanges } from '../tuning/candidates.ts';
import { NOT_PROVEN, type Tuning } from '../tuning/tuning.ts';
import { kind, type Figure, type Statement } from './statement.ts';

const UNDER_WAY: Record<Tuning['phase'], string> = {
  searching: 'No result yet: the search has not ended',
  pruning: 'No result yet: each leader must show what it adds',
  confirming: 'No result yet: the winner must be confirmed',
  relaxing: '',
  done: '',
};

function figureOf(point: Point | undefined, label: string, highestKhz?: number): Figure[] {
  if (!point) return [];
  const p99Ms = latencyMs(point.latency, 'p99');
  if (point.rate === undefined) return [{ value: formatKhz(point.khz, highestKhz), label }];
  return p99Ms === null ? [] : [{ value: formatMs(p99Ms), label: `p99 ${label}` }];
}

function say({ tuning, points }: { tuning: Tuning; points: readonly Point[] }, { plan }: Run): Statement[] {
  const { outcome, phase, changes, gain, gain_low, gain_high, field, confirmingPairs } = tuning;
  const at = `at ${plural(plan.clients.at(-1)!, 'client')}`;
  const [before, after] = [points.find(({ series }) => series.id === 0), points.find(({ series }) => series.id > 0)];
  const tried = field.filter(({ status }) => !['waiting', 'unsafe', 'refused'].includes(status));
  const untried = field.filter(({ status }) => status === 'waiting').length;
  const leaders = nameOfChanges(field.filter(({ status }) => status === 'kept'));
  const open = nameOfChanges(field.filter(({ note }) => note === NOT_PROVEN));
  const short: Statement[] =
    untried > 0 && outcome
      ? [{ place: 'under', text: `${plural(untried, 'candidate')} did not fit in the budget. Give it a longer one.` }]
      : [];
  if (outcome === 'improved') {
    const count = changes.length === 1 ? changes[0]!.id : plural(changes.length, 'change');
    const subject = changes.length === 1 && changes[0]!.kind === 'index' ? `An index on ${count}` : count;
    const verb = changes.length === 1 ? 'makes' : 'make';
    const result = plan.rate === undefined ? `it ${formatFigure(gain)}× as fast` : `p99 ${formatFigure(gain)}× lower`;
    const interval = `${formatFigure(gain_low)}–${formatFigure(gain_high)}, from ${confirmingPairs} fresh pairs`;
    const figures = [{ value: `${formatFigure(gain)}×`, label: 'gain', detail: interval }];
    return [
      {
        place: 'leads',
        text: `${subject} ${verb} ${result} ${at}.`,
        figures: [...figures, ...figureOf(before, 'before', after?.khz), ...figureOf(after, 'after')],
      },
      ...(open ? [{ place: 'under', text: `Not proven within the budget, and may help too: ${open}.` } as const] : []),
      ...short,
      {
        place: 'qualifies',
        text: 'The samples were short, on fresh data. An index costs writes more as its table grows.',
      },
    ];
  }
  const figures = [...figureOf(before, 'as it is'), { value: String(tried.length), label: 'candidates tried' }];
  if (outcome === 'nothing') return [{ place: 'leads', text: `Nothing beat your settings ${at}.`, figures }, ...short];
  const text = outcome ? 'The budget ran out before any change was proven.' : `${UNDER_WAY[phase]}.`;
  const lead: Statement[] = leaders ? [{ place: 'under', text: `In the lead, and not proven: ${leaders}.` }] : [];
  return [{ place: 'leads', text, figures }, ...lead, ...short];
}

export const tuned = kind(({ tuning }, points) => (tuning ? [{ tuning, points }] : []), say);
