import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { takeComments } from '../../../activities/publish/review-comments.ts';
import { TOO_LARGE, TOO_MANY } from '../../../contracts/attachments.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { FORGE_TYPES, TRACKER_TYPES } from '../../../lib/config/schema.ts';
import { findMentions } from '../../../lib/integrations/attachments/mentions.ts';
import { findForge, findTracker } from '../../../lib/integrations/index.ts';
import { composeIssue } from '../../../lib/integrations/issue-text.ts';
import { readTicket } from '../../../lib/integrations/tickets/read-ticket.ts';
import { openStore } from '../../../lib/store/store.ts';
import { sha256 } from '../../../lib/system/hash.ts';
import { addTask } from '../../../lib/tasks/create.ts';
import { changedIssueOf, issueOf } from '../../../lib/tasks/view.ts';
import { FORGE_TOKEN, startFake } from '../../support/fakes/index.ts';
import { testSettings } from '../../support/files.ts';
import { PNG, picture } from '../../support/images.ts';

const UUID = '0b9a6b51-1c4a-4f58-9c8e-2c2b1a0e1d11';
const signal = new AbortController().signal;
const paragraphs = (...texts) => texts.join('\n\n');

let store;
beforeAll(async () => {
  store = await openStore(testSettings());
});
afterAll(() => store.close());

/** A stand-in with a connection to it. No test may send it a request that it does not know, or its storage the token. */
function useService(type) {
  const isJira = type.startsWith('jira');
  const project = isJira ? 'PAY' : 'team/app';
  const service = { project, isJira, steps: 0 };
  beforeAll(async () => {
    const fake = await startFake(type);
    const projects = [{ project, repo: fake.repoUrl(project) }];
    const settings = testSettings({ FORGE_TOKEN }, { connections: [{ ...fake.connection, projects }] });
    Object.assign(service, { fake, settings, connection: settings.config.connections[0] });
  });
  beforeEach(() => {
    service.fake.downloads.length = 0;
    return () => {
      expect(service.fake.unexpected).toEqual([]);
      expect(service.fake.downloads.filter(({ isInStorage, hasToken }) => isInStorage && hasToken)).toEqual(
        [],
      );
    };
  });
  afterAll(() => service.fake.stop());

  const keyOf = ({ number }) => `${project}${isJira ? '-' : '#'}${number}`;
  return Object.assign(service, {
    /** An issue with files. `write` gets what the service's editor writes for each. */
    issueWith(files, write = paragraphs) {
      const { fake } = service;
      const subject = fake.addIssue(project);
      const attached = Object.entries(files).map(([name, file]) =>
        fake.attach(subject, name, file.bytes ?? file, file.bytes && file),
      );
      return Object.assign(subject, { attached, body: write(...attached.map(fake.show)) });
    },
    async compose(subject, options) {
      const { settings, connection } = service;
      const tracker = findTracker(settings, connection);
      const handle = tracker.issue(keyOf(subject));
      const reading = {
        connection,
        tracker,
        issue: await handle.read(),
        comments: await handle.listComments(),
      };
      return (await composeIssue(reading, { blobs: store.blobs, ...options })).issue;
    },
    read(subject, key = `step-${++service.steps}`) {
      const { settings, connection } = service;
      return readTicket({ store, settings, connection, key, signal }, { id: keyOf(subject) });
    },
    async start(subject) {
      service.fake.comment(subject, '/hula');
      const [{ taskId }] = await service.read(subject);
      service.fake.downloads.length = 0;
      return store.tasks.get(taskId);
    },
  });
}

const contentsOf = ({ attachments = [] }) =>
  attachments.map(({ name, blob, unread }) => [name, unread ?? blob]);
const reasonsOf = ({ attachments }) => attachments.map(({ unread }) => unread);

test.each([
  [
    '![a](1) [b](2 "title") <https://x.test/3>, and https://x.test/4.',
    ['!1', '2', 'https://x.test/3', 'https://x.test/4'],
  ],
  ['![a][one] [b][Two]\n\n[one]: 1\n[two]: <2 3>', ['!1', '2 3']],
  [
    '<details>\n<IMG alt="a > b"\n src=\'1?a&amp;b\'><a href=2>\nhttps://x.test/3\n</details>',
    ['!1?a&b', '2', 'https://x.test/3'],
  ],
  ['| <img src="1"> | https://x.test/2|\n\n> - [![a](3)](4)', ['!1', 'https://x.test/2', '4', '!3']],
  ['`![a](1)`\n\n```\n![a](2)\n```\n\n    ![a](3)\n\n- ~~~\n  https://x.test/4\n  ~~~', []],
  ['a <!-- <img src="1"> -->\n\n<pre><img src="2"></pre>\n\n<!--\n\n![a](3)', []],
])('%j links to %j', (markdown, links) => {
  expect(findMentions(markdown).map(({ link, isEmbedded }) => (isEmbedded ? '!' : '') + link)).toEqual(links);
});

