import { createHmac, randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { fieldToMarkdown } from '../../lib/integrations/jira/dialects.ts';
import { calling, greet, submit } from '../support/agent.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { GREETER, PLAN } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

/** It is in every text that the model writes. */
const PRIVATE = 'Kingfisher';
const FILES = calling([
  'submit',
  { files: [{ path: 'src/greet.js', reason: PRIVATE }], assumptions: [PRIVATE] },
]);
const planOf = (more) => calling(['submit', { ...PLAN, summary: PRIVATE, criteria: [PRIVATE], ...more }]);
const ROUNDS = [
  calling(greet('Helo', 'Hello'), submit(PRIVATE)),
  calling(greet('Hello', 'Hi'), submit(`${PRIVATE}\nANSWER 1: ${PRIVATE}`)),
];

const system = useSystem(() => ({ FORGE_TOKEN, SECRET: 'the-secret' }));
let jira;
let forge;
let remote;

beforeAll(async () => {
  [jira, forge] = await Promise.all([startFake('jira'), startFake('github')]);
  remote = forge.host(Repo.create(GREETER), 'team/app');
  const projects = [{ project: 'PAY', repo: remote.url }];
  const connections = [{ ...jira.connection, projects, webhookSecretEnv: 'SECRET' }, forge.connection];
  system.configure({
    strategy: 'agent',
    connections: connections.map((one) => ({ ...one, linksOnly: true })),
  });
});
afterAll(() => {
  for (const server of [jira, forge]) server.stop();
});

async function startFromTicket(script) {
  const marker = randomUUID();
  system.scripts.set(marker, script);
  const issue = jira.addIssue('PAY', { body: `greet says Helo. ${marker}` });
  const body = JSON.stringify({ issue: { id: issue.number } });
  const signature = `sha256=${createHmac('sha256', 'the-secret').update(body).digest('hex')}`;
  const ours = () => issue.comments.filter(({ user }) => user === 'hula');
  /** Comments, and waits for HULA's reply, or with `place` 0 for its status. */
  const say = async (text, reply, place = -1) => {
    jira.comment(issue, text);
    await system.request('POST', '/webhooks/jira', body, { authorization: '', 'x-hub-signature': signature });
    await expect.poll(() => fieldToMarkdown(ours().at(place)?.body ?? '')).toMatch(reply);
  };
  const task = async () =>
    system.task((await system.store.tasks.listOfTicket('jira', String(issue.number)))[0].id);
  return { say, task };
}

async function reviseByComment(task, pull) {
  forge.comment(pull, 'Shorter, please.', 'writer', { path: 'src/greet.js', line: 2 });
  await task.send('wake');
  await task.until({ stage: 'code', status: 'review' });
}

function expectNothingPrivate() {
  const writes = [...jira.traffic, ...forge.traffic].filter(({ method }) => method !== 'GET');
  expect(JSON.stringify(writes)).not.toContain(PRIVATE);
  expect(remote.git('log', '--all', '--format=%B')).not.toContain(PRIVATE);
}

test("a ticket, its pull request and its commits get links and none of the model's words, and commands work", async () => {
  const { say, task: findTask } = await startFromTicket({
    files: [calling(['ask', { question: `${PRIVATE}?`, options: [`${PRIVATE} one`, 'Two'] }]), FILES],
    plan: planOf({}),
    code: [calling(submit(PRIVATE)), ...ROUNDS],
  });
  await say('/hula', /has a question\s+\[Answer it in HULA]/);
  await say(
    '/hula answer 1',
    /Review the files \(revision 1\)\s+\*\*It has 1 warning.\*\*\s+\[Open it in HULA]/,
  );
  await say('/hula approve', /Review the plan \(revision 2\)\s+\[Open it in HULA]/);
  await say('/hula approve', /is blocked. Its page says why/);
  const task = await findTask();
  expect((await task.get()).blocked.reason).toContain(PRIVATE);
  await say('/hula resume', /Review the code \(revision 3\)\s+\[Read the diff in HULA]/);
  await say('/hula approve', /has its \[pull request]/, 0);

  const pull = forge.pulls.at(-1);
  expect(pull.body).toMatch(/PAY-\d+.*\[Read the plan and the checks in HULA].*approved by writer/s);
  await reviseByComment(task, pull);
  await task.decide('approve');
  await expect.poll(() => pull.comments.at(-1).body).toMatch(/^Pushed \w+\.\s+Revision 4 of HULA task/);
  await say('/hula cancel', /has ended \(cancelled\)/, 0);
  await task.workflow.result();
  expectNothingPrivate();
});

test('an approved answer stays on the page', async () => {
  const { say } = await startFromTicket({ files: FILES, plan: planOf({ steps: [], answer: PRIVATE }) });
  await say('/hula', /Review the files/);
  await say('/hula approve', /Review the answer.*Approving posts a link to the answer/s);
  await say('/hula approve', /### Answer\s+\[Read it in HULA]/);
  expectNothingPrivate();
});

test('with no ticket, a gate on the pull request is a link too', async () => {
  const script = { files: FILES, plan: planOf({}), code: ROUNDS };
  const task = await system.start({ repo: remote.url, review: ['code'], script });
  await task.decide('approve');
  const pull = forge.pulls.at(-1);
  await reviseByComment(task, pull);
  await expect
    .poll(() => pull.comments.at(-1).body)
    .toMatch(/Review the code \(revision 4\)\s+\[Read the diff/);
  expectNothingPrivate();
});
