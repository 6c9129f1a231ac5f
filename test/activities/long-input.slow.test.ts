import { expect, test } from 'vitest';
import { calling, greet, shell, submit } from '../support/agent.ts';
import { ANSWERS, PLAN } from '../support/greeter.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();

const lines = (word, length) =>
  Array.from({ length }, (_, index) => `${word} ${index} must hold.`).join('\n');

/** Starts a task on a model with a window of 32k tokens. The marker in the title ties it to its script. */
function start(strategy, description, script, review = ['code']) {
  const marker = `${strategy} ${description.length}`;
  system.scripts.set(marker, script);
  system.configure({
    models: { small: { model: 'scripted', contextTokens: 32_000 } },
    strategies: {
      agentless: { candidates: 2 },
      external: { run: 'cp "$HULA_PROMPT_FILE" prompt.txt' },
    },
  });
  return system.start({ strategy, model: 'small', review, issue: { title: `greet ${marker}`, description } });
}

const warningsOf = async (task) => (await task.events('note')).filter(({ data }) => data.leftOut);

test.each([
  ['swe-agent', { code: [calling(greet('Helo', 'Hello'), submit())] }],
  ['hula', {}],
  ['agentless', { symbols: '{"files": [{"path": "src/greet.js"}]}', reproduce: 'NONE' }],
  ['autocoderover', { search: ANSWERS.files }],
  ['bm25', {}],
  ['external', {}],
])('under %s, an issue of 45 KB reaches every call of a 32k model whole', async (strategy, script) => {
  const description = lines('Criterion', 1_850);
  const task = await start(strategy, description, script);
  const { code, blocked } = await task.atRest();
  expect(code?.strategy, blocked?.reason).toBe(strategy);

  const prompts = task.prompts();
  if (strategy === 'external') prompts.push((await system.blob(code.patch)).replace(/^\+/gm, ''));
  expect(prompts.map((prompt) => prompt.includes(description))).toEqual(prompts.map(() => true));
  expect(await warningsOf(task)).toEqual([]);
});

test("an agent's results shrink to the room that a long issue leaves", async () => {
  const description = lines('Criterion', 2_400);
  const code = [calling(shell('seq 9000'), shell('seq 9001')), calling(greet('Helo', 'Hello'), submit())];
  const task = await start('swe-agent', description, { code });
  await task.atRest();

  const prompt = task.prompts('code')[1];
  expect([prompt.includes(description), prompt.includes('\n9001')]).toEqual([true, true]);
  expect(prompt.length).toBeLessThan(21_333 * 3.5);
});

test('the reviewer is told once before each gate what did not fit, however many calls it takes', async () => {
  const script = {
    plan: ['No plan.', JSON.stringify(PLAN)],
    code: [calling(greet('Helo', 'Hello')), calling(submit())],
  };
  const task = await start('swe-agent', lines('Criterion', 3_500), script);
  await task.atRest();

  const events = (await task.events()).filter(({ type, data }) => type === 'revision' || data.leftOut);
  expect(events.map(({ type }) => type).join(' ')).toMatch(/^(revision )*(note revision ?){3}$/);
  expect((await warningsOf(task)).at(-1).text).toMatch(
    /^The model was not shown all of the issue.* from "Criterion \d+ must hold.* up to "Criterion \d+ must hold/,
  );
});
