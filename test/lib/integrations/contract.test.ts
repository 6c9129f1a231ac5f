import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { checkConnections } from '../../../cli/doctor/connections.ts';
import { FORGE_TYPES, TRACKER_TYPES } from '../../../lib/config/schema.ts';
import { Mirror } from '../../../lib/git/mirror.ts';
import { readCommand } from '../../../lib/integrations/comment-commands.ts';
import { ensurePullRequest } from '../../../lib/integrations/forge.ts';
import { findForge, findTracker } from '../../../lib/integrations/index.ts';
import { ensureComment, markerOf, upsertComment } from '../../../lib/integrations/markers.ts';
import { isAuthorized } from '../../../lib/integrations/service.ts';
import { answerMessage } from '../../../lib/integrations/tickets/messages.ts';
import { openStore } from '../../../lib/store/store.ts';
import { TransientError } from '../../../lib/system/errors.ts';
import { resolveTask } from '../../../lib/tasks/start.ts';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { testSettings } from '../../support/files.ts';
import { checkTraffic } from '../../support/openapi.ts';
import { Repo } from '../../support/repo.ts';

const COMMIT = 'a'.repeat(40);
const MESSAGE = {
  markdown: '### Review\n\n- `src/a_b.js` **now**: [open](https://example.com/a)\n\n`/hula approve`',
  mentions: [{ id: 'writer', name: 'writer' }],
  marker: '0123456789abcdef',
};
const WITHOUT_LOGS = ['gitea', 'bitbucket-dc'];

/** GitLab's document declares lists as single objects, and a number as text. The adapter takes a field either way. */
const KNOWN_FAULTS =
  /^(GET|PUT) \/api\/v4\/.*answer: data(\/assignees)? must be object$|^GET \/api\/v4\/.*access_level must be string$/;
/** Bitbucket Cloud's document demands the `type` that the service refuses. */
const WRONG_DEMANDS =
  /^(POST|PUT) \/repositories\/.*\/comments\S*, request: data must have required property 'type'$/;

