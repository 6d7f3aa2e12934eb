// Why a log gave no statements. Only one that was understood is answered with "turn logging on".
import { FORMS_READ } from './index.ts';

const convert = `Kilohertz reads ${FORMS_READ}.`;
const TURN_ON = 'Set log_min_duration_statement = 0 for a while';

/** By what the start of the text has. */
const OTHER_FORMS: [RegExp, string][] = [
  [/\0/, 'is not text. Unpack it, unless it is gzip, and save it as UTF-8.'],
  [/\bAUDIT: (SESSION|OBJECT),/, `holds pgAudit's entries, which Kilohertz does not read. ${TURN_ON}.`],
  [/ ms {2}plan:/, `holds auto_explain's plans, which Kilohertz does not read. ${TURN_ON}.`],
  [
    /: {2}(Anweisung|Dauer|Ausführen|instruction|durée|sentencia|duración|istruzione|durata|comando|duração|sats|оператор|продолжительность|文|语句) ?:/,
    "is not in English. Set lc_messages = 'C', and log again.",
  ],
  [/^# Query_time: |^\S+\s+\d+ Query\t/m, "is MySQL's log, which Kilohertz does not read."],
  [
    /\(\d+\.\d+ms\)\S* +\S*(SELECT|INSERT|UPDATE)|^\(\d+\.\d+\) \w+ .*; args=|^prisma:query |sqlalchemy\.engine/m,
    `is an ORM's own log, which Kilohertz does not read. Give the server's. ${TURN_ON}.`,
  ],
];
const UNKNOWN_FORMS: [RegExp, string][] = [
  [/^\s*$/, `is empty. ${TURN_ON}, and give the file that the server writes.`],
  [/^\s*(\{|\[\s*[{"])/, `is JSON of a form that Kilohertz does not read. ${convert}`],
  [/^\s*(--|(select|insert|update|delete|with|begin)\s)/i, 'is plain SQL, and not a log. Give it with --queries.'],
  [/^[\w"@. -]+(,[\w"@. -]+)+\r?\n/, `is CSV of a form that Kilohertz does not read. ${convert}`],
  [/^/, `is in a form that Kilohertz does not read. ${convert}`],
];

export function whyNoStatements(start: string, hasEntries: boolean): string {
  const forms = hasEntries ? OTHER_FORMS : [...OTHER_FORMS, ...UNKNOWN_FORMS];
  return (
    forms.find(([pattern]) => pattern.test(start))?.[1] ??
    `has no logged statements. ${TURN_ON}, or log_statement = 'all', with lc_messages in English.`
  );
}
