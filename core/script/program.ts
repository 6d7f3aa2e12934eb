// The script language, which is pgbench's with a few additions.
// A script is compiled once, into steps that a client can run without parsing anything.
import { own } from '../base/collections.ts';
import { DATABASES, type Dialect } from '../databases/index.ts';
import { suggest } from '../base/errors.ts';
import { isPlainRead } from './classify.ts';
import { drawing, drawOptions, MOST_SKEW, type Draw } from './draws.ts';
import { refusePlaceholders } from './placeholders.ts';
import { scan, splitAtJoins, UNENDED_ROWS, wordsOf, type Command } from './scan.ts';
import { AUTOMATIC_VARIABLES, Slots } from './scope.ts';
import { ScriptError, type Source } from './script-error.ts';
import { buildStatement, PROTOCOLS, type Protocol, type Statement, type Variables } from './statement.ts';
import { LOAD, namesSetBy, SET, step, StepList, type Step } from './steps.ts';
import { withPipelines } from './pipelines.ts';
import { referenceIn, type FileReference } from './load-line.ts';
import { DumpFilter, inOurDatabase, isSkipped, withQuotedVariables } from './psql.ts';

export const MAX_SCRIPT_CHARACTERS = 256 * 1024;
export const MAX_SETUP_CHARACTERS = 8 * 1024 * 1024;

/** psql's `\set name word`, whose value is no expression. */
const SETS_A_WORD = /^([\p{L}_][\p{L}\d_]*)\s+(?!(?:true|false|null)$)(\p{L}[\p{L}\d_.-]*)$/iu;

export interface CompileOptions {
  dialect: Dialect;
  variables: Record<string, string>;
  /** A set-up may loop and may be a dump, whose quoted text is data and never holds variables. */
  isSetup?: boolean;
  /** Statements joined by `\;` are compiled apart, as they always are for a database with no round trips to save. */
  splitsJoins?: boolean;
  /** For a piece of a file: the set-up that loads it, whose variables it shares. */
  partOf?: Program;
}

export interface Program {
  slots: Slots;
  /** The steps of each source, in order. */
  scripts: Step[][];
  /** For each script, the slots of the variables that it `\needs`. */
  needs: number[][];
  statements: Statement[];
  /** The queries that end with `\draw`, each once. They are not among `statements`. */
  draws: Draw[];
  defined: Definitions;
  /** In a set-up: the rows of each COPY, and the file of each `\load`. */
  inputs: Map<Step, string | FileReference>;
  /** Those that a set-up gives the database that it makes, which the scripts must have too. */
  databaseSettings: Set<string>;
}

type Definitions = Record<'assigned' | 'captured' | 'drawn' | 'listed', Set<string>>;

interface Scanned {
  source: Source;
  commands: Command[];
}

const argumentOf = (source: Source, meta: Command & { kind: 'meta' }): string =>
  source.text.slice(meta.argumentStart, meta.end).trim();
const isCapture = (
  command: Command | undefined,
): command is Command & { kind: 'meta'; name: 'gset' | 'aset' | 'collect' } =>
  command?.kind === 'meta' && /^(gset|aset|collect)$/.test(command.name);
const isDraw = (command: Command | undefined): boolean => command?.kind === 'meta' && command.name === 'draw';

