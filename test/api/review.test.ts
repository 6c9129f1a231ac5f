import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { editBlock } from '../../examples/scripted-model.ts';
import { ANSWERS, changeGreeting, FIXED, GREETER } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { TOKEN, useSystem } from '../support/system.ts';

const system = useSystem();
const JSON_WANTED = { accept: 'application/json' };

describe('a session', () => {
  const open = (path) => fetch(system.api.url + path, { redirect: 'manual' });
  const statusWith = async (headers, method = 'GET') =>
    (await fetch(`${system.api.url}/api/v1/session`, { method, headers })).status;

  test('begins with a link whose token leaves the address, and its cookie does not hold the token', async () => {
    const { status, headers } = await open(`/tasks/x?revision=2&token=${TOKEN}`);
    const [cookie, ...attributes] = headers.get('set-cookie').split('; ');

    expect([status, headers.get('location')]).toEqual([303, '/tasks/x?revision=2']);
    expect(attributes).toEqual(expect.arrayContaining(['HttpOnly', 'SameSite=Strict', 'Path=/api/v1']));
    expect(cookie).not.toContain(TOKEN);
    expect(await statusWith({ cookie })).toBe(200);
    expect(await statusWith({ cookie: cookie.replace('.1', '.2') })).toBe(401);
  });

  test('changes nothing without the header that only the page can send', async () => {
    const cookie = (await open(`/?token=${TOKEN}`)).headers.get('set-cookie').split(';')[0];
    expect(await statusWith({ cookie }, 'POST')).toBe(403);
    expect(await statusWith({ cookie, 'x-hula-page': '1' }, 'POST')).toBe(200);
  });

  test('is not given for a wrong token', async () => {
    const { headers } = await open('/?token=wrong');
    expect([headers.get('set-cookie'), headers.get('location')]).toEqual([null, '/?sign-in=failed']);
  });
});

test('comments follow their lines, get the answers of the model, and are resolved by the reviewer', async () => {
  const header = editBlock(
    'src/greet.js',
    'export function greet(name) {',
    '// Greets.\nexport function greet(name) {',
  );
  const second = `ANSWER 1: Shortened it.\n- **ANSWER 2:** It has to stay.\nDone.\n${header}${changeGreeting('Hello', 'Hi')}`;
  const task = await system.start({
    review: ['code'],
    script: { code: [ANSWERS.code, second, changeGreeting('Hi', 'Yo')] },
  });
  const path = 'src/greet.js';
  const comments = [
    { id: 'short', path, line: 2, text: 'Shorter' },
    { id: 'brace', path, line: 3, text: 'Why?' },
    { path, line: 2, side: 'old', text: 'This was fine' },
  ];

  expect((await task.decide('revise', { comments })).code.notes).toBe('Done.');
  expect((await task.get('/comments')).comments).toMatchObject([
    {
      line: null,
      quote: "  return 'Hello ' + name;",
      author: 'admin',
      answers: [{ revision: 4, text: 'Shortened it.' }],
    },
    { line: 4, quote: '}', revision: 3, answers: [{ text: 'It has to stay.' }] },
    { line: 2, quote: "  return 'Helo ' + name;", answers: [] },
  ]);
  expect((await task.get('/comments?revision=3')).comments).toMatchObject([
    { line: 2, answers: [] },
    { line: 3 },
    {},
  ]);

  const late = { path, line: 1, revision: 3, text: 'Drafted before' };
  await task.decide('revise', { comments: [{ ...comments[0], resolved: true }, late] });
  expect(task.prompts('code')[2]).toMatch(
    /Comment 2, on src\/greet.js, line 4: Why\?.*You answered.*Comment 4, on src\/greet.js, line 2/s,
  );
  expect(task.prompts('code')[2]).not.toContain('Shorter');

  await task.decide('approve', { comments: [{ ...comments[1], resolved: true }] });
  expect((await task.get('/comments')).comments.map(({ resolved }) => resolved)).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test('what is said with an approval reaches the next stage', async () => {
  const task = await system.start({ review: ['plan', 'code'] });
  await task.decide('approve', { feedback: 'Keep the quotes.' });
  expect(task.prompts('code')[0]).toMatch(/New feedback.*On the plan: Keep the quotes/s);
});

test('any two revisions are compared, with UTF-16 as text and without what the base gained', async () => {
  const wide = (text) => iconv.encode(`\ufeff${text}\r\n`, 'utf-16le');
  const repo = Repo.create({ ...GREETER, 'wide.txt': wide('one') });
  const task = await system.start({ review: ['code'], repo });
  await task.atRest();
  repo.commit({ 'README.md': '# Moved\n' });
  await task.decide('edit', { base: 'main' });
  const patch = repo.patchFor({ 'src/greet.js': FIXED, 'wide.txt': wide('two') });
  await task.decide('edit', { patch: { base64: patch.toString('base64') } });

  const filesOf = async (query) =>
    (await system.request('GET', `/tasks/${task.id}/diff?${query}`, undefined, JSON_WANTED)).body.files;
  expect(await filesOf('from=3')).toMatchObject([
    { path: 'wide.txt', binary: false, hunks: [{ lines: ['-one', '+two'] }] },
  ]);
  expect((await filesOf('revision=3'))[0].fingerprint).toBe((await filesOf(''))[0].fingerprint);
  expect(await task.get('/diff?from=2')).toMatchObject({ status: 404, detail: 'Revision 2 is not code.' });

  expect((await task.get('/file?path=wide.txt&revision=6')).text).toBe('two\n');
  expect((await task.get('/file?path=README.md&revision=3&side=old')).text).toBe('# Greeter\n');
  expect((await task.get('/file?path=README.md&revision=2')).text).toBe('# Greeter\n');
  expect((await task.get('/file?path=README.md')).text).toBe('# Moved\n');
  expect((await task.get('/file?path=../x')).detail).toBe('path: must not go through ..');
  expect((await task.get('/paths?search=sfrw')).paths).toEqual(['src/farewell.js']);
});

test('files are suggested with no task and no model, and a wrong address is named', async () => {
  const { body: sample } = await system.request('POST', '/sample');
  const asked = system.requests.length;
  const { files } = (await system.request('POST', '/suggestions', sample)).body;
  expect(files.map(({ path }) => path)).toContain('src/discounts.js');
  expect(system.requests).toHaveLength(asked);

  const { body } = await system.request('POST', '/suggestions', { ...sample, repo: `${sample.repo}-not` });
  expect(body).toMatchObject({ status: 422, code: 'repo-not-found' });
});
