import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Mirror } from '../../lib/git/mirror.ts';
import { ANSWERS, changeGreeting, FIXED } from '../support/greeter.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();
const mirrorPath = (task) => new Mirror(task.repo.path, system.readSettings()).path;

test('comments and comparisons outlast the base that they were made on', async () => {
  const task = await system.start({
    review: ['code'],
    script: { code: [ANSWERS.code, changeGreeting('Hello', 'Hi'), changeGreeting('Hi', 'Yo')] },
  });
  const { revision: first } = await task.atRest();
  await task.decide('revise', { comments: [{ path: 'src/greet.js', line: 2, text: 'Shorter' }] });

  task.repo.git('commit', '--amend', '--message', 'Rewritten');
  task.repo.git('reflog', 'expire', '--expire=now', '--all');
  task.repo.git('gc', '--prune=now');
  rmSync(mirrorPath(task), { recursive: true });
  await task.decide('edit', { base: 'main' });

  const quote = "  return 'Hello ' + name;";
  expect(await task.get('/comments')).toMatchObject({ comments: [{ line: null, quote, text: 'Shorter' }] });
  expect(await task.get(`/comments?revision=${first}`)).toMatchObject({ comments: [{ line: 2, quote }] });
  expect(await task.get(`/diff?from=${first}`)).toContain(`-${quote}\n+  return 'Hi ' + name;`);
  expect(await task.decide('revise', { feedback: 'Once more' })).toMatchObject({ status: 'review' });
  expect(task.prompts('code').at(-1)).toContain('Once more');
});

test('the API and the worker each rebuild a mirror that has lost its objects', async () => {
  const task = await system.start({ review: ['code'] });
  const { revision } = await task.atRest();
  const loseObjects = () => {
    const folder = join(mirrorPath(task), 'objects');
    for (const name of readdirSync(folder)) rmSync(join(folder, name), { recursive: true });
  };

  loseObjects();
  expect(await task.get(`/file?path=src/greet.js&revision=${revision}`)).toMatchObject({ text: FIXED });
  loseObjects();
  const { branch, blocked } = await task.decide('approve');
  expect(blocked).toBeNull();
  expect(`${task.repo.bytes('show', `${branch}:src/greet.js`)}`).toBe(FIXED);
});
