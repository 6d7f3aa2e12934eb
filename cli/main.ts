// The command line. Results go to standard output and progress to standard error, and the exit code says how it ended.
import { codeOf } from '../core/base/errors.ts';
import { endThreads } from '../engine/index.ts';
import { EXIT } from './exit.ts';
import { runCommand } from './program.ts';

// A reader that has gone, as `head` does, must not keep a run from cleaning up.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error) => {
    if (codeOf(error) !== 'EPIPE' && codeOf(error) !== 'EIO') process.exitCode = EXIT.failed;
  });
}

await runCommand();
await endThreads();
