// Installs and builds whatever is missing or out of date. It runs before any dependency is there.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

function changedAt(path) {
  if (!existsSync(path)) return 0;
  const status = statSync(path);
  const inside = status.isDirectory() ? readdirSync(path).map((name) => changedAt(join(path, name))) : [];
  return Math.max(status.mtimeMs, ...inside);
}

function run(title, program, args) {
  console.error(title);
  const { status } = spawnSync(program, args, { stdio: ['ignore', 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`HULA needs Node 20.19 or later; this is ${process.version}.`);
  process.exit(1);
}

// npm writes its own copy of the lockfile last, so an install that was cut short has none.
const installedAt = changedAt('node_modules/.package-lock.json');
// As `prepare`, this runs at the end of an install, which is up to date if it has the tools at all.
const isStale = installedAt < changedAt('package-lock.json') && process.env.npm_lifecycle_event !== 'prepare';
if (isStale || !existsSync('node_modules/typescript')) {
  // No package needs its install script: the grammars are used as WebAssembly.
  run('Installing dependencies…', 'npm', [
    'ci',
    // A global install from git would pass its own place on.
    '--global=false',
    '--prefix=.',
    '--include=dev',
    '--ignore-scripts',
    '--no-audit',
    '--no-fund',
  ]);
}

const { include } = JSON.parse(readFileSync('tsconfig.json', 'utf8'));
const inputs = [
  ...include.map((pattern) => pattern.split('/')[0]),
  'web',
  'scripts',
  'tsconfig.json',
  'package-lock.json',
];
if (changedAt('dist/workflow-bundle.js') < Math.max(...inputs.map(changedAt))) {
  run('Building…', process.execPath, ['scripts/build.js']);
}
