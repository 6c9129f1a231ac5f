import { EventEmitter, on } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Script, ScriptedAnswer } from '../../examples/scripted-model.ts';
import { openLocal } from '../../lib/git/local.ts';
import { Snapshot } from '../../lib/git/snapshot.ts';
import { kindOf } from '../../lib/search/kinds.ts';
import { withBareWorkflow } from './bare.ts';
import { makeLargeRepository } from './large-repository.ts';
import { type Service, withService } from './service.ts';
import { compared, median } from './timing.ts';

/** Six steps each, which makes a task of about a hundred. */
const [WARM_UP, ROUNDS] = [2, 15];
const SUBJECT_BYTES = 20_000;
/** A task that blocks sends no more requests. */
const LONGEST_RUN_MS = 15 * 60_000;

/** The file that the agent works on. */
interface Subject {
  path: string;
  /** One that it has once. */
  line: string;
  names: string[];
}

interface Call {
  name: string;
  arguments: object;
  /** How the result shows that the call has worked. */
  expected: string;
}

interface Request {
  prompt: string;
  at: number;
  answer(reply: ScriptedAnswer): void;
}

async function chooseSubject(repo: string): Promise<Subject> {
  const files = await Snapshot.of(await openLocal(repo), 'HEAD');
  const [{ path = '' } = {}] = [...files.entries.values()]
    .filter((entry) => kindOf(entry.path) === 'source')
    .sort((a, b) => Math.abs(a.size - SUBJECT_BYTES) - Math.abs(b.size - SUBJECT_BYTES));
  const text = (await files.readText(path)) ?? '';
  const line = text.split('\n').find((one) => /\w.*[^\\\s]$/.test(one) && text.split(one).length === 2);
  const names = [...new Set(text.match(/\b[a-z]+(_[a-z\d]+|[A-Z][a-z]+)+\b/g))];
  if (!line || names.length === 0) throw new Error(`${repo} has no source file to work on.`);
  return { path, line, names };
}

function callsOf({ path, line, names }: Subject, round: number): Record<string, Call> {
  const name = (offset: number): string => names[(3 * round + offset) % names.length] ?? '';
  const shell = (word: string): Call => ({
    name: 'shell',
    arguments: { command: `echo ${word}` },
    expected: `code 0.\n${word}`,
  });
  const [before, after] = [round, round + 1].map((blanks) => line + ' '.repeat(blanks));
  return {
    'a view of 100 lines': {
      name: 'view',
      arguments: { path, line: round + 1, last_line: round + 100 },
      expected: `lines ${round + 1}-`,
    },
    'a search for a name': { name: 'search', arguments: { text: name(0) }, expected: '' },
    'a search by regular expression': {
      name: 'search',
      arguments: { text: String.raw`\b${name(1)}\b|${name(2)}\(`, regex: true },
      expected: '',
    },
    'an edit': { name: 'edit', arguments: { path, old_text: before, new_text: after }, expected: 'Edited.' },
    'a trivial command after an edit': shell(`first${round}`),
    'a trivial command': shell(`second${round}`),
  };
}

/** Takes a task through its first two gates. */
async function startCoding({ api }: Service, repo: string): Promise<void> {
  const { id } = (await api.start({ repo, strategy: 'agent', issue: { title: 'Tidy up', description: '' } }))
    .task;
  for (let approved = 0, last = 0; approved < 2; ) {
    const task = await api.task(id, 120);
    if (task.status === 'blocked') throw new Error(`The task went wrong: ${JSON.stringify(task.blocked)}`);
    if (task.status !== 'review' || task.revision === last) continue;
    await api.send(id, 'approve', { revision: task.revision });
    [approved, last] = [approved + 1, task.revision];
  }
}

/** A step lasts from the model's reply to its next request. While the model holds that, a bare step is timed. */
async function timeSteps(
  subject: Subject,
  nextRequest: () => Promise<Request>,
  timeBare: () => Promise<number>,
): Promise<object> {
  const times = new Map<string, number[]>();
  const bare: number[] = [];
  let request = await nextRequest();
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const [label, { expected, ...call }] of Object.entries(callsOf(subject, round))) {
      const [against, start] = [await timeBare(), performance.now()];
      request.answer({ calls: [call] });
      request = await nextRequest();
      if (!request.prompt.includes(expected) || /^(Refused|No line matches)/m.test(request.prompt))
        throw new Error(`This went wrong: ${label}. ${request.prompt.slice(-500)}`);
      if (round < WARM_UP) continue;
      bare.push(against);
      times.set(label, [...(times.get(label) ?? []), request.at - start]);
    }
  }
  return Object.fromEntries(
    [...times].map(([label, all]) => [
      `${label}, against two empty activities (ms)`,
      compared(median(all), median(bare), '3 or less'),
    ]),
  );
}

async function measureOn(repo: string): Promise<object> {
  const subject = await chooseSubject(repo);
  const { path } = subject;
  const results: Record<string, object> = {
    files: { files: [{ path, reason: 'It is untidy.' }] },
    plan: { summary: 'Tidy it.', steps: [{ path, action: 'modify', change: 'Add blanks.' }] },
  };
  const model = new EventEmitter();
  const requests = on(model, 'request', { signal: AbortSignal.timeout(LONGEST_RUN_MS) });
  const script: Script = ({ step, prompt }) =>
    results[step]
      ? JSON.stringify(results[step])
      : new Promise((answer) => model.emit('request', { prompt, answer, at: performance.now() }));
  // Nothing is installed, so that it needs no network.
  const entry = { repo, setup: [], packages: [], services: [], checks: [{ name: 'test', run: 'true' }] };

  return withService(
    (service) =>
      withBareWorkflow(service.running.temporalAddress, async (_, timeBare) => {
        await startCoding(service, repo);
        return timeSteps(subject, async () => (await requests.next()).value[0], timeBare);
      }),
    `repositories: ${JSON.stringify([entry])}`,
    {},
    script,
  );
}

/** Times the agent's steps on a repository, or on one that it generates. */
export async function measureSteps(repo?: string): Promise<object> {
  if (repo) return measureOn(resolve(repo));
  const folder = mkdtempSync(join(tmpdir(), 'hula-bench-'));
  try {
    await makeLargeRepository(join(folder, 'repo'));
    return await measureOn(join(folder, 'repo'));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
