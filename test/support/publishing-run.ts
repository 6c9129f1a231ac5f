// A model-based test of the first promise: random commands among random events, with the remote checked after each.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { editBlock } from '../../examples/scripted-model.ts';
import { scratchFolder } from './files.ts';
import { GREETER, PLAN } from './greeter.ts';
import { TeamRepo } from './team-repo.ts';

const FILES = { ...GREETER, 'shared.txt': 'first\n', '.hula.yml': 'checks: [{ name: test, run: "true" }]' };

const isAtCodeGate = ({ view }) => view.status === 'review' && view.stage === 'code';
const hasCode = ({ view }) => view.code !== null;
const hasBranch = ({ view, team }) => view.branch in team.heads();
const hasMain = ({ team }) => 'main' in team.heads();
const always = () => true;

/** Each has a weight, says when it can happen, and does it. */
const COMMANDS = {
  approve: [14, isAtCodeGate, (run) => run.approve('pull-request')],
  'approve a branch': [1, isAtCodeGate, (run) => run.approve('branch')],
  'approve nothing': [3, (run) => isAtCodeGate(run) && run.view.pullRequest, (run) => run.approve('none')],
  'approve nothing at first': [1, isAtCodeGate, (run) => run.approve('none')],
  'revise with feedback': [2, always, (run) => run.send('revise', { feedback: 'More.' })],
  'revise with no feedback': [1, always, (run) => run.send('revise')],
  'revise the plan': [1, always, (run) => run.send('revise', { stage: 'plan' })],
  'edit the issue': [1, always, (run) => run.send('edit', { issue: { title: run.fresh('Title') } })],
  'edit the files': [1, always, (run) => run.send('edit', { files: ['README.md'] })],
  'edit the plan': [1, always, (run) => run.send('edit', { plan: PLAN })],
  'edit the base': [1, ({ view }) => !view.branch, (run) => run.send('edit', { base: 'main' })],
  'edit the checks': [2, hasCode, (run) => run.send('edit', { checks: ['test'] })],
  'take an attempt': [1, hasCode, (run) => run.send('edit', { candidate: 1 })],
  'add to the patch': [1, hasCode, (run) => run.editPatch((patch) => patch + run.newFilePatch())],
  'replace the patch': [2, hasCode, (run) => run.editPatch(() => run.newFilePatch())],
  resume: [8, ({ view }) => view.blocked, (run) => run.send('resume')],
  'choose a base': [
    8,
    ({ view }) => view.blocked && !view.branch,
    (run) => run.send('edit', { base: 'main' }),
  ],
  comment: [5, ({ view }) => view.stage === 'pull-request', (run) => run.comment()],
};

const EVENTS = {
  'a teammate pushes': [
    4,
    hasBranch,
    (run) => run.team.push(run.view.branch, { [run.fresh('teammate')]: 'Mine\n' }),
  ],
  'a teammate rewrites the branch': [1, hasBranch, (run) => run.rewrite(run.view.branch, 'teammate')],
  'the base moves': [2, hasMain, (run) => run.team.push('main', { [run.fresh('base')]: 'Base\n' })],
  'the base conflicts': [3, (run) => hasBranch(run) && hasMain(run), (run) => run.conflict()],
  'the base is force-pushed': [3, hasMain, (run) => run.rewrite('main', 'base')],
  'a branch is deleted': [1, (run) => !run.deleted, (run) => run.deleteBranch()],
  'it is restored': [6, (run) => run.deleted, (run) => run.restoreBranch()],
  'the mirror is wiped': [
    2,
    always,
    (run) => rmSync(join(run.system.home, 'mirrors'), { recursive: true, force: true }),
  ],
};

class Run {
  story = [];
  pushes = 0;
  names = 0;

