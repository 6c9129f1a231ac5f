import { execa } from 'execa';
import { expect, test } from 'vitest';
import { editBlock } from '../../examples/scripted-model.ts';
import { calling, resultsIn, shell, submit } from '../support/agent.ts';
import { scratchFolder } from '../support/files.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem(() => ({ HULA_SANDBOX: 'bubblewrap' }));
const INSTALLS = { timeout: 600_000 };
const pretty = (value) => `${JSON.stringify(value, null, 2)}\n`;

const APP = {
  'package.json': pretty({ name: 'app', scripts: { test: 'node --test' }, dependencies: {} }),
  'package-lock.json': pretty({ name: 'app', lockfileVersion: 3, packages: { '': { name: 'app' } } }),
  '.gitignore': 'node_modules/\n',
  'index.js': 'module.exports = () => 1000;\n',
  'index.test.js':
    "require('node:test')('loads', () => require('node:assert').equal(require('./')(), 1000));\n",
};
const USES_MS = "() => require('ms')('1s')";
const plan = JSON.stringify({
  summary: 'Use ms.',
  steps: ['index.js', 'package.json'].map((path) => ({ path, action: 'modify', change: 'Use ms.' })),
});
const start = (strategy, code, files = {}) =>
  system.start({
    strategy,
    review: ['code'],
    repo: Repo.create({ ...APP, ...files }),
    files: ['index.js', 'package.json'],
    script: { plan, code },
  });

async function expectLockedChange(task) {
  const { code } = await task.atLast();
  expect(code, await task.timeline()).toMatchObject({
    stopReason: 'passed',
    files: [{ path: 'index.js' }, { path: 'package-lock.json' }, { path: 'package.json' }],
  });
  const { branch } = await task.decide('approve');
  const clone = scratchFolder();
  await execa('git', ['clone', '--branch', branch, task.repo.path, clone]);
  const { stdout } = await execa({ cwd: clone, shell: true })`npm ci --ignore-scripts --silent && npm ls ms`;
  expect(stdout).toContain('ms@2.1.3');
}

test(
  "the agent's new dependency is installed, and the branch passes a frozen install",
  INSTALLS,
  async () => {
    const task = await start('swe-agent', [
      calling(shell('npm view ms version --offline=false --fetch-retries=0')),
      calling(['install', { command: 'npm install no-such-package-for-hula-tests' }]),
      calling(['install', { command: 'echo stray > stray.txt; echo // >> index.js' }]),
      calling(['install', { command: 'npm install --save-exact ms@2.1.3' }]),
      calling(
        ['edit', { path: 'index.js', old_text: '() => 1000', new_text: USES_MS }],
        shell(`node -p "require('./')()"`),
      ),
      calling(submit()),
    ]);
    await expectLockedChange(task);
    expect(resultsIn(task.requests('code').at(-1))).toEqual([
      expect.stringMatching(/^The command ended with code 1/),
      expect.stringMatching(/^Refused: .*no-such-package-for-hula-tests/),
      expect.stringMatching(/^The command changed no manifest or lockfile, so nothing was kept or installed/),
      expect.stringMatching(
        /^Installed.\nFiles that it changed: package-lock.json; package.json.*added 1 package/s,
      ),
      expect.any(String),
      'The command ended with code 0.\n1000',
    ]);
  },
);

test('a manifest that a model edits by hand gets its lockfile', INSTALLS, async () => {
  const blocks = [
    editBlock('index.js', 'module.exports = () => 1000;', `module.exports = ${USES_MS};`),
    editBlock('package.json', '  "dependencies": {}', '  "dependencies": { "ms": "2.1.3" }'),
  ];
  await expectLockedChange(await start('hula', blocks.join('\n')));
});

test(
  'a server and a service answer the next command, and the model is told when they are gone',
  INSTALLS,
  async () => {
    const serve = `node -e "require('http').createServer((_, out) => out.end('served')).listen(8000)" &
    until curl -so /dev/null localhost:8000; do sleep 0.1; done; redis-cli set note kept`;
    const ask = 'curl -s localhost:8000; echo " $(redis-cli -u $REDIS_URL get note)."';
    const task = await start(
      'swe-agent',
      [
        calling(shell(serve)),
        calling(['create', { path: 'notes.txt', content: 'edited' }], shell(`cat notes.txt; ${ask}`)),
        calling(['shell', { command: 'sleep 60', seconds: 1 }]),
        calling(shell(`cat notes.txt; ${ask}`)),
        calling(submit()),
      ],
      { '.hula.yml': 'services: [redis]\n' },
    );
    await task.atLast();
    const [, , answered, , restarted] = resultsIn(task.requests('code').at(-1));
    expect(answered).toBe('The command ended with code 0.\nedited\nserved kept.');
    expect(restarted).toMatch(/^The command ended with code 0.\nedited\n \.\nThe sandbox was restarted/);
  },
);
