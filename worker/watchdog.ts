// Runs a program for only as long as our parent lives. However the parent ends, our standard input closes.
import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';

const STOP_GRACE_MS = 3_000;

const [pidFile = '', program = '', ...args] = process.argv.slice(2);
const child = spawn(program, args, { stdio: ['ignore', 'inherit', 'inherit'] });
writeFileSync(pidFile, String(child.pid));

function stop(): void {
  child.kill('SIGTERM');
  setTimeout(() => child.kill('SIGKILL'), STOP_GRACE_MS);
}

child.on('exit', (code) => process.exit(code ?? 1));
process.stdin.on('close', stop).resume();
process.on('SIGTERM', stop);