// Every adapter passes the same tests, against a stateful fake.
describe.each([...new Set([...FORGE_TYPES, ...TRACKER_TYPES])])('%s', (type) => {
  const isJira = type.startsWith('jira');
  const project = isJira ? 'PAY' : type === 'gitlab' ? 'group/sub/app' : 'team/app';
  let fake;
  let settings;

  const settingsWith = (env) =>
    testSettings(
      { FORGE_TOKEN, HULA_URL: 'https://hula.example.com', ...env },
      { connections: [{ ...fake.connection, projects: [{ project, repo: fake.repoUrl(project) }] }] },
    );
  beforeAll(async () => {
    fake = await startFake(type);
    settings = settingsWith({});
  });
  afterAll(() => {
    fake.stop();
    expect(fake.unexpected).toEqual([]);
    const report = process.env.SPECS && checkTraffic(process.env.SPECS, fake);
    if (report) console.log(type, report);
    if (report)
      expect(
        report.faults.filter((fault) => !KNOWN_FAULTS.test(fault) && !WRONG_DEMANDS.test(fault)),
      ).toEqual([]);
  });

  /** Changes the fake for the length of a test. */
  function having(fields) {
    Object.assign(fake, fields);
    onTestFinished(() => {
      for (const name of Object.keys(fields)) delete fake[name];
    });
  }
  const diagnose = async (env) =>
    (await checkConnections(settingsWith(env))).filter(({ name }) => name.startsWith('Connection'));

  function testDiscussion(open) {
    test('comments are read to the last page, with who is authorized', async () => {
      const { subject, handle } = await open();
      for (const user of ['writer', 'stranger', 'robot', 'writer', 'writer'])
        fake.comment(subject, `By ${user}`, user, { at: fake.lastId * 1_000 });
      const comments = await handle.listComments();
      expect(comments.map(({ text }) => text.slice(3))).toEqual([
        'writer',
        'stranger',
        'robot',
        'writer',
        'writer',
      ]);
      expect(new Set(comments.map(({ id }) => id)).size).toBe(5);
      if (!isJira)
        expect(comments[0].url).toMatch(new RegExp(`^${fake.url}/.*\\D${subject.comments[0].id}$`));
      expect(comments[2].author.isBot).toBe(type !== 'jira-dc');

      const [connection] = settings.config.connections;
      const [writer, stranger] = comments.map(({ author }) => author);
      expect([
        await isAuthorized(connection, handle, writer),
        await isAuthorized(connection, handle, stranger),
      ]).toEqual([true, false]);
      expect(await isAuthorized({ ...connection, allow: ['STRANGER'] }, handle, stranger)).toBe(true);
    });

    test('a comment whose response is lost is posted once, and is recognised as ours', async () => {
      const { handle } = await open();
      fake.faults.push({ dropsResponse: true });
      await expect(ensureComment(handle, MESSAGE)).rejects.toBeInstanceOf(TransientError);
      await ensureComment(handle, MESSAGE);

      const comments = await handle.listComments();
      expect(comments.map(markerOf)).toEqual([MESSAGE.marker]);
      expect(comments[0].text).toMatch(
        /^@\W?writer\b.*### Review.*`src\/a_b.js` \*\*now\*\*: \[open\]\(https:\/\/example.com\/a\)/s,
      );
      expect(readCommand(comments[0].text)).toMatchObject({ verb: 'approve' });
    });

    test('a comment is kept up to date in place, is posted again if deleted, and is never a copy of it', async () => {
      const { subject, handle } = await open();
      const status = (markdown) => upsertComment(handle, { ...MESSAGE, markdown });
      const written = () => subject.comments.map(({ user, edits = 0 }) => `${user} ${edits}`);
      fake.faults.push({ dropsResponse: true });
      await expect(status(MESSAGE.markdown)).rejects.toBeInstanceOf(TransientError);
      await status(MESSAGE.markdown);
      expect(written()).toEqual(['hula 0']);

      fake.comment(subject, subject.comments[0].body, 'writer', { at: 1_000 });
      for (const _ of [1, 2]) await status('Planning');
      expect(written()).toEqual(['hula 1', 'writer 0']);
      expect((await handle.listComments()).find(({ author }) => author.id === 'hula').text).toContain(
        'Planning',
      );
      if (isJira) expect(subject.comments[0].isInternal).toBe(true);

      subject.comments.shift();
      await status(MESSAGE.markdown);
      expect(written()).toEqual(['writer 0', 'hula 0']);
      if (isJira) expect(subject.comments[1].isInternal).toBe(true);
    });

    test('a token that may not ask whose it is knows its comments by the first that it posts', async () => {
      const shared = settings;
      settings = settingsWith({});
      having({ hidesSelf: true });
      onTestFinished(() => {
        settings = shared;
      });
      const { subject, handle } = await open();
      fake.comment(
        subject,
        `Mine\n\n${type === 'jira-dc' ? `{{hula:${MESSAGE.marker}}}` : `\`hula:${MESSAGE.marker}\``}`,
      );
      for (const markdown of ['Planning', 'Coding']) await upsertComment(handle, { ...MESSAGE, markdown });
      expect(subject.comments.map(({ user, edits = 0 }) => `${user} ${edits}`)).toEqual([
        'writer 0',
        'hula 1',
      ]);
    });

    test('a rate limit is waited out, and a failing list is an error', async () => {
      const { handle } = await open();
      fake.faults.push(
        { method: 'GET', status: 429, headers: { 'retry-after': '90' } },
        { method: 'GET', status: 400, message: 'Bad query' },
      );
      await expect(handle.listComments()).rejects.toMatchObject({ retryAfterMs: 90_000 });
      await expect(handle.listComments()).rejects.toThrow('Bad query');
    });
  }

  if (FORGE_TYPES.includes(type))
    describe('as a forge', () => {
      const forge = () => findForge(settings, fake.repoUrl(project));
      const request = (fields) => ({
        branch: `hula/b-${++fake.lastId}`,
        base: 'main',
        title: 'Title',
        body: 'Body',
        isDraft: false,
        reviewers: [],
        ...fields,
      });
      async function open(fields, warn) {
        const { number } = await ensurePullRequest(forge(), request(fields), warn);
        return { subject: fake.pull(project, number), handle: forge().pullRequest(number) };
      }
      testDiscussion(open);

      test('git gets the token in the form that it wants', async () => {
        const remote = fake.host(Repo.create({ 'a.txt': '' }), project);
        expect(await new Mirror(remote.url, settings).resolveBase(null)).toEqual({
          commit: remote.git('rev-parse', 'HEAD'),
          branch: 'main',
        });
      });

      test("a lost response gives one pull request, a person's edit stays, and its end is seen", async () => {
        const wanted = request();
        fake.faults.push({ dropsResponse: true });
        const opened = await ensurePullRequest(forge(), wanted);
        const pull = fake.pull(project, opened.number);
        expect(pull).toMatchObject({
          head: wanted.branch,
          base: 'main',
          title: 'Title',
          body: 'Body',
          draft: false,
        });

        for (const state of ['open', 'merged', 'closed']) {
          Object.assign(pull, { state, title: 'Edited' });
          expect(await ensurePullRequest(forge(), wanted)).toEqual(opened);
          expect([pull.title, await forge().pullRequest(opened.number).read()]).toEqual([
            'Edited',
            { state, base: 'main' },
          ]);
        }
        expect(fake.pulls.filter(({ head }) => head === wanted.branch)).toHaveLength(1);
      });

      test('it can be a draft with reviewers, and opens even if those are refused', async () => {
        expect((await open({ isDraft: true, reviewers: ['writer'] })).subject).toMatchObject({
          draft: true,
          reviewers: ['writer'],
        });
        const warnings = [];
        expect(
          (await open({ reviewers: ['nobody'] }, (text) => warnings.push(text))).subject.reviewers,
        ).toEqual([]);
        expect(warnings).toHaveLength(1);
      });

      test('a comment on a line says which, and on which side', async () => {
        const { subject, handle } = await open();
        fake.comment(subject, 'New', 'writer', { path: 'a.js', line: 3, at: 1_000 });
        fake.comment(subject, 'Old', 'writer', { path: 'a.js', line: 5, isOld: true, at: 2_000 });
        expect(await handle.listComments()).toMatchObject([
          { text: 'New', path: 'a.js', line: 3, side: 'new' },
          { text: 'Old', path: 'a.js', line: 5, side: 'old' },
        ]);
      });

      test('failing CI is listed, with its log where there is one', async () => {
        const { number } = fake.addPull(project, { head: 'tested', base: 'main' });
        expect(await forge().listFailures(COMMIT, number)).toEqual([]);
        for (const name of ['a', 'b', 'lint']) fake.setStatus(COMMIT, name, name === 'lint');
        fake.setStatus(COMMIT, 'test', true, 'Expected 1');
        const failures = await forge().listFailures(COMMIT, number);
        const logs = await Promise.all(
          failures.map(async ({ name, readLog }) => [name, (await readLog?.()) ?? '']),
        );
        expect(Object.fromEntries(logs)).toEqual({
          lint: '',
          test: WITHOUT_LOGS.includes(type) ? '' : 'Expected 1',
        });
      });

      test.runIf(['github', 'gitea'].includes(type))(
        'the doctor faults a read-only token, though its owner may push',
        async () => {
          having({ hasReadOnlyToken: true });
          expect(await diagnose({})).toMatchObject([
            { level: 'error', detail: `it cannot push in ${project}` },
          ]);
        },
      );

      test.runIf(type === 'bitbucket-dc')(
        'a token that may not list builds sees no failures, and the doctor warns',
        async () => {
          having({ isUnlicensed: true });
          expect(await forge().listFailures(COMMIT, 1)).toEqual([]);
          expect(await diagnose({})).toMatchObject([
            { level: 'warning', detail: expect.stringContaining('so failing CI starts no revision') },
          ]);
        },
      );

      describe.runIf(type === 'gitlab')('on GitLab', () => {
        test('a branch that the API does not know yet is tried again, with its reviewers', async () => {
          const wanted = request({ reviewers: ['writer'] });
          having({ unseenBranch: wanted.branch });
          await expect(ensurePullRequest(forge(), wanted)).rejects.toBeInstanceOf(TransientError);
          fake.faults.push({ status: 400, message: 'title is too long' });
          await expect(forge().createPullRequest(wanted)).rejects.not.toBeInstanceOf(TransientError);
        });

        test('a later pipeline clears a failure', async () => {
          const { subject } = await open();
          const commit = 'e'.repeat(40);
          for (const [name, hasFailed] of [
            ['a', true],
            ['b', false],
            ['a', false],
            ['b', true],
          ])
            fake.setStatus(commit, name, hasFailed);
          expect(await forge().listFailures(commit, subject.number)).toMatchObject([{ name: 'b' }]);
        });

        test('a reaction is no edit, unless GraphQL does not say', async () => {
          const { subject, handle } = await open();
          fake.comment(subject, '/hula approve', 'writer', { at: 1_000, reactedAt: 9_000 });
          fake.comment(subject, '/hula approve', 'writer', { at: 2_000, editedAt: 7_000, reactedAt: 9_000 });
          const editTimes = async () => (await handle.listComments()).map(({ editedAt }) => editedAt);
          expect(await editTimes()).toEqual([1_000, 7_000]);
          fake.faults.push({ path: '/graphql', status: 403 });
          expect(await editTimes()).toEqual([9_000, 7_000]);
        });

        test('the doctor passes access that comes through a shared group', async () => {
          having({ isShared: true });
          expect(await diagnose({})).toMatchObject([{ level: 'ok' }]);
        });
      });

      test.runIf(type === 'gitlab')(
        'a pipeline on the merged result counts for the commit that it merges',
        async () => {
          const [head, merged, later] = ['b', 'c', 'd'].map((digit) => digit.repeat(40));
          const { number } = fake.addPull(project, {
            head: 'merged',
            base: 'main',
            tested: { sha: merged, parent: head },
          });
          fake.setStatus(merged, 'test', true);
          expect(await forge().listFailures(head, number)).toMatchObject([{ name: 'test' }]);
          expect(await forge().listFailures(later, number)).toEqual([]);
        },
      );
    });

  if (TRACKER_TYPES.includes(type))
    describe('as a tracker', () => {
      const tracker = () => findTracker(settings, settings.config.connections[0]);
      const keyOf = ({ number }) => `${project}${isJira ? '-' : '#'}${number}`;
      function open(fields) {
        const subject = fake.addIssue(project, fields);
        return { subject, handle: tracker().issue(keyOf(subject)) };
      }
      testDiscussion(open);

      test('an answer is posted whole, and nothing in it takes effect', async () => {
        const { subject, handle } = open();
        const words = 'It is meant so. '.repeat(600);
        const answer = `Ask @all or [~admin].\n/close\n/hula cancel\nFixes #1\n\n\`\`\`js\na  *b*\n\`\`\`\n\n${words}End.`;
        const markdown = answerMessage({ task: { id: 'a' }, url: 'https://example.com/a' }, answer, 'writer');
        await ensureComment(handle, { ...MESSAGE, markdown, mentions: [] });

        const [{ text }] = await handle.listComments();
        expect(text).toMatch(/Ask `@all` or.*`\/close`.*`\/hula` cancel.*Fixes `#1`.*\na {2}\*b\*\n/s);
        expect(text).toContain(`${words}End.`);
        expect(readCommand(text)).toBeUndefined();
        expect(JSON.stringify(subject.comments[0].body)).not.toMatch(
          type === 'jira-dc' ? / \[~/ : /"mention"| @all/,
        );
      });

      test('an issue is found by its key or its link, and includes comments and related issues', async () => {
        const parent = fake.addIssue(project, { title: 'Greetings', body: 'All of them' });
        const { subject, handle } = open({
          body: 'It says Helo.',
          acceptance: 'It says Hello.',
          assignee: 'writer',
          links: [parent],
        });
        fake.comment(subject, 'In greet.js\n\n/hula group Twice');
        fake.comment(subject, '/hula approve');
        const { url, assignees } = await handle.read();
        expect(assignees).toMatchObject([{ id: 'writer' }]);

        const store = await openStore(settings);
        onTestFinished(() => store.close());
        for (const issue of [keyOf(subject).toLowerCase(), `<${url}?tab=x#comment-5>`]) {
          const resolved = await resolveTask(store, settings, { issue });
          expect(resolved).toMatchObject({
            repo: fake.repoUrl(project),
            issue: { key: keyOf(subject), title: 'Fix the greeting' },
            ticket: { url },
          });
          expect(resolved.issue.description).toMatch(
            /^It says Helo\.\n.*writer wrote\n\nIn greet.js\n\nTwice\n\n## Related.*Greetings\n\nAll of them$/s,
          );
          expect(resolved.issue.description.includes('## Acceptance criteria\n\nIt says Hello.')).toBe(
            isJira,
          );
        }
        await expect(resolveTask(store, settings, { issue: keyOf({ number: 1 }) })).rejects.toMatchObject({
          code: 'issue-not-found',
        });
        await expect(
          resolveTask(store, settings, { issue: url.replace('127.0.0.1', 'example.com') }),
        ).rejects.toMatchObject({ code: 'no-tracker' });
      });

      test('what the service shows of a text reaches the planner, and what it hides does not', async () => {
        const shown =
          'It stops at <!-- in a script tag.\n\nRename old --> new, as in /^[^@]+@[^@]+$/! See config.json!';
        const { subject } = open({ body: `${shown}\n\nA <!-- note --> here.` });
        const store = await openStore(settings);
        onTestFinished(() => store.close());
        const { issue } = await resolveTask(store, settings, { issue: keyOf(subject) });
        expect([issue.description, issue.attachments]).toEqual([
          `${shown}\n\nA ${isJira ? '<!-- note -->' : ''} here.`,
          undefined,
        ]);
      });

      test('it reports who added a label, and which issues have changed', async () => {
        for (const issue of fake.issues) issue.updatedAt = 0;
        const [{ subject, handle }, ...others] = [open(), open(), open()];
        for (const [label, user] of [
          ['a', 'writer'],
          ['b', 'writer'],
          ['Hula', 'stranger'],
        ])
          fake.label(subject, label, user);
        expect(await handle.findLabelEvent('hula')).toMatchObject({ by: { id: 'stranger' } });

        const ids = await Promise.all(
          [handle, ...others.map((other) => other.handle)].map(async (issue) => (await issue.read()).id),
        );
        fake.label(others[1].subject, 'P0');
        expect(await tracker().listChanged(project, Date.now() - 600_000)).toEqual(
          ids.map((id, index) => ({ id, priority: index === 2 ? 'urgent' : undefined })),
        );
      });

      test('it reports who closed an issue or took its label off, for as long as that stands', async () => {
        const { subject, handle } = open();
        const stops = async () =>
          (await handle.listStopEvents('hula')).map(({ kind, by }) => `${kind} ${by.id}`);
        fake.label(subject, 'other');
        fake.unlabel(subject, 'other');
        expect(await stops()).toEqual([]);

        fake.label(subject, 'Hula');
        fake.unlabel(subject, 'Hula', 'stranger');
        fake.close(subject, 'stranger');
        fake.reopen(subject);
        expect(await stops()).toEqual(['unlabelled stranger']);

        fake.close(subject, 'writer', { commit: COMMIT, at: Date.now() + 1_000 });
        expect(await stops()).toEqual(['unlabelled stranger', 'closed writer']);
        fake.label(subject, 'Hula');
        const [closed, ...others] = await handle.listStopEvents('hula');
        expect([!!closed.isFromCode, others]).toEqual([!isJira, []]);
      });

      test.runIf(!isJira)('an issue is closed once', async () => {
        const { subject, handle } = open();
        for (const _ of [1, 2]) await handle.close();
        expect([(await handle.read()).isOpen, subject.events.length]).toEqual([false, 1]);
      });

      test('an issue has the priority of its field, or else of its labels', async () => {
        const priorityOf = async (priority, label) => {
          const { subject, handle } = open({ priority });
          fake.label(subject, label);
          return (await handle.read()).priority;
        };
        expect([await priorityOf(null, 'bug'), await priorityOf(null, 'P1')]).toEqual([undefined, 'high']);
        if (!isJira) return;
        expect(await priorityOf({ name: 'Lowest' }, 'P1')).toBe('low');
        expect(
          await priorityOf({ name: 'Höchste', iconUrl: '/images/icons/priorities/highest_new.svg' }, 'bug'),
        ).toBe('urgent');
      });

      test.runIf(isJira)('an internal note of Service Management is private', async () => {
        const { subject, handle } = open();
        for (const isInternal of [true, false]) fake.comment(subject, 'Note', 'writer', { isInternal });
        expect(await handle.listComments()).toMatchObject([{ isPrivate: true }, { isPrivate: false }]);
      });

      if (isJira)
        test('linking and transitioning are idempotent', async () => {
          const { subject, handle } = open();
          fake.faults.push({ status: 409, message: 'Changed by someone else' });
          await expect(handle.transition('in review')).rejects.toBeInstanceOf(TransientError);
          for (const _ of [1, 2]) {
            await handle.linkPullRequest({ url: 'https://example.com/1' }, 'Pull request 1');
            expect(await handle.transition('in review')).toBe(true);
          }
          expect([
            subject.status,
            Object.values(subject.remoteLinks),
            await handle.transition('Nope'),
          ]).toEqual(['In Review', [{ url: 'https://example.com/1', title: 'Pull request 1' }], false]);
        });
    });

  test('the doctor passes a good token, names what a weak one needs, and quotes the refusal of a wrong one', async () => {
    expect(await diagnose({})).toMatchObject([{ level: 'ok' }]);
    expect(await diagnose({ FORGE_TOKEN: 'wrong' })).toMatchObject([
      { level: 'error', detail: expect.stringContaining('401') },
    ]);
    fake.writers.shift();
    expect((await diagnose({}))[0]).toMatchObject({
      level: 'error',
      fix: expect.stringMatching(/^It needs .*(scope|write|permission)/),
    });
  });
});