/** Variables outlive an operation and are shared by a client's scripts, so one may be set anywhere in any of them. */
function addDefinitions(scripts: readonly Scanned[], { assigned, captured, drawn, listed }: Definitions): void {
  for (const { source, commands } of scripts) {
    commands.forEach((command, index) => {
      if (command.kind !== 'meta') return;
      if (command.name === 'set') assigned.add(/^[\p{L}\d_]*/u.exec(argumentOf(source, command))![0]);
      const [, copy, original = ''] = /^([\p{L}\d_]+)\s+:([\p{L}\d_]+)$/u.exec(argumentOf(source, command)) ?? [];
      if (command.name === 'set' && copy && listed.has(original)) listed.add(copy);
      const [, picking] = /^([\p{L}\d_]+)\s+pick\s*\(/iu.exec(argumentOf(source, command)) ?? [];
      if (command.name === 'set' && picking) listed.add(picking);
      if (command.name === 'repeat') assigned.add('row');
      // A script that asks first is ready for a variable that nothing sets.
      for (const [name] of argumentOf(source, command).matchAll(/(?<=:\{\?)[\p{L}\d_]+/gu)) assigned.add(name);
      const given = /^(replay|take|peek)$/.test(command.name) ? namesSetBy(argumentOf(source, command)) : [];
      for (const name of given) assigned.add(name);
      if (command.name === 'replay') for (const name of given) listed.add(name);
      const query = commands[index - 1];
      const names = isDraw(command) ? drawn : command.name === 'collect' ? listed : isCapture(command) && captured;
      if (!names || query?.kind !== 'sql') return;
      // FETCH and EXECUTE return columns that were named earlier.
      const naming = /^(fetch|execute)$/i.test(query.tokens[0]!.text) ? commands.slice(0, index) : [query];
      for (const { text } of naming.flatMap((each) => (each.kind === 'sql' ? each.tokens : [])))
        for (const prefix of drawOptions(argumentOf(source, command))?.prefixes ?? [])
          names.add(prefix + text.replaceAll('"', '')).add(prefix + text.toLowerCase());
    });
  }
}

function variablesFor(source: Source, slots: Slots, defined: Definitions, options: CompileOptions): Variables {
  const named = new Set([
    ...AUTOMATIC_VARIABLES,
    ...Object.keys(options.variables),
    ...defined.assigned,
    ...defined.listed,
  ]);
  // After `select * … \collect`, any name with that prefix may be a list.
  const openPrefixes = [...defined.listed].filter((name) => name.endsWith('*')).map((name) => name.slice(0, -1));
  const isListed = (name: string): boolean =>
    defined.listed.has(name) || openPrefixes.some((prefix) => name.startsWith(prefix));
  const isKnown = (name: string): boolean =>
    named.has(name) || isListed(name) || defined.captured.has(name) || defined.drawn.has(name);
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
      defined.assigned.has(name) || isListed(name)
        ? 'literal'
        : named.has(name)
          ? 'given'
          : isOnlyDrawn(name)
            ? 'literal'
            : 'captured',
    mayBeList: isListed,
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
    options.isSetup ?? false,
  );
  let line = 1 + (source.linesBefore ?? 0);
  let countedTo = 0;
  let latest: Statement[] = [];
  let protocol: Protocol = 'prepared';
  const hasItsOwnDatabase =
    options.partOf !== undefined ||
    commands.some((each) => each.kind === 'meta' && /^(c|connect|load)$/.test(each.name));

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
      const kept = hasItsOwnDatabase ? inOurDatabase(command.tokens) : { tokens: command.tokens };
      if (!kept) continue;
      const tokens = options.isSetup ? withQuotedVariables(kept.tokens, options.dialect) : kept.tokens;
      const { syntax, isEmbedded } = DATABASES[options.dialect];
      if (options.isSetup && syntax.dumpNoise.test(wordsOf(tokens.slice(0, 200)).join(' '))) continue;
      if (kept.setting) program.databaseSettings.add(kept.setting);
      if (!options.isSetup) refusePlaceholders(tokens, source, options.dialect);
      for (const part of isEmbedded || options.splitsJoins ? splitAtJoins(tokens) : [tokens]) {
        const place = { index: program.statements.length, script: program.scripts.length, source: source.name, line };
        const statement = buildStatement(part, options.dialect, variables, place);
        if (!statement.control) statement.protocol = protocol;
        program.statements.push(statement);
        latest.push(statement);
        list.addSql(statement);
      }
      if (command.rows) program.inputs.set(list.steps.at(-1)!, source.text.slice(command.rows.start, command.rows.end));
    } else if (isCapture(command)) {
      const prefix = argumentOf(source, command);
      if (latest.length === 0) fail(`\\${command.name} must come right after a query.`);
      if (!/^[\p{L}\d_]*$/u.test(prefix)) fail(`\\${command.name} takes only a prefix for the variables' names.`);
      if (command.name === 'collect')
        list.emptyAtStart(prefix || fail('\\collect needs a prefix for its lists.'), { source: source.name, line });
      for (const statement of command.name === 'gset' ? latest.slice(-1) : latest) {
        statement.capture = { mode: command.name, prefix };
        statement.keepsRows = true;
      }
      latest = [];
    } else if (command.name === 'protocol') {
      protocol =
        PROTOCOLS.find((each) => each === argumentOf(source, command).toLowerCase()) ??
        fail('\\protocol takes simple, extended or prepared.');
    } else {
      latest = [];
      if (options.isSetup && isSkipped(command, source)) continue;
      if (/^(c|connect)$/.test(command.name)) fail("\\connect is refused: it would leave the benchmark's database.");
      const place = { source: source.name, line };
      const word = options.isSetup && command.name === 'set' && SETS_A_WORD.exec(argumentOf(source, command));
      if (word) list.steps.push(step(SET, place, { slot: program.slots.of(word[1]!), expression: () => word[2]! }));
      else if (command.name === 'load' && options.isSetup && !options.partOf) {
        // The whole line, so that no file is loaded that the plan does not list.
        const reference = referenceIn(
          source.text.slice(source.text.lastIndexOf('\n', command.offset) + 1, command.end),
        );
        list.steps.push(step(LOAD, place, {}));
        program.inputs.set(list.steps.at(-1)!, reference ?? fail('write \\load "FILE" on a line of its own.'));
      } else list.add(command, place);
    }
  }
  program.needs.push(list.needs);
  return list.finish();
}

