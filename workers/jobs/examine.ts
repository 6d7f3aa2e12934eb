// Asks the database, without running anything, how a statement's variables are to reach it. Each means what it would
// if pgbench wrote it into the text. Where the database would refuse that, it is text.
import { messageOf } from '../../core/base/errors.ts';
import { isOneQuery } from '../../core/script/classify.ts';
import {
  literalTypeOf,
  spellsAmount,
  spellsNumber,
  type LiteralType,
  type Pasting,
} from '../../core/script/literal.ts';
import { renderSql, type Statement } from '../../core/script/statement.ts';
import type { Value } from '../../core/script/value.ts';
import { scriptFault } from '../clients/variables.ts';
import { QueryError } from '../drivers/query.ts';
import type { Inspected } from '../messages.ts';
import type { Example } from './examples.ts';
import { refusal, type JobContext } from './job.ts';

/** A date or a telephone number, which a database without types would take for a subtraction. */
const DIGITS_IN_GROUPS = /^\d+([-/])\d+(\1\d+)+$|^\d{3,4}-\d{2,4}$/;

export interface Circumstances {
  example: Example;
  /** The slots that an HTTP request may fill, whose text is never SQL. */
  requested: ReadonlySet<number | undefined>;
  scriptsCreateTables: boolean;
}

/** One mention of a variable: what it would best be, and a value to ask the database with. */
interface Mention {
  pasting: Pasting;
  probe: Value;
  /** It may be text instead. */
  isOptional: boolean;
  /** Its example shows that it needs what it would best be. */
  isSure: boolean;
}

const asText = ({ pasting }: Mention): Pasting => (pasting === 'value' ? 'quotable' : 'text');

type Verdict = { writes: boolean | undefined; problem?: undefined } | { writes?: undefined; problem: string };

async function ask({ driver, connection }: JobContext, sql: string, types: LiteralType[] = []): Promise<Verdict> {
  try {
    return { writes: await driver.examine(connection, sql, types) };
  } catch (error) {
    if (error instanceof QueryError && error.failure.kind === 'fatal') throw error;
    return { problem: messageOf(error) };
  }
}

function mentionsOf(statement: Statement, { example, requested }: Circumstances, hasTypes: boolean): Mention[] {
  return statement.pastings.map((written, index) => {
    const value = example[index];
    const isOpen = written === 'given' || written === 'captured' || written === 'list';
    const pasting = isOpen && requested.has(statement.slots[index]) ? 'literal' : written;
    const fixed = { pasting, probe: value ?? 1, isOptional: false, isSure: true };
    const isText = typeof value === 'string' && (pasting === 'literal' || !spellsNumber(value));
    if (pasting === 'given' && isText) {
      const isPlain = /^\$\d/.test(value) || (!hasTypes && DIGITS_IN_GROUPS.test(value));
      return isPlain ? { ...fixed, pasting: 'text', probe: null } : { ...fixed, isOptional: true };
    }
    if (!['literal', 'given', 'captured', 'list'].includes(pasting)) return fixed;
    if (pasting === 'captured' && statement.pasted) return { ...fixed, probe: null };
    if (pasting === 'list') return { ...fixed, probe: null };
    const spells = hasTypes || (typeof value === 'string' && spellsAmount(value));
    return {
      pasting: pasting !== 'literal' && spells ? 'value' : 'literal',
      probe: 1,
      isOptional: hasTypes,
      isSure: value !== undefined && value !== null && !isText && typeof value !== 'boolean',
    };
  });
}

