import { fillDraws } from '../../core/script/draws.ts';
import { compile } from '../../core/script/program.ts';
import { Scope } from '../../core/script/scope.ts';
import { scriptSources, sqlFor } from '../../core/script/sources.ts';
import { renderSql } from '../../core/script/statement.ts';
import { capture, scriptFault } from '../clients/variables.ts';
import { QueryError } from '../drivers/query.ts';
import { walk, withConnection, type OneOffJob } from './job.ts';

/** Runs each script and the check once under the server's watch, and throws if one reaches outside its scratch space. */
export async function dryRun(job: OneOffJob): Promise<void> {
  const { workload, series, seeding } = job.spec;
  const check = { name: `The check of ${workload.name}`, text: sqlFor(workload.check ?? '', series.database) };
  const options = { dialect: series.database, variables: series.variables, splitsJoins: true };
  const program = compile([...scriptSources(workload, series.database), check], options);
  fillDraws(program.draws, job.spec.lists);
  const scope = new Scope(program.slots, series.variables, seeding);
  for (const steps of program.scripts.filter((each) => each.length > 0)) {
    await withConnection(job, {}, async ({ driver, connection }) => {
      const runner = driver.runnerFor(connection, job.spec);
      let place = steps[0]!;
      try {
        for (const { step, statement, values } of walk(steps, scope, program.slots)) {
          if (!statement) continue;
          place = step;
          // As when it is prepared, text is a value wherever one may stand.
          const pastings = statement.pastings.map((each) => (statement.pasted ? each : 'literal'));
          const results = await runner.run(renderSql({ ...statement, pastings }, values));
          if (statement.capture && capture(statement, results, scope, program.slots)) break;
        }
        await runner.finish(false);
      } catch (error) {
        if (!(error instanceof QueryError) || error.failure.kind === 'fatal') throw error;
        // Any other error is the run's to count.
        if (error.failure.code === 'ISOLATION') throw scriptFault(place, error.message);
      }
    });
  }
}
