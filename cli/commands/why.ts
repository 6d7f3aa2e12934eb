import type { Command } from 'commander';
import { InputError } from '../../core/base/errors.ts';
import { unique } from '../../core/base/collections.ts';
import { parseNumber } from '../../core/base/typed-values.ts';
import { explanationText } from '../../core/conclusions/bottlenecks.ts';
import { heading, paragraph, type Block } from '../../core/export/blocks.ts';
import { pointTitle, pointWhyBlocks, sharesBlocks } from '../../core/export/why-tables.ts';
import { pointsBySeries, pointsOf, type Point } from '../../core/run/points.ts';
import type { Run } from '../../core/run/run.ts';
import { experimentFor, planFor } from '../../core/why/experiments.ts';
import { explain } from '../../core/why/explanation.ts';
import { confirmingBlocks } from '../confirming.ts';
import { addCommand, RUN_HELP } from '../help.ts';
import { blocksText } from '../layout.ts';
import { deliver } from '../output.ts';
import { TRUST_FLAG, type Flags } from '../plan-flags.ts';
import { isForeign, runsToShow, runToRepeat } from '../stored.ts';
import { addOutputFlags, measure } from '../measuring.ts';

function curvesChosen(run: Run, flags: Flags): Point[][] {
  const [series, clients] = [flags.series, flags.clients].map((typed) => typed && parseNumber(typed as string));
  const all = pointsOf(run);
  if (all.length === 0) throw new InputError(`Run ${run.id} has no points. Resume it, or choose another.`);
  const ofSeries = all.filter((point) => series === undefined || point.series.id + 1 === series);
  if (ofSeries.length === 0) {
    const choices = unique(all.map((point) => `${point.series.id + 1} (${point.series.label})`));
    throw new InputError(`That run has no series ${flags.series as string}. Choose from ${choices.join(', ')}.`);
  }
  const points = ofSeries.filter((point) => clients === undefined || point.clients === clients);
  if (points.length > 0) return pointsBySeries(points);
  const levels = unique(ofSeries.map((point) => point.clients));
  throw new InputError(
    `That run has no point at ${flags.clients as string} clients. Choose from ${levels.join(', ')}.`,
  );
}

function blocksOf(run: Run, point: Point, name: string): Block[] {
  const explanation = explain(point);
  return [
    heading(2, `Series ${point.series.id + 1}: ${pointTitle(point)}`),
    ...(explanation ? [paragraph(explanationText(explanation))] : []),
    ...pointWhyBlocks(run, point),
    ...confirmingBlocks(run, explanation ? [explanation] : [], name),
  ];
}

export function addWhyCommand(program: Command): void {
  const examples = ['why last', 'why last --series 2 --clients 16', 'why last --series 2 --confirm'];
  addOutputFlags(
    addCommand(program, 'why', "show where a run's time went, or confirm its bottleneck", ...examples)
      .argument('<run>', RUN_HELP)
      .option('--series <n>', 'only this series, counting from 1')
      .option('--clients <n>', 'the point to open (the last)')
      .option('--confirm', "run the experiment that would confirm the point's bottleneck")
      .option('--in-place', 'agree again, if the run was in place')
      .option(...TRUST_FLAG)
      .option('--postgres-bin <folder>', "where PostgreSQL's programs are"),
  ).action((name: string, flags: Flags) => {
    const run = flags.confirm ? runToRepeat(name) : runsToShow(name, flags)[0]!;
    const curves = curvesChosen(run, flags);
    const points = curves.map((curve) => curve.at(-1)!);
    if (!flags.confirm) {
      if (flags.format ?? flags.out)
        throw new InputError(
          '--format and --out are for the run of --confirm. For the shares, use "kilohertz export".',
        );
      const blocks = [...sharesBlocks(curves.flat()), ...points.flatMap((point) => blocksOf(run, point, name))];
      return deliver(blocksText(blocks), undefined);
    }
    if (points.length > 1) throw new InputError('That run has several series. Choose one with --series.');
    const explanation = explain(points[0]!);
    const offer = explanation && experimentFor(explanation, run);
    if (!offer)
      throw new InputError(
        explanation
          ? `No change to the plan would ease this bottleneck (${explanation.bottleneck}). Try "kilohertz tune", or a --variant.`
          : 'No bottleneck was seen at that point, so there is none to confirm.',
      );
    return measure({ plan: planFor(run, offer) }, flags, isForeign(name));
  });
}
