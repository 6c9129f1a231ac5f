import { expect, onTestFinished, test } from 'vitest';
import { calling, greet, SPELLING_TEST, shell, submit, TESTED } from '../support/agent.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import {
  ANSWERS,
  changeGreeting,
  FIXED,
  GREETER,
  httpError,
  neverAnswer,
  PLAN,
  THE_ANSWER,
} from '../support/greeter.ts';
import { PNG } from '../support/images.ts';
import { proposing } from '../support/lessons.ts';
import { APPLICATION, answerForGroup, LIBRARY, RECEIPT_ISSUE } from '../support/library.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';
import { RECIPE, UNUSUAL } from '../support/unusual-repo.ts';
import { HOME_PAGE, WEB_APP } from '../support/web-app.ts';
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
  while ((await task.workflow.describe()).runId === runId) {
    await Promise.all(Array.from({ length: 40 }, () => task.workflow.signal('wake')));
    // Temporal lets a run end only when no signal is waiting.
    await expect.poll(async () => (await task.workflow.describe()).raw.pendingWorkflowTask).toBeFalsy();
  }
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

async function investigations() {
  const startAgent = (script, request) => start({ strategy: 'agent', script, ...request });
  const asking = [calling(['ask', { question: 'Hello or Hi?' }]), ANSWERS.files];
  const fixing = calling(greet('Helo', 'Hello'), submit());

  await (await startAgent({ files: asking })).until({ blocked: { code: 'question' } });
  const answered = await startAgent({ files: asking, code: fixing });
  await answered.decide('resume', { feedback: THE_ANSWER });
  await answered.decide('ask', { text: 'Why?' });
  await expect
    .poll(() => answered.get('/explanations'))
    .toMatchObject({ explanations: [{ answer: ANSWERS.ask }] });

  const plan = JSON.stringify({ summary: 'It is right.', steps: [], answer: 'Nothing needs to change.' });
  const needless = await startAgent({ plan }, { review: ['plan'] });
  expect(await needless.decide('approve')).toMatchObject({ outcome: 'answered' });

  const setup = calling(['submit', { recipe: RECIPE, explanation: 'They need a file.' }]);
  await (await startAgent({ setup, code: fixing }, { repo: Repo.create(UNUSUAL) })).atLast();

  const finding = { path: 'src/greet.js', line: 2, text: 'An empty name gives a trailing space.' };
  const reviewed = await startAgent(
    {
      plan: JSON.stringify({ ...PLAN, criteria: ['It says Hello.'] }),
      code: [
        calling(
          greet('Helo', 'Hello'),
          ['create', { path: 'test/spelling.sh', content: SPELLING_TEST }],
          submit(),
        ),
        calling(shell('echo more >> README.md'), submit()),
      ],
      review: calling([
        'submit',
        {
          criteria: [{ criterion: 1, status: 'shown', command: 'sh test/spelling.sh' }],
          findings: [finding],
        },
      ]),
      repair: calling(shell('echo Names >> README.md'), submit('Names are never empty.')),
      lessons: proposing({ source: 1, text: 'Say more in the README.' }),
    },
    { repo: Repo.create(TESTED), modelReview: true },
  );
  const attachments = [{ name: 'screen.png', data: PNG.toString('base64') }];
  await reviewed.decide('revise', { feedback: 'Always say more in the README.', attachments });
  await reviewed.decide('approve');
  await reviewed.workflow.result();

  const photographed = await startAgent(
    { code: calling(greet('Helo', 'Hello'), submit('Done.', { screenshots: [HOME_PAGE] })) },
    { repo: Repo.create(WEB_APP) },
  );
  await photographed.atLast();
}

async function groups(forge) {
  const usual = system.answer.bind(system);
  system.answer = (request) => {
    const answer = usual(request);
    return (request.prompt.includes(RECEIPT_ISSUE.title) && answerForGroup(request, 'merge')) || answer;
  };
  const read = async (id) => (await system.request('GET', `/groups/${id}`)).body;
  const taskOfPart = async (id, number) => {
    await expect.poll(async () => (await read(id)).parts[number - 1]?.state).toBe('running');
    return system.task((await read(id)).parts[number - 1].task);
  };
  const repos = Object.entries({ shop: APPLICATION, money: LIBRARY }).map(
    ([name, files]) => forge.host(Repo.create(files), `team/${name}`).url,
  );

  // One waits at its overall plan, one for a merge, and one has ended.
  for (const parts of [0, 1, 2]) {
    const issue = { ...RECEIPT_ISSUE, key: `SHOP-${parts + 1}` };
    const request = { issue, repos, strategy: 'agent', review: ['plan', 'code'] };
    const { id, tasks } = (await system.request('POST', '/groups', request)).body;
    const lead = system.task(tasks[0].id);
    await (parts === 0 ? lead.atRest() : lead.decide('approve'));
    for (let number = 1; number <= parts; number++) {
      const part = await taskOfPart(id, number);
      await part.decide('approve');
      await part.decide('approve');
      if (parts === 1) break;
      forge.pulls.at(-1).state = 'merged';
      await part.send('wake');
    }
    if (parts === 2) await system.temporal.workflow.getHandle(id).result();
  }

  const split = [{ title: 'Spell it' }, { title: 'Shout it' }, { title: 'Wave', after: [] }];
  const lead = await start({ script: { plan: JSON.stringify({ ...PLAN, split }) }, review: ['plan'] });
  const { group } = await lead.decide('approve');
  await (await taskOfPart(group, 3)).decide('cancel');
  await system.request('POST', `/groups/${group}/drop`, { part: 2 });
  await expect.poll(() => read(group)).toMatchObject({ status: 'blocked' });
}

async function backlog(config) {
  const repo = Repo.create(CHECKED);
  const startWithPlan = (request) => start({ repo, review: ['files', 'plan', 'code'], ...request });
  system.configure({ ...config, repositories: [{ repo: repo.path, filesWithPlan: true }] });
  await (await startWithPlan()).atRest();
  const decided = await startWithPlan();
  await decided.decide('approve', { filesRevision: 1 });
  await system.request('POST', `/tasks/${decided.id}/assign`, { priority: 'high' });

  system.configure({ ...config, limits: { tasksInProgress: 1 } });
  const admitted = await start();
  await admitted.until({ activity: 'Queued' });
  system.configure(config);
  await admitted.until({ status: 'review' });

  system.configure({ ...config, limits: { tasksInProgress: 1 } });
  await (await start({ priority: 'urgent' })).until({ activity: 'Queued' });
}

test.runIf(version)('records the rarer paths of this version', { timeout: 600_000 }, async () => {
  const forge = await startFake('github');
  onTestFinished(() => forge.stop());
  const config = { connections: [forge.connection], strategies: { agentless: { candidates: 3 } } };
  system.configure(config);

  await resumeAndCancel();
  await repairAndVote();
  await agentsInMidRun();
  await roundsOfReview(forge);
  await investigations();
  await groups(forge);
  await backlog(config);

  await system.worker.stop();
  await saveRecording(system, `${version}-paths`, ['/tasks', '/groups', '/lessons', '/recipes']);
  await system.startWorker();
});