/** As few of the mentions as possible are made text. Undefined if the database refuses the statement regardless. */
async function choosePastings(
  context: JobContext,
  statement: Statement,
  mentions: readonly Mention[],
): Promise<{ pastings: Pasting[]; writes: boolean | undefined } | undefined> {
  let writes: boolean | undefined;
  const accepts = async (texts: readonly Mention[]): Promise<boolean> => {
    // NULL has no type, like quoted text, and is valid for every type.
    const untyped = new Set(texts);
    const values = mentions.map((mention) => (untyped.has(mention) ? null : mention.probe));
    const verdict = await ask(
      context,
      renderSql({ ...statement, pastings: mentions.map((each) => each.pasting) }, values),
    );
    writes = verdict.writes ?? writes;
    return verdict.problem === undefined;
  };
  const optional = mentions.filter(({ isOptional }) => isOptional);
  const sure = optional.filter(({ isSure }) => isSure);
  const unsure = optional.filter(({ isSure }) => !isSure);
  const plain = sure.filter(({ pasting }) => pasting === 'given');
  const starts = [[], unsure, [...sure, ...unsure], [...plain, ...unsure]];
  starts.push(...sure.map((one) => [one, ...unsure]), ...unsure.map((one) => [one]));
  for (let texts of starts) {
    if (!(await accepts(texts))) continue;
    for (const mention of [...texts]) {
      const fewer = texts.filter((each) => each !== mention);
      if (await accepts(fewer)) texts = fewer;
    }
    return {
      pastings: mentions.map((mention) => (texts.includes(mention) ? asText(mention) : mention.pasting)),
      writes,
    };
  }
  return undefined;
}

/** Undefined if parameters cannot stand for the values. */
async function chooseTypes(
  context: JobContext,
  { sql }: Statement,
  pastings: readonly Pasting[],
  example: Example,
): Promise<Pick<Inspected, 'likelyTypes' | 'needsType'> | undefined> {
  const accepts = async (types: LiteralType[]): Promise<boolean> => !(await ask(context, sql, types)).problem;
  const numbers = pastings.map((pasting) => literalTypeOf(1, pasting)!);
  if (!(await accepts(numbers))) return undefined;
  // In `:a IS NULL` or `concat(:a)`, quoted text needs no type, but a parameter does.
  const needsType: boolean[] = [];
  if (!(await accepts(numbers.map(() => 'unknown'))))
    for (const index of numbers.keys()) needsType.push(!(await accepts(numbers.with(index, 'unknown'))));
  const types = pastings.map(
    (pasting, index) => literalTypeOf(example[index] === undefined ? 1 : example[index], pasting) ?? 'int8',
  );
  if (types.some((type, index) => type === 'unknown' && needsType[index] && example[index] !== null)) return undefined;
  return { likelyTypes: (await accepts(types)) ? types : numbers, needsType };
}

export async function examine(
  context: JobContext,
  statement: Statement,
  circumstances: Circumstances,
): Promise<Inspected> {
  const { writes, pasted, control, slots, text } = statement;
  if (control || (pasted && !isOneQuery(text))) return { writes, pasted };
  // Preparing some pragmas and savepoints would change the connection. FETCH and EXECUTE have no columns until they run.
  if (/^(pragma|savepoint|release|fetch|execute)\b/i.test(text)) return { writes, pasted: true };
  const mentions = mentionsOf(statement, circumstances, context.driver.typesParameters);
  const chosen = await choosePastings(context, statement, mentions);
  if (chosen) {
    const { pastings } = chosen;
    const mayBind =
      !pasted && statement.protocol !== 'simple' && !pastings.includes('given') && !pastings.includes('list');
    const binding =
      mayBind && (slots.length === 0 ? {} : await chooseTypes(context, statement, pastings, circumstances.example));
    return { writes: chosen.writes ?? writes, pasted: !binding, pastings, ...binding };
  }
  if (pasted || circumstances.scriptsCreateTables) return { writes, pasted: true };
  const unknown = slots.map((): LiteralType => 'unknown');
  const { problem = '' } = await ask(context, statement.sql, unknown);
  // Only its real values can tell, as in `date :day`.
  if (!problem || (slots.length > 0 && /parameter|\$\d|"\?"|unknown|not unique/.test(problem)))
    return { writes, pasted: true };
  throw scriptFault(statement, refusal(context.driver, problem));
}
