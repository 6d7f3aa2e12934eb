import { useEffect, useState, type ReactNode } from 'react';
import { MAX_COMPARED } from '../../core/conclusions/compare.ts';
import { DATABASES, DIALECTS } from '../../core/databases/index.ts';
import { formatDate } from '../../core/base/format.ts';
import type { RunSummary } from '../../core/run/run.ts';
import type { Listed } from '../../core/run/trend.ts';
import { call } from '../api.ts';
import { perform } from '../state/commands.ts';
import { historyStore } from '../state/history.ts';
import { useStore } from '../state/store.ts';
import { attempt } from '../state/toasts.ts';
import { showRuns } from '../state/view.ts';
import { RunRows } from './RunRows.tsx';

const PAGE = 100;
const STATUS_FILTERS: Record<string, (run: RunSummary) => boolean> = {
  All: () => true,
  Done: ({ status }) => status === 'done',
  Unfinished: ({ status }) => status !== 'done',
};

/** `filter` is a status filter's name, or a database. */
function useFilter(filter: string, list: RunSummary[]): (run: RunSummary) => boolean {
  const [ids, setIds] = useState<string[]>([]);
  useEffect(() => {
    const database = DIALECTS.find((each) => each === filter);
    if (database) attempt(() => call('runsOn', database).then(setIds));
  }, [filter, list]);
  return STATUS_FILTERS[filter] ?? (({ id }) => ids.includes(id));
}

export function RunList(): ReactNode {
  const list = useStore(historyStore);
  const [search, setSearch] = useState('');
  const [filter, setFilter] = useState('All');
  const [shown, setShown] = useState(PAGE);
  const [ticked, setTicked] = useState<string[]>([]);
  const passes = useFilter(filter, list);
  const words = search.toLowerCase().replaceAll('×', 'x').split(/\s+/);
  const textOf = ({ id, name, notes, subject, machine, startedAt, digest }: Listed): string =>
    [id, name, notes, subject, digest?.headline, machine, formatDate(startedAt)]
      .join(' ')
      .toLowerCase()
      .replaceAll('×', 'x');
  const matching = list.filter((run) => passes(run) && (!search || words.every((word) => textOf(run).includes(word))));
  // Oldest first, which makes it the baseline.
  const chosen = list
    .map(({ id }) => id)
    .filter((id) => ticked.includes(id))
    .reverse();

  return (
    <>
      <div className="section-title">
        <h2>Runs</h2>
        <button className="quiet" onClick={() => perform('import')}>
          Import
        </button>
        <button
          className="quiet"
          disabled={chosen.length < 2 || chosen.length > MAX_COMPARED}
          title="Tick two to eight runs"
          onClick={() => showRuns(...chosen)}
        >
          Compare{chosen.length > 0 && ` ${chosen.length}`}
        </button>
      </div>
      <div className="row search">
        <input
          id="search-runs"
          type="search"
          aria-label="Search runs"
          placeholder="Search"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={({ key }) => key === 'ArrowDown' && document.getElementById(`run-${matching[0]?.id}`)?.focus()}
        />
        <select aria-label="Filter runs" value={filter} onChange={(event) => setFilter(event.target.value)}>
          {Object.keys(STATUS_FILTERS).map((name) => (
            <option key={name}>{name}</option>
          ))}
          {DIALECTS.map((each) => (
            <option key={each} value={each}>
              {DATABASES[each].name}
            </option>
          ))}
        </select>
      </div>
      <ul className="entries runs" aria-label="Saved runs">
        <RunRows runs={matching.slice(0, shown)} chosen={chosen} onChoose={setTicked} />
        {matching.length > shown && (
          <li>
            <button className="entry" onClick={() => setShown(shown + PAGE)}>
              Show more of {matching.length}
            </button>
          </li>
        )}
        {matching.length === 0 && (
          <li className="nothing">
            {list.length === 0
              ? 'Every run is saved here. Drop an exported one on the window to import it.'
              : 'No run matches.'}
          </li>
        )}
      </ul>
    </>
  );
}
