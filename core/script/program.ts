// The script language, which is pgbench's with a few additions.
// A script is compiled once, into steps that a client can run without parsing anything.
import { own } from '../base/collections.ts';
import { DATABASES, type Dialect } from '../databases/index.ts';
import { suggest } from '../base/errors.ts';
import { isPlainRead } from './classify.ts';
import { drawing, drawOptions, MOST_SKEW, type Draw } from './draws.ts';
import { refusePlaceholders } from './placeholders.ts';
import { scan, splitAtJoins, wordsOf, type Command } from './scan.ts';
import { AUTOMATIC_VARIABLES, Slots } from './scope.ts';
import { ScriptError, type Source } from './script-error.ts';
import { buildStatement, type Statement, type Variables } from './statement.ts';
import { SET, step, StepList, type Step } from './steps.ts';
import { withPipelines } from './pipelines.ts';

export const MAX_SCRIPT_CHARACTERS = 256 * 1024;
export const MAX_SETUP_CHARACTERS = 8 * 1024 * 1024;

/** psql commands that pg_dump writes and that do nothing to the schema. */
const DUMP_COMMANDS = new Set(['restrict', 'unrestrict']);

export interface CompileOptions {
  dialect: Dialect;
  variables: Record<string, string>;
  /** A set-up may loop and may be a dump, whose quoted text is data and never holds variables. */
  isSetup?: boolean;
  /** Statements joined by `\;` are compiled apart, as they always are for a database with no round trips to save. */
  splitsJoins?: boolean;
}

export interface Program {
  slots: Slots;
  /** The steps of each source, in order. */
  scripts: Step[][];
  statements: Statement[];
  /** The queries that end with `\draw`, each once. They are not among `statements`. */
  draws: Draw[];
}

interface Scanned {
  source: Source;
  commands: Command[];
}

const argumentOf = (source: Source, meta: Command & { kind: 'meta' }): string =>
  source.text.slice(meta.argumentStart, meta.end).trim();
const isCapture = (command: Command | undefined): command is Command & { kind: 'meta'; name: 'gset' | 'aset' } =>
  command?.kind === 'meta' && (command.name === 'gset' || command.name === 'aset');
const isDraw = (command: Command | undefined): boolean => command?.kind === 'meta' && command.name === 'draw';

/** Variables outlive an operation and are shared by a client's scripts, so one may be set anywhere in any of them. */
function findDefinitions(scripts: readonly Scanned[]): Record<'assigned' | 'captured' | 'drawn', Set<string>> {
  const assigned = new Set<string>();
  const captured = new Set<string>();
  const drawn = new Set<string>();
  for (const { source, commands } of scripts) {
    commands.forEach((command, index) => {
      if (command.kind !== 'meta') return;
      if (command.name === 'set') assigned.add(/^[\p{L}\d_]*/u.exec(argumentOf(source, command))![0]);
      if (command.name === 'repeat') assigned.add('row');
      const query = commands[index - 1];
      const names = isDraw(command) ? drawn : isCapture(command) && captured;
      if (!names || query?.kind !== 'sql') return;
      // FETCH and EXECUTE return columns that were named earlier.
      const naming = /^(fetch|execute)$/i.test(query.tokens[0]!.text) ? commands.slice(0, index) : [query];
      for (const { text } of naming.flatMap((each) => (each.kind === 'sql' ? each.tokens : [])))
        for (const prefix of drawOptions(argumentOf(source, command))?.prefixes ?? [])
          names.add(prefix + text.replaceAll('"', '')).add(prefix + text.toLowerCase());
    });
  }
  return { assigned, captured, drawn };
}

function variablesFor(
  source: Source,
  slots: Slots,
  defined: ReturnType<typeof findDefinitions>,
  options: CompileOptions,
): Variables {
  const named = new Set([...AUTOMATIC_VARIABLES, ...Object.keys(options.variables), ...defined.assigned]);
  const isKnown = (name: string): boolean => named.has(name) || defined.captured.has(name) || defined.drawn.has(name);
  const isOnlyDrawn = (name: string): boolean => defined.drawn.has(name) && !defined.captured.has(name);
  return {
    bare(name, offset, mayBePlainSql) {
      if (isKnown(name)) return slots.of(name);
      if (mayBePlainSql) return undefined;
      // After `select * … \gset`, only the database knows the names.
      if (defined.captured.size > 0 || [...defined.drawn].some((each) => each.endsWith('*'))) return slots.of(name);
      throw new ScriptError(
        `the variable :${name} is never set. Add \\set ${name} …, or pass -D ${name}=VALUE. ${suggest(name, [...named])}`,
        source,
        offset,
      );
    },
    quoted: (name) => (!options.isSetup && isKnown(name) ? slots.of(name) : undefined),
    pastingOf: (name) =>
      defined.assigned.has(name) ? 'literal' : named.has(name) ? 'given' : isOnlyDrawn(name) ? 'literal' : 'captured',
    holdsSql: (name) => /^'.*'$/s.test(own(options.variables, name) ?? ''),
  };
}

