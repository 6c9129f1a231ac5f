import { editBlock, type ScriptedCompletion, type ScriptedRequest } from './scripted-model.ts';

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

const REPRODUCE = `node -e "import('./src/cart.js').then(({ total }) => console.log(total([{ price: 1250, quantity: 1 }], 'GIFT20')))"`;
const FINDINGS = {
  cause: {
    text: 'A fixed discount is returned whole, whatever the amount is.',
    lines: [{ path: FIX_STEP.path, line: 10 }],
    reproduction: REPRODUCE,
  },
  criteria: ['GIFT20 on one mug gives a total of 0.', 'Percentage codes work as before.'],
  assumptions: ['What is left of a gift is not kept for a later order.'],
};

const REVIEW = {
  criteria: [
    {
      criterion: 1,
      status: 'shown',
      command: REPRODUCE.replace(/console\.log\((.*)\)\)"$/, 'process.exit($1 === 0 ? 0 : 1))"'),
      note: 'The total is 0.',
    },
    {
      criterion: 2,
      status: 'shown',
      command: 'node --test --test-name-pattern percentage',
      note: 'Their test passes.',
    },
  ],
  findings: [],
};

interface Edit {
  path: string;
  old_text: string;
  new_text: string;
}

/** The answers for the sample issue. They depend on the prompt alone, so they hold across restarts. */
export function answerSampleIssue(request: ScriptedRequest): string | ScriptedCompletion {
  const { step, prompt, body } = request;
  if (step === 'lessons') return JSON.stringify({ lessons: [] });
  if (!prompt.includes('src/discounts.js'))
    throw new Error('The scripted model knows only the sample repository.');
  if (step === 'ask')
    return 'The scripted model cannot read your question. A fixed discount was returned whole, so the change caps it.';
  if (step === 'review') return { calls: [{ name: 'submit', arguments: REVIEW }] };

  if (step === 'files') return body.tools ? investigate(request) : JSON.stringify({ files: FILES });
  if (step === 'plan') {
    // The first plan forgets the test, which gives the reviewer something to ask for.
    const steps = prompt.includes('- On the plan:') ? [FIX_STEP, TEST_STEP] : [FIX_STEP];
    const plan = { understanding: UNDERSTANDING, summary: SUMMARY, steps };
    if (!body.tools) return JSON.stringify(plan);
    const hasRun = JSON.stringify(body).includes('console.log(total');
    const cause = { ...FINDINGS.cause, reproduction: hasRun ? REPRODUCE : undefined };
    return { calls: [{ name: 'submit', arguments: { ...plan, ...FINDINGS, cause } }] };
  }

  const { summary, edits } = writeCode(request);
  if (!body.tools)
    return [`${summary}\n`, ...edits.map((edit) => editBlock(edit.path, edit.old_text, edit.new_text))].join(
      '\n',
    );
  return {
    calls: [
      ...edits.map((edit) => ({ name: 'edit', arguments: edit })),
      { name: 'submit', arguments: { summary } },
    ],
  };
}

function investigate({ body }: ScriptedRequest): ScriptedCompletion {
  const steps: ScriptedCompletion[] = [
    {
      text: 'I will see where the discount is worked out.',
      calls: [
        { name: 'search', arguments: { text: 'discountFor' } },
        { name: 'view', arguments: { path: FIX_STEP.path } },
      ],
    },
    {
      text: 'A fixed discount has no cap. I will reproduce that.',
      calls: [{ name: 'shell', arguments: { command: REPRODUCE } }],
    },
  ];
  const taken = (body.messages ?? []).filter(({ role }) => role === 'assistant').length;
  return steps[taken] ?? { calls: [{ name: 'submit', arguments: { files: FILES } }] };
}

function writeCode({ step, prompt }: ScriptedRequest): { summary: string; edits: Edit[] } {
  const fix = (old_text: string, new_text: string): Edit => ({ path: FIX_STEP.path, old_text, new_text });
  if (step === 'repair')
    return {
      summary: 'The cap needs the smaller of the two, not the larger.',
      edits: [fix(WRONG_FIX, RIGHT_FIX)],
    };

  if (prompt.includes('# The change so far') || prompt.includes('Go on from the files as they are now')) {
    const excuse = 'I am scripted, and have no other version of this change.';
    const answers = [...prompt.matchAll(/^- Comment (\d+),/gm)].map(
      ([, number]) => `ANSWER ${number}: ${excuse}`,
    );
    return { summary: [excuse, ...answers].join('\n'), edits: [] };
  }
  if (!prompt.includes(`- modify ${TEST_STEP.path}`))
    return { summary: 'Capped the discount.', edits: [fix(BUG, RIGHT_FIX)] };
  return {
    summary: 'Capped the discount, and added the test.',
    edits: [fix(BUG, WRONG_FIX), { path: TEST_STEP.path, old_text: LAST_TEST, new_text: NEW_TEST }],
  };
}
