// From PostgreSQL's SQL to SQLite's, on data that is stored as catalog.ts says.
import type { Rule } from '../rule.ts';
import { catalogNames, orderOfNulls } from '../both-ways.ts';
import * as arrays from './arrays.ts';
import * as conditions from './conditions.ts';
import { distinctOnByIndex, distinctOnByNumbering, distinctOnItsResults } from './distinct-on.ts';
import * as json from './json.ts';
import { columnsOfLateral, idleLateral, lateralAfterComma, lateralJoin } from './lateral.ts';
import * as patterns from './patterns.ts';
import * as rows from './rows-from-arrays.ts';
import * as statements from './statements.ts';
import * as statistics from './statistics.ts';
import * as times from './times.ts';
import * as values from './values.ts';

/** Each pass goes over the whole tree, and names are found afresh after it. Only the last writes SQLite's own SQL. */
export const TO_SQLITE: readonly (readonly Rule[])[] = [
  [statements.returningOfOthers, conditions.partialIndexRepeated, statements.namedResults],
  [rows.rowsAmongResults, lateralAfterComma, statements.anyOfSubquery, arrays.arrayOfSubquery],
  [rows.writtenArraysAsValues, rows.seriesByRecursion, idleLateral],
  [rows.columnsOfJsonEach, rows.functionsAsJsonEach],
  [columnsOfLateral, lateralJoin],
  [distinctOnItsResults, distinctOnByIndex, distinctOnByNumbering],
  [statements.deleteUsing, statements.columnsLeftToDefault, statements.conflictOnConstraint],
  [statements.defaultWrittenOut, statements.namedColumns],
  [statements.withoutRowLocks, statements.limitBeforeOffset, statements.whereBeforeConflict],
  [
    values.roundedWhenWritten,
    times.dayBesideTime,
    conditions.booleanColumns,
    conditions.enumInOrder,
    conditions.enumCompared,
    conditions.enumExtremes,
    orderOfNulls('sqlite'),
    arrays.anyOfArray,
    patterns.plainRegularExpression,
    patterns.like,
    patterns.startsWith,
    times.clock,
    times.timeArithmetic,
    times.spansCompared,
    times.timeFunctions,
    json.jsonMember,
    json.jsonBuilders,
    json.jsonFunctions,
    arrays.arrayOperators,
    json.jsonOperators,
    arrays.writtenArray,
    arrays.partOfArray,
    arrays.arrayFunctions,
    statistics.percentile,
    statistics.variance,
    statistics.distinctRows,
    values.quotedValues,
    values.casts,
    values.arithmetic,
    values.greatestAndLeast,
    values.coalesceOfOne,
    values.byteOrder,
    values.renamedFunctions,
    values.textFunctions,
    values.otherFunctions,
    statements.bareInReturning,
    catalogNames('sqlite'),
  ],
];
