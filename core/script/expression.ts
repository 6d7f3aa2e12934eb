import { own } from '../base/collections.ts';
import { suggest } from '../base/errors.ts';
import { FUNCTIONS, type ScriptFunction } from './functions.ts';
import { BINARY_OPERATORS, PRECEDENCE, subtract, type BinaryOperator } from './operators.ts';
import type { Scope } from './scope.ts';
import { ScriptError, type Source } from './script-error.ts';
import { EvaluationError, fitsInt64, interpret, isTrue, narrow, Real, type Value } from './value.ts';

/** An expression is a tree of closures: a script's text never becomes JavaScript. */
export type Expression = (scope: Scope) => Value;
export type SlotFinder = (name: string, offset: number) => number;

export const MAX_NESTING = 64;
const MAX_TOKENS = 4000;
const TOKEN =
  /(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|:\{\?[\p{L}\d_]+\}|:?[\p{L}_][\p{L}\d_]*|'[^']*'(?:'[^']*'){0,999}|<<|>>|<=|>=|<>|!=|[-+*/%<>=|#&~(),]/iuy;
const CONSTANTS: Record<string, Value> = { true: true, false: false, null: null };

interface Token {
  text: string;
  offset: number;
}

function tokenize(source: Source, start: number, end: number): Token[] {
  const text = source.text.slice(start, end).replaceAll('\\\n', '  ');
  const tokens: Token[] = [];
  for (let at = 0; at < text.length;) {
    if (/\s/.test(text[at]!)) {
      at++;
      continue;
    }
    TOKEN.lastIndex = at;
    const match = TOKEN.exec(text);
    if (!match) throw new ScriptError(`"${text[at]}" does not belong in an expression.`, source, start + at);
    if (tokens.length === MAX_TOKENS)
      throw new ScriptError(`an expression may have ${MAX_TOKENS} parts at most.`, source, start);
    tokens.push({ text: match[0], offset: start + at });
    at = TOKEN.lastIndex;
  }
  return [...tokens, { text: '', offset: end }];
}

const constant =
  (value: Value): Expression =>
  () =>
    value;

function binary(apply: BinaryOperator, left: Expression, right: Expression): Expression {
  return (scope) => {
    const a = left(scope);
    const b = right(scope);
    return a === null || b === null ? null : apply(a, b);
  };
}

/** AND stops at false and OR at true; a NULL on the left decides at once, as in pgbench. */
function logical(stopsAt: boolean, left: Expression, right: Expression): Expression {
  return (scope) => {
    const a = left(scope);
    if (a === null) return null;
    if (isTrue(a) === stopsAt) return stopsAt;
    const b = right(scope);
    return b === null ? null : isTrue(b);
  };
}

function call(target: ScriptFunction, parameters: Expression[]): Expression {
  const values: Value[] = parameters.map(() => null);
  return (scope) => {
    for (let index = 0; index < parameters.length; index++) values[index] = parameters[index]!(scope);
    return !target.takesNull && values.includes(null) ? null : target.apply(values, scope);
  };
}

export function readVariable(name: string, slot: number): Expression {
  return (scope) => {
    const value = scope.variables[slot];
    if (value === undefined) throw new EvaluationError(`the variable :${name} has no value yet`);
    return value;
  };
}

class Parser {
  private readonly source: Source;
  private readonly tokens: Token[];
  private readonly findSlot: SlotFinder;
  private at = 0;
  private depth = 0;

  constructor(source: Source, tokens: Token[], findSlot: SlotFinder) {
    this.source = source;
    this.tokens = tokens;
    this.findSlot = findSlot;
  }

  whole(): Expression {
    const expression = this.expression(0);
    if (this.peek()) this.expected('an operator or the end of the line');
    return expression;
  }

  private peek(): string {
    return this.tokens[this.at]!.text.toLowerCase();
  }

  private take(word: string): boolean {
    if (this.peek() !== word) return false;
    this.at++;
    return true;
  }

  private fail(reason: string, token = this.tokens[this.at]!): never {
    throw new ScriptError(reason, this.source, token.offset);
  }

  private expected(what: string): never {
    return this.fail(`expected ${what}, but ${this.peek() ? `found "${this.peek().slice(0, 40)}"` : 'the line ends'}.`);
  }

  private require(word: string): void {
    if (!this.take(word)) this.expected(`"${word}"`);
  }

  private expression(floor: number): Expression {
    if (++this.depth > MAX_NESTING) this.fail(`an expression may nest ${MAX_NESTING} deep at most.`);
    let left = this.prefixed();
    for (let next; (next = this.extend(left, floor));) left = next;
    this.depth--;
    return left;
  }

  private extend(left: Expression, floor: number): Expression | undefined {
    for (const word of ['or', 'and'] as const) {
      if (PRECEDENCE[word] > floor && this.take(word))
        return logical(word === 'or', left, this.expression(PRECEDENCE[word]));
    }
    if (PRECEDENCE.is > floor && ['is', 'isnull', 'notnull'].includes(this.peek())) return this.test(left);
    const [precedence, apply] = own(BINARY_OPERATORS, this.peek()) ?? [0];
    if (!apply || precedence <= floor) return undefined;
    this.at++;
    return binary(apply, left, this.expression(precedence));
  }

  private test(subject: Expression): Expression {
    const is =
      (wanted: Value, negated: boolean): Expression =>
      (scope) => {
        const value = subject(scope);
        return ((typeof value === 'string' ? interpret(value) : value) === wanted) !== negated;
      };
    if (this.take('isnull')) return is(null, false);
    if (this.take('notnull')) return is(null, true);
    this.require('is');
    const negated = this.take('not');
    const wanted = own(CONSTANTS, this.peek());
    if (wanted === undefined) this.expected('NULL, TRUE or FALSE');
    this.at++;
    return is(wanted, negated);
  }

  private prefixed(): Expression {
    if (this.take('+')) return this.expression(PRECEDENCE.sign);
    if (this.take('-')) {
      // The lowest integer has no positive twin to negate.
      if (this.take('9223372036854775808')) return constant(-(2n ** 63n));
      return binary(subtract, constant(0), this.expression(PRECEDENCE.sign));
    }
    if (this.take('~')) return binary(BINARY_OPERATORS['#']![1], constant(-1), this.expression(PRECEDENCE.bitwise));
    if (this.take('not')) return binary((_, value) => !isTrue(value), constant(0), this.expression(PRECEDENCE.not));
    if (this.take('case')) return this.cases();
    if (!this.take('(')) return this.atom();
    const inner = this.expression(0);
    this.require(')');
    return inner;
  }

  private cases(): Expression {
    const branches: { when: Expression; result: Expression }[] = [];
    this.require('when');
    do {
      const when = this.expression(0);
      this.require('then');
      branches.push({ when, result: this.expression(0) });
    } while (this.take('when'));
    const otherwise = this.take('else') ? this.expression(0) : constant(null);
    this.require('end');
    return (scope) => {
      for (const branch of branches) if (isTrue(branch.when(scope))) return branch.result(scope);
      return otherwise(scope);
    };
  }

  private atom(): Expression {
    const token = this.tokens[this.at]!;
    const word = this.peek();
    if (!/^[\p{L}\d_:'.]/u.test(word)) this.expected('a value');
    this.at++;
    if (word.startsWith(':{?')) {
      const slot = this.findSlot(token.text.slice(':{?'.length, -1), token.offset);
      return (scope) => scope.variables[slot] !== undefined;
    }
    if (word.startsWith(':'))
      return readVariable(token.text.slice(1), this.findSlot(token.text.slice(1), token.offset));
    if (word.startsWith("'")) return constant(token.text.slice(1, -1).replaceAll("''", "'"));
    if (/^\d+$/.test(word)) {
      if (word.length > 40 || !fitsInt64(BigInt(word)))
        this.fail('this number does not fit in a 64-bit integer.', token);
      return constant(narrow(BigInt(word)));
    }
    if (/^[\d.]/.test(word)) return constant(new Real(Number(word)));
    const value = own(CONSTANTS, word);
    return value === undefined ? this.functionCall(word, token) : constant(value);
  }

  private functionCall(name: string, token: Token): Expression {
    if (!this.take('('))
      this.fail(
        `"${token.text}" means nothing here. Write :${token.text} for a variable, or '${token.text}' for text.`,
        token,
      );
    const target =
      own(FUNCTIONS, name) ?? this.fail(`unknown function "${name}". ${suggest(name, Object.keys(FUNCTIONS))}`, token);
    const parameters = [];
    if (!this.take(')')) {
      do parameters.push(this.expression(0));
      while (this.take(','));
      this.require(')');
    }
    if (parameters.length < target.fewest || parameters.length > target.most) {
      const more = target.most === Infinity ? ' or more' : target.most > target.fewest ? ` or ${target.most}` : '';
      this.fail(`${name}() takes ${target.fewest}${more} arguments, not ${parameters.length}.`, token);
    }
    return call(target, parameters);
  }
}

export function parseExpression(source: Source, start: number, end: number, findSlot: SlotFinder): Expression {
  return new Parser(source, tokenize(source, start, end), findSlot).whole();
}
