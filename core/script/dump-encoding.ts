// pg_dump writes in its database's encoding, and names that near the top.
import { TextDecoder } from '@exodus/bytes/encoding.js';
import { InputError } from '../base/errors.ts';

const OPENING_BYTES = 4096;
const DECLARATION = /^SET client_encoding (?:=|TO) '(\w+)';/im;

/** PostgreSQL's names, where the web's differ. */
const LABELS: Record<string, string> = {
  LATIN7: 'iso-8859-13',
  LATIN8: 'iso-8859-14',
  LATIN9: 'iso-8859-15',
  LATIN10: 'iso-8859-16',
  WIN866: 'ibm866',
  KOI8R: 'koi8-r',
  KOI8U: 'koi8-u',
  EUC_CN: 'gbk',
  UHC: 'euc-kr',
};

function decoderFor(encoding: string, fileName: string): InstanceType<typeof TextDecoder> {
  try {
    return new TextDecoder(LABELS[encoding] ?? encoding.replace('WIN', 'windows-').replaceAll('_', '-'));
  } catch {
    throw new InputError(
      `${fileName} has text in ${encoding}, which Kilohertz cannot read. Dump it again with pg_dump -E UTF8, or convert it with iconv.`,
    );
  }
}

function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder('utf-8', { fatal: true }).decode(bytes);
    return true;
  } catch {
    return false;
  }
}

/** Turns a file into UTF-8, given whole or in blocks of whole lines. One that declares nothing stays as it is. */
export function recoderOf(fileName: string): (block: Uint8Array) => Uint8Array {
  let declared: string | undefined;
  let decoder: ReturnType<typeof decoderFor> | undefined;
  let opening = '';
  return (block) => {
    if (opening.length < OPENING_BYTES) {
      opening += String.fromCharCode(...block.subarray(0, OPENING_BYTES));
      declared = DECLARATION.exec(opening)?.[1]!.toUpperCase();
    }
    if (declared === undefined || /^(UTF8|UNICODE)$/.test(declared)) return block;
    // An editor that saves a dump as UTF-8 leaves its declaration as it was.
    if (!decoder && isUtf8(block)) return block;
    decoder ??= decoderFor(declared, fileName);
    return new TextEncoder().encode(decoder.decode(block));
  };
}
