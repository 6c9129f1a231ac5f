import { posix } from 'node:path';
import { z } from 'zod';
import type { RepoFiles } from '../files.ts';
import { makeCommands } from '../makefile.ts';
import { toxSetting } from '../python/tox.ts';
import { folderFrom, type Step, stepsOf, valuesOf, wordsOf } from './shell.ts';

/** The scripts that CI steps usually call. */
export const SCRIPT_FILES = /^([^/]+\/){0,2}[^/]+\.sh$|^([^/]+\/)?(scripts?|bin|\.?ci)\/[^/.]+$/;

const MOST_STEPS = 500;
const scriptsSchema = z.object({ scripts: z.record(z.string(), z.string()).catch({}) });
const WRAPPER =
  /^((uv|poetry|pipenv|pdm|hatch) run( +(--(extra|group|with|python|package|only-group|project|directory)|-p) +[^-\s]\S*| +-\S+)* +|xvfb-run( +-\S+)* +|\$\{\w+\}(?=\w)|\S*venv\/bin\/)+/;

/** A command without the program that only chooses its Python environment, which is already on PATH. */
function unwrapped(run: string): string {
  return run.replace(WRAPPER, '');
}

/** The `package.json` script that a command runs. */
export function scriptCalledBy(
  files: RepoFiles,
  { run, folder }: Step,
): { name: string; body: string; folder: string } | undefined {
  const words = wordsOf(run);
  if (!/^(npm|pnpm|yarn|bun)$/.test(words[0] ?? '') || /^bun test\b/.test(run)) return undefined;
  const [prefix = '.'] = valuesOf(words, /^(--prefix|--cwd|--dir|-C)$/);
  const name = words.slice(1).find((word) => !/^(-|run$|run-script$)/.test(word) && word !== prefix) ?? '';
  if (/^(ci|install)$/.test(name) && !words.includes('run')) return undefined;

  const place = folderFrom(folder, prefix);
  const { scripts } = files.read(place, 'package.json', scriptsSchema);
  const script = name === 't' ? 'test' : name;
  return Object.hasOwn(scripts, script)
    ? { name: script, body: scripts[script] ?? '', folder: place }
    : undefined;
}

function calledBy(files: RepoFiles, step: Step): Step[] {
  const script = scriptCalledBy(files, step);
  if (script) return stepsOf(script.body, { ...step, folder: script.folder });

  const [program = '', ...args] = wordsOf(step.run.replace(/^python[\d.]* -m |^uvx /, ''));
  if (program === 'make') {
    const [place = '.'] = valuesOf(args, /^-C$/);
    const folder = folderFrom(step.folder, place);
    const targets = args.filter((word) => !/^-|=|^\d+$|^\$/.test(word) && word !== place);
    return makeCommands(files, folder, targets).flatMap((line) => stepsOf(line, { ...step, folder }));
  }
  if (program === 'tox') return stepsOf(toxSetting(files, step.folder, 'commands').join('\n'), step);

  const path = /^(\S*\/)?(ba)?sh$|^\$\(.*(sh|SH|SHELL)\)$/.test(program)
    ? args.find((word) => !word.startsWith('-'))
    : program;
  const isScript = path && SCRIPT_FILES.test(posix.join(step.folder, path));
  const source = isScript ? files.text(step.folder, path) : '';
  return /^#!(?!.*sh\b)/.test(source) ? [] : stepsOf(source, step);
}

/** A step and all that it runs through make, `package.json`, tox and the repository's shell scripts. */
export function expand(files: RepoFiles, step: Step): Step[] {
  const found: Step[] = [];
  const seen = new Set<string>();
  const visit = (next: Step): void => {
    const plain = { ...next, run: unwrapped(next.run) };
    const key = `${plain.folder} ${plain.run}`;
    if (seen.has(key) || seen.size >= MOST_STEPS) return;
    seen.add(key);
    found.push(plain);
    for (const inner of calledBy(files, plain)) visit(inner);
  };
  visit(step);
  return found;
}
