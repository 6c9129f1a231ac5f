import { expect, test } from 'vitest';
import { SUMMARY_REQUEST } from '../../lib/prompts/agent.ts';
import { calling, greet, shell, submit, TESTED } from '../support/agent.ts';
import { ANSWERS, PLAN } from '../support/greeter.ts';
import { PNG } from '../support/images.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';
import { RATE_LIMIT, startVendor, VENDOR_KEYS, VENDORS } from '../support/vendors/index.ts';

const system = useSystem(() => VENDOR_KEYS);

const STEPS = 50;
const CHANGE_AT = 36;
const MODULE = Array.from({ length: 9_000 }, (_, line) => `export const price${line} = total(${line});`);
const FILES = { ...TESTED, 'src/prices.js': `${MODULE.join('\n')}\n`, 'logo.png': PNG };
const view = (page) => ['view', { path: 'src/prices.js', line: page * 100, last_line: page * 100 + 99 }];

/** The steps that do more than read on. */
const EVENTS = {
  2: calling(view(61), view(62), ['search', { text: 'Helo' }]),
  5: 'I think that the fault is in greet.',
  8: calling(['view', { path: 'logo.png' }], shell('true')),
  14: calling(greet('Helo', 'Oi')),
  15: calling(submit()),
  20: calling(...Array.from({ length: 10 }, (_, page) => ['find', { name: `*${page}.js` }])),
  40: 'Nearly there.',
  44: calling(view(63), view(64)),
  49: calling(greet('Oi', 'Hello')),
  50: calling(submit('Spelt it right.')),
};

const INVESTIGATION = { 11: calling(['submit', JSON.parse(ANSWERS.files)]), 13: calling(['submit', PLAN]) };
const SUMMARY = 'I have read the prices, and greet is still rude.';

/** Starts with one vendor, and after a block goes on with another. Both answer from one script. */
async function converse(first, second, strategy) {
  const isAgent = strategy === 'agent';
  let [step, isLimited] = [0, false];
  const script = (request) => {
    if (request.step === 'plan' && !isAgent) return ANSWERS.plan;
    if (request.prompt.endsWith(SUMMARY_REQUEST)) return SUMMARY;
    isLimited = !isLimited && [10, 42].includes(step);
    if (isLimited) return RATE_LIMIT;
    step += 1;
    return (
      { ...EVENTS, ...(isAgent && INVESTIGATION) }[step] ?? {
        text: `Reading part ${step}.`,
        ...calling(view(step)),
      }
    );
  };
  const vendors = [await startVendor(VENDORS[first](), script), await startVendor(VENDORS[second](), script)];
  // The second window is the smaller, so that the conversation comes to fill it.
  const window = isAgent && { contextTokens: 58_000 };
  system.configure({ models: { first: vendors[0].profile, second: { ...vendors[1].profile, ...window } } });
  const task = await system.start({
    strategy,
    model: 'first',
    review: ['code'],
    files: isAgent ? undefined : ['src/greet.js'],
    repo: Repo.create(FILES),
    budget: { calls: CHANGE_AT },
  });
  expect((await task.atLast()).blocked).toMatchObject({ code: 'budget' });
  await task.send('resume', { model: 'second', budget: { calls: 100 } });
  return { task, vendors, review: await task.atLast(), step };
}

/** Refusals that only the server can teach. Each may come once. */
const LEARNT = /stream_options|image|multimodal/;

// These meet every protocol.
const PAIRS = [
  ['openai', 'anthropic'],
  ['anthropic', 'azure'],
  ['openai', 'anthropic', 'swe-agent'],
];
// With these, each vendor is first once and second once, and each protocol follows each other one.
const MORE_PAIRS = [
  ['gemini', 'deepseek'],
  ['mistral', 'openrouter'],
  ['ollama', 'vllm'],
  ['azure', 'gemini'],
  ['deepseek', 'mistral'],
  ['openrouter', 'ollama'],
  ['vllm', 'openai'],
  ['gemini', 'anthropic'],
  ['anthropic', 'mistral'],
];

