// From SQLite's SQL to PostgreSQL's.
import type { Rule } from '../rule.ts';
import { catalogNames, orderOfNulls } from '../both-ways.ts';
import * as conditions from './conditions.ts';
import { printf } from './printf.ts';
import * as statements from './statements.ts';
import { monthCompared, timeFunctions } from './times.ts';
import * as values from './values.ts';

/** Each pass goes over the whole tree, and names are found afresh after it. Only the last writes PostgreSQL's own SQL. */
export const TO_POSTGRES: readonly (readonly Rule[])[] = [
  [
    statements.writtenNames,
    statements.usingNames,
    statements.aliasWrittenOut,
    statements.oldRowInUpsert,
    statements.starsOfGroups,
  ],
  [statements.insertOrIgnore, statements.insertOrReplace, statements.conflictOnAnyKey, statements.recursiveWith],
  [statements.namedColumnResults, statements.namedSubquery, statements.limitOfAll, statements.firstRowOfSubquery],
  [statements.bareColumns],
  [
    values.conditions,
    values.fittedToPlace,
    statements.nullForNextKey,
    statements.jsonEach,
    statements.rowidOfAnyTable,
    orderOfNulls('postgres'),
    conditions.isValue,
    conditions.parameterIsNull,
    conditions.collatedComparison,
    conditions.collatedValue,
    conditions.integerBesideFraction,
    monthCompared,
    conditions.like,
    conditions.glob,
    values.jsonMemberEqual,
    values.jsonMember,
    values.jsonFunctions,
    timeFunctions,
    values.blob,
    values.casts,
    values.arithmetic,
    values.maxAndMin,
    values.aggregates,
    printf,
    values.functions,
    catalogNames('postgres'),
  ],
];
