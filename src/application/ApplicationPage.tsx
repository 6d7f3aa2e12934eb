// A workload of the user's own: what is known of it, what can be asked of it, and what has been.
import type { ReactNode } from 'react';
import { formatCount, formatDate, plural } from '../../core/base/format.ts';
import { coverageWith, formatCovered, matchOf, shortfallOf } from '../../core/plan/coverage.ts';
import type { Figure } from '../../core/conclusions/statement.ts';
import { DATABASES } from '../../core/databases/index.ts';
import { questionsFor, type Question } from '../../core/plan/questions.ts';
import { trafficOf } from '../../core/plan/traffic.ts';
import type { Workload } from '../../core/plan/workload.ts';
import type { Listed } from '../../core/run/trend.ts';
import { Dropdown } from '../controls/Dropdown.tsx';
import { Section } from '../controls/Section.tsx';
import { Figures } from '../results/Figures.tsx';
import { catalogStore } from '../state/catalog.ts';
import { replaceDraft } from '../state/draft.ts';
import { historyStore } from '../state/history.ts';
import { start } from '../state/start.ts';
import { useStore } from '../state/store.ts';
import { attempt } from '../state/toasts.ts';
import { editWorkload, rehearseChange, showPlan, showRuns, showStart } from '../state/view.ts';
import { firstPlanOf, forgetWorkload } from '../state/workloads.ts';
import { Trend } from './Trend.tsx';

const MOST_RUNS_SHOWN = 30;

const PROMISES: Record<Question['id'], string> = {
  headroom: 'The highest rate at a p99 of 50 ms, and what gives way first',
  databases: 'The same work on both, at matched durability',
  queries: 'Its queries, by their share of the time',
  tune: 'Indexes and settings, each proven',
  rehearse: 'A migration or a backup, under its traffic',
  upgrade: 'The installed PostgreSQL against the newest',
  sustain: 'Ten minutes without a pause',
};

/** Any run of such a kind answers the question, wherever it was asked from. */
const MODES: Partial<Record<Question['id'], string>> = {
  headroom: 'capacity',
  tune: 'tune',
  rehearse: 'rehearsal',
  sustain: 'sustained',
};

function figuresOf(workload: Workload): Figure[] {
  const { coverage, scripts, origin } = workload;
  const traffic = trafficOf(workload);
  const on = origin ? `on ${DATABASES[origin.database].name}` : '';
  return [
    traffic && {
      value: formatCount(Math.ceil(traffic.perSecond)),
      label: 'Operations a second',
      detail: `at its busiest, on ${plural(traffic.connections, 'connection')}`,
    },
    coverage && {
      value: formatCovered(matchOf(coverageWith(coverage, scripts))),
      label: 'Match',
      detail: 'of its database time is reproduced here',
    },
    {
      value: String(scripts.length),
      label: scripts.length === 1 ? 'Kind of operation' : 'Kinds of operation',
      detail: on,
    },
  ].filter((figure) => figure !== undefined);
}

function QuestionCard({ question: { id, title, plan }, runs }: { question: Question; runs: Listed[] }): ReactNode {
  const latest = runs.find(
    ({ name, status, digest }) => status === 'done' && (MODES[id] ? digest?.mode === MODES[id] : name === plan.name),
  );
  function ask(): void {
    if (id !== 'rehearse') showPlan(plan);
    if (id !== 'rehearse') return start(plan, false);
    replaceDraft(plan);
    rehearseChange();
  }
  return (
    <li>
      <button className={id === 'headroom' && !latest ? 'main' : undefined} onClick={ask}>
        {title}
      </button>
      {latest?.digest ? (
        <button className="entry" onClick={() => showRuns(latest.id)}>
          {latest.digest.headline} <small>{formatDate(latest.startedAt)}</small>
        </button>
      ) : (
        <span className="muted">{PROMISES[id]}</span>
      )}
    </li>
  );
}

export function ApplicationPage({ workload }: { workload: Workload }): ReactNode {
  const { postgres } = useStore(catalogStore);
  const list = useStore(historyStore);
  const { name, description, coverage, scripts } = workload;
  const runs = list.filter(({ digest }) => digest?.application === name);
  const shortfall = coverage && shortfallOf(coverageWith(coverage, scripts));
  function edit(): void {
    showPlan(firstPlanOf(workload));
    editWorkload();
  }
  return (
    <article className="application">
      <header className="row">
        <h2>{name}</h2>
        <button onClick={() => showPlan(firstPlanOf(workload))}>Make a plan</button>
        <Dropdown summary="More">
          <button onClick={edit}>Edit SQL…</button>
          <button onClick={() => attempt(() => forgetWorkload(workload).then(showStart))}>Delete this workload</button>
        </Dropdown>
      </header>
      {description && <p className="muted">{description}</p>}
      <Figures figures={figuresOf(workload)} />
      {shortfall && <p className="banner">Its runs will give no verdict, since {shortfall}.</p>}
      <ul className="questions" aria-label="Questions">
        {questionsFor(workload, !!postgres.version).map((question) => (
          <QuestionCard key={question.id} question={question} runs={runs} />
        ))}
      </ul>
      <Trend application={name} list={list} />
      {runs.length > 0 && (
        <Section title="Runs">
          <ul className="answers">
            {runs.slice(0, MOST_RUNS_SHOWN).map(({ id, name: asked, startedAt, digest }) => (
              <li key={id}>
                <button className="entry" onClick={() => showRuns(id)}>
                  {digest?.headline || asked}
                </button>
                <small>{formatDate(startedAt)}</small>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </article>
  );
}
