export interface Response {
  status: number;
  bodyStart: number;
  end: number;
  closes: boolean;
}

const HEAD_END = Buffer.from('\r\n\r\n');
const MOST_HEAD_BYTES = 32 * 1024;

function endOfChunks(bytes: Buffer, start: number, end: number): number {
  for (let at = start; ;) {
    const lineEnd = bytes.indexOf('\r\n', at, 'latin1');
    if (lineEnd < 0 || lineEnd + 2 > end) return Infinity;
    const size = parseInt(bytes.toString('latin1', at, lineEnd), 16);
    if (!(size >= 0)) return NaN;
    if (size === 0) {
      const trailersEnd = bytes.indexOf(HEAD_END, lineEnd);
      return trailersEnd < 0 ? Infinity : trailersEnd + HEAD_END.length;
    }
    at = lineEnd + 2 + size + 2;
  }
}

/** Fills `response` if a whole one lies between `start` and `end`. A status of 0 means that it is not HTTP. */
export function readResponse(bytes: Buffer, start: number, end: number, response: Response): boolean {
  const headEnd = bytes.indexOf(HEAD_END, start);
  response.bodyStart = headEnd + HEAD_END.length;
  const hasHead = headEnd >= 0 && response.bodyStart <= end;
  if (!hasHead && end - start < MOST_HEAD_BYTES) return false;
  const head = hasHead ? bytes.toString('latin1', start, headEnd) : '';
  const length = /\ncontent-length: *(\d+)/i.exec(head)?.[1];
  const isChunked = length === undefined && /\ntransfer-encoding: *chunked/i.test(head);
  response.end = isChunked ? endOfChunks(bytes, response.bodyStart, end) : response.bodyStart + Number(length ?? 0);
  if (hasHead && response.end > end) return false;
  response.status = head.startsWith('HTTP/1.') && !Number.isNaN(response.end) ? Number(head.slice(9, 12)) || 0 : 0;
  response.closes = response.status === 0 || head[7] === '0' || /\nconnection: *close/i.test(head);
  if (response.status === 0) response.bodyStart = response.end = end;
  return true;
}