function scanWhole(source: Source, options: CompileOptions): Scanned {
  const limit = options.isSetup ? MAX_SETUP_CHARACTERS : MAX_SCRIPT_CHARACTERS;
  if (source.text.length > limit && !options.partOf)
    throw new ScriptError(
      `it is over the limit of ${limit / 1024} KiB. ${options.isSetup ? 'Give it as a UTF-8 file, which may have any size' : 'Generate data with \\repeat in the set-up'}.`,
      source,
      0,
    );
  const commands = [];
  const filter = new DumpFilter();
  let scannedTo = 0;
  for (const command of scan(source, options.dialect)) {
    const fail = (reason: string): never => {
      throw new ScriptError(reason, source, command.offset);
    };
    // Checked while scanning, because what follows a COPY may not be SQL.
    if (command.kind === 'sql' && /^copy$/i.test(command.tokens[0]!.text)) {
      const stream = wordsOf(command.tokens).find((word) => /^std(in|out)$/.test(word));
      if (stream === 'stdout') fail('COPY to stdout is not supported. Write a SELECT.');
      if (stream && !options.isSetup) fail('COPY from stdin belongs in the set-up. In a script, write an INSERT.');
      if (stream && command.rows?.end === undefined) fail(UNENDED_ROWS);
    }
    if (!options.isSetup || filter.keeps(command, source.text.slice(scannedTo, command.offset))) commands.push(command);
    scannedTo = command.end;
  }
  return { source, commands: withPipelines(commands, source, options.dialect) };
}

/** Compiles scripts that share their variables. Any text gives a program or a ScriptError. */
export function compile(sources: readonly Source[], options: CompileOptions): Program {
  const scanned = sources.map((source) => scanWhole(source, options));
  const {
    slots = new Slots(),
    defined = {
      assigned: new Set<string>(),
      captured: new Set<string>(),
      drawn: new Set<string>(),
      listed: new Set<string>(),
    },
    databaseSettings = new Set<string>(),
  } = options.partOf ?? {};
  addDefinitions(scanned, defined);
  const program: Program = {
    slots,
    scripts: [],
    needs: [],
    statements: [],
    draws: [],
    defined,
    inputs: new Map(),
    databaseSettings,
  };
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
