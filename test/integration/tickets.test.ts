import { createHmac, randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { warningsAt } from '../../contracts/events.ts';
import { fieldToMarkdown } from '../../lib/integrations/jira/dialects.ts';
import { listen } from '../../lib/system/ports.ts';
import { calling } from '../support/agent.ts';
import { FORGE_TOKEN, startFake } from '../support/fakes/index.ts';
import { changeGreeting, GREETER } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const notices = [];
const chat = createServer(async (request, response) =>
  response.end(notices.push(await json(request)) && 'ok'),
);
const system = useSystem(async () => ({
  FORGE_TOKEN,
  SECRET: 'the-secret',
  CHAT: `http://127.0.0.1:${await listen(chat, 0, '127.0.0.1')}`,
}));
let jira;
let forge;
let config;

beforeAll(async () => {
  [jira, forge] = await Promise.all([startFake('jira'), startFake('bitbucket')]);
  const [app, web] = ['team/app', 'team/web'].map((project) => forge.host(Repo.create(GREETER), project).url);
  const projects = [
    { project: 'PAY', repo: app },
    { project: 'PAY', component: 'API', repo: app },
    { project: 'PAY', component: 'Web', repo: web },
  ];
  const transitions = { started: 'In Progress', pullRequest: 'In Review', merged: 'Done' };
  config = {
    connections: [
      { ...jira.connection, projects, transitions, webhookSecretEnv: 'SECRET' },
      forge.connection,
    ],
    notifications: [{ urlEnv: 'CHAT' }],
  };
  system.configure(config);
});
afterAll(() => {
  for (const server of [jira, forge]) server.stop();
  chat.close();
  expect([...jira.unexpected, ...forge.unexpected]).toEqual([]);
});

function deliver(issue, secret = 'the-secret') {
  const body = JSON.stringify({ issue: { id: issue.number } });
  const headers = {
    authorization: '',
    'x-hub-signature': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
  return system.request('POST', '/webhooks/jira', body, headers);
}

/** An issue in Jira, and a person who talks to HULA on it. */
function ticket(fields) {
  const issue = jira.addIssue('PAY', {
    body: `greet says Helo. ${randomUUID()}`,
    assignee: 'writer',
    ...fields,
  });
  const ours = () =>
    issue.comments.filter(({ user }) => user === 'hula').map(({ body }) => fieldToMarkdown(body));
  return Object.assign(issue, {
    ours,
    hear: (pattern) => expect.poll(() => ours().join('\n===\n')).toMatch(pattern),
    say: (text, user) => jira.comment(issue, text, user) && deliver(issue),
    tasks: async () =>
      (await system.store.tasks.listOfTicket('jira', String(issue.number))).map(({ id }) => system.task(id)),
  });
}

test('a label in Jira leads through three approvals to a merged pull request in Bitbucket', async () => {
  const issue = ticket({ title: 'Tell <!channel> & @all' });
  jira.label(issue, 'hula');
  expect((await deliver(issue, 'wrong')).status).toBe(401);
  await Promise.all([deliver(issue), deliver(issue)]);
  await issue.hear(/@writer\s+### Review the files \(revision 1\)\s+- `src\/greet.js`: Holds the greeting/);
  const [task] = await issue.tasks();

  await issue.say('/hula approve', 'stranger');
  await issue.say('/hula approve', 'robot');
  await issue.say('/hula approve', 'stranger');
  await issue.hear(/@stranger\s+HULA accepts commands only/);
  expect((await task.get()).revision).toBe(1);

  // The second was written before the plan was posted, so it cannot approve the plan.
  jira.comment(issue, '/hula approve');
  await issue.say('/hula approve');
  await issue.hear(/Review the plan \(revision 2\)/);
  await issue.hear(/That `approve` was refused/);
  await issue.say('/hula revise Mind the comma.');
  await issue.hear(/Review the plan \(revision 3\)/);
  expect(task.prompts('plan')[1]).toContain('Mind the comma.');

  jira.comment(issue, 'Drop the tests.', 'stranger');
  await issue.say('Two l, as on the sign.');
  const warnings = async (revision) => warningsAt(await task.events(), revision);
  await expect
    .poll(() => warnings(3))
    .toEqual([
      expect.stringMatching(/^stranger .* may not decide/),
      expect.stringMatching(/^writer .* has commented on the issue/),
    ]);
  await issue.say('/hula approve');
  await issue.hear(/Review the code \(revision 4\).*`syntax` passed/s);
  expect(task.prompts('code')[0]).toContain('writer wrote on the issue:\n> Two l, as on the sign.');
  expect(task.prompts('code')[0]).not.toContain('Drop the tests');
  expect((await warnings(4)).join()).not.toContain('writer');
  await issue.say('The sign has one.\n\n/hula ask Why two l?');
  await issue.hear(/The model answers:\s+It is spelt so\./);
  expect(task.prompts('ask')[0]).toMatch(/The sign has one\..*Why two l/s);
  await issue.say('/hula approve');
  await issue.hear(/has its \[pull request\]/);
  const [pull] = forge.pulls;
  const key = `PAY-${issue.number}`;
  expect(pull).toMatchObject({
    head: `hula/${key}-tell-channel-all`,
    title: expect.stringMatching(`^${key}: Tell`),
  });
  expect(pull.body).toMatch(new RegExp(`browse/${key}.*approved by writer \\(jira\\)`, 's'));
  await expect
    .poll(() => [issue.status, Object.keys(issue.remoteLinks ?? {}).length])
    .toEqual(['In Review', 1]);

  // The forge's mentions do not reach Jira's people, so the next gate is in both places.
  system.scripts.set(issue.body, { code: changeGreeting('Hello', 'Hi') });
  await issue.say('/hula revise Shorter.');
  await issue.hear(/@writer\s+### Review the code \(revision 5\)/);
  await expect.poll(() => pull.comments.at(-1)?.body).toMatch(/^### Review the code \(revision 5\)/);
  await issue.say('/hula approve');
  await expect.poll(() => pull.comments.at(-1).body).toMatch(/^Pushed/);

  pull.state = 'merged';
  await task.send('wake');
  await expect.poll(() => issue.status).toBe('Done');
  await deliver(issue);
  await issue.say('/hula approve');
  await issue.hear(/has no open task/);
  expect(await issue.tasks()).toHaveLength(1);
  expect(issue.ours().filter((text) => text.includes('accepts commands only'))).toHaveLength(1);
  expect(new Set(issue.ours()).size).toBe(issue.ours().length);

  const own = notices.filter((notice) => notice.task.id === task.id);
  expect(own.map(({ event, task: { revision } }) => `${event} ${revision}`)).toEqual([
    'review-requested 1',
    'review-requested 2',
    'review-requested 3',
    'review-requested 4',
    'review-requested 5',
  ]);
  expect(own[0].text).toMatch(
    /^<http:[^|]+\|Tell &lt;!channel&gt; &amp; @\u200ball>: Waiting for review of the files$/,
  );
});

test('a question is answered in a comment, and an approved answer is posted once', async () => {
  system.configure({ ...config, strategy: 'agent' });
  onTestFinished(() => system.configure(config));
  const issue = ticket();
  const ask = (question) => calling(['ask', { question, options: ['Keep it', 'Drop it'] }]);
  const answer = `${'It is meant so. '.repeat(600)}Ask @all.`;
  system.scripts.set(issue.body, {
    plan: [
      ask('And the comma?'),
      ask('And the name?'),
      calling(['submit', { summary: 'No fault.', answer }]),
    ],
  });
  await issue.say('/hula');
  await issue.hear(/Review the files/);
  await issue.say('/hula answer 1');
  await issue.hear(/No question waits/);
  await issue.say('/hula approve');
  await issue.hear(/@writer\s+### The agent has a question\s+And the comma\?.*1\. Keep it\n2\. Drop it/s);
  await issue.say('/hula answer 2');
  await issue.hear(/And the name\?/);
  const [task] = await issue.tasks();
  const long = `${'x'.repeat(19_997)}End`;
  await issue.say(`/hula answer ${long}`);

  await issue.hear(/Review the answer.*Approving posts the answer on the issue/s);
  expect((await task.events('resumed')).map(({ data }) => data.feedback)).toEqual(['Drop it', long]);
  expect(task.prompts('plan').at(-1)).toContain(long);
  expect(
    notices.find((notice) => notice.task.id === task.id && notice.event === 'blocked').task.question,
  ).toEqual({
    text: 'And the comma?',
    options: ['Keep it', 'Drop it'],
  });
  await issue.say('/hula approve');
  await task.workflow.result();
  expect((await task.get()).outcome).toBe('answered');
  expect(issue.ours().filter((text) => text.includes(answer.replace('@all', '`@all`')))).toHaveLength(1);
});

test('with two tasks a command must name one, and an edit of the issue is offered to each', async () => {
  const issue = ticket({ components: ['api', 'web'] });
  await issue.say('/hula');
  await issue.hear(/Review the files.*Review the files/s);
  const [first, second] = await issue.tasks();

  await issue.say('/hula approve');
  await issue.hear(/2 open tasks, so name one/);
  await issue.say('/hula frobnicate');
  await issue.hear(/There is no command `frobnicate`/);
  await issue.say(`/hula approve ${second.id}`);
  await issue.hear(/Review the plan \(revision 2\)/);
  await issue.say(`/hula back files ${second.id} Look again.`);
  await issue.hear(/Review the files \(revision 3\)/);
  expect((await first.get()).revision).toBe(1);

  await deliver(jira.touch(issue, { body: 'It should say Hi.' }));
  await issue.hear(new RegExp(`has been edited.*\`/hula refresh ${first.id}\``));
  await issue.say(`/hula refresh ${first.id}`);
  await first.until({
    status: 'review',
    revision: 3,
    changedIssue: null,
    issue: { description: 'It should say Hi.' },
  });
  expect(await second.get()).toMatchObject({
    revision: 3,
    changedIssue: { description: 'It should say Hi.' },
  });

  await issue.say(`/hula cancel ${first.id} Not this one.`);
  await issue.hear(/Cancelled: Not this one/);
});

test('a close or a lost label ends a task only if it is new, and by someone who may decide', async () => {
  const issue = ticket();
  jira.label(issue, 'hula');
  await deliver(issue);
  await issue.hear(/Review the files/);
  const [first] = await issue.tasks();

  jira.close(issue, 'stranger');
  await deliver(issue);
  await expect
    .poll(() => first.timeline())
    .toMatch(/stranger .* closed the issue, but is not on the allow-list/);
  jira.reopen(issue);

  // As if this version had first run after the label was taken off.
  const { at } = jira.unlabel(issue, 'hula');
  const since = await system.store.claims.find('stops-since', 'jira');
  await system.store.claims.replace('stops-since', 'jira', String(at + 1));
  await issue.say('/hula approve');
  await issue.hear(/Review the plan/);
  await system.store.claims.replace('stops-since', 'jira', since);
  await deliver(issue);
  await first.until({ outcome: 'cancelled' });
  expect(await first.events('done')).toMatchObject([
    {
      actor: 'writer (jira)',
      verified: true,
      text: 'Cancelled: writer (jira) took the label hula off the issue.',
    },
  ]);

  await issue.say('/hula');
  await issue.hear(/Review the files/);
  await expect.poll(issue.tasks).toHaveLength(2);
  const [, second] = await issue.tasks();
  await second.until({ status: 'review' });
  jira.label(issue, 'hula');
  jira.unlabel(issue, 'hula');
  await issue.say('/hula approve 1');
  await second.until({ stage: 'plan', status: 'review' });

  jira.comment(issue, '/hula approve 2');
  jira.close(issue);
  await deliver(issue);
  await second.until({ outcome: 'cancelled', stage: 'plan' });
  await issue.hear(/Cancelled: writer \(jira\) closed the issue/);
});

test("one task's merge closes the issue, and the other task goes on", async () => {
  const issue = ticket({ components: ['api', 'web'] });
  await issue.say('/hula');
  await issue.hear(/Review the files.*Review the files/s);
  const [first, second] = await issue.tasks();
  for (const _ of ['files', 'plan', 'code']) await first.decide('approve');
  forge.pulls.at(-1).state = 'merged';

  jira.close(issue);
  await deliver(issue);
  await expect.poll(() => second.timeline()).toContain(`that came of the merge of ${first.id}`);
  expect((await second.get()).status).toBe('review');
});

test("a task gets its project's defaults and follows changes of the issue's priority", async () => {
  const [tracker] = config.connections;
  const projects = [{ ...tracker.projects[0], reviewers: ['5b10ad'], filesWithPlan: true }];
  system.configure({ ...config, connections: [{ ...tracker, projects }, forge.connection] });
  onTestFinished(() => system.configure(config));
  const issue = ticket({ priority: { name: 'High' } });
  await issue.say('/hula');
  await issue.hear(/@5b10ad\s+### Review the files and the plan.*Holds the greeting.*Spell Hello/s);
  const [task] = await issue.tasks();
  expect(await task.get()).toMatchObject({ priority: 'high', reviewers: ['5b10ad'] });

  await task.send('assign', { priority: 'low' });
  await issue.say('/hula approve');
  await task.until({ stage: 'code', status: 'review', priority: 'low' });
  await deliver(jira.touch(issue, { priority: { name: 'Highest' } }));
  await task.until({ priority: 'urgent' });
});

test('an account that may not edit comments still tells of the end', async () => {
  const issue = ticket();
  await issue.say('/hula');
  await issue.hear(/Review the files/);
  const [task] = await issue.tasks();
  jira.faults.push(...Array(20).fill({ method: 'PUT', status: 403, message: 'No edits' }));
  onTestFinished(() => void jira.faults.splice(0));

  await task.decide('cancel');
  await task.workflow.result();
  expect(issue.ours().at(-1)).toMatch(/HULA task.*Cancelled/);
  expect(await task.timeline()).toMatch(/could not be kept up to date.*No edits/);
});

test('a tracker that refuses comments blocks no task, and is notified later', async () => {
  const issue = ticket();
  // The gate's comment is the last of a try. If the refusals ended in mid-try, it would overtake the status comment.
  jira.faults.push({ status: 403, message: 'No comments', until: /Review the files/ });
  const { body } = await system.request('POST', '/tasks', { issue: `pay-${issue.number}` });
  const task = system.task(body.id);
  expect(await task.atRest()).toMatchObject({ status: 'review', ticket: { key: `PAY-${issue.number}` } });
  await expect.poll(() => task.timeline()).toMatch(/A notification could not be sent.*No comments/);

  await expect.poll(() => jira.faults).toEqual([]);
  await task.send('wake');
  await issue.hear(/Waiting for review of revision 1.*Review the files/s);
  expect(issue.ours()).toHaveLength(2);
});

test('a comment approves only what it names, and does nothing once edited or if older than the task', async () => {
  const issue = ticket();
  jira.comment(issue, '/hula cancel', 'writer', { at: Date.now() - 60_000 });
  const task = system.task(
    (await system.request('POST', '/tasks', { issue: `PAY-${issue.number}` })).body.id,
  );
  await issue.hear(/Review the files/);
  await issue.say('/hula approve files');
  await issue.hear(/Review the plan/);
  await issue.hear(/written before the task was started/);

  await issue.say('/hula approve #1 thanks');
  await issue.hear(/That `approve` was refused/);
  await issue.say('/hula approve code');
  await issue.hear(/Revision 2 is the plan, not the code/);
  jira.comment(issue, '/hula approve 2', 'writer', { editedAt: Date.now() + 60_000 });
  await deliver(issue);
  await issue.hear(/An edited comment is not accepted/);
  expect(await task.get()).toMatchObject({ status: 'review', revision: 2 });
});

test('a cancel and a new start in one read leave a new task, though answers cannot be posted', async () => {
  const issue = ticket();
  await issue.say('/hula');
  await issue.hear(/Review the files/);
  const [first] = await issue.tasks();

  jira.faults.push({ path: `/${issue.number}/comment`, status: 403, message: 'No comments' });
  jira.comment(issue, '/hula approve', 'stranger');
  jira.comment(issue, '/hula cancel');
  await issue.say('/hula');
  await issue.hear(/Cancelled/);
  expect(await first.timeline()).toMatch(/could not be answered.*No comments/);
  await deliver(issue);
  await expect.poll(issue.tasks).toHaveLength(2);
});

test('a reviewer who is a user is mentioned by their account in the tracker', async () => {
  await system.request('POST', '/users', { name: 'lead', aliases: ['5b10ac (jira)', 'other (github)'] });
  const issue = ticket();
  await system.request('POST', '/tasks', { issue: `PAY-${issue.number}`, reviewers: ['lead'] });
  await issue.hear(/Review the files/);
  expect(JSON.stringify(issue.comments.at(-1).body)).toContain('"id":"5b10ac"');
});

test('a task whose tracker was removed from the settings says so, and the tracker is notified once it is back', async () => {
  const issue = ticket();
  const { body } = await system.request('POST', '/tasks', { issue: `PAY-${issue.number}` });
  const task = system.task(body.id);
  await issue.hear(/Review the files/);

  onTestFinished(() => system.configure(config));
  system.configure({ ...config, connections: [forge.connection] });
  expect(await task.decide('approve')).toMatchObject({ stage: 'plan', status: 'review' });
  await expect
    .poll(() => task.timeline())
    .toMatch(/A notification could not be sent.*tracker jira.*hula\.yml/);

  system.configure(config);
  await task.send('wake');
  await issue.hear(/Review the plan/);
});