test.for(
  [...PAIRS, ...(process.env.FULL ? MORE_PAIRS : [])].map(([first, second, strategy = 'agent']) => [
    first,
    second,
    strategy,
  ]),
)('50 steps, with %s and then %s, under %s', { timeout: 300_000 }, async ([first, second, strategy]) => {
  const { task, vendors, review, step } = await converse(first, second, strategy);
  const timeline = await task.timeline();
  expect(review.code, review.blocked?.reason).toMatchObject({
    strategy,
    notes: expect.stringContaining('Spelt it right.'),
    stopReason: 'passed',
    attempts: [{}, {}],
  });
  expect(step).toBe(STEPS);
  expect(timeline.match(/limits the rate|server busy/g)).toHaveLength(2);
  expect(timeline.match(/The reply was not used.*/g)).toEqual(
    Array(2).fill('The reply was not used: it calls no tool'),
  );
  expect(timeline.match(/.*(Refused|too long).*/g)).toBeNull();

  for (const { refused, served, reasons = true } of vendors) {
    expect(refused.filter((message) => !LEARNT.test(message))).toEqual([]);
    expect(refused).toEqual([...new Set(refused)]);
    expect(served.at(-1).prompt.includes('this old result is left out')).toBe(strategy === 'swe-agent');
    expect(served.map(({ hasReasoned }) => hasReasoned)).toEqual(served.map(() => reasons));
    expect(served.at(-1).keptReasoning > 0).toBe(reasons);
  }

  expect(vendors[1].served.at(-1).prompt.includes(SUMMARY)).toBe(strategy === 'agent');

  const isBlind = ['deepseek', 'ollama', 'vllm'].includes(first);
  const afterImage = vendors[0].served.find(({ prompt }) => prompt.includes('64 by 64 pixels'));
  expect(JSON.stringify(afterImage.body).includes(PNG.toString('base64'))).toBe(!isBlind);
  expect(afterImage.prompt.includes('which you cannot be shown')).toBe(isBlind);
  expect(timeline.includes('was not shown the image logo.png')).toBe(isBlind);

  // The stand-ins count by the vendors' published rules, and HULA's record must agree with them.
  const counts = vendors.flatMap(({ served }) => served.map((request) => request.counts));
  const calls = await task.events('model-call');
  expect(calls.map(({ data }) => [data.inputTokens, data.cachedTokens])).toEqual(
    counts.map(({ input, read }) => [input, read]),
  );
  if (![first, second].every((name) => ['openai', 'azure', 'anthropic'].includes(name))) return;
  const share =
    counts.reduce((sum, { read }) => sum + read, 0) / counts.reduce((sum, { input }) => sum + input, 0);
  console.log(
    `${strategy}, ${first} and then ${second}: ${(100 * share).toFixed(1)}% of input tokens are cache reads`,
  );
  expect(share).toBeGreaterThanOrEqual(0.85);
});

test('a window that Ollama fills in silence is noticed at the first cut, and no reply to it is used', async () => {
  let step = 0;
  const ollama = await startVendor(VENDORS.ollama(16_000), (request) => {
    if (request.step === 'plan') return ANSWERS.plan;
    return ++step < 30 ? calling(view(step)) : calling(greet('Helo', 'Hello'), submit());
  });
  system.configure({ models: { local: ollama.profile } });
  const request = { strategy: 'swe-agent', model: 'local', review: ['code'], files: ['src/greet.js'] };
  const task = await system.start({ ...request, repo: Repo.create(FILES) });

  expect((await task.atLast()).code.stopReason).toBe('passed');
  const cuts = ollama.served.flatMap(({ isCut }, index) => (isCut ? index : []));
  expect(cuts).toHaveLength(1);
  const timeline = await task.timeline();
  expect(timeline).toContain('dropped the rest in silence');
  expect(timeline).toContain(`from line ${cuts[0] - 1}00\n`);
  expect(timeline).not.toContain(`from line ${cuts[0]}00\n`);
});

test('each step goes to its own model', async () => {
  const answers = {
    ...ANSWERS,
    code: calling(greet('Helo', 'Oi'), submit()),
    repair: calling(greet('Oi', 'Hello'), submit()),
  };
  const [main, quick, strong] = await Promise.all(
    ['openai', 'ollama', 'anthropic'].map((name) =>
      startVendor(VENDORS[name](), ({ step }) => answers[step]),
    ),
  );
  const steps = { files: 'quick', plan: 'strong', repair: 'strong' };
  system.configure({
    models: { mixed: { ...main.profile, steps }, quick: quick.profile, strong: strong.profile },
  });
  const task = await system.start({
    strategy: 'swe-agent',
    model: 'mixed',
    review: ['code'],
    repo: Repo.create(TESTED),
  });

  expect((await task.atLast()).code?.stopReason, await task.timeline()).toBe('passed');
  expect([quick, strong, main].map(({ served }) => served.map(({ step }) => step))).toEqual([
    ['files'],
    ['plan', 'repair'],
    ['code'],
  ]);
});
