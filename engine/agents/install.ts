// Turns a POSIX shell on another machine into an agent, putting a copy of Kilohertz in its user's cache if need be.
// A shell reads ahead, so nothing is sent until it has said that it is ready for it.
import type { Readable, Writable } from 'node:stream';
import { InputError } from '../../core/base/errors.ts';
import { oneLine } from '../../core/base/text.ts';
import { buildStamp, canRunOn, copyName, packedCopy, packedNode, UNPACK } from './copy.ts';
import { MARK } from './heartbeat.ts';
import { readLines } from './stream.ts';

const MAX_BANNER_LINE_BYTES = 64 * 1024;
const ARCHITECTURES: Record<string, string> = { x86_64: 'x64', amd64: 'x64', aarch64: 'arm64' };

const LOOK_AROUND = `cache=\${XDG_CACHE_HOME:-$HOME/.cache}/kilohertz; node=;
  for each in "$(command -v node)" "$cache"/node-*; do
    case $("$each" -v 2>/dev/null) in v2[4-9].*|v[3-9]?.*) node=$each; break;; esac;
  done;
  echo ${MARK} $(uname -s) $(uname -m) \${node:+found}`;

export interface Shell {
  name: string;
  input: Readable;
  output: Writable;
}

export async function startAgent({ name, input, output }: Shell, report: (activity: string) => void): Promise<void> {
  let answer = Promise.withResolvers<string>();
  // Whatever else comes is from the user's login scripts.
  const stopReading = readLines(
    input,
    MAX_BANNER_LINE_BYTES,
    (line) => void (line.includes(MARK) && answer.resolve(line.split(MARK)[1]!.trim())),
    () => answer.reject(new Error(`${name} sent something that is not a shell's. Check its login scripts.`)),
  );
  function send(what: string | Buffer): Promise<string> {
    answer = Promise.withResolvers();
    output.write(typeof what === 'string' ? `${what.replace(/\n\s*/g, ' ')}\n` : what);
    return answer.promise;
  }
  /** If `reader` fails the shell must end, or it would take the rest of the bytes for commands. */
  async function upload(bytes: Buffer, reader: string, then: string): Promise<string> {
    await send(`part=$cache/part-$$; trap 'rm -rf "$part"' EXIT; trap exit HUP PIPE TERM;
      mkdir -p "$cache" && [ -w "$cache" ] ||
        { echo "Cannot write in $cache. Set XDG_CACHE_HOME there to a folder that can be." >&2; exit 1; };
      echo ${MARK}; head -c ${bytes.length} | ${reader} || exit 1; ${then}; rm -rf "$part"; echo ${MARK} \${node:+found}`);
    return send(bytes);
  }

  const [system = '', machine = '', hasNode] = (await send(LOOK_AROUND)).split(' ');
  const platform = `${system.toLowerCase()}-${Object.hasOwn(ARCHITECTURES, machine) ? ARCHITECTURES[machine] : machine}`;
  const kind = oneLine(`${system} on ${machine}`, 80);
  if (!/^(linux|darwin)-\w+$/.test(platform) || !canRunOn(platform))
    throw new InputError(`${name} is ${kind}, for which Kilohertz has no SQLite. Use Linux on x86-64 or Arm64.`);

  if (!hasNode) {
    const fix = 'Install Node 24 or later there, on the PATH of a shell that is not interactive.';
    report(`Copying Node to ${name}`);
    const node = await packedNode(platform);
    if (!node) throw new InputError(`${name} has no Node 24, and there is none here for ${kind}. ${fix}`);
    const keep = `chmod +x "$part"; each=$cache/node-$("$part" -v) && mv "$part" "$each" && node=$each`;
    if (!(await upload(node, 'gunzip > "$part"', keep)))
      throw new InputError(`${name} has no Node 24, and ours does not run there. ${fix}`);
  }

  // An image may have been built with a copy in it.
  const hasCopy = await send(`copy=$cache/${copyName(platform)};
    [ "$(cat "$KILOHERTZ_COPY/dist/sources.sha256" 2>/dev/null)" = ${buildStamp()} ] && copy=$KILOHERTZ_COPY;
    echo ${MARK} $([ -d "$copy" ] && echo found)`);
  if (!hasCopy) {
    report(`Copying Kilohertz to ${name}`);
    await upload(await packedCopy(platform), `"$node" -e '${UNPACK}' "$part" "$copy"`, ':');
  }
  await send('exec "$node" "$copy/dist/remote.js"');
  stopReading();
}
