// Search, prune, confirm. Only the last step makes a claim, with one test on fresh pairs, so however many candidates
// were tried, the chance of recommending what does nothing stays within that test's level.
import { groupsOf } from '../../core/base/collections.ts';
import { InputError } from '../../core/base/errors.ts';
import { SAME_WITHIN, type PairedVerdict } from '../../core/base/paired.ts';
import { ALPHA } from '../../core/base/statistics.ts';
import { isNamedBy, NO_TUNING, NOT_PROVEN, type Entrant, type Tuning } from '../../core/tuning/tuning.ts';
import { Standings } from '../tuning/standings.ts';
import { race, type Runner } from '../tuning/race.ts';
import { asShown, effectOf, Trials, type Pair } from '../tuning/trials.ts';
import type { Sampling, Schedule } from './schedule.ts';

/** The share of the budget by which each step must end. What one leaves goes to the next. */
const ENDS = { searching: 0.55, pruning: 0.72, confirming: 0.98, relaxing: 0.98 };
const ROUNDS_FOR_A_START = 3;
const BASELINE_SAMPLES = 3;
const MOST_PAIRS = { pruning: 16, confirming: 40, relaxing: 6 };
/** A gain that is clear is still measured until its interval is this narrow, or until this many pairs. */
const NARROW = { highOverLow: 1.25, pairs: 12 };
/** A change that leads by this much may take pairs from the confirmation, down to the second figure. */
const LARGE_LEAD = 1.25;
const PAIRS_KEPT_TO_CONFIRM = 8;

const isSharp = ({ outcome, low, high, pairs }: PairedVerdict): boolean =>
  outcome !== 'undecided' && (outcome !== 'faster' || high / low <= NARROW.highOverLow || pairs >= NARROW.pairs);
const isGain = ({ outcome, ratio }: PairedVerdict): boolean => outcome === 'faster' && ratio >= SAME_WITHIN;

class Tuner {
  private readonly sampling: Sampling;
  private readonly trials: Trials;
  private readonly standings: Standings;

  constructor(sampling: Sampling) {
    this.sampling = sampling;
    this.trials = new Trials(sampling);
    this.standings = new Standings(sampling, this.trials);
  }

  get tuning(): Tuning {
    return this.sampling.run.tuning ?? NO_TUNING;
  }

  save(changes: Partial<Tuning> = {}): Promise<void> {
    const { sampling, trials, standings } = this;
    return sampling.tuned(
      structuredClone({ ...this.tuning, ...changes, field: standings.entrants, spentMs: trials.spentMs }),
    );
  }

  /** Each winner is kept, and the rest race again on top of it, since one cost can hide another. */
  async search(): Promise<void> {
    const { trials, standings } = this;
    if (standings.entrants.length === 0) await this.applyPins();
    for (;;) {
      const incumbent = await trials.seriesFor(standings.withStatus('kept'));
      if (trials.samplesOf(incumbent).length === 0) await trials.round([incumbent]);
      const runners: Runner[] = [];
      for (const entrant of await standings.propose(incumbent)) {
        if (trials.samplesUntil(ENDS.searching) < ROUNDS_FOR_A_START * (runners.length + 1) + 2) break;
        const series = await standings.admit(entrant);
        if (!series) continue;
        runners.push({ entrant, series });
        Object.assign(entrant, { status: 'racing', effect: undefined });
      }
      await this.save();
      const leader = await race(trials, incumbent, runners, ENDS.searching, () => this.save());
      if (!leader) return this.save({ phase: 'pruning' });
      standings.keep(leader);
    }
  }

  /** Takes out each change that the others do as well without. That also measures what each adds. */
  async prune(): Promise<void> {
    const { trials, standings } = this;
    const weakestFirst = standings.withStatus('kept').sort((a, b) => (a.effect?.ratio ?? 1) - (b.effect?.ratio ?? 1));
    for (const [done, entrant] of weakestFirst.entries()) {
      const kept = standings.withStatus('kept');
      if (kept.length < 2) break;
      const pairsIn = (samples: number): number =>
        Math.min(MOST_PAIRS.pruning, samples / 2 / (weakestFirst.length - done));
      const usualPairs = pairsIn(trials.samplesUntil(ENDS.pruning));
      const mostPairs = Math.max(usualPairs, pairsIn(trials.samplesUntil(ENDS.confirming) - 2 * PAIRS_KEPT_TO_CONFIRM));
      // In the search, and in such pairs as there are.
      const leadsFar = ({ ratio, high }: PairedVerdict): boolean =>
        Math.min(entrant.effect?.ratio ?? 1, high < Infinity ? ratio : Infinity) > LARGE_LEAD;
      const verdict = await trials.compare(
        [await trials.seriesFor(kept.filter((each) => each !== entrant)), await trials.seriesFor(kept)],
        {
          share: ENDS.confirming,
          alpha: ALPHA,
          isSettled: (it) => it.outcome !== 'undecided' || it.pairs + 1 > (leadsFar(it) ? mostPairs : usualPairs),
        },
      );
      const isOpen = verdict.outcome === 'undecided' && leadsFar(verdict);
      entrant.effect = verdict.pairs > 0 ? effectOf(verdict) : undefined;
      // The strongest is not given up for want of pairs. Left alone, it is what the confirmation tests.
      const isStrongest = entrant === weakestFirst.at(-1) && !standings.isPinned(entrant);
      const unproven = isGain(verdict)
        ? []
        : isOpen && isStrongest
          ? kept.filter((each) => each !== entrant)
          : [entrant];
      for (const each of unproven) {
        if (standings.isPinned(each)) each.note = 'kept because you pinned it';
        else Object.assign(each, { status: 'dropped' }, isOpen && { note: NOT_PROVEN });
      }
      await this.save();
    }
    await this.save({ phase: 'confirming', confirmsFrom: trials.nextRepeat });
  }

