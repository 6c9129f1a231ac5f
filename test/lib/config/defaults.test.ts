import { expect, test } from 'vitest';
import { isSeveralNames } from '../../../contracts/reviewers.ts';
import { destinationsOf } from '../../../lib/config/connections.ts';
import { withDefaults } from '../../../lib/tasks/create.ts';
import { testSettings } from '../../support/files.ts';

const REPO = 'https://git.example.com/team/app.git';
const gitea = (...projects) => [
  { type: 'gitea', url: 'https://git.example.com', tokenEnv: 'TOKEN', projects },
];

test('a request wins over its project, that over its repository, and that over the installation', () => {
  const settings = testSettings(
    {},
    {
      filesWithPlan: true,
      connections: gitea({ project: 'team/app', model: 'big', review: ['plan', 'code'] }),
      repositories: [{ repo: REPO, model: 'small', strategy: 'hula', reviewers: ['rita'] }],
    },
  );
  expect(destinationsOf(settings.config.connections[0], 'team/app', [])).toStrictEqual([
    { repo: REPO, base: undefined, model: 'big', review: ['plan', 'code'] },
  ]);
  expect(withDefaults(settings, 'git@git.example.com:team/app', { model: undefined, reviewers: [] })).toEqual(
    {
      review: ['plan', 'code'],
      filesWithPlan: true,
      strategy: 'hula',
      model: 'big',
      reviewers: [],
    },
  );
  expect(withDefaults(settings, '/other', { filesWithPlan: false })).toEqual({
    review: ['files', 'plan', 'code'],
    filesWithPlan: false,
    strategy: 'agent',
    model: null,
    reviewers: [],
  });
});

test.each([
  [{ review: ['plan'] }, 'review: leaves out files, code, which policy requires'],
  [{ strategy: 'external' }, 'strategy: external needs'],
  [{ reviewers: ['rita bob'] }, 'reviewers: "rita bob" is not one name'],
  [{ review: ['plans'] }, 'review.0: must be one of'],
])('the default %j is refused with its line', (defaults, message) => {
  const policy = { requiredGates: ['code'], independentGates: ['files'] };
  const load = (config) => () => testSettings({}, { policy, ...config });
  expect(load({ connections: gitea('team/lib', { project: 'team/app', ...defaults }) })).toThrow(
    new RegExp(`line 1\\d: connections.0.projects.1.${message}`),
  );
  expect(load({ repositories: [{ repo: REPO, ...defaults }] })).toThrow(`repositories.0.${message}`);
});

test("only a tracker's account may have a space in a reviewer's name", () => {
  const names = [
    'rita',
    'jdoe (github)',
    'Jane Doe [5b10ac] (jira)',
    'rita bob',
    'rita,bob',
    'rita bob (github)',
  ];
  expect(names.filter(isSeveralNames)).toEqual(names.slice(3));
});