describe.each(TRACKER_TYPES)('the files of an issue on %s', (type) => {
  const service = useService(type);
  const hasList = ['gitea', 'jira', 'jira-dc'].includes(type);

  test('come from its description and its comments, once each and with names of their own', async () => {
    const subject = service.issueWith(
      { 'image.png': picture('a'), 'server log.txt': 'Error 1' },
      (image, log) => paragraphs('Before', image, log, 'Again', image),
    );
    // In Data Center a text knows a file only by its name.
    const second = type === 'jira-dc' ? 'Image.png' : 'image.png';
    service.fake.commentWith(subject, { [second]: picture('b') }, (image) => image, 'stranger');

    const issue = await service.compose(subject);
    expect(contentsOf(issue).map(([name, blob]) => [name.toLowerCase(), blob])).toEqual([
      ['image.png', sha256(picture('a'))],
      ['server log.txt', sha256('Error 1')],
      ['image-2.png', sha256(picture('b'))],
    ]);
    const [image, log, other] = issue.attachments.map(({ name }) => `[attachment: ${name}]`);
    expect(issue.description).toBe(
      paragraphs('Before', image, log, 'Again', image, '## Comments', '### stranger wrote', other),
    );
    expect(service.fake.downloads.filter(({ isInStorage }) => !isInStorage)).toHaveLength(3);
  });

  test("do not come from bots, commands, private comments or HULA's own", async () => {
    const { fake } = service;
    const subject = service.issueWith({});
    const file = (name) => ({ [`${name}.log`]: name });
    if (type !== 'jira-dc') fake.commentWith(subject, file('bot'), paragraphs, 'robot');
    fake.commentWith(subject, file('command'), (log) => paragraphs('/hula revise', log));
    fake.commentWith(subject, file('own'), (log) => paragraphs(log, 'hula:0123456789abcdef'), 'hula');
    if (!['github', 'gitea'].includes(type))
      fake.commentWith(subject, file('private'), paragraphs, 'writer', { isPrivate: true });

    expect(await service.compose(subject)).toMatchObject({ description: '', attachments: undefined });
    expect(fake.downloads).toEqual([]);
  });

  test('are named as unread if they belong to another project, or the service denies them', async () => {
    const { fake } = service;
    const secret = fake.attach(fake.addIssue('team/secrets'), 'keys.txt', 'Secret');
    const subject = service.issueWith({ 'gone.log': { bytes: 'a', answers: [{ status: 403 }] } }, (log) =>
      paragraphs(fake.show(secret), log),
    );
    expect(reasonsOf(await service.compose(subject))).toEqual([
      expect.stringMatching(/another repository|not attached here|only this project's/),
      expect.stringMatching(/^the connection may not read it \(403/),
    ]);
    expect(await store.blobs.find(sha256('Secret'))).toBeUndefined();
  });

  test.runIf(hasList)('need not be mentioned, and are not fetched if their size is too large', async () => {
    const subject = service.issueWith(
      { trace: 'At line 1', 'dump.log': { bytes: 'a', size: LIMITS.attachmentBytes + 1 } },
      () => 'No link',
    );
    expect(contentsOf(await service.compose(subject))).toEqual([
      ['trace.txt', sha256('At line 1')],
      ['dump.log', TOO_LARGE],
    ]);
    expect(service.fake.downloads.filter(({ isInStorage }) => !isInStorage)).toHaveLength(1);
  });

  test('go with a command, which is the same on a retry and fetches nothing if it is refused', async () => {
    const { fake } = service;
    const subject = service.issueWith({ 'image.png': picture('issue') });
    await service.start(subject);
    const name = type === 'jira-dc' ? 'Image.png' : 'image.png';
    fake.commentWith(subject, { [name]: picture('feedback'), 'a.log': 'Above' }, (image, log) =>
      paragraphs(log, '/hula revise Like this:', image),
    );

    const dispatches = await service.read(subject, 'retried');
    const [{ signal, payload }] = dispatches;
    expect([dispatches.length, signal, payload.feedback.toLowerCase()]).toEqual([
      1,
      'revise',
      '[attachment: a.log]\n\nlike this:\n\n[attachment: image-2.png]',
    ]);
    expect(payload.attachments.map(({ blob }) => blob)).toEqual([
      sha256('Above'),
      sha256(picture('feedback')),
    ]);

    fake.downloads.length = 0;
    expect(await service.read(subject, 'retried')).toEqual(dispatches);
    for (const [command, user] of [
      ['revise', 'stranger'],
      ['answer', 'writer'],
      ['approve 7', 'writer'],
      ['resume', 'writer'],
    ])
      fake.commentWith(
        subject,
        { [`${user}-${fake.lastId}.log`]: 'a' },
        (log) => paragraphs(`/hula ${command}`, log),
        user,
      );
    fake.comment(subject, '/hula');
    const [resume, ...others] = await service.read(subject);
    expect([reasonsOf(resume.payload), others, fake.downloads]).toEqual([
      [expect.stringMatching(/not ready/)],
      [],
      [],
    ]);
  });

  test.runIf(type !== 'github' && type !== 'gitea')(
    'are only named if their command is in a private comment, and the gate warns of its other text',
    async () => {
      const subject = service.issueWith({});
      const task = await service.start(subject);
      service.fake.commentWith(
        subject,
        { 'a.log': 'a' },
        (log) => paragraphs('Between us', '/hula revise', log),
        'writer',
        { isPrivate: true },
      );
      const [{ payload }] = await service.read(subject);
      expect(payload.feedback).not.toContain('Between us');
      expect(await store.timeline.list(task.id, { types: ['note'] })).toMatchObject([
        { text: expect.stringContaining('a new private comment'), data: { isWarning: true } },
      ]);
      expect([reasonsOf(payload), service.fake.downloads]).toEqual([
        [expect.stringMatching(/(private|restricted) comment/)],
        [],
      ]);
    },
  );

  test('are noticed when they are added later, and a refresh brings them', async () => {
    const { fake } = service;
    const subject = service.issueWith({ 'first.log': 'First' });
    const task = await service.start(subject);
    expect(contentsOf(await issueOf(store, task, {}))).toEqual([['first.log', sha256('First')]]);
    fake.comment(subject, 'Me too', 'stranger');
    expect([await service.read(subject), fake.downloads]).toEqual([[], []]);

    const add = (name, user) =>
      fake.commentWith(subject, { [name]: name }, paragraphs, user) && service.read(subject);
    expect(await add('second.log', 'stranger')).toMatchObject([{ signal: 'wake' }]);
    expect(await add('third.log', 'stranger')).toEqual([]);
    expect(await add('fourth.log', 'writer')).toMatchObject([{ signal: 'wake' }]);
    if (hasList) fake.attach(subject, 'fifth.log', 'Fifth');
    expect(await service.read(subject)).toHaveLength(hasList ? 1 : 0);

    fake.downloads.length = 0;
    fake.comment(subject, '/hula refresh');
    const [{ payload }] = await service.read(subject);
    expect(payload.issue.attachments).toEqual((await changedIssueOf(store, task)).attachments);
    expect([payload.issue.attachments.length, fake.downloads]).toEqual([hasList ? 5 : 4, []]);
  });

  test('do not make a task from before attachments look edited', async () => {
    const { fake, settings, connection, project, isJira } = service;
    const subject = service.issueWith({ 'a.png': PNG, 'b.log': 'b' });
    const { id, key, url, title } = await findTracker(settings, connection)
      .issue(isJira ? `${subject.number}` : `${project}#${subject.number}`)
      .read();
    const description = isJira
      ? `[attachment: a.png]\n\n[attachment${type === 'jira' ? '' : ': b.log'}]`
      : subject.body;
    const version = sha256(JSON.stringify([title, description, ''])).slice(0, 16);
    const request = {
      repo: fake.repoUrl(project),
      issue: { key, title, description },
      ticket: { connection: connection.name, id, key, url, project, version },
    };
    await addTask(store, settings, request, { requester: 'writer', isVerified: true });

    expect([await service.read(subject), fake.downloads]).toEqual([[], []]);
    subject.title = 'Edited';
    expect(await service.read(subject)).toHaveLength(1);
  });
});

describe.each(FORGE_TYPES)('a screenshot on a pull request on %s', (type) => {
  const service = useService(type);

  test('is feedback by itself, on a line too, unless it is from a stranger', async () => {
    const { fake, settings, project } = service;
    const repo = fake.repoUrl(project);
    const pull = fake.addPull(project, { head: 'a', base: 'main' });
    const { task } = await addTask(
      store,
      settings,
      { repo, issue: { title: type, description: '' } },
      { requester: 'writer' },
    );
    const progress = { ...task.progress, stage: 'pull-request', status: 'review', revision: 1 };
    await store.tasks.project(task.id, 1, progress, []);

    // On Gitea a comment need not mention its files.
    const write = (image) => (type === 'gitea' ? '' : image);
    fake.commentWith(pull, { 'theirs.png': picture('theirs') }, write, 'stranger');
    fake.commentWith(pull, { 'image.png': picture('whole') }, write, 'writer', { at: 1_000 });
    fake.commentWith(pull, { 'image.png': picture('line') }, (image) => `Not ${image}`, 'writer', {
      path: 'a.js',
      line: 2,
    });
    const step = { store, settings, task, key: 'poll', signal };
    await takeComments(
      step,
      { revision: 1, wantsNews: true },
      findForge(settings, repo).pullRequest(pull.number),
    );

    const [whole, line, ...others] = (await store.timeline.list(task.id, { types: ['revised'] })).map(
      ({ data }) => data,
    );
    const expected = (text) =>
      type === 'bitbucket' ? expect.stringMatching(/no API/) : sha256(picture(text));
    expect([contentsOf(whole), contentsOf(line), others]).toEqual([
      [[expect.stringMatching(/^image.png$/i), expected('whole')]],
      [[expect.stringMatching(/^image-2.png$/i), expected('line')]],
      [],
    ]);
    expect(line.comments).toMatchObject([
      { path: 'a.js', text: `Not [attachment: ${line.attachments[0].name}]` },
    ]);
    expect(await store.blobs.find(sha256(picture('theirs')))).toBeUndefined();
  });
});

describe('a download', () => {
  const service = useService('gitlab');
  const fetchAfter = async (answers, options) =>
    (await service.compose(service.issueWith({ 'a.log': { bytes: 'Log', answers } }), options))
      .attachments[0];
  const redirect = (location) => ({ status: 302, headers: { location } });

  function endless(response) {
    const chunk = Buffer.alloc(1024 ** 2, 'a');
    const write = () => response.write(chunk, (error) => error || write());
    write();
  }

  test.each([
    [
      'announces too many bytes',
      (response) => response.writeHead(200, { 'content-length': 1e9 }).write('a'),
      TOO_LARGE,
    ],
    ['never ends', endless, TOO_LARGE],
    [
      'is a sign-in page',
      { headers: { 'content-type': 'text/html' }, body: 'Sign in' },
      /a web page instead/,
    ],
    ['is a page that claims to be text', { body: '\n<!DOCTYPE html>' }, /a web page instead/],
    ['is missing', { status: 404 }, /deleted.*GitLab 17\.4/],
    ['redirects to a file', redirect('file:///a.log'), /not safe to follow/],
    ['asks for a long wait', { status: 429, headers: { 'retry-after': '3600' } }, /answered 429/],
  ])('that %s is not tried again', async (_, answer, reason) => {
    expect(await fetchAfter([answer])).toMatchObject({ blob: null, unread: expect.stringMatching(reason) });
    expect(service.fake.downloads).toHaveLength(1);
  });

  test('takes an attached HTML file', async () => {
    const headers = { 'content-type': 'text/html', 'content-disposition': 'attachment' };
    expect(await fetchAfter([{ headers, body: '<html>' }])).toMatchObject({ blob: sha256('<html>') });
  });

  test('is tried three times, and never kept in part', async () => {
    const broken = (response) =>
      response.writeHead(200, { 'content-length': 3 }).write('L', () => response.destroy());
    const busy = { status: 503, headers: { 'retry-after': '0.001' } };
    expect(await fetchAfter([broken, busy])).toMatchObject({ blob: sha256('Log') });
    expect(await fetchAfter([busy, busy, busy])).toMatchObject({
      unread: 'it could not be fetched: the service answered 503',
    });
  });

  test('ends at the time limit, but a stopped worker records nothing', async () => {
    expect(await fetchAfter([() => {}], { timeLimitMs: 50 })).toMatchObject({
      unread: 'it could not be fetched in time',
    });
    const worker = new AbortController();
    await expect(
      fetchAfter([() => worker.abort(new Error('Stopped'))], { signal: worker.signal }),
    ).rejects.toThrow('Stopped');
  });

  test('follows a few redirects, and with no token even on the same host', async () => {
    const { fake } = service;
    const other = fake.attach(fake.addIssue('team/secrets'), 'b.log', 'b');
    expect(
      await fetchAfter([redirect(`/hub/api/v4/projects/team%2Fsecrets/uploads/${other.secret}/b.log`)]),
    ).toMatchObject({ blob: null });
    expect(fake.downloads.map(({ hasToken }) => hasToken)).toEqual([true, false]);

    const loop = redirect(`${fake.storageUrl}/file/${other.id}?signature=${other.secret}`);
    other.answers = Array(9).fill(loop);
    expect(await fetchAfter([loop])).toMatchObject({ unread: 'the service redirects more than 3 times' });
    expect(other.answers).toHaveLength(6);
  });

  test('is made for only so many files, and only so many more are named', async () => {
    const files = Object.fromEntries(Array.from({ length: 120 }, (_, index) => [`${index}.log`, 'a']));
    const { attachments } = await service.compose(service.issueWith(files));
    expect(reasonsOf({ attachments })).toEqual([...Array(20).fill(undefined), ...Array(80).fill(TOO_MANY)]);
    expect([attachments.at(-1).name, service.fake.downloads.length]).toEqual(['21 more files', 20]);
  });
});

describe.each(['github', 'gitea', 'gitlab', 'jira-dc'])('on %s, a link', (type) => {
  const service = useService(type);

  test('cannot send HULA to another host, or to another path on the same one', async () => {
    const { url, storageUrl } = service.fake;
    const secret = 'a'.repeat(32);
    const links = [
      `${storageUrl}/hub/user-attachments/assets/${UUID}`,
      `${storageUrl}/storage/user/1/files/${UUID}?token=a`,
      `${storageUrl}/hub/attachments/${UUID}`,
      `${storageUrl}/hub/uploads/${secret}/a.png`,
      `${storageUrl}/hub/secure/attachment/1/a.png`,
      `${url.replace('/hub', '')}@${storageUrl.slice(7)}/hub/user-attachments/assets/${UUID}`,
      `${url}/api/v3/user.png`,
      `${url}/team/secrets/raw/main/a.png`,
      `${url}/team/secrets/files/1/a.png`,
      `${url}/team/secrets/uploads/${secret}/a.png`,
      `${url}/attachments/${UUID}/../../api/v1/a.png`,
      `${url}/secure/attachment/1/a.png`,
      ...[
        '..%2F..%2Fa.png',
        '%2e%2e',
        '%252e%252e%252fa.png',
        '..%5Ca.png',
        '..;a.png',
        '../../../a.png',
      ].flatMap((name) => [`${url}/user-attachments/files/1/${name}`, `${url}/uploads/${secret}/${name}`]),
    ];
    const body = links
      .map((link) => (type === 'jira-dc' ? `!${link}! ${link}` : `![](${link}) ${link}`))
      .join('\n\n');
    const { attachments } = await service.compose(service.issueWith({}, () => body));
    expect(attachments.length).toBeGreaterThan(12);
    expect([attachments.filter(({ blob }) => blob), service.fake.downloads]).toEqual([[], []]);
  });

  test('to another site stays in the text, and is named only if it shows an image', async () => {
    const [image, page] = ['a.png', 'b.png'].map((name) => `${service.fake.storageUrl}/${name}`);
    const issue = await service.compose(
      service.issueWith({}, () => `${type === 'jira-dc' ? `!${image}!` : `![](${image})`} ${page}`),
    );
    expect(issue.description).toBe(`[attachment: a.png] (${image}) ${page}`);
    expect(contentsOf(issue)).toEqual([['a.png', expect.stringMatching(/^it is on another site/)]]);
  });
});

describe('GitHub', () => {
  const service = useService('github');
  const FILES = { 'a.png': PNG, 'b.log': 'b' };
  function having(fields) {
    Object.assign(
      service.fake,
      { publicProjects: [], isInPrivateMode: false, hasFineGrainedToken: false },
      fields,
    );
    return service.fake;
  }

  test("gives a fine-grained token a private repository's images, but not its other files", async () => {
    having({ hasFineGrainedToken: true });
    expect(reasonsOf(await service.compose(service.issueWith(FILES)))).toEqual([
      undefined,
      expect.stringContaining('classic token'),
    ]);
  });

  test('is sent no token for the files of an issue that anyone can read', async () => {
    const fake = having({ publicProjects: ['team/app'] });
    const secret = fake.attach(fake.addIssue('team/secrets'), 'secret.png', picture('secret'));
    const issue = await service.compose(
      service.issueWith(FILES, (...own) => paragraphs(...own, fake.show(secret))),
    );
    expect(reasonsOf(issue)).toEqual([undefined, undefined, expect.stringContaining('404')]);
    expect(fake.downloads.filter(({ hasToken }) => hasToken)).toEqual([]);
  });

  test('is sent the token for a public repository in private mode', async () => {
    const fake = having({ publicProjects: ['team/app'], isInPrivateMode: true });
    await service.compose(service.issueWith({ 'b.log': 'b' }));
    expect(fake.downloads.filter(({ hasToken }) => hasToken)).toHaveLength(1);
  });

  test.each([
    ['https://github.com', `https://user-images.githubusercontent.com/1/2-${UUID}.png`, UUID],
    ['https://github.com', `https://private-user-images.githubusercontent.com/1/2-${UUID}.png?jwt=a`, UUID],
    ['https://github.com', `http://user-images.githubusercontent.com/1/2-${UUID}.png`],
    ['https://github.com', `https://raw.githubusercontent.com/1/2-${UUID}.png`],
    ['https://git.test', `https://media.git.test/user/1/files/${UUID}`, UUID],
    ['https://git.test', `https://media.git.test:8443/user/1/files/${UUID}`],
    ['https://git.test', `https://user-images.githubusercontent.com/1/2-${UUID}.png`],
  ])('at %s, %s is the attachment %s', async (url, link, id) => {
    const { locate } = await findTracker({}, { type: 'github', url })
      .issue('team/app#1')
      .filesOf({ comments: [] });
    expect(locate(link)?.id).toBe(id);
  });

  test('has bare and older links, and what a link is called is kept', async () => {
    const { url } = having({});
    const subject = service.issueWith(FILES);
    const [{ uuid }, { id }] = subject.attached;
    subject.body = `${url}/user-attachments/assets/${uuid}. See [the *whole* log](${url}/user-attachments/files/${id}/b.log), ![](${url}/Team/App/assets/1/${uuid})`;
    expect((await service.compose(subject)).description).toBe(
      '[attachment: file.png]. See the whole log [attachment: b.log], [attachment: file.png]',
    );
  });
});

describe.each(['jira', 'jira-dc'])('%s', (type) => {
  const service = useService(type);

  test("does not give away a restricted comment's file to a text that names it", async () => {
    const { fake } = service;
    const subject = service.issueWith({});
    const [file] = fake.commentWith(subject, { 'salaries.txt': 'a' }, paragraphs, 'writer', {
      isPrivate: true,
    });
    subject.body = paragraphs(fake.show(file), `${fake.url}/secure/attachment/${file.id}/a.txt`);
    expect([reasonsOf(await service.compose(subject)), fake.downloads]).toEqual([
      ['it is in a restricted comment'],
      [],
    ]);
  });

  test.runIf(type === 'jira-dc')(
    'takes what may be a pattern for a file only if there is one of that name',
    async () => {
      const subject = service.issueWith({ Dockerfile: 'a' }, (link) => `${link} has [^abc] and !user.name!`);
      service.fake.commentWith(subject, { salaries: 'b' }, paragraphs, 'writer', { isPrivate: true });
      const issue = await service.compose(subject);
      expect([issue.description, contentsOf(issue)]).toEqual([
        '[attachment: Dockerfile.txt] has [^abc] and !user.name!',
        [['Dockerfile.txt', sha256('a')]],
      ]);
    },
  );

  test.runIf(type === 'jira')('holds back what may be the unnamed file of a restricted comment', async () => {
    const subject = service.issueWith({ 'shown.log': 'a' });
    const [file] = service.fake.commentWith(subject, { 'salaries.txt': 'b' }, paragraphs, 'writer', {
      isPrivate: true,
    });
    file.isUnrendered = true;
    expect(contentsOf(await service.compose(subject))).toEqual([
      ['shown.log', sha256('a')],
      ['file', expect.stringMatching(/^a restricted comment/)],
    ]);
  });

  test.runIf(type === 'jira-dc')('is not taken at its word when it gives its sign-in page', async () => {
    service.fake.wantsSession = true;
    expect(reasonsOf(await service.compose(service.issueWith({ 'a.log': 'a' })))).toEqual([
      expect.stringMatching(/sign in/),
    ]);
  });
});
