// The candidates of a tuning, and where each stands. The window shows this as it narrows.
// One that would make data less safe, or only put work off, is measured apart, and never kept.
import { sum } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import { DURABILITY_LEVELS } from '../../core/databases/durability.ts';
import type { Series } from '../../core/run/run.ts';
import { addTimings } from '../../core/run/sample.ts';
import { GIVEN, givenCandidates, usualCandidates, type Ranked } from '../../core/tuning/candidates.ts';
import { isNamedBy, subjectOf, type Candidate, type Entrant } from '../../core/tuning/tuning.ts';
import { objectionTo } from '../../core/tuning/unadvisable.ts';
import { whyOf } from '../../core/why/shares.ts';
import type { Sampling } from '../schedules/schedule.ts';
import type { Trials } from './trials.ts';

/** A statement with less of the time than this has no index worth its writes. */
const LEAST_SHARE_OF_TIME = 0.03;
const MOST_INDEXES = 8;
/** What did this badly beside one winner is not tried beside the next. */
const CLEAR_LOSS = 0.85;

const safetyOf = ({ facts }: Series): number => DURABILITY_LEVELS.indexOf(facts!.durability ?? 'none');

function entrantOf(candidate: Candidate): Entrant {
  const objection = objectionTo(candidate);
  if (!objection) return { ...candidate, status: 'waiting' };
  return { ...candidate, status: 'unsafe', cost: candidate.cost === GIVEN.cost ? objection : candidate.cost };
}

export class Standings {
  readonly entrants: Entrant[];
  private readonly sampling: Sampling;
  private readonly trials: Trials;

  constructor(sampling: Sampling, trials: Trials) {
    this.sampling = sampling;
    this.trials = trials;
    this.entrants = structuredClone(sampling.run.tuning?.field ?? []);
    for (const entrant of this.withStatus('racing')) entrant.status = 'waiting';
  }

  withStatus(status: Entrant['status']): Entrant[] {
    return this.entrants.filter((entrant) => entrant.status === status);
  }

  isPinned(entrant: Entrant): boolean {
    return isNamedBy(this.sampling.run.plan.tune!.pin, entrant);
  }

  /** What is kept, with this in the place of any that sets the same thing. */
  keptWith(entrant: Entrant): Entrant[] {
    return this.entrants.filter(
      (each) => each === entrant || (each.status === 'kept' && subjectOf(each) !== subjectOf(entrant)),
    );
  }

  keep(entrant: Entrant): void {
    const kept = this.keptWith(entrant);
    for (const each of this.withStatus('kept')) if (!kept.includes(each)) each.status = 'dropped';
    entrant.status = 'kept';
  }

  /** Those worth trying on top of `incumbent`: the user's own, then those that bear on its bottleneck, then the rest. */
  async propose(incumbent: Series): Promise<Entrant[]> {
    const { plan, machine } = this.sampling.run;
    const { baseline, clients } = this.trials;
    const shares = whyOf(this.trials.samplesOf(incumbent))?.shares;
    const bearing = ({ helps }: Ranked): number => sum(helps.map((share) => shares?.[share] ?? 0));
    const ranked = [
      ...(await this.indexesFor(incumbent)),
      ...usualCandidates(incumbent, clients, incumbent.cores ?? machine.cores),
    ].sort((a, b) => bearing(b) - bearing(a));
    const proposed = [...givenCandidates(plan, baseline), ...ranked.map(({ helps: _, ...candidate }) => candidate)];
    for (const candidate of proposed)
      if (!isNamedBy(plan.tune!.skip, candidate) && !this.entrants.some(({ id }) => id === candidate.id))
        this.entrants.push(entrantOf(candidate));
    const pinnedSubjects = this.withStatus('kept').flatMap((each) => (this.isPinned(each) ? subjectOf(each) : []));
    return [...new Set(proposed.flatMap(({ id }) => this.entrants.filter((each) => each.id === id)))].filter(
      (each) =>
        !pinnedSubjects.includes(subjectOf(each)) &&
        (each.status === 'waiting' || (each.status === 'dropped' && (each.effect?.ratio ?? 1) > CLEAR_LOSS)),
    );
  }

  /** Its series on top of what is kept. Undefined, with its status saying why, if it cannot take part. */
  async admit(entrant: Entrant): Promise<Series | undefined> {
    let series: Series;
    try {
      series = await this.trials.seriesFor(this.keptWith(entrant));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return void Object.assign(entrant, { status: 'refused', note: error.message });
    }
    if (entrant.status === 'unsafe') return series;
    const plans = series.facts!.statements.flatMap(({ plan }) => plan ?? []);
    if (safetyOf(series) < safetyOf(this.trials.baseline))
      Object.assign(entrant, { status: 'unsafe', cost: `A power cut can lose the latest commits. ${entrant.cost}` });
    else if (entrant.index && plans.length > 0 && !plans.some((line) => line.includes(entrant.index!)))
      entrant.status = 'unused';
    else return series;
    return undefined;
  }

  private async indexesFor(series: Series): Promise<Ranked[]> {
    const timings = addTimings(this.trials.samplesOf(series).map(({ statements }) => statements));
    const allMs = sum(timings.map(({ totalMs }) => totalMs));
    const costliest = [...timings.entries()]
      .filter(([, { totalMs }]) => totalMs >= LEAST_SHARE_OF_TIME * allMs)
      .sort(([, a], [, b]) => b.totalMs - a.totalMs);
    const indexes = await this.sampling.indexesFor(
      series,
      costliest.map(([index]) => index),
    );
    return indexes.slice(0, MOST_INDEXES).map((index) => ({ ...index, helps: ['cpu', 'io', 'lock'] }));
  }
}
