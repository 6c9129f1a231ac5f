import { expect, test } from 'vitest';
import { verdictOf } from '../../contracts/content.ts';

const syntax = (status) => ({ status, command: null });
const own = (status, preexisting) => ({ status, command: 'npm test', preexisting });

test.each([
  ['incomplete', [syntax('skipped'), own('skipped')], 'No check ran'],
  ['incomplete', [syntax('skipped')], 'No check ran'],
  ['incomplete', [syntax('passed'), own('skipped')], 'No check of the repository ran'],
  ['passed', [syntax('passed')], 'has no check of its own'],
  ['incomplete', [syntax('passed'), own('passed'), own('skipped')], 'some were skipped'],
  ['passed', [syntax('passed'), own('passed', [{}])], 'on the base too'],
  ['passed', [syntax('passed'), own('passed')], 'All checks pass'],
  ['stalled', [syntax('failed'), own('skipped')], 'Checks still fail'],
])('%s with %j says "%s"', (stopReason, checks, words) => {
  expect(verdictOf({ stopReason, checks })).toContain(words);
});
