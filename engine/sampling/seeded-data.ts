import { InputError } from '../../core/base/errors.ts';
import { variantName } from '../../core/plan/variants.ts';
import type { Series } from '../../core/run/run.ts';
import { compileScripts } from '../../core/script/sources.ts';
import type { Endpoint, Inspection, SeriesSpec, TableKeys } from '../../workers/messages.ts';
import type { Checkout } from '../stores/store.ts';
import { Seeder } from './seeder.ts';
import { ThreadGroup } from './thread-group.ts';

/** Each series' data and statements, made ready for a thread to run. */
export class SeededData extends Seeder {
  private readonly rowCounts = new Map<string, number>();
  private readonly inspections = new Map<number, Pick<Inspection, 'inspected' | 'lists'>>();

  /** Seeds a series' data, has the database check its statements, and adds what is really in force. */
  async prepare(series: Series): Promise<Series> {
    const { signal } = this.resources.context;
    const store = this.resources.storeOf(series);
    const seed = this.seedOf(series);
    if (store.describe) return store.describe(series, seed.workload);
    const terms = await store.checkScripts?.(seed);
    const { inspected, lists, facts, variables } = await ThreadGroup.runJob(
      'inspect',
      { ...this.spec(series, await store.seeded(seed), []), readsVariables: this.variablesToRead(series) },
      signal,
    ).catch((error: unknown) => {
      if (series.change === undefined || !(error instanceof InputError && error.mistake)) throw error;
      const after = `That is after the variant ${variantName(series)}.`;
      throw new InputError(
        error.mistakes.map((each) => ({ ...each, reason: `${each.reason} ${after}` })),
        error.field,
      );
    });
    this.inspections.set(series.id, { inspected, lists });
    if (terms?.needsDryRun) {
      // In a scratch schema it is rolled back, which spares a second seeding.
      const isRolledBack = (await store.seeded(seed)).isolation?.schemas !== undefined;
      const checkout = await store.checkOut(seed, !isRolledBack, 'dry-run');
      await ThreadGroup.runJob('dryRun', this.spec(series, checkout.endpoint, [0]), signal);
      await checkout.afterClose();
    }
    // As the user wrote them, not as scratch schemas had them renamed.
    const written = compileScripts(seed.workload, series.database, series.variables).statements;
    const statements = facts.statements.map((statement, index) =>
      written[index]!.control === 'begin' ? statement : { ...statement, text: written[index]!.text },
    );
    return {
      ...series,
      variables: { ...series.variables, ...variables },
      facts: { ...facts, statements, disk: store.disk },
    };
  }

  async tablesOf(series: Series): Promise<TableKeys[]> {
    const endpoint = await this.resources.storeOf(series).seeded(this.seedOf(series));
    return ThreadGroup.runJob('listTables', this.spec(series, endpoint, []), this.resources.context.signal);
  }

  /** As seeded. `table` is as the scripts write it. */
  async rowsIn(series: Series, table: string): Promise<number> {
    const key = this.keyOf(series) + table;
    if (!this.rowCounts.has(key)) {
      const spec = {
        ...this.spec(series, await this.resources.storeOf(series).seeded(this.seedOf(series)), []),
        table,
      };
      this.rowCounts.set(key, await ThreadGroup.runJob('countRows', spec, this.resources.context.signal));
    }
    return this.rowCounts.get(key)!;
  }

  checkOut(series: Series, name: string, isChanged = false): Promise<Checkout> {
    const writes =
      isChanged || (this.inspections.get(series.id)?.inspected.some((statement) => statement.writes) ?? false);
    return this.resources.storeOf(series).checkOut(this.seedOf(series), writes, name);
  }

  private variablesToRead({ inPlace, workload, variables, varied }: Series): string[] {
    const { plan } = this.resources.context;
    const given = [...Object.keys(plan.variables), ...varied.map(({ name }) => name)];
    return Object.entries(this.workloads[workload]!.variables).flatMap(([name, variable]) =>
      inPlace && variable.inPlace && variables[name] === variable.default && !given.includes(name) ? name : [],
    );
  }

  override spec(series: Series, endpoint: Endpoint, stream: number[], onlyScript?: number): SeriesSpec {
    const spec = { ...super.spec(series, endpoint, stream), ...this.inspections.get(series.id) };
    if (onlyScript === undefined) return spec;
    const scripts = spec.workload.scripts.map((each, index) => ({ ...each, weight: Number(index === onlyScript) }));
    return { ...spec, workload: { ...spec.workload, scripts } };
  }
}
