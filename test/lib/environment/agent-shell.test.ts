import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { removeAgentWorkspaces, runInAgentWorkspace } from '../../../lib/environment/agent/shell.ts';
import { writeTree } from '../../../lib/git/trees.ts';
import { openContext } from '../../support/checks.ts';
import { scratchFolder, testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

const settings = testSettings({ HULA_SANDBOX: 'none' });
afterEach(() => removeAgentWorkspaces(settings.home));

/** An agent's shell, which carries the tree and the sandbox's id from one command to the next. */
async function openShell(files = {}) {
  const repo = Repo.create({
    '.hula.yml': 'setup: mkdir -p node_modules && cp package.json node_modules/seen\n',
    'package.json': '{}\n',
    'src/a.js': 'one\n',
    ...files,
  });
  const context = await openContext(settings, repo);
  const shell = {
    context,
    tree: context.base.treeish,
    sandboxId: undefined,
    async run(command, timeout = '1m') {
      const result = await runInAgentWorkspace(context, { ...shell, command, timeout });
      Object.assign(shell, { tree: result.tree, sandboxId: result.sandboxId });
      return result;
    },
    async edit(changes) {
      const entries = Object.entries(changes).map(([path, text]) => [
        path,
        text === null
          ? null
          : { mode: text.startsWith('#!') ? '100755' : '100644', bytes: Buffer.from(text) },
      ]);
      shell.tree = await writeTree(context.mirror, shell.tree, new Map(entries));
    },
  };
  return shell;
}

const IS_ALIVE = 'kill -0 "$(cat ~/pid)" 2>/dev/null && echo alive || echo gone';
const START = 'sleep 600 & echo $! > ~/pid';

test('a background process outlives its command, and edits reach the open sandbox', async () => {
  const shell = await openShell({ 'was-file': 'x', 'was-folder/f': 'x', '-old name': 'same text\n' });
  const first = await shell.run(START);
  await shell.edit({
    'src/a.js': 'two\n',
    'was-file': null,
    'was-file/run.sh': '#!/bin/sh\necho ran\n',
    'was-folder/f': null,
    'was-folder': 'file\n',
    '-old name': null,
    "new 'name'\n": 'same text\n',
  });
  const edited = shell.tree;
  const second = await shell.run(`${IS_ALIVE}; cat src/a.js was-folder new*; was-file/run.sh`);
  expect(second).toMatchObject({
    output: 'alive\ntwo\nfile\nsame text\nran\n',
    tree: edited,
    sandboxId: first.sandboxId,
  });
});

test('a stash outlives an edit to a manifest, a timeout and a new install', async () => {
  const shell = await openShell();
  await shell.edit({ 'src/a.js': 'two\n', 'package.json': '{ "name": "a" }\n' });
  const edited = shell.tree;
  expect((await shell.run('git stash -q; cat src/a.js')).output).toBe('one\n');
  const { sandboxId } = await shell.run('sleep 60', '1s');
  expect((await shell.run(':')).sandboxId).not.toBe(sandboxId);

  shell.sandboxId = undefined;
  const popped = await shell.run('cat node_modules/seen; git stash pop -q');
  expect(popped).toMatchObject({ output: '{}\n', exitCode: 0, tree: edited });
});

test('a pipeline fails if a part of it does', async () => {
  expect((await (await openShell()).run('(exit 3) | tail')).exitCode).toBe(3);
});

test("a sandbox that another worker has overtaken is opened anew, with that worker's files", async () => {
  const shell = await openShell();
  await shell.run(START);
  await shell.edit({ 'src/a.js': 'two\n' });
  shell.sandboxId = 'of another worker';
  const { output } = await shell.run('cat src/a.js; ps -o stat= -p "$(cat ~/pid)" | grep -v Z');
  expect(output).toBe('two\n');
});

test('removing it ends its processes and leaves no folder', async () => {
  const shell = await openShell();
  const marker = join(scratchFolder(), 'fifo');
  const { output } = await shell.run(`mkfifo ${marker}; cat ${marker} & echo $!`);
  await removeAgentWorkspaces(settings.home, shell.context.owner);
  expect(readdirSync(join(settings.home, 'checkouts'))).toEqual([]);
  await expect.poll(() => existsSync(`/proc/${output.trim()}/cwd`)).toBe(false);
});
