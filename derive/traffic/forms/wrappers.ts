// What a platform puts before each line of a server's output.
import { stripVTControlCharacters } from 'node:util';

export interface Unwrapped {
  text: string;
  /** The container or the process that wrote it, since several may share a log. */
  origin: string;
  /** PostgreSQL gives syslog a message in numbered pieces, cut at each newline and about every 900 bytes. */
  piece?: { pid: string; message: string; number: number };
  /** A container's runtime cut the line, and its next one is the rest. */
  goesOn?: boolean;
}

const TIME = String.raw`\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-][\d:]+)`;
const SYSLOG_TIME = String.raw`${TIME}|[A-Z][a-z]{2} [ \d]\d [\d:.]{8,}|[A-Z][a-z]{2} [\d-]{10} [\d:]{8} \S+|\[ *\d+\.\d+\]|\d{10}\.\d{6}`;

/** syslog, journalctl, heroku logs, and then RFC 5424, as Heroku's drains send it. */
const SYSLOGS = [
  new RegExp(
    String.raw`^(?:${SYSLOG_TIME}) (?<origin>(?:[\w.-]+ )?[\w.@/-]+\[[^\]\s]+\]|[\w.-]+ [a-z][\w.@/-]*):(?: |$)`,
  ),
  new RegExp(String.raw`^(?:\d+ )?<\d+>1 ${TIME} (?<origin>\S+ \S+ \S+) - (?:- )?`),
];
const PIECE = /^(?:\[[A-Z_\d]*[A-Z][A-Z_\d]*\] )?\[(\d+)(?:-(\d+))?\](?: |$)/;
/** rsyslog writes a tab, a newline and a return in octal. Straight after a quote it is more likely a colour. */
const OCTAL = /(?<!['"])#0(1[125])/g;

/** docker compose, kubectl --prefix, and then a time, as both add on request and a node's own files have. */
const CONTAINERS = [
  /^(?<origin>\d*[a-z][\w.@-]*) +\|(?: |$)/i,
  /^\[(?<origin>pod\/[^\]\s]+)\](?: |$)/,
  new RegExp(String.raw`^${TIME}(?: std(?:out|err) (?<flag>[FP]))?(?: |$)`),
];

function fromSyslog(line: string): Unwrapped | undefined {
  const match = SYSLOGS[0]!.exec(line) ?? SYSLOGS[1]!.exec(line);
  if (!match) return undefined;
  const origin = match.groups!.origin!;
  const rest = line.slice(match[0].length).replace(OCTAL, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
  const [marker, message, number = 1] = PIECE.exec(rest) ?? [];
  if (!marker) return { text: rest, origin };
  const pid = /(\d+)\]?$/.exec(origin)?.[1] ?? '';
  return { text: rest.slice(marker.length), origin, piece: { pid, message: message!, number: Number(number) } };
}

export function unwrap(line: string): Unwrapped {
  // The server's own lines, which are most logs.
  if (line[0] === '\t' || (line[10] === ' ' && line[4] === '-' && line[0] === '2')) return { text: line, origin: '' };
  const plain = line[0] === '\x1b' ? line.replace(/^[^|]*\|[^ ]* (?:\W\[0m)?/, stripVTControlCharacters) : line;
  const unwrapped = fromSyslog(plain) ?? { text: plain, origin: '' };
  if (unwrapped.piece) return unwrapped;
  // A service that runs docker compose puts both before a line.
  for (const pattern of CONTAINERS) {
    const match = pattern.exec(unwrapped.text);
    if (!match) continue;
    unwrapped.text = unwrapped.text.slice(match[0].length);
    unwrapped.origin += match.groups?.origin ?? '';
    unwrapped.goesOn = match.groups?.flag === 'P';
  }
  return unwrapped;
}
