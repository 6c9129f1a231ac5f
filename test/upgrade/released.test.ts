import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Worker } from '@temporalio/worker';
import { describe, expect, test } from 'vitest';
import { builtFile } from '../../lib/system/installation.ts';
import * as workflows from '../../workflows/index.ts';
import { writeFiles } from '../support/files.ts';
import { useSystem } from '../support/system.ts';

const VERSIONS = readdirSync(import.meta.dirname).filter((name) => /^v\d+(-paths)?$/.test(name));
const read = (version, name) => gunzipSync(readFileSync(join(import.meta.dirname, version, `${name}.gz`)));
const historiesOf = (version) => JSON.parse(read(version, 'histories.json'));

async function failuresOf(histories) {
  const failures = [];
  const options = { workflowBundle: { codePath: builtFile('workflow-bundle.js') } };
  for await (const { workflowId, error } of Worker.runReplayHistories(options, histories))
    if (error) failures.push(`${workflowId}: ${error.message}`);
  return failures;
}

test('every type of workflow has been recorded', () => {
  const types = new Set(VERSIONS.flatMap(historiesOf).map(({ type }) => type));
  expect([...types].sort()).toEqual(Object.keys(workflows).sort());
});

test('the recordings hold the rarer paths too', () => {
  const events = VERSIONS.flatMap(historiesOf).flatMap(({ history }) => history.events);
  const names = events.map(
    (event) =>
      event.activityTaskScheduledEventAttributes?.activityType.name ??
      event.workflowExecutionSignaledEventAttributes?.signalName ??
      event.eventType,
  );
  expect(names).toEqual(
    expect.arrayContaining([
      'EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW',
      ...['resume', 'cancel', 'repairCode', 'rankCandidates', 'takeAction'],
      ...['ask', 'assign', 'drop', 'concludeSetup', 'takeScreenshots', 'proposeLessons'],
    ]),
  );
});

test('every recorded workflow replays, and one with a step of another name would not', {
  timeout: 300_000,
}, async () => {
  const altered = VERSIONS.map((version) => {
    const first = historiesOf(version)
      .map((run) => JSON.stringify(run))
      .find((text) => text.includes('"prepareRepository"'));
    return { ...JSON.parse(first.replaceAll('"prepareRepository"', '"other"')), workflowId: 'altered' };
  });
  expect(await failuresOf([...VERSIONS.flatMap(historiesOf), ...altered])).toEqual(
    VERSIONS.map(() => expect.stringMatching(/^altered: .*ondeterminism/s)),
  );
});

describe.each(VERSIONS)('what %s left behind', (version) => {
  const answers = JSON.parse(read(version, 'answers.json'));
  const system = useSystem(() => {
    // With no cap, a task that was left in the queue would be let in.
    writeFiles(system.home, {
      'hula.db': read(version, 'hula.db'),
      'capped.yml': 'limits: { tasksInProgress: 1 }',
    });
    return { HULA_CONFIG: join(system.home, 'capped.yml') };
  });

  test('its database gives the answers that it gave then', async () => {
    expect(Object.keys(answers).length).toBeGreaterThan(50);
    for (const [path, answer] of Object.entries(answers)) {
      // Whether the repository is on a forge is a matter of today's settings.
      const expected = answer.forge ? { ...answer, forge: null } : answer;
      expect({ body: (await system.request('GET', path)).body }, path).toMatchObject({ body: expected });
    }
  });
});
