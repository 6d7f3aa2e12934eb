// The command line and the engine in one process that stays up. Its parent sends it one command at a time.
import { runCommand } from '../../cli/program.ts';
import { engine } from '../../cli/user.ts';

// The real one starts a process for the user's SQL, so that Stop can kill it. Here the test's end does.
engine.engineFor = () => async (name, request, caller) =>
  name === 'derive'
    ? (await import('../../derive/derive.ts')).derive(request, caller)
    : (await import('../../engine/operations/index.ts')).inProcess(name, request, caller);

process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.on('message', async ({ words, cwd, env }) => {
  const written = { stdout: [], stderr: [] };
  for (const name of ['stdout', 'stderr']) process[name].write = (chunk) => written[name].push(Buffer.from(chunk)) > 0;
  process.chdir(cwd);
  const before = { ...process.env };
  Object.assign(process.env, env);
  process.argv = [process.execPath, 'kilohertz', ...words];
  process.exitCode = 0;
  await runCommand();
  for (const name of Object.keys(env))
    if (name in before) process.env[name] = before[name];
    else delete process.env[name];
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.removeAllListeners(signal);
  process.send({
    code: process.exitCode,
    stdout: Buffer.concat(written.stdout),
    stderr: Buffer.concat(written.stderr),
  });
});
