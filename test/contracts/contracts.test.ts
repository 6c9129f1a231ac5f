import { describe, expect, test } from 'vitest';
import { parseCommand } from '../../contracts/commands.ts';
import { publishedRevisionIn } from '../../contracts/events.ts';
import { gitRef, repoAddress } from '../../contracts/fields.ts';
import { escapeReferences, inlineText } from '../../contracts/markdown.ts';
import { findRefusal } from '../../contracts/rules.ts';

test.each([
  '/srv/my repo',
  'file:///srv/repo',
  'https://github.com/team/app.git',
  'http://[::1]:3000/team/app',
  'ssh://git@example.com:2222/team/app.git',
  'git@example.com:team/app.git',
])('%s is a repository', (repo) => expect(repoAddress.safeParse(repo).success).toBe(true));

test.each([
  '--upload-pack=touch x',
  '-u',
  'ext::sh -c id',
  'fd::3',
  'helper://host/path',
  'ssh://-oProxyCommand=id/x',
  'ssh://-oProxyCommand=id@host/x',
  '-oProxyCommand=id:x',
  'git@host:--upload-pack=id',
  'https://user:secret@example.com/app',
  'https://token@example.com/app',
  'https://example.com/app?token=secret',
  'https://[bad/app',
  'https://example.com:port/app',
  'file:///srv/a%2Fb',
  'relative/path',
  '/srv/a\nb',
])('%j is not', (repo) => expect(repoAddress.safeParse(repo).success).toBe(false));

test.each(['--all', '-x', 'a..b', 'a b', 'HEAD~1', 'a:b', '+main', 'a*', '@{-1}', 'a.lock'])(
  '%s is not a base',
  (ref) => expect(gitRef.safeParse(ref).success).toBe(false),
);

describe('which command is valid when', () => {
  const AT_PLAN = {
    stage: 'plan',
    status: 'review',
    outcome: null,
    revision: 2,
    live: { files: 1, plan: 2 },
    base: {},
    branch: null,
  };
  const WORKING = { status: 'working' };

  test.each([
    [{}, 'approve', { revision: 2 }, undefined],
    [{}, 'approve', { revision: 1 }, 'stale'],
    [{}, 'approve', { revision: 3 }, 'early'],
    [{}, 'approve', { revision: 2, publish: 'none' }, 'not-allowed'],
    [WORKING, 'approve', { revision: 2 }, 'not-allowed'],
    [{ status: 'blocked' }, 'approve', { revision: 2 }, 'not-allowed'],
    [{ stage: 'pull-request' }, 'approve', { revision: 2 }, 'not-allowed'],
    [WORKING, 'revise', { revision: 2, stage: 'files' }, undefined],
    [{}, 'revise', { revision: 2, stage: 'code' }, 'early'],
    [{ stage: 'publish', ...WORKING }, 'revise', { revision: 2 }, 'not-allowed'],
    [{ stage: 'publish', status: 'blocked' }, 'revise', { revision: 2 }, undefined],
    [{ stage: 'publish', status: 'blocked', branch: 'b' }, 'revise', { revision: 2 }, 'not-allowed'],
    [{}, 'edit', { revision: 2, files: [] }, undefined],
    [{}, 'edit', { revision: 2, patch: 'x' }, 'early'],
    [{}, 'edit', { revision: 2, files: [], stage: 'files' }, 'not-allowed'],
    [{ stage: 'code', status: 'blocked' }, 'edit', { revision: 2, candidate: 1 }, 'early'],
    [WORKING, 'edit', { revision: 2, files: [] }, 'not-allowed'],
    [{}, 'resume', {}, 'not-allowed'],
    [WORKING, 'cancel', {}, undefined],
    [{ status: 'done', outcome: 'expired' }, 'cancel', {}, 'closed'],
  ])('%j %s %j: %s', (position, name, payload, code) => {
    expect(findRefusal({ ...AT_PLAN, ...position }, parseCommand(name, payload).value)?.code).toBe(code);
  });

  test('amending only the title leaves the description out', () => {
    expect(parseCommand('edit', { revision: 1, issue: { title: 'New' } }).value.issue).toEqual({
      title: 'New',
    });
  });
});

test("other people's text does nothing on a forge", () => {
  expect(escapeReferences('/merge Closes #7 and team/app#8 for @everyone, me@example.com, `@property`')).toBe(
    '`/merge` Closes `#7` and `team/app#8` for `@everyone`, me@example.com, `@property`',
  );
  expect(inlineText('<img src=x>\n![a](b) *fixes #7* `a_b`')).toBe(
    '\\<img src=x\\> !\\[a\\](b) \\*fixes `#7`\\* `a_b`',
  );
});

test('a round that was approved and dropped does not replace the revision on the branch', () => {
  const approved = (stage, revision) => ({ type: 'approved', data: { stage, revision } });
  const pushed = { type: 'pushed', data: {} };
  const events = [approved('plan', 2), approved('code', 3), pushed, approved('code', 4), pushed].map(
    (event, id) => ({ ...event, id }),
  );
  const soFar = events.map((_, last) => publishedRevisionIn(events.slice(0, last + 1)));
  expect(soFar).toEqual([undefined, 3, 3, 3, 4]);
});
