import { formatFigure, NO_VALUE } from '../base/format.ts';
import { databaseOf } from '../databases/index.ts';
import { list, table, type Block } from '../export/blocks.ts';
import { leading, type Section } from '../report/report.ts';
import { plainTable } from '../export/tables.ts';
import type { Run } from '../run/run.ts';
import type { Effect, Entrant } from './tuning.ts';

export const STATUS_TEXT: Record<Entrant['status'], string> = {
  waiting: 'not tried',
  racing: 'in the race',
  kept: 'kept',
  dropped: 'dropped',
  unused: 'no statement would use it',
  refused: 'refused',
  unsafe: 'not recommended',
};

export const NOT_ADVISED = 'Not recommended: less safe, or work put off';

export function effectText(effect: Effect | undefined): string {
  if (!effect) return NO_VALUE;
  const { ratio, low, high } = effect;
  return `${formatFigure(ratio)}×${low === undefined ? '' : ` (${formatFigure(low)}–${formatFigure(high)})`}`;
}

/** The changes, ready to paste. */
export function pasteText({ tuning, series }: Run): string {
  const changes = tuning?.changes ?? [];
  const has = (kind: Entrant['kind']): boolean => changes.some((change) => change.kind === kind);
  const ofKinds = (...kinds: Entrant['kind'][]): string[] =>
    changes.filter(({ kind }) => kinds.includes(kind)).map(({ sql }) => sql);
  const restarts = changes.some(({ setting }) => setting?.name === 'shared_buffers');
  return [
    ...ofKinds('index', 'sql'),
    ...(has('pragma') ? [`-- On every ${databaseOf(series[0]!).name} connection:`, ...ofKinds('pragma')] : []),
    ...(has('setting')
      ? [
          '-- For the whole server, as a superuser, one at a time and outside a transaction:',
          ...ofKinds('setting'),
          restarts ? '-- Then restart the server.' : 'SELECT pg_reload_conf();',
        ]
      : []),
    ...ofKinds('access', 'driver'),
  ].join('\n');
}

export const relaxationsOf = ({ tuning }: Run): Entrant[] =>
  tuning?.field.filter(({ status }) => status === 'unsafe') ?? [];

export const relaxationText = ({ id, effect, cost }: Entrant): string =>
  `${id}: ${effect ? `${effectText(effect)} as fast` : 'not measured'}. ${cost}`;

export function tuningSections(run: Run): Section[] {
  if (!run.tuning) return [];
  const { changes, field } = run.tuning;
  const others = field.filter(({ id, status }) => status !== 'unsafe' && !changes.some((change) => change.id === id));
  const otherRows = others.map(({ id, status, note, effect }) => [id, note ?? STATUS_TEXT[status], effectText(effect)]);
  const reasons = changes.map(
    ({ id, effect, reason, cost }) => `${id}, ${effectText(effect)}. ${reason} Cost: ${cost}`,
  );
  const paste: Block = { kind: 'code', language: 'sql', text: pasteText(run) };
  const tried = others.length > 0 ? [table(plainTable(['Candidate', 'Outcome', 'Speed'], otherRows, 2))] : [];
  const sections: Section[] = [
    leading('Changes', changes.length > 0 ? [paste, ...list(reasons)] : []),
    leading(NOT_ADVISED, list(relaxationsOf(run).map(relaxationText))),
    {
      title: 'Other candidates',
      caption: 'A speed with no interval is from a few samples of the search, and proves nothing.',
      blocks: tried,
      // With nothing to advise, what was tried is the answer.
      brief: changes.length === 0 ? tried : undefined,
    },
  ];
  return sections.map((section) => ({ ...section, id: 'tuning' }));
}
