import { expect, onTestFinished, test } from 'vitest';
import { calling, greet, shell, submit } from '../support/agent.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { ANSWERS, changeGreeting, FIXED, GREETER, httpError, neverAnswer } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';
import { saveRecording } from './recording.ts';

const { RECORD: version } = process.env;
const system = useSystem(() => ({ FORGE_TOKEN }));

const CHECKED = {
  ...GREETER,
  '.hula.yml': 'checks: [{ name: test, run: "! grep Yo src/greet.js" }]',
};
const start = (request) => system.start({ repo: Repo.create(CHECKED), review: ['code'], ...request });

async function continueAsNew(task) {
  const { runId } = await task.workflow.describe();
  while ((await task.workflow.describe()).runId === runId)
    await Promise.all(Array.from({ length: 40 }, () => task.workflow.signal('wake')));
}

async function resumeAndCancel() {
  const resumed = await start({ script: { plan: [httpError(401, { message: 'No key' }), ANSWERS.plan] } });
  expect(await resumed.decide('resume', { model: 'other' })).toMatchObject({ stage: 'code' });
  await resumed.decide('cancel', { reason: 'Not needed.' });

  const thinking = await start({ script: { plan: neverAnswer } });
  await expect.poll(() => thinking.requests('plan')).toHaveLength(1);
  await thinking.send('cancel');
  await thinking.workflow.result();

  const askedAgain = await start({ script: { files: ['No idea.', ANSWERS.files] }, budget: { calls: 1 } });
  expect((await askedAgain.atRest()).blocked.code).toBe('budget');
  await continueAsNew(askedAgain);
}

async function repairAndVote() {
  const script = { code: changeGreeting('Helo', 'Yo'), repair: changeGreeting('Yo', 'Hello') };
  const repaired = await start({ script });
  expect((await repaired.atRest()).code.attempts).toHaveLength(2);
  await repaired.decide('edit', { candidate: 1 });
  await repaired.decide('edit', { checks: ['test'] });
  await repaired.decide('edit', { patch: `${repaired.repo.patchFor({ 'src/greet.js': FIXED })}` });
  repaired.repo.commit({ 'NOTES.md': 'New\n' });
  await repaired.decide('edit', { base: 'main' });
  await continueAsNew(repaired);
  await repaired.decide('approve');

  const code = ['Hello', 'Hi', 'Hey'].map((word) => changeGreeting('Helo', word));
  const voted = await start({
    strategy: 'agentless',
    files: ['src/greet.js'],
    script: { reproduce: 'NONE', code, rank: '{"best": 3}' },
    budget: { calls: 4 },
  });
  expect((await voted.atRest()).blocked.code).toBe('budget');
  await continueAsNew(voted);
  expect((await voted.decide('resume', { budget: { calls: 6 } })).code.chosenAttempt).toBe(3);
}

async function agentsInMidRun() {
  const startAgent = (script, request) => start({ strategy: 'swe-agent', script, ...request });
  const editing = calling(shell('true'), greet('Helo', 'Hello'));

  const midRun = await startAgent({ code: [editing, neverAnswer] });
  await expect.poll(() => midRun.requests('code')).toHaveLength(2);

  const interrupted = await startAgent({ code: [editing, neverAnswer, calling(submit())] });
  await expect.poll(() => interrupted.requests('code')).toHaveLength(2);
  await interrupted.send('revise', { revision: 2, feedback: 'That is enough.' });
  await interrupted.until({ status: 'review' });

  const blocked = await startAgent({ code: [editing, calling(submit())] }, { budget: { calls: 3 } });
  await blocked.until({ status: 'blocked' });
  await continueAsNew(blocked);
  await blocked.decide('resume', { budget: { calls: 9 } });

  const repair = calling(greet('Yo', 'Hello'), submit());
  await (await startAgent({ code: calling(greet('Helo', 'Yo'), submit()), repair })).atRest();
  expect((await (await startAgent({})).atRest()).code.strategy).toBe('hula');
}

async function roundsOfReview(forge) {
  const local = Repo.create(CHECKED);
  const remote = forge.host(local, 'team/app');
  const code = [ANSWERS.code, changeGreeting('Hello', 'Hi')];
  const task = await start({ repo: remote.url, script: { code } });
  const { branch } = await task.decide('approve');
  const pushAsTeammate = (files) => {
    local.git('pull', remote.path, branch);
    local.commit(files);
    local.git('push', remote.path, `HEAD:${branch}`);
  };

  pushAsTeammate({ 'NOTES.md': 'Mine\n' });
  forge.comment(forge.pulls.at(-1), 'Shorter.');
  await task.send('wake');
  await task.until({ stage: 'code', status: 'review' });
  await task.decide('approve', { publish: 'none' });
  await task.decide('edit', { checks: ['test'] });
  await task.decide('revise', { stage: 'plan', feedback: 'Think again.' });
  await continueAsNew(task);
  pushAsTeammate({ 'NOTES.md': 'Mine, again\n' });
  expect((await task.decide('approve')).stage).toBe('code');
  expect((await task.decide('approve')).stage).toBe('pull-request');
  await continueAsNew(task);
  await task.decide('edit', { issue: { title: 'Greet better' } });
}

test.runIf(version)('records the rarer paths of this version', { timeout: 600_000 }, async () => {
  const forge = await startFake('github');
  onTestFinished(() => forge.stop());
  system.configure({ connections: [forge.connection], strategies: { agentless: { candidates: 3 } } });

  await resumeAndCancel();
  await repairAndVote();
  await agentsInMidRun();
  await roundsOfReview(forge);

  await system.worker.stop();
  await saveRecording(system, `${version}-paths`, ['/tasks']);
  await system.startWorker();
});
