import { editBlock, type ScriptedRequest } from './scripted-model.ts';

export const SAMPLE_FEEDBACK = 'Add a test for a gift that is worth more than the cart.';

const FILES = [
  { path: 'src/discounts.js', reason: 'discountFor returns the whole gift, whatever the cart is worth.' },
  { path: 'src/cart.js', reason: 'total subtracts that discount.' },
  { path: 'test/cart.test.js', reason: 'Tests the totals.' },
];

const UNDERSTANDING = {
  issue: 'A gift code that is worth more than the cart takes the total below zero.',
  current: '`discountFor` returns the whole value of a gift code, and `total` subtracts it.',
  intended: 'The discount is at most what the cart is worth, so the total stops at zero.',
};
const SUMMARY = 'Cap a fixed discount at the amount that it is taken from.';
const FIX_STEP = {
  path: 'src/discounts.js',
  action: 'modify',
  change: 'In discountFor, cap a fixed discount at the amount.',
};
const TEST_STEP = {
  path: 'test/cart.test.js',
  action: 'modify',
  change: 'Test that GIFT20 on one mug gives a total of 0.',
};

const BUG = '  return discount.cents;';
/** Wrong on purpose, so that a check fails and is repaired. */
const WRONG_FIX = '  return Math.max(discount.cents, amount);';
const RIGHT_FIX = '  return Math.min(discount.cents, amount);';

const LAST_TEST = "test('takes a percentage off', () => {";
const NEW_TEST = `test('a gift never takes the total below zero', () => {
  assert.equal(total([mug], 'GIFT20'), 0);
});

${LAST_TEST}`;

/** The answers for the sample issue. They depend on the prompt alone, so they hold across restarts. */
export function answerSampleIssue({ step, prompt }: ScriptedRequest): string {
  if (!prompt.includes('src/discounts.js'))
    throw new Error('The scripted model knows only the sample repository.');

  switch (step) {
    case 'files':
      return JSON.stringify({ files: FILES });
    case 'plan': {
      // The first plan forgets the test, which gives the reviewer something to ask for.
      const hasFeedback = prompt.includes('- On the plan:');
      return JSON.stringify({
        understanding: UNDERSTANDING,
        summary: SUMMARY,
        steps: hasFeedback ? [FIX_STEP, TEST_STEP] : [FIX_STEP],
        questions: [],
      });
    }
    case 'repair':
      return `The cap needs the smaller of the two, not the larger.\n\n${editBlock(FIX_STEP.path, WRONG_FIX, RIGHT_FIX)}`;
    default:
      return writeCode(prompt);
  }
}

function writeCode(prompt: string): string {
  if (prompt.includes('# The change so far')) {
    const excuse = 'I am scripted, and have no other version of this change.';
    const answers = [...prompt.matchAll(/^- Comment (\d+),/gm)].map(
      ([, number]) => `ANSWER ${number}: ${excuse}`,
    );
    return [excuse, ...answers].join('\n');
  }
  if (!prompt.includes(`- modify ${TEST_STEP.path}`))
    return `Capped the discount.\n\n${editBlock(FIX_STEP.path, BUG, RIGHT_FIX)}`;
  return [
    'Capped the discount, and added the test.\n',
    editBlock(FIX_STEP.path, BUG, WRONG_FIX),
    editBlock(TEST_STEP.path, LAST_TEST, NEW_TEST),
  ].join('\n');
}