  async confirm(): Promise<void> {
    const { trials, standings, sampling } = this;
    const kept = standings.withStatus('kept');
    const fresh = sampling.run.samples.filter(({ repeat }) => repeat >= this.tuning.confirmsFrom!);
    if (kept.length === 0) {
      // So that the run shows what the settings that stand can do.
      for (let taken = fresh.length; taken < (trials.samplesUntil(1) > 0 ? BASELINE_SAMPLES : 1); taken++)
        await trials.round([trials.baseline], true);
      return this.save({
        phase: 'relaxing',
        outcome: standings.withStatus('waiting').length > 0 ? 'unproven' : 'nothing',
      });
    }
    // A resumed run keeps its pairs. Starting afresh would be a second try at the same test.
    const earlier = groupsOf(fresh, ({ repeat }) => repeat)
      .filter((round) => round.length === 2)
      .map((round) => round.sort((a, b) => a.series - b.series) as Pair);
    const isSettled = (it: PairedVerdict): boolean => isSharp(it) || it.pairs >= MOST_PAIRS.confirming;
    const tested = await trials.compare(
      [trials.baseline, await trials.seriesFor(kept)],
      { share: ENDS.confirming, alpha: ALPHA, isSettled },
      earlier,
    );
    const verdict = asShown(tested, sampling.run);
    const { ratio: gain, low: gain_low, high: gain_high, pairs: confirmingPairs } = verdict;
    if (kept.length === 1 && confirmingPairs > 0) kept[0]!.effect = effectOf(verdict);
    if (isGain(verdict))
      return this.save({
        phase: 'relaxing',
        outcome: 'improved',
        changes: kept,
        gain,
        gain_low,
        gain_high,
        confirmingPairs,
      });
    // It lost its lead, or it has one that the budget was too short to prove.
    const isOpen =
      verdict.outcome === 'undecided' && !isSettled(verdict) && (confirmingPairs === 0 || gain >= SAME_WITHIN);
    if (!isOpen) for (const entrant of kept) entrant.status = 'dropped';
    await this.save({ phase: 'relaxing', outcome: isOpen ? 'unproven' : 'nothing', confirmingPairs });
  }

  /** What giving up some safety would add to the result. It is shown apart. */
  async relax(): Promise<void> {
    const { trials, standings } = this;
    for (const entrant of standings.withStatus('unsafe').filter(({ effect }) => !effect)) {
      const relaxed = trials.samplesUntil(ENDS.relaxing) >= 2 * ROUNDS_FOR_A_START && (await standings.admit(entrant));
      if (!relaxed) continue;
      const verdict = await trials.compare([await trials.seriesFor(standings.withStatus('kept')), relaxed], {
        share: ENDS.relaxing,
        alpha: ALPHA,
        isSettled: (it) => isSharp(it) || it.pairs >= MOST_PAIRS.relaxing,
      });
      if (verdict.pairs > 0) entrant.effect = effectOf(verdict);
    }
    await this.save({ phase: 'done' });
  }

  private async applyPins(): Promise<void> {
    const { trials, standings, sampling } = this;
    await trials.round([trials.baseline]);
    await standings.propose(trials.baseline);
    for (const word of sampling.run.plan.tune!.pin) {
      const named = standings.entrants.filter((entrant) => isNamedBy([word], entrant));
      const refuse = (reason: string): never => {
        throw new InputError(`${word} cannot be pinned: ${reason}`, 'tune');
      };
      if (named.length === 0)
        refuse(
          `it is none of the candidates, which are ${standings.entrants.map(({ id }) => id).join(', ') || 'none'}. Tune again, and add it with --vary or --variant.`,
        );
      for (const entrant of named) {
        if (entrant.status !== 'unsafe' && (await standings.admit(entrant))) standings.keep(entrant);
        else refuse(entrant.note ?? WHY_NOT[entrant.status]!);
      }
    }
  }
}

const WHY_NOT: Partial<Record<Entrant['status'], string>> = {
  unsafe: 'it makes data less safe, or only puts work off. To start from it, make it one of your own settings.',
  unused: 'no statement would use it.',
};

export const tune: Schedule = async (sampling) => {
  const tuner = new Tuner(sampling);
  await tuner.save();
  if (tuner.tuning.phase === 'searching') await tuner.search();
  if (tuner.tuning.phase === 'pruning') await tuner.prune();
  if (tuner.tuning.phase === 'confirming') await tuner.confirm();
  if (tuner.tuning.phase === 'relaxing') await tuner.relax();
};
