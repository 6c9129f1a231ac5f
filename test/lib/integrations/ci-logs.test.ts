import { describe, expect, test } from 'vitest';
import {
  actionsLogToFailure,
  gitlabLogToFailure,
  pipelinesLogToFailure,
} from '../../../lib/integrations/ci-logs.ts';

describe("a CI job's log ends with the failure", () => {
  test('on GitHub', () => {
    const timed = (...lines) => lines.map((line) => `2026-01-01T00:00:00.0000000Z ${line}`).join('\n');
    const failure = timed('FAIL a.test.js', '##[error]Exit code 1.\nIts second line');
    const cleanUp = timed('Post job cleanup.', '##[error]The cache is gone');
    expect(actionsLogToFailure(`${failure}\n${timed('Uploading')}\n${cleanUp}`)).toBe(failure);
    expect(actionsLogToFailure(`${timed('Fine')}\n${cleanUp}\n${timed('Done')}`)).toBe(
      `${timed('Fine')}\n${cleanUp}`,
    );
  });

  test('on GitLab', () => {
    const log =
      'section_start:1:step_script\r$ npm test\n2026-01-01T00:00:00.000000Z 01E FAIL\nsection_end:2:step_script\rsection_start:2:upload_artifacts_on_failure\rUploading\nERROR: Job failed: exit code 1\n';
    expect(gitlabLogToFailure(log)).toBe('$ npm test\nFAIL\n\nERROR: Job failed: exit code 1');
  });

  test('on Bitbucket', () => {
    expect(pipelinesLogToFailure('FAIL\nSearching for test report files in directories\nMerged')).toBe(
      'FAIL\n',
    );
  });
});
