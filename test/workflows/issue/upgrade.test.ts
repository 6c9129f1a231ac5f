import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { firstState } from '../../../workflows/issue/state.ts';
import { upgradeState } from '../../../workflows/issue/upgrade.ts';

const histories = JSON.parse(
  gunzipSync(readFileSync(new URL('../../upgrade/v1-paths/histories.json.gz', import.meta.url))),
);
const carried = histories.flatMap(({ history }) => {
  const payload = history.events.at(-1).workflowExecutionContinuedAsNewEventAttributes?.input.payloads[1];
  return payload ? [JSON.parse(Buffer.from(payload.data, 'base64'))] : [];
});
const upgraded = (isWanted) => upgradeState(carried.find(isWanted));

test("the states that format 1 handed on get all of today's fields, and no others", () => {
  expect(carried.length).toBeGreaterThan(4);
  for (const state of carried.map(upgradeState)) {
    const { setup, installation, ...progress } = state;
    const first = firstState('id', { setup, installation, progress });
    expect(Object.keys(state)).not.toEqual(
      expect.arrayContaining([expect.stringMatching(/^(site|fates|version|parents)$/)]),
    );
    expect(Object.keys(state.draft).sort()).toEqual(Object.keys(first.draft).sort());
    expect(Object.keys(state)).toEqual(
      expect.arrayContaining(Object.keys(firstState('id', { setup, installation }))),
    );
    expect(upgradeState(state)).toBe(state);
  }
});

test('work under way is kept: a correction, samples, an agent, and a round on its own parents', () => {
  expect(upgraded(({ stage }) => stage === 'files').draft.corrections).toEqual({
    localizeFiles: expect.any(String),
  });
  expect(upgraded(({ setup }) => setup.strategy === 'agentless')).toMatchObject({
    setup: { parts: { selector: 'vote' } },
    draft: { results: { 'sample 1': expect.any(String) } },
  });

  const { draft, change, base } = upgraded((state) => state.draft.session);
  expect(change).toEqual({ blob: draft.agent.session.change, base, parents: [base.commit] });

  const round = carried.find(({ stage, parents }) => stage === 'code' && parents);
  expect(upgradeState(round)).toMatchObject({
    change: { blob: round.change, parents: round.parents },
    pushed: { revision: round.pushed, ancestry: { parents: [round.commit] } },
  });
});