function compileScript(
  { source, commands }: Scanned,
  program: Program,
  variables: Variables,
  options: CompileOptions,
): Step[] {
  const list = new StepList(
    source,
    program.slots,
    (name, offset) => variables.bare(name, offset, false)!,
    (name) => variables.pastingOf(name) !== 'literal',
  );
  let line = 1;
  let countedTo = 0;
  let latest: Statement[] = [];

  for (const [at, command] of commands.entries()) {
    for (; countedTo < command.offset; countedTo++) if (source.text[countedTo] === '\n') line++;
    const fail = (reason: string): never => {
      throw new ScriptError(reason, source, command.offset);
    };
    if (command.kind === 'sql' && isDraw(commands[at + 1])) {
      if (options.isSetup) fail('\\draw belongs in a script, since it reads what the set-up leaves. Use \\gset here.');
      if (splitAtJoins(command.tokens).length > 1 || !isPlainRead(wordsOf(command.tokens)))
        fail('\\draw must end one query that only reads, and calls none but the common built-in functions.');
      const query = buildStatement(command.tokens, options.dialect, variables, {
        index: -1,
        script: -1,
        source: source.name,
        line,
      });
      if (query.slots.some((slot) => variables.pastingOf(program.slots.names[slot]!) !== 'given'))
        fail('the query of a \\draw runs once, before any script, so it can use only variables that -D gives.');
      const { prefixes, skew } =
        drawOptions(argumentOf(source, commands[at + 1] as Command & { kind: 'meta' })) ??
        fail(`\\draw takes a prefix for each row that it draws, and then skew=S, from 0 to ${MOST_SKEW}.`);
      if (!program.draws.some((draw) => draw.query.text === query.text)) program.draws.push({ query });
      const draw = program.draws.find((each) => each.query.text === query.text)!;
      const expression = drawing(draw, prefixes, skew, program.slots);
      // It sets its variables itself. A space keeps the step's own out of the script's reach.
      list.steps.push(step(SET, query, { slot: program.slots.of('drawn row'), expression }));
      latest = [];
    } else if (isDraw(command)) {
      if (commands[at - 1]?.kind !== 'sql') fail('\\draw must come right after a query.');
    } else if (command.kind === 'sql') {
      latest = [];
      const { tokens } = command;
      const { syntax, isEmbedded } = DATABASES[options.dialect];
      if (options.isSetup && syntax.dumpNoise.test(wordsOf(tokens.slice(0, 200)).join(' '))) continue;
      if (!options.isSetup) refusePlaceholders(tokens, source, options.dialect);
      for (const part of isEmbedded || options.splitsJoins ? splitAtJoins(tokens) : [tokens]) {
        const place = { index: program.statements.length, script: program.scripts.length, source: source.name, line };
        const statement = buildStatement(part, options.dialect, variables, place);
        program.statements.push(statement);
        latest.push(statement);
        list.addSql(statement);
      }
    } else if (isCapture(command)) {
      const prefix = argumentOf(source, command);
      if (latest.length === 0) fail(`\\${command.name} must come right after a query.`);
      if (!/^[\p{L}\d_]*$/u.test(prefix)) fail(`\\${command.name} takes only a prefix for the variables' names.`);
      for (const statement of command.name === 'gset' ? latest.slice(-1) : latest) {
        statement.capture = { mode: command.name, prefix };
        statement.keepsRows = true;
      }
      latest = [];
    } else {
      latest = [];
      if (options.isSetup && DUMP_COMMANDS.has(command.name)) continue;
      if (command.name === 'repeat' && !options.isSetup)
        fail('\\repeat belongs in the set-up: a script is one operation.');
      if (command.name === 'connect')
        fail("\\connect is refused: it would leave the benchmark's database. Dump without --create.");
      list.add(command, { source: source.name, line });
    }
  }
  return list.finish();
}

function scanWhole(source: Source, options: CompileOptions): Scanned {
  const limit = options.isSetup ? MAX_SETUP_CHARACTERS : MAX_SCRIPT_CHARACTERS;
  if (source.text.length > limit)
    throw new ScriptError(
      `it is over the limit of ${limit / 1024} KiB. Generate data with \\repeat in the set-up.`,
      source,
      0,
    );
  const commands = [];
  for (const command of scan(source, options.dialect)) {
    // Checked while scanning, because the raw data that follows a COPY is not SQL.
    if (
      command.kind === 'sql' &&
      /^copy$/i.test(command.tokens[0]!.text) &&
      wordsOf(command.tokens).some((word) => /^std(in|out)$/.test(word))
    ) {
      throw new ScriptError(
        'COPY through stdin or stdout is not supported. Dump with pg_dump --inserts or --schema-only.',
        source,
        command.offset,
      );
    }
    commands.push(command);
  }
  return { source, commands: withPipelines(commands, source, options.dialect) };
}

/** Compiles scripts that share their variables. Any text gives a program or a ScriptError. */
export function compile(sources: readonly Source[], options: CompileOptions): Program {
  const scanned = sources.map((source) => scanWhole(source, options));
  const defined = findDefinitions(scanned);
  const program: Program = { slots: new Slots(), scripts: [], statements: [], draws: [] };
  for (const script of scanned) {
    program.scripts.push(
      compileScript(script, program, variablesFor(script.source, program.slots, defined, options), options),
    );
  }
  return program;
}

/** Adds a statement of Kilohertz's own, such as the COMMIT of a batch, so that connections prepare it too. */
export function addStatement(program: Program, sql: string, dialect: Dialect): Statement {
  const statement = compile([{ name: 'Kilohertz', text: sql }], { dialect, variables: {} }).statements[0]!;
  statement.index = program.statements.push(statement) - 1;
  statement.script = -1;
  return statement;
}
