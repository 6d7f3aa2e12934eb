import { routeOf } from '../../core/contracts/route.ts';
import { fillDraws } from '../../core/script/draws.ts';
import { Scope } from '../../core/script/scope.ts';
import { ValueList, type Value } from '../../core/script/value.ts';
import { compileSpec, type RunnableProgram } from '../clients/program.ts';
import type { Examination, SeriesSpec } from '../messages.ts';
import { examine } from './examine.ts';
import { drawExamples, type Example } from './examples.ts';
import { withKeptConnection, type JobContext, type OneOffJob } from './job.ts';
import { readLists } from './read-lists.ts';

const firstOf = (value: Value | undefined): Value | undefined => (value instanceof ValueList ? value.items[0] : value);

/** `firstExamples` has the values that each statement was examined with. */
export async function examineProgram(
  context: JobContext,
  program: RunnableProgram,
  spec: SeriesSpec,
): Promise<Examination & { firstExamples: Example[] }> {
  const own = program.statements.slice(0, program.ownStatements);
  const scriptsCreateTables = own.some(({ text }) => /^create\b/i.test(text));
  const dropsPrepared = own.some(({ text }) => /(^|\\;)\s*(discard|deallocate(\s+prepare)?)\s+all\b/i.test(text));
  const routes = spec.series.http ? spec.workload.scripts.map((_, script) => routeOf(spec.workload, script)) : [];
  const requested = new Set(
    routes.flatMap(({ parameters }) => Object.keys(parameters).map((name) => program.slots.find(name))),
  );
  const given = new Scope(program.slots, spec.series.variables, spec.seeding);
  const lists = await readLists(context, program, given);
  fillDraws(program.draws, lists);
  const examples = drawExamples(program, spec, (drawn) => own.every(({ index }) => drawn[index]!.length > 0));
  const firstExamples = own.map(
    ({ index, slots }) => examples[index]![0] ?? slots.map((slot) => given.variables[slot]),
  );
  const inspected: Examination['inspected'] = [];
  for (const statement of own) {
    const example = firstExamples[statement.index]!.map(firstOf);
    const found = await examine(context, statement, { example, requested, scriptsCreateTables });
    found.pasted ||= dropsPrepared || statement.protocol === 'simple';
    inspected.push(found);
  }
  return { inspected, lists, firstExamples };
}

/** As much of an inspection as it takes to run the scripts. */
export function examineScripts(job: OneOffJob): Promise<Examination> {
  const program = compileSpec(job.spec);
  return withKeptConnection(job, {}, async (context) => {
    const { inspected, lists } = await examineProgram(context, program, job.spec);
    return { inspected, lists };
  });
}