  constructor(
    readonly system,
    forge,
    seed,
  ) {
    this.team = new TeamRepo(forge, FILES);
    this.team.push('main', { [this.fresh('base')]: 'Base\n' });
    this.dice = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 1_000 });
  }

  fresh(prefix) {
    return `${prefix}-${++this.names}.txt`;
  }

  async startTask() {
    if (this.deleted) this.restoreBranch();
    const code = { from: () => editBlock(this.fresh('model'), '', 'Written') };
    this.task = await this.system.start({
      repo: this.team.remote.url,
      review: ['code'],
      files: ['src/greet.js'],
      script: { code, repair: 'No idea.' },
    });
    this.hasHandPatch = false;
    this.view = await this.task.idle();
  }

  async step() {
    if (!this.view || this.view.status === 'done') await this.startTask();
    const possible = Object.entries({ ...COMMANDS, ...EVENTS }).filter(([, [, canHappen]]) =>
      canHappen(this),
    );
    const tickets = possible.flatMap((entry) => Array(entry[1][0]).fill(entry));
    const [name, [, , act]] = tickets[this.dice.pop() % tickets.length];
    this.story.push(name);

    const before = this.team.heads();
    const gate = await act(this);
    this.view = await this.task.idle();
    if (name in COMMANDS) this.checkRemote(before, gate);
  }

  async send(name, body = {}) {
    const { status, body: answer } = await this.task.send(
      name,
      name === 'resume' ? body : { revision: this.view.revision, ...body },
    );
    expect([200, 409], answer.detail).toContain(status);
  }

  /** Gives what the gate showed, if that is to be pushed. */
  async approve(publish) {
    const { code } = this.view;
    const shown = {
      code,
      patch: (await this.system.request('GET', `/blobs/${(code.push ?? code).patch}`)).bytes,
    };
    await this.send('approve', { publish });
    return publish === 'none' ? undefined : shown;
  }

  newFilePatch() {
    return `${this.team.local.patchFor({ [this.fresh('person')]: 'By hand\n' })}`;
  }

  async editPatch(edit) {
    this.hasHandPatch = true;
    await this.send('edit', { patch: edit(await this.task.get('/diff')) });
  }

  async comment() {
    this.team.forge.comment(this.team.pull, 'One more file, please.');
    await this.task.send('wake');
  }

  rewrite(branch, prefix) {
    this.team.push(branch, { [this.fresh(prefix)]: 'Rewritten\n' }, `${branch}^`);
  }

  conflict() {
    for (const branch of [this.view.branch, 'main'])
      this.team.push(branch, { 'shared.txt': this.fresh('line') });
  }

  deleteBranch() {
    const branch = hasBranch(this) && this.dice.pop() % 2 ? this.view.branch : 'main';
    this.deleted = [branch, this.team.heads()[branch]];
    this.team.remote.git('update-ref', '-d', `refs/heads/${branch}`);
  }

  restoreBranch() {
    this.team.remote.git('update-ref', `refs/heads/${this.deleted[0]}`, this.deleted[1]);
    this.deleted = undefined;
  }

  checkRemote(before, gate) {
    const { remote } = this.team;
    const { branch } = this.view;
    const after = this.team.heads();
    // A push that was blocked goes out on `resume`, under the approval that it had.
    const approved = gate ?? this.blockedPush;
    this.blockedPush = this.view.stage === 'publish' && this.view.blocked ? approved : undefined;
    if (!approved || after[branch] === before[branch]) return expect(after).toEqual(before);

    this.pushes += 1;
    const [old, commit] = [before[branch], after[branch]];
    expect(after).toEqual({ ...before, [branch]: commit });
    expect(remote.git('rev-list', commit, '--not', ...Object.values(before)), 'the commits added').toBe(
      commit,
    );
    const [first, merged] = remote.git('rev-parse', `${commit}^@`).split('\n');
    expect(first).toBe(old ?? approved.code.base);
    const fromBase = old ? merged : first;
    if (fromBase && before.main)
      expect(remote.git('merge-base', fromBase, before.main), 'the base').toBe(fromBase);

    // The diff that was shown makes the pushed tree, except for files that came with the base and were never on the branch.
    const unshown = this.differenceFrom(commit, first, approved.patch);
    const fromBranch = merged ? remote.git('diff', '--name-only', `${merged}...${first}`).split('\n') : [];
    const notAsBase = merged ? remote.git('diff', '--name-only', merged, commit).split('\n') : unshown;
    expect(unshown.filter((path) => [...fromBranch, ...notAsBase].includes(path))).toEqual([]);

    const teammates =
      old && !this.hasHandPatch ? this.team.filesOn(old).filter((path) => path.startsWith('teammate')) : [];
    expect(this.team.filesOn(commit)).toEqual(expect.arrayContaining(teammates));
  }

  /** The files in which a commit differs from another with a patch applied. */
  differenceFrom(commit, start, patch) {
    const { local } = this.team;
    this.team.checkOut(commit);
    local.git('reset', '--hard', start);
    const file = join(scratchFolder(), 'shown.patch');
    writeFileSync(file, patch);
    local.git('apply', '--index', '--allow-empty', file);
    const paths = local.git('diff', '--cached', '--no-renames', '--name-only', commit);
    local.git('reset', '--hard');
    return paths.split('\n').filter(Boolean);
  }
}

/** Gives the actions that happened, and how many pushes were checked. */
export async function runAtRandom(system, forge, seed, steps) {
  const run = new Run(system, forge, seed);
  try {
    for (let step = 0; step < steps; step++) {
      await run.step();
      expect(run.view.blocked?.code, run.view.blocked?.reason).toBeOneOf([
        undefined,
        'base-not-found',
        'branch-gone',
      ]);
    }
  } catch (error) {
    error.message += `\nSeed ${seed}: ${run.story.join(', ')}\n${await run.task.timeline()}`;
    throw error;
  }
  await run.task.send('cancel');
  return run;
}

export const ACTIONS = Object.keys({ ...COMMANDS, ...EVENTS });
