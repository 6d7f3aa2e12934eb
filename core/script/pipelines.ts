// pgbench's pipelines: statements that are sent together, and answered together. Those between two syncs are one
// transaction, unless they say otherwise.
import { DATABASES, type Dialect } from '../databases/index.ts';
import { controlOf, isPlainRead } from './classify.ts';
import { scan, wordsOf, type Command } from './scan.ts';
import { ScriptError, type Source } from './script-error.ts';

const MARKS = ['startpipeline', 'syncpipeline', 'endpipeline'];
const markOf = (command: Command): string | undefined =>
  command.kind === 'meta' && MARKS.includes(command.name) ? command.name : undefined;

function checkPipelines(commands: readonly Command[], source: Source): void {
  let open: { start: Command; depth: number } | undefined;
  for (const command of commands) {
    const fail = (reason: string): never => {
      throw new ScriptError(reason, source, command.offset);
    };
    if (command.kind === 'sql') {
      if (open && command.tokens.some(({ kind }) => kind === 'join'))
        fail('statements in a pipeline cannot be joined by \\;. End each with ; alone.');
      continue;
    }
    const { name } = command;
    if (markOf(command) && source.text.slice(command.argumentStart, command.end).trim())
      fail(`\\${name} takes nothing after it.`);
    if (!open) {
      if (name === 'startpipeline') open = { start: command, depth: 0 };
      else if (markOf(command)) fail(`\\${name} has no \\startpipeline before it.`);
    } else if (name === 'startpipeline') fail('a pipeline is already open. End it with \\endpipeline first.');
    else if (name === 'gset' || name === 'aset' || name === 'collect')
      fail(`\\${name} cannot be in a pipeline, whose results come at its end. Move the query out of it.`);
    else if (name === 'if') open.depth++;
    else if (name === 'endpipeline' ? open.depth > 0 : ['elif', 'else', 'endif'].includes(name) && open.depth === 0)
      fail('a pipeline must start and end in the same branch of an \\if.');
    else if (name === 'endif') open.depth--;
    else if (name === 'endpipeline') open = undefined;
  }
  if (open) throw new ScriptError('this \\startpipeline has no \\endpipeline.', source, open.start.offset);
}

/** With no round trips to save, what is left of a pipeline is its transactions. Reads alone need none. */
function asTransactions(commands: readonly Command[], dialect: Dialect): Command[] {
  const wordsIn = (list: readonly Command[]): string[][] =>
    list.flatMap((each) => (each.kind === 'sql' ? [wordsOf(each.tokens)] : []));
  const sqlAt = (text: string, { offset }: Command): Command[] =>
    [...scan({ name: 'Kilohertz', text }, dialect)].map((each) => ({ ...each, offset }));
  let wraps = false;
  return commands.flatMap((command, index) => {
    const mark = markOf(command);
    if (!mark) return command;
    if (mark === 'startpipeline') {
      const end = commands.findIndex((each, at) => at > index && markOf(each) === 'endpipeline');
      const inside = wordsIn(commands.slice(index, end));
      const isInTransaction = wordsIn(commands.slice(0, index)).map(controlOf).findLast(Boolean) === 'begin';
      wraps = !isInTransaction && !inside.some(controlOf) && !inside.every(isPlainRead);
    }
    if (!wraps) return [];
    return [
      ...(mark === 'startpipeline' ? [] : sqlAt('COMMIT', command)),
      ...(mark === 'endpipeline' ? [] : sqlAt(DATABASES[dialect].batchBegin.sql, command)),
    ];
  });
}

/** The script's commands as this database runs them. Throws if a pipeline is malformed. */
export function withPipelines(commands: Command[], source: Source, dialect: Dialect): Command[] {
  if (!commands.some(markOf)) return commands;
  checkPipelines(commands, source);
  return DATABASES[dialect].isEmbedded ? asTransactions(commands, dialect) : commands;
}
